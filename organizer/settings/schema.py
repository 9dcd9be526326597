"""Every key of `organizer.yaml`, with its default."""

from typing import Annotated, Literal

import platformdirs
from msgspec import Meta, Struct, field

MAX_VALUES = 250
UNSORTED = "unsorted"

Text = Annotated[str, Meta(min_length=1, max_length=4096)]
Name = Annotated[str, Meta(min_length=1, max_length=200)]
LinkMode = Literal["symlink", "hardlink", "copy"]


class Section(Struct, forbid_unknown_fields=True):
    pass


class Albums(Section):
    """Where and how albums are written."""

    path: Text = "~/PhotoAlbums"
    link: LinkMode = "symlink"
    tags: Literal["albums", "originals", "none"] = "albums"
    prefer: Literal["jpeg", "raw"] = "jpeg"
    min_combined: Annotated[int, Meta(ge=1)] = 3
    year_folders: bool = False
    date_prefix: bool = False


class AttributeSettings(Section):
    """An attribute's values, each with any descriptions; values to add to the built-in ones; the groups to find."""

    values: Annotated[dict[Name, list[Text]], Meta(max_length=MAX_VALUES)] = {}
    add: Annotated[dict[Name, list[Text]], Meta(max_length=MAX_VALUES)] = {}
    clusters: Annotated[int, Meta(ge=2, le=MAX_VALUES)] | None = None


class SavedSearch(Section):
    """An album of the photos that match some words, resemble example photos, or pass some filters."""

    text: Text | None = None
    like: list[Text] = []
    attr: list[Name] = []
    where: list[Text] = []
    since: Text | None = None
    until: Text | None = None
    folder: list[Text] = []
    top: Annotated[int, Meta(ge=1)] | None = None


class Schedule(Section):
    """Standard cron expressions, in local time."""

    scan: str = "*/15 * * * *"
    regroup: str = "0 * * * *"
    train: str = "0 3 * * 0"


class Tls(Section):
    """PEM files: the cluster's authority, and this machine's certificate and key."""

    ca: Text
    cert: Text
    key: Text


class Cluster(Section):
    """A Dask cluster to embed on."""

    scheduler: Text | None = None
    tls: Tls | None = None
    shared_files: bool = False


class Settings(Section):
    """The configuration of organizer."""

    library: list[Text] | None = None
    exclude: list[Text] = []
    data_dir: Text = field(default_factory=lambda: platformdirs.user_data_dir("organizer"))
    model: Text = "balanced"
    device: Annotated[str, Meta(pattern=r"^(auto|cpu|cuda(:\d+)?)$")] = "auto"
    worker_timeout: Annotated[float, Meta(gt=0, le=1_000_000)] = 120
    albums: Albums = field(default_factory=Albums)
    attributes: Annotated[dict[Name, AttributeSettings], Meta(max_length=50)] = field(
        default_factory=lambda: {name: AttributeSettings() for name in ("location", "color", "shot size")}
    )
    combine: list[list[Name]] = field(default_factory=lambda: [["location", "color"]])
    searches: dict[Name, SavedSearch] = {}
    schedule: Schedule = field(default_factory=Schedule)
    cluster: Cluster = field(default_factory=Cluster)


class Source(Struct):
    """The file that settings were read from."""

    path: str
    content: bytes | None
    """None if there is no such file, so that the defaults apply."""
    keys: list[str] = []
    """The top-level keys that it sets."""

    def is_beginning_of(self, other: "Source") -> bool:
        return (other.content or b"").startswith(self.content or b"")


class Configuration(Settings):
    """Settings that know where they came from, so that a catalog can remember it."""

    source: Source = field(default_factory=lambda: Source("", None))
