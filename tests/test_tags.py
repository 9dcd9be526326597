import json
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from organizer.albums import sidecars, tags
from organizer.library import xmp
from tests.workspace import SHARED, needs_shared, paint, snapshot

needs_exiftool = pytest.mark.skipif(not shutil.which("exiftool"), reason="ExifTool is not installed")
BEACH = (("location", "beach"),)
FOREIGN = f"""<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{xmp.RDF}">
<rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="4"/>
<rdf:Description rdf:about="" xmlns:dc="{xmp.NAMESPACES["dc"]}">
<dc:subject><rdf:Bag><rdf:li>Café</rdf:li></rdf:Bag></dc:subject></rdf:Description></rdf:RDF></x:xmpmeta>"""


def exiftool(path):
    output = subprocess.run(["exiftool", "-j", "-G1", "-struct", "-XMP:all", "-Warning", path], capture_output=True)
    return json.loads(output.stdout)[0]


@needs_exiftool
def test_exiftool_reads_our_tags_and_the_photos_own(space):
    paint(space.library / "own.jpg", "green", 77, xmp=FOREIGN.encode())
    space.sync()
    read = exiftool(space.albums / "color/green/own.jpg.xmp")
    assert read["XMP-digiKam:TagsList"] == ["Organizer/color/green"]
    assert read["XMP-lr:HierarchicalSubject"] == ["Organizer|color|green"]
    assert read["XMP-dc:Subject"] == ["Café", "Organizer: color: green"]
    assert "ExifTool:Warning" not in read


@given(st.text(), st.text())
def test_any_text_makes_well_formed_xml(name, value):
    content = tags.fresh(((name, value),), None)
    assert xmp.keywords(xmp.parse(content))[xmp.TAGS_LIST][0].count("/") == 2
    assert tags.is_sealed(content)
    assert not tags.is_sealed(content.replace(b"about", b"abort"))


def test_tags_beside_originals_merge_and_come_out_again(space):
    (space.library / "red0.jpg.xmp").write_bytes(before := FOREIGN.encode("utf-16"))
    (space.library / "red1.xmp").write_text(FOREIGN)
    (space.library / "blue0.jpg.xmp").write_text("<broken")
    photos = {p: s for p, s in snapshot(space.library).items() if p.suffix == ".jpg" or p.name == "red1.xmp"}
    space.configure(albums={"tags": "originals"})
    space.regroup()
    space.run("label", space.library / "red0.jpg", space.library / "red1.jpg", "color=pink")
    for name in ("red0.jpg.xmp", "red1.jpg.xmp"):
        content = (space.library / name).read_bytes()
        assert xmp.keywords(xmp.parse(content))[xmp.SUBJECT] == ["Café", "Organizer: color: pink"]
        assert b'Rating="4"' in content
    assert [path.read_bytes() for path in (space.data / "backups/sidecars").iterdir()] == [before]
    assert "well-formed" in space.json("status")["kept"][0]["reason"]

    space.run("clean", "--yes")
    assert {path.name for path in space.library.glob("*.xmp")} == {
        "red0.jpg.xmp",
        "red1.xmp",
        "blue0.jpg.xmp",
    }
    assert xmp.keywords(xmp.parse((space.library / "red0.jpg.xmp").read_bytes())) == {xmp.SUBJECT: ["Café"]}
    assert (space.library / "blue0.jpg.xmp").read_text() == "<broken"
    assert photos.items() <= snapshot(space.library).items()


def test_a_sidecar_that_changes_meanwhile_is_left_alone(tmp_path, monkeypatch):
    (sidecar := tmp_path / "x.jpg.xmp").write_text(FOREIGN)
    monkeypatch.setattr(shutil, "copymode", lambda *_: sidecar.write_text("newer"))
    with pytest.raises(ValueError, match="meanwhile"):
        sidecars.set_beside_original(str(tmp_path / "x.jpg"), BEACH, None, tmp_path / "backups")
    assert sidecar.read_text() == "newer"


@pytest.mark.parametrize("trick", ["entity", "link", "size"])
def test_a_sidecar_cannot_read_other_files_or_fill_memory(tmp_path, trick):
    (secret := tmp_path / "secret").write_text(FOREIGN)
    sidecar = tmp_path / "x.jpg.xmp"
    if trick == "link":
        sidecar.symlink_to(secret)
    elif trick == "entity":
        sidecar.write_text(f'<!DOCTYPE x [<!ENTITY e SYSTEM "{secret}">]>' + FOREIGN.replace("Café", "&e;"))
    else:
        with sidecar.open("wb") as file:
            file.truncate(10**11)
    before = snapshot(tmp_path)
    with pytest.raises(ValueError, match=r"document type|plain|larger"):
        sidecars.set_beside_original(str(tmp_path / "x.jpg"), BEACH, None, tmp_path / "backups")
    assert snapshot(tmp_path) == before


@needs_shared
@needs_exiftool
def test_every_foreign_field_of_real_sidecars_is_kept(tmp_path):
    sources = sorted((SHARED / "formats/xmp").glob("*.xmp"))
    assert sources
    for source in sources:
        sidecar, content = tmp_path / "x.jpg.xmp", source.read_bytes()
        sidecar.write_bytes(content.decode("utf-16").encode() if b"\0" in content else content)
        before = exiftool(sidecar)  # ExifTool cannot read the UTF-16 one as it is.
        sidecar.write_bytes(content)
        sidecars.set_beside_original(str(tmp_path / "x.jpg"), BEACH, None, tmp_path / "backups")
        after = exiftool(sidecar)
        for field in ("XMP-dc:Subject", "XMP-digiKam:TagsList", "XMP-lr:HierarchicalSubject"):
            *theirs, ours = after.pop(field)
            assert theirs == before.pop(field, [])
            assert ours.endswith("beach")
        assert after == before
