"""List the photos whose albums are out of date, and index the ways in which a large library is listed."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "outdated",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("photo_id", sa.Integer(), sa.ForeignKey("photos.id"), nullable=False),
        sa.Column("need", sa.Integer(), nullable=False),
        sa.UniqueConstraint("photo_id", "need"),
        sqlite_autoincrement=True,
    )
    op.add_column("albums", sa.Column("is_verified", sa.Boolean(), nullable=False, server_default="1"))
    # With no record of an earlier regroup, the next one covers the whole library.
    op.execute("DELETE FROM state WHERE key IN ('regrouped_from', 'album_sizes', 'albums_requested_at', 'advice')")
    # The Faiss file gets padded rows, and so is built again.
    op.execute("DELETE FROM state WHERE key = 'index_file'")
    op.create_index("ix_photos_hidden", "photos", ["id"], sqlite_where=sa.text("path IS NULL"))
    op.create_index("ix_photos_videos", "photos", ["id"], sqlite_where=sa.text("kind = 'video'"))
    op.create_index("ix_photos_shown", "photos", ["id"], sqlite_where=sa.text("path IS NOT NULL"))
    op.create_index(
        "ix_photos_timeline", "photos", [sa.text("taken DESC"), "path"], sqlite_where=sa.text("path IS NOT NULL")
    )
