"""What is indexed, waiting, failed and offline."""

import os
from datetime import datetime
from typing import Any

from cronsim import CronSim

from organizer.catalog import Catalog
from organizer.library.scan import TREE_MARKER, has_entries
from organizer.settings.schema import Configuration
from organizer.system.files import is_within_any
from organizer.system.locks import attempt


def status(catalog: Catalog, settings: Configuration) -> dict[str, Any]:
    with attempt(catalog.folder, "daemon") as is_free:
        is_running = not is_free
    upcoming, state = next(CronSim(settings.schedule.regroup, datetime.now().astimezone())), catalog.state
    has_tree = os.path.exists(os.path.join(settings.albums.path, TREE_MARKER))
    advice = [*state.advice.values(), *state.search_advice]
    if state.tree and not (has_tree or state.is_cleaned):
        advice.insert(0, f"There are no albums in {settings.albums.path}. `organizer regroup` writes them.")
    return {
        "photos": catalog.files.count_indexed(),
        "pending": catalog.queue.count(parked_too=True),
        "unmeasured": len(catalog.photos.unmeasured_ids()),
        "advice": advice,
        "failed": [{"path": path, "reason": reason} for path, reason in catalog.queue.failures().items()],
        "passed_over": state.passed_over,
        "offline": _offline(catalog, settings),
        "kept": [{"path": path, "reason": reason} for path, reason in kept(catalog).items()],
        "configuration": None if settings.source.content is None else settings.source.path,
        "library": catalog.roots.current(settings),
        "albums": settings.albums.path,
        "album_sizes": catalog.ledger.album_sizes() if has_tree else {},
        "model": state.model or settings.model,
        "checkpoint": catalog.checkpoints.current(),
        "corrections": catalog.corrections.count(),
        "devices": state.devices,
        "gpu_problem": state.gpu_problem or None,
        "daemon": is_running,
        "last_regroup": state.last_regroup,
        "next_regroup": upcoming.isoformat() if is_running else None,
    }


def kept(catalog: Catalog) -> dict[str, str]:
    """The links and sidecars that must be left alone, each with the reason."""
    links = {entry.place: entry.kept or "" for entry in catalog.ledger.kept()}
    return links | {f"{tagged.path}.xmp": tagged.kept or "" for tagged in catalog.sidecars.kept()}


def _offline(catalog: Catalog, settings: Configuration) -> list[str]:
    """What the last scan found, and any library folder that has gone since or was never there."""
    known = catalog.state.offline

    def is_away(root: str) -> bool:
        return not has_entries(root) and (catalog.files.any_within(root) or not os.access(root, os.R_OK))

    return sorted(
        [*known, *filter(is_away, (r for r in catalog.roots.current(settings) if not is_within_any(r, known)))]
    )
