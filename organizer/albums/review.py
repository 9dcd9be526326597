"""Decides what must happen to one photo's links. It reads the disk, and changes nothing."""

import itertools
import os
from collections.abc import Iterator
from dataclasses import dataclass, field

from organizer.albums import ledger, links, plan, sidecars
from organizer.albums.ledger import Entry
from organizer.albums.links import Original
from organizer.albums.plan import UNDATED, Filing
from organizer.albums.survey import EDITED
from organizer.albums.tree import Tree
from organizer.settings.schema import Albums

LAST_COPY = "it may be the last copy of the photo"


@dataclass
class Work:
    photo_id: int
    original: Original | None
    """None for a photo that has left the library."""
    filing: Filing | None
    stay: list[Entry] = field(default_factory=list)
    remove: list[Entry] = field(default_factory=list)
    forget: list[Entry] = field(default_factory=list)
    """No longer there, or no longer ours."""
    add: dict[str, str | None] = field(default_factory=dict)
    """Folders, each with the name that the link must have to lie beside an edited sidecar."""

    def names(self, options: Albums) -> Iterator[str]:
        assert self.original
        date = (self.original.taken or UNDATED)[:10] if options.date_prefix else None
        return plan.names(self.original.path, self.original.fingerprint, date)


def review(tree: Tree, options: Albums, work: Work, entries: list[Entry]) -> Work:
    work.add = dict.fromkeys(work.filing.folders if work.filing else ())
    for entry in entries:
        if entry.folder == ledger.ORIGINALS:
            if not (options.tags == "originals" and work.original and work.original.path == entry.name):
                work.remove.append(entry)
        else:
            _review_link(tree, options, work, entry)
    return work


def _review_link(tree: Tree, options: Albums, work: Work, entry: Entry) -> None:
    path = f"{tree.root}/{entry.folder}/{entry.name}"
    is_edited = sidecars.is_edited(sidecars.read(f"{path}.xmp"))
    is_wanted, is_there = entry.folder in work.add, os.path.lexists(path)
    if not (is_there and tree.is_real(entry.folder) and links.is_ours(path, entry)):
        work.forget.append(entry)
        if is_wanted and is_edited and not is_there:
            work.add[entry.folder] = entry.name
        return
    original = work.original
    is_current = original is not None and links.is_current(path, entry, options.link, original)
    is_well_named = is_current and entry.name in itertools.islice(work.names(options), 4)
    if (is_wanted and is_well_named) or (is_edited and (is_current or not original)):
        work.stay.append(entry._replace(kept=EDITED if is_edited else None))
        work.add.pop(entry.folder, None)
    elif links.is_spare(path, entry, original, _files(tree, entry), tree.root):
        work.remove.append(entry)
        if is_edited:
            work.add[entry.folder] = entry.name
    else:
        work.stay.append(entry._replace(kept=LAST_COPY))


def _files(tree: Tree, entry: Entry) -> list[str]:
    query = "SELECT path FROM files WHERE photo_id = ?"
    return [] if entry.mode == "symlink" else list(map(os.fsdecode, tree.catalog.column(query, entry.photo_id)))
