"""Reads the words of a search against what the catalog has in writing, and leaves the rest for the model.

In "dog Lisbon 2019", Lisbon and 2019 are a name and a date, which every result must have. "dog" can be met by a
keyword, caption, folder, file name or album, or else by what the photo shows.
"""

import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import yaml

from organizer.catalog import Catalog
from organizer.catalog.words import tokens
from organizer.settings.schema import UNSORTED
from organizer.settings.vocabulary import built_in
from organizer.system.files import bundled

LONGEST_NAME = 8
"""In words."""
MOST_TERMS = 12
"""A longer text is a description, and goes to the model whole."""
NOT_OF_THE_WORD = re.compile(r"^[\"'“]+|(['\u2019]s)?[\"'”,;]*$")
DATE = re.compile(r"(18|19|20)\d\d(-\d\d){0,2}")


class Mention(NamedTuple):
    """The photos for which something in writing meets some of the words."""

    words: frozenset[int]
    photos: set[int]
    is_users_own: bool
    """A keyword or the like, as against an album that the model has filled."""


@dataclass
class Reading:
    words: list[str]
    """Those that are no name or date."""
    required: set[int] | None = None
    """The photos that have all the names and dates, if there are any."""
    mentions: list[Mention] = field(default_factory=list)

    def phrase(self, without: frozenset[int] = frozenset()) -> str:
        """What is left for the model to see, with no filler at either end."""
        left = [word for number, word in enumerate(self.words) if number not in without]
        meaningful = [number for number, word in enumerate(left) if not _is_filler(word)]
        return " ".join(left[meaningful[0] : meaningful[-1] + 1]) if meaningful else ""

    @functools.cached_property
    def count_meaningful(self) -> int:
        return sum(not _is_filler(word) for word in self.words)


def read(catalog: Catalog, text: str) -> Reading:
    typed = [word for word in (NOT_OF_THE_WORD.sub("", word) for word in re.split(r"[\s/]+", text)) if word]
    if len(typed) > MOST_TERMS:
        return Reading(typed)
    reading, events, start = Reading([]), _events(catalog), 0
    names: list[set[int]] = []
    while start < len(typed):
        length, photos = _name_at(catalog, events, typed, start)
        # The word before a name, fillers apart, may say how the name is meant.
        before = next((n for n, word in reversed(list(enumerate(reading.words))) if not _is_filler(word)), None)
        hint = "" if before is None else reading.words[before].lower()
        if not length:
            reading.words.append(typed[start])
        elif hint == "or" and names:
            names[-1] |= photos
            del reading.words[before:]
        elif hint in _listed("negations"):
            names.append(set(catalog.photos.shown_ids()) - photos)
            del reading.words[before:]
        else:
            names.append(photos)
        start += length or 1
    reading.required = set.intersection(*names) if names else None
    if not _listed("negations").intersection(tokens(" ".join(reading.words))):
        reading.mentions = [mention for mention in _mentions(catalog, reading.words) if mention.photos]
    return reading


def _events(catalog: Catalog) -> dict[str, str]:
    """The name of each event album, with its tokens between spaces."""
    return {name: f" {' '.join(tokens(name))} " for name in catalog.assignments.values("event") if name[:4].isdigit()}


def _name_at(catalog: Catalog, events: dict[str, str], typed: list[str], start: int) -> tuple[int, set[int]]:
    """How many words make up the name, date or file name that begins here, if any does, and the photos that have it."""
    for length in range(min(LONGEST_NAME, len(typed) - start), 0, -1):
        phrase = tokens(" ".join(words := typed[start : start + length]))
        if all(map(_is_filler, words)) or (all(map(_is_ordinary, phrase)) and not words[-1][0].isupper()):
            continue
        spaced, photos = f" {' '.join(phrase)} ", catalog.words.named(phrase)
        is_event = length > 1 and not _is_filler(words[0])
        named = [
            name for name, own in events.items() if (spaced in own if photos else is_event and own.endswith(spaced))
        ]
        in_events = {photo for name in named for photo in catalog.assignments.photos_in("event", name)}
        if photos and in_events:  # Of a trip named after a place, only the photos with no position may be from there.
            in_events -= catalog.descriptions.values("country").keys()
        if photos or named:
            return length, {*photos, *in_events, *catalog.words.mentioning([phrase])}
    word, phrase = typed[start], tokens(typed[start])
    if DATE.fullmatch(word):
        return 1, set(catalog.words.dated(phrase))
    # The first word may have its capital only for being first.
    is_proper = start > 0 and word[0].isupper() and not _is_filler(word) and not all(map(_is_ordinary, phrase))
    is_code = len(phrase) > 0 and sum(map(str.isdigit, word)) > 2
    if (is_proper or is_code) and (photos := catalog.words.mentioning([phrase])):
        return 1, set(photos)
    return 0, set()


def _mentions(catalog: Catalog, words: list[str]) -> Iterator[Mention]:
    for number, word in enumerate(words):
        if not _is_filler(word):
            found = {*catalog.words.mentioning(_forms(tokens(word))), *catalog.words.named(tokens(word))}
            yield Mention(frozenset([number]), found, is_users_own=True)
    spans = {
        tuple(form): frozenset(range(start, end))
        for start in range(len(words))
        for end in range(start + 1, len(words) + 1)
        if not all(map(_is_filler, words[start:end]))
        for form in _forms(tokens(" ".join(words[start:end])))
    }
    for name in set(catalog.state.classified) - catalog.assignments.with_several_values() if spans else ():
        for value in catalog.assignments.values(name):
            if value != UNSORTED and (span := spans.get(tuple(tokens(value)))):
                yield Mention(span, set(catalog.assignments.photos_in(name, value)), is_users_own=False)


def _forms(phrase: Sequence[str]) -> list[list[str]]:
    """As typed, and with its last word in the singular or the plural."""
    *first, last = phrase
    singulars = [
        re.sub(ending, stem, last) for ending, stem in (("ies$", "y"), ("(?<=[hsx])es$", ""), ("(?<=..[^s])s$", ""))
    ]
    plurals = [re.sub("(?<=[^aeiou])y$", "ie", last) + ("es" if last.endswith(("h", "s", "x")) else "s")]
    return [[*first, form] for form in dict.fromkeys((last, *singulars, *plurals))]


def _is_filler(word: str) -> bool:
    return _listed("fillers").issuperset(tokens(word))


def _is_ordinary(token: str) -> bool:
    return any(token in words for words in (_listed("fillers"), _listed("also_names"), _vocabulary()))


@functools.cache
def _listed(kind: str) -> set[str]:
    return set(yaml.load(bundled("config/search.yaml").read_bytes(), yaml.CSafeLoader)[kind])


@functools.cache
def _vocabulary() -> set[str]:
    return {token for each in built_in().values() for value in each.values for token in tokens(value)}
