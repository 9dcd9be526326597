"""What a released version stored must open whole. The release itself, from git, does the storing."""

import compileall
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from PIL import Image

from organizer.jobs import checkpoints
from organizer.library import hdr
from tests.samples import exif, packet, write_dng
from tests.test_edits import edit
from tests.test_tags import document, keywords
from tests.test_videos import as_hdr, save_hdr
from tests.workspace import Workspace, age, paint, wait_for

RELEASE = "a7534ed"
"""Catalog revision 0001, with checkpoint format 1."""
STORED = ("SELECT * FROM vectors", "SELECT * FROM corrections")


@pytest.fixture
def release(tmp_path):
    """The environment in which the command is the released one."""
    archive = tmp_path / "release.tar"
    command = ["git", "-C", Path(__file__).parents[1], "archive", "--output", archive, RELEASE]
    if not shutil.which("git") or subprocess.run(command, capture_output=True).returncode:
        pytest.skip("the git history is absent")
    shutil.unpack_archive(archive, tmp_path / "release")
    compileall.compile_dir(tmp_path / "release/organizer", quiet=1)
    return os.environ | {"PYTHONPATH": str(tmp_path / "release")}


def test_vectors_labels_corrections_and_albums_survive(tmp_path, stock, release):
    space = Workspace(tmp_path / "user")
    space.configure(attributes={"color": None, "Sports": ["Tennis", "Golf"]})
    for photo in (*stock.library.glob("*[01].jpg"), stock.library / "camera.png"):
        age(shutil.copy(photo, space.library))
    for seed in range(3):
        paint(space.root / f"labels/color/green/{seed}.jpg", "green", 30 + seed)
    assert "0.1.0" in space.run("--version", env=release).stdout
    space.run("run", "--once", env=release)
    space.run("train", "--labels", "labels", env=release)
    space.run("label", "photos/red0.jpg", "color=pink", "Sports=Golf", env=release)
    (space.albums / "color/blue/blue0.jpg").rename(space.albums / "color/green/blue0.jpg")
    before = [space.sql(query) for query in STORED]
    assert space.json("status")["unmeasured"] == 9
    assert "red1.jpg" in space.run("query", "photos/red0.jpg", "--attr", "style").stdout

    space.run("run", "--once")
    assert space.json("status")["unmeasured"] == 0
    assert {"pink/red0.jpg", "green/blue0.jpg", "yellow/yellow0.jpg", "green/green1.jpg"} <= set(space.links())
    assert len(space.links()) == 9
    assert "Golf/red0.jpg" in space.links("Sports")
    with space.catalog() as catalog:
        vectors, corrections = (space.sql(query) for query in STORED)
        assert (vectors, corrections[:-1]) == tuple(before)
        assert [label.values for label in catalog.checkpoints.labels()] == [("green",)] * 3
        assert checkpoints.current(catalog).summary.attributes["color"].labels
    assert space.run("doctor").stdout == "All is in order.\n"


@pytest.mark.parametrize(
    ("link", "tags", "loses_catalog"),
    [("symlink", "originals", False), ("hardlink", "albums", False), ("copy", "albums", True)],
)
def test_albums_sidecars_and_backups_survive(tmp_path, stock, release, link, tags, loses_catalog):
    space = Workspace(tmp_path / "user")
    space.configure(attributes=["color"], albums={"link": link, "tags": tags})
    for name in ("red0.jpg", "red1.jpg", "blue0.jpg", "blue1.jpg", "coffee.png"):
        age(shutil.copy(stock.library / name, space.library))
    (theirs := space.library / "red0.jpg.xmp").write_text(document("Café"))
    space.run("run", "--once", env=release)
    space.run("label", "photos/coffee.png", "color=purple", env=release)
    shutil.copy2(space.library / "red0.jpg", space.albums / "color/blue")
    (space.library / "blue1.jpg").unlink()
    edit(space.library / "coffee.png")
    if loses_catalog:
        space.lose_catalog()

    space.run("run", "--once")
    kept = [] if link == "symlink" else ["blue/blue1.jpg"]
    assert [each["path"] for each in space.json("status")["kept"] if "blue" in each["path"]] == [
        f"color/{k}" for k in kept
    ]
    assert {"blue/blue0.jpg", "blue/red0.jpg", "red/red0.jpg", "red/red1.jpg", *kept} <= set(space.links())
    assert any(name.startswith("purple/coffee") for name in space.links())
    sidecar = theirs if tags == "originals" else space.albums / "color/red/red0.jpg.xmp"
    assert set(keywords(sidecar)["digiKam:TagsList"]) == {"Café", "Organizer/color/red"}
    space.run("clean", "--yes")
    assert [name for name in space.links() if "coffee" not in name] == [*kept, "blue/red0.jpg"]
    assert (list(space.library.glob("*.xmp")), keywords(theirs)) == ([theirs], {"dc:subject": ["Café"]})


def test_a_released_catalog_catches_up_and_embeds_only_what_it_misread(tmp_path, release):
    space = Workspace(tmp_path / "user")
    space.configure(attributes=["year", "country", "color"])
    shot = paint(space.library / "PXL_1.MP.jpg", "green", exif=exif("2022:03:04 05:06:07", (42.317, -83.035)))
    write_dng(space.library / "PXL_1.dng", Image.open(shot), exif("2022:03:04 05:06:07"))
    paint(space.library / "IMG-20190102-WA0001.jpg", "blue")
    paint(space.library / "scan.jpg", "blue", 1, exif=exif("2021:01:01 10:00:00"))
    (space.library / "scan.xmp").write_text(packet({"photoshop:DateCreated": "1981", "dc:subject": ["regatta"]}))
    age(save_hdr(space.library / "hdr.png", as_hdr("yellow", hdr.PQ), hdr.PQ))
    space.run("run", "--once", env=release)
    before = set(space.sql(STORED[0]))
    assert "yellow/hdr.png" not in space.links()

    space.run("run", "--once")
    assert space.links("year")[:3] == ["1981/scan.jpg", "2019/IMG-20190102-WA0001.jpg", "2022/PXL_1.MP.jpg"]
    assert (len(space.links("year")), space.links("country")[0]) == (4, "Canada/PXL_1.MP.jpg")
    assert "yellow/hdr.png" in space.links()
    assert len(before - set(space.sql(STORED[0]))) == 1
    assert "scan.jpg" in space.run("query", "--text", "regatta 1981").stdout


@pytest.mark.parametrize("command", [["regroup"], ["index"], ["run", "--once"], ["run"]], ids=" ".join)
def test_missing_tones_are_measured_without_embedding_again(space, command):
    queries = (STORED[0], "SELECT tone FROM photos WHERE path IS NOT NULL")
    before = [space.sql(query) for query in queries]
    space.sql("UPDATE photos SET tone = NULL")
    assert "4 photos is not measured" in space.run("query", "photos/red0.jpg", "--attr", "style").stderr
    if command != ["regroup"]:  # This one is recognised by its bytes, after the scan.
        space.add("red0.jpg", "moved/red0.jpg")
        (space.library / "red0.jpg").unlink()
    with space.started(*command):
        wait_for(lambda: space.value("SELECT count(tone) FROM photos") == 4, 60)
    assert [space.sql(query) for query in queries] == before


def test_a_photo_stays_in_its_album_until_its_tone_is_measured(space):
    space.sql("UPDATE assignments SET value = 'pink'")
    space.sql("UPDATE photos SET tone = NULL WHERE CAST(path AS TEXT) LIKE '%red0.jpg'")
    space.sql("DELETE FROM state WHERE key = 'regrouped'")
    space.regroup()
    assert [link for link in space.links() if "pink" in link] == ["pink/red0.jpg"]
    space.run("regroup")
    assert "red/red0.jpg" in space.links()
