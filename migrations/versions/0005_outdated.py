"""List the photos whose albums are out of date, so that a regroup need not look at the others."""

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
