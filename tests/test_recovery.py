import resource
import shutil
import sqlite3

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from organizer.catalog import Catalog, index, migrate, opening, tables
from organizer.library.features import PIXELS
from organizer.system import files
from organizer.system.errors import OrganizerError, UsageError
from tests.endurance import kill_at_random
from tests.workspace import paint


def test_migrations_make_the_tables_in_a_private_folder(tmp_path):
    database = opening.open_database(tmp_path / "data")
    with migrate.transaction(database) as connection:
        # The full-text index is a virtual table, with further tables of SQLite's own.
        plain = {"include_object": lambda _, name, *rest: not (name or "").startswith("words")}
        assert compare_metadata(MigrationContext.configure(connection, opts=plain), tables.metadata) == []
        assert database.revision() == opening.REVISION
        assert database.value("PRAGMA journal_mode") == "wal"
    assert (tmp_path / "data").stat().st_mode & 0o077 == 0


def test_the_catalog_is_backed_up_before_a_migration_and_a_newer_one_is_refused(tmp_path, monkeypatch):
    with Catalog(tmp_path / "data") as catalog:
        catalog.state.changes = 7
    scripts = shutil.copytree(files.bundled("migrations"), tmp_path / "migrations")
    (scripts / "versions/next.py").write_text(
        f"from alembic import op\nrevision, down_revision = 'next', '{opening.REVISION}'\n"
        "def upgrade(): op.execute('DELETE FROM state')\n"
    )
    with monkeypatch.context() as patch:
        patch.setattr(migrate.files, "bundled", lambda _: scripts)
        patch.setattr(opening, "REVISION", "next")
        with Catalog(tmp_path / "data") as catalog:
            assert catalog.state.changes == 0
    backup = sqlite3.connect(tmp_path / f"data/catalog-{opening.REVISION}.sqlite")
    assert backup.execute("SELECT value FROM state WHERE key = 'changes'").fetchone() == ("7",)
    with pytest.raises(OrganizerError, match="newer release"):
        Catalog(tmp_path / "data")


def test_a_data_folder_on_the_network_is_refused(tmp_path, monkeypatch):
    mount = type("Mount", (), {"mountpoint": str(tmp_path), "fstype": "nfs4"})
    monkeypatch.setattr("psutil.disk_partitions", lambda all: [mount])
    with pytest.raises(UsageError, match="network file system"):
        Catalog(tmp_path / "data")


@pytest.mark.parametrize("damage", [None, "missing", "cut", "flipped"])
def test_the_faiss_file_agrees_with_the_catalog_or_is_rebuilt(space, monkeypatch, damage):
    monkeypatch.setattr(index, "WORTH_LOADING", 1)
    paint(space.library / "newer.jpg", "green", 9)
    space.index()
    (path,) = (space.data / "index").iterdir()
    content = path.read_bytes()
    if damage:
        path.unlink()
    if damage in ("cut", "flipped"):
        path.write_bytes(content[:99] if damage == "cut" else content[:999] + bytes(999) + content[1998:])
    model = space.settings.model
    with space.catalog() as catalog:
        ids, stored = catalog.vectors.fetch(model, range(99))
        probes = stored.copy()
        probes[:, PIXELS] = 0
        assert ids[-1] in catalog.index.open(model).nearest(probes[-1:], 1)
        assert catalog.index.is_whole(model) == (damage is None)
        catalog.index.refresh(model, verify=True)
        searched = catalog.index.open(model)
        assert np.allclose(np.concatenate([block for _, block in searched.blocks(ids)]), stored, rtol=1e-3, atol=1e-6)
        assert set(ids[np.argsort(-stored @ probes[0])[:3]]) <= set(searched.nearest(probes[:1], 3))
        assert set(searched.nearest(probes[:1], 3, ids[5:7])) == set(ids[5:7])


def test_doctor_rebuilds_everything_around_the_corrections(space):
    space.run("label", space.library / "red0.jpg", "color=green")
    before = space.links()
    (space.data / "catalog.sqlite").write_bytes(b"garbage" * 999)
    assert "organizer doctor" in space.run("status", status=1).stderr
    assert "damaged" in space.run("doctor").stdout
    assert len(space.links()) == len(before)
    assert "green/red0.jpg" in space.links()
    assert space.corrections() == [("color", "green")]
    assert space.run("doctor").stdout == "All is in order.\n"


def test_an_old_copy_of_the_catalog_gets_the_later_corrections(space):
    space.run("label", space.library / "red0.jpg", "color=green")
    shutil.copy(space.data / "catalog.sqlite", space.root / "old")
    space.run("label", space.library / "red1.jpg", "color=pink")
    space.lose_catalog()
    shutil.copy(space.root / "old", space.data / "catalog.sqlite")
    space.sync()
    assert space.links()[2:] == ["green/red0.jpg", "pink/red1.jpg"]


def test_a_damaged_checkpoint_is_replaced(space):
    space.run("train")
    before = space.links()
    (path,) = (space.data / "models").iterdir()
    path.write_bytes(path.read_bytes()[:5000])
    assert "damaged" in space.run("regroup").stderr
    assert space.links() == before
    assert "damaged" not in space.run("query", space.library / "red0.jpg", "--attr", "color").stderr


def test_a_disk_that_takes_no_more_gives_a_message_and_loses_nothing(space):
    space.add("green0.jpg")
    done = space.run(
        "run", "--once", status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40_000,) * 2)
    )
    assert "disk" in done.stderr
    space.run("run", "--once")
    assert len(space.links()) == 5


def test_kills_lose_nothing(empty):
    assert sum(kill_at_random(empty, rounds=3).values()) >= 2
