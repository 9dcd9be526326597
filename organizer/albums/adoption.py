"""Makes the ledger describe the tree that is on disk, after that was moved, copied or restored, or the catalog lost.

Only what we can prove that we wrote enters the ledger. Anything else in the tree is the user's, and is left.
"""

import filecmp
import hashlib
import itertools
import os
import stat
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from organizer.albums import links, manifest, plan, sidecars, tags
from organizer.albums.tree import Tree
from organizer.catalog.identities import Identity
from organizer.catalog.ledger import AlbumFolder, Entry
from organizer.library import xmp
from organizer.settings.schema import UNSORTED, Albums
from organizer.system import files


def adopt(tree: Tree, options: Albums) -> None:
    catalog, state, marker = tree.catalog, tree.catalog.state, tree.marker
    if tree.is_in_ledger():
        state.tree = tree.root
    elif not marker:
        if state.tree not in (None, tree.root):
            catalog.ledger.start_over(None)
        elif catalog.ledger.has_more_than(0):
            catalog.ledger.unsettle_all()
    else:
        tree.was_restored = (state.tree, state.id) == (
            tree.root,
            marker.catalog,
        ) and marker.generation < state.generation
        earlier, listed = catalog.ledger.entries(), manifest.read(tree)
        if listed is None and (marker.catalog, marker.generation) == (state.id, state.generation):
            listed = earlier
        entries = {entry.place: entry for entry in _with_valid_identities(tree, listed or [])}
        # A tree that is restored over another holds the links of both.
        for entry in earlier:
            if now := files.identity(tree.path(entry)):
                if now == entry.identity:
                    entries[entry.place] = entry
                elif entry.place not in entries and (listed is None or entry.mode == "symlink"):
                    entries[entry.place] = entry._replace(identity=None)
        values = {name: folder.values for name, folder in catalog.ledger.folders().items()} | marker.values
        folders = filter(tree.is_real, {*marker.folders, *(entry.folder for entry in entries.values())})
        catalog.ledger.start_over(tree.root, entries.values(), {name: values.get(name, {}) for name in folders})
        if listed is None:
            claim_unlisted(tree, options, trusts_bare_symlinks=options.tags != "albums")
        state.marker_identity = tree.marker_identity()


def _with_valid_identities(tree: Tree, entries: list[Entry]) -> list[Entry]:
    """Hard links keep theirs, unless this is a copy of the tree. Other links are known by their content."""
    hard_links = (entry for entry in entries if entry.mode == "hardlink" and entry.identity)
    is_same = any(links.inode(files.identity(tree.path(e))) == links.inode(e.identity) for e in hard_links)
    return [entry if is_same and entry.mode == "hardlink" else entry._replace(identity=None) for entry in entries]


def claim_unlisted(tree: Tree, options: Albums, *, trusts_bare_symlinks: bool = False) -> None:
    """Find our links where no manifest lists them, as in a tree from release 0.1.0 or one restored in part.

    Such a link has the name that we would give it, and a sealed sidecar whose tags put it in this very album.
    In a tree that has no sidecars, a symbolic link's name and form can be trusted to do.
    """
    ledger, root = tree.catalog.ledger, Path(tree.root)
    finder, known = _Finder(tree, tree.marker.mode if tree.marker else options.link), ledger.folders()
    for path in itertools.chain(root.glob("*/*/"), root.glob("*/*/*/") if options.year_folders else ()):
        if not tree.is_real(folder := str(path.relative_to(root))):
            continue
        listed, found = ledger.in_folder(folder), []
        for name in (n for n in os.listdir(path) if n not in listed and not n.endswith(".xmp")):
            is_trusted = trusts_bare_symlinks and folder in known and (path / name).is_symlink()
            if (is_trusted or _has_our_sidecar(tree, folder, name)) and (entry := finder.describe(folder, name)):
                found.append(entry)
        if found:
            ledger.put_folders({} if folder in known else {folder: AlbumFolder({})})
            ledger.update(put=found)
            ledger.unsettle(entry.photo_id for entry in found)
            tree.catalog.state.manifest_size = None


def _has_our_sidecar(tree: Tree, folder: str, name: str) -> bool:
    if not tags.is_sealed(content := sidecars.read(f"{tree.root}/{folder}/{name}.xmp") or b""):
        return False
    shelf, album, *_ = folder.split("/")
    found = tags.found_in(xmp.keywords(xmp.parse(content)))
    choices = ([tag for tag in found if tag[0] == name] or [(name, UNSORTED)] for name in shelf.split(" + "))
    return shelf == plan.SEARCHES or f"{shelf}/{album}" in map(plan.folder_of, itertools.product(*choices))


class _Finder:
    """Finds the photo that an unlisted link shows. One that is not indexed gets a placeholder."""

    def __init__(self, tree: Tree, mode: str) -> None:
        self.tree, self.catalog, self.mode = tree, tree.catalog, mode

    def describe(self, folder: str, name: str) -> Entry | None:
        status = os.lstat(path := f"{self.tree.root}/{folder}/{name}")
        if stat.S_ISLNK(status.st_mode):
            target = os.readlink(path)
            original = os.path.normpath(f"{self.tree.root}/{folder}/{target}")
            if os.path.isabs(target) or not plan.could_be_named(name, original):
                return None
            unknown = hashlib.sha256(os.fsencode(original)).digest()
            photo_id = self.catalog.files.at(original).photo_id or self._recall(unknown, original)
            return Entry(photo_id, folder, name, "symlink", os.fsencode(target))
        if self.mode == "symlink" or not stat.S_ISREG(status.st_mode):
            return None
        same = [p for p in self._by_size[status.st_size] if os.path.isfile(p) and filecmp.cmp(path, p, shallow=False)]
        original = next((each for each in same if plan.could_be_named(name, each)), "")
        if same and not original:
            return None
        source = links.Source(digest := files.digest(path), digest[:16], original)
        return Entry(self._recall(digest, original), folder, name, self.mode, source.pack())

    def _recall(self, digest: bytes, path: str) -> int:
        identity = Identity(digest=digest, fingerprint=digest[:16], path=os.fsencode(path) or None)
        return self.catalog.identities.recall(identity)

    @cached_property
    def _by_size(self) -> dict[int, list[str]]:
        paths = defaultdict(list)
        for path, stamp in self.catalog.files.stamps().items():
            paths[stamp.size].append(path)
        return paths
