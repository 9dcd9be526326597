"""What the album tree should hold. Nothing here touches the disk or the catalog."""

import functools
import hashlib
import itertools
import os
import re
from collections import Counter
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from organizer.settings.schema import UNSORTED, Settings
from organizer.settings.values import listed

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


class _Part(NamedTuple):
    """What one attribute, one combination or the saved searches give a photo."""

    folders: tuple[str, ...] = ()
    tags: Tags = ()
    key: bytes = b""


@dataclass
class Plan:
    placements: dict[int, Placement] = field(default_factory=dict)
    folders: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each folder, the value of each attribute that it stands for."""
    scope: set[int] | None = None
    """The photos that it speaks for, or None for all. One of them that has no placement gets no links."""
    repairs: bool = True
    """Whether links that have gone missing are written again."""


def make(
    settings: Settings,
    ids: list[int],
    values: Mapping[str, list[str]],
    searches: Mapping[str, set[int]],
    years: Mapping[int, str | None],
    several: Container[str] = (),
    large: Container[Tags] = (),
) -> Plan:
    """`values` has a column for each attribute, in the order of `ids`. Those in `several` may list more than one.

    `large` has the combined albums that other photos than these bring to the minimum size.
    """
    plan, found_by = Plan(), dict[int, tuple[str, ...]]()
    for name, members in searches.items():
        found_by |= {photo: (*found_by.get(photo, ()), name) for photo in members}
    subfolders = [f"/{years.get(photo) or UNDATED}" if settings.albums.year_folders else "" for photo in ids]

    def tags_of(name: str, stored: str) -> list[Tag]:
        return [(name, value) for value in listed(stored, name in several)]

    def part(albums: Mapping[str, Tags], subfolder: str, tags: Tags = ()) -> _Part:
        """Enters the albums in the plan."""
        plan.folders |= (folders := {folder + subfolder: dict(album) for folder, album in albums.items()})
        return _Part(tuple(folders), tags, ascii((*folders, tags)).encode())

    # With events or people, few photos are placed alike in everything. So each column is worked out by itself.
    columns, minimum = [], settings.albums.min_combined
    for group in map(list, dict.fromkeys([*zip(values), *map(tuple, settings.combine)])):
        cells = list(zip(subfolders, *(values[name] for name in group), strict=True))
        counts, sizes, parts = Counter(cells), Counter[Tags](), {}
        albums = {cell: list(itertools.product(*map(tags_of, group, cell[1:]))) for cell in counts}
        for cell, count in counts.items():
            sizes.update(dict.fromkeys(albums[cell], count))
        for cell in counts:
            is_sorted = UNSORTED not in cell[1:]
            if len(group) > 1:
                written = [a for a in albums[cell] if is_sorted and (a in large or sizes[a] >= minimum)]
            else:
                written = albums[cell] if group[0] in settings.attributes else []
            tags = tuple(tags_of(group[0], cell[1])) if len(group) == 1 and is_sorted else ()
            parts[cell] = part({folder_of(album): album for album in written}, cell[0], tags)
        columns.append(list(map(parts.__getitem__, cells)))
    saved = list(zip(subfolders, (found_by.get(photo, ()) for photo in ids), strict=True))
    found = {
        (subfolder, names): part({f"{SEARCHES}/{safe(name)}": () for name in names}, subfolder)
        for subfolder, names in set(saved)
    }
    placements: dict[bytes, Placement] = {}
    for photo, row in zip(ids, zip(*columns, map(found.__getitem__, saved), strict=True), strict=True):
        if (key := b"".join([each.key for each in row])) not in placements:
            folders, tags_in_row, _ = zip(*row, strict=True)
            placements[key] = Placement(tuple(dict.fromkeys(sum(folders, ()))), sum(tags_in_row, ()), key)
        plan.placements[photo] = placements[key]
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
