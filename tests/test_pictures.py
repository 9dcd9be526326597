import io
import struct
import zlib

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms, ImageOps

from organizer.library import embedded, formats, jpeg_xl, palette, pictures
from organizer.library.colors import COLORS
from organizer.library.formats import Unreadable
from tests.samples import LISBON, exif
from tests.workspace import SHARED, needs_shared, paint


def middle(path):
    cover = pictures.read(str(path), 224).cover
    return np.array(cover.getpixel((cover.width // 2, cover.height // 2)))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP", "AVIF", "HEIF", "JXL"])
def test_content_decides_the_format_whatever_the_name(tmp_path, kind):
    import pillow_jxl  # noqa: F401

    pillow_heif.register_heif_opener()
    Image.new("RGB", (300, 200), (200, 30, 30)).save(tmp_path / "x.nef", kind)
    assert np.abs(middle(tmp_path / "x.nef") - (200, 30, 30)).max() < 8
    if kind == "JXL":
        assert jpeg_xl.size(io.BytesIO((tmp_path / "x.nef").read_bytes())) == (300, 200)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_pictures_come_upright(tmp_path, kind, orientation):
    path = paint(tmp_path / "x.jpg", format=kind, exif=exif(Orientation=orientation))
    with path.open("rb") as file:
        expected = np.asarray(ImageOps.exif_transpose(Image.open(file)).convert("RGB"))
    assert np.array_equal(pictures.read(str(path), 224).cover, expected)


def test_deep_grey_is_scaled_and_transparency_is_neutral(tmp_path):
    Image.fromarray(np.full((64, 64), 40_000, np.uint16)).save(tmp_path / "deep.png")
    Image.new("RGBA", (64, 64), (255, 0, 0, 0)).save(tmp_path / "clear.png")
    assert list(middle(tmp_path / "deep.png")) == [155] * 3
    assert tuple(middle(tmp_path / "clear.png")) == pictures.BACKGROUND


def test_profiles_are_applied_and_broken_ones_ignored(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    for profile, strongest in ((swapped, 2), (b"junk", 0)):
        Image.new("RGB", (64, 64), "red").save(tmp_path / "x.png", icc_profile=profile)
        assert middle(tmp_path / "x.png").argmax() == strongest


def test_bad_files_are_refused_with_a_reason(tmp_path):
    header = b"IHDR" + struct.pack(">IIBBBBB", 30_000, 30_000, 8, 2, 0, 0, 0)
    huge = b"\x89PNG\r\n\x1a\n\0\0\0\r" + header + struct.pack(">I", zlib.crc32(header)) + b"\0\0\0\0IDAT"
    cut = paint(tmp_path / "whole.jpg").read_bytes()[:2000]
    for content, reason in (
        (b"", "empty"),
        (b"text " * 99, "not a picture"),
        (cut, "truncated"),
        (huge, "260 mega"),
    ):
        (tmp_path / "x.jpg").write_bytes(content)
        with pytest.raises(Unreadable, match=reason):
            pictures.read(str(tmp_path / "x.jpg"), 224)
    with pytest.raises(Unreadable, match="limit of 2 GB"):
        formats.check_size("x.tif", 3 * 10**9)


@pytest.mark.parametrize("is_from_jpeg", [True, False])
def test_jpeg_xl_is_upright_and_its_compressed_exif_is_read(tmp_path, is_from_jpeg):
    import pillow_jxl  # noqa: F401

    tags = exif("2020:01:02 03:04:05", LISBON, Orientation=6 if is_from_jpeg else 1)
    source, path = str(paint(tmp_path / "x.jpg", exif=tags)), str(tmp_path / "x.jxl")
    Image.open(source).save(path, lossless_jpeg=is_from_jpeg, lossless=True, compress_metadata=True, use_container=True)
    assert b"brobExif" in (tmp_path / "x.jxl").read_bytes()
    picture = pictures.read(path, 224)
    assert np.array_equal(picture.cover, pictures.read(source, 224).cover)
    _, facts = embedded.read(path, picture.metadata)
    assert (facts.own_time, facts.position) == ("2020-01-02T03:04:05", pytest.approx(LISBON))


@pytest.mark.parametrize("name", sorted(set(COLORS) - {"brown"}))
def test_colours_get_their_own_names(name):
    assert (
        COLORS[palette.measure(Image.new("RGB", (9, 9), {"orange": "darkorange"}.get(name, name)))[0].argmax()] == name
    )


@needs_shared
def test_every_camera_file_is_read():
    paths = [p for p in (SHARED / "formats").glob("*/*") if formats.extension(p.name) in formats.KNOWN]
    covers = {path.name: pictures.read(str(path), 224).cover for path in paths}
    assert len(covers) > 40
    assert all(np.asarray(cover).std() > 2 for cover in covers.values())
    assert min(covers["RAW_KODAK_DC50_é.KDC"].size) >= 224
    upright = np.asarray(covers["Landscape_1.jpg"], float)
    assert all(np.abs(upright - covers[f"Landscape_{n}.jpg"]).mean() < 4 for n in range(2, 9))
