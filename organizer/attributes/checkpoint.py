"""Numbered safetensors files, each with the network and every attribute's transform as plain arrays.

The catalog lists the numbers in order; the last is current.
"""

import logging
import zlib
from collections.abc import Mapping
from pathlib import Path

import msgspec
import numpy as np
import safetensors
import safetensors.numpy

from organizer.attributes.judge import Judge
from organizer.attributes.lesson import Learned
from organizer.attributes.meanings import Meaning
from organizer.attributes.transform import Transform
from organizer.catalog.database import Catalog
from organizer.settings.vocabulary import Vocabulary
from organizer.system import files
from organizer.system.arrays import Floats
from organizer.system.errors import OrganizerError, UsageError

log = logging.getLogger(__name__)

FORMAT = 1
KEPT = 5


class Summary(msgspec.Struct):
    model: str
    photo_count: int
    provisional: bool
    """Whether much of the library was still waiting to be indexed."""
    labels_digest: str
    vocabularies: dict[str, Vocabulary]
    sharpness: dict[str, float] = {}
    bars: dict[str, float | None] = {}
    checksum: int = 0
    format: int = FORMAT


class Checkpoint(msgspec.Struct):
    number: int
    summary: Summary
    judges: dict[str, Judge]

    def serves(self, model: str | None, vocabularies: Mapping[str, Vocabulary]) -> bool:
        known = self.summary.vocabularies
        is_same = all(n in known and known[n].digest() == v.digest() for n, v in vocabularies.items())
        return self.summary.model == model and is_same


def path_of(catalog: Catalog, number: int) -> Path:
    return catalog.folder / "models" / f"{number:04}.safetensors"


def current(catalog: Catalog) -> Checkpoint | None:
    numbers = catalog.get("checkpoints")
    if not numbers:
        return None
    path = path_of(catalog, numbers[-1])
    try:
        return Checkpoint(numbers[-1], *_read(path))
    except (OSError, LookupError, TypeError, ValueError, safetensors.SafetensorError):
        log.warning("The checkpoint %s is missing or damaged, and must be trained again.", path)
        return None


def publish(
    catalog: Catalog, summary: Summary, judges: dict[str, Judge], network: dict[str, Floats], labels: object
) -> Checkpoint:
    """Save a checkpoint and make it current. The labels that it learnt from are kept with its number."""
    arrays = {"everyday": next(iter(judges.values())).everyday}
    for name, judge in judges.items():
        parts = vars(judge.meaning) | vars(judge.learned.transform) | {"starts": judge.learned.starts}
        arrays |= {f"attribute/{name}/{part}": array for part, array in parts.items()}
    arrays = {key: np.ascontiguousarray(array, np.float32) for key, array in arrays.items()}
    summary.sharpness = {name: judge.learned.sharpness for name, judge in judges.items()}
    summary.bars = {name: judge.bar for name, judge in judges.items()}
    summary.checksum = _checksum(arrays)
    arrays |= {f"network/{key}": np.ascontiguousarray(array) for key, array in network.items()}
    number = catalog.get("last_checkpoint", 0) + 1
    path = path_of(catalog, number)
    path.parent.mkdir(exist_ok=True)
    files.save(path, safetensors.numpy.save(arrays, {"summary": msgspec.json.encode(summary).decode()}))
    with catalog.writing():
        catalog.set("last_checkpoint", number)
        catalog.set(f"labels/{number}", labels)
        _keep(catalog, [*catalog.get("checkpoints", []), number][-KEPT:])
    for stale in set(path.parent.iterdir()) - {path_of(catalog, n) for n in catalog.get("checkpoints")}:
        stale.unlink()
    return Checkpoint(number, summary, judges)


def roll_back(catalog: Catalog) -> int:
    numbers = catalog.get("checkpoints", [])
    if len(numbers) < 2:
        raise UsageError("There is no earlier checkpoint to roll back to.")
    with catalog.writing():
        _keep(catalog, numbers[:-1])
    return int(numbers[-2])


def _keep(catalog: Catalog, numbers: list[int]) -> None:
    dropped = set(catalog.get("checkpoints", [])) - set(numbers)
    catalog.delete("state", [{"key": f"labels/{number}"} for number in dropped])
    catalog.set("checkpoints", numbers)
    catalog.note_change()


def _read(path: Path) -> tuple[Summary, dict[str, Judge]]:
    with safetensors.safe_open(path, "numpy") as file:
        described = file.metadata()["summary"]
        if msgspec.json.decode(described)["format"] > FORMAT:
            raise OrganizerError(f"{path} was written by a newer release of organizer. Upgrade to use it.")
        summary = msgspec.json.decode(described, type=Summary)
        arrays = {key: file.get_tensor(key) for key in list(file.keys()) if not key.startswith("network/")}
    if _checksum(arrays) != summary.checksum:
        raise ValueError("wrong checksum")

    def judge(name: str) -> Judge:
        def parts(*names: str) -> list[Floats]:
            return [arrays[f"attribute/{name}/{part}"] for part in names]

        transform = Transform(*parts("matrix", "offset", "basis"))
        learned = Learned(transform, parts("starts")[0], summary.sharpness[name])
        meaning = Meaning(*parts("wordings", "values", "otherwise"))
        return Judge(summary.vocabularies[name], meaning, learned, arrays["everyday"], summary.bars[name])

    return summary, {name: judge(name) for name in summary.vocabularies}


def _checksum(arrays: Mapping[str, Floats]) -> int:
    return zlib.crc32(b"".join(arrays[key].tobytes() for key in sorted(arrays)))
