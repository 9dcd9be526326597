"""Large catalogs of empty files, with vectors and metadata taken from those of a real library.

It writes the tables directly, because indexing a million files would take days.
"""

import os
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path
from random import Random

import numpy as np

from organizer.catalog import opening
from organizer.catalog.outdated import Need, Outdated
from organizer.library import formats
from organizer.library.facts import Facts
from organizer.library.features import VECTOR
from organizer.library.scan import Stamp
from organizer.system.arrays import unit

BLOCK = 1000
HOME = (52.52, 13.4)


def invented_facts(number):
    """Fifteen photos in a day, and of every hundred days ten on a trip. A third of the photos have no position."""
    day, chance = number // 15 % 9000, Random(number)
    time = datetime(2001, 1, 1, 9) + timedelta(days=day - day % 3, seconds=chance.randrange(40_000))
    trip = Random(day // 100)
    north, east = (trip.uniform(38, 50), trip.uniform(-5, 25)) if day % 100 < 10 else HOME
    position = (north + chance.gauss(0, 0.05), east + chance.gauss(0, 0.05)) if number % 3 else None
    people = [f"Person {name}" for name in chance.sample("ABCDEFGH", chance.randrange(3))]
    return Facts([time.isoformat()], position=position, camera="Maker One", rating=chance.randrange(6), people=people)


def grow(site, real, count, pictures=()):
    """Add photos to the site's library and catalog, as if they had been indexed. Files are empty, or links."""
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
                path = os.fsencode(f"{folder}/IMG_{number:07}.jpg")
                if pictures:
                    os.symlink(pictures[number % len(pictures)], path)
                else:
                    os.mknod(path, 0o644)
                hashes = {"digest": random.bytes(32), "fingerprint": random.bytes(16), "layout": random.bytes(64)}
                palette, tone, packed = real_rows[seed]
                facts = invented_facts(number)
                rows["photos"].append(
                    hashes
                    | {"id": number, "path": path, "kind": "image", "palette": palette, "tone": tone}
                    | {"own_time": facts.own_time, "width": 4000, "height": 3000}
                )
                rows["own_metadata"].append({"photo_id": number, "packed": packed, "facts": facts.pack()})
                stamp = Stamp.of(os.stat(path))._asdict()
                rows["files"].append(stamp | {"path": path, "stem": formats.stem(path), "photo_id": number})
                rows["vectors"].append({"photo_id": number, "model": model, "vector": vector.tobytes()})
            with database.writing():
                for table, each in rows.items():
                    database.put(table, each)
                database.note_undescribed(numbers)
                Outdated(database).mark(numbers, Need.CLASSIFYING)
        database.state.model = database.state.embedding_model = model


def grow_rclip(database, folder, count):
    random = np.random.default_rng(0)
    rows = ((f"{folder}/{n}.jpg", unit(random.standard_normal(512, np.float32)).tobytes()) for n in range(count))
    with sqlite3.connect(database) as connection:
        connection.executemany("INSERT INTO images (filepath, modified_at, size, vector) VALUES (?, 0, 0, ?)", rows)
