"""Keep what files and their sidecars say about each photo, and index its words."""

import sqlalchemy as sa
from alembic import op

from organizer.library.formats import stem

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    for name in ("own_time", "camera", "lens", "rating", "people", "keyword", "event"):
        op.add_column("photos", sa.Column(name, sa.Text()))
    for name in ("width", "height"):
        op.add_column("photos", sa.Column(name, sa.Integer()))
    for table in ("own_metadata", "sidecars"):
        op.add_column(table, sa.Column("facts", sa.LargeBinary()))
    # `jobs.measuring` reads the metadata of every photo that has no tone. Until then its date and place stay.
    op.execute("UPDATE photos SET own_time = taken, tone = NULL")

    op.create_table(
        "undescribed",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("photo_id", sa.Integer(), sa.ForeignKey("photos.id"), nullable=False, unique=True),
        sqlite_autoincrement=True,
    )
    op.execute("INSERT INTO undescribed (photo_id) SELECT id FROM photos WHERE path IS NOT NULL")
    op.execute(
        "CREATE VIRTUAL TABLE words USING fts5(names, date, texts, folders, files, tokenize = ascii, columnsize = 0)"
    )
    op.create_table(
        "compared",
        sa.Column("one", sa.LargeBinary(), primary_key=True),
        sa.Column("other", sa.LargeBinary(), primary_key=True),
        sa.Column("is_copy", sa.Boolean(), nullable=False),
        sqlite_with_rowid=False,
    )

    connection = op.get_bind()
    files = connection.execute(sa.text("SELECT path, stem FROM files")).all()
    if changed := [{"path": path, "stem": stem(path)} for path, old in files if stem(path) != old]:
        connection.execute(sa.text("UPDATE files SET stem = :stem WHERE path = :path"), changed)
