"""Vectors for pictures that a command names, whether or not they are in the library."""

import logging
import os
from collections.abc import Iterable
from typing import Any

from organizer.catalog import photos, vectors
from organizer.catalog.database import Catalog
from organizer.encoder import spec
from organizer.library import features, places
from organizer.search.query import Example
from organizer.settings.schema import Settings
from organizer.system.errors import OrganizerError, UsageError, describe
from organizer.system.processes import cores
from organizer.system.terminal import progress

log = logging.getLogger(__name__)


def serving_model(catalog: Catalog) -> str:
    model = catalog.get("model")
    if not catalog.value("SELECT 1 FROM vectors WHERE model = ? LIMIT 1", model):
        raise OrganizerError("No photos are indexed yet. Start with `organizer run --once FOLDER`.")
    return str(model)


def of_photo(catalog: Catalog, photo_id: int) -> Example | None:
    ids, found = vectors.fetch(catalog, serving_model(catalog), [photo_id])
    return Example(photo_id, found[0], {}) if len(ids) else None


def of_file(catalog: Catalog, path: str, content: bytes | None = None, *, locate: bool = False) -> Example:
    """One picture, embedded in this process if the catalog lacks it. Nothing is stored."""
    if content is None and not os.path.isfile(path):
        raise UsageError(f"There is no file at {path}.")
    photo_id = photos.at_path(catalog, path) if content is None else photos.with_content(catalog, content)
    if photo_id and (example := of_photo(catalog, photo_id)):
        return example
    from organizer.encoder.cpu import CpuEncoder
    from organizer.encoder.worker import embed

    prepared = spec.ensure(serving_model(catalog))
    (outcome,) = embed(prepared, CpuEncoder(prepared, cores(), brief=True), [(path, content)], 1)
    if isinstance(outcome, str):
        raise OrganizerError(f"Cannot read {path}: {outcome}.")
    columns: dict[str, Any] = outcome.columns
    recorded = {"year": columns["taken"][:4], "month": columns["taken"][:7]} if columns["taken"] else {}
    if locate and columns["latitude"] is not None:
        recorded["place"], recorded["country"] = places.lookup([(columns["latitude"], columns["longitude"])])[0]
    (found,) = features.assemble([outcome.vector], [columns["palette"]], [columns["tone"]])
    # The file may be in the library already, and waiting for its turn.
    waiting = catalog.value("SELECT photo_id FROM files WHERE path = ?", os.fsencode(os.path.realpath(path)))
    return Example(photo_id or waiting, found, recorded)


def catalogue(catalog: Catalog, settings: Settings, model: str, paths: Iterable[str]) -> dict[str, int]:
    """The photo at each readable path. Those outside the library are stored too, but never shown."""
    from organizer.encoder.dispatch import Dispatcher
    from organizer.jobs import measuring

    ids, lacking = {}, {}
    for path in dict.fromkeys(paths):
        try:
            photo_id = photos.at_path(catalog, path)
            if photo_id and catalog.value("SELECT 1 FROM vectors WHERE photo_id = ? AND model = ?", photo_id, model):
                ids[path] = photo_id
            else:
                lacking[path] = photos.digest(path)
        except OSError as error:
            log.warning("Passed over a labelled photo. %s", describe(error))
    measuring.measure(catalog, settings, {path: i for path, i in ids.items() if not photos.has_tone(catalog, i)})
    if not lacking:
        return ids
    with (
        Dispatcher(settings, spec.ensure(model), len(lacking)) as workers,
        progress("Reading labelled photos", len(lacking)) as report,
    ):
        for done, (path, outcome) in enumerate(workers.each(list(lacking)), 1):
            if isinstance(outcome, str):
                log.warning("Passed over %s: %s", path, outcome)
            else:
                ids[path] = photos.store(catalog, model, None, lacking[path], outcome)
            report(done, len(lacking))
    return ids
