from pathlib import Path

import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps

from tests.samples import exif, write_video
from tests.workspace import age


def groups(space):
    for path in space.library.rglob("*.*"):
        age(path)
    space.index()
    found = space.json("duplicates")
    assert all(group["best"] == group["files"][0]["path"] for group in found)
    return [
        (group["kind"], [str(Path(f["path"]).relative_to(space.library)) for f in group["files"]]) for group in found
    ]


@pytest.fixture
def photo(stock):
    return Image.open(stock.library / "coffee.png").convert("RGB")


def screen(lines):
    image = Image.new("RGB", (720, 1440), "white")
    pen = ImageDraw.Draw(image)
    pen.rectangle((0, 0, 720, 120), "navy")
    pen.multiline_text((24, 150), "\n".join(lines), "black", ImageFont.load_default(26), spacing=18)
    return image


def test_copies_are_found_and_the_best_is_marked(empty, photo):
    photo.save(empty.library / "original.jpg", quality=95, exif=exif("2020:01:02 03:04:05"))
    photo.save(empty.library / "as png.png")
    photo.resize((900, 600)).save(empty.library / "enlarged.jpg")
    photo.save(empty.library / "recompressed.jpg", quality=35)
    photo.resize((270, 180)).save(empty.library / "small.webp", quality=70)
    photo.rotate(90, expand=True).reduce(2).save(empty.library / "turned.jpg")
    empty.add("chelsea.png", "cat copy.png")
    empty.add("chelsea.png", "older/cat.png")
    near = ["original.jpg", "enlarged.jpg", "as png.png", "recompressed.jpg", "turned.jpg", "small.webp"]
    assert groups(empty) == [("exact", ["older/cat.png", "cat copy.png"]), ("near", near)]
    best = next(line for line in empty.run("duplicates").stdout.splitlines() if "original.jpg" in line)
    assert best.split()[:4] == ["best", "600", "x", "400"]
    assert "kB" in best


def test_other_frames_other_text_and_edits_are_no_copies(empty, photo):
    for step in range(2):
        (frame := photo.copy()).paste("teal", (300 + 4 * step, 200, 320 + 4 * step, 240))
        frame.save(empty.library / f"undated burst {step}.jpg")
        still = photo.transpose(Image.Transpose.FLIP_TOP_BOTTOM)
        tags = exif("2021:01:01 10:00:00", SubsecTimeOriginal=f"{step + 1}0")
        still.save(empty.library / f"tripod {step}.jpg", exif=tags, quality=80 + step)
        write_video(empty.library / f"{step}.mp4", frames=[photo] * (30 + step))
        photo.save(empty.library / f"{step}.gif", save_all=True, append_images=[photo.rotate(90 + step)])
    lines = [f"Row {n}, seat {7 * n}: paid in full" for n in range(9)]
    for amount in ("140", "148"):
        screen([*lines, amount]).save(empty.library / f"screen {amount}.png")
    photo.save(empty.library / "colour.jpg")
    ImageOps.grayscale(photo).save(empty.library / "grey.jpg")
    assert groups(empty) == []

    screen([*lines, "140"]).reduce(2).save(empty.library / "forwarded.jpg", quality=80)
    assert groups(empty) == [("near", ["screen 140.png", "forwarded.jpg"])]


def test_photos_from_an_earlier_release_are_compared_before_they_are_read_again(empty, photo):
    photo.save(empty.library / "large.jpg")
    photo.reduce(2).save(empty.library / "small.jpg")
    empty.index()
    empty.sql("UPDATE photos SET width = NULL, height = NULL")
    empty.sql("DELETE FROM own_metadata")
    assert groups(empty) == [("near", ["large.jpg", "small.jpg"])]


def test_a_library_of_one_video_has_none(empty):
    write_video(empty.library / "x.mp4")
    assert groups(empty) == []
