"""The gallery's server. `test_browser.py` has what needs a browser."""

import html
import io
import os
import re

import numpy as np
import pytest
from PIL import Image

from organizer.gallery import addresses, server
from organizer.jobs import embedding, listing
from organizer.system.terminal import counted
from tests.samples import LISBON, OSAKA, exif
from tests.workspace import paint, wait_for

HOME = "http://127.0.0.1:1234"


def test_only_the_printed_link_gets_in(space):
    space.add("red2.jpg", "<img src=x onerror=alert(1)>.jpg")
    space.sync()
    client = server.create(space.settings, 1234, "secret").test_client()
    for path in ("/", "/?token=wrong", "/picture/1/small", "/static/page.css"):
        assert client.get(HOME + path).status_code == 403
    assert client.get("http://elsewhere.invalid:1234/?token=secret").status_code == 403
    assert client.get(f"{HOME}/?token=secret", follow_redirects=True).status_code == 200

    photo = space.value("SELECT id FROM photos WHERE CAST(path AS TEXT) LIKE '%onerror%'")
    move = {"photo": photo, "attribute": "color", "value": "blue"}
    for headers in ({}, {"Origin": "http://elsewhere.invalid"}, {"Origin": "http://127.0.0.1:9"}):
        assert client.post(f"{HOME}/move", data=move, headers=headers).status_code == 403
    assert space.corrections() == []
    assert "<img src=x" not in client.get(f"{HOME}/details/{photo}").text
    assert client.get(f"{HOME}/picture/{photo}/small").data.startswith(b"\xff\xd8")
    gone = space.value("SELECT id FROM photos WHERE path IS NULL")
    for path in (
        f"/picture/{gone}/small",
        f"/original/{gone}",
        f"/video/{photo}",
        "/picture/../../data/catalog.sqlite",
    ):
        assert client.get(HOME + path).status_code == 404


@pytest.fixture
def client(space):
    client = server.create(space.settings, 1234, "secret").test_client()
    client.get(f"{HOME}/?token=secret")
    client.environ_base["HTTP_ORIGIN"] = HOME
    return client


def photo_id(space, name):
    return space.value("SELECT id FROM photos WHERE CAST(path AS TEXT) LIKE ?", f"%/{name}")


def colour_of(response):
    return np.asarray(Image.open(io.BytesIO(response.data))).mean((0, 1)).argmax()


def test_an_edited_photo_shows_its_new_picture_and_an_offline_one_its_cached_one(space, client):
    red = photo_id(space, "red0.jpg")
    first = client.get(f"{HOME}/picture/{red}/small")
    again = {"If-None-Match": first.headers["ETag"]}
    assert (colour_of(first), "no-cache" in first.headers["Cache-Control"]) == (0, True)
    assert client.get(f"{HOME}/picture/{red}/small", headers=again).status_code == 304
    paint(space.library / "red0.jpg", "blue", 9)
    assert [colour_of(client.get(f"{HOME}/picture/{red}/{size}", headers=again)) for size in ("small", "full")] == [
        2,
        2,
    ]

    space.library.rename(space.root / "away")
    assert colour_of(client.get(f"{HOME}/picture/{red}/large")) == 0
    assert "data-away" in client.get(f"{HOME}/details/{red}").text
    assert "drive is away" in client.get(f"{HOME}/original/{red}").text


def test_odd_names_stay_text_and_lead_to_their_folders(space, client):
    folder = os.fsdecode(b"caf\xe9 100%41 <b>&")
    original = space.add("red2.jpg", f"{folder}/line\nbreak.jpg")
    space.sync()
    top = client.get(HOME + addresses.of_folder(str(space.library))).text
    (link,) = (html.unescape(each) for each in re.findall(r'href="([^"]*caf[^"]*)"', top))
    assert "<b>&" not in top
    (found,) = client.get(HOME + link.replace("/folders", "/list")).json["ids"]
    assert client.get(f"{HOME}/original/{found}").data == original.read_bytes()
    assert client.get(f"{HOME}/list?folder={space.root}").status_code == 404


def test_a_place_stays_a_choice_after_its_only_photo_has_left(space):
    space.configure(attributes=["place"])
    for name, at in (("a.jpg", LISBON), ("b.jpg", OSAKA)):
        paint(space.library / name, "green", at, exif=exif(at=at))
    space.sync()
    client = server.create(space.settings, 1234, "secret").test_client()
    client.get(f"{HOME}/?token=secret")
    space.label("a.jpg", "place", "Osaka")
    assert client.get(f"{HOME}/choices").json[0]["values"] == ["Lisbon", "Osaka", "unsorted"]


def test_messages_are_fit_for_a_page(client):
    assert "<code>organizer corrections list</code>" in client.post(f"{HOME}/undo", data={"batch": 9}).text
    client.application.config["MAX_CONTENT_LENGTH"] = 100
    large = client.post(f"{HOME}/upload", data={"image": (io.BytesIO(bytes(999)), "x.jpg")})
    assert (large.status_code, "limit of 200 MB" in large.text) == (413, True)
    assert [counted(count) for count in (1, 1200)] == ["1 photo", "1,200 photos"]


def test_likeness_and_weak_matches_go_on_as_far_as_is_asked(full):
    with full.catalog() as catalog:
        example = listing.View(example=embedding.query_photo(catalog, photo_id(full, "red0.jpg")))
        for view, matches in ((example, 0), (listing.View(words="a cat"), 1)):
            short, whole = (listing.photos(catalog, full.settings, view, depth) for depth in (5, 99))
            assert (len(short.ids), short.has_more) == (5 + matches, True)
            assert (len(whole.ids), whole.has_more, whole.ids[:5]) == (35 + matches, False, short.ids[:5])


def test_an_album_of_ones_own_lasts_until_its_corrections_are_undone(full):
    assert "--new" in full.run("label", "photos/green0.jpg", "color=moss", status=2).stderr
    full.run("label", "--new", *(f"photos/green{n}.jpg" for n in range(4)), "color=Zorblat 7")
    full.lose_catalog()
    full.run("run", "--once")
    assert {f"Zorblat 7/green{n}.jpg" for n in range(5)} <= set(full.links())
    assert "Zorblat 7" in full.json("attributes")["color"]["values"]
    full.run("train")
    full.run("label", "photos/green5.jpg", "color=zorblat-7")
    for batch in (2, 1):
        full.run("corrections", "undo", "--batch", batch)
    assert {f"green/green{n}.jpg" for n in range(6)} <= set(full.links())
    assert "Zorblat 7" not in full.json("attributes")["color"]["values"]


@pytest.mark.parametrize("name", ["Misc", "no dogs", "red things"])
def test_a_new_albums_name_alone_attracts_nothing_and_it_goes_with_its_last_photo(full, name):
    before = full.links("location")
    full.run("label", "--new", "photos/chelsea.png", f"location={name}")
    assert [link for link in full.links("location") if link.startswith(name)] == [f"{name}/chelsea.png"]
    (old,) = (link.split("/")[0] for link in before if "chelsea" in link)
    full.run("label", "photos/chelsea.png", f"location={old}")
    assert name not in full.json("attributes")["location"]["values"]
    with full.catalog() as catalog:
        assert listing.photos(catalog, full.settings, listing.View([f"location={name}"]), 9).ids == []


def test_the_folders_catch_up_when_the_gallery_starts(space):
    space.label("red0.jpg", "color", "pink")
    assert "red/red0.jpg" in space.links()
    with space.started("gallery"):
        wait_for(lambda: "pink/red0.jpg" in space.links(), 60)
