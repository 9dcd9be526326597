"""Scores the current model and albums against labels, without learning from them."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from organizer.attributes import conditioning, evaluation, labels, prompts
from organizer.attributes.classifier import NONE
from organizer.catalog import Catalog
from organizer.jobs import classifying, embedding
from organizer.jobs.classifiers import Classifiers, text_vectors
from organizer.settings.schema import UNSORTED, Settings
from organizer.settings.vocabulary import Attributes
from organizer.system.errors import UsageError

log = logging.getLogger(__name__)


def evaluate(catalog: Catalog, settings: Settings, source: Path) -> dict[str, dict[str, Any]]:
    read, classifiers = (
        labels.read(source, Attributes(settings, catalog.corrections.own_albums())),
        Classifiers(catalog, settings),
    )
    photo_ids = embedding.embed_labelled(catalog, settings, classifiers.model, (label.path for label in read))
    given = {(label.photo_id, label.attribute) for label in catalog.checkpoints.labels()}
    results = {}
    for name in dict.fromkeys(label.attribute for label in read):
        truth = {photo_ids[path]: values for path, attribute, values in read if attribute == name and path in photo_ids}
        truth = {photo: values for photo, values in truth.items() if photo not in classifiers.corrected(name)}
        if len(truth) < 2:
            continue
        albums = {*classifiers[name].values, classifiers[name].rest, UNSORTED}
        if strange := sorted({values[0] for values in truth.values() if not albums.intersection(values)}):
            log.warning("%s lacks the values %s, so those photos count as wrong.", name, ", ".join(strange))
        if seen := sum((photo, name) in given for photo in truth):
            log.warning("%d of the %s labels were given to `train`, which flatters these figures.", seen, name)
        results[name] = _score(classifiers, name, truth)
    if not results:
        raise UsageError(f"{source} labels fewer than two readable, uncorrected photos for any attribute.")
    return results


def _score(classifiers: Classifiers, name: str, truth: dict[int, tuple[str, ...]]) -> dict[str, Any]:
    """File the labelled photos together with the library, as a regroup would."""
    catalog, model, albums = classifiers.catalog, classifiers.model, classifiers[name].albums
    ids, features = catalog.vectors.fetch(model, truth)
    everything = np.union1d(catalog.vectors.shown_ids(model), ids)
    scores = classifying.transform(classifiers, [name], everything)[name]
    assignment = classifying.assign(classifiers, name, everything, scores, catalog.assignments.of(name))
    chosen, best = (each[everything.searchsorted(ids)] for each in (assignment.chosen, assignment.best))

    asked = prompts.of(classifiers.vocabularies[name])
    return evaluation.evaluate(
        classifiers.measure(name),
        features,
        conditioning.own_vectors(asked, text_vectors(model, asked.texts())),
        [truth[photo] for photo in ids.tolist()],
        [albums[index] for index in (best if albums[NONE] == UNSORTED else chosen)],
        [albums[index] for index in chosen],
    )
