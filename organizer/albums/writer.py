"""Makes the album tree equal to a plan, writing only the differences.

It can be killed at any moment, and the next run carries on. It removes a file only if that is still ours
at the moment of removal, and overwrites none.
"""

import hashlib
import os
from collections.abc import Iterator, Set
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass

import msgspec

from organizer.albums import inspection, links, manifest, sidecars
from organizer.albums.diff import Diff
from organizer.albums.links import EDITED, USERS_OWN
from organizer.albums.plan import Plan
from organizer.albums.tagging import Tagging
from organizer.albums.tree import Tree
from organizer.catalog.ledger import Entry, by_photo
from organizer.catalog.photos import Photo
from organizer.library.scan import Stamp
from organizer.library.xmp import OwnMetadata
from organizer.settings.schema import Albums
from organizer.system import files
from organizer.system.terminal import counted, progress

CHUNK = 2000


@dataclass
class Changes:
    added: int = 0
    removed: int = 0
    retagged: int = 0

    def __str__(self) -> str:
        return f"{counted(self.added, 'link')} added, {self.removed:,} removed"

    def __add__(self, other: "Changes") -> "Changes":
        return Changes(self.added + other.added, self.removed + other.removed, self.retagged + other.retagged)


class Writer:
    def __init__(
        self, tree: Tree, options: Albums, plan: Plan | None, known_tags: Set[str], known_missing: Set[str]
    ) -> None:
        """With no plan, everything is taken away.

        `known_tags` has the spellings of the tags that we may have written, and `known_missing` the places of the
        links that were gone when moves were last taken in.
        """
        self.tree, self.catalog, self.options = tree, tree.catalog, options
        self.plan, self._is_cleaning = plan or Plan(), plan is None
        self.changes = Changes()
        self.overtaken: set[int] = set()
        """The photos whose links the user changed meanwhile, and that are left for another round."""
        self.unfinished: set[int] = set()
        """Those that must be tried again some time, as when their drive is away."""
        self._known_missing = known_missing
        self._tagging = Tagging(tree, options, known_tags)
        self._created_folders: set[str] = set()
        self._has_begun, self._follows_crash = False, self.catalog.state.is_writing
        self._settled = self.catalog.ledger.signatures(self.plan.scope)
        self._is_first = not self.catalog.ledger.has_more_than(0)
        self._signatures = self._outdated()

    def diffs(self) -> Iterator[list[Diff]]:
        """The work to be done, some photos at a time."""
        ids = sorted(self._signatures)
        for start in range(0, len(ids), CHUNK):
            chunk = ids[start : start + CHUNK]
            listed = self.catalog.ledger.of_photos(chunk)
            if self._follows_crash:
                for entry in listed:
                    sidecars.remove_if_empty(f"{self.tree.path(entry)}.xmp")
            entries = by_photo(listed)
            photos = self.catalog.photos.shown(i for i in chunk if i in self.plan.placements)
            diffs = (
                Diff(i, photos.get(i), self.plan.placements[i] if i in photos else None, entries.get(i, []))
                for i in chunk
            )
            yield [
                diff.compare(self.tree, self.options, self._known_missing, repairs=self.plan.repairs) for diff in diffs
            ]

    def write(self) -> Changes:
        if self._signatures and not self._is_cleaning:
            self.tree.create_root()
            self._check_room()
        marker = self.tree.marker
        is_marked = marker and (marker.catalog, marker.is_cleaned) == (self.catalog.state.id, self._is_cleaning)
        if (marker or self._signatures) and (not is_marked or manifest.needs_rewriting(self.tree)):
            self._begin()
        with progress("Writing albums", len(self._signatures)) as report:
            for number, diffs in enumerate(self.diffs()):
                postponed = [diff for diff in diffs if diff.is_postponed]
                self.overtaken.update(diff.photo_id for diff in postponed)
                self.catalog.ledger.doubt_folders(entry.folder for diff in postponed for entry in diff.entries)
                with self._excusing_hard_links(diffs), self._vouching_for_folders(diffs):
                    self._carry_out([diff for diff in diffs if not diff.is_postponed])
                report(number * CHUNK + len(diffs), len(self._signatures))
        if not self._is_cleaning:
            self._tagging.remove_orphans(self.plan.scope)
        self.tree.prune()
        self.catalog.state.is_writing, self.catalog.state.is_cleaned = False, self._is_cleaning
        self.changes.retagged += self._tagging.changed
        return self.changes

    def _outdated(self) -> dict[int, int | None]:
        """The photos to look at, each with the signature that it will have once settled."""
        catalog, placements, scope = self.catalog, self.plan.placements, self.plan.scope
        doubted = {each.photo_id for each in catalog.ledger.kept()} | {
            each.photo_id for each in catalog.sidecars.kept()
        }
        options = hashlib.sha256(ascii(msgspec.to_builtins(self.options)).encode()).digest()
        outdated: dict[int, int | None] = {i: None for i in catalog.ledger.linked_photos(scope) if i not in placements}
        for photo_id, content_key in catalog.photos.content_keys(scope):
            if placement := placements.get(photo_id):
                signature = int.from_bytes(hashlib.sha256(options + placement.key + content_key).digest()[:7])
                if self._settled.get(photo_id) != signature or photo_id in doubted:
                    outdated[photo_id] = signature
        # While a lost catalog is being built again, the links of the photos that it has yet to reach stay.
        offline = catalog.state.offline
        for photo_id, path in () if self._is_cleaning else catalog.identities.awaited().items():
            if photo_id in outdated and (
                catalog.files.at(path).queued is not None or files.is_within_any(path, offline)
            ):
                del outdated[photo_id]
                self.unfinished.add(photo_id)
        return outdated

    def _check_room(self) -> None:
        have, placements = self.catalog.ledger.link_counts(self._signatures, self.options.link), self.plan.placements
        paths = self.catalog.photos.paths(i for i in self._signatures if i in placements)
        wanted = {path: len(placements[i].folders) - have.get(i, 0) for i, path in paths.items()}
        links.check_possible(self.tree.root, self.options.link, {path: n for path, n in wanted.items() if n > 0})

    def _begin(self) -> None:
        if not self._has_begun and os.path.isdir(self.tree.root):
            self._has_begun = True
            # A marker that names this catalog vouches for the manifest, so the manifest comes first.
            if manifest.needs_rewriting(self.tree):
                manifest.rewrite(self.tree)
            self.tree.begin_change(self.plan.folders, self.options.link, cleaning=self._is_cleaning)

    def _carry_out(self, diffs: list[Diff]) -> None:
        ledger = self.catalog.ledger
        if changing := [diff for diff in diffs if self._changes_manifest(diff)]:
            self._begin()
        self.catalog.state.is_writing = True
        ledger.begin_work(diff.photo_id for diff in diffs)
        stuck = {diff.photo_id: self._clear(diff) for diff in diffs}
        self.overtaken.update(photo_id for photo_id, entries in stuck.items() if entries)
        dropped = {e for diff in diffs for e in (*diff.forget, *(removal.entry for removal in diff.remove))}
        dropped.difference_update(*stuck.values())
        reserved: set[str] = set()
        intended = {diff.photo_id: list(self._intend(diff, reserved, dropped)) for diff in diffs}
        if changing and self._has_begun:
            lines = {d.photo_id: d.stay + d.absent + stuck[d.photo_id] + intended[d.photo_id] for d in changing}
            manifest.append(self.tree, lines, is_first=self._is_first)
        ledger.update(drop=dropped, put=(entry for entries in intended.values() for entry in entries))

        packed, done, settled = self.catalog.photos.own_metadata(diff.photo_id for diff in diffs), [], {}
        for diff in diffs:
            made = [self._make(entry) for entry in intended[diff.photo_id]]
            made += [
                entry._replace(identity=entry.identity or files.identity(self.tree.path(entry))) for entry in diff.stay
            ]
            done += made
            own = OwnMetadata.unpack(packed[diff.photo_id]) if diff.photo_id in packed else None
            is_tagged = own is not None and self._tagging.update(diff, made, own)
            is_whole = is_tagged and not diff.absent and all(entry.identity for entry in made)
            if is_whole and not stuck[diff.photo_id] and (signature := self._signatures[diff.photo_id]) is not None:
                settled[diff.photo_id] = signature
            elif diff.photo:
                self.unfinished.add(diff.photo_id)
        self._tagging.record()
        # A link that could not be made must not stay listed, or it would seem to have been moved.
        failed = [entry for entry in done if not entry.identity]
        if failed:
            manifest.amend(self.tree, drop=failed, put=[])
        ledger.update(drop=failed, put=(entry for entry in done if entry.identity), settle=settled)

    def _changes_manifest(self, diff: Diff) -> bool:
        is_edited = self._settled.get(diff.photo_id) not in (None, self._signatures[diff.photo_id])
        return bool(is_edited or diff.add or diff.stay != diff.entries)

    def _clear(self, diff: Diff) -> list[Entry]:
        """Remove what is no longer wanted, and return the entries that the user has touched meanwhile."""
        stuck = []
        for entry in diff.forget:
            self.tree.remove_sidecar(entry)
        for entry, spare, has_edited_sidecar in diff.remove:
            if (has_edited_sidecar or self.tree.remove_sidecar(entry)) and links.remove(
                self.tree.path(entry), entry, spare
            ):
                self.changes.removed += 1
            else:
                stuck.append(entry)
        return stuck

    def _intend(self, diff: Diff, reserved: set[str], dropped: set[Entry]) -> Iterator[Entry]:
        """Choose a name in each folder."""
        for folder, pinned in diff.add.items():
            assert diff.photo
            if folder not in self._created_folders:
                self.tree.create_folder(folder)
                self._created_folders.add(folder)
            proof = links.proof(self.options.link, f"{self.tree.root}/{folder}", diff.photo)
            wanted = Entry(
                diff.photo_id, folder, pinned or "", self.options.link, proof, kept=EDITED if pinned else None
            )
            if not pinned:
                named = (wanted._replace(name=name) for name in diff.names(self.options))
                free = (entry for entry in named if entry.place.casefold() not in reserved)
                wanted = next(filter(None, (self._claim(entry, diff.photo, dropped) for entry in free)))
            reserved.add(wanted.place.casefold())
            yield wanted

    def _claim(self, entry: Entry, photo: Photo, dropped: set[Entry]) -> Entry | None:
        """The entry under which the photo can have this name, if it can."""
        path = self.tree.path(entry)
        if not os.access(path, os.F_OK, follow_symlinks=False):
            has_sidecar = os.access(f"{path}.xmp", os.F_OK, follow_symlinks=False)
            return None if has_sidecar and sidecars.is_edited(sidecars.read(f"{path}.xmp")) else entry
        holders = [each for each in self.catalog.ledger.at(entry.folder, entry.name) if each not in dropped]
        if holders:
            # Another picture had this path, and its link leads to this one already.
            if entry.mode == "symlink" and links.matches(path, entry) and not any(each.kept for each in holders):
                dropped.update(holders)
                return entry
            return None
        if not links.shows(path, photo):
            return None
        if os.path.islink(path):
            return entry._replace(mode="symlink", proof=os.readlink(os.fsencode(path)), kept=USERS_OWN)
        return entry._replace(mode="copy", proof=links.proof("copy", "", photo), kept=USERS_OWN)

    def _make(self, entry: Entry) -> Entry:
        """The entry gets an identity only if it is now on disk."""
        path = self.tree.path(entry)
        try:
            if entry.kept != USERS_OWN:
                links.create(path, entry)
                self.changes.added += 1
        except (FileExistsError, FileNotFoundError):
            if not (os.path.lexists(path) and links.matches(path, entry)):
                return entry
        except OSError as error:
            raise links.explain(error, entry.mode) from None
        return entry._replace(identity=files.identity(path))

    def _vouching_for_folders(self, diffs: list[Diff]) -> AbstractContextManager[None]:
        """A long write gives the user too much time to slip in a change, so the folders are listed after one."""
        folders = {entry.folder for diff in diffs for entry in diff.entries}.union(*(diff.add for diff in diffs))
        return inspection.changed_by_us(self.tree, folders if len(self._signatures) <= CHUNK else ())

    @contextmanager
    def _excusing_hard_links(self, diffs: list[Diff]) -> Iterator[None]:
        """Making or removing a hard link touches the original, which the next scan would take for an edit."""
        is_linking = self.options.link == "hardlink"
        touching = (d for d in diffs if (is_linking and d.add) or any(r.entry.mode == "hardlink" for r in d.remove))
        paths = [path for diff in touching for path in self.catalog.files.of_photo(diff.photo_id)]
        before = _stamps(paths)
        yield
        after = _stamps(paths)
        # This is the one moment at which an edit that keeps size and modification time would pass unseen.
        self.catalog.files.excuse((path, before[path], after[path]) for path in before.keys() & after.keys())


def _stamps(paths: list[str]) -> dict[str, Stamp]:
    stamps = {}
    for path in paths:
        with suppress(OSError):
            stamps[path] = Stamp.of(os.stat(path))
    return stamps
