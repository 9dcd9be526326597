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


MISSPELT_FROM = 0.75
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
    return UsageError(f"Unknown {kind} '{name}'.{suggestion(name, choices)} Known: {', '.join(choices)}.")


def suggestion(name: str, known: Iterable[str]) -> str:
    """A question that begins with a space, if the name looks like a slip for a known one. Mere likeness misleads."""
    spellings = {each.casefold(): each for each in known}
    nearest = difflib.get_close_matches(name.casefold(), spellings, n=1, cutoff=MISSPELT_FROM)
    return f" Did you mean '{spellings[nearest[0]]}'?" if nearest else ""
