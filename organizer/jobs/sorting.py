"""Gives every photo its value of each attribute that has albums, and records them."""

import shlex
from dataclasses import dataclass, field

import msgspec
import numpy as np

from organizer.attributes import clustering, groups
from organizer.attributes.classifier import NONE, Classifier
from organizer.attributes.clustering import Assignment
from organizer.attributes.transform import Scores
from organizer.catalog import corrections, filings, photos, vectors
from organizer.catalog.database import Catalog
from organizer.catalog.index import Index
from organizer.jobs.classifiers import Classifiers
from organizer.settings.schema import UNSORTED, Settings
from organizer.settings.vocabulary import RECORDED, Attributes
from organizer.system.arrays import Ints, Mask

CHUNK = 100_000
DETAILS_FROM = ("object", "location", "color", "lighting", "count", "shot size")
"""The attributes whose values tell apart two groups that would have the same name."""
FEWEST_FOR_NEW_GROUPS = 100


class Basis(msgspec.Struct):
    """What an attribute's filings rest on. While it stays the same, photos move only on a clear margin."""

    definition: list[object] = []
    evidence: list[object] = []
    clusters: int | None = None
    names: list[groups.Name] = []
    """Those of the groups, where there are `clusters`."""
    grouped_photos: int = 0
    """The size of the library when the groups were found."""


@dataclass
class Column:
    """One attribute's new values beside its stored ones."""

    values: dict[int, str]
    stored: dict[int, str]
    confidence: dict[int, float] = field(default_factory=dict)
    basis: Basis = field(default_factory=Basis)
    advice: str = ""
    """What the user must do before its albums can fill."""


def transform(classifiers: Classifiers, names: list[str], ids: Ints) -> dict[str, Scores]:
    """Global mode. One pass over the library's features serves every attribute."""
    sizes = {name: (len(ids), len(classifiers[name].values)) for name in names}
    scores = {name: Scores(np.zeros(size, np.float32), np.zeros(size, np.float32)) for name, size in sizes.items()}
    for rows, block in Index(classifiers.catalog, classifiers.model).blocks(ids) if names else ():
        for name, each in scores.items():
            each.fit[rows], each.preference[rows] = classifiers[name].score(block)
    return scores


def assign(classifiers: Classifiers, name: str, ids: Ints, scores: Scores, stored: dict[int, str]) -> Assignment:
    """`stored` is where the last regroup filed each photo."""
    classifier, basis = classifiers[name], _stored_basis(classifiers.catalog, name)
    if basis != Basis(classifiers.definition(name), classifiers.evidence(name)):
        return clustering.by_value(classifier, scores)
    indices: dict[str | None, int] = {value: index for index, value in enumerate(classifier.values)}
    return clustering.by_value(classifier, scores, np.array([indices.get(stored.get(i), NONE) for i in ids.tolist()]))


def sort(catalog: Catalog, settings: Settings, ids: Ints) -> dict[str, Column]:
    names, classifiers = Attributes(settings).in_albums, Classifiers(catalog, settings)
    scores = transform(classifiers, [name for name in names if name not in RECORDED], ids)
    columns, unmeasured = {}, photos.unmeasured(catalog).values()
    for name in names:
        stored = filings.stored(catalog, name)
        if name in RECORDED:
            found = filings.recorded(catalog, name)
            column = Column({photo: found.get(photo, UNSORTED) for photo in ids.tolist()}, stored)
        elif name in settings.attributes and (count := settings.attributes[name].clusters):
            column = _by_group(classifiers, name, ids, scores.pop(name), stored, count)
        else:
            column = _by_value(classifiers, name, ids, scores.pop(name), stored)
        if name not in RECORDED and column.basis.clusters is None:
            # Without its tone a photo would be filed badly, only to move again once that is measured.
            albums = {*classifiers[name].albums, UNSORTED}
            column.values |= {photo: stored[photo] for photo in unmeasured if stored.get(photo) in albums}
        # A photo that is offline through a change of model has no new vector, and stays where it is.
        column.values = stored | column.values | corrections.in_force(catalog, name)
        columns[name] = column
    return columns


def _by_value(classifiers: Classifiers, name: str, ids: Ints, scores: Scores, stored: dict[int, str]) -> Column:
    assignment, albums = assign(classifiers, name, ids, scores, stored), classifiers[name].albums
    values = dict(zip(ids.tolist(), (albums[index] for index in assignment.chosen.tolist()), strict=True))
    confidence = dict(zip(ids.tolist(), assignment.confidence.tolist(), strict=True))
    basis = Basis(classifiers.definition(name), classifiers.evidence(name))
    is_own = not classifiers.vocabularies[name].based_on
    is_empty = is_own and (assignment.chosen == NONE).all() and not classifiers.corrected(name)
    return Column(values, stored, confidence, basis, _advice(name, classifiers[name], is_empty=bool(is_empty)))


def _advice(name: str, classifier: Classifier, *, is_empty: bool) -> str:
    if not (lacking := classifier.waiting or classifier.values * is_empty):
        return ""
    listed = ", ".join(lacking[:5]) + ", ..." * (len(lacking) > 5)
    problem = f"the model can make nothing of the words ({listed})" if classifier.waiting else "no photo fits"
    command = f"organizer label PHOTO... {shlex.quote(f'{name}={lacking[0]}')}"
    return f"{name}: {problem}, so nothing is filed there until you give examples. About ten each will do: {command}"


def _by_group(
    classifiers: Classifiers, name: str, ids: Ints, scores: Scores, stored: dict[int, str], count: int
) -> Column:
    earlier, basis = _stored_basis(classifiers.catalog, name), Basis(classifiers.definition(name), clusters=count)
    # Groups found in a small part of a library, as during its first indexing, need not suit the whole.
    is_outgrown = len(ids) >= earlier.grouped_photos + max(earlier.grouped_photos, FEWEST_FOR_NEW_GROUPS)
    continues = (earlier.definition, earlier.clusters) == (basis.definition, count) and not is_outgrown
    known: dict[str | None, groups.Name] = {str(each): each for each in earlier.names if continues}

    def details(rows: Ints) -> dict[str, Mask]:
        features = vectors.fetch(classifiers.catalog, classifiers.model, ids[rows].tolist())[1]
        others = [classifiers[other] for other in DETAILS_FROM if other != name and other in classifiers.vocabularies]
        likeliest = [(other.values, other.shares(other.score(features)).argmax(1)) for other in others]
        return {value: best == index for values, best in likeliest for index, value in enumerate(values)}

    albums = [*classifiers[name].values, UNSORTED]
    values = [albums[index] for index in clustering.by_value(classifiers[name], scores).chosen.tolist()]
    found = groups.find(scores, values, count, [known.get(stored.get(photo)) for photo in ids.tolist()], details)
    titles = {each: str(each or classifiers[name].albums[NONE]) for each in dict.fromkeys(found)}
    basis.names = [each for each in titles if each]
    basis.grouped_photos = earlier.grouped_photos if continues else len(ids)
    advice = _advice(name, classifiers[name], is_empty=False)
    return Column(dict(zip(ids.tolist(), map(titles.__getitem__, found), strict=True)), stored, {}, basis, advice)


def _stored_basis(catalog: Catalog, name: str) -> Basis:
    return msgspec.convert(catalog.get("bases", {}).get(name, {}), Basis)


def record(catalog: Catalog, columns: dict[str, Column]) -> None:
    for name, column in columns.items():
        is_redefined = _stored_basis(catalog, name).definition != column.basis.definition
        changed = [p for p, value in column.values.items() if is_redefined or column.stored.get(p) != value]
        for start in range(0, len(changed), CHUNK):
            rows = [
                {"attribute": name, "photo_id": p, "value": column.values[p], "confidence": column.confidence.get(p, 1)}
                for p in changed[start : start + CHUNK]
            ]
            catalog.put("filings", rows)
    dropped = set(catalog.get("filed", [])) - columns.keys()
    with catalog.writing():
        catalog.delete("filings", [{"attribute": name} for name in dropped])
        catalog.set("filed", list(columns))
        catalog.set("bases", {name: msgspec.to_builtins(column.basis) for name, column in columns.items()})
        catalog.set("advice", [column.advice for column in columns.values() if column.advice])
