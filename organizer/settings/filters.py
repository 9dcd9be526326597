"""Filters as a command or a saved search gives them, such as `country=Italy`, `people!=Anna` and `rating>=4`."""

import math
import operator
import re
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from organizer.settings.values import REJECTED
from organizer.settings.vocabulary import Attributes
from organizer.system.errors import UsageError

COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
ORDERED = {"rating": r"-1|[0-5]", "year": r"\d{4}", "month": r"\d{4}-\d\d"}
"""The attributes that can be compared, each with the form of its values."""
EXAMPLES = {"rating": "4", "year": "2024", "month": "2024-06"}
TERM = re.compile(r"(.*?)(!=|>=|<=|==?|>|<)(.*)", re.DOTALL)


class Condition(NamedTuple):
    name: str
    sign: str
    value: str

    def compares_well(self, value: str) -> bool:
        """For a sign such as `>=`. A photo that has no value passes no comparison."""
        return bool(COMPARISONS[self.sign](_number(value), _number(self.value)))


class Filters(NamedTuple):
    """The `=` conditions on one attribute are alternatives, as are the folders. All else must hold."""

    conditions: list[Condition]
    folders: list[str]
    since: str
    until: str

    def __bool__(self) -> bool:
        return any(self)


def read(
    attributes: Attributes, where: Iterable[str], folders: Iterable[str], since: str | None, until: str | None
) -> Filters:
    filters = Filters([_condition(attributes, term) for term in where], list(folders), _date(since), _date(until))
    if filters.until and filters.since > f"{filters.until}~":
        raise UsageError(f"`since` ({since}) is later than `until` ({until}).")
    return filters


def _condition(attributes: Attributes, term: str) -> Condition:
    # An attribute of the user's own may have a sign in its name.
    wording, sign, value = term.partition("=")
    if not attributes.find(wording) and (match := TERM.fullmatch(term)):
        wording, sign, value = match.groups()
    sign, value = sign.replace("==", "="), value.removeprefix("=").strip()
    if not value:
        raise UsageError(
            f"'{term}' must have the form ATTRIBUTE=VALUE, as in location=beach. "
            "In a shell, put quotes around a comparison: 'rating>=4'."
        )
    name = attributes.resolve(wording)
    is_ordered = name in ORDERED and name in attributes.recorded
    if sign in COMPARISONS and not is_ordered:
        raise UsageError(f"Only {', '.join(ORDERED)} can be compared with {sign}. For {name}, use = or !=.")
    if sign in COMPARISONS and not re.fullmatch(ORDERED[name], value):
        raise UsageError(f"'{value}' is not a {name}. Write it as in {name}{sign}{EXAMPLES[name]}.")
    return Condition(name, sign, attributes.find_value(name, value) or value)


def _number(value: str) -> float:
    digits = "-1" if value == REJECTED else value[:1] + value[1:].replace("-", "")
    return int(digits) if re.fullmatch(r"-?\d+", digits) else math.nan


def _date(given: str | None) -> str:
    if not given:
        return ""
    try:
        if re.fullmatch(r"\d{4}(-\d\d){0,2}", given):
            date.fromisoformat((given + "-01-01")[:10])
            return given
    except ValueError:
        pass
    raise UsageError(f"'{given}' is not a date. Write 2024, 2024-06 or 2024-06-30.")
