"""Opens the catalog's file, creating it or bringing it up to this release's schema."""

import os
from pathlib import Path

from organizer.catalog.database import FILE_NAME, Database
from organizer.system.errors import UsageError
from organizer.system.locks import exclusive

REVISION = "0005"
NETWORK_FILE_SYSTEMS = ("nfs", "cifs", "smb", "afpfs", "9p", "fuse.sshfs", "fuse.rclone", "ceph", "davfs")


def open_database(folder: Path) -> Database:
    if not (folder / FILE_NAME).exists():
        _create(folder)
    database = Database(folder)
    try:
        database.sqlite.executescript("PRAGMA synchronous = NORMAL; PRAGMA cache_size = -64000;")
        if database.revision() != REVISION:
            from organizer.catalog import migrate

            migrate.upgrade(database)
    except BaseException:
        database.sqlite.close()
        raise
    return database


def _create(folder: Path) -> None:
    _refuse_network_storage(folder)
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    with exclusive(folder, "migrating"):
        if not (folder / FILE_NAME).exists():
            # A process that still has a deleted catalog open must not share its log with the new one.
            for ending in ("-wal", "-shm"):
                (folder / f"{FILE_NAME}{ending}").unlink(missing_ok=True)
            (folder / FILE_NAME).touch(0o600)


def _refuse_network_storage(folder: Path) -> None:
    import psutil

    mounts = [mount for mount in psutil.disk_partitions(all=True) if folder.is_relative_to(mount.mountpoint)]
    kind = max(reversed(mounts), key=lambda mount: len(mount.mountpoint)).fstype if mounts else ""
    if kind.startswith(NETWORK_FILE_SYSTEMS):
        raise UsageError(
            f"`data_dir` ({os.fspath(folder)}) is on a network file system ({kind}), where SQLite's "
            "locks are not safe. Choose a folder on a local disk."
        )
