import os
import pty
import subprocess
from pathlib import Path

import pytest
from PIL import ExifTags, Image, ImageOps

from organizer.jobs import embedding, finding
from tests.workspace import COMMAND, age, paint


def names(space, *arguments):
    return [Path(result["path"]).name for result in space.json("query", *arguments)]


def test_by_attribute_from_inside_and_outside_the_library(full):
    reds = {f"red{n}.jpg" for n in range(6)}
    assert set(names(full, full.library / "red0.jpg", "--attr", "Colour", "--top", 5)) == reds - {"red0.jpg"}
    assert set(names(full, paint(full.root / "outside.png", "red", 99), "--attr", "color", "--top", 6)) == reds
    assert len(names(full, full.albums / "color/red/red0.jpg", "--attr", "style", "--top", 99)) == 35
    unlike = names(full, full.library / "red0.jpg", "--attr", "color:-1", "--top", 5)
    assert not reds & set(unlike)
    assert all(name.endswith(".jpg") for name in unlike)


@pytest.mark.parametrize("attribute", ["style", "look"])
def test_among_photographs_style_and_look_rank_by_treatment_and_not_by_subject(empty, attribute):
    subjects = ("astronaut.png", "chelsea.png", "coffee.png", "rocket.jpg")
    for subject in subjects:
        photo = Image.open(empty.add(subject)).convert("RGB")
        grey = photo.convert("L")
        for look, altered in (("grey", grey), ("sepia", ImageOps.colorize(grey, "#1e1000", "#fff0cd", "#a07d50"))):
            altered.save(path := empty.library / f"{look}-{subject}")
            age(path)
    empty.index()
    for look in ("grey", "sepia"):
        query = f"photos/{look}-chelsea.png"
        assert all("chelsea" in name for name in names(empty, query, "--top", 2))
        assert all(name.startswith(look) for name in names(empty, query, "--attr", attribute, "--top", 3))


def test_corrected_photos_are_candidates_in_a_library_with_more_than_can_be_ranked(full, monkeypatch):
    monkeypatch.setattr("organizer.search.query.CANDIDATES", 6)
    full.run("label", "photos/grass.png", "color=red")
    full.run("label", "photos/red1.jpg", "color=pink")
    with full.catalog() as catalog:
        example = embedding.query_photo_from_file(catalog, str(full.library / "red0.jpg"))
        found = finding.find(catalog, full.settings, finding.Request([example], ["color"], top=5))
    assert {Path(result.path).name for result in found} == {"grass.png", *(f"red{n}.jpg" for n in (2, 3, 4, 5))}


@pytest.mark.parametrize(
    ("wording", "meant"),
    [("where it was taken", "location"), ("similar lighting:0.5", "lighting"), ("how many persons are in it", "count")],
)
def test_other_wordings_are_understood_and_reported(space, wording, meant):
    assert f"to mean {meant}." in space.run("query", "photos/red0.jpg", "--attr", wording).stderr


def test_words_find_their_photo_and_nonsense_finds_nothing(full):
    assert names(full, "--text", "a tabby cat") == ["chelsea.png"]
    assert names(full, "--text", "a cat") == ["chelsea.png"]
    assert "astronaut.png" in names(full, "--text", "person")
    assert set(names(full, "--text", "red")) >= {f"red{n}.jpg" for n in range(6)}
    assert names(full, "--text", "zxcv plorgh mnbv") == []
    assert len(names(full, "--text", "zxcv plorgh mnbv", "--loose")) == 10
    assert names(full, full.library / "red0.jpg", "--text", "a cup of coffee") == ["coffee.png"]


def test_filters_and_attributes_that_the_file_records(space):
    exif = Image.Exif()
    exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (38, 42, 36), 3: "W", 4: (9, 8, 20)}
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: "2024:06:30 12:00:01"}
    trip = paint(space.library / "trip/lisbon.jpg", "green", 60, exif=exif)
    space.configure(attributes=["year"], combine=[["place", "color"]], albums={"min_combined": 1})
    space.sync()
    assert space.links("place + color") == ["Lisbon + green/lisbon.jpg"]
    assert "2024/lisbon.jpg" in space.links("year")
    red = space.library / "red0.jpg"
    for narrowing in (
        ["--folder", trip.parent],
        ["--since", "2024-06", "--until", "2024"],
        ["--where", "place=lisbon"],
    ):
        assert names(space, red, *narrowing) == ["lisbon.jpg"]
    assert names(space, red, "--until", "2024-06-29") == []
    assert sorted(names(space, red, "--where", "color=blue")) == ["blue0.jpg", "blue1.jpg"]
    assert names(space, paint(space.root / "o.jpg", "red", 61, exif=exif), "--attr", "place")[0] == "lisbon.jpg"


def test_output_suits_where_it_goes(space):
    photo = space.library / "red0.jpg"
    assert space.run("query", photo, "--top", 1).stdout == f"{space.library}/red1.jpg\n"
    assert space.run("query", photo, "--top", 1, "-0").stdout == f"{space.library}/red1.jpg\0"
    for _ in range(2):
        space.run("query", photo, "--sheet", "sheet.jpg")
    assert Image.open(space.root / "sheet.jpg").width > 700
    assert "not a contact sheet" in space.run("query", photo, "--sheet", photo, status=2).stderr

    space.add("red2.jpg", "\x1b[2Jevil.jpg")
    space.index()
    ours, theirs = pty.openpty()
    subprocess.run([*COMMAND, "query", photo], cwd=space.root, stdout=theirs, env=os.environ | {"TERM": "dumb"})
    table = os.read(ours, 9999)
    assert b"score" in table
    assert rb"\x1b[2Jevil.jpg" in table


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["photos/red0.jpg", "--attr", "stile"], "Did you mean 'style'? Known: action"),
        (["photos/red0.jpg", "--attr", "tax bracket"], "Unknown attribute 'tax bracket'"),
        (["photos/red0.jpg", "--attr", "color and location"], "an --attr of its own"),
        (["photos/red0.jpg", "--attr", "not the color"], "'color:-1'"),
        (["photos/red0.jpg", "--attr", "style:much"], "must be a number"),
        (["photos/red0.jpg", "--since", "30/06/2024"], "not a date"),
        (["photos/red0.jpg", "--where", "color=bleu"], "Did you mean 'blue'"),
        (["missing.jpg"], "no file"),
        ([], "--text"),
        (["red", "car"], "--text 'red car'"),
        (["--where", "rating"], "put quotes around"),
        (["--where", "color>red"], "can be compared"),
        (["--where", "rating>=many"], "not a rating"),
        (["--since", "2020", "--until", "2019"], "later than"),
    ],
)
def test_mistakes_name_their_cause(space, arguments, message):
    assert message in space.run("query", *arguments, status=2).stderr


def test_saved_searches_keep_themselves_up_to_date(space):
    space.configure(searches={"cats": "a tabby cat", "reds": {"like": "photos/red0.jpg", "attr": "color"}})
    space.add("chelsea.png")
    space.add("red2.jpg")
    space.sync()
    assert space.links("saved searches") == ["cats/chelsea.png", *(f"reds/red{n}.jpg" for n in range(3))]


def test_a_saved_search_that_waits_for_examples_holds_up_no_other_album(space):
    searches = {name: {"like": "photos/red0.jpg", "attr": name} for name in ("pile", "look")}
    space.configure(attributes={"color": None, "pile": ["alpha", "beta"]}, searches=searches)
    assert "stays empty" in space.run("regroup").stderr
    assert [link.split("/")[0] for link in space.links("saved searches")] == ["look"] * 4
