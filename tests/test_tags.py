"""Sidecars, as other programs read them."""

import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from organizer.albums import tags
from organizer.library import xmp
from tests.workspace import SHARED, age, needs_shared, paint, snapshot

needs_exiftool = pytest.mark.skipif(not shutil.which("exiftool"), reason="ExifTool is not installed")
FIELDS = ("Subject", "TagsList", "HierarchicalSubject")
HISTORY = """<rdf:Description rdf:about="" xmlns:darktable="http://darktable.sf.net/" darktable:history_end="1">
<darktable:history><rdf:Seq><rdf:li darktable:operation="exposure"/></rdf:Seq></darktable:history></rdf:Description>"""


def document(*keywords, rating=4, more=""):
    items = "".join(f"<rdf:li>{keyword}</rdf:li>" for keyword in keywords)
    return f"""<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{xmp.RDF}">
<rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="{rating}"/>{more}
<rdf:Description rdf:about="" xmlns:dc="{xmp.NAMESPACES["dc"]}">
<dc:subject><rdf:Bag>{items}</rdf:Bag></dc:subject></rdf:Description></rdf:RDF></x:xmpmeta>"""


def exiftool(path):
    output = subprocess.run(["exiftool", "-j", "-struct", "-XMP:all", "-Warning", path], capture_output=True)
    return json.loads(output.stdout)[0]


def write(path, *assignments):
    subprocess.run(["exiftool", "-q", "-m", "-overwrite_original", *assignments, path], check=True)
    return age(path)


def keywords(path):
    return xmp.keywords(xmp.parse(path.read_bytes()))


def sidecars(space):
    return sorted(str(path.relative_to(space.library)) for path in space.library.rglob("*.xmp"))


@pytest.fixture(params=["albums", "originals"])
def sidecar(request, space):
    """Where the sidecar of the green photo `own.jpg` is written."""
    space.configure(albums={"tags": request.param})
    return (space.albums / "color/green" if request.param == "albums" else space.library) / "own.jpg.xmp"


@pytest.fixture
def beside(space):
    space.configure(albums={"tags": "originals"})
    return space


@needs_exiftool
def test_every_keyword_field_has_all_the_users_keywords(space, sidecar):
    photo = paint(space.library / "own.jpg", "green", 77)
    write(photo, "-XMP:Subject=Oma", "-XMP:Subject=Rome", "-HierarchicalSubject=Places|Rome", "-IPTC:Keywords=Café")
    space.sync()
    read = exiftool(sidecar)
    assert read["Subject"] == ["Oma", "Rome", "Café", "Organizer: color: green"]
    assert read["TagsList"] == ["Places/Rome", "Oma", "Café", "Organizer/color/green"]
    assert read["HierarchicalSubject"] == ["Places|Rome", "Oma", "Café", "Organizer|color|green"]
    assert "Warning" not in read


@needs_exiftool
def test_a_new_sidecar_repeats_what_is_embedded_and_follows_the_photo_and_lightroom(space, sidecar):
    photo = paint(space.library / "own.jpg", "green", 77)
    write(photo, "-XMP:Label=Red", "-IPTC:ObjectName=Zürich", "-IPTC:Caption-Abstract=Grüße", "-EXIF:Rating=3")
    write(photo, "-charset", "exif=latin1", "-EXIF:Copyright=© Oma", "-EXIF:ImageDescription=      ")
    write(photo, "-EXIF:DateTimeOriginal=2020:01:02 03:04:05", "-OffsetTimeOriginal=+02:00", "-Orientation#=6")
    expected = {"Label": "Red", "Title": "Zürich", "Description": "Grüße", "Rating": 3, "Rights": "© Oma"}
    expected["DateTimeOriginal"] = "2020:01:02 03:04:05+02:00"
    space.sync()
    assert expected.items() <= exiftool(sidecar).items()
    assert "Orientation" not in exiftool(sidecar)

    write(photo, "-XMP:Label=Blue")
    space.sync()
    assert exiftool(sidecar)["Label"] == "Blue"
    for rating, keyword in ((5, "one"), (1, "two")):
        (space.library / "own.xmp").write_text(document(keyword, rating=rating))
        space.sync()
        read = exiftool(sidecar)
        assert (read["Rating"], read["TagsList"], read["Title"]) == (
            rating,
            [keyword, "Organizer/color/green"],
            "Zürich",
        )


def test_keywords_that_begin_like_ours_stay_and_unsorted_is_not_one(space, sidecar):
    theirs = ["Organizer: Jane Smith", "Organizer: color: taupe", "Organizer/Weddings/Jane"]
    paint(space.library / "own.jpg", "green", 77, xmp=document(*theirs).encode())
    (space.library / "red0.jpg.xmp").write_text(document(*theirs))
    space.sync()
    assert keywords(sidecar)[xmp.SUBJECT] == [*theirs, "Organizer: color: green"]
    space.run("label", "photos/red0.jpg", "photos/red1.jpg", "color=unsorted")
    assert not any(
        b"unsorted" in path.read_bytes() for path in space.root.rglob("*.jpg.xmp") if "data" not in path.parts
    )
    space.run("clean", "--yes")
    assert keywords(space.library / "red0.jpg.xmp") == {xmp.SUBJECT: theirs}


@given(st.text(), st.text())
def test_any_text_makes_well_formed_xml(name, value):
    content = tags.fresh(xmp.OwnMetadata(), ((name, value),), set())
    assert xmp.keywords(xmp.parse(content))[xmp.TAGS_LIST][0].count("/") == 2
    assert tags.is_sealed(content)
    assert not tags.is_sealed(content.replace(b"about", b"abort"))


def test_tags_beside_originals_merge_and_come_out_again(beside):
    (merged := beside.library / "red0.jpg.xmp").write_bytes(before := document("Café").encode("utf-16"))
    (beside.library / "red1.xmp").write_text(document("Café"))
    (beside.library / "blue0.jpg.xmp").write_text("<broken")
    photos = {p: s for p, s in snapshot(beside.library).items() if p.suffix == ".jpg" or p.name == "red1.xmp"}
    beside.regroup()
    beside.run("label", beside.library / "red0.jpg", beside.library / "red1.jpg", "color=pink")
    for path in (merged, beside.library / "red1.jpg.xmp"):
        assert keywords(path)[xmp.SUBJECT] == ["Café", "Organizer: color: pink"]
        assert keywords(path)[xmp.TAGS_LIST] == ["Café", "Organizer/color/pink"]
        assert b'Rating="4"' in path.read_bytes()
    assert [path.read_bytes() for path in (beside.data / "backups/sidecars").iterdir()] == [before]
    assert "well-formed" in beside.json("status")["kept"][0]["reason"]

    beside.run("clean", "--yes")
    assert sidecars(beside) == ["blue0.jpg.xmp", "red0.jpg.xmp", "red1.xmp"]
    assert keywords(merged) == {xmp.SUBJECT: ["Café"]}
    assert not any(word in merged.read_bytes() for word in (b"TagsList", b"hierarchical", b"digikam"))
    assert (beside.library / "blue0.jpg.xmp").read_text() == "<broken"
    assert photos.items() <= snapshot(beside.library).items()


def test_a_field_that_we_created_follows_the_users_keywords_until_they_change_it(beside):
    (path := beside.library / "red0.jpg.xmp").write_text(document("one"))
    beside.sync()
    path.write_bytes(
        path.read_bytes().replace(b"<rdf:li>one</rdf:li><rdf:li>Organizer:", b"<rdf:li>two</rdf:li><rdf:li>Organizer:")
    )
    beside.sync()
    assert keywords(path)[xmp.TAGS_LIST] == ["Organizer/color/red", "two"]
    path.write_bytes(path.read_bytes().replace(b"<rdf:li>Organizer/", b"<rdf:li>People/Oma</rdf:li><rdf:li>Organizer/"))
    beside.run("clean", "--yes")
    assert keywords(path) == {xmp.SUBJECT: ["two"], xmp.TAGS_LIST: ["People/Oma", "two"]}


@needs_exiftool
def test_edits_to_a_sidecar_that_we_wrote_reach_every_field(beside):
    paint(beside.library / "own.jpg", "green", 77, xmp=document("ex", "kept").encode())
    beside.sync()
    path = beside.library / "own.jpg.xmp"
    for change, expected in ((["-Subject+=Oma", "-Subject-=ex"], {"kept", "Oma"}), (["-Subject="], set())):
        write(path, *change)
        beside.sync()
        beside.run("doctor")
        assert [{i for i in items if "Organizer" not in i} for items in keywords(path).values()] == [expected] * 3


@needs_exiftool
@pytest.mark.parametrize(
    "saved",
    [
        ["-Subject=Organizer", "-Subject=color", "-Subject=red", "-Subject=Oma", "-HierarchicalSubject+=Oma"],
        ["-Subject=red", "-Subject=Oma", "-TagsList+=Oma", "-LastKeywordXMP=Organizer/color/red"],
    ],
    ids=["darktable", "digiKam"],
)
def test_other_programs_echoes_of_our_tags_do_not_become_keywords(beside, saved):
    beside.sync()
    path = write(beside.library / "red0.jpg.xmp", *saved)
    beside.run("label", "photos/red0.jpg", "color=pink")
    assert keywords(path)[xmp.SUBJECT] == ["Oma", "Organizer: color: pink"]
    beside.run("clean", "--yes")
    assert {item for items in keywords(path).values() for item in items} == {"Oma"}


@needs_exiftool
def test_a_comment_and_a_windows_rating_are_repeated(beside):
    photo = paint(beside.library / "own.jpg", "green", 77)
    write(photo, "-ImageDescription=OLYMPUS DIGITAL CAMERA", "-UserComment=Oma at 90", "-EXIF:RatingPercent=75")
    beside.sync()
    assert {"Description": "Oma at 90", "Rating": 4}.items() <= exiftool(f"{photo}.xmp").items()


def test_a_sidecar_that_is_no_longer_tagged_still_follows_its_photo(beside):
    for mode, rating in (("originals", 2), ("albums", 5)):
        beside.configure(albums={"tags": mode})
        paint(beside.library / "own.jpg", "green", 77, xmp=document(rating=rating).encode())
        beside.sync()
    assert b'Rating="5"' in (beside.library / "own.jpg.xmp").read_bytes()


@pytest.mark.parametrize("mishap", ["duplicate", "moved", "offline", "catalog lost"])
def test_clean_finds_every_sidecar(beside, mishap):
    (away := beside.root / "away").mkdir()
    beside.add("green0.jpg", "trip/green0.jpg")
    beside.sync()
    if mishap == "duplicate":
        shutil.copytree(beside.library / "trip", beside.library / "copy")
        beside.sync()
    elif mishap == "moved":
        (beside.library / "trip").rename(beside.library / "holiday")
    elif mishap == "catalog lost":
        beside.lose_catalog()
    else:
        beside.library.rename(away)
        assert beside.run("clean", "--yes").stdout.count("drive is away") == 5
        away.rename(beside.library)
        beside.configure(library=[])
    assert sidecars(beside)
    beside.run("clean", "--yes")
    assert sidecars(beside) == []


def test_a_deleted_sidecar_is_written_again(space, sidecar):
    paint(space.library / "own.jpg", "green", 77)
    space.sync()
    space.sync()
    content = sidecar.read_bytes()
    sidecar.unlink()
    space.regroup()
    assert sidecar.read_bytes() == content


@pytest.mark.parametrize("change", [{"albums": {"tags": "none"}}, {"library": []}], ids=str)
def test_only_clean_takes_tags_from_beside_originals(beside, change):
    (beside.library / "red0.jpg.xmp").write_text(document("Café"))
    beside.sync()
    before = snapshot(beside.library)
    beside.configure(**change)
    beside.sync()
    assert snapshot(beside.library) == before
    beside.run("clean", "--yes")
    assert sidecars(beside) == ["red0.jpg.xmp"]


def test_a_renamed_photo_leaves_no_sidecar_of_ours_behind(beside):
    beside.sync()
    (beside.library / "red0.jpg").rename(beside.library / "new.jpg")
    beside.sync()
    assert sidecars(beside) == ["blue0.jpg.xmp", "blue1.jpg.xmp", "new.jpg.xmp", "red1.jpg.xmp"]


def test_no_sidecar_can_replace_darktables_history(beside):
    (folder := beside.root / "xdg-config/darktable").mkdir(parents=True)
    with closing(sqlite3.connect(folder / "library.db")) as library, library:
        library.execute("CREATE TABLE film_rolls AS SELECT 1 id, ? folder", [str(beside.library)])
        library.execute("CREATE TABLE images AS SELECT 7 id, 1 film_id, 'red0.jpg' filename")
        library.execute("CREATE TABLE history AS SELECT 7 imgid")
    # A photo that is only named like a second version must not hide what the library says about the first.
    beside.add("red2.jpg", "red0_01.jpg")
    (namesake := beside.library / "red0_01.jpg.xmp").write_text(document(more=HISTORY))
    (edited := beside.library / "red1.jpg.xmp").write_text(document(more=HISTORY))
    export = paint(beside.library / "export.jpg", "green", 78, xmp=document("Café", more=HISTORY).encode())
    beside.sync()
    assert b"exposure" in edited.read_bytes()
    assert b"darktable" not in (beside.library / "export.jpg.xmp").read_bytes()
    assert (beside.library / "export.jpg.xmp").stat().st_mtime <= export.stat().st_mtime
    edited.unlink()
    for path in (namesake, beside.library / "red0_01.jpg"):
        path.unlink()
    beside.sync()
    assert sidecars(beside) == ["blue0.jpg.xmp", "blue1.jpg.xmp", "export.jpg.xmp"]
    assert ["darktable" in each["reason"] for each in beside.json("status")["kept"]] == [True, True]


def test_a_sidecar_that_changes_meanwhile_is_left_alone(beside, monkeypatch):
    (path := beside.library / "red0.jpg.xmp").write_text(document("Café"))
    monkeypatch.setattr(shutil, "copymode", lambda *_: path.write_text("newer"))
    beside.regroup()
    assert path.read_text() == "newer"
    assert "meanwhile" in beside.json("status")["kept"][0]["reason"]


def test_a_sidecar_whose_save_has_paused_is_left_alone(space, sidecar):
    paint(space.library / "own.jpg", "green", 77)
    space.sync()
    with sidecar.open("w") as editor:
        space.label("own.jpg", "color", "pink")
        space.sync()
        editor.write(document("Café"))
    assert keywords(sidecar) == {xmp.SUBJECT: ["Café"]}


@pytest.mark.parametrize(("trick", "reason"), [("entity", "document type"), ("link", "plain"), ("size", "larger")])
def test_a_sidecar_cannot_read_other_files_or_fill_memory(beside, trick, reason):
    (secret := beside.root / "secret").write_text(document("Café"))
    path = beside.library / "red0.jpg.xmp"
    if trick == "link":
        path.symlink_to(secret)
    elif trick == "entity":
        path.write_text(f'<!DOCTYPE x [<!ENTITY e SYSTEM "{secret}">]>' + document("&e;"))
    else:
        path.touch()
        os.truncate(path, 10**11)
    before = snapshot(beside.library)[path]
    beside.sync()
    assert reason in beside.json("status")["kept"][0]["reason"]
    assert snapshot(beside.library)[path] == before


@needs_shared
@needs_exiftool
def test_real_sidecars_keep_every_field_and_are_restored_by_clean(beside):
    sources, before = sorted((SHARED / "formats/xmp").glob("*.xmp")), {}
    assert sources
    for number, source in enumerate(sources):
        path, content = beside.library / f"{number}.jpg.xmp", source.read_bytes()
        beside.add(f"green{number}.jpg", f"{number}.jpg")
        path.write_bytes(content.decode("utf-16").encode() if b"\0" in content else content)
        before[path] = exiftool(path)  # ExifTool cannot read the UTF-16 one as it is.
        path.write_bytes(content)
    beside.sync()
    for path, read in before.items():
        after = exiftool(path)
        for field in FIELDS:
            *theirs, ours = after.pop(field)
            assert theirs == read.get(field, theirs)
            assert len(theirs) >= len(read.get("Subject", []))
            assert ours.endswith("green")
        assert after == {name: value for name, value in read.items() if name not in FIELDS}
    beside.run("clean", "--yes")
    assert {path: exiftool(path) for path in before} == before
