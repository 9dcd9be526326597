"""Brings the album tree up to date, or shows what that would change: classify, plan, write."""

import logging
import os
from dataclasses import dataclass, field
from datetime import datetime

import msgspec

from organizer import __version__
from organizer.albums import inspection, moves, plan, tags
from organizer.albums.plan import Plan
from organizer.albums.tree import Tree
from organizer.albums.writer import Changes, Writer
from organizer.catalog import Catalog
from organizer.jobs import checkpoints, classifying, saved_searches, training, user_changes
from organizer.jobs.classifiers import digest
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


def regroup(catalog: Catalog, settings: Settings) -> Changes:
    changes, state = Changes(), catalog.state
    if not catalog.photos.any_embedded():
        return changes
    with user_changes.album_tree(catalog, settings) as tree:
        taken = _look(tree, settings)
        if catalog.photos.any_shown():
            training.renew(catalog, settings)
        for _ in range(ROUNDS):
            if state.regrouped_from == (inputs := _inputs(catalog, settings)):
                catalog.index.refresh(state.model)
                break
            wanted = _plan(catalog, settings)
            writer = Writer(tree, settings.albums, wanted, known_tags(catalog, settings), taken.missing)
            changes += writer.write()
            state.album_sizes, state.regrouped_from = dict(wanted.counts), inputs
            taken = user_changes.take_in(tree, settings)
            if not (writer.was_overtaken or taken.corrections):
                break
        state.last_regroup = datetime.now().astimezone().isoformat(timespec="seconds")
    for line in state.advice:
        log.warning("%s", line)
    return changes


def preview(catalog: Catalog, settings: Settings) -> Preview:
    """What a regroup would do to the tree. Neither the tree nor the catalog changes."""
    if not catalog.photos.any_embedded():
        return Preview()
    with user_changes.album_tree(catalog, settings) as tree, catalog.rehearsal():
        missing = _look(tree, settings).missing
        return Preview.of(Writer(tree, settings.albums, _plan(catalog, settings), set(), missing))


def known_tags(catalog: Catalog, settings: Settings) -> set[str]:
    """The spellings of the tags that we write for the configured values. No user's keyword is taken for one."""
    vocabularies = Attributes(settings, catalog.corrections.own_albums()).vocabularies
    names = dict.fromkeys((*vocabularies, *catalog.state.classified))
    values = {name: vocabularies[name].values if name in vocabularies else () for name in names}
    return tags.spellings((name, value) for name in names for value in (*values[name], UNSORTED))


def _look(tree: Tree, settings: Settings) -> moves.TakenIn:
    catalog, offline = tree.catalog, tree.catalog.state.offline
    catalog.photos.prefer(settings.albums.prefer)
    taken = user_changes.take_in(tree, settings)
    inspection.notice_edited_sidecars(tree)
    if settings.albums.tags == "originals":
        paths = (f"{path}.xmp" for path in catalog.sidecars.tagged_paths())
        online = (path for path in paths if not is_within_any(path, offline))
        catalog.sidecars.record(dict.fromkeys(catalog.sidecars.among(p for p in online if not os.path.lexists(p))))
    return taken


def _inputs(catalog: Catalog, settings: Settings) -> str:
    """Changes whenever the plan might."""
    model, keys = catalog.state.model, {key: getattr(settings, key) for key in Settings.__struct_fields__}
    weights = checkpoints.shipped_checksum(model)
    return digest((__version__, catalog.state.changes, model, weights, msgspec.to_builtins(keys)))


def _plan(catalog: Catalog, settings: Settings) -> Plan:
    shown, model, last_batch = catalog.photos.shown_ids(), catalog.state.model, catalog.state.last_batch or 0
    ids = catalog.vectors.shown_ids(model)
    if not len(ids):
        return Plan()
    catalog.index.refresh(model, verify=True)
    classified = classifying.classify(catalog, settings, ids)
    catalog.assignments.record(classified, last_batch)
    # A photo that only a new model has embedded waits until that model serves.
    placed = sorted(set(shown) & set(ids.tolist()).union(*(each.stored for each in classified.values())))
    values = {name: [each.values.get(photo, UNSORTED) for photo in placed] for name, each in classified.items()}
    searches, advice = saved_searches.members(catalog, settings)
    catalog.state.advice += advice
    years = catalog.descriptions.values("year") if settings.albums.year_folders else {}
    return plan.make(settings, placed, values, searches, years, Attributes(settings).several)
