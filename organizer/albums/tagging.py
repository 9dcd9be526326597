"""Keeps each photo's sidecars up to date, in the albums or beside the originals as `albums.tags` says."""

import os
from collections.abc import Set
from contextlib import suppress

from organizer.albums import sidecars, tags
from organizer.albums.diff import Diff
from organizer.albums.originals import Tagger
from organizer.albums.tree import Tree
from organizer.catalog.ledger import Entry
from organizer.catalog.photos import Photo
from organizer.library import xmp
from organizer.library.xmp import OwnMetadata
from organizer.settings.schema import Albums


class Tagging:
    def __init__(self, tree: Tree, options: Albums, known_tags: Set[str]) -> None:
        self.tree, self.catalog, self.options, self._known_tags = tree, tree.catalog, options, known_tags
        self._originals, self._rewritten = Tagger(tree.catalog, known_tags), 0

    @property
    def changed(self) -> int:
        """How many sidecars have changed, not counting those of new links."""
        return self._rewritten + self._originals.changed

    def record(self) -> None:
        self._originals.record()

    def remove_orphans(self, among: Set[int] | None) -> None:
        if self.options.tags == "originals":
            self._originals.remove_orphans(among)
            self.record()

    def update(self, diff: Diff, entries: list[Entry], own: OwnMetadata) -> bool:
        """Bring the photo's sidecars up to date. Returns False if that must be done again when its drive is back."""
        if not (diff.photo and diff.placement):
            return False
        content, is_whole, wanted = None, True, diff.placement.tags
        if self.options.tags == "albums":
            documents, is_whole = self._users_sidecars(diff.photo)
            if not is_whole:  # What they said is still in the sidecars that we have written before.
                ours = (sidecars.read(f"{self.tree.path(entry)}.xmp") or b"" for entry in diff.stay)
                documents += [xmp.parse(each) for each in ours if tags.is_sealed(each)][:1]
            content = tags.fresh(own.beneath(documents), wanted, self._known_tags)
        staying = {entry.place for entry in diff.stay}
        for entry in filter(lambda each: each.identity, entries):
            is_changed = sidecars.set_in_album(f"{self.tree.path(entry)}.xmp", content)
            self._rewritten += is_changed and entry.place in staying
        if self.options.tags == "originals":
            copies = [path for path in self.catalog.files.of_photo(diff.photo_id) if path != diff.photo.path]
            for path in filter(self.catalog.sidecars.tagged_at, copies):
                self._originals.tag(diff.photo_id, path, wanted, own)
            return self._originals.tag(diff.photo_id, diff.photo.path, wanted, own)
        self._originals.keep_in_step(diff.photo.path, own)
        return is_whole

    def _users_sidecars(self, photo: Photo) -> tuple[list[xmp.Document], bool]:
        """Those beside the original that can be read, and whether all were there."""
        documents, is_whole = [], True
        has_any = self.catalog.sidecars.any_within(os.path.dirname(photo.path))
        for path in self.catalog.sidecars.among(sidecars.beside(photo.path)) if has_any else ():
            content = None
            with suppress(OSError, ValueError):
                if (content := sidecars.read(path)) and sidecars.is_edited(content):
                    documents.append(xmp.parse(content))
            is_whole &= content is not None
        return documents, is_whole
