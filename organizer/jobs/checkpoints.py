"""Checkpoints: hypernetworks that `organizer train` has adapted to this library, as numbered safetensors files.

The catalog lists the numbers in order, and the last is current. With none, the shipped network serves.
Each number also keeps the labels that it was trained on, so they outlast a file that can no longer be used.
"""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec
import safetensors

from organizer.attributes import weights
from organizer.attributes.hypernetwork import Hypernetwork
from organizer.catalog.database import Catalog
from organizer.settings.vocabulary import Vocabulary
from organizer.system import files
from organizer.system.errors import OrganizerError, UsageError

log = logging.getLogger(__name__)

FORMAT = 2
KEPT = 5


class Labelled(NamedTuple):
    photo_id: int
    path: str
    attribute: str
    values: tuple[str, ...]
    """The acceptable albums, best first."""


class Adapted(msgspec.Struct):
    """What a checkpoint has learned about one attribute."""

    vocabulary: str
    """The digest of the attribute's values at the time."""
    corrections: dict[int, str]
    values: list[str]
    """Those that it had examples of."""
    labels: str
    """The digest of its labels."""


class Summary(msgspec.Struct):
    model: str
    shipped: int
    """The checksum of the shipped network that it started from, or 0."""
    attributes: dict[str, Adapted]
    format: int = FORMAT


class Checkpoint(NamedTuple):
    number: int
    summary: Summary
    network: Hypernetwork

    def adapted(self, vocabulary: Vocabulary, corrected: Mapping[int, str]) -> Adapted | None:
        """Nothing if the attribute's values have changed since, or a correction that it learned has been withdrawn."""
        known = self.summary.attributes.get(vocabulary.name)
        is_valid = known and known.vocabulary == vocabulary.digest() and known.corrections.items() <= corrected.items()
        return known if is_valid else None


def path_of(catalog: Catalog, number: int) -> Path:
    return catalog.folder / "models" / f"{number:04}.safetensors"


def shipped_checksum(model: str) -> int:
    return shipped.checksum if (shipped := weights.shipped(model)) else 0


def current_number(catalog: Catalog) -> int | None:
    return next(reversed(catalog.get("checkpoints", [])), None)


def current(catalog: Catalog) -> Checkpoint | None:
    """Nothing if there is none, or if it is damaged or belongs to another model or to earlier shipped weights."""
    if not (number := current_number(catalog)):
        return None
    path, model = path_of(catalog, number), catalog.get("model")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            described = file.metadata()["summary"]
        version = msgspec.json.decode(described)["format"]
        if version > FORMAT:
            raise OrganizerError(f"{path} was written by a newer release of organizer. Upgrade to use it.")
        if version < FORMAT:
            return None
        summary = msgspec.json.decode(described, type=Summary)
        is_ours = (summary.model, summary.shipped) == (model, shipped_checksum(model))
        return Checkpoint(number, summary, weights.read(path).network) if is_ours else None
    except (OSError, LookupError, TypeError, ValueError, safetensors.SafetensorError):
        log.warning("The checkpoint %s is missing or damaged. The next regroup replaces it.", path)
        return None


def labels(catalog: Catalog) -> list[Labelled]:
    """Those of the current number. Format 1 stored one value for each, as plain text."""
    rows = catalog.get(f"labels/{current_number(catalog)}", [])
    return [Labelled(i, path, name, (told,) if isinstance(told, str) else tuple(told)) for i, path, name, told in rows]


def publish(
    catalog: Catalog, summary: Summary, network: Hypernetwork, labelled: list[Labelled], *, replace: bool
) -> int:
    """Save a checkpoint after the current one, or in its place, and return its number."""
    number: int = catalog.get("last_checkpoint", 0) + 1
    path = path_of(catalog, number)
    path.parent.mkdir(exist_ok=True)
    files.save(path, weights.encode(network, {}, {"summary": msgspec.json.encode(summary).decode()}))
    with catalog.writing():
        catalog.set("last_checkpoint", number)
        catalog.set(f"labels/{number}", labelled)
        earlier = catalog.get("checkpoints", [])
        keep(catalog, [*(earlier[:-1] if replace else earlier), number][-KEPT:])
    for stale in set(path.parent.iterdir()) - {path_of(catalog, n) for n in catalog.get("checkpoints")}:
        stale.unlink()
    return number


def roll_back(catalog: Catalog) -> int | None:
    """Withdraw the current checkpoint, and return the number of the one before it, if there is one."""
    if not (numbers := catalog.get("checkpoints", [])):
        raise UsageError("There is no checkpoint to roll back.")
    keep(catalog, numbers[:-1])
    return current_number(catalog)


def keep(catalog: Catalog, numbers: list[int]) -> None:
    with catalog.writing():
        dropped = set(catalog.get("checkpoints", [])) - set(numbers)
        catalog.delete("state", [{"key": f"labels/{number}"} for number in dropped])
        catalog.set("checkpoints", numbers)
        catalog.note_change()
