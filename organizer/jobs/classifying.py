"""Gives photos their value of each attribute that has albums."""

import shlex
from typing import NamedTuple

import msgspec
import numpy as np

from organizer.attributes import clustering, groups
from organizer.attributes.classifier import NONE, Classifier
from organizer.attributes.clustering import Assignment
from organizer.attributes.transform import Scores
from organizer.catalog import Catalog
from organizer.catalog.assignments import Classification
from organizer.catalog.state import Criteria, Evidence, GroupName
from organizer.jobs import recorded
from organizer.jobs.classifiers import Classifiers, digest
from organizer.settings.schema import UNSORTED, Settings
from organizer.settings.vocabulary import Attributes
from organizer.system.arrays import Ints, Mask

DETAILS_FROM = ("object", "location", "color", "lighting", "count", "shot size")
"""The attributes whose values tell apart two groups that would have the same name."""
FEWEST_FOR_NEW_GROUPS = 100


class Changed(NamedTuple):
    photos: set[int]
    """Those whose albums may be out of date, for any reason."""
    pictures: set[int]
    """Those of them that are new, gone or edited."""


def transform(classifiers: Classifiers, names: list[str], ids: Ints, device: str = "cpu") -> dict[str, Scores]:
    """Global mode. One pass over the library's features serves every attribute."""
    sizes = {name: (len(ids), len(classifiers[name].values)) for name in names}
    scores = {name: Scores(np.zeros(size, np.float32), np.zeros(size, np.float32)) for name, size in sizes.items()}
    if not names:
        return scores
    transforms = [classifiers[name].transform for name in names]
    matrix, ends = np.vstack([each.matrix for each in transforms]), np.cumsum([len(each.matrix) for each in transforms])
    for rows, products in classifiers.catalog.index.open(classifiers.model).products(ids, matrix, device):
        for each, own, result in zip(transforms, np.hsplit(products, ends[:-1]), scores.values(), strict=True):
            result.fit[rows], result.preference[rows] = each.scores(own)
    return scores


def assign(
    classifiers: Classifiers,
    name: str,
    ids: Ints,
    scores: Scores,
    stored: dict[int, str],
    library: Scores | None = None,
) -> Assignment:
    """`stored` is where the last regroup filed each photo. `library` is as for `clustering.by_value`."""
    classifier = classifiers[name]
    if _stored_criteria(classifiers.catalog, name) != classifiers.criteria(name):
        return clustering.by_value(classifier, scores, library=library)
    indices: dict[str | None, int] = {value: index for index, value in enumerate(classifier.values)}
    previous = np.array([indices.get(stored.get(i), NONE) for i in ids.tolist()])
    return clustering.by_value(classifier, scores, previous, library)


def classify(
    catalog: Catalog, settings: Settings, changed: Changed | None, *, follow_corrections: bool
) -> dict[str, Classification]:
    """Classify the photos that have changed, or with None all of them.

    An attribute is also classified as a whole where its meaning has changed, or what other photos follow.
    """
    attributes, classifiers = Attributes(settings), Classifiers(catalog, settings)
    counts = {name: each.clusters for name, each in settings.attributes.items() if each.clusters}

    def is_whole(name: str) -> bool:
        before, now = _stored_criteria(catalog, name), classifiers.criteria(name)
        if changed is None or name in counts:
            return changed is None or bool(changed.pictures) or follow_corrections
        return before.definition != now.definition or (follow_corrections and before.evidence != now.evidence)

    judged = [name for name in attributes.in_albums if name not in attributes.recorded]
    whole = list(filter(is_whole, judged))
    ids = catalog.vectors.shown_ids(classifiers.model) if whole else np.empty(0, np.int64)
    if whole := whole if len(ids) else []:
        catalog.index.refresh(classifiers.model, verify=True)
    scores, classified = transform(classifiers, whole, ids, settings.device), {}
    for name in attributes.in_albums:
        if name in attributes.recorded:
            classified[name] = _as_recorded(classifiers, settings, name, changed)
            continue
        if name not in whole:
            result = _some(classifiers, name, changed or Changed(set(), set()))
        elif name in counts:
            result = _by_group(classifiers, name, ids, scores.pop(name), catalog.assignments.of(name), counts[name])
        else:
            stored = catalog.assignments.of(name)
            result = _by_value(classifiers, name, ids, assign(classifiers, name, ids, scores.pop(name), stored), stored)
        result.values |= classifiers.corrected(name)
        classified[name] = result
    return classified


def _as_recorded(classifiers: Classifiers, settings: Settings, name: str, changed: Changed | None) -> Classification:
    """One photo can rename a place, respell a keyword or join two events, so these are always worked out whole."""
    catalog, evidence = classifiers.catalog, Evidence(digest(sorted(classifiers.corrected(name).items())))
    criteria = Criteria(evidence=evidence, has_several=name in Attributes(settings).several)
    criteria.descriptions = catalog.state.descriptions
    if changed and not changed.pictures and criteria == _stored_criteria(catalog, name):
        return Classification({}, {}, criteria=criteria)
    found, stored = recorded.values(catalog, settings, name), catalog.assignments.of(name)
    ids = catalog.vectors.shown_ids(classifiers.model).tolist()
    return Classification({photo: found.get(photo, UNSORTED) for photo in (*stored, *ids)}, stored, criteria=criteria)


def _some(classifiers: Classifiers, name: str, changed: Changed) -> Classification:
    """A sample stands in for the rest of the library, towards whose common values doubtful photos lean."""
    catalog, corrected = classifiers.catalog, classifiers.corrected(name)
    stored = catalog.assignments.of(name, changed.photos | corrected.keys())
    result = Classification({}, stored, criteria=_stored_criteria(catalog, name))
    shown = catalog.photos.paths(changed.pictures | (changed.photos - stored.keys()))
    ids, features = catalog.vectors.fetch(classifiers.model, shown)
    if len(ids):
        scores, library = (classifiers[name].score(each) for each in (features, classifiers.sample.features))
        result = _by_value(classifiers, name, ids, assign(classifiers, name, ids, scores, stored, library), stored)
    result.is_whole = False
    return result


def _by_value(
    classifiers: Classifiers, name: str, ids: Ints, assignment: Assignment, stored: dict[int, str]
) -> Classification:
    albums = classifiers[name].albums
    values = dict(zip(ids.tolist(), (albums[index] for index in assignment.chosen.tolist()), strict=True))
    confidence = dict(zip(ids.tolist(), assignment.confidence.tolist(), strict=True))
    criteria = classifiers.criteria(name)
    if criteria.definition == _stored_criteria(classifiers.catalog, name).definition:
        restored = classifiers.catalog.assignments.restored(name)
        values |= {photo: value for photo, value in restored.items() if photo in values and value in albums}
    # Without its tone a photo would be filed badly, only to move again once that is measured.
    unmeasured = classifiers.catalog.photos.unmeasured_ids()
    values |= {photo: stored[photo] for photo in unmeasured if stored.get(photo) in (*albums, UNSORTED)}
    is_own = not classifiers.vocabularies[name].based_on
    is_empty = is_own and (assignment.chosen == NONE).all() and not classifiers.corrected(name)
    return Classification(
        values, stored, confidence, criteria, _advice(name, classifiers[name], is_empty=bool(is_empty))
    )


def _advice(name: str, classifier: Classifier, *, is_empty: bool) -> str:
    if not (lacking := classifier.waiting or classifier.values * is_empty):
        return ""
    listed = ", ".join(lacking[:5]) + ", ..." * (len(lacking) > 5)
    problem = f"the model can make nothing of the words ({listed})" if classifier.waiting else "no photo fits"
    command = f"organizer label PHOTO... {shlex.quote(f'{name}={lacking[0]}')}"
    return f"{name}: {problem}, so nothing is filed there until you give examples. About ten each will do: {command}"


def _by_group(
    classifiers: Classifiers, name: str, ids: Ints, scores: Scores, stored: dict[int, str], count: int
) -> Classification:
    definition = msgspec.structs.replace(classifiers.criteria(name).definition, labels="")
    earlier, criteria = _stored_criteria(classifiers.catalog, name), Criteria(definition, clusters=count)
    # Groups found in a small part of a library, as during its first indexing, need not suit the whole.
    is_outgrown = len(ids) >= earlier.grouped_photos + max(earlier.grouped_photos, FEWEST_FOR_NEW_GROUPS)
    continues = (earlier.definition, earlier.clusters) == (criteria.definition, count) and not is_outgrown
    names = [groups.Name(each.values, each.detail) for each in earlier.groups if continues]
    known: dict[str | None, groups.Name] = {str(each): each for each in names}

    def details(rows: Ints) -> dict[str, Mask]:
        features = classifiers.catalog.vectors.fetch(classifiers.model, ids[rows].tolist()).features
        others = [classifiers[other] for other in DETAILS_FROM if other != name and other in classifiers.vocabularies]
        likeliest = [(other.values, other.shares(other.score(features)).argmax(1)) for other in others]
        return {value: best == index for values, best in likeliest for index, value in enumerate(values)}

    albums = [*classifiers[name].values, UNSORTED]
    values = [albums[index] for index in clustering.by_value(classifiers[name], scores).chosen.tolist()]
    found = groups.find(scores, values, count, [known.get(stored.get(photo)) for photo in ids.tolist()], details)
    titles = {each: str(each or classifiers[name].albums[NONE]) for each in dict.fromkeys(found)}
    criteria.groups = [GroupName(each.values, each.detail) for each in titles if each]
    criteria.grouped_photos = earlier.grouped_photos if continues else len(ids)
    advice = _advice(name, classifiers[name], is_empty=False)
    return Classification(
        dict(zip(ids.tolist(), map(titles.__getitem__, found), strict=True)), stored, {}, criteria, advice
    )


def _stored_criteria(catalog: Catalog, name: str) -> Criteria:
    return catalog.state.criteria.get(name, Criteria())
