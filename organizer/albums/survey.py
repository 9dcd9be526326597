"""Finds what the user has done in the album tree, and tells a correction from an accident."""

import filecmp
import os
import stat
from dataclasses import dataclass, field
from pathlib import Path

from organizer.albums import ledger, links, sidecars
from organizer.albums.ledger import Entry
from organizer.albums.tree import Tree
from organizer.catalog import corrections
from organizer.catalog.database import Catalog
from organizer.library.scan import Stamp
from organizer.system import files

EDITED = "its sidecar was edited"


@dataclass
class Findings:
    disturbed: set[int] = field(default_factory=set)
    """Photos whose links need a look."""
    gone: dict[str, list[Entry]] = field(default_factory=dict)
    """Settled links that are missing, by identity."""
    strangers: list[tuple[str, str]] = field(default_factory=list)
    """Folder and name of files that the ledger does not list."""
    agreeing: list[dict[str, object]] = field(default_factory=list)


def look(tree: Tree, *, sidecars_expected: bool) -> Findings:
    """Compare the folders that have changed with the ledger."""
    found = Findings()
    for folder, _, inode, mtime_ns in tree.catalog.rows("SELECT * FROM albums"):
        path = f"{tree.root}/{folder}"
        try:
            now = Stamp.of(os.stat(path))
            if (now.inode, now.mtime_ns) == (inode, mtime_ns):
                continue
            on_disk = set(os.listdir(os.fsencode(path)))
        except (FileNotFoundError, NotADirectoryError):
            now, on_disk = Stamp(0, 0, 0), set()
        listed = dict(tree.catalog.rows("SELECT name, photo_id FROM entries WHERE folder = ?", folder))
        missing = listed.keys() - on_disk
        untagged = {name for name in listed if name + b".xmp" not in on_disk} if sidecars_expected else set()
        # Another inode means a folder that the user made, renamed into place or restored.
        is_same_folder = inode in (None, now.inode)
        found.disturbed |= {listed[name] for name in (missing | untagged if is_same_folder else listed)}
        for name in missing:
            is_settled = "folder = ? AND name = ? AND photo_id IN (SELECT photo_id FROM settled)"
            for entry in ledger.select(tree.catalog, is_settled, folder, name):
                found.gone.setdefault(entry.identity or "", []).append(entry)
        if is_same_folder:
            others = (name for name in on_disk - listed.keys() if not name.endswith(b".xmp"))
            found.strangers += [(folder, os.fsdecode(name)) for name in others]
        if not (missing or untagged):
            found.agreeing.append({"folder": folder, "inode": now.inode, "mtime_ns": now.mtime_ns})
    return found


def moves(tree: Tree, *, sidecars_expected: bool) -> tuple[Findings, list[tuple[Entry, Entry]]]:
    """Each link that the user moved between two albums of the same attributes, before and after."""
    found = look(tree, sidecars_expected=sidecars_expected)
    if not found.gone or not tree.is_as_we_left_it():
        return found, []
    # A second look finds a link that moved, during the first, into a folder already passed.
    meanings, moved = tree.folders(), []
    for folder, name in look(tree, sidecars_expected=sidecars_expected).strangers:
        for entry in found.gone.get(links.identity(f"{tree.root}/{folder}/{name}") or "?", []):
            if meanings[folder].keys() == meanings[entry.folder].keys():
                moved.append((entry, entry._replace(folder=folder, name=name)))
                break
    return found, moved


def lessons(tree: Tree, moved: list[tuple[Entry, Entry]]) -> list[tuple[int, str, str]]:
    """The corrections that moves stand for: only the values that differ."""
    meanings = tree.folders()
    return [
        (before.photo_id, attribute, value)
        for before, after in moved
        for attribute, value in meanings[after.folder].items()
        if value != meanings[before.folder][attribute]
    ]


def learn(tree: Tree, *, sidecars_expected: bool) -> int:
    """Turn moves into corrections, mark what needs repair, and return the number of corrections."""
    catalog = tree.catalog
    if tree.is_elsewhere():
        tree.leave_earlier_tree()
    if not tree.is_as_we_left_it():
        _adopt(tree)
        ledger.unsettle_all(catalog)
        return 0
    found, moved = moves(tree, sidecars_expected=sidecars_expected)
    learnt = lessons(tree, moved)
    if found.disturbed or found.agreeing:
        with catalog.writing():
            if learnt:
                corrections.add(catalog, learnt, "moved")
            ledger.put(catalog, [after for _, after in moved])
            ledger.unsettle(catalog, found.disturbed)
            catalog.update("albums", "folder", found.agreeing)
    if learnt:
        corrections.back_up(catalog)
    return len(learnt)


def edited_sidecars(catalog: Catalog, root: str) -> list[Entry]:
    """Edits leave a folder's time alone, so this reads every sidecar."""
    entries = ledger.select(catalog, "folder != ?", ledger.ORIGINALS)
    return [e for e in entries if sidecars.is_edited(sidecars.read(f"{root}/{e.folder}/{e.name}.xmp"))]


def _adopt(tree: Tree) -> None:
    """Claim the links of a restored tree, or an earlier catalog's, in the folders that its marker lists."""
    if not tree.marker:
        return
    catalog, known = tree.catalog, tree.folders()
    by_size: dict[int, list[tuple[int, links.Original]]] = {}
    by_path = {}
    query = "SELECT id, size, files.path, digest, fingerprint FROM files JOIN photos ON id = photo_id"
    for photo_id, size, path, digest, fingerprint in catalog.rows(query):
        by_path[os.fsdecode(path)] = photo_id
        by_size.setdefault(size, []).append(
            (photo_id, links.Original(os.fsdecode(path), digest, fingerprint, None, None))
        )

    def recognise(folder: str, item: os.DirEntry[str]) -> Entry | None:
        status = item.stat(follow_symlinks=False)
        if stat.S_ISLNK(status.st_mode):
            target = os.readlink(item)
            photo_id = by_path.get(os.path.normpath(f"{tree.root}/{folder}/{target}"))
            if photo_id and not os.path.isabs(target):
                return Entry(photo_id, folder, item.name, "symlink", os.fsencode(target))
        elif stat.S_ISREG(status.st_mode) and tree.marker and tree.marker.mode != "symlink":
            for photo_id, original in by_size.get(status.st_size, []):
                if os.path.exists(original.path) and filecmp.cmp(item, original.path):
                    mode = "hardlink" if os.path.samefile(item, original.path) else "copy"
                    return Entry(photo_id, folder, item.name, mode, links.proof(mode, "", original))
        return None

    for folder in filter(tree.is_real, tree.marker.folders):
        if Path(tree.root, folder).is_dir():
            with os.scandir(f"{tree.root}/{folder}") as items:
                found = [entry for item in items if item.name != files.PARTIAL and (entry := recognise(folder, item))]
            with catalog.writing():
                catalog.put("albums", [] if folder in known else [{"folder": folder, "meaning": "{}"}])
                ledger.put(catalog, found)
