"""The catalog's single values, each with its type. They are stored as JSON, under their names here."""

import json
import sqlite3
import typing
from collections.abc import Callable
from typing import Generic, TypeVar

import msgspec
from msgspec import Struct

T = TypeVar("T")


class Definition(Struct, frozen=True):
    """What an attribute means. When this changes, every photo is classified afresh."""

    model: str = ""
    shipped_weights: int = 0
    vocabulary: str = ""
    labels: str = ""


class Evidence(Struct, frozen=True):
    """What else is meant to move photos between an attribute's albums."""

    corrections: str = ""
    library_size: int = 0


class GroupName(Struct, frozen=True):
    values: tuple[str, ...]
    detail: str


class Criteria(Struct):
    """What an attribute's assignments rest on. While it stays the same, photos move only on a clear margin."""

    definition: Definition = Definition()
    evidence: Evidence = Evidence()
    has_several: bool = False
    """Whether a photo can have several values, which `settings.values` then joins into one assignment."""
    descriptions: int = 0
    """For an attribute that is read from files, the count of changes to those that it takes account of."""
    clusters: int | None = None
    groups: list[GroupName] = []
    grouped_photos: int = 0
    """The size of the library when the groups were found."""


class Regrouped(Struct):
    """How far the albums have followed the catalog."""

    layout: str
    """A digest of the settings, and of all else that bears on every link."""
    changes: int = 0
    """The count of changes whose effects have been followed to the end."""
    changes_when_whole: int = 0
    """The count when every photo was last looked at."""
    checkpoint: int | None = None
    last_photo: int = 0
    """These two are as they were when every photo was last classified."""


class IndexFile(Struct):
    model: str
    layout: int
    measured_photos: int
    last_vector: int = 0
    count: int = 0
    dimensions: int = 0
    """Of the features, which the file pads with zeros."""
    size: int = 0
    checksum: int = 0


class ManifestSize(Struct):
    now: int
    when_rewritten: int


class Key(Generic[T]):
    """One value. It is read from the catalog each time, so it is never out of date."""

    def __init__(self, default: T) -> None:
        self._default = json.dumps(default)

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name
        (self._type,) = typing.get_args(owner.__annotations__[name])

    def __get__(self, state: "State", owner: type) -> T:
        row = state._sqlite.execute("SELECT value FROM state WHERE key = ?", (self._name,)).fetchone()
        # The standard library's JSON can carry paths that are not valid text, and msgspec's cannot.
        value: T = msgspec.convert(json.loads(row[0] if row else self._default), self._type)
        return value

    def __set__(self, state: "State", value: T) -> None:
        if self.__get__(state, State) != value:
            state._store(self._name, json.dumps(msgspec.to_builtins(value)))


class State:
    id: Key[str] = Key("")
    """Random, and new for each catalog. An album tree's marker names it."""
    changes: Key[int] = Key(0)
    """Counts the changes that may put the albums out of date."""
    sweeping_changes: Key[int] = Key(0)
    """Counts those of them that may concern any photo."""

    # The library
    configured_roots: Key[list[str] | None] = Key(None)
    """What `library` last named."""
    offline: Key[list[str]] = Key([])
    prefer: Key[str] = Key("")
    """The `albums.prefer` by which the shown half of each RAW and JPEG pair was chosen."""

    passed_over: Key[dict[str, int]] = Key({})
    """How many files of each unknown extension the last scan saw."""

    # Descriptions
    descriptions: Key[int] = Key(0)
    """Counts the changes to photos' descriptions, and to which photos there are."""
    events_from: Key[int | None] = Key(None)
    """That count when the events were last found."""
    provisional_events: Key[list[str]] = Key([])
    """Those that were named while photos were still being read, and so may be named again."""

    # Indexing
    model: Key[str] = Key("")
    """The model whose vectors serve albums and searches."""
    embedding_model: Key[str] = Key("")
    """The model that files are queued for. It differs from `model` during a change."""
    merges_tokens: Key[bool | None] = Key(None)
    """Whether the default model's vectors are made with token merging. It is settled before the first of them."""
    devices: Key[list[str]] = Key([])
    gpu_problem: Key[str | None] = Key(None)
    """Why a GPU was last passed over. It is empty if none was, and None until the GPUs have been tried."""
    measured_photos: Key[int] = Key(0)
    """Counts the photos whose pixel statistics were filled in after indexing, which outdates the Faiss file."""
    index_file: Key[IndexFile | None] = Key(None)

    # Corrections and training
    last_batch: Key[int | None] = Key(None)
    moves_known_until: Key[float] = Key(0.0)
    """Every link that the user moved before this time has been taken in."""
    checkpoints: Key[list[int]] = Key([])
    last_checkpoint: Key[int] = Key(0)
    trained_on: Key[str] = Key("")
    """A digest of the last training's inputs."""
    last_training: Key[float | None] = Key(None)

    # Albums
    classified: Key[list[str]] = Key([])
    """The attributes that have assignments."""
    classified_batch: Key[int] = Key(0)
    """The last batch of corrections that the assignments take account of."""
    criteria: Key[dict[str, Criteria]] = Key({})
    advice: Key[dict[str, str]] = Key({})
    """By attribute: what the user must do before its albums can fill."""
    search_advice: Key[list[str]] = Key([])
    regrouped: Key[Regrouped | None] = Key(None)
    """None while the next regroup must cover the whole library."""
    last_regroup: Key[str | None] = Key(None)
    tree: Key[str | None] = Key(None)
    """The root of the album tree that the ledger describes."""
    is_cleaned: Key[bool] = Key(False)
    """Whether `clean` has run since the albums were last written."""
    is_writing: Key[bool] = Key(False)
    """Set while links are written, so it stays set after a crash."""
    generation: Key[int] = Key(0)
    marker_identity: Key[str] = Key("")
    """That of the tree's marker file, which differs in a copy of the tree or a restored one."""
    manifest_size: Key[ManifestSize | None] = Key(None)

    def __init__(self, sqlite: sqlite3.Connection, store: Callable[[str, str], None]) -> None:
        self._sqlite, self._store = sqlite, store
