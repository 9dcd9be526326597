"""Brings the album tree up to date, or shows what that would change: classify, plan, write."""

import logging
import os
from dataclasses import dataclass, field
from datetime import datetime

import msgspec

from organizer import __version__
from organizer.albums import inspection, moves, tags
from organizer.albums.plan import Plan
from organizer.albums.tree import Tree
from organizer.albums.writer import Changes, Writer
from organizer.catalog import Catalog
from organizer.catalog.outdated import URGENT, Need
from organizer.catalog.state import Regrouped
from organizer.jobs import checkpoints, classifying, planning, saved_searches, training, user_changes
from organizer.jobs.classifiers import digest
from organizer.jobs.classifying import Changed
from organizer.jobs.reach import SMALL_LIBRARY, Reach
from organizer.settings.schema import UNSORTED, Settings
from organizer.settings.vocabulary import Attributes
from organizer.system.files import is_within_any

log = logging.getLogger(__name__)

ROUNDS = 3
"""How often a regroup starts again because the user has changed the tree meanwhile. The next one does the rest."""
GROWTH = 1.1
"""A library that has grown by this factor may lean another way, so all of it is classified again."""


@dataclass
class Preview:
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    kept: dict[str, str] = field(default_factory=dict)
    """Each with the reason."""

    @classmethod
    def of(cls, writer: Writer) -> "Preview":
        preview = cls()
        for diff in (diff for diffs in writer.diffs() for diff in diffs):
            preview.added += [
                f"{folder}/{name or next(diff.names(writer.options))}" for folder, name in diff.add.items()
            ]
            preview.removed += [removal.entry.place for removal in diff.remove]
            preview.kept |= {entry.place: entry.kept for entry in diff.stay if entry.kept}
        return preview


def regroup(catalog: Catalog, settings: Settings, reach: Reach) -> Changes:
    changes, state = Changes(), catalog.state
    if not catalog.photos.any_embedded():
        return changes
    with user_changes.album_tree(catalog, settings) as tree:
        taken, advised = _look(tree, settings, reach), {*state.advice.values(), *state.search_advice}
        if catalog.photos.any_shown():
            training.renew(catalog, settings)
        if reach > Reach.PHOTOS:
            catalog.index.refresh(state.model)
        for _ in range(ROUNDS):
            if not (work := _Round(catalog, settings, reach)).is_needed:
                break
            writer = Writer(tree, settings.albums, work.plan(), known_tags(catalog, settings), taken.missing)
            changes += writer.write()
            work.finish(writer)
            taken, reach = user_changes.take_in(tree, settings), min(reach, Reach.EFFECTS)
            if not (writer.overtaken or taken.corrections):
                break
        state.last_regroup = datetime.now().astimezone().isoformat(timespec="seconds")
    for line in (*state.advice.values(), *state.search_advice):
        if reach > Reach.PHOTOS or line not in advised:
            log.warning("%s", line)
    return changes


def preview(catalog: Catalog, settings: Settings, reach: Reach) -> Preview:
    """What a regroup would do to the tree. Neither the tree nor the catalog changes."""
    if not catalog.photos.any_embedded():
        return Preview()
    with user_changes.album_tree(catalog, settings) as tree, catalog.rehearsal():
        missing = _look(tree, settings, reach).missing
        if not (work := _Round(catalog, settings, reach)).is_needed:
            return Preview(kept={entry.place: entry.kept for entry in catalog.ledger.kept() if entry.kept})
        return Preview.of(Writer(tree, settings.albums, work.plan(), set(), missing))


def known_tags(catalog: Catalog, settings: Settings) -> set[str]:
    """The spellings of the tags that we write for the configured values. No user's keyword is taken for one."""
    vocabularies = Attributes(settings, catalog.corrections.own_albums()).vocabularies
    names = dict.fromkeys((*vocabularies, *catalog.state.classified))
    values = {name: vocabularies[name].values if name in vocabularies else () for name in names}
    return tags.spellings((name, value) for name in names for value in (*values[name], UNSORTED))


def _look(tree: Tree, settings: Settings, reach: Reach) -> moves.TakenIn:
    catalog, offline = tree.catalog, tree.catalog.state.offline
    catalog.photos.prefer(settings.albums.prefer)
    taken = user_changes.take_in(tree, settings, verify=reach == Reach.LIBRARY)
    if reach > Reach.PHOTOS:
        inspection.notice_edited_sidecars(tree)
    # Scans notice a deleted sidecar too, so a large library can leave it to them.
    if settings.albums.tags == "originals" and (reach == Reach.LIBRARY or catalog.photos.last_id() <= SMALL_LIBRARY):
        paths = (f"{path}.xmp" for path in catalog.sidecars.tagged_paths())
        online = (path for path in paths if not is_within_any(path, offline))
        catalog.sidecars.record(dict.fromkeys(catalog.sidecars.among(p for p in online if not os.path.lexists(p))))
    return taken


class _Round:
    """Decides how much of the library one pass must cover, and records what it has covered."""

    def __init__(self, catalog: Catalog, settings: Settings, reach: Reach) -> None:
        self.catalog, self.settings, state = catalog, settings, catalog.state
        count, last_photo, before = state.changes, catalog.photos.last_id(), state.regrouped
        self._now = now = Regrouped(_layout(catalog, settings), count, count, catalog.checkpoints.current(), last_photo)
        self._needs = URGENT if reach == Reach.PHOTOS else tuple(Need)
        # After a crash, any link may be half written.
        self._is_whole = not before or before.layout != now.layout or state.is_writing
        self._follows_corrections = self._classifies_all = self.is_needed = True
        if self._is_whole or not before:
            return
        if reach == Reach.LIBRARY:
            self._is_whole = self.is_needed = before.changes_when_whole != count
            return
        self.is_needed = bool(catalog.outdated.last_urgent()) or (reach == Reach.EFFECTS and before.changes != count)
        self._follows_corrections = reach == Reach.EFFECTS or last_photo <= SMALL_LIBRARY
        has_moved_on = before.checkpoint != now.checkpoint or last_photo > GROWTH * before.last_photo
        self._classifies_all = self._follows_corrections and has_moved_on
        now.changes_when_whole = before.changes_when_whole
        if reach == Reach.PHOTOS:
            now.changes = before.changes
        if not self._classifies_all:
            now.checkpoint, now.last_photo = before.checkpoint, before.last_photo

    def plan(self) -> Plan:
        catalog, settings, outdated = self.catalog, self.settings, self.catalog.outdated
        if self._is_whole:
            catalog.state.regrouped, self._needs = None, tuple(Need)
            catalog.index.refresh(catalog.state.model, verify=True)
        new, last_batch = outdated.read([Need.CLASSIFYING]), catalog.state.last_batch
        changed = None if self._classifies_all else Changed(outdated.read(self._needs).photo_ids, new.photo_ids)
        classified = classifying.classify(catalog, settings, changed, follow_corrections=self._follows_corrections)
        catalog.assignments.record(classified, last_batch if self._follows_corrections else None)
        outdated.mark(() if self._is_whole else new.photo_ids, Need.FILING, is_news=False)
        outdated.clear(new)

        self._marks = outdated.read([need for need in self._needs if need != Need.CLASSIFYING])
        searches, catalog.state.search_advice = saved_searches.members(catalog, settings)
        if self._is_whole:
            return planning.for_library(catalog, settings, searches)
        kept = {each.photo_id for group in (catalog.ledger.kept(), catalog.sidecars.kept()) for each in group}
        return planning.for_photos(
            catalog, settings, self._marks.photo_ids | (kept if Need.REPAIR in self._needs else set()), searches
        )

    def finish(self, writer: Writer) -> None:
        self.catalog.outdated.mark(writer.overtaken, Need.FILING)
        self.catalog.outdated.mark(writer.unfinished, Need.REPAIR, is_news=False)
        self.catalog.outdated.clear(self._marks)
        self.catalog.state.regrouped = self._now


def _layout(catalog: Catalog, settings: Settings) -> str:
    """Changes whenever any photo's links might."""
    model, keys = catalog.state.model, {key: getattr(settings, key) for key in Settings.__struct_fields__}
    weights = checkpoints.shipped_checksum(model)
    return digest((__version__, catalog.state.sweeping_changes, model, weights, msgspec.to_builtins(keys)))
