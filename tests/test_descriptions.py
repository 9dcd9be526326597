"""What the user has catalogued elsewhere, as albums and filters that follow the files."""

import os
import shutil
from pathlib import Path

import pytest
from PIL import Image

from organizer.library import description, facts, xmp
from organizer.library.description import Sources
from tests.samples import LISBON, OSAKA, SIENA, exif, packet, takeout_record, write_dng, write_video
from tests.workspace import age, paint, wait_for


def beside(space, name, fields=(), inner=""):
    (space.library / name).write_text(packet(fields, inner))


def found(space, *arguments):
    return [Path(result["path"]).name for result in space.json("query", *arguments)]


def of_packet(fields=(), inner=""):
    sidecar = facts.of_xmp(xmp.parse(packet(fields, inner).encode()))
    return description.describe(Sources(["/x.jpg"], [], [sidecar]))


def test_people_come_from_each_kind_of_region():
    regions = """<mwg-rs:Regions rdf:parseType="Resource"><mwg-rs:RegionList><rdf:Bag>
        <rdf:li><rdf:Description mwg-rs:Name="Face A" mwg-rs:Type="Face"/></rdf:li>
        <rdf:li rdf:parseType="Resource"><mwg-rs:Name>Face B</mwg-rs:Name></rdf:li>
        <rdf:li mwg-rs:Name="A pet" mwg-rs:Type="Pet"/><rdf:li mwg-rs:Name="Unknown" mwg-rs:Type="Face"/>
        <rdf:li MPReg:PersonDisplayName="Face C"/>
    </rdf:Bag></mwg-rs:RegionList></mwg-rs:Regions>"""
    assert of_packet({"Iptc4xmpExt:PersonInImage": ["face a", "D|E"]}, regions).people == "D/E|Face A|Face B|Face C"


def test_keywords_are_the_leaves_without_programs_own_notes():
    paths = ["Places|Italy|Rome", "darktable|format|jpg", "AC/DC"]
    fields = {"lr:hierarchicalSubject": paths, "dc:subject": ["AC/DC", "jpg", "rome"], "digiKam:TagsList": ["AC/DC"]}
    assert of_packet(fields).keyword == "AC/DC|rome"


@pytest.mark.parametrize(
    ("make", "model", "expected"),
    [("NIKON CORPORATION", "NIKON D750", "NIKON D750"), ("Apple", "iPhone 8", "Apple iPhone 8"), ("Canon", "", "")],
)
def test_a_camera_has_its_maker_once(make, model, expected):
    assert facts.camera(make, model) == expected


def test_a_photo_is_in_the_album_of_each_person_and_follows_its_sidecar(space):
    space.configure(attributes=["people", "rating", "year"], combine=[["people", "color"]], albums={"min_combined": 1})
    beside(space, "red0.jpg.xmp", {"Iptc4xmpExt:PersonInImage": ["Anna", "Ben"], "xmp:Rating": 5})
    (space.library / "blue0.jpg.json").write_text(takeout_record("2011-06-07T12:00", people=[{"name": "ben"}]))
    space.sync()
    ben = space.links("people")[1].split("/")[0]
    assert space.links("people")[:3] == sorted(["Anna/red0.jpg", f"{ben}/blue0.jpg", f"{ben}/red0.jpg"])
    assert len(space.links("people + color")) == 3
    assert (space.links("rating")[0], space.links("year")[0]) == ("5/red0.jpg", "2011/blue0.jpg")

    beside(space, "red0.jpg.xmp", {"Iptc4xmpExt:PersonInImage": ["Carl"], "exif:DateTimeOriginal": "1999-01-02"})
    (space.library / "blue0.jpg.json").unlink()
    assert space.sync().embedded == 0
    shelves = {
        shelf: [link for link in space.links(shelf) if "unsorted" not in link] for shelf in space.keys["attributes"]
    }
    assert shelves == {"people": ["Carl/red0.jpg"], "rating": [], "year": ["1999/red0.jpg"]}


def test_a_move_between_people_changes_one_and_the_rest_still_follow_the_sidecar(space):
    def people():
        return [link.split("/")[0] for link in space.links("people") if "red0" in link]

    space.configure(attributes=["people"])
    beside(space, "red0.xmp", {"Iptc4xmpExt:PersonInImage": ["Anna", "Ben"]})
    beside(space, "red1.xmp", {"Iptc4xmpExt:PersonInImage": ["Carl"]})
    space.sync()
    (space.albums / "people/Anna/red0.jpg").rename(space.albums / "people/Carl/red0.jpg")
    space.sync()
    assert people() == ["Ben", "Carl"]
    beside(space, "red0.xmp", {"Iptc4xmpExt:PersonInImage": ["Anna", "Ben", "Dora"]})
    space.run("label", "photos/red0.jpg", "people=Eve")
    space.sync()
    assert people() == ["Ben", "Carl", "Dora", "Eve"]
    assert found(space, "--where", "people=eve") == found(space, "--text", "Eve") == ["red0.jpg"]
    assert "red0.jpg" not in found(space, "--text", "Anna")
    space.run("label", "photos/red0.jpg", "people=unsorted")
    assert people() == ["unsorted"]
    for batch in (3, 2, 1):
        space.run("corrections", "undo", "--batch", batch)
    assert people() == ["Anna", "Ben", "Dora"]


@pytest.mark.parametrize("mode", ["albums", "originals"])
def test_our_own_tags_never_feed_back(space, mode):
    space.configure(attributes=["color", "keyword"], albums={"tags": mode})
    beside(space, "red0.jpg.xmp", {"dc:subject": ["f/8", "Organizer: Jane Smith"]})
    exported = {
        "lr:hierarchicalSubject": ["Organizer|color|green"],
        "dc:subject": ["Organizer", "color", "green", "fern"],
    }
    paint(space.library / "export.jpg", "green", 70, xmp=packet(exported).encode())
    for _ in range(3):
        space.sync()
        for sidecar in space.library.glob("*.xmp"):  # Another program saves each.
            sidecar.write_text(sidecar.read_text() + "\n")
    with space.catalog() as catalog:
        assert sorted(catalog.descriptions.values("keyword").values()) == ["Organizer: Jane Smith|f/8", "fern"]
    beside(space, "red0.jpg.xmp", {"dc:subject": ["new"]})
    space.sync()
    assert [link for link in space.links("keyword") if "red0" in link] == ["new/red0.jpg"]


@pytest.mark.parametrize(("in_sidecar", "expected"), [(["a", "c"], "a|c"), (["c"], "a|b|c"), ([], "a|b")])
def test_a_keyword_that_was_deleted_in_the_sidecar_stays_deleted(in_sidecar, expected):
    inside, sidecar = (facts.Facts(keywords={xmp.SUBJECT: words}) for words in (["a", "b"], in_sidecar))
    assert description.describe(Sources(["/x.jpg"], [inside], [sidecar])).keyword == expected


def test_the_users_own_attribute_keeps_a_name_that_is_now_built_in(space):
    space.configure(attributes={"people": ["Anna", "Ben"], "Event": ["wedding", "hike"], "rating": None})
    beside(space, "red0.xmp", {"Iptc4xmpExt:PersonInImage": ["Carl"]})
    space.sync()
    space.run("label", "photos/red0.jpg", "people=Ben", "event=hike")
    assert "Ben/red0.jpg" in space.links("people")
    assert "hike/red0.jpg" in space.links("Event")
    assert not (space.albums / "people/Carl").exists()


def test_copies_and_pairs_share_what_lies_beside_any_of_them(space):
    space.add("red0.jpg", "takeout/long name of a copy.jpg")
    (space.library / "takeout/long name of a copy.jpg.json").write_text(takeout_record("2013-01-02T03:00", OSAKA))
    shot = paint(space.library / "PXL_1.MP.jpg", "green", 71, exif=exif("2022:03:04 05:06:07"))
    write_dng(space.library / "PXL_1.dng", Image.open(shot), exif("2022:03:04 05:06:07"))
    beside(space, "PXL_1.dng.xmp", {"xmp:Rating": 4, "exif:DateTimeOriginal": "2021-03-04T05:06:07"})
    beside(space, "red1.xmp", {"xmp:Rating": 5, "photoshop:SidecarForExtension": "CR2"})
    space.sync()
    assert len(space.links()) == 5
    assert found(space, "--where", "place=Osaka") == ["red0.jpg"]
    assert found(space, "--where", "rating>=4") == found(space, "--where", "year=2021") == ["PXL_1.MP.jpg"]


def test_only_the_originals_of_a_photos_library_are_taken_and_other_files_are_counted(empty):
    bundle = "Photos Library.photoslibrary"
    empty.add("red0.jpg", f"{bundle}/originals/0/photo.jpeg")
    for place in (f"{bundle}/resources/derivatives/masters/0", f"{bundle}/scopes", "Smart Previews.lrdata/0"):
        empty.add("red1.jpg", f"{place}/preview.jpeg")
    for name in ("a.psd", "b.PSD", "notes", "c.json", ".hidden.psd"):
        (empty.library / name).write_text("text")
    empty.sync()
    assert empty.links() == ["red/photo.jpeg"]
    assert empty.json("status")["passed_over"] == {"psd": 2, "": 1}
    assert "2 .psd, 1 with no extension" in empty.run("status").stdout


@pytest.mark.parametrize("content", [b"", b"{", b"[1]", b'{"photoTakenTime": {"timestamp": "1e99"}}', b"\xff\xfe<"])
def test_a_damaged_sidecar_spoils_nothing(space, content):
    paint(space.library / "x.jpg", "green", 72, exif=exif("2014:01:01 10:00:00"))
    for ending in ("json", "xmp"):
        (space.library / f"x.jpg.{ending}").write_bytes(content)
    space.sync()
    assert found(space, "--where", "year=2014") == ["x.jpg"]


def test_a_drive_that_is_away_keeps_its_dates(space):
    beside(space, "red0.xmp", {"photoshop:DateCreated": "1999-01-02"})
    space.sync()
    beside(space, "red0.xmp", {"photoshop:DateCreated": "1998-01-02"})
    with space.catalog() as catalog:
        catalog.sidecars.record({str(space.library / "red0.xmp"): catalog.files.at(f"{space.library}/red0.jpg").stamp})
    space.library.rename(space.root / "away")
    space.sync()
    assert found(space, "--where", "year=1999") == ["red0.jpg"]
    (space.root / "away").rename(space.library)
    space.sync()
    assert found(space, "--where", "year=1998") == ["red0.jpg"]


def test_a_link_is_renamed_when_its_date_is_corrected(space):
    space.configure(albums={"date_prefix": True})
    for date in ("1999-01-02", "1975"):
        beside(space, "red0.xmp", {"photoshop:DateCreated": date})
        space.sync()
        assert [link for link in space.links() if "red0" in link] == [f"red/{date} red0.jpg"]


def test_the_daemon_notices_a_sidecar(space):
    with space.started("run"):
        wait_for(lambda: "Regrouped" in space.log.read_text())
        (space.library / "red0.jpg.json").write_text(takeout_record("2011-06-07T12:00"))
        wait_for(lambda: space.value("SELECT max(taken) FROM photos WHERE path IS NOT NULL"), 60)
    assert found(space, "--where", "year=2011") == ["red0.jpg"]


@pytest.fixture
def catalogued(space):
    """red0 and red1 in Italy in 2008, blue0 in Lisbon in 2019, and a dated cat."""
    camera = {"Make": "Apple", "Model": "iPhone 12", "LensModel": "EF50mm f/1.8"}
    for name, time, at, stars in (
        ("red0", "2008-12", SIENA, 5),
        ("red1", "2008-02", SIENA, 3),
        ("blue0", "2019-05", LISBON, 4),
    ):
        position = {"exif:GPSLatitude": at[0], "exif:GPSLongitude": at[1]}
        beside(space, f"{name}.xmp", position | {"photoshop:DateCreated": f"{time}-09T10:00:00", "xmp:Rating": stars})
    cat = Image.open(space.stock.library / "chelsea.png").convert("RGB")
    (space.library / "Kätzchen").mkdir()
    for name, time, at in (("Kätzchen/IMG_2682.jpg", "2019", LISBON), ("IMG_2019.jpg", "2015", SIENA)):
        cat.save(space.library / name, quality=95, exif=exif(f"{time}:08:09 10:00:00", at, **camera))
        age(space.library / name)
    words = {
        "dc:subject": ["regatta"],
        "dc:description": "Low tide, 東京タワー",
        "Iptc4xmpExt:PersonInImage": ["Rose Field"],
    }
    beside(space, "blue1.xmp", words)
    space.add("coffee.png")
    space.sync()
    return space


def test_filters_alone_list_every_photo_by_date(catalogued):
    for arguments, expected in (
        ("--where country=Italy --since 2008 --until 2008", "red1 red0"),
        ("--where country=italy --top 1", "red1"),
        ("--where rating>=4", "red0 blue0"),
        ("--where rating>3 --where rating<5", "blue0"),
        ("--where rating<=3", "red1"),
        ("--where place=Siena --where place=Lisbon --where color=blue", "blue0"),
        ("--where country!=Italy --where country!=Portugal", "blue1 coffee"),
        ("--where year=unsorted --where keyword!=regatta", "coffee"),
        ("--where month>=2019-06", "IMG_2682"),
        ("--where camera=iphone --where lens=EF50mm", "IMG_2019 IMG_2682"),
        ("--folder photos/Kätzchen", "IMG_2682"),
        ("--where place=Paris", ""),
    ):
        assert [Path(name).stem for name in found(catalogued, *arguments.split())] == expected.split(), arguments
    assert "Did you mean 'Lisbon'" in catalogued.run("query", "--where", "place=Lisbn").stderr


def test_words_match_what_is_in_writing(catalogued):
    for words, expected in (
        ("Tuscany", "red1 red0 IMG_2019"),
        ("IMG_2682", "IMG_2682"),
        ("img_2682.JPG", "IMG_2682"),
        ("2019", "blue0 IMG_2682"),
        ("cat Lisbon 2019", "IMG_2682"),
        ("photos of a cat in italy", "IMG_2019"),
        ("cat Lisbon 2008", ""),
        ("red December 2008", "red0"),
        ("cat not in Portugal", "IMG_2019"),
        ("Lisbon or Siena 2019", "blue0 IMG_2682"),
        ("Rose's regatta", "blue1"),
        ("Kätzchen/IMG_2682.jpg", "IMG_2682"),
        ("katzchen", "IMG_2682"),
        ("regattas", "blue1"),
        ("low tide", "blue1"),
        ("東京", "blue1"),
        ("Rose Field", "blue1"),
        ('"; DROP TABLE words; NEAR(* ^', ""),
    ):
        stems = [Path(name).stem for name in found(catalogued, "--text", words)]
        assert stems[: len(expected.split())] == expected.split(), words
        assert len(stems) == len(expected.split()) or words in ("regattas", "low tide", "katzchen", "東京"), words
    os.rename(catalogued.library / "Kätzchen", catalogued.library / "Mieze 77")
    catalogued.index()
    assert found(catalogued, "--text", "2019 Mieze") == ["IMG_2682.jpg"]


def test_saved_searches_of_filters_alone_and_those_that_match_nothing(catalogued):
    searches = {"Italy": {"where": "country=Italy", "since": 2008, "until": 2008}, "best": {"where": ["rating>=4"]}}
    catalogued.configure(searches=searches | {"none": {"where": "year=1950"}, "slip": {"where": "color=bleu"}})
    told = catalogued.run("regroup").stderr
    assert catalogued.links("saved searches") == ["Italy/red0.jpg", "Italy/red1.jpg", "best/blue0.jpg", "best/red0.jpg"]
    assert "'none' matches no photo" in told
    assert "Did you mean 'blue'" in told
    assert len(catalogued.json("status")["advice"]) == 2


def test_alike_in_a_recorded_attribute_from_outside(catalogued):
    outside = paint(catalogued.root / "outside.jpg", "blue", 73, xmp=packet({"dc:subject": ["x", "regatta"]}).encode())
    assert found(catalogued, outside, "--attr", "keyword", "--top", 1) == ["blue1.jpg"]


def test_a_live_photos_clip_pairs_inside_a_photos_library(empty):
    name = "0F1E2D3C-4B5A-6978-8796-A5B4C3D2E1F0"
    paint(empty.library / f"{name}.jpeg", "green", 74, exif=exif("2024:06:30 12:00:01"))
    write_video(empty.library / f"{name}_3.mov", tags={"creation_time": "2024-06-30T10:00:02Z"})
    shutil.copy2(empty.stock.library / "red0.jpg", empty.library / f"{name}_5.jpg")
    empty.sync()
    assert len(empty.links()) == 2
