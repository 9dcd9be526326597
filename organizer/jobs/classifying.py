"""Gives every photo its value of each attribute that has albums."""

import shlex

import msgspec
import numpy as np

from organizer.attributes import clustering, groups
from organizer.attributes.classifier import NONE, Classifier
from organizer.attributes.clustering import Assignment
from organizer.attributes.transform import Scores
from organizer.catalog import Catalog
from organizer.catalog.assignments import Classification
from organizer.catalog.state import Criteria, GroupName
from organizer.jobs import recorded
from organizer.jobs.classifiers import Classifiers
from organizer.settings.schema import UNSORTED, Settings
from organizer.settings.vocabulary import Attributes
from organizer.system.arrays import Ints, Mask

DETAILS_FROM = ("object", "location", "color", "lighting", "count", "shot size")
"""The attributes whose values tell apart two groups that would have the same name."""
FEWEST_FOR_NEW_GROUPS = 100


def transform(classifiers: Classifiers, names: list[str], ids: Ints) -> dict[str, Scores]:
    """Global mode. One pass over the library's features serves every attribute."""
    sizes = {name: (len(ids), len(classifiers[name].values)) for name in names}
    scores = {name: Scores(np.zeros(size, np.float32), np.zeros(size, np.float32)) for name, size in sizes.items()}
    for rows, block in classifiers.catalog.index.open(classifiers.model).blocks(ids) if names else ():
        for name, each in scores.items():
            each.fit[rows], each.preference[rows] = classifiers[name].score(block)
    return scores


def assign(classifiers: Classifiers, name: str, ids: Ints, scores: Scores, stored: dict[int, str]) -> Assignment:
    """`stored` is where the last regroup filed each photo."""
    classifier = classifiers[name]
    if _stored_criteria(classifiers.catalog, name) != classifiers.criteria(name):
        return clustering.by_value(classifier, scores)
    indices: dict[str | None, int] = {value: index for index, value in enumerate(classifier.values)}
    return clustering.by_value(classifier, scores, np.array([indices.get(stored.get(i), NONE) for i in ids.tolist()]))


def classify(catalog: Catalog, settings: Settings, ids: Ints) -> dict[str, Classification]:
    attributes, classifiers = Attributes(settings), Classifiers(catalog, settings)
    scores = transform(classifiers, [name for name in attributes.in_albums if name not in attributes.recorded], ids)
    classified, unmeasured = {}, catalog.photos.unmeasured_ids()
    for name in attributes.in_albums:
        stored = catalog.assignments.of(name)
        if name in attributes.recorded:
            found, criteria = recorded.values(catalog, settings, name), Criteria(has_several=name in attributes.several)
            values = {photo: found.get(photo, UNSORTED) for photo in (*stored, *ids.tolist())}
            classified[name] = Classification(values, stored, criteria=criteria)
            continue
        if name in settings.attributes and (count := settings.attributes[name].clusters):
            result = _by_group(classifiers, name, ids, scores.pop(name), stored, count)
        else:
            result = _by_value(classifiers, name, ids, scores.pop(name), stored)
        if result.criteria.clusters is None:
            # Without its tone a photo would be filed badly, only to move again once that is measured.
            albums = {*classifiers[name].albums, UNSORTED}
            result.values |= {photo: stored[photo] for photo in unmeasured if stored.get(photo) in albums}
        # A photo that is offline through a change of model has no new vector, and stays where it is.
        result.values = stored | result.values | catalog.corrections.in_force(name)
        classified[name] = result
    return classified


def _by_value(classifiers: Classifiers, name: str, ids: Ints, scores: Scores, stored: dict[int, str]) -> Classification:
    assignment, albums = assign(classifiers, name, ids, scores, stored), classifiers[name].albums
    values = dict(zip(ids.tolist(), (albums[index] for index in assignment.chosen.tolist()), strict=True))
    confidence = dict(zip(ids.tolist(), assignment.confidence.tolist(), strict=True))
    criteria = classifiers.criteria(name)
    if criteria.definition == _stored_criteria(classifiers.catalog, name).definition:
        restored = classifiers.catalog.assignments.restored(name)
        values |= {photo: value for photo, value in restored.items() if photo in values and value in albums}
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
