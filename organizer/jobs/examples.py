"""Vectors for pictures that a command names, whether or not they are in the library."""

import logging
import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from organizer.catalog import photos, vectors
from organizer.catalog.database import Catalog
from organizer.encoder import spec
from organizer.library import places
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
    return Example(photo_id, found[0], vectors.palettes(catalog, ids)[0], {}) if len(ids) else None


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
    vector, palette = (np.frombuffer(b, np.float16).astype(np.float32) for b in (outcome.vector, columns["palette"]))
    # The file may be in the library already, and waiting for its turn.
    waiting = catalog.value("SELECT photo_id FROM files WHERE path = ?", os.fsencode(os.path.realpath(path)))
    return Example(photo_id or waiting, vector, palette.reshape(2, -1), recorded)


def catalogue(catalog: Catalog, settings: Settings, paths: Iterable[str]) -> dict[str, int]:
    """The photo at each readable path. Those outside the library are stored too, but never shown."""
    from organizer.encoder.dispatch import Dispatcher

    model = serving_model(catalog)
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
    if not lacking:
        return ids
    queue, left = list(lacking), len(lacking)
    with (
        Dispatcher(settings, spec.ensure(model), left) as workers,
        progress("Reading labelled photos", left) as report,
    ):
        while left:
            while queue and (count := workers.appetite(len(queue))):
                workers.submit(queue[-count:])
                del queue[-count:]
            for path, outcome in workers.collect(1):
                left -= 1
                if isinstance(outcome, str):
                    log.warning("Passed over %s: %s", path, outcome)
                else:
                    ids[path] = photos.store(catalog, model, None, lacking[path], outcome)
            report(len(lacking) - left, len(lacking))
    return ids
