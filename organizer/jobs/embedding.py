"""Vectors for pictures that a command names, whether or not they are in the library."""

import logging
import os
from collections.abc import Iterable

from organizer.catalog import Catalog
from organizer.encoder import merging, spec
from organizer.library import features
from organizer.library.facts import Facts
from organizer.library.formats import Failure
from organizer.search.query import QueryPhoto
from organizer.settings.schema import Settings
from organizer.system.errors import OrganizerError, UsageError, describe
from organizer.system.files import digest
from organizer.system.processes import cores
from organizer.system.terminal import progress

log = logging.getLogger(__name__)


def serving_model(catalog: Catalog) -> str:
    model = catalog.state.model
    if not catalog.photos.any_embedded(model):
        raise OrganizerError("No photos are indexed yet. Start with `organizer run --once FOLDER`.")
    return model


def encoder(catalog: Catalog, model: str) -> spec.Spec:
    """The encoder whose vectors agree with the catalog's. One that was begun without token merging goes on without."""
    if model != merging.MODEL:
        return spec.ensure(model)
    if catalog.state.merges_tokens is None and not catalog.photos.any_embedded(model):
        catalog.state.merges_tokens = True
    return spec.ensure(model).merging(bool(catalog.state.merges_tokens))


def query_photo(catalog: Catalog, photo_id: int) -> QueryPhoto | None:
    ids, found = catalog.vectors.fetch(serving_model(catalog), [photo_id])
    return QueryPhoto(photo_id, found[0], {}) if len(ids) else None


def query_photo_from_file(
    catalog: Catalog, path: str, content: bytes | None = None, *, describe: bool = False
) -> QueryPhoto:
    """One picture, embedded in this process if the catalog lacks it. Nothing is stored.

    `describe` asks for its date, place and so on as well. Naming a place takes a second.
    """
    if content is None and not os.path.isfile(path):
        raise UsageError(f"There is no file at {path}.")
    photo_id = catalog.photos.at_path(path) if content is None else catalog.photos.with_content(content)
    if photo_id and (known := query_photo(catalog, photo_id)):
        return known
    from organizer.encoder.cpu import CpuEncoder
    from organizer.encoder.worker import embed

    prepared = encoder(catalog, serving_model(catalog))
    (outcome,) = embed(prepared, CpuEncoder(prepared, cores(), brief=True), [(path, content)], 1)
    if isinstance(outcome, Failure):
        raise OrganizerError(f"Cannot read {path}: {outcome.reason}.")
    recorded = {}
    if describe:
        from organizer.jobs import describing

        recorded = describing.recorded_values(path, Facts.unpack(outcome.facts))
    (found,) = features.assemble([outcome.vector], [outcome.palette], [outcome.tone])
    # The file may be in the library already, and waiting for its turn.
    waiting = catalog.files.at(os.path.realpath(path)).photo_id
    return QueryPhoto(photo_id or waiting, found, recorded)


def embed_labelled(catalog: Catalog, settings: Settings, model: str, paths: Iterable[str]) -> dict[str, int]:
    """The photo at each readable path. Those outside the library are stored too, but never shown."""
    from organizer.encoder.dispatch import Dispatcher
    from organizer.jobs import measuring

    ids, lacking = {}, {}
    for path in dict.fromkeys(paths):
        try:
            photo_id = catalog.photos.at_path(path)
            if photo_id and catalog.vectors.embedded(model, [photo_id]):
                ids[path] = photo_id
            else:
                lacking[path] = digest(path)
        except OSError as error:
            log.warning("Passed over a labelled photo. %s", describe(error))
    measuring.measure(catalog, settings, {path: i for path, i in ids.items() if not catalog.photos.is_measured(i)})
    if not lacking:
        return ids
    with (
        Dispatcher(settings, encoder(catalog, model), len(lacking)) as workers,
        progress("Reading labelled photos", len(lacking)) as report,
    ):
        for done, (path, outcome) in enumerate(workers.each(list(lacking)), 1):
            if isinstance(outcome, Failure):
                log.warning("Passed over %s: %s", path, outcome.reason)
            else:
                ids[path] = catalog.identities.store(model, None, lacking[path], outcome)
            report(done, len(lacking))
    return ids
