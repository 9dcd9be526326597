"""What darktable's own catalog says about the photos on this machine. It is only ever read."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

import platformdirs

from organizer.system.errors import OrganizerError

SANDBOXED_FOLDERS = (
    "~/.var/app/org.darktable.Darktable/config/darktable",
    "~/snap/darktable/current/.config/darktable",
)
EDITED = """SELECT CAST(folder || '/' || filename AS BLOB) FROM images JOIN film_rolls ON film_rolls.id = film_id
    WHERE EXISTS (SELECT 1 FROM history WHERE imgid = images.id)"""


def edited_photos() -> set[str]:
    """The real paths of the files for which darktable holds an edit history."""
    edited: set[str] = set()
    for folder in (platformdirs.user_config_dir("darktable"), *SANDBOXED_FOLDERS):
        for library in Path(folder).expanduser().glob("library*.db"):
            try:
                with closing(sqlite3.connect(f"{library.as_uri()}?mode=ro", uri=True, timeout=30)) as connection:
                    edited |= {os.path.realpath(os.fsdecode(path)) for (path,) in connection.execute(EDITED)}
            except sqlite3.Error as error:
                raise OrganizerError(f"darktable's library {library} cannot be read ({error})") from None
    return edited
