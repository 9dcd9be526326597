"""Gives every photo its value of each attribute that has albums, and records them."""

from dataclasses import dataclass

import numpy as np

from organizer.attributes import filing
from organizer.attributes.checkpoint import Checkpoint
from organizer.catalog import corrections
from organizer.catalog.database import Catalog
from organizer.catalog.index import Index
from organizer.jobs.training import GROWTH
from organizer.settings.schema import UNSORTED, Settings
from organizer.settings.vocabulary import RECORDED, Attributes
from organizer.system.arrays import Floats, Ints

CHUNK = 100_000


@dataclass
class Column:
    """One attribute's new values beside its stored ones."""

    values: dict[int, str]
    confidence: dict[int, float]
    stored: dict[int, str]
    basis: list[object]


def settled_filings(
    catalog: Catalog, current: Checkpoint, name: str, clusters: int | None
) -> tuple[bool, list[object]]:
    """Whether photos should stay where they are but for a clear margin, and the basis to record.

    They should not after a change that is meant to move them: new values, labels or model, or a
    checkpoint that has seen far more of the library.
    """
    summary = current.summary
    basis: list[object] = [summary.model, summary.vocabularies[name].digest(), clusters]
    basis += [summary.labels_digest, summary.provisional]
    *earlier, count = catalog.get(f"basis/{name}", [0])
    if earlier == basis and summary.photo_count < GROWTH * count:
        return True, [*basis, count]
    return False, [*basis, summary.photo_count]


def sort(catalog: Catalog, settings: Settings, current: Checkpoint, ids: Ints) -> dict[str, Column]:
    names, photos = Attributes(settings).in_albums, ids.tolist()
    judged = [name for name in names if name not in RECORDED]
    model = current.summary.model
    spaces = dict(
        zip(judged, filing.transform(Index(catalog, model), ids, [current.judges[n] for n in judged]), strict=True)
    )
    columns = {}
    for name in names:
        stored = filing.stored(catalog, name)
        confidence: Floats = np.ones(len(ids))
        basis: list[object] = []
        if name in RECORDED:
            found = filing.recorded(catalog, name)
            values = [found.get(photo, UNSORTED) for photo in photos]
        else:
            clusters = settings.attributes[name].clusters if name in settings.attributes else None
            is_settled, basis = settled_filings(catalog, current, name, clusters)
            judge, previous = current.judges[name], stored if is_settled else {}
            if clusters:
                values = filing.by_group(catalog, model, judge, spaces.pop(name), clusters, previous)
            else:
                verdicts = filing.by_value(catalog, judge, spaces.pop(name), previous)
                values, confidence = verdicts.values, verdicts.confidence
        # A photo that is offline through a change of model has no new vector, and stays where it is.
        merged = stored | dict(zip(photos, values, strict=True)) | corrections.in_force(catalog, name)
        columns[name] = Column(merged, dict(zip(photos, confidence.tolist(), strict=True)), stored, basis)
    return columns


def record(catalog: Catalog, columns: dict[str, Column], checkpoint_number: int) -> None:
    is_new_checkpoint = catalog.get("filed_by") != checkpoint_number
    for name, column in columns.items():
        changed = [p for p, value in column.values.items() if is_new_checkpoint or column.stored.get(p) != value]
        for start in range(0, len(changed), CHUNK):
            rows = [
                {
                    "attribute": name,
                    "photo_id": p,
                    "value": column.values[p],
                    "confidence": column.confidence.get(p, 1),
                }
                for p in changed[start : start + CHUNK]
            ]
            catalog.put("filings", rows)
        catalog.set(f"basis/{name}", column.basis)
    dropped = set(catalog.get("filed", [])) - columns.keys()
    with catalog.writing():
        catalog.delete("filings", [{"attribute": name} for name in dropped])
        catalog.set("filed", list(columns))
        catalog.set("filed_by", checkpoint_number)
