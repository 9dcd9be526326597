"""Finds the library's events, and gives each a name that it keeps as photos arrive."""

import itertools
import re
from collections import Counter

import numpy as np

from organizer.attributes import clustering, events
from organizer.attributes.classifier import NONE
from organizer.catalog import Catalog
from organizer.catalog.descriptions import Moment
from organizer.jobs.classifiers import Classifiers
from organizer.library import dates, places
from organizer.settings.schema import Settings
from organizer.settings.values import fold
from organizer.system.locks import exclusive

NAMED_AFTER = ("sport", "location", "subject")
"""An event at home is named after the first of these in which half of its photos agree."""
LOOKED_AT = 10
SECOND_PLACE_SHARE = 0.1
NAME = re.compile(r"(\d{4}-\d\d(?:-\d\d)?)(.*)", re.DOTALL)


def refresh(catalog: Catalog, settings: Settings) -> None:
    """Bring each photo's event up to date, if any date or position may have changed."""
    state = catalog.state
    if state.events_from == state.descriptions and not state.provisional_events:
        return
    with exclusive(catalog.folder, "finding events"):
        described, is_final = state.descriptions, not _is_still_reading(catalog)
        timeline, found = _find(catalog.descriptions.timeline())
        groups = [[timeline[row] for row in event.rows.tolist()] for event in found]
        names = _inherited(groups, [event.is_trip for event in found], set(state.provisional_events))
        unnamed = [number for number in range(len(groups)) if number not in names]
        at_home = [number for number in unnamed if not (found[number].is_trip and _places(groups[number]))]
        shows = dict(zip(at_home, _what_each_shows(catalog, settings, [groups[n] for n in at_home]), strict=True))
        taken = set(map(fold, names.values()))
        for number in sorted(unnamed, key=lambda number: groups[number][0].taken):
            names[number] = next(name for name in _names(groups[number], shows.get(number)) if fold(name) not in taken)
            taken.add(fold(names[number]))
        now = {photo.photo_id: names[number] for number, group in enumerate(groups) for photo in group}
        changed = {
            photo.photo_id: now.get(photo.photo_id) for photo in timeline if now.get(photo.photo_id) != photo.event
        }
        catalog.descriptions.record_events(changed, described, [] if is_final else [names[n] for n in unnamed])


def _is_still_reading(catalog: Catalog) -> bool:
    """During a first index any event may lack most of its photos, and a name given then must not stay."""
    return catalog.queue.count() > 0


def _find(timeline: list[Moment]) -> tuple[list[Moment], list[events.Event]]:
    """The photos in order of time, and the events among them. A photo of which only the day is known counts as noon."""
    timeline.sort(key=lambda photo: (photo.taken + "T12:00:00")[: dates.EXACT])
    times = np.array([(photo.taken + "T12:00:00")[: dates.EXACT] for photo in timeline], "datetime64[s]")
    positions = np.array([(photo.latitude, photo.longitude) for photo in timeline], float)
    is_timed = np.array([len(photo.taken) > dates.DAY for photo in timeline], bool)
    return timeline, events.find(times.astype(np.int64) / 86_400, places.points(positions), is_timed)


def _inherited(groups: list[list[Moment]], are_trips: list[bool], provisional: set[str]) -> dict[int, str]:
    """Each earlier name goes to the event that has most of its photos, as long as its date still fits."""
    overlaps = Counter((number, photo.event) for number, group in enumerate(groups) for photo in group if photo.event)
    names: dict[int, str] = {}
    used = set(provisional)
    for (number, name), _ in overlaps.most_common():
        if number not in names and name not in used and (match := NAME.fullmatch(name)):
            date, group = match[1], groups[number]
            is_of_its_time = group[0].taken[: len(date)] <= date <= group[-1].taken[: len(date)]
            # A day that turns out to be part of a trip, once the photos with positions arrive, gives way to it.
            has_gained_places = are_trips[number] and not any(photo.place for photo in group if photo.event == name)
            # And what passed for a trip, while home was not known, may turn out to be a day there.
            has_come_home = not are_trips[number] and len(date) < dates.DAY
            if is_of_its_time and not ((has_gained_places or has_come_home) and _places(group)):
                names[number] = name
                used.add(name)
    return names


def _names(group: list[Moment], shows: str | None) -> "itertools.chain[str]":
    """What an event may be called, the best first."""
    day, words = group[0].taken[: dates.DAY], _places(group) if shows is None else shows
    is_one_day = shows is not None and np.datetime64(group[-1].taken) - np.datetime64(group[0].taken) < np.timedelta64(
        1, "D"
    )
    plain = [f"{date} {words}".strip() for date in ([day] if is_one_day else [day[:7], day])]
    return itertools.chain(plain, (f"{plain[-1]} {number}" for number in itertools.count(2)))


def _places(group: list[Moment]) -> str:
    """The one or two most photographed."""
    counts = Counter(photo.place for photo in group if photo.place)
    main = [place for place, count in counts.most_common(2) if count >= SECOND_PLACE_SHARE * counts.total()]
    return " and ".join(main or [place for place, _ in counts.most_common(2)])


def _what_each_shows(catalog: Catalog, settings: Settings, groups: list[list[Moment]]) -> list[str]:
    if not groups:
        return []
    classifiers = Classifiers(catalog, settings)
    samples = [[photo.photo_id for photo in group[:: len(group) // LOOKED_AT or 1]] for group in groups]
    ids, features = catalog.vectors.fetch(classifiers.model, itertools.chain(*samples))
    shows = [""] * len(groups)
    for name in (name for name in NAMED_AFTER if name in classifiers.vocabularies and len(ids)):
        classifier = classifiers[name]
        chosen = clustering.by_value(classifier, classifier.score(features)).chosen
        values = {
            i: classifier.values[index] for i, index in zip(ids.tolist(), chosen.tolist(), strict=True) if index != NONE
        }
        for number, sample in enumerate(samples):
            for value, count in Counter(filter(None, map(values.get, sample))).most_common(1):
                if not shows[number] and (2 * count >= len(sample) or name == NAMED_AFTER[-1]):
                    shows[number] = value
    return shows
