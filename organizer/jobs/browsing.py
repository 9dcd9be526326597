"""Albums and photos as the catalog has them, for looking through."""

from typing import NamedTuple

from organizer.albums.plan import SEARCHES, safe
from organizer.attributes.classifier import confidence
from organizer.catalog import Catalog
from organizer.jobs import embedding
from organizer.jobs.classifiers import Classifiers
from organizer.settings.schema import UNSORTED, Settings
from organizer.settings.vocabulary import Attributes

Where = list[tuple[str, str]]

UNCERTAIN_BELOW = 0.8


class Album(NamedTuple):
    title: str
    where: Where
    size: int
    cover: int


def shelves(settings: Settings) -> dict[str, list[str]]:
    """Each group of albums by title, with the attributes that it is sorted by."""
    groups = [[name] for name in settings.attributes] + settings.combine
    return {" + ".join(group): group for group in groups} | ({SEARCHES: []} if settings.searches else {})


def albums(catalog: Catalog, settings: Settings, names: list[str]) -> list[Album]:
    """Largest first, each with its surest photo as the cover. No names means the saved searches."""
    if not names:
        found = {name: members(catalog, [(SEARCHES, name)]) for name in settings.searches}
        return [Album(name, [(SEARCHES, name)], len(ids), ids[0]) for name, ids in found.items() if ids]
    listed = [
        Album(" + ".join(values), list(zip(names, values, strict=True)), size, surest)
        for values, size, surest in catalog.assignments.albums(names)
        if len(names) == 1 or (size >= settings.albums.min_combined and UNSORTED not in values)
    ]
    return sorted(listed, key=lambda album: (album.title == UNSORTED, -album.size))


def members(catalog: Catalog, where: Where) -> list[int]:
    """Newest first, then surest first."""
    names, values = zip(*where, strict=True)
    if names[0] == SEARCHES:
        return catalog.ledger.photos_in(f"{SEARCHES}/{safe(values[0])}")
    return catalog.assignments.members(names, values)


def reviewable(catalog: Catalog, settings: Settings) -> list[str]:
    judged = Attributes(settings).vocabularies
    return [name for name in catalog.state.classified if name in judged]


def least_certain(catalog: Catalog, name: str) -> list[int]:
    return catalog.assignments.least_certain(name, UNCERTAIN_BELOW)


def suggestions(catalog: Catalog, settings: Settings, name: str, photo_id: int) -> list[tuple[str, float]]:
    """The attribute's values for one photo with the confidence in each, likeliest first."""
    if not (photo := embedding.query_photo(catalog, photo_id)):
        return []
    classifier = Classifiers(catalog, settings)[name]
    sure = confidence(classifier.score(photo.features[None]))[0].tolist()
    chances = dict(zip(classifier.albums, [*sure, 1 - max(sure)], strict=True))
    ranked = sorted(chances, key=chances.__getitem__, reverse=True)
    return [(value, chances[value]) for value in ranked if value != UNSORTED]
