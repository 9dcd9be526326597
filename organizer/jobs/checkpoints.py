"""Checkpoints: hypernetworks that `organizer train` has adapted to this library, as numbered safetensors files.

The catalog lists the numbers in order, and the last is current. With none, the shipped network serves.
"""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec
import safetensors

from organizer.attributes import weights
from organizer.attributes.hypernetwork import Hypernetwork
from organizer.catalog import Catalog
from organizer.catalog.checkpoints import Labelled
from organizer.settings.vocabulary import Vocabulary
from organizer.system import files
from organizer.system.errors import OrganizerError, UsageError

log = logging.getLogger(__name__)

FORMAT = 2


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


def current(catalog: Catalog) -> Checkpoint | None:
    """Nothing if there is none, or if it is damaged or belongs to another model or to earlier shipped weights."""
    if not (number := catalog.checkpoints.current()):
        return None
    path, model = path_of(catalog, number), catalog.state.model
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


def publish(
    catalog: Catalog, summary: Summary, network: Hypernetwork, labelled: list[Labelled], *, replace: bool
) -> int:
    """Save a checkpoint after the current one, or in its place, and return its number."""
    number = catalog.checkpoints.next_number()
    path = path_of(catalog, number)
    path.parent.mkdir(exist_ok=True)
    files.save(path, weights.encode(network, {}, {"summary": msgspec.json.encode(summary).decode()}))
    catalog.checkpoints.add(number, labelled, replace=replace)
    for stale in set(path.parent.iterdir()) - {path_of(catalog, n) for n in catalog.checkpoints.numbers()}:
        stale.unlink()
    return number


def roll_back(catalog: Catalog) -> int | None:
    """Withdraw the current checkpoint, and return the number of the one before it, if there is one."""
    if not (numbers := catalog.checkpoints.numbers()):
        raise UsageError("There is no checkpoint to roll back.")
    catalog.checkpoints.keep_only(numbers[:-1])
    return catalog.checkpoints.current()
