"""Embeds labelled photos and prompts with the product's own code, and keeps the results for the next build."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from organizer.catalog import Catalog
from organizer.encoder import spec, text
from organizer.jobs import embedding
from organizer.settings.load import MODELS
from organizer.settings.schema import Settings
from organizer.system.arrays import Floats
from pretraining.corpus import Photo


def folder(scratch: Path, model: str, merges: bool) -> Path:
    return scratch / (f"{model}-merging" if merges else model)


def of_photos(photos: list[Photo], model: str, scratch: Path, *, merges: bool = False) -> tuple[list[Photo], Floats]:
    """The photos that can be read, and their features (N, F). Pretraining learns from the whole model's."""
    with Catalog(folder(scratch, model, merges)) as catalog:
        catalog.state.model, catalog.state.merges_tokens = MODELS[model], merges
        ids = embedding.embed_labelled(catalog, Settings(), MODELS[model], (str(photo.path) for photo in photos))
        found, features = catalog.vectors.fetch(MODELS[model], ids.values())
    readable = [photo for photo in photos if str(photo.path) in ids]
    return readable, features[np.searchsorted(found, [ids[str(photo.path)] for photo in readable])]


def of_texts(model: str, texts: Iterable[str]) -> dict[str, Floats]:
    return text.cached(spec.ensure(MODELS[model]), texts)
