"""Makes the album tree equal to a plan, writing only the differences, in steps that a crash cannot confuse."""

import hashlib
import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import msgspec

from organizer.albums import ledger, links, sidecars, tags
from organizer.albums.ledger import Entry
from organizer.albums.links import Original
from organizer.albums.plan import Plan
from organizer.albums.review import Work, review
from organizer.albums.survey import EDITED
from organizer.albums.tree import Tree
from organizer.catalog.database import LISTED, listed
from organizer.settings.schema import Albums
from organizer.system.errors import describe
from organizer.system.terminal import progress

log = logging.getLogger(__name__)

CHUNK = 2000


@dataclass
class Changes:
    added: int = 0
    removed: int = 0
    retagged: int = 0


class Writer:
    def __init__(self, tree: Tree, options: Albums, plan: Plan, doubted: Iterable[int] = ()) -> None:
        self.tree, self.catalog, self.options, self.plan = tree, tree.catalog, options, plan
        self.changes = Changes()
        self._ready: set[str] = set()
        self._signatures = self._outdated(doubted)

    def pending(self) -> Iterator[list[Work]]:
        """The work to be done, some photos at a time."""
        ids = sorted(self._signatures)
        for start in range(0, len(ids), CHUNK):
            chunk = ids[start : start + CHUNK]
            entries = defaultdict(list)
            for entry in ledger.of_photos(self.catalog, chunk):
                entries[entry.photo_id].append(entry)
            query = f"SELECT id, path, digest, fingerprint, taken, keywords FROM photos WHERE id IN {LISTED}"
            works = []
            for photo_id, path, *rest in self.catalog.rows(query, listed(chunk)):
                filing = self.plan.filings.get(photo_id) if path else None
                work = Work(photo_id, Original(os.fsdecode(path), *rest) if filing else None, filing)
                works.append(review(self.tree, self.options, work, entries[photo_id]))
            yield works

    def write(self) -> Changes:
        if self._signatures:
            self.tree.create_root()
            self._check_room()
        with progress("Writing albums", len(self._signatures)) as report:
            for number, works in enumerate(self.pending()):
                self._carry_out(works)
                report(number * CHUNK + len(works), len(self._signatures))
        self.tree.prune()
        return self.changes

    def _outdated(self, doubted: Iterable[int]) -> dict[int, int | None]:
        """The photos to look at, each with the signature that it will have once settled."""
        settled = dict(self.catalog.sqlite.execute("SELECT * FROM settled"))
        for photo_id in (
            *doubted,
            *self.catalog.column("SELECT photo_id FROM entries WHERE kept IS NOT NULL"),
        ):
            settled.pop(photo_id, None)
        options = hashlib.sha256(msgspec.json.encode(self.options)).digest()
        outdated: dict[int, int | None] = {}
        for photo_id, path, digest in self.catalog.sqlite.execute("SELECT id, path, digest FROM photos"):
            if path and (filing := self.plan.filings.get(photo_id)):
                signature = int.from_bytes(hashlib.sha256(options + filing.key + digest + path).digest()[:7])
                if settled.get(photo_id) != signature:
                    outdated[photo_id] = signature
            elif self.catalog.value("SELECT 1 FROM entries WHERE photo_id = ? LIMIT 1", photo_id):
                outdated[photo_id] = None
        return outdated

    def _check_room(self) -> None:
        query = f"""SELECT id, path, (SELECT count(*) FROM entries WHERE photo_id = id AND mode = ?)
            FROM photos WHERE id IN {LISTED} AND path IS NOT NULL"""
        rows = self.catalog.rows(query, self.options.link, listed(self._signatures))
        filings = self.plan.filings
        wanted = [(os.fsdecode(p), len(filings[i].folders) - have) for i, p, have in rows if i in filings]
        links.check_possible(self.tree.root, self.options.link, [each for each in wanted if each[1] > 0])

    def _carry_out(self, works: list[Work]) -> None:
        if not self._ready and (not self.tree.is_as_we_left_it() or any(w.add or w.remove for w in works)):
            self.tree.begin_change(self.plan.folders, self.options.link)
            self._ready.add(ledger.ORIGINALS)
        ledger.unsettle(self.catalog, (work.photo_id for work in works))
        dropped = [entry for work in works for entry in self._clear(work)]
        reserved: set[str] = set()
        intended = [list(self._intend(work, reserved)) for work in works]
        with self.catalog.writing():
            ledger.drop(self.catalog, dropped)
            ledger.put(self.catalog, (entry for entries in intended for entry in entries))
        done, settled = [], []
        for work, entries in zip(works, intended, strict=True):
            made = [self._make(work, entry) for entry in entries] + [self._retag(work, e) for e in work.stay]
            done += made
            signature = self._signatures[work.photo_id]
            if signature is not None and all(entry.identity for entry in made):
                settled.append({"photo_id": work.photo_id, "signature": signature})
        with self.catalog.writing():
            ledger.put(self.catalog, done)
            self.catalog.put("settled", settled)

    def _path(self, entry: Entry) -> str:
        return f"{self.tree.root}/{entry.folder}/{entry.name}"

    def _clear(self, work: Work) -> Iterator[Entry]:
        """Remove what is no longer wanted, and yield the entries to strike from the ledger."""
        for entry in work.remove:
            if entry.folder == ledger.ORIGINALS:
                self._tag_original(entry, None)
            else:
                os.unlink(self._path(entry))
                self.changes.removed += 1
        for entry in (*work.remove, *work.forget):
            heir = "SELECT 1 FROM entries WHERE folder = ? AND name = ? AND photo_id != ?"
            is_reused = self.catalog.value(heir, entry.folder, os.fsencode(entry.name), entry.photo_id)
            if entry.folder and not is_reused and self.tree.is_real(entry.folder):
                sidecars.set_in_album(f"{self._path(entry)}.xmp", None)
            yield entry

    def _intend(self, work: Work, reserved: set[str]) -> Iterator[Entry]:
        """Choose a free name in each folder."""
        if not work.original:
            return
        if self.options.tags == "originals":
            yield Entry(work.photo_id, ledger.ORIGINALS, work.original.path, "sidecar", b"")
        for folder, pinned in work.add.items():
            if folder not in self._ready:
                self.tree.create_folder(folder)
                self._ready.add(folder)
            base = f"{self.tree.root}/{folder}"
            proof = links.proof(self.options.link, base, work.original)
            name = pinned or next(n for n in work.names(self.options) if _claim(f"{base}/{n}", proof, reserved))
            yield Entry(work.photo_id, folder, name, self.options.link, proof, kept=EDITED if pinned else None)

    def _make(self, work: Work, entry: Entry) -> Entry:
        """The entry gets an identity only if it is now on disk."""
        if entry.folder == ledger.ORIGINALS:
            return self._tag_original(entry, work)
        path = self._path(entry)
        try:
            links.create(path, entry)
            self.changes.added += 1
        except (FileExistsError, FileNotFoundError):
            if not (os.path.lexists(path) and links.is_ours(path, entry)):
                return entry
        except OSError as error:
            raise links.explain(error, entry.mode) from None
        return self._retag(work, entry)

    def _retag(self, work: Work, entry: Entry) -> Entry:
        path = self._path(entry)
        if work.original and work.filing:
            in_albums = self.options.tags == "albums"
            content = tags.fresh(work.filing.tags, work.original.keywords) if in_albums else None
            self.changes.retagged += sidecars.set_in_album(f"{path}.xmp", content) and bool(entry.identity)
        return entry._replace(identity=links.identity(path))

    def _tag_original(self, entry: Entry, work: Work | None) -> Entry:
        wanted = work.filing.tags if work and work.filing else ()
        keywords = work.original.keywords if work and work.original else None
        if wanted and not os.path.exists(entry.name):
            return entry
        try:
            sidecars.set_beside_original(entry.name, wanted, keywords, self.catalog.folder / "backups/sidecars")
        except (ValueError, OSError) as error:
            log.warning("Left the sidecar of %s alone: %s", entry.name, describe(error))
            return entry._replace(identity="refused", kept=f"its sidecar cannot be tagged: {describe(error)}")
        return entry._replace(identity="tagged")


def _claim(path: str, proof: bytes, reserved: set[str]) -> bool:
    """Take a name if nothing has it, or if what has it is the very link that we would make."""
    if path.casefold() in reserved:
        return False
    if os.access(path, os.F_OK, follow_symlinks=False):
        if not (os.path.islink(path) and os.readlink(os.fsencode(path)) == proof):
            return False
    elif os.access(f"{path}.xmp", os.F_OK, follow_symlinks=False) and sidecars.is_edited(sidecars.read(f"{path}.xmp")):
        return False
    reserved.add(path.casefold())
    return True
