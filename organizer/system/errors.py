"""Failures that we expect. The command line prints these as one message, with no traceback."""

import difflib
import sqlite3
from collections.abc import Iterable


class OrganizerError(Exception):
    """The message names the cause and, where there is one, the remedy."""

    exit_status = 1


class UsageError(OrganizerError):
    """A mistake in a command or in the configuration."""

    exit_status = 2


EXPECTED = (OrganizerError, OSError, sqlite3.Error)


def describe(error: BaseException) -> str:
    """One line about an expected failure."""
    if isinstance(error, OSError) and error.strerror:
        path = error.filename2 or error.filename
        return f"{error.strerror}: {path}" if path else error.strerror
    if isinstance(error, sqlite3.OperationalError):
        return f"The catalog cannot be used: {error}. Check that the data folder's disk has room."
    if isinstance(error, sqlite3.Error):
        return f"The catalog is damaged: {error}. Run `organizer doctor`."
    return str(error) or type(error).__name__


def unknown(kind: str, name: str, known: Iterable[str]) -> UsageError:
    """An error that suggests the nearest valid name and lists them all."""
    choices = list(known)
    nearest = difflib.get_close_matches(name.casefold(), choices, n=1, cutoff=0.5)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    return UsageError(f"Unknown {kind} '{name}'.{hint} Known: {', '.join(choices)}.")
