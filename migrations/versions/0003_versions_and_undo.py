"""Remember earlier versions of photos, sidecars and what corrections displaced, and give the state its types."""

import json
import os

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

KEPT_STATE = (
    *("id", "changes", "configured_roots", "offline", "prefer", "model", "embedding_model", "devices", "last_batch"),
    *("checkpoints", "last_checkpoint", "last_training", "classified", "last_regroup", "album_sizes", "tree"),
    "generation",
)


def upgrade() -> None:
    _add_photo_history()
    _add_sidecars()
    _add_undo()
    _move_labels_out_of_state()
    op.execute("UPDATE state SET key = 'classified' WHERE key = 'filed'")
    state = sa.table("state", sa.column("key"))
    op.execute(state.delete().where(state.c.key.not_in(KEPT_STATE)))
    op.add_column("folders", sa.Column("target", sa.LargeBinary()))
    op.execute("ALTER TABLE albums RENAME COLUMN mtime_ns TO ctime_ns")
    op.execute("UPDATE albums SET ctime_ns = NULL")


def _photo_id(*, primary_key: bool = True) -> sa.Column[int]:
    return sa.Column("photo_id", sa.Integer(), sa.ForeignKey("photos.id"), primary_key=primary_key, nullable=False)


def _add_photo_history() -> None:
    # No file has this change time, so the next scan has every file's bytes checked. That finds the edits which
    # kept size and modification time, parts files that were taken for one photo, and retries those that failed.
    op.add_column("files", sa.Column("ctime_ns", sa.Integer(), nullable=False, server_default="0"))
    op.create_table(
        "versions",
        _photo_id(),
        sa.Column("digest", sa.LargeBinary(), primary_key=True, index=True),
        sa.Column("fingerprint", sa.LargeBinary(), nullable=False, index=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "predecessors", sa.Column("path", sa.LargeBinary(), primary_key=True), _photo_id(), sqlite_with_rowid=False
    )
    op.create_index("ix_predecessors_photo_id", "predecessors", ["photo_id"])


def _add_sidecars() -> None:
    # `jobs.measuring` reads the metadata of every photo that has no tone.
    op.create_table("own_metadata", _photo_id(), sa.Column("packed", sa.LargeBinary(), nullable=False))
    op.execute("UPDATE photos SET tone = NULL WHERE tone IS NOT NULL")
    op.execute("ALTER TABLE photos DROP COLUMN keywords")
    op.create_table(
        "sidecars",
        sa.Column("path", sa.LargeBinary(), primary_key=True),
        *(sa.Column(name, sa.Integer(), nullable=False) for name in ("size", "mtime_ns", "ctime_ns")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "tagged",
        sa.Column("path", sa.LargeBinary(), primary_key=True),
        _photo_id(primary_key=False),
        sa.Column("additions", sa.Text(), nullable=False),
        sa.Column("kept", sa.Text()),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_tagged_photo_id", "tagged", ["photo_id"])
    op.create_index("ix_tagged_kept", "tagged", ["kept"], sqlite_where=sa.text("kept IS NOT NULL"))
    op.execute("INSERT OR REPLACE INTO tagged SELECT name, photo_id, '{}', kept FROM entries WHERE folder = ''")
    op.execute("DELETE FROM entries WHERE folder = ''")
    op.execute("DELETE FROM settled")


def _add_undo() -> None:
    op.drop_index("ix_filings_album")
    op.rename_table("filings", "assignments")
    op.create_index("ix_assignments_album", "assignments", ["attribute", "value", "confidence"])
    op.create_table(
        "displaced",
        sa.Column("attribute", sa.Text(), primary_key=True),
        _photo_id(),
        sa.Column("batch", sa.Integer(), primary_key=True, index=True),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("confidence", sa.Float(), nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "restored",
        sa.Column("attribute", sa.Text(), primary_key=True),
        _photo_id(),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("last_batch", sa.Integer(), nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_restored_photo_id", "restored", ["photo_id"])


def _move_labels_out_of_state() -> None:
    labels = op.create_table(
        "labels",
        sa.Column("checkpoint", sa.Integer(), primary_key=True),
        _photo_id(),
        sa.Column("attribute", sa.Text(), primary_key=True),
        sa.Column("path", sa.LargeBinary(), nullable=False),
        sa.Column("acceptable", sa.Text(), nullable=False),
        sqlite_with_rowid=False,
    )
    stored = op.get_bind().execute(sa.text("SELECT key, value FROM state WHERE key LIKE 'labels/%'")).all()
    for key, value in stored:
        rows = {
            (photo_id, attribute): {
                "checkpoint": int(key.removeprefix("labels/")),
                "photo_id": photo_id,
                "attribute": attribute,
                "path": os.fsencode(path),
                "acceptable": json.dumps([told] if isinstance(told, str) else told),
            }
            for photo_id, path, attribute, told in json.loads(value)
        }
        op.bulk_insert(labels, list(rows.values()))
