"""The difference between one photo's links and the plan. It reads the disk, and changes nothing."""

import itertools
import os
from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from organizer.albums import links, plan, sidecars
from organizer.albums.links import EDITED, LAST_COPY, USERS_OWN, Spare
from organizer.albums.plan import UNDATED, Placement
from organizer.albums.tree import Tree
from organizer.catalog.ledger import Entry
from organizer.catalog.photos import Photo
from organizer.settings.schema import Albums


class Removal(NamedTuple):
    entry: Entry
    spare: Spare | None
    """None for a symbolic link, which holds nothing."""
    has_edited_sidecar: bool


@dataclass
class Diff:
    photo_id: int
    photo: Photo | None
    """None for a photo that has left the library."""
    placement: Placement | None
    entries: list[Entry]
    """As the ledger has them. The other fields say what becomes of them."""
    stay: list[Entry] = field(default_factory=list)
    remove: list[Removal] = field(default_factory=list)
    forget: list[Entry] = field(default_factory=list)
    """No longer there, or not ours."""
    absent: list[Entry] = field(default_factory=list)
    """Not there, and left listed for now: the user may be halfway through moving them."""
    add: dict[str, str | None] = field(default_factory=dict)
    """Folders, each with the name that the link must have to lie beside an edited sidecar."""
    is_postponed: bool = False
    """A link has gone since moves were last taken in, so the plan may be out of date for this photo."""

    def names(self, options: Albums) -> Iterator[str]:
        assert self.photo
        date = (self.photo.taken or UNDATED)[:10] if options.date_prefix else None
        return plan.names(self.photo.path, self.photo.fingerprint, date)

    def compare(self, tree: Tree, options: Albums, known_missing: Set[str], *, repairs: bool) -> "Diff":
        self.add = dict.fromkeys(self.placement.folders if self.placement else ())
        for entry in self.entries:
            path = tree.path(entry)
            is_edited = sidecars.is_edited(sidecars.read(f"{path}.xmp"))
            try:
                if tree.is_real(entry.folder) and links.matches(path, entry):
                    self._decide(tree, options, entry, is_edited)
                    continue
            except (FileNotFoundError, NotADirectoryError):
                self.is_postponed |= entry.place not in known_missing
                if not repairs and entry.folder in self.add:
                    self.absent.append(entry)
                    del self.add[entry.folder]
                    continue
                if is_edited and entry.folder in self.add:
                    self.add[entry.folder] = entry.name
            self.forget.append(entry)
        return self

    def _decide(self, tree: Tree, options: Albums, entry: Entry, is_edited: bool) -> None:
        """For a link that is as the ledger says."""
        path, photo, is_wanted = tree.path(entry), self.photo, entry.folder in self.add
        is_well_named = photo is not None and entry.name in itertools.islice(self.names(options), 4)
        if entry.kept == USERS_OWN:
            if photo and is_wanted and is_well_named and links.shows(path, photo):
                self.stay.append(entry)
                del self.add[entry.folder]
            else:
                self.forget.append(entry)
            return
        is_current = photo is not None and links.is_current(path, entry, options.link, photo)
        if (is_wanted and is_current and is_well_named) or (is_edited and (is_current or not photo)):
            proof = links.proof(entry.mode, os.path.dirname(path), photo) if photo else entry.proof
            self.stay.append(entry._replace(proof=proof, kept=EDITED if is_edited else None))
            self.add.pop(entry.folder, None)
            return
        spare = None
        if entry.mode != "symlink":
            spare = links.find_spare(path, entry, photo, tree.catalog.files.of_photo(entry.photo_id), tree.root)
            if not spare:
                self.stay.append(entry._replace(kept=LAST_COPY))
                return
        self.remove.append(Removal(entry, spare, is_edited))
        if is_edited:
            self.add[entry.folder] = entry.name
