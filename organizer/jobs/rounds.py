"""One round of a regroup: how much of the library it must cover, its plan, and the record of what it has covered."""

import msgspec

from organizer import __version__
from organizer.albums.plan import Plan
from organizer.albums.writer import Writer
from organizer.catalog import Catalog
from organizer.catalog.outdated import URGENT, Need
from organizer.catalog.state import Regrouped
from organizer.jobs import checkpoints, classifying, planning, saved_searches
from organizer.jobs.classifiers import digest
from organizer.jobs.classifying import Changed
from organizer.jobs.reach import SMALL_LIBRARY, Reach
from organizer.settings.schema import Settings

GROWTH = 1.1
"""A library that has grown by this factor may lean another way, so all of it is classified again."""


class Round:
    def __init__(self, catalog: Catalog, settings: Settings, reach: Reach) -> None:
        self.catalog, self.settings, state = catalog, settings, catalog.state
        # All this is read before the photos are, so a change that comes meanwhile is left for the next round.
        count = state.changes
        self._now = Regrouped(
            _layout(catalog, settings), count, count, catalog.checkpoints.current(), catalog.photos.last_id()
        )
        self._before = before = state.regrouped or Regrouped("")
        is_after_crash = state.is_writing
        if before.layout != self._now.layout or is_after_crash:
            self.reach, self.is_needed = Reach.LIBRARY, True
        elif reach == Reach.LIBRARY:
            self.reach, self.is_needed = reach, before.changes_when_whole != count
        else:
            has_effects = reach == Reach.EFFECTS and before.changes != count
            self.reach, self.is_needed = reach, has_effects or bool(catalog.outdated.last_urgent())
        self._follows_corrections = self.reach > Reach.PHOTOS or self._now.last_photo <= SMALL_LIBRARY
        has_moved_on = before.checkpoint != self._now.checkpoint or self._now.last_photo > GROWTH * before.last_photo
        self._classifies_all = self.reach == Reach.LIBRARY or (self._follows_corrections and has_moved_on)

    def plan(self) -> Plan:
        catalog, settings = self.catalog, self.settings
        if self.reach == Reach.LIBRARY:
            catalog.state.regrouped = None  # Photos are not marked one by one, so after a crash it starts over.
        self._classify()
        self._marks = catalog.outdated.read([Need.FILING] if self.reach == Reach.PHOTOS else [Need.FILING, Need.REPAIR])
        searches, catalog.state.search_advice = saved_searches.members(catalog, settings)
        if self.reach == Reach.LIBRARY:
            return planning.for_library(catalog, settings, searches)
        ids = set(self._marks.photo_ids)
        if self.reach == Reach.EFFECTS:  # The reason for keeping a file may have passed.
            ids.update(each.photo_id for kept in (catalog.ledger.kept(), catalog.sidecars.kept()) for each in kept)
        wanted = planning.for_photos(catalog, settings, ids, searches)
        wanted.repairs = self.reach > Reach.PHOTOS
        return wanted

    def finish(self, writer: Writer) -> None:
        outdated, before, now = self.catalog.outdated, self._before, self._now
        outdated.mark(writer.overtaken, Need.FILING)
        outdated.mark(writer.unfinished, Need.REPAIR, is_news=False)
        outdated.clear(self._marks)
        classified = now if self._classifies_all else before
        self.catalog.state.regrouped = Regrouped(
            layout=now.layout,
            changes=(now if self.reach > Reach.PHOTOS else before).changes,
            changes_when_whole=(now if self.reach == Reach.LIBRARY else before).changes_when_whole,
            checkpoint=classified.checkpoint,
            last_photo=classified.last_photo,
        )

    def _classify(self) -> None:
        catalog, outdated = self.catalog, self.catalog.outdated
        new, last_batch = outdated.read([Need.CLASSIFYING]), catalog.state.last_batch
        changed = None if self._classifies_all else Changed(outdated.read(URGENT).photo_ids, new.photo_ids)
        classified = classifying.classify(catalog, self.settings, changed, follow_corrections=self._follows_corrections)
        catalog.assignments.record(classified, last_batch if self._follows_corrections else None)
        if self.reach < Reach.LIBRARY:
            outdated.mark(new.photo_ids, Need.FILING, is_news=False)
        outdated.clear(new)


def _layout(catalog: Catalog, settings: Settings) -> str:
    """Changes whenever any photo's links might."""
    model, keys = catalog.state.model, {key: getattr(settings, key) for key in Settings.__struct_fields__}
    weights = checkpoints.shipped_checksum(model)
    return digest((__version__, catalog.state.sweeping_changes, model, weights, msgspec.to_builtins(keys)))
