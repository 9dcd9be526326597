"""Dates and positions, from each source and in their order of trust."""

import subprocess
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, PngImagePlugin

from organizer.library import dates, description, embedded, facts, pictures, places, takeout, xmp
from organizer.library.description import Sources
from tests import samples
from tests.samples import LISBON, OSAKA, SANTIAGO, SEATTLE, exif, packet, takeout_record, write_video
from tests.workspace import paint


def inside(path):
    return embedded.read(str(path), pictures.read(str(path), 224).metadata)[1]


def described(path, sidecar=None, exported=None):
    beside = [facts.of_xmp(xmp.parse(packet(sidecar).encode()))] if sidecar else []
    records = [takeout.read(exported.encode())] if exported else []
    return description.describe(Sources([str(path)], [inside(path)], beside, records))


@pytest.fixture
def in_tokyo(monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    time.tzset()
    yield
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("IMG-20180304-WA0012.jpg", "2018-03-04"),
        ("VID-20211130-WA0000.mp4", "2021-11-30"),
        ("WhatsApp Image 2020-02-29 at 09.05.59 (1).jpeg", "2020-02-29T09:05:59"),
        ("WhatsApp Bild 2023-07-01 um 18.00.01.jpg", "2023-07-01T18:00:01"),
        ("Screenshot_20230102-030405_Maps.png", "2023-01-02T03:04:05"),
        ("Screenshot 2024-05-06 at 3.04.05\u202fPM.png", "2024-05-06T15:04:05"),
        ("Screen Shot 2016-05-06 at 12.04.05 AM.png", "2016-05-06T00:04:05"),
        ("Captura de pantalla 2021-08-09 a las 10.11.12.png", "2021-08-09T10:11:12"),
        ("Screenshot_2019-08-09-10-11-12-345_com.app.jpg", "2019-08-09T10:11:12"),
        ("signal-2022-10-11-121314.jpg", "2022-10-11T12:13:14"),
        ("photo_2017-01-02_03-04-05.jpg", "2017-01-02T03:04:05"),
        ("photo_7@02-01-2017_03-04-05.jpg", "2017-01-02T03:04:05"),
        ("IMG20200102030405.jpg", "2020-01-02T03:04:05"),
        ("IMG_20200102_030405_1.jpg", "2020-01-02T03:04:05"),
        ("PXL_20220102_030405678.MP.jpg", "2022-01-02T03:04:05Z"),
        ("FB_IMG_1500000000123.jpg", "2017-07-14T02:40:00Z"),
        ("00000IMG_00000_BURST20190305101112345_COVER.jpg", "2019-03-05T10:11:12"),
        ("2019_0305_101112_004.MP4", "2019-03-05T10:11:12"),
        ("19010203_10154321_n.jpg", None),
        ("WP_20140614_001.jpg", "2014-06-14"),
        ("1974-08-03 wedding 12.tif", "1974-08-03"),
        ("Urlaub 03.08.1999.jpg", "1999-08-03"),
        ("7720180304_5cd1e2.jpg", None),
        ("20180304_10155512345678901_1234567_n.jpg", None),
        ("20180304-77ab-4c1d-9e2f-0a1b2c3d4e5f.jpg", None),
        ("f3a20180304bc9d.jpg", None),
        ("IMG_2019.jpg", None),
        ("IMG_20191340_000000.jpg", None),
        ("received_1500000000123456.jpeg", None),
    ],
)
def test_dates_in_names(name, expected):
    assert dates.in_name(f"/photos/2001-02-03/{name}") == expected


@given(st.text("0123456789-_:.TZ @+PMx", max_size=30))
def test_any_text_gives_a_valid_time_or_none(text):
    for found in filter(None, (dates.parse(text, may_be_utc=True), dates.in_name(f"{text}.jpg"))):
        assert dates.parse(found, may_be_utc=True) == found


def test_each_source_serves_where_those_above_it_are_silent(tmp_path):
    original = {"xmp": packet({"photoshop:DateCreated": "2003-03-03T03:00:00"}).encode()}
    sidecar, record = {"exif:DateTimeOriginal": "2001-01-01T01:00:00"}, takeout_record("2005-05-05T12:00")
    lesser = {"DateTime": "2007:07:07 07:00:00", "DateTimeDigitized": "2004:04:04 04:00:00"}
    named = tmp_path / "IMG-20060606-WA0001.jpg"
    years = [
        described(paint(named, exif=exif("2002:02:02 02:00:00", **lesser), **original), sidecar, record),
        described(named, {"xmp:CreateDate": "2024-01-01T00:00:00"}, record),
        described(paint(named, exif=exif(**lesser), **original), None, record),
        described(paint(named, exif=exif("0000:00:00 00:00:00", **lesser)), None, record),
        described(paint(named, exif=exif(DateTime=lesser["DateTime"])), None, record),
        described(named),
        described(named.rename(tmp_path / "plain.jpg")),
    ]
    assert [each.taken[:4] for each in years] == [str(year) for year in range(2001, 2008)]


@pytest.mark.parametrize(
    ("camera", "sidecar", "expected"),
    [
        ("2020:05:06 07:08:09", {"exif:DateTimeOriginal": "1991:02:03 04:05:06.000"}, "1991-02-03T04:05:06"),
        ("2020:05:06 07:08:09", {"photoshop:DateCreated": "1962"}, "1962"),
        ("2020:05:06 07:08:09", {"photoshop:DateCreated": "2020-05-06"}, "2020-05-06T07:08:09"),
        (
            "2020:05:06 07:08:09",
            {"exif:DateTimeOriginal": "2020-05-06T07:08:09", "photoshop:DateCreated": "1980-12-24T23:30-08:00"},
            "1980-12-24T23:30:00",
        ),
        ("2020:05:06 07:08:09", {"exif:DateTimeOriginal": "1970-01-01T01:00:00"}, "2020-05-06T07:08:09"),
        ("2099:01:01 00:00:00", {}, None),
        ("    :  :     :  :  ", {"exif:DateTimeOriginal": "soon"}, None),
    ],
)
def test_a_corrected_date_wins_and_an_impossible_one_is_none(tmp_path, camera, sidecar, expected):
    assert described(paint(tmp_path / "x.jpg", exif=exif(camera)), sidecar).taken == expected


@pytest.mark.parametrize(
    "position",
    [
        {"exif:GPSLatitude": "33,27.0S", "exif:GPSLongitude": "70,39,36W"},
        {"exif:GPSLatitude": "-33.45", "exif:GPSLongitude": "-70.66"},
        {
            "exif:GPSLatitude": 33.45,
            "exif:GPSLatitudeRef": "S",
            "exif:GPSLongitude": 70.66,
            "exif:GPSLongitudeRef": "W",
        },
    ],
)
def test_a_sidecars_position_wins_in_each_spelling(tmp_path, position):
    found = described(paint(tmp_path / "x.jpg", exif=exif(at=LISBON)), position)
    assert (found.latitude, found.longitude, found.country) == (pytest.approx(-33.45), pytest.approx(-70.66), "Chile")


def test_zeros_are_no_position(tmp_path):
    photo = paint(tmp_path / "x.jpg", exif=exif("2020:01:01 10:00:00", (0, 0)))
    assert described(photo, None, takeout_record("2020-01-01T10:00")).place is None


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "TIFF", "AVIF"])
def test_xmp_inside_each_format(tmp_path, kind):
    text, chunks = packet({"photoshop:DateCreated": "2016-07-08T09:10:11"}), PngImagePlugin.PngInfo()
    chunks.add_itxt("XML:com.adobe.xmp", text)
    paint(path := tmp_path / "x.png", format=kind, pnginfo=chunks, xmp=text.encode(), tiffinfo={700: text.encode()})
    assert described(path).taken == "2016-07-08T09:10:11"


def test_iptc_dates_a_scan_better_than_the_scanner(tmp_path):
    path = paint(tmp_path / "x.jpg", exif=exif(DateTimeDigitized="2021:01:01 10:00:00"))
    subprocess.run(["exiftool", "-q", "-IPTC:DateCreated=1958:04:05", path], check=True)
    assert described(path).taken == "1958-04-05"


@pytest.mark.parametrize(
    ("name", "tags", "expected"),
    [
        ("a.mp4", {"creation_time": "2018-01-01T05:00:00Z", "location": "+47.6100-122.3300/"}, "2017-12-31T21:00:00"),
        ("a.mp4", {"creation_time": "2018-07-01T05:00:00Z", "location": "+47.6100-122.3300/"}, "2018-06-30T22:00:00"),
        ("VID_20171231_205950.mp4", {"creation_time": "2018-01-01T05:00:00Z"}, "2017-12-31T20:59:50"),
        ("a.mp4", {"creation_time": "2017-12-31T20:00:00Z"}, "2018-01-01T05:00:00"),
        ("a.m4v", {"creation_time": "2023-01-01T05:00:00Z", "date": "2009-06-07T08:09:10-0400"}, "2009-06-07T08:09:10"),
        ("a.mkv", {"creation_time": "2012-03-04T01:00:00Z", "DATE": "2012"}, "2012-03-04T10:00:00"),
        ("VID-20150102-WA0001.mp4", {}, "2015-01-02"),
        ("a.mp4", {}, None),
    ],
)
def test_a_videos_time_is_that_on_the_spot(tmp_path, in_tokyo, name, tags, expected):
    assert described(write_video(tmp_path / name, tags=tags)).taken == expected


def test_a_video_that_was_dated_later(tmp_path):
    path = write_video(tmp_path / "x.mp4", tags={"creation_time": "2023-01-01T05:00:00Z"})
    samples.append_xmp_box(path, packet({"exif:DateTimeOriginal": "1998-02-03T04:05:06"}))
    assert described(path).taken == "1998-02-03T04:05:06"


def test_a_camcorders_time_is_read_from_its_picture_stream(tmp_path):
    path = write_video(tmp_path / "00001.MTS", container="mpegts", codec="libx264")
    content, note = path.read_bytes(), b"MDPM\x02\x18\x02\x20\x11\x09\x19\x24\x17\x30\x05"
    start = content.index(b"x264 - core")
    path.write_bytes(content[:start] + note + content[start + len(note) :])
    assert described(path).taken == "2011-09-24T17:30:05"


def test_takeouts_time_is_utc_and_yields_to_the_cameras_clock(tmp_path):
    record = takeout_record("2015-12-31T20:00", OSAKA)
    found = described(paint(tmp_path / "x.jpg"), None, record)
    assert (found.taken, found.place) == ("2016-01-01T05:00:00", "Osaka")
    assert described(paint(tmp_path / "x.jpg", exif=exif("2015:12:31 12:00:00")), None, record).taken[:4] == "2015"


LONG = "a day out with the whole family at the lake in July"


@pytest.mark.parametrize(
    ("photo", "expected"),
    [
        ("p.jpg", "p.jpg.json"),
        ("p(1).jpg", "p.jpg(1).json"),
        ("p-edited.jpg", "p.jpg.json"),
        ("p-edited(1).jpg", "p.jpg(1).json"),
        ("p(1)-bearbeitet.jpg", "p.jpg(1).json"),
        ("p-modifie\u0301.jpg", "p.jpg.json"),
        ("q.HEIC", "q.HEIC.supplemental-metadata.json"),
        ("q(2).HEIC", "q.HEIC.supplemental-metadata(2).json"),
        ("q.MP4", "q.HEIC.supplemental-metadata.json"),
        ("q-編集済み.jpg", "q.HEIC.supplemental-metadata.json"),
        ("r(1).png", "r(1).png.json"),
        ("s.gif", "s.json"),
        ("PXL_20210304_050607890.MP.jpg", "PXL_20210304_050607890.MP.jpg.supplemental-met.json"),
        (f"{LONG[:41]}.jpg", f"{LONG[:41]}.jpg..json"),
        (f"x{LONG[:43]}.jpg", f"x{LONG[:43]}.j.json"),
        (f"x{LONG[:43]}-ed.jpg", f"x{LONG[:43]}.j.json"),
        (f"y{LONG[:46]}.jpg", f"y{LONG[:45]}.json"),
        (f"y{LONG[:46]}(1).jpg", f"y{LONG[:45]}(1).json"),
        ("p(2).jpg", None),
        ("p.png", None),
        ("p-and-me.jpg", None),
        ("pq.jpg", None),
    ],
)
def test_takeouts_names(photo, expected):
    names = ["p.jpg.json", "p.jpg(1).json", "r(1).png.json", "r.png(1).json", "s.json", "metadata.json"]
    names += ["q.HEIC.supplemental-metadata.json", "q.HEIC.supplemental-metadata(2).json"]
    names += ["PXL_20210304_050607890.MP.jpg.supplemental-met.json", f"{LONG[:41]}.jpg..json", f"x{LONG[:43]}.j.json"]
    assert takeout.Folder([*names, f"y{LONG[:45]}.json", f"y{LONG[:45]}(1).json"]).find(photo) == expected
    assert not expected or f"/x/{photo}".startswith(takeout.shared_beginning(f"/x/{expected}"))


def test_a_raw_file_with_no_preview_keeps_its_hemisphere_and_an_undated_one_has_no_date(tmp_path):
    picture = Image.open(paint(tmp_path / "x.jpg"))
    found = described(samples.write_dng(tmp_path / "a.dng", picture, exif("2019:02:03 04:05:06", SANTIAGO)))
    assert (found.taken, found.place, found.country) == ("2019-02-03T04:05:06", "Santiago", "Chile")
    assert pictures.read(str(tmp_path / "a.dng"), 224).kind == "raw"
    assert described(samples.write_dng(tmp_path / "b.dng", picture, exif())).taken is None


@pytest.mark.parametrize(
    ("at", "town", "country"),
    [
        ((42.3170, -83.0350), "Windsor", "Canada"),
        ((42.3310, -83.0460), "Detroit", "United States"),
        ((42.2400, -83.0950), None, "Canada"),
        ((42.9750, -82.4250), "Port Huron", "United States"),
        ((48.5720, 7.8100), "Kehl", "Germany"),
        ((47.6500, 9.1750), "Kreuzlingen", "Switzerland"),
        ((31.7450, -106.4850), "Ciudad Juárez", "Mexico"),
        ((21.0300, 105.8500), "Hanoi", "Vietnam"),  # It has Bangkok's time zone.
        ((51.8150, 5.8100), "Nijmegen", "Netherlands"),
        ((45.5600, -73.5500), "Montréal", "Canada"),
        ((38.6970, -9.2060), "Lisbon", "Portugal"),
        ((38.7970, -9.3900), "Sintra", "Portugal"),
        ((-16.8000, -179.9900), None, "Fiji"),
        (SEATTLE, "Seattle", "United States"),
        ((-64.82, -62.87), "", "Antarctica"),
        ((-45, -125), "", ""),
    ],
)
def test_a_photo_is_in_the_country_where_it_was_taken(at, town, country):
    place = places.lookup(at)
    assert (place.town if town is not None else None, place.country) == (town, country)
