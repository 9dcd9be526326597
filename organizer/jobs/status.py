"""What is indexed, waiting, failed and offline."""

from datetime import datetime
from typing import Any

from cronsim import CronSim

from organizer.catalog import Catalog
from organizer.settings.schema import Configuration
from organizer.system.locks import attempt


def status(catalog: Catalog, settings: Configuration) -> dict[str, Any]:
    with attempt(catalog.folder, "daemon") as is_free:
        is_running = not is_free
    upcoming, state = next(CronSim(settings.schedule.regroup, datetime.now().astimezone())), catalog.state
    kept = [(entry.place, entry.kept) for entry in catalog.ledger.kept()]
    kept += [(f"{tagged.path}.xmp", tagged.kept) for tagged in catalog.sidecars.kept()]
    return {
        "photos": catalog.files.count_indexed(),
        "pending": catalog.queue.count(parked_too=True),
        "unmeasured": len(catalog.photos.unmeasured_ids()),
        "advice": state.advice,
        "failed": [{"path": path, "reason": reason} for path, reason in catalog.queue.failures().items()],
        "passed_over": state.passed_over,
        "offline": state.offline,
        "kept": [{"path": path, "reason": reason} for path, reason in kept],
        "configuration": None if settings.source.content is None else settings.source.path,
        "library": catalog.roots.current(settings),
        "albums": settings.albums.path,
        "album_sizes": state.album_sizes,
        "model": state.model or settings.model,
        "checkpoint": catalog.checkpoints.current(),
        "corrections": catalog.corrections.count(),
        "devices": state.devices,
        "daemon": is_running,
        "last_regroup": state.last_regroup,
        "next_regroup": upcoming.isoformat() if is_running else None,
    }
