"""What to ask the user about: the photos whose albums are least certain, and those that may belong in an album."""

from collections.abc import Iterable

import numpy as np

from organizer.attributes.classifier import confidence
from organizer.catalog import Catalog
from organizer.jobs.classifiers import Classifiers
from organizer.library.features import VECTOR
from organizer.settings.schema import UNSORTED, Settings
from organizer.settings.vocabulary import Attributes
from organizer.system.arrays import Floats, unit

UNCERTAIN_BELOW = 0.8
LATEST_EXAMPLES = 200


def reviewable(catalog: Catalog, settings: Settings) -> list[str]:
    """The attributes that have albums, and that the model judges."""
    judged = Attributes(settings).vocabularies
    return [name for name in catalog.state.classified if name in judged]


def least_certain(catalog: Catalog, name: str) -> list[int]:
    return catalog.assignments.least_certain(name, UNCERTAIN_BELOW)


def likeliest(classifiers: Classifiers, name: str, photo_id: int) -> list[tuple[str, float]]:
    """The attribute's values for one photo with the confidence in each, likeliest first."""
    ids, features = classifiers.catalog.vectors.fetch(classifiers.model, [photo_id])
    if not len(ids):
        return []
    sure = confidence(classifiers[name].score(features))[0].tolist()
    chances = dict(zip(classifiers[name].albums, [*sure, 1 - max(sure)], strict=True))
    return sorted(((v, chance) for v, chance in chances.items() if v != UNSORTED), key=lambda pair: -pair[1])


def candidates(classifiers: Classifiers, name: str, value: str, count: int, passed: Iterable[int] = ()) -> list[int]:
    """The uncorrected photos that fit an album best, by its name and by likeness to the examples that it has."""
    catalog, classifier, corrected = classifiers.catalog, classifiers[name], classifiers.corrected(name)
    # What an established album already holds is no news. In one that the user is making, it needs checking.
    is_own = value in classifier.bare
    settled = [] if is_own else catalog.assignments.photos_in(name, value, sure_from=UNCERTAIN_BELOW)
    ids = catalog.vectors.shown_ids(classifiers.model)
    ids = ids[~np.isin(ids, [*corrected, *passed, *settled])]
    told = [photo for photo, album in corrected.items() if album == value][-LATEST_EXAMPLES:]
    _, examples = catalog.vectors.fetch(classifiers.model, told)
    ordinary = classifier.reference.mean[VECTOR]
    direction = unit(examples[:, VECTOR].mean(0) - ordinary) if len(examples) else 0 * ordinary
    fits, likenesses = np.zeros((2, len(ids)), np.float32)
    for rows, block in catalog.index.open(classifiers.model).blocks(ids):
        likenesses[rows] = block[:, VECTOR] @ direction
        if value in classifier.values:
            fits[rows] = classifier.score(block).fit[:, classifier.values.index(value)]
    best: list[int] = ids[np.argsort(-_standard(fits) - _standard(likenesses))[:count]].tolist()
    return best


def album_instead_of(classifiers: Classifiers, name: str, value: str, photo_id: int) -> str:
    """Where a photo belongs that the user has turned down for an album: where it is, or else where it next fits."""
    now = classifiers.catalog.assignments.of_photo(photo_id).get(name, value)
    if now != value:
        return now
    # The album that it was turned down for has lowered the confidence in the others, so their fit decides.
    classifier, (_, features) = classifiers[name], classifiers.catalog.vectors.fetch(classifiers.model, [photo_id])
    fits = zip(classifier.score(features).fit[0].tolist(), classifier.values, strict=True) if len(features) else ()
    rest = UNSORTED if classifier.rest == value else classifier.rest
    return max(((fit, other) for fit, other in fits if other != value and fit > 0), default=(0, rest))[1]


def _standard(scores: Floats) -> Floats:
    standard: Floats = (scores - scores.mean()) / (scores.std() + 1e-6) if len(scores) else scores
    return standard
