import random
from datetime import datetime, timedelta

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from organizer.attributes import events
from organizer.library import places
from tests.samples import BERLIN, LISBON, OSAKA, PORTO, SINTRA, exif
from tests.workspace import paint

HAMBURG, MUNICH, POTSDAM, COIMBRA, FARO = (53.55, 10.0), (48.14, 11.58), (52.4, 13.06), (40.21, -8.43), (37.02, -7.93)
NOWHERE = (np.nan, np.nan)


def day(number, count, at, name, start=9):
    """Some photos, half an hour apart, and the event that they should be in."""
    return [(number + (start + n / 2) / 24, at, name) for n in range(count)]


def strays(first, last, at=BERLIN, skip=()):
    return [photo for n in range(first, last, 6) if n not in skip for photo in day(n, 1 + n % 2, at, None)]


def check(*photos):
    photos = sorted((photo for some in photos for photo in some), key=lambda photo: photo[0])
    times, positions, names = zip(*photos, strict=True)
    found = events.find(np.array(times), places.points(positions), np.ones(len(times), bool))
    expected = [[row for row, own in enumerate(names) if own == name] for name in dict.fromkeys(filter(None, names))]
    assert sorted(event.rows.tolist() for event in found) == sorted(expected)


def test_a_trip_is_one_event_with_its_photos_that_have_no_position():
    towns = (LISBON, SINTRA, NOWHERE, NOWHERE, COIMBRA, PORTO, FARO)
    trip = [photo for n, at in enumerate(towns) for photo in day(100 + n, 3, at, "trip")]
    edges = day(100, 2, NOWHERE, "trip", start=6) + day(107, 2, NOWHERE, "trip", start=1)
    check(strays(0, 99), trip, edges, day(107, 1, BERLIN, None, start=20), day(108, 1, NOWHERE, None), strays(110, 200))


def test_days_at_home_are_events_only_with_many_photos():
    burst = [(51.5 + n / 86_400, BERLIN, None) for n in range(30)]
    party = day(20, 14, BERLIN, "party", start=19)
    check(strays(0, 200), party, day(21, 9, POTSDAM, "next day", start=12), day(40, 4, BERLIN, None), burst)


def test_a_night_at_home_or_a_week_parts_two_trips():
    weekends = day(50, 5, HAMBURG, "first") + day(51, 3, HAMBURG, "first") + day(57, 5, HAMBURG, "second")
    outings = day(80, 5, HAMBURG, "a") + day(80, 1, BERLIN, None, start=22) + day(81, 5, (51.34, 12.37), "b")
    check(strays(0, 200, skip=[54]), weekends, outings, day(130, 2, MUNICH, None))


def test_somebody_elses_photos_at_home_do_not_part_a_trip():
    trip = [photo for n in range(100, 106) for photo in day(n, 4, OSAKA, "trip")]
    check(strays(0, 200), trip, day(103, 2, BERLIN, None, start=20))


def test_a_phone_that_had_a_position_only_twice_still_anchors_the_trip():
    camera = [photo for n in range(100, 112) for photo in day(n, 10, NOWHERE, "trip")]
    check(strays(0, 97), camera, day(102, 1, OSAKA, "trip", 20), day(110, 1, OSAKA, "trip", 20), strays(115, 200))


def test_after_moving_house_the_new_town_is_home():
    visit = day(600, 4, BERLIN, "visit") + day(601, 4, BERLIN, "visit")
    check(
        strays(0, 365),
        strays(366, 730, MUNICH, skip=[600]),
        visit,
        day(380, 10, MUNICH, "a"),
        day(381, 10, MUNICH, "b"),
    )


def test_a_library_of_holidays_alone_has_no_home():
    check(*(day(365 * year + n, 3, LISBON, f"holiday {year}") for year in range(4) for n in range(14)))


def test_a_place_visited_twice_is_no_home():
    check(
        *(day(first + n, 4, LISBON, f"holiday {first}") for first in (0, 180) for n in range(3)),
        day(90, 5, MUNICH, "a"),
    )


def test_a_few_photos_a_day_make_a_holiday_and_extend_a_trip():
    week = [photo for n in range(61, 68) for photo in day(n, 5, NOWHERE, "week")]
    trip = day(121, 5, LISBON, "trip") + day(122, 5, NOWHERE, "trip")
    skiing = day(151, 3, MUNICH, "skiing") + day(158, 3, MUNICH, "skiing")
    check(strays(0, 200, skip=[66, 156]), week, trip, skiing)


def test_with_no_positions_busy_days_in_a_row_are_one_event():
    holiday = [photo for n, count in enumerate((12, 9, 2, 15)) for photo in day(61 + n, count, NOWHERE, "holiday")]
    check(strays(0, 200, NOWHERE), holiday, day(100, 10, NOWHERE, "day"))


def test_for_somebody_who_takes_many_photos_every_day_an_event_needs_more():
    check(*(day(n, 30 if n == 70 else 9, BERLIN, "party" if n == 70 else None) for n in range(150)))


@given(st.lists(st.tuples(st.floats(0, 200), st.sampled_from([BERLIN, LISBON, HAMBURG, NOWHERE]), st.integers(1, 12))))
def test_no_photo_is_in_two_events(sessions):
    photos = sorted(
        (photo for start, at, count in sessions for photo in day(start, count, at, None)), key=lambda p: p[0]
    )
    times = np.array([time for time, _, _ in photos])
    found = events.find(times, places.points([at for _, at, _ in photos]), np.ones(len(times), bool))
    rows = [row for event in found for row in event.rows.tolist()]
    assert len(rows) == len(set(rows))
    assert all(len(event.rows) >= events.FEWEST_IN_TRIP for event in found)


def test_albums_are_named_and_keep_their_names_as_photos_arrive(empty):
    chance = random.Random(0)

    def shoot(date, count, at, color="green"):
        for number in range(count):
            time = datetime.fromisoformat(date) + timedelta(hours=10 + number)
            paint(empty.library / f"{date} {number}.jpg", color, chance.random(), exif=exif(f"{time:%Y:%m:%d %X}", at))

    def albums():
        empty.sync()
        return {album.name: len(list(album.glob("*.jpg"))) for album in (empty.albums / "event").iterdir()}

    empty.configure(attributes=["event"], combine=[["event", "color"]])
    for date, count, at in (("06-28", 4, LISBON), ("06-29", 3, SINTRA), ("06-30", 2, None), ("07-01", 1, COIMBRA)):
        shoot(f"2024-{date}", count, at)
    for date in ("2024-02-01", "2024-05-01", "2024-08-01"):
        shoot(date, 1, BERLIN)
    shoot("2024-03-09", 8, BERLIN, "red")
    first = albums()
    (at_home,) = (name for name in first if name.startswith("2024-03-09"))
    assert first == {"2024-06 Lisbon and Sintra": 10, at_home: 8, "unsorted": 3}
    assert len(empty.links("event + color")) == 18

    shoot("2024-07-02", 6, PORTO)
    shoot("2024-06-10", 4, LISBON)
    assert albums() == first | {"2024-06 Lisbon and Sintra": 16, "2024-06 Lisbon": 4}
    for search, count in (("event=sintra", 16), ("2024-06 Lisbon and Sintra", 16), ("Sintra", 5)):
        assert len(empty.json("query", "--where" if "=" in search else "--text", search, "--top", 99)) == count
