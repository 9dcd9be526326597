"""`clusters: N`: finds groups in an attribute's transformed space, and gives each a name that fits most of it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import msgspec
import numpy as np

from organizer.attributes import clustering
from organizer.attributes.likeness import FIT_FLOOR
from organizer.attributes.transform import Scores
from organizer.settings.schema import UNSORTED
from organizer.system.arrays import Floats, Ints, Mask, unit

NUANCE = 0.25
"""The weight of the differences among photos that share a value, by which a large value is split."""
TRIES = 8
STAY_MARGIN = 0.02
MAX_NAMED_VALUES = 4
NAMED_SHARE, STILL_FITS_SHARE = 0.75, 0.5
"""How much of its group a name must fit when it is given, and in order to be kept."""
DETAIL_SAMPLE = 300

Details = Callable[[Ints], Mapping[str, Mask]]
"""For some of the photos, by row: words from other attributes, and whether each is true of each photo."""


class Name(msgspec.Struct, frozen=True):
    values: tuple[str, ...]
    detail: str = ""
    """What sets the group apart from others with the same values: a word such as "dog", or a number."""

    def __str__(self) -> str:
        return ", ".join(self.values) + (f" ({self.detail})" if self.detail else "")


def find(
    scores: Scores, values: Sequence[str], count: int, previous: Sequence[Name | None], details: Details
) -> list[Name | None]:
    """Each photo's group, or None. `values` has each photo's own value, and `previous` its group so far."""
    result = np.full(len(values), None)
    own, before = np.array(values, object), np.fromiter(previous, object, len(previous))
    if not len(rows := np.flatnonzero(own != UNSORTED)):
        return list(result)
    groups, kept = _cluster(_points(scores.take(rows)), count, before[rows])
    members = {group: rows[groups == group] for group in np.unique(groups).tolist()}
    for group, name in _name(members, own, kept, details).items():
        # A few values cannot cover a very mixed group, whose other photos are then left out.
        is_named = np.isin(own[members[group]], name.values)
        result[members[group][is_named | (is_named.mean() >= NAMED_SHARE)]] = name
    return list(result)


def _points(scores: Scores) -> Floats:
    fit = scores.fit.clip(FIT_FLOOR)
    return unit(np.hstack([clustering.on_sphere(scores), NUANCE * (fit - fit.mean(0)) / np.sqrt(fit.shape[1])]))


def _cluster(points: Floats, count: int, previous: np.ndarray) -> tuple[Ints, list[Name]]:
    """Each point's group, and the names of the first groups, which continue earlier ones."""
    sample = points[:: len(points) // clustering.SAMPLE + 1]
    kept = [name for name, _ in Counter(previous).most_common() if name][:count]
    if not kept:
        tries = (clustering.kmeans(sample, min(count, len(sample)), seed=seed) for seed in range(TRIES))
        return (points @ max(tries, key=lambda centres: (sample @ centres.T).max(1).sum()).T).argmax(1), []
    starts = [unit(points[previous == name].mean(0)) for name in kept]
    while len(starts) < min(count, len(sample)):  # The library had too few photos for every group.
        starts.append(sample[(sample @ np.transpose(starts)).max(1).argmin()])
    cosines = points @ clustering.anchored(sample, np.array(starts)).T
    for group, name in enumerate(kept):
        cosines[previous == name, group] += STAY_MARGIN
    return cosines.argmax(1), kept


def _name(members: dict[int, Ints], own: np.ndarray, kept: list[Name], details: Details) -> dict[int, Name]:
    def detail_shares(group: int) -> dict[str, float]:
        sample = members[group][:: len(members[group]) // DETAIL_SAMPLE + 1]
        return {word: float(holds.mean()) for word, holds in details(sample).items()}

    def still_fits(group: int, name: Name) -> bool:
        has_values = np.isin(own[members[group]], name.values).mean() > STILL_FITS_SHARE
        is_plain = not name.detail or name.detail.isdigit()
        return bool(has_values and (is_plain or detail_shares(group).get(name.detail, 0) > STILL_FITS_SHARE))

    names = {group: name for group, name in enumerate(kept) if group in members and still_fits(group, name)}
    values = {
        group: names[group].values if group in names else _main_values(own[rows]) for group, rows in members.items()
    }
    for group in sorted(members.keys() - names.keys(), key=lambda group: -len(members[group])):
        options = [Name(values[group])]
        if twins := [other for other in members if other != group and set(values[other]) == set(values[group])]:
            ours, theirs = detail_shares(group), [detail_shares(twin) for twin in twins]
            leads = {word: share - np.mean([each[word] for each in theirs]) for word, share in ours.items()}
            telling = [
                word for word in leads if ours[word] >= 0.65 and leads[word] >= 0.3 and word not in values[group]
            ]
            options[:0] = [Name(values[group], word) for word in sorted(telling, key=lambda word: -leads[word])]
            options += [Name(values[group], str(number)) for number in range(2, len(twins) + 2)]
        names[group] = next(name for name in options if name not in names.values())
    return names


def _main_values(values: np.ndarray) -> tuple[str, ...]:
    """The fewest values that cover most of a group, commonest first."""
    names, counts = zip(*Counter(values).most_common(MAX_NAMED_VALUES), strict=True)
    return tuple(names[: int(np.searchsorted(np.cumsum(counts), NAMED_SHARE * len(values))) + 1])
