"""Brings the album tree up to date, or shows what that would change: classify, plan, write."""

import logging
import os
from dataclasses import dataclass, field
from datetime import datetime

from organizer.albums import inspection, moves, tags
from organizer.albums.tree import Tree
from organizer.albums.writer import Changes, Writer
from organizer.catalog import Catalog
from organizer.jobs import training, user_changes
from organizer.jobs.reach import SMALL_LIBRARY, Reach
from organizer.jobs.rounds import Round
from organizer.settings.schema import UNSORTED, Settings
from organizer.settings.vocabulary import Attributes
from organizer.system.files import is_within_any

log = logging.getLogger(__name__)

ROUNDS = 3
"""How often a regroup starts again because the user has changed the tree meanwhile. The next one does the rest."""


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
            if not (work := Round(catalog, settings, reach)).is_needed:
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
        if not (work := Round(catalog, settings, reach)).is_needed:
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
