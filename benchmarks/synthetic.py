"""Large catalogs of empty files, with vectors and metadata taken from those of a real library.

It writes the tables directly, because indexing a million files would take days.
"""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np

from organizer.catalog import opening, photos
from organizer.library.features import VECTOR
from organizer.library.scan import Stamp
from organizer.system.arrays import unit

BLOCK = 1000


def grow(site, real, count):
    """Add photos to the site's library and catalog, as if they had been indexed."""
    model = site.settings.model
    with real.catalog() as catalog:
        seeds = catalog.vectors.fetch(model, catalog.vectors.shown_ids(model))[1][:, VECTOR]
    query = (
        "SELECT palette, tone, packed FROM photos JOIN own_metadata ON id = photo_id WHERE path NOT NULL ORDER BY id"
    )
    real_rows = opening.open_database(Path(real.settings.data_dir)).rows(query)
    database = opening.open_database(Path(site.settings.data_dir))
    with closing(database.sqlite):
        first = (database.value("SELECT max(id) FROM photos") or 0) + 1
        random = np.random.default_rng(first)
        for start in range(first, first + count, BLOCK):
            numbers = range(start, min(start + BLOCK, first + count))
            main, other = random.integers(len(seeds), size=(2, len(numbers)))
            noise = random.standard_normal((len(numbers), seeds.shape[1]), np.float32) * 0.005
            mixed = unit(seeds[main] + 0.4 * seeds[other] + noise).astype(np.float16)
            os.makedirs(folder := f"{site.settings.library[0]}/{start}")
            rows = {"photos": [], "files": [], "vectors": [], "own_metadata": []}
            for number, vector, seed in zip(numbers, mixed, main, strict=True):
                os.mknod(path := os.fsencode(f"{folder}/IMG_{number:07}.jpg"), 0o644)
                hashes = {"digest": random.bytes(32), "fingerprint": random.bytes(16), "layout": random.bytes(64)}
                palette, tone, packed = real_rows[seed]
                rows["photos"].append(
                    hashes | {"id": number, "path": path, "kind": "image", "palette": palette, "tone": tone}
                )
                rows["own_metadata"].append({"photo_id": number, "packed": packed})
                stamp = Stamp.of(os.stat(path))._asdict()
                rows["files"].append(stamp | {"path": path, "stem": photos.stem(path), "photo_id": number})
                rows["vectors"].append({"photo_id": number, "model": model, "vector": vector.tobytes()})
            with database.writing():
                for table, each in rows.items():
                    database.put(table, each)
                database.note_change()
        database.state.model = database.state.embedding_model = model


def grow_rclip(database, folder, count):
    random = np.random.default_rng(0)
    rows = ((f"{folder}/{n}.jpg", unit(random.standard_normal(512, np.float32)).tobytes()) for n in range(count))
    with sqlite3.connect(database) as connection:
        connection.executemany("INSERT INTO images (filepath, modified_at, size, vector) VALUES (?, 0, 0, ?)", rows)
