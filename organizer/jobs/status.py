"""What is indexed, waiting, failed and offline."""

from datetime import datetime
from typing import Any

from cronsim import CronSim

from organizer.albums import ledger
from organizer.catalog import files, photos, roots
from organizer.catalog.database import Catalog
from organizer.settings.schema import Settings
from organizer.system.locks import attempt


def status(catalog: Catalog, settings: Settings) -> dict[str, Any]:
    with attempt(catalog.folder, "daemon") as is_free:
        is_running = not is_free
    pending, failed = files.count_waiting(catalog, parked_too=True), files.failures(catalog)
    upcoming = next(CronSim(settings.schedule.regroup, datetime.now().astimezone()))
    return {
        "photos": catalog.value("SELECT count(*) FROM files") - pending - len(failed),
        "pending": pending,
        "unmeasured": photos.count_unmeasured(catalog),
        "advice": catalog.get("advice", []),
        "failed": [{"path": path, "reason": reason} for path, reason in failed],
        "offline": catalog.get("offline", []),
        "kept": [{"path": e.label, "reason": e.kept} for e in ledger.select(catalog, "kept IS NOT NULL")],
        "library": roots.current(catalog, settings),
        "albums": settings.albums.path,
        "album_sizes": catalog.get("album_sizes", {}),
        "model": catalog.get("model", settings.model),
        "checkpoint": next(reversed(catalog.get("checkpoints", [])), None),
        "corrections": catalog.value("SELECT count(*) FROM corrections"),
        "devices": catalog.get("devices", []),
        "daemon": is_running,
        "last_regroup": catalog.get("last_regroup"),
        "next_regroup": upcoming.isoformat() if is_running else None,
    }
