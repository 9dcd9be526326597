"""What each photo's files, names and sidecars say about it, and which photos that must be worked out for again."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from organizer.catalog.database import LISTED, Subject, listed
from organizer.catalog.ledger import Ledger
from organizer.catalog.outdated import Need, Outdated
from organizer.catalog.words import Words
from organizer.library.description import Description, Searchable
from organizer.library.facts import Facts
from organizer.settings import values

COLUMNS = {"year": "substr(taken, 1, 4)", "month": "iif(length(taken) > 4, substr(taken, 1, 7), NULL)"}
"""The other recorded attributes have a column of their own name."""


class Mark(NamedTuple):
    """That a photo's description is out of date. A later mark for the same photo replaces it."""

    number: int
    photo_id: int


class Moment(NamedTuple):
    photo_id: int
    taken: str
    latitude: float | None
    longitude: float | None
    place: str | None
    event: str | None


class Descriptions(Subject):
    def outdated(self, after: int = 0, limit: int = -1) -> list[Mark]:
        query = "SELECT id, photo_id FROM undescribed WHERE id > ? ORDER BY id LIMIT ?"
        return [Mark(*row) for row in self._db.rows(query, after, limit)]

    def count_outdated(self) -> int:
        return int(self._db.value("SELECT count(*) FROM undescribed"))

    def last_mark(self) -> int | None:
        number: int | None = self._db.value("SELECT max(id) FROM undescribed")
        return number

    def inside(self, ids: list[int]) -> dict[int, Facts]:
        """What the photos' own bytes say. For one that an earlier release indexed, it is what that release found."""
        query = f"""SELECT id, facts, own_time, latitude, longitude FROM photos
            LEFT JOIN own_metadata ON photo_id = id WHERE id IN {LISTED}"""
        return {
            photo_id: Facts.unpack(packed)
            if packed
            else Facts([time] if time else [], position=None if at[0] is None else tuple(at))
            for photo_id, packed, time, *at in self._db.rows(query, listed(ids))
        }

    def record(self, described: Mapping[int, tuple[Description, Searchable]], done: list[Mark]) -> None:
        query = f"SELECT id, {', '.join(Description._fields)} FROM photos WHERE id IN {LISTED}"
        with self._db.writing():
            before = {photo_id: Description(*row) for photo_id, *row in self._db.rows(query, listed(described))}
            changed = {photo_id: now for photo_id, (now, _) in described.items() if now != before[photo_id]}
            self._db.update("photos", "id", [now._asdict() | {"id": photo_id} for photo_id, now in changed.items()])
            Words(self._db).put({photo_id: searchable for photo_id, (_, searchable) in described.items()})
            # A link's name may begin with the date.
            Ledger(self._db).unsettle(i for i, now in changed.items() if now.taken != before[i].taken)
            self._db.delete("undescribed", [{"id": mark.number} for mark in done])
            self._db.state.descriptions += 1
            Outdated(self._db).mark(described, Need.FILING)

    def of(self, photo_id: int) -> tuple[Description, tuple[int, int] | None]:
        """With the photo's width and height."""
        query = f"SELECT width, height, {', '.join(Description._fields)} FROM photos WHERE id = ?"
        ((width, height, *described),) = self._db.rows(query, photo_id)
        return Description(*described), (width, height) if width else None

    def values(self, attribute: str) -> dict[int, str]:
        """Of a recorded attribute, for the shown photos that have one. Spellings that differ in case become one."""
        column = COLUMNS.get(attribute, attribute)
        if attribute == "place":
            return self._places()
        query = f"SELECT id, {column} FROM photos WHERE path IS NOT NULL AND {column} != '' ORDER BY id"
        found: dict[int, str] = dict(self._db.rows(query))
        counts = Counter[str]()
        for stored, count in Counter(found.values()).items():
            counts.update(dict.fromkeys(stored.split(values.SEPARATOR), count))
        commonest = {values.fold(each): each for each, _ in reversed(counts.most_common())}
        respelled = {
            stored: values.SEPARATOR.join(commonest[values.fold(each)] for each in stored.split(values.SEPARATOR))
            for stored in dict.fromkeys(found.values())
        }
        return {photo_id: respelled[stored] for photo_id, stored in found.items()}

    def timeline(self) -> list[Moment]:
        """The shown photos whose day is known."""
        columns = ", ".join(Moment._fields[1:])
        query = f"SELECT id, {columns} FROM photos WHERE path IS NOT NULL AND length(taken) >= 10"
        return list(map(Moment._make, self._db.sqlite.execute(query)))

    def record_events(self, changed: Mapping[int, str | None], descriptions: int, provisional: list[str]) -> None:
        """`descriptions` is the state's count as it was when the timeline was read."""
        with self._db.writing():
            self._db.state.events_from, self._db.state.provisional_events = descriptions, provisional
            dayless = "SELECT id FROM photos WHERE event IS NOT NULL AND coalesce(length(taken), 0) < 10"
            changed = {**changed, **dict.fromkeys(self._db.column(dayless))}
            self._db.update("photos", "id", [{"id": photo_id, "event": name} for photo_id, name in changed.items()])

    def _places(self) -> dict[int, str]:
        """The country is added where two share a name."""
        rows = self._db.rows("SELECT id, place, country FROM photos WHERE path IS NOT NULL AND place != ''")
        countries = defaultdict(set)
        for _, town, country in rows:
            countries[town].add(country)
        return {photo: f"{town}, {country}" if len(countries[town]) > 1 else town for photo, town, country in rows}
