"""Brings the album tree up to date, shows what that would change, or takes it all away."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime

import msgspec

from organizer import __version__
from organizer.albums import ledger, plan, survey
from organizer.albums.plan import Plan
from organizer.albums.tree import Tree
from organizer.albums.writer import Changes, Writer
from organizer.catalog import index, photos, vectors
from organizer.catalog.database import Catalog
from organizer.jobs import checkpoints, finding, scanning, sorting, training
from organizer.jobs.classifiers import digest
from organizer.settings.schema import UNSORTED, Settings
from organizer.system.locks import exclusive

log = logging.getLogger(__name__)

SIDECAR_CHECK_LIMIT = 20_000
"""In a tree with more links than this, an edited sidecar is noticed when its photo moves, or by `doctor`."""


@dataclass
class Preview:
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    kept: list[tuple[str, str]] = field(default_factory=list)


@contextmanager
def album_tree(catalog: Catalog, settings: Settings) -> Iterator[Tree]:
    with exclusive(catalog.folder, "writing albums"):
        tree = Tree(catalog, settings.albums.path)
        tree.check_owner()
        yield tree


def regroup(catalog: Catalog, settings: Settings) -> Changes:
    changes = Changes()
    if not catalog.value("SELECT 1 FROM vectors LIMIT 1"):
        return changes
    with album_tree(catalog, settings) as tree:
        scanning.apply_preference(catalog, settings)
        _learn(tree, settings)
        _notice_edits(tree)
        if photos.any_shown(catalog):
            training.renew(catalog, settings)
        if catalog.get("regrouped_from") != (inputs := _inputs(catalog, settings)):
            wanted = _plan(catalog, settings, [], keep=True)
            changes = Writer(tree, settings.albums, wanted).write()
            _learn(tree, settings)
            catalog.set("album_sizes", wanted.counts)
            catalog.set("regrouped_from", inputs)
        else:
            index.refresh(catalog, catalog.get("model"))
        catalog.set("last_regroup", datetime.now().astimezone().isoformat(timespec="seconds"))
    for line in catalog.get("advice", []):
        log.warning("%s", line)
    return changes


def learn_from_moves(catalog: Catalog, settings: Settings) -> None:
    if catalog.get("tree") == settings.albums.path:
        with album_tree(catalog, settings) as tree:
            _learn(tree, settings)


def preview(catalog: Catalog, settings: Settings, *, cleaning: bool = False) -> Preview:
    """What a regroup, or `clean`, would do to the tree."""
    result = Preview()
    with album_tree(catalog, settings) as tree:
        found, moved = survey.moves(tree, sidecars_expected=settings.albums.tags == "albums")
        is_empty = cleaning or not catalog.value("SELECT 1 FROM vectors LIMIT 1")
        wanted = Plan() if is_empty else _plan(catalog, settings, survey.lessons(tree, moved), keep=False)
        arrived = {(after.photo_id, after.folder) for _, after in moved}
        for work in (w for works in Writer(tree, settings.albums, wanted, found.disturbed).pending() for w in works):
            name = next(work.names(settings.albums)) if work.add else ""
            result.added += [f"{folder}/{name}" for folder in work.add if (work.photo_id, folder) not in arrived]
            result.removed += [entry.label for entry in work.remove]
            result.kept += [(entry.label, entry.kept) for entry in work.stay if entry.kept]
    return result


def clean(catalog: Catalog, settings: Settings) -> Changes:
    with album_tree(catalog, settings) as tree:
        _learn(tree, settings)
        changes = Writer(tree, settings.albums, Plan()).write()
        tree.remove_root()
        catalog.set("album_sizes", {})
        catalog.note_change()
    return changes


def _learn(tree: Tree, settings: Settings) -> None:
    if count := survey.learn(tree, sidecars_expected=settings.albums.tags == "albums"):
        log.info("Learnt %d corrections from photos moved between albums", count)


def _notice_edits(tree: Tree) -> None:
    if not tree.catalog.value("SELECT 1 FROM entries LIMIT 1 OFFSET ?", SIDECAR_CHECK_LIMIT):
        edited = survey.edited_sidecars(tree.catalog, tree.root)
        ledger.unsettle(tree.catalog, (entry.photo_id for entry in edited if not entry.kept))


def _inputs(catalog: Catalog, settings: Settings) -> str:
    """Changes whenever the plan might."""
    model = catalog.get("model")
    weights = checkpoints.shipped_checksum(model)
    return digest((__version__, catalog.get("changes"), model, weights, msgspec.to_builtins(settings)))


def _plan(catalog: Catalog, settings: Settings, overrides: list[tuple[int, str, str]], *, keep: bool) -> Plan:
    shown = catalog.column("SELECT id FROM photos WHERE path IS NOT NULL")
    model = catalog.get("model")
    ids = vectors.shown_ids(catalog, model)
    if not len(ids):
        return Plan()
    index.refresh(catalog, model, verify=True)
    columns = sorting.sort(catalog, settings, ids)
    for photo_id, name, value in overrides:
        if name in columns:
            columns[name].values[photo_id] = value
    if keep:
        sorting.record(catalog, columns)
    # A photo that only a new model has embedded waits until that model serves.
    filed = sorted(set(shown) & set(ids.tolist()).union(*(column.stored for column in columns.values())))
    values = {name: [column.values.get(p, UNSORTED) for p in filed] for name, column in columns.items()}
    searches = {name: finding.saved(catalog, settings, search) for name, search in settings.searches.items()}
    dated = "SELECT id, substr(taken, 1, 4) FROM photos WHERE taken IS NOT NULL"
    return plan.make(
        settings, filed, values, searches, dict(catalog.rows(dated)) if settings.albums.year_folders else {}
    )
