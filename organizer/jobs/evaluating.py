"""Scores the current model and albums against labels, without learning from them."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from organizer.attributes import evaluation, filing, labels
from organizer.attributes.likeness import Photos
from organizer.catalog import corrections, vectors
from organizer.catalog.database import Catalog
from organizer.catalog.index import Index
from organizer.jobs import examples, sorting, training
from organizer.settings.schema import Settings
from organizer.settings.vocabulary import Attributes
from organizer.system.errors import UsageError

log = logging.getLogger(__name__)


def evaluate(catalog: Catalog, settings: Settings, source: Path) -> dict[str, dict[str, Any]]:
    attributes = Attributes(settings)
    read = labels.read(source, attributes)
    model = examples.serving_model(catalog)
    current = training.ready(catalog, settings)
    photo_ids = examples.catalogue(catalog, settings, (label.path for label in read))
    given = {(photo_id, name) for photo_id, _, name, _ in catalog.get(f"labels/{current.number}", [])}
    results = {}
    for name in dict.fromkeys(label.attribute for label in read):
        corrected, judge = corrections.in_force(catalog, name), current.judges[name]
        truth = {photo_ids[path]: value for path, attribute, value in read if attribute == name and path in photo_ids}
        truth = {photo: value for photo, value in truth.items() if photo not in corrected}
        if len(truth) < 2:
            continue
        if strange := sorted({value for value in truth.values() if not attributes.find_value(name, value)}):
            log.warning("%s lacks the values %s, so those photos count as wrong.", name, ", ".join(strange))
        if seen := sum((photo, name) in given for photo in truth):
            log.warning("%d of the %s labels were given to `train`, which flatters these figures.", seen, name)
        ids, found = vectors.fetch(catalog, model, truth)
        everything = np.union1d(vectors.shown_ids(catalog, model), ids)
        (space,) = filing.transform(Index(catalog, model), everything, [judge])
        is_settled, _ = sorting.settled_filings(catalog, current, name, None)
        verdicts = filing.by_value(catalog, judge, space, filing.stored(catalog, name) if is_settled else {})
        rows = everything.searchsorted(ids).tolist()
        results[name] = evaluation.evaluate(
            judge,
            Photos(found, vectors.palettes(catalog, ids)),
            [truth[photo] for photo in ids.tolist()],
            [judge.values[verdicts.best[row]] for row in rows],
            [verdicts.values[row] for row in rows],
        )
    if not results:
        raise UsageError(f"{source} labels fewer than two readable, uncorrected photos for any attribute.")
    return results
