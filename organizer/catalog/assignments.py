"""Each photo's value of an attribute, as the last regroup assigned it or as its file records it."""

import itertools
import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from organizer.catalog.database import HIDDEN, Subject
from organizer.catalog.outdated import Need, Outdated
from organizer.catalog.state import Criteria
from organizer.catalog.undo import Undo
from organizer.settings.values import SEPARATOR, listed

CHUNK = 100_000


@dataclass
class Classification:
    """One attribute's new values beside its stored ones."""

    values: dict[int, str]
    stored: dict[int, str]
    confidence: dict[int, float] = field(default_factory=dict)
    criteria: Criteria = field(default_factory=Criteria)
    advice: str = ""
    """What the user must do before its albums can fill."""
    is_whole: bool = True
    """Whether it covers the library. If not, the attribute's criteria and advice stay as they were."""


class Album(NamedTuple):
    values: list[str]
    size: int
    surest: int
    """The photo that fits it best."""


class Assignments(Subject):
    def of(self, attribute: str, ids: Iterable[int] | None = None) -> dict[int, str]:
        rows = self._db.among("SELECT photo_id, value FROM assignments WHERE attribute = ?", "photo_id", ids, attribute)
        return {photo_id: sys.intern(value) for photo_id, value in rows}

    def by_value(self, attribute: str) -> dict[str, set[int]]:
        query = "SELECT value, json_group_array(photo_id) FROM assignments WHERE attribute = ? GROUP BY value"
        return {value: set(json.loads(ids)) for value, ids in self._db.rows(query, attribute)}

    def of_photo(self, photo_id: int) -> dict[str, str]:
        query = "SELECT value FROM assignments WHERE attribute = ? AND photo_id = ?"
        return {name: value for name in self._db.state.classified if (value := self._db.value(query, name, photo_id))}

    def values(self, attribute: str) -> list[str]:
        # This leaps from each value to the next, where DISTINCT would go through all the photos.
        following = "SELECT min(value) FROM assignments WHERE attribute = ?1 AND value >"
        query = f"""WITH each(found) AS ({following} ''
            UNION ALL SELECT ({following} found) FROM each WHERE found NOT NULL)
            SELECT found FROM each WHERE found NOT NULL"""
        stored = self._db.column(query, attribute)
        if attribute not in self.with_several_values():
            return stored
        return sorted({value for each in stored for value in each.split(SEPARATOR)})

    def with_several_values(self) -> set[str]:
        return {name for name, criteria in self._db.state.criteria.items() if criteria.has_several}

    def photos_in(self, attribute: str, value: str, sure_from: float = -1) -> list[int]:
        """In no order, and whether or not they are shown. The attribute has one value for each photo."""
        query = "SELECT photo_id FROM assignments WHERE attribute = ? AND value = ? AND confidence >= ?"
        return self._db.ids(query, attribute, value, sure_from)

    def photos_in_all(self, tags: Iterable[tuple[str, str]]) -> list[int]:
        """The shown photos that have each of these attributes' values."""
        several, size = self.with_several_values(), "SELECT count(*) FROM assignments WHERE attribute = ? AND value = ?"
        rarest_first = sorted(tags, key=lambda tag: (tag[0] in several, self._db.value(size, *tag)))
        is_listed = "instr('{0}' || a{1}.value || '{0}', '{0}' || ? || '{0}')"
        tests = [
            is_listed.format(SEPARATOR, n) if name in several else f"a{n}.value = ?"
            for n, (name, _) in enumerate(rarest_first)
        ]
        query = f"SELECT a0.photo_id FROM {_joined(len(tests))} AND {' AND '.join(tests)}"
        return self._db.column(query, *itertools.chain(*zip(*rarest_first, strict=True)))

    def restored(self, attribute: str) -> dict[int, str]:
        """The photos that an undo has put back, and that stay there for now."""
        return Undo(self._db).restored(attribute)

    def albums(self, attributes: Sequence[str]) -> list[Album]:
        """Each combination of the attributes' values that a shown photo has."""
        values = ", ".join(f"a{n}.value" for n in range(len(attributes)))
        sureness = " + ".join(f"a{n}.confidence" for n in range(len(attributes)))
        query = (
            f"SELECT count(*), a0.photo_id, max({sureness}), {values} FROM {_joined(len(attributes))} GROUP BY {values}"
        )
        several, albums = self.with_several_values(), dict[tuple[str, ...], Album]()
        for size, surest, _, *stored in self._db.rows(query, *attributes):
            each = (listed(value, name in several) for name, value in zip(attributes, stored, strict=True))
            for found in itertools.product(*each):
                album = albums.get(found, Album(list(found), 0, surest))
                albums[found] = album._replace(size=album.size + size)
        return list(albums.values())

    def least_certain(self, attribute: str, below: float) -> list[int]:
        """The uncorrected photos whose confidence is below a bound, lowest first."""
        query = f"""SELECT photo_id FROM {_joined(1)} AND confidence < ?
            AND photo_id NOT IN (SELECT photo_id FROM corrections WHERE attribute = ?) ORDER BY confidence, 1"""
        return self._db.column(query, attribute, below, attribute)

    def record(self, classified: Mapping[str, Classification], last_batch: int | None) -> None:
        """Store a regroup's results, and mark the photos that they move. It takes many transactions.

        The results follow the corrections up to `last_batch`. It is None if similar photos have yet to follow some.
        """
        state, undo = self._db.state, Undo(self._db)
        criteria, advice = state.criteria, state.advice
        first_new = "SELECT min(batch) FROM corrections WHERE attribute = ? AND batch > ? AND batch <= ?"
        for name, new in classified.items():
            is_redefined = criteria.get(name, Criteria()).definition != new.criteria.definition
            changed = [photo for photo, value in new.values.items() if is_redefined or new.stored.get(photo) != value]
            if is_redefined:
                undo.release(name)
            elif new.is_whole and (batch := self._db.value(first_new, name, state.classified_batch, last_batch)):
                undo.note_displaced(name, changed, batch)
            for start in range(0, len(changed), CHUNK):
                ids = changed[start : start + CHUNK]
                rows = [
                    {"attribute": name, "photo_id": p, "value": new.values[p], "confidence": new.confidence.get(p, 1)}
                    for p in ids
                ]
                with self._db.writing():
                    self._db.put("assignments", rows)
                    Outdated(self._db).mark(ids if state.regrouped else [], Need.FILING, is_news=False)
            if new.is_whole:
                criteria[name], advice[name] = new.criteria, new.advice
        with self._db.writing():
            self._db.delete("assignments", [{"attribute": name} for name in state.classified if name not in classified])
            state.classified, state.classified_batch = list(classified), last_batch or state.classified_batch
            state.criteria = {name: criteria.get(name, Criteria()) for name in classified}
            state.advice = {name: advice[name] for name in classified if advice.get(name)}


def _joined(count: int) -> str:
    """The shown photos' assignments `a0`, `a1`..., for as many attributes as there are parameters."""
    others = " ".join(f"CROSS JOIN assignments a{n} ON a{n}.photo_id = a0.photo_id" for n in range(1, count))
    named = " AND ".join(f"a{n}.attribute = ?" for n in range(count))
    return f"assignments a0 {others} WHERE {named} AND a0.photo_id NOT IN {HIDDEN}"
