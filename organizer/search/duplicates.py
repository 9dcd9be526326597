"""Finds exact and near copies, and says which of each group is the one to keep. It only reports them."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import Image

from organizer.catalog import Catalog
from organizer.catalog.copies import Pair, Shape
from organizer.library import pictures
from organizer.library.facts import Facts
from organizer.library.formats import Unreadable
from organizer.search import copies
from organizer.system.processes import cores
from organizer.system.terminal import progress

NEIGHBOURS = 16
NEAR, MOST_IN_CELL, MOST_OVERALL = 12, 16, 4
"""How far two layouts may differ, in levels out of 255, for their pictures to be compared."""
THUMBNAIL = 96
ENLARGEMENT = 4.1
NAMED_AS_COPY = re.compile(r"copy|kopie|copie|copia|\(\d+\)", re.IGNORECASE)


class File(NamedTuple):
    path: str
    size: int
    """In bytes."""
    width: int | None
    height: int | None


class Group(NamedTuple):
    kind: str
    """exact: the same bytes. near: resized, recompressed or turned."""
    files: list[File]
    """The best first."""


def find(catalog: Catalog) -> list[Group]:
    paths, shapes = catalog.files.by_photo(), catalog.copies.shapes()

    @cache
    def files(shape: Shape) -> list[File]:
        ranked = sorted(paths.get(shape.photo_id, ()), key=lambda path: _rank_of_name(catalog, path))
        stamps = catalog.files.stamps(ranked)
        return [File(path, stamp.size, shape.width, shape.height) for path, stamp in stamps.items()]

    exact = [Group("exact", files(shape)) for shape in shapes if len(paths.get(shape.photo_id, ())) > 1]
    # A few frames cannot show that two videos are the same.
    rivals = _rivals([shape for shape in shapes if shape.kind != "video"])
    facts = catalog.descriptions.inside([shape.photo_id for shape in rivals])
    for shape, others in rivals.items():
        companions = catalog.photos.companions(shape.photo_id)
        own = facts[shape.photo_id]
        others -= {o for o in others if o.photo_id in companions or _are_other_shots(own, facts[o.photo_id])}
    best_files = {shape: files(shape)[0] for shape in rivals if files(shape)}
    ranked = sorted(best_files, key=lambda shape: _rank(shape, rivals[shape], facts[shape.photo_id], best_files[shape]))
    near = _near(catalog, {shape: rivals[shape] for shape in ranked}, {s: f.path for s, f in best_files.items()})
    return sorted(exact + [Group("near", [best_files[shape] for shape in group]) for group in near])


def _rank_of_name(catalog: Catalog, path: str) -> tuple[object, ...]:
    """Of identical files, the best is one with a sidecar, which may hold edits, and then the one with a plain name."""
    has_sidecar = bool(catalog.sidecars.among([f"{path}.xmp", f"{os.path.splitext(path)[0]}.xmp"]))
    return not has_sidecar, len(NAMED_AS_COPY.findall(path)), len(path), path


def _rank(shape: Shape, rivals: set[Shape], facts: Facts, file: File) -> tuple[object, ...]:
    """A RAW file is best, then one that has kept its date, then the most pixels, a position, and the most bytes.

    A somewhat larger copy without a date is taken for an enlargement. Beside a much larger one, the date counts for
    nothing.
    """
    pixels, *others = ((each.width or 0) * (each.height or 0) for each in (shape, *rivals))
    is_original = bool(facts.times) and pixels * ENLARGEMENT >= max(others, default=0)
    return shape.kind != "raw", not is_original, -pixels, not facts.position, -file.size, len(file.path), file.path


def _are_other_shots(one: Facts, other: Facts) -> bool:
    """Frames from a tripod can look alike in every patch, but the camera gave each its own time."""
    if not (one.times and other.times):
        return False
    is_other_moment = bool(one.subsecond and other.subsecond) and one.subsecond[:2] != other.subsecond[:2]
    return is_other_moment or one.times[0] != other.times[0]


def _rivals(shapes: list[Shape]) -> dict[Shape, set[Shape]]:
    """The photos whose layouts, turned in some way, are nearly the same."""
    from scipy.spatial import KDTree

    layouts = np.frombuffer(b"".join(shape.layout for shape in shapes), np.uint8).reshape(-1, 8, 8).astype(np.int16)
    turned = [np.rot90(layouts, turns, (1, 2)) for turns in range(4)]
    unturnable = np.mean(turned, 0)[:, :4, :4].reshape(-1, 16)
    _, nearest = KDTree(unturnable).query(unturnable, NEIGHBOURS, distance_upper_bound=NEAR, workers=-1)
    rows, ranks = np.nonzero((nearest < len(shapes)) & (nearest != np.arange(len(shapes))[:, None]))
    others, is_alike = nearest[rows, ranks], np.zeros(len(rows), bool)
    for each in turned:
        off = np.abs(layouts[rows] - each[others])
        is_alike |= (off.max((1, 2), initial=0) <= MOST_IN_CELL) & (off.sum((1, 2)) <= 64 * MOST_OVERALL)
    rivals = defaultdict(set)
    for row, other in zip(rows[is_alike].tolist(), others[is_alike].tolist(), strict=True):
        rivals[shapes[row]].add(shapes[other])
        rivals[shapes[other]].add(shapes[row])
    return rivals


def _near(catalog: Catalog, rivals: dict[Shape, set[Shape]], paths: dict[Shape, str]) -> Iterator[list[Shape]]:
    """`rivals` is in order, best first. Each member of a group has been compared with the group's best.

    Otherwise a small copy that passes for two frames of a burst would join them into one group.
    """
    order, verdicts, grouped = {shape: n for n, shape in enumerate(rivals)}, catalog.copies.verdicts(), set()
    thumbnail = cache(lambda shape: _thumbnail(paths[shape]))

    def compare(best: Shape, other: Shape) -> bool | None:
        """None where a file cannot be read just now."""
        try:
            small = thumbnail(best), thumbnail(other)
            if not (small[0] and small[1] and copies.are_copies(small[0], small[1])):
                return False
            side = min(length or copies.SIDE for s in (best, other) for length in (s.width, s.height, copies.SIDE))
            return copies.are_copies(*(pictures.read(paths[shape], 2 * side).cover for shape in (best, other)))
        except Unreadable:
            return None

    with progress("Comparing pictures", len(rivals)) as report, ThreadPoolExecutor(cores()) as readers:
        for best, others in rivals.items():
            later = [o for o in others if order.get(o, -1) > order[best] and o not in grouped and best not in grouped]
            pairs = {other: _pair(best, other) for other in sorted(later, key=order.__getitem__)}
            unknown = [other for other, pair in pairs.items() if pair not in verdicts]
            found = zip(unknown, readers.map(compare, [best] * len(unknown), unknown), strict=True)
            catalog.copies.record(new := {pairs[other]: is_copy for other, is_copy in found if is_copy is not None})
            verdicts |= new
            if members := [other for other, pair in pairs.items() if verdicts.get(pair)]:
                grouped.update(members)
                yield [best, *members]
            report(order[best] + 1, len(rivals))


def _pair(one: Shape, other: Shape) -> Pair:
    return min(one.digest, other.digest), max(one.digest, other.digest)


def _thumbnail(path: str) -> Image.Image | None:
    """None for an animation or a document of several pages, of which only the first is seen."""
    picture = pictures.read(path, 4 * THUMBNAIL)
    (small := picture.cover.copy()).thumbnail((THUMBNAIL, THUMBNAIL), reducing_gap=None)
    return None if picture.is_sequence else small
