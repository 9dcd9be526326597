import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from organizer.gallery import server
from tests.workspace import paint, wait_for

HOME = "http://127.0.0.1:1234"


def test_only_the_printed_link_gets_in(space):
    space.add("red2.jpg", "<img src=x onerror=alert(1)>.jpg")
    space.sync()
    client = server.create(space.settings, 1234, "secret").test_client()
    for path in ("/", "/?token=wrong", "/picture/1/small", "/static/gallery.css"):
        assert client.get(HOME + path).status_code == 403
    assert client.get("http://elsewhere.invalid:1234/?token=secret").status_code == 403
    assert client.get(f"{HOME}/?token=secret", follow_redirects=True).status_code == 200

    photo = space.value("SELECT id FROM photos WHERE CAST(path AS TEXT) LIKE '%onerror%'")
    move = {"photo": photo, "attribute": "color", "value": "blue"}
    for headers in ({}, {"Origin": "http://elsewhere.invalid"}, {"Origin": "http://127.0.0.1:9"}):
        assert client.post(f"{HOME}/move", data=move, headers=headers).status_code == 403
    assert space.corrections() == []
    assert "<img src=x" not in client.get(f"{HOME}/photo/{photo}").text
    assert client.get(f"{HOME}/picture/{photo}/small").data.startswith(b"\xff\xd8")
    gone = space.value("SELECT id FROM photos WHERE path IS NULL")
    for path in (f"/picture/{gone}/small", f"/video/{photo}", "/picture/../../data/catalog.sqlite"):
        assert client.get(HOME + path).status_code == 404


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_browse_blend_search_correct_and_review_in_a_browser(full):
    expect.set_options(timeout=60_000)
    with full.started("gallery"), sync_playwright() as playwright:
        link = wait_for(lambda: re.search(r"http://\S+", full.log.read_text()))[0]
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        problems, requests = [], []
        page.on("pageerror", problems.append)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(link)

        page.click("h2 a[href$='by=color']")
        page.click("a[href$='value=green']")
        count = page.locator(".tile").count()
        page.locator(".tile input").first.check()
        page.select_option("#selection select", "pink")
        expect(page.locator(".tile")).to_have_count(count - 1)
        wait_for(lambda: any(name.startswith("pink/") for name in full.links()))
        page.click("#toast button")
        expect(page.locator(".tile")).to_have_count(count)

        page.locator(".tile a").first.click()
        expect(page.locator("#blended a")).to_have_count(16)
        nearest = page.locator("#blended a").first.get_attribute("href")
        page.fill("#blend [name=color]", "-1")
        expect(page.locator("#blended a").first).not_to_have_attribute("href", nearest)

        page.fill("[name=q]", "a tabby cat")
        page.press("[name=q]", "Enter")
        expect(page.locator(".tile")).to_have_count(1)
        page.set_input_files("#upload input", paint(full.root / "dropped.jpg", "blue", 55))
        expect(page.locator("#blended a")).to_have_count(16)

        page.click("a[href='/review']")
        page.click(".tabs a:text('shot size')")
        first = page.get_attribute("#review", "data-photo")
        page.wait_for_load_state()
        page.keyboard.press("0")
        expect(page.locator("#review")).not_to_have_attribute("data-photo", first)
        assert full.corrections() == [("shot size", "unsorted")]
        page.keyboard.press("u")
        expect(page.locator("#review")).to_have_attribute("data-photo", first)

        page.set_viewport_size({"width": 360, "height": 700})
        for path in ("/", f"/photo/{first}", "/review"):
            page.goto(link.split("/?")[0] + path)
            assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert problems == []
    assert all(url.startswith(("http://127.0.0.1:", "data:")) for url in requests)
