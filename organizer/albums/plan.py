"""What the album tree should hold. Nothing here touches the disk or the catalog."""

import functools
import hashlib
import itertools
import os
import re
from collections import Counter
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from organizer.settings.schema import UNSORTED, Settings
from organizer.settings.values import split

SEARCHES = "saved searches"
UNDATED = "undated"
NAME_BYTES = 251
"""Leaves room for `.xmp` within the 255 bytes that file systems allow."""
UNSAFE = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|\ud800-\udfff]|^\.|[. ]$')

Tag = tuple[str, str]
"""An attribute and its value."""
Tags = tuple[Tag, ...]


class Placement(NamedTuple):
    """Where a photo's links go, and its tags. All the photos that are placed alike share one."""

    folders: tuple[str, ...]
    tags: Tags
    key: bytes


class _Row(NamedTuple):
    searches: tuple[str, ...]
    year: str
    values: tuple[str, ...]


@dataclass
class Plan:
    placements: dict[int, Placement] = field(default_factory=dict)
    folders: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each folder, the value of each attribute that it stands for."""
    counts: Counter[str] = field(default_factory=Counter)


def make(
    settings: Settings,
    ids: list[int],
    values: Mapping[str, list[str]],
    searches: Mapping[str, set[int]],
    years: Mapping[int, str],
    several: Container[str] = (),
) -> Plan:
    """`values` has a column for each attribute, in the order of `ids`. Those in `several` may list more than one."""
    found_by: dict[int, tuple[str, ...]] = {}
    for name, members in searches.items():
        found_by |= {photo: (*found_by.get(photo, ()), name) for photo in members}
    alike: dict[tuple[Any, ...], list[int]] = {}
    for photo, *assigned in zip(ids, *values.values(), strict=True):
        alike.setdefault((found_by.get(photo, ()), years.get(photo, UNDATED), tuple(assigned)), []).append(photo)
    distinct = {_Row(*row): photos for row, photos in alike.items()}

    groups = [[name] for name in settings.attributes] + settings.combine

    def tags_of(name: str, stored: str) -> list[Tag]:
        return [(name, value) for value in (name in several and split(stored)) or [stored]]

    meanings = {row: dict(zip(values, map(tags_of, values, row.values), strict=True)) for row in distinct}
    albums = {
        row: [album for group in groups for album in itertools.product(*map(meanings[row].__getitem__, group))]
        for row in distinct
    }
    sizes: Counter[Tags] = Counter()
    for row, photos in distinct.items():
        sizes.update(dict.fromkeys(albums[row], len(photos)))

    def is_written(album: Tags) -> bool:
        is_sorted = all(value != UNSORTED for _, value in album)
        return len(album) == 1 or (is_sorted and sizes[album] >= settings.albums.min_combined)

    plan = Plan()
    for row, photos in distinct.items():
        folders = {folder_of(album): dict(album) for album in albums[row] if is_written(album)}
        folders |= {f"{SEARCHES}/{safe(name)}": {} for name in row.searches}
        plan.counts.update(dict.fromkeys(folders, len(photos)))
        if settings.albums.year_folders:
            folders = {f"{folder}/{row.year}": meaning for folder, meaning in folders.items()}
        plan.folders |= folders
        tags = tuple((name, value) for each in meanings[row].values() for name, value in each if value != UNSORTED)
        key = hashlib.sha256(ascii((tuple(folders), tags)).encode()).digest()
        plan.placements |= dict.fromkeys(photos, Placement(tuple(folders), tags, key))
    return plan


@functools.lru_cache(maxsize=100_000)
def folder_of(album: Tags) -> str:
    return "/".join(safe(" + ".join(words)) for words in zip(*album, strict=True))


def album_of(folder: str) -> str:
    """The album that a folder is, or is a year of."""
    return "/".join(folder.split("/")[:2])


def safe(text: str) -> str:
    """A folder name that is valid on Linux, Samba and exFAT, and differs for different texts."""
    name = _shorten(UNSAFE.sub("_", text), 200)
    return name if name == text else f"{name}~{_suffix(ascii(text).encode())}"


def names(path: str, fingerprint: bytes, date: str | None) -> Iterator[str]:
    """What a photo may be called in an album: its own name, then that name with stable suffixes.

    darktable would take a suffix such as `_1` for a version of another photo.
    """
    name = os.path.basename(path)
    if date:
        name = f"{date} {name}"
    if len(os.fsencode(name)) <= NAME_BYTES:
        yield name
    stem, extension = os.path.splitext(name)
    for attempt in itertools.count():
        ending = f"~{_suffix(fingerprint + str(attempt).encode())}{extension}"
        yield _shorten(stem, NAME_BYTES - len(ending)) + ending


def could_be_named(name: str, path: str) -> bool:
    """Whether `names` gives this name for a path, with some date and some suffix."""
    stem, extension = map(re.escape, os.path.splitext(os.path.basename(path)))
    return bool(re.fullmatch(rf"((\d{{4}}(-\d\d){{0,2}}|{UNDATED}) )?{stem}(~[0-9a-f]{{6}})?{extension}", name))


def _suffix(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:6]


def _shorten(text: str, size: int) -> str:
    text = text[:size]
    while len(os.fsencode(text)) > size:
        text = text[:-1]
    return text
