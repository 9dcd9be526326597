"""Add each photo's tone statistics. `jobs.measuring` fills them in from the files afterwards."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("photos", sa.Column("tone", sa.LargeBinary(), nullable=True))
    op.create_index("ix_photos_unmeasured", "photos", ["id"], sqlite_where=sa.text("tone IS NULL"))
