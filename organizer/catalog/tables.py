"""The catalog's tables. A change here needs a revision in `migrations/versions`.

Library paths are bytes, because a file name need not be valid text.
"""

from sqlalchemy import (
    Boolean,
    Column,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

metadata = MetaData()

state = Table(
    "state",
    metadata,
    Column("key", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

# One row for each distinct picture. Rows outlive their files, so a photo that returns is known at once.
photos = Table(
    "photos",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("digest", LargeBinary, nullable=False, unique=True),  # of the file's bytes
    Column("fingerprint", LargeBinary, nullable=False, index=True),  # of its pixels
    Column("path", LargeBinary),  # the file that albums and results show, or null for none
    Column("kind", Text),
    Column("taken", Text),  # this and the next four are part of its description, as are `camera` to `keyword`
    Column("latitude", Float),
    Column("longitude", Float),
    Column("place", Text),
    Column("country", Text),
    Column("palette", LargeBinary),
    Column("layout", LargeBinary),  # 8 x 8 grey pixels
    Column("tone", LargeBinary),  # null until a photo from an earlier revision has been measured
    Column("own_time", Text),  # the time inside the file, by which pairs and edits are recognised
    Column("camera", Text),
    Column("lens", Text),
    Column("rating", Text),
    Column("people", Text),  # several, as `settings.values` joins them
    Column("keyword", Text),
    Column("event", Text),
    Column("width", Integer),
    Column("height", Integer),
)
Index("ix_photos_unmeasured", photos.c.id, sqlite_where=photos.c.tone.is_(None))
Index("ix_photos_hidden", photos.c.id, sqlite_where=photos.c.path.is_(None))
Index("ix_photos_videos", photos.c.id, sqlite_where=photos.c.kind == "video")
Index("ix_photos_shown", photos.c.id, sqlite_where=photos.c.path.is_not(None))
Index("ix_photos_timeline", photos.c.taken.desc(), photos.c.path, sqlite_where=photos.c.path.is_not(None))

# What a new sidecar must repeat of the metadata inside a photo. It is large, so it has a table of its own.
own_metadata = Table(
    "own_metadata",
    metadata,
    Column("photo_id", ForeignKey("photos.id"), primary_key=True),
    Column("packed", LargeBinary, nullable=False),
    Column("facts", LargeBinary),  # the part that we use ourselves: `facts.Facts.pack`
)

# The photos whose description must be worked out again. Ids only grow, so a mark made meanwhile is not lost.
undescribed = Table(
    "undescribed",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("photo_id", ForeignKey("photos.id"), nullable=False, unique=True),
    sqlite_autoincrement=True,
)

# An FTS5 table, whose row ids are those of the photos. `words.py` explains it.
words = Table(
    "words",
    metadata,
    Column("rowid", Integer),
    *(Column(name, Text) for name in ("names", "date", "texts", "folders", "files")),
)

# Pairs of digests whose pictures `duplicates` has compared.
compared = Table(
    "compared",
    metadata,
    Column("one", LargeBinary, primary_key=True),
    Column("other", LargeBinary, primary_key=True),
    Column("is_copy", Boolean, nullable=False),
    sqlite_with_rowid=False,
)

# The hashes that a photo had before it was edited.
versions = Table(
    "versions",
    metadata,
    Column("photo_id", ForeignKey("photos.id"), primary_key=True),
    Column("digest", LargeBinary, primary_key=True, index=True),
    Column("fingerprint", LargeBinary, nullable=False, index=True),
    sqlite_with_rowid=False,
)

# The photos that a path has held. A file that appears there may be an edit of one of them.
predecessors = Table(
    "predecessors",
    metadata,
    Column("path", LargeBinary, primary_key=True),
    Column("photo_id", ForeignKey("photos.id"), primary_key=True, index=True),
    sqlite_with_rowid=False,
)

files = Table(
    "files",
    metadata,
    Column("path", LargeBinary, primary_key=True),
    Column("stem", LargeBinary, nullable=False, index=True),  # `formats.stem`
    Column("size", Integer, nullable=False),
    Column("mtime_ns", Integer, nullable=False),
    Column("inode", Integer, nullable=False),
    Column("photo_id", ForeignKey("photos.id"), index=True),
    Column("queued", Integer),  # when it began to wait for indexing, or null
    Column("error", Text),
    Column("ctime_ns", Integer, nullable=False, server_default="0"),
    sqlite_with_rowid=False,
)
Index("ix_files_queued", files.c.queued, sqlite_where=files.c.queued.is_not(None))
Index("ix_files_error", files.c.error, sqlite_where=files.c.error.is_not(None))

folders = Table(
    "folders",
    metadata,
    Column("path", LargeBinary, primary_key=True),
    Column("inode", Integer, nullable=False),
    Column("is_mount", Boolean, nullable=False),
    Column("target", LargeBinary),  # the real path, if the folder is a symbolic link
)

# Every XMP and JSON file in the library, whoever wrote it.
sidecars = Table(
    "sidecars",
    metadata,
    Column("path", LargeBinary, primary_key=True),
    Column("size", Integer, nullable=False),
    Column("mtime_ns", Integer, nullable=False),
    Column("ctime_ns", Integer, nullable=False),
    Column("facts", LargeBinary),  # null until it has been read
    sqlite_with_rowid=False,
)

# The originals whose sidecar has our tags, or was refused them.
tagged = Table(
    "tagged",
    metadata,
    Column("path", LargeBinary, primary_key=True),
    Column("photo_id", ForeignKey("photos.id"), nullable=False, index=True),
    Column("additions", Text, nullable=False),  # JSON: `sidecars.Additions`
    Column("kept", Text),
    sqlite_with_rowid=False,
)
Index("ix_tagged_kept", tagged.c.kept, sqlite_where=tagged.c.kept.is_not(None))

# Ids only grow, so the rows that the Faiss file lacks are those after its last.
vectors = Table(
    "vectors",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("photo_id", ForeignKey("photos.id"), nullable=False),
    Column("model", Text, nullable=False),
    Column("vector", LargeBinary, nullable=False),
    Index("ix_vectors_photo", "photo_id", "model", unique=True),
    sqlite_autoincrement=True,
)

# The latest row for a photo and attribute holds, so undoing it restores the one before.
corrections = Table(
    "corrections",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("batch", Integer, nullable=False),
    Column("photo_id", ForeignKey("photos.id"), nullable=False, index=True),
    Column("attribute", Text, nullable=False),
    Column("value", Text, nullable=False),
    Column("made", Text, nullable=False),
    Column("source", Text, nullable=False),
    sqlite_autoincrement=True,
)

labels = Table(
    "labels",
    metadata,
    Column("checkpoint", Integer, primary_key=True),
    Column("photo_id", ForeignKey("photos.id"), primary_key=True),
    Column("attribute", Text, primary_key=True),
    Column("path", LargeBinary, nullable=False),
    Column("acceptable", Text, nullable=False),  # JSON: the values, best first
    sqlite_with_rowid=False,
)

assignments = Table(
    "assignments",
    metadata,
    Column("attribute", Text, primary_key=True),
    Column("photo_id", ForeignKey("photos.id"), primary_key=True),
    Column("value", Text, nullable=False),
    Column("confidence", Float, nullable=False),
    Index("ix_assignments_album", "attribute", "value", "confidence"),
    sqlite_with_rowid=False,
)

# The photos whose albums may be out of date; `outdated.py` explains it.
outdated = Table(
    "outdated",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("photo_id", ForeignKey("photos.id"), nullable=False),
    Column("need", Integer, nullable=False),
    UniqueConstraint("photo_id", "need"),
    sqlite_autoincrement=True,
)

# The next two let an undo put photos back; `undo.py` explains them.
displaced = Table(
    "displaced",
    metadata,
    Column("attribute", Text, primary_key=True),
    Column("photo_id", ForeignKey("photos.id"), primary_key=True),
    Column("batch", Integer, primary_key=True, index=True),
    Column("value", Text, nullable=False),
    Column("confidence", Float, nullable=False),
    sqlite_with_rowid=False,
)

restored = Table(
    "restored",
    metadata,
    Column("attribute", Text, primary_key=True),
    Column("photo_id", ForeignKey("photos.id"), primary_key=True, index=True),
    Column("value", Text, nullable=False),
    Column("last_batch", Integer, nullable=False),
    sqlite_with_rowid=False,
)

# The next three are the ledger of the album tree; `ledger.py` explains them.
entries = Table(
    "entries",
    metadata,
    Column("photo_id", ForeignKey("photos.id"), primary_key=True),
    Column("folder", Text, primary_key=True),
    Column("name", LargeBinary, primary_key=True),
    Column("mode", Text, nullable=False),
    Column("proof", LargeBinary, nullable=False),
    Column("identity", Text),
    Column("kept", Text),
    Index("ix_entries_folder", "folder", "name"),
    sqlite_with_rowid=False,
)
Index("ix_entries_kept", entries.c.kept, sqlite_where=entries.c.kept.is_not(None))

settled = Table(
    "settled",
    metadata,
    Column("photo_id", ForeignKey("photos.id"), primary_key=True),
    Column("signature", Integer, nullable=False),
)

albums = Table(
    "albums",
    metadata,
    Column("folder", Text, primary_key=True),
    Column("meaning", Text, nullable=False),  # JSON: the value of each attribute that it stands for
    Column("inode", Integer),
    Column("ctime_ns", Integer),
    Column("is_verified", Boolean, nullable=False, server_default="1"),
)
