"""Every ordinary video, and HDR in any kind of file."""

import io
import struct

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageEnhance, PngImagePlugin

from organizer.library import hdr, palette, pictures
from organizer.library.colors import COLORS
from organizer.library.formats import Unreadable
from tests.samples import write_video
from tests.workspace import PAINTS, paint


def color_of(picture):
    return COLORS[palette.measure(picture)[0].argmax()]


@pytest.mark.parametrize(
    ("name", "container", "codec"),
    [
        ("x.mp4", "mp4", "mpeg4"),
        ("x.MTS", "mpegts", "libx264"),
        ("x.m2ts", "mpegts", "mpeg2video"),
        ("x.avi", "avi", "mpeg4"),
        ("x.mkv", "matroska", "libx264"),
        ("x.webm", "webm", "libvpx"),
        ("x.3gp", "3gp", "h263"),
        ("x.mpg", "mpeg", "mpeg1video"),
        ("x.wmv", "asf", "wmv2"),
        ("misnamed.jpg", "avi", "mpeg4"),
    ],
)
def test_each_container_gives_three_frames(tmp_path, name, container, codec):
    picture = pictures.read(str(write_video(tmp_path / name, "green", container=container, codec=codec)), 224)
    assert (picture.kind, picture.size[1], list(map(color_of, picture.frames))) == ("video", 288, ["green"] * 3)


@pytest.mark.parametrize(
    "content",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.mp4\n",
        "ffconcat version 1.0\nfile real.mp4\n",
        "export const x = 1;\n",
    ],
)
def test_a_playlist_or_a_program_is_no_video(tmp_path, content):
    write_video(tmp_path / "real.mp4")
    (tmp_path / "x.mts").write_text(content)
    with pytest.raises(Unreadable, match="not a picture or video"):
        pictures.read(str(tmp_path / "x.mts"), 224)


@pytest.mark.parametrize(("name", "fade_seconds"), [("x.mp4", 1), ("x.mp4", 8), ("x.mts", 3), ("x.mkv", 3)])
def test_a_fade_in_with_one_keyframe_is_not_black(tmp_path, name, fade_seconds):
    scene = ImageEnhance.Brightness(Image.open(paint(tmp_path / "x.jpg", "yellow")))
    frames = [scene.enhance(min(1, number / 25 / fade_seconds)) for number in range(200)]
    path = write_video(tmp_path / name, codec="libx264", frames=frames, options={"g": "999", "sc_threshold": "0"})
    assert set(map(color_of, pictures.read(str(path), 224).frames)) == {"yellow"}


def test_tags_that_are_not_utf8_do_not_spoil_a_video(tmp_path):
    path = write_video(tmp_path / "x.avi", tags={"title": "Cafe-"})
    path.write_bytes(path.read_bytes().replace(b"Cafe-", b"Caf\xe9 "))
    assert pictures.read(str(path), 224).kind == "video"


def as_hdr(color, transfer):
    """An sRGB colour in BT.2020, with paper white where ITU-R BT.2408 puts it."""
    light = ((np.array(PAINTS[color]) / 255 + 0.055) / 1.055) ** 2.4
    light = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]) @ light
    if transfer == hdr.PQ:
        root = (light * 0.0203) ** (2610 / 16384)
        signal = ((3424 / 4096 + 2413 / 128 * root) / (1 + 2392 / 128 * root)) ** (2523 / 32)
    else:
        scene = light * 0.203 / (light @ [0.2627, 0.678, 0.0593] * 0.203) ** (1 / 6)
        signal = np.where(
            scene < 1 / 12, np.sqrt(3 * scene), 0.178833 * np.log(np.abs(12 * scene - 0.284669)) + 0.559911
        )
    return Image.new("RGB", (320, 240), tuple((255 * signal).round().astype(int)))


def save_hdr(path, image, transfer):
    if path.suffix == ".mp4":
        write_video(path, codec="libx264", frames=[image] * 5, color_trc=transfer, color_primaries=9)
    elif path.suffix == ".heic":
        pillow_heif.from_pillow(image).save(path, quality=95, transfer_characteristics=transfer, color_primaries=9)
    elif path.suffix == ".avif":
        image.save(saved := io.BytesIO(), "AVIF", quality=95)
        head, _, rest = saved.getvalue().partition(b"colrnclx")
        path.write_bytes(head + b"colrnclx" + struct.pack(">HH", 9, transfer) + rest[4:])
    elif path.suffix == ".png":
        (chunks := PngImagePlugin.PngInfo()).add(b"cICP", bytes([9, transfer, 0, 1]))
        image.save(path, pnginfo=chunks)
    else:
        image.save(path, icc_profile=bytes(132) + b"cicp" + bytes([0, 0, 0, 0, 9, transfer, 0, 1]), quality=95)
    return str(path)


@pytest.mark.parametrize("name", ["x.mp4", "x.heic", "x.avif", "x.png", "x.jpg"])
@pytest.mark.parametrize("transfer", [hdr.PQ, hdr.HLG])
@pytest.mark.parametrize("color", ["red", "yellow"])
def test_hdr_has_its_true_colours(tmp_path, name, transfer, color):
    cover = pictures.read(save_hdr(tmp_path / name, as_hdr(color, transfer), transfer), 224).cover
    assert color_of(cover) == color
    assert np.abs(np.array(cover.getpixel((100, 100))) - PAINTS[color]).max() < 25
