"""Walks the library, and tells a drive that is away from photos that were deleted."""

import fnmatch
import functools
import json
import math
import os
import re
import stat
import threading
from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from organizer.library import formats
from organizer.system.files import is_within, is_within_any

TREE_MARKER = ".organizer-albums"
"""A folder that holds this file is an album tree. The folders that the file lists are never indexed."""
EXCLUDED = (
    ".*",
    "@eaDir",
    "@Recycle",
    "@Recently-Snapshot",
    "#recycle",
    "#snapshot",
    "$RECYCLE.BIN",
    "Trash",
    "RECYCLER",
    "System Volume Information",
    "lost+found",
    "__MACOSX",
    "*.lrdata",
)
APPLE_LIBRARIES = (".photoslibrary", ".photolibrary", ".migratedphotolibrary", ".aplibrary")
APPLE_ORIGINALS = ("originals", "masters")
"""The other folders of such a library hold thumbnails and previews."""
STALL_SECONDS = 20.0


class Stamp(NamedTuple):
    """Enough about a file to tell that it has changed, or that it has only moved."""

    size: int
    mtime_ns: int
    inode: int
    ctime_ns: int
    """No program can set this back, so it shows an edit that kept the size and the modification time."""

    @classmethod
    def of(cls, status: os.stat_result) -> "Stamp":
        return cls(status.st_size, min(status.st_mtime_ns, 2**63 - 1), status.st_ino % 2**63, status.st_ctime_ns)

    def has_same_times(self, other: "Stamp") -> bool:
        """Whether size and both times agree. Inodes are left out, because some file systems do not keep theirs."""
        return (self.size, self.mtime_ns, self.ctime_ns) == (other.size, other.mtime_ns, other.ctime_ns)


class Folder(NamedTuple):
    inode: int
    is_mount: bool
    target: str | None = None
    """Its real path, if it is a symbolic link."""


class Rules:
    """Which paths belong to the library."""

    def __init__(self, roots: Iterable[str], patterns: Iterable[str], albums: str, data_dir: str) -> None:
        self.roots = sorted(set(roots))
        self.ours, self._data_dir = list(filter(None, (albums, data_dir))), data_dir
        trimmed = [pattern.rstrip("/") for pattern in (*EXCLUDED, *patterns)]
        self._name = _any_of(pattern for pattern in trimmed if "/" not in pattern)
        paths = (os.path.expanduser(pattern) for pattern in trimmed if "/" in pattern)
        self._path = _any_of(pattern if pattern.startswith("/") else f"*/{pattern}" for pattern in paths)

    def excludes(self, path: str, name: str) -> bool:
        if path[: -len(name) - 1].endswith(APPLE_LIBRARIES) and name.lower() not in APPLE_ORIGINALS:
            return True
        return bool(self._name.match(name) or self._path.match(path)) or path == self._data_dir

    def admits(self, path: str) -> bool:
        """Whether a walk from the roots would reach this path."""
        while path not in self.roots:
            parent, name = os.path.split(path)
            if parent == path or self.excludes(path, name) or name in _album_folders(parent):
                return False
            path = parent
        return True


class _Everything:
    def __contains__(self, _: object) -> bool:
        return True


def _album_folders(folder: str) -> Container[str]:
    """The names in a folder that hold albums. Any photos beside those are the user's own."""
    try:
        return _read_marker(f"{folder}/{TREE_MARKER}", Stamp.of(os.stat(f"{folder}/{TREE_MARKER}")))
    except OSError:
        return ()


@functools.lru_cache(maxsize=8)
def _read_marker(path: str, _: Stamp) -> Container[str]:
    try:
        with open(path, "rb") as file:
            return {folder.partition("/")[0] for folder in json.load(file)["folders"]}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return _Everything()


def _any_of(patterns: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, patterns)) or "(?!)", re.IGNORECASE)


@dataclass
class Listing:
    """What one walk found."""

    files: dict[str, Stamp] = field(default_factory=dict)
    """Pictures and sidecars."""
    passed_over: Counter[str] = field(default_factory=Counter)
    """How many other files there are, by extension."""
    folders: dict[str, Folder] = field(default_factory=dict)
    empty: set[str] = field(default_factory=set)
    unreachable: set[str] = field(default_factory=set)
    dangling: set[str] = field(default_factory=set)

    def offline(self, roots: list[str], remembered: dict[str, Folder]) -> list[str]:
        """The folders whose missing photos must not be taken for deleted."""
        away = self.unreachable | self.dangling | (self.empty & set(roots))
        for path, before in remembered.items():
            now = self.folders.get(path)
            unmounted = before.is_mount and not (now and now.is_mount)
            swapped_for_empty = now and path in self.empty and now.inode != before.inode
            if (unmounted or swapped_for_empty) and is_within_any(path, roots):
                away.add(path)
        return sorted(away)


def is_listed(name: str) -> bool:
    return (ending := formats.extension(name)) in formats.KNOWN or ending in formats.SIDECARS


def walk(rules: Rules, limit: float = math.inf) -> Listing:
    """It stops once it has `limit` files."""
    return _Walk(rules, rules.roots, limit).run()


def has_entries(folder: str) -> bool:
    """A drive that is away leaves no folder, or an empty one."""
    try:
        with os.scandir(folder) as entries:
            return any(entries)
    except OSError:
        return False


def holds_photos(folder: str, rules: Rules) -> bool:
    """Whether a walk finds pictures in a folder. An album tree counts as empty."""
    is_tree = os.path.exists(f"{folder}/{TREE_MARKER}")
    return not is_tree and any(formats.extension(path) in formats.KNOWN for path in _Walk(rules, [folder]).run().files)


class _Walk:
    """Lists folders on a thread. One that stops answering keeps that thread, and another takes over."""

    def __init__(self, rules: Rules, starts: list[str], limit: float = math.inf) -> None:
        self.rules, self.limit = rules, limit
        self.listing = Listing()
        self.waiting: list[tuple[str, int | None]] = [(root, None) for root in reversed(starts)]
        self.visited: set[tuple[int, int]] = set()
        self.current = ""
        self.steps = 0
        self.walker: threading.Thread | None = None
        self.finished = False

    def run(self) -> Listing:
        while True:
            self.walker = walker = threading.Thread(target=self._drain, daemon=True)
            walker.start()
            steps = -1
            while walker.is_alive() and steps != self.steps:
                steps = self.steps
                walker.join(STALL_SECONDS)
            if self.finished:
                return self.listing
            self.listing.unreachable.add(self.current)

    def _drain(self) -> None:
        while self.waiting and len(self.listing.files) < self.limit:
            path, parent_device = self.waiting.pop()
            self.current = path
            try:
                self._visit(path, parent_device)
            except OSError as error:
                if path in self.rules.roots or not isinstance(error, FileNotFoundError):
                    self.listing.unreachable.add(path)
                elif os.path.islink(path):
                    self.listing.dangling.add(path)
            if threading.current_thread() is not self.walker:
                return
        self.finished = True

    def _visit(self, path: str, parent_device: int | None) -> None:
        self.steps += 1
        status = os.stat(path)
        if stat.S_ISREG(status.st_mode) and formats.extension(path) in formats.KNOWN:
            if not self._is_reached_directly(path):
                self.listing.files[path] = Stamp.of(status)
            return
        if not stat.S_ISDIR(status.st_mode) or (status.st_dev, status.st_ino) in self.visited:
            return
        if os.path.islink(path) and self._is_reached_directly(path):
            return
        self.visited.add((status.st_dev, status.st_ino))
        files, deeper, is_empty = self._list(path)
        if threading.current_thread() is self.walker:
            is_mount = parent_device not in (None, status.st_dev)
            target = os.path.realpath(path) if os.path.islink(path) else None
            self.listing.folders[path] = Folder(Stamp.of(status).inode, is_mount, target)
            self.listing.files |= files
            self.waiting += [(child, status.st_dev) for child in sorted(deeper, reverse=True)]
            if is_empty:
                self.listing.empty.add(path)

    def _list(self, path: str) -> tuple[dict[str, Stamp], list[str], bool]:
        files: dict[str, Stamp] = {}
        deeper, is_empty, is_tree = [], True, False
        with os.scandir(path) as entries:
            for entry in entries:
                self.steps += 1
                if len(files) >= self.limit:
                    break
                is_tree |= entry.name == TREE_MARKER
                if self.rules.excludes(entry.path, entry.name):
                    continue
                # An album tree can be made on an empty mount point, and is no sign that the drive is there.
                is_empty &= entry.path in self.rules.ours
                if not entry.is_file(follow_symlinks=False):
                    deeper.append(entry.path)
                elif is_listed(entry.name):
                    try:
                        files[entry.path] = Stamp.of(entry.stat())
                    except FileNotFoundError:
                        continue
                else:
                    self.listing.passed_over[os.path.splitext(entry.name)[1][1:].lower()] += 1
        albums = _album_folders(path) if is_tree else ()
        return files, [child for child in deeper if os.path.basename(child) not in albums], is_empty

    def _is_reached_directly(self, link: str) -> bool:
        """Whether a link leads into our own folders, above a root, or to what the walk finds anyway."""
        target = os.path.realpath(link)
        if target == link:
            return False
        leads_up = any(is_within(root, target) for root in self.rules.roots)
        return leads_up or is_within_any(target, self.rules.ours) or self.rules.admits(target)
