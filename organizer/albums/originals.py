"""Our tags in the sidecars beside the originals. This is the only code that writes into the library."""

import hashlib
import logging
import os
import shutil
import time
from collections.abc import Set
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from organizer.albums import sidecars, tags
from organizer.albums.plan import Tags
from organizer.catalog import Catalog, darktable
from organizer.catalog.sidecars import Additions, Tagged
from organizer.library import xmp
from organizer.library.scan import Stamp
from organizer.library.xmp import OwnMetadata
from organizer.system import files
from organizer.system.errors import OrganizerError, describe

log = logging.getLogger(__name__)

WOULD_WIPE_HISTORY = "darktable has edits of the photo, which a sidecar without them could wipe"


class Tagger:
    """A sealed sidecar is ours, and is written whole. Any other is backed up once, and only our part of it changes.

    A sidecar that another program saves while it is being merged is left alone, except for a save within the
    microseconds between the last comparison and the rename.
    """

    def __init__(self, catalog: Catalog, known: Set[str]) -> None:
        """`known` has the spellings of the tags that we may have written."""
        self.catalog, self.known = catalog, known
        self.changed, self._follows_crash = 0, catalog.state.is_writing
        self._results: list[Tagged] = []
        self._cleared: list[str] = []
        self._stamps: dict[str, Stamp | None] = {}
        self._shared: set[str] = set()

    def tag(self, photo_id: int, photo: str, wanted: Tags, own: OwnMetadata) -> bool:
        """Returns False if the photo is away. A sidecar that must be left alone is listed with the reason."""
        if not os.path.exists(photo):
            return False
        earlier = self.recall(photo, photo_id, own.keywords)
        try:
            self._results.append(Tagged(photo, photo_id, self._write(photo, wanted, own, earlier.additions)))
        except (ValueError, OSError, OrganizerError) as error:
            self._refuse(earlier._replace(photo_id=photo_id), f"it cannot be tagged: {describe(error)}")
        return True

    def keep_in_step(self, photo: str, own: OwnMetadata) -> None:
        """For a sidecar that we no longer tag. What it repeats must still follow the user's edits, or it hides them."""
        earlier = self.catalog.sidecars.tagged_at(photo)
        if earlier and earlier.additions.tags and os.path.lexists(f"{photo}.xmp"):
            self.tag(earlier.photo_id, photo, tuple(earlier.additions.tags), own)

    def recall(self, photo: str, photo_id: int, own: xmp.Keywords) -> Tagged:
        """What we added to a sidecar. Where the record is missing or may lag, the file and its backup show it."""
        recorded = self.catalog.sidecars.tagged_at(photo)
        tagged = recorded or Tagged(photo, photo_id, Additions())
        if self._follows_crash or not recorded:
            with suppress(ValueError, OSError):
                if tags.PREFIX.encode() in (content := sidecars.read(f"{photo}.xmp") or b""):
                    original = sidecars.read(str(self._backup_path(f"{photo}.xmp")))
                    had = xmp.keywords(xmp.parse(original)) if original else {}
                    had = {} if tags.found_in(had) else had  # It was renamed, and backed up again as we had left it.
                    repeats = tags.mere_repeats(content, own, self.known)
                    tagged.additions.fields |= {field: items for field, items in repeats.items() if field not in had}
        return tagged

    def has_our_tags(self, tagged: Tagged) -> bool:
        try:
            content = sidecars.read(f"{tagged.path}.xmp") or b""
            return tags.is_sealed(content) or self._untagged(content, tagged) != content
        except (ValueError, OSError):
            return False

    def untag(self, tagged: Tagged) -> None:
        """Remove the sidecar if it is ours, or else what we added to it."""
        path = f"{tagged.path}.xmp"
        try:
            files.put_back(path)
            if self.has_our_tags(tagged) and (content := sidecars.read(path)):
                self._replace(path, content, None if tags.is_sealed(content) else self._untagged(content, tagged))
            self._cleared.append(tagged.path)
        except (ValueError, OSError) as error:
            self._refuse(tagged, f"our tags cannot be taken out: {describe(error)}")

    def remove_orphans(self, among: Set[int] | None) -> None:
        """Remove the sidecars that are wholly ours, where the photo has been deleted or renamed."""
        for tagged in self.catalog.sidecars.orphaned(among):
            with suppress(OSError):
                if os.path.lexists(tagged.path) or not os.path.isdir(os.path.dirname(tagged.path)):
                    continue
                if tags.is_sealed(sidecars.read(f"{tagged.path}.xmp") or b""):
                    self.untag(tagged)

    def record(self) -> None:
        """Tell the catalog what has been done since the last call."""
        self.catalog.sidecars.put_tagged(self._results)
        self.catalog.sidecars.drop_tagged(self._cleared)
        self.catalog.sidecars.record_ours(self._stamps, self._shared)
        self._results, self._cleared, self._stamps, self._shared = [], [], {}, set()

    def _write(self, photo: str, wanted: Tags, own: OwnMetadata, earlier: Additions) -> Additions:
        path, *lightroom = sidecars.beside(photo)
        files.put_back(path)
        if (existing := sidecars.read(path)) == sidecars.UNREADABLE:
            raise ValueError("it is not a plain, readable file")
        if existing is None and not wanted:
            return Additions(saw_darktable_history=earlier.saw_darktable_history)
        own = own.beneath([xmp.parse(content) for content in map(sidecars.read, lightroom) if content])
        if existing and sidecars.is_edited(existing):
            content, additions = tags.merge(existing, wanted, own.keywords, earlier, self.known)
            is_risky = not additions.saw_darktable_history and self._is_edited_in_darktable(photo)
        else:
            content = tags.fresh(own, wanted, self.known)
            additions = tags.additions_to_fresh(content, own.keywords, wanted, self.known)
            is_risky = existing is None and (earlier.saw_darktable_history or self._is_edited_in_darktable(photo))
        if content != existing:
            if is_risky:
                raise ValueError(WOULD_WIPE_HISTORY)
            self._replace(path, existing, content)
        return additions

    def _untagged(self, content: bytes, tagged: Tagged) -> bytes:
        if tags.PREFIX.encode() not in content and not tagged.additions.fields:
            return content
        untagged, _ = tags.merge(content, (), {}, tagged.additions, self.known)
        return untagged

    def _replace(self, path: str, existing: bytes | None, content: bytes | None) -> None:
        is_theirs = sidecars.is_edited(existing)
        if existing and is_theirs:
            self._back_up(path, existing)
            self._shared.add(path)
        if content is None:
            if not sidecars.remove(path, existing or b""):
                raise ValueError("another program changed it meanwhile")
        else:
            with files.replacing(Path(path), sync=False) as partial:
                partial.write_bytes(content)
                if existing is not None:
                    shutil.copymode(path, partial)
                if is_theirs:
                    files.flush(partial)
                else:
                    # darktable offers to reload a sidecar that is newer than its own record, history and all.
                    dated_by = [path.removesuffix(".xmp"), *([path] if existing else [])]
                    os.utime(partial, ns=(time.time_ns(), min(os.stat(each).st_mtime_ns for each in dated_by)))
                if sidecars.read(path) != existing:
                    raise ValueError("another program changed it meanwhile")
        self._stamps[path] = None if content is None else Stamp.of(os.stat(path))
        self.changed += 1

    def _backup_path(self, path: str) -> Path:
        name = f"{hashlib.sha256(os.fsencode(path)).hexdigest()[:12]}-{os.path.basename(path)[-50:]}"
        return self.catalog.folder / "backups/sidecars" / name

    def _back_up(self, path: str, content: bytes) -> None:
        if not (backup := self._backup_path(path)).exists():
            backup.parent.mkdir(parents=True, exist_ok=True)
            files.save(backup, content)

    def _refuse(self, tagged: Tagged, reason: str) -> None:
        if reason != tagged.kept:
            log.warning("Left %s.xmp alone, as %s", tagged.path, reason)
        self._results.append(tagged._replace(kept=reason))

    def _is_edited_in_darktable(self, photo: str) -> bool:
        """It has a history in darktable's library, or a sidecar for a second version of it."""
        stem, extension = os.path.splitext(photo)
        second = f"{stem}_01{extension}"
        if xmp.has_darktable_history(sidecars.read(f"{second}.xmp") or b"") and not os.path.lexists(second):
            return True
        return bool(self._darktable_edits) and os.path.realpath(photo) in self._darktable_edits

    @cached_property
    def _darktable_edits(self) -> set[str]:
        return darktable.edited_photos()
