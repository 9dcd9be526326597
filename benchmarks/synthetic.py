"""Large catalogs of empty files, with vectors mixed from those of a real library."""

import os
import sqlite3

import numpy as np

from organizer.catalog import photos, vectors
from organizer.library.features import VECTOR
from organizer.library.scan import Stamp
from organizer.system.arrays import unit

BLOCK = 1000


def grow(site, real, count):
    """Add photos to the site's library and catalog, as if they had been indexed."""
    model = site.settings.model
    with real.catalog() as catalog:
        seeds = vectors.fetch(catalog, model, vectors.shown_ids(catalog, model))[1][:, VECTOR]
        pixels = catalog.rows("SELECT palette, tone FROM photos WHERE path IS NOT NULL ORDER BY id")
    with site.catalog() as catalog:
        first = (catalog.value("SELECT max(id) FROM photos") or 0) + 1
        random = np.random.default_rng(first)
        for start in range(first, first + count, BLOCK):
            numbers = range(start, min(start + BLOCK, first + count))
            main, other = random.integers(len(seeds), size=(2, len(numbers)))
            noise = random.standard_normal((len(numbers), seeds.shape[1]), np.float32) * 0.005
            mixed = unit(seeds[main] + 0.4 * seeds[other] + noise).astype(np.float16)
            os.makedirs(folder := f"{site.settings.library[0]}/{start}")
            rows = {"photos": [], "files": [], "vectors": []}
            for number, vector, seed in zip(numbers, mixed, main, strict=True):
                os.mknod(path := os.fsencode(f"{folder}/IMG_{number:07}.jpg"), 0o644)
                hashes = {"digest": random.bytes(32), "fingerprint": random.bytes(16), "layout": random.bytes(64)}
                rows["photos"].append(
                    hashes
                    | {"id": number, "path": path, "kind": "image", "palette": pixels[seed][0], "tone": pixels[seed][1]}
                )
                stamp = Stamp.of(os.stat(path))._asdict()
                rows["files"].append(stamp | {"path": path, "stem": photos.stem(path), "photo_id": number})
                rows["vectors"].append({"photo_id": number, "model": model, "vector": vector.tobytes()})
            with catalog.writing():
                for table, each in rows.items():
                    catalog.put(table, each)
                catalog.note_change()
        for key in ("model", "embedding_model"):
            catalog.set(key, model)


def grow_rclip(database, folder, count):
    random = np.random.default_rng(0)
    rows = ((f"{folder}/{n}.jpg", unit(random.standard_normal(512, np.float32)).tobytes()) for n in range(count))
    with sqlite3.connect(database) as connection:
        connection.executemany("INSERT INTO images (filepath, modified_at, size, vector) VALUES (?, 0, 0, ?)", rows)
