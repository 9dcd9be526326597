"""Works out each photo's date, place, people and so on, when its files or the sidecars beside them have changed."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterable

from organizer.albums import sidecars, tags
from organizer.catalog import Catalog
from organizer.catalog.sidecars import Listed
from organizer.library import description, facts, formats, takeout, xmp
from organizer.library.description import Sources
from organizer.library.facts import Facts
from organizer.settings.schema import Settings
from organizer.settings.vocabulary import RECORDED, Attributes
from organizer.system.files import is_within_any
from organizer.system.locks import exclusive
from organizer.system.terminal import progress

log = logging.getLogger(__name__)

CHUNK = 2000


class _Away(Exception):
    """A sidecar cannot be read just now. Its photo stays as it was described before, and waits for the next run."""


def describe_library(catalog: Catalog, settings: Settings) -> None:
    """No picture is opened, and each sidecar is read only when it is new or has changed."""
    with exclusive(catalog.folder, "describing"):
        roots, total = catalog.roots.current(settings), catalog.descriptions.count_outdated()
        seen = last = 0
        with progress("Reading dates and places", total) as report:
            while marks := catalog.descriptions.outdated(last, CHUNK):
                files = catalog.photos.files_with_companions(mark.photo_id for mark in marks)
                inside = catalog.descriptions.inside([photo for each in files.values() for photo in each.values()])
                beside, told, described, waiting = _Beside(catalog), _corrections(catalog, settings), {}, set()
                for photo_id, own_files in files.items():
                    try:
                        found = beside.sources(list(own_files), [inside[i] for i in dict.fromkeys(own_files.values())])
                    except _Away:
                        waiting.add(photo_id)
                    else:
                        described[photo_id] = description.describe_for_search(found, roots, told[photo_id])
                catalog.sidecars.store_facts(beside.newly_read)
                if done := [mark for mark in marks if mark.photo_id not in waiting]:
                    catalog.descriptions.record(described, done)
                seen, last = seen + len(marks), marks[-1].number
                report(seen, max(seen, total))


def recorded_values(path: str, inside: Facts) -> dict[str, str]:
    """By attribute, for a picture that is not in the library."""
    beside = [_read(each) for each in sidecars.beside(path) if os.path.isfile(each)]
    found = description.describe(Sources([path], [_without_our_tags(inside)], beside))
    values = found._asdict() | {"year": (found.taken or "")[:4], "month": (found.taken or "")[:7]}
    return {name: value for name, value in values.items() if value and name in RECORDED}


def _corrections(catalog: Catalog, settings: Settings) -> dict[int, dict[str, str]]:
    by_photo: dict[int, dict[str, str]] = defaultdict(dict)
    for name in Attributes(settings).recorded:
        for photo_id, value in catalog.corrections.in_force(name).items():
            by_photo[photo_id][name] = value
    return by_photo


class _Beside:
    """The sidecars of some photos. Each folder's are fetched from the catalog once."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._offline = catalog, catalog.state.offline
        self._folders: dict[str, takeout.Folder] = {}
        self._listed: dict[str, Listed] = {}
        self.newly_read: list[Listed] = []

    def sources(self, paths: list[str], inside: Iterable[Facts]) -> Sources:
        written, exported = [], []
        for path in paths:
            folder, name = os.path.split(path)
            if json_name := self._enter(folder).find(name):
                exported.append(self._facts(f"{folder}/{json_name}"))
            own = (self._facts(each) for each in sidecars.beside(path) if each in self._listed)
            written += [each for each in own if each.only_for in ("", formats.extension(name))]
        return Sources(paths, list(map(_without_our_tags, inside)), written, exported)

    def _enter(self, folder: str) -> takeout.Folder:
        if folder not in self._folders:
            self._listed |= (listed := self._catalog.sidecars.in_folder(folder))
            names = (os.path.basename(path) for path in listed if formats.extension(path) == "json")
            self._folders[folder] = takeout.Folder(names)
        return self._folders[folder]

    def _facts(self, path: str) -> Facts:
        if packed := self._listed[path].facts:
            return Facts.unpack(packed)
        try:
            if is_within_any(path, self._offline):
                raise _Away
            found = _read(path)
        except OSError:
            raise _Away from None
        self._listed[path] = self._listed[path]._replace(facts=found.pack())
        self.newly_read.append(self._listed[path])
        return found


def _read(path: str) -> Facts:
    """A sidecar that is wholly ours only repeats other sources, so it says nothing."""
    if (content := sidecars.read(path)) is None:
        raise FileNotFoundError(path)
    try:
        if content == sidecars.UNREADABLE:
            raise ValueError("it is empty, or may not be read")
        if formats.extension(path) == "json":
            return takeout.read(content)
        return _without_our_tags(facts.of_xmp(xmp.parse(content))) if sidecars.is_edited(content) else Facts()
    except ValueError as error:
        log.warning("Passed over %s: %s", path, error)
        return Facts()


def _without_our_tags(found: Facts) -> Facts:
    """They also get inside photos, when a program exports one or writes its tags into it."""
    found.keywords = tags.users_keywords(found.keywords)
    return found
