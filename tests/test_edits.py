"""A photo keeps its corrections through whatever is done to its file, and another picture does not get them."""

import os
import shutil

import pytest
from PIL import Image

from tests.workspace import age

EDITS = {
    "rotated": lambda image: image.rotate(90, expand=True),
    "mirrored": lambda image: image.transpose(Image.Transpose.FLIP_LEFT_RIGHT),
    "grey and upside down": lambda image: image.convert("L").rotate(180),
    "cropped": lambda image: image.crop((30, 50, image.width - 50, image.height - 20)),
    "brightened": lambda image: image.point(lambda level: min(255, level + 40)),
}


def edit(path, how="rotated"):
    with Image.open(path) as image:
        edited = EDITS[how](image.convert("RGB"))
    edited.save(path)
    return age(path)


@pytest.fixture
def photo(space):
    """A real photo, corrected to a color that it does not have."""
    path = space.add("coffee.png", "cup.png")
    space.sync()
    space.label("cup.png", "color", "purple")
    space.regroup()
    return path


@pytest.mark.parametrize("how", EDITS)
def test_an_edit_in_place(space, photo, how):
    edit(photo, how)
    space.sync()
    assert "purple/cup.png" in space.links()


@pytest.mark.parametrize("pause", ["half written", "empty", "deleted"])
def test_a_save_that_pauses(space, photo, pause):
    saved = edit(shutil.copy(photo, space.root / "edit.png")).read_bytes()
    photo.unlink()
    if pause != "deleted":
        photo.write_bytes(saved[: 2000 * (pause != "empty")])
        age(photo)
    space.sync()
    photo.write_bytes(saved)
    age(photo)
    space.sync()
    assert "purple/cup.png" in space.links()


@pytest.mark.parametrize(("how", "is_indexed"), [("cropped", True), ("cropped", False), ("rotated", False)])
def test_an_edit_and_then_a_lost_catalog(space, photo, how, is_indexed):
    edit(photo, how)
    if is_indexed:
        space.index()
    space.lose_catalog()
    space.sync()
    assert "purple/cup.png" in space.links()


def test_an_edit_and_a_move_between_two_scans(space, photo):
    os.renames(edit(photo), space.library / "kitchen/mug.png")
    space.sync()
    assert "purple/mug.png" in space.links()


@pytest.mark.parametrize("loses_catalog", [False, True])
def test_the_original_returns_beside_its_edit(space, photo, loses_catalog):
    edit(photo, "cropped")
    space.sync()
    if loses_catalog:
        space.lose_catalog()
    space.add("coffee.png", "backup/original.png")
    space.sync()
    assert {"purple/cup.png", "purple/original.png"} <= set(space.links())


def test_reverting_an_edit_keeps_the_correction_that_was_made_on_it(space, photo):
    space.add("coffee.png", "twin.png")
    space.sync()
    edit(photo)
    space.sync()
    assert {"purple/cup.png", "purple/twin.png"} <= set(space.links())
    space.label("cup.png", "color", "green")
    (space.library / "twin.png").unlink()
    space.add("coffee.png", "cup.png")
    space.sync()
    assert "green/cup.png" in space.links()


def test_another_picture_in_its_place_is_not_corrected(space, photo):
    edit(space.add("astronaut.png", "cup.png"), "brightened")
    space.sync()
    assert "purple/cup.png" not in space.links()
    space.add("coffee.png", "elsewhere.png")
    space.sync()
    assert "purple/elsewhere.png" in space.links()


def test_an_edit_that_keeps_size_and_modification_time_is_noticed(space):
    path = space.library / "new.bmp"
    Image.new("RGB", (64, 64), "red").save(path)
    before = age(path).stat()
    space.sync()
    Image.new("RGB", (64, 64), "blue").save(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (path.stat().st_size, path.stat().st_ino) == (before.st_size, before.st_ino)
    space.sync()
    assert "blue/new.bmp" in space.links()


def test_our_own_hard_links_are_not_taken_for_edits(space):
    space.configure(albums={"link": "hardlink"})
    space.regroup()
    space.run("label", "photos/red0.jpg", "color=pink")
    assert (
        space.value("SELECT ctime_ns FROM files ORDER BY path DESC") == (space.library / "red1.jpg").stat().st_ctime_ns
    )


def test_the_same_pixels_with_other_metadata_are_two_photos(space):
    space.configure(albums={"link": "copy"})
    Image.new("RGB", (64, 64), "green").save(plain := space.root / "plain.jpg")
    for number in range(12):
        (path := space.library / f"{number}.jpg").write_bytes(plain.read_bytes() + b"note %d" % number)
        age(path)
    space.sync()
    assert {f"green/{number}.jpg" for number in range(12)} <= set(space.links())
    assert "exact" not in [group["kind"] for group in space.json("duplicates")]
