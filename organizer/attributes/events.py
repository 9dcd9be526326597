"""Groups photos into events, by the gaps between their times and by their distance from home.

A trip is a run of photos away from home, with the photos of the same days that have no position.
Of the rest, a day with many photos is an event, and so is a run of such days of which no position is known.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from organizer.system.arrays import Floats, Ints, Mask

HOUR = 1 / 24
NIGHT = 4 * HOUR
"""Times are in days. A day is taken to begin at this hour, so that an evening stays in one piece."""
MONTH = 30.44

HOME_KM, FAR_KM = 40, 300
HOME_CANDIDATES = 60
HOME_MONTHS = 5
"""Home is judged on this many months to either side, because people move. A yearly holiday falls into them once."""
VISITS_TO_HOME, DAYS_TO_HOME, VISIT_GAP = 3, 25, 3
"""Home has photos from so many separate occasions, or on so many days. A favourite holiday place has neither."""
LONGEST_LEG_KM = 1500
"""Where home is not known, a jump of this length may be the flight from it."""
MONTHS_TO_SECOND_HOME = 4

TRIP_GAP, FAR_TRIP_GAP, BRIDGED_TRIP_GAP = 3.2, 8, 21
"""The longest time between two photos of one trip: anywhere, far from home, and with photos on the days between."""
OVERNIGHT = 36 * HOUR
TRAVELLING = 18 * HOUR
"""A photo with no position joins a trip that is this near in time, unless a photo at home is nearer."""
FEWEST_IN_TRIP, FEWEST_IN_DAY = 4, 8
FEWEST_ON_HOLIDAY, SHORTEST_HOLIDAY = 3, 3
"""Days with only so many photos count too, if they adjoin a trip or there are so many days in a row."""
USUAL_DAYS, USUAL_FACTOR = 45, 2
"""For someone who takes photos every day, an event needs this multiple of the median over so many days around it."""
BURST = 10 / 86_400
"""Frames that follow each other within this time count as one photo."""


class Event(NamedTuple):
    rows: Ints
    """In order of time."""
    is_trip: bool


def find(times: Floats, points: Floats, is_timed: Mask) -> list[Event]:
    """`times` (N,) are local, and in order. `points` (N, 3) are in kilometres, and NaN where they are not known.

    `is_timed` is False where only the day is known.
    """
    if not len(times):
        return []
    days = np.floor(times - NIGHT).astype(np.int64)
    is_located, from_home = ~np.isnan(points[:, 0]), _distances_from_home(days, points)
    is_home = is_located & (from_home <= HOME_KM)
    counts = ~is_timed | (np.diff(times, prepend=-np.inf) >= BURST)
    is_free, events = np.ones(len(times), bool), []

    busy_without_position = {*_busy_days(days[counts & ~is_located], FEWEST_ON_HOLIDAY).tolist()} - {
        *days[is_home].tolist()
    }
    for first, last in _trips(times, points, from_home, is_located):
        start, end = _widen(first, last, times, days, is_located, busy_without_position)
        rows = start + np.flatnonzero(is_free[start : end + 1] & ~is_home[start : end + 1])
        if len(rows) >= FEWEST_IN_TRIP:
            events.append(Event(rows, is_trip=True))
            is_free[rows] = False

    for run in _busy_runs(days[counts & is_free], np.unique(days[is_home])):
        start, end = np.searchsorted(days, [run[0], run[-1] + 1])
        events.append(Event(start + np.flatnonzero(is_free[start:end]), is_trip=False))
    return events


def _busy_runs(days: Ints, at_home: Ints) -> Iterator[Ints]:
    """Busy days with no sign of home, and at most one quiet day between them, are a holiday without GPS."""

    def runs(some: Ints) -> list[Ints]:
        home_between = np.searchsorted(at_home, some[1:], "right") > np.searchsorted(at_home, some[:-1])
        return np.split(some, np.flatnonzero((np.diff(some) > 2) | home_between) + 1) if len(some) else []

    busy = _busy_days(days, FEWEST_IN_DAY)
    for run in runs(_busy_days(days, FEWEST_ON_HOLIDAY)):
        yield from [run] if len(run) >= SHORTEST_HOLIDAY else runs(run[np.isin(run, busy)])


def _busy_days(days: Ints, fewest: int) -> Ints:
    """Of the days of some photos, in order, those that have unusually many."""
    if not len(days):
        return days
    per_day = np.bincount(days - days[0])
    around = sliding_window_view(np.pad(per_day, USUAL_DAYS), 2 * USUAL_DAYS + 1)
    full = np.flatnonzero(per_day >= fewest)
    busy: Ints = days[0] + full[per_day[full] >= USUAL_FACTOR * np.median(around[full], axis=1)]
    return busy


def _distances_from_home(days: Ints, points: Floats) -> Floats:
    """Home is where photos are taken in the most months. A place with half as many, such as a cottage, is home too.

    Where there is no home, as in a library of holidays, every distance is infinite.
    """
    distances, located = np.full(len(days), np.inf), np.flatnonzero(~np.isnan(points[:, 0]))
    if not len(located):
        return distances
    # One photo for each day and neighbourhood is enough to tell where somebody lives.
    sample = located[np.unique((days[located] << 35) + _cells(points[located]), return_index=True)[1]]
    centres, areas = _areas(points[sample])
    months = ((days - days[0]) // MONTH).astype(np.int64)
    is_home = _homes(areas[areas >= 0], days[sample][areas >= 0], months[sample][areas >= 0], int(months[-1]) + 1)
    if not len(settled := np.flatnonzero(is_home.any(0))):
        return distances
    # A time with too few photos to tell has the home of the nearest time that has enough.
    is_home = is_home[:, settled[np.abs(np.arange(is_home.shape[1])[:, None] - settled).argmin(1)]]
    for area in np.flatnonzero(is_home.any(1)).tolist():
        rows = located[is_home[area, months[located]]]
        distances[rows] = np.minimum(distances[rows], np.linalg.norm(points[rows] - centres[area], axis=1))
    return distances


def _areas(points: Floats) -> tuple[Floats, Ints]:
    """The centres (A, 3) of the most photographed areas, and each point's area, or -1."""
    _, first, sizes = np.unique(_cells(points), return_index=True, return_counts=True)
    centres, areas = list[Floats](), np.full(len(points), -1)
    for row in first[np.argsort(-sizes, kind="stable")]:
        if areas[row] < 0 and len(centres) < HOME_CANDIDATES:
            areas[(areas < 0) & (np.linalg.norm(points - points[row], axis=1) <= HOME_KM)] = len(centres)
            centres.append(points[row])
    return np.array(centres), areas


def _cells(points: Floats) -> Ints:
    """A number for each cube of 10 km."""
    cells: Ints = (points // 10).astype(np.int64) @ np.array([1, 1 << 11, 1 << 22])
    return cells


def _homes(areas: Ints, days: Ints, months: Ints, month_count: int) -> Mask:
    """Whether each area is home in each month (A, M), from some photos' areas, days and months."""
    # Each area's days in order, each once.
    _, distinct = np.unique((areas << 32) + days - days.min(), return_index=True)
    areas, days, months = areas[distinct], days[distinct], months[distinct]
    begins_visit = (np.diff(areas, prepend=-1) > 0) | (np.diff(days, prepend=days[0]) > VISIT_GAP)
    day_counts, visits = np.zeros((2, areas.max() + 1, month_count + 2 * HOME_MONTHS), np.int64)
    np.add.at(day_counts, (areas, months + HOME_MONTHS), 1)
    np.add.at(visits, (areas, months + HOME_MONTHS), begins_visit)

    def around(by_month: Ints | Mask) -> Ints:
        sums: Ints = sliding_window_view(by_month, 2 * HOME_MONTHS + 1, axis=1).sum(-1)
        return sums

    is_regular = (around(visits) >= VISITS_TO_HOME) | (around(day_counts) >= DAYS_TO_HOME)
    present = around(day_counts > 0) * is_regular
    is_main = np.arange(len(present))[:, None] == present.argmax(0)
    is_second = (2 * present >= present.max(0)) & (present >= MONTHS_TO_SECOND_HOME)
    is_home: Mask = (is_main & (present > 0)) | is_second
    return is_home


def _trips(times: Floats, points: Floats, from_home: Floats, is_located: Mask) -> list[tuple[int, int]]:
    """The first and last row of each run of photos away from home."""
    if not len(away := np.flatnonzero(is_located & (from_home > HOME_KM))):
        return []
    before, after = away[:-1], away[1:]
    gap, apart = times[after] - times[before], np.linalg.norm(points[after] - points[before], axis=1)
    nearer_end = np.minimum(from_home[before], from_home[after])
    stayed_far = (nearer_end > FAR_KM) & (apart < np.minimum(nearer_end / 2, 5 * FAR_KM))

    def any_between(marked: Mask) -> Mask:
        total = np.cumsum(marked)
        found: Mask = total[after] > total[before]
        return found

    was_home = any_between(is_located & (from_home <= HOME_KM))
    has_pause = any_between(np.diff(times, prepend=times[0]) > TRIP_GAP)
    continues = ~was_home & (gap <= np.where(stayed_far, np.where(has_pause, FAR_TRIP_GAP, BRIDGED_TRIP_GAP), TRIP_GAP))
    # A photo at home in the midst of a stay elsewhere is somebody else's.
    continues |= (gap <= OVERNIGHT) & ((nearer_end > FAR_KM) | (apart < nearer_end / 2))
    continues &= np.isfinite(nearer_end) | (apart < LONGEST_LEG_KM)
    return [(int(run[0]), int(run[-1])) for run in np.split(away, np.flatnonzero(~continues) + 1)]


def _widen(first: int, last: int, times: Floats, days: Ints, is_located: Mask, busy: set[int]) -> tuple[int, int]:
    """Take in the photos without a position at either end of a trip."""

    def reach(end: int, step: int) -> int:
        last_day = int(days[end])
        while last_day + step in busy:
            last_day += step
        row = end
        while 0 <= (further := row + step) < len(times):
            if is_located[further]:
                # Those between the trip and this photo go to whichever is nearer in time.
                middle = (times[end] + times[further]) / 2
                while row != end and (times[row] - middle) * step > 0 and days[row] not in busy:
                    row -= step
                break
            if abs(times[further] - times[end]) > TRAVELLING and (days[further] - last_day) * step > 0:
                break
            row = further
        return row

    return reach(first, -1), reach(last, 1)
