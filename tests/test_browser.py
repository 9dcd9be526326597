"""The gallery as a user meets it, in Chromium and in Firefox."""

import os
import re
import shutil
import signal
from contextlib import contextmanager
from datetime import datetime, timedelta

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from organizer.catalog.corrections import Change
from tests.samples import exif, packet, write_video
from tests.workspace import Workspace, age, paint, wait_for

LONG = 400
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module", params=["chromium", "firefox-esr"])
def browser(request):
    if not (program := shutil.which(request.param)):
        pytest.skip(f"{request.param} is not installed")
    with sync_playwright() as playwright:
        if request.param == "chromium":
            yield playwright.chromium.launch(executable_path=program)
        else:
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=program)


@pytest.fixture(scope="session")
def long_stock(tmp_path_factory):
    """One album of red photos, three days apart and numbered from the newest, and a few blue ones."""
    stock = Workspace(tmp_path_factory.mktemp("long"))
    for number in range(LONG + 6):
        time = datetime(2024, 12, 31) - timedelta(days=3 * number)
        paint(
            stock.library / f"{number}.jpg",
            "red" if number < LONG else "blue",
            number,
            exif=exif(f"{time:%Y:%m:%d %X}"),
        )
    stock.run("index")
    (stock.data / "configuration.json").unlink()
    return stock


@pytest.fixture
def long(tmp_path, long_stock):
    space = Workspace(tmp_path, long_stock)
    space.configure(attributes=["color"], albums={"tags": "none"})
    shutil.copytree(long_stock.library, space.library, dirs_exist_ok=True)
    space.sync()
    return space


@contextmanager
def visiting(browser, space, path="/", size=(1366, 650)):
    """Yields the page. No script may fail on it, and nothing may be fetched from elsewhere."""
    with space.started("gallery") as server, browser.new_context(viewport={"width": size[0], "height": size[1]}) as tab:
        link = wait_for(lambda: re.search(r"http://\S+", space.log.read_text()))[0]
        page, problems, requests = tab.new_page(), [], []
        page.on("pageerror", lambda error: "does not answer" in str(error) or problems.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(link)
        page.visit = lambda path: page.goto(link.split("/?")[0] + path)
        page.stop_server = lambda: (os.killpg(server.pid, signal.SIGKILL), server.wait())
        page.visit(path)
        yield page
        assert problems == []
        assert all(url.startswith(("http://127.0.0.1:", "data:", "blob:")) for url in requests)
    assert "Traceback" not in space.log.read_text()


def in_view(page):
    script = """[...document.querySelectorAll('.tile')].filter((tile) => {
        const box = tile.getBoundingClientRect(); return box.top > 120 && box.top < innerHeight - 30;
    }).map((tile) => tile.dataset.photo)"""
    return page.evaluate(script)


def scroll(page, top):
    page.evaluate(
        f"scrollTo(0, {top}); new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
    )


def open_tile(page, photo):
    """Playwright's own click may scroll first."""
    box = page.locator(f".tile[data-photo='{photo}']").bounding_box()
    page.mouse.click(box["x"] + 60, box["y"] + 60)


def go_back(page):
    page.evaluate("setTimeout(() => history.back())")


def choose(page, words):
    expect(page.locator("#choices li").first).to_be_visible()
    page.keyboard.type(words)
    page.keyboard.press("Enter")


def test_the_viewer_steps_through_an_album_and_every_way_out_leads_to_the_same_place(browser, long):
    with visiting(browser, long, "/photos?where=color=red") as page:
        expect(page.locator("#count")).to_have_text(f"{LONG} photos")
        scroll(page, 8000)
        place, position = in_view(page), page.locator(".position")
        assert page.locator(".tile").count() < 100
        open_tile(page, place[1])
        number = int(position.inner_text().split()[0])
        assert number > 280
        assert page.locator(".stage img").bounding_box()["height"] == 650
        expect(page.locator("#viewer .path").first).to_have_text(f"{long.library}/{number - 1}.jpg")

        page.keyboard.press("ArrowRight")
        page.click("[data-do=next]")
        expect(position).to_have_text(f"{number + 2} of {LONG}")
        for x, press in ((300, page.mouse.down), (500, page.mouse.up)):
            page.mouse.move(x, 200)
            press()
        expect(position).to_have_text(f"{number + 1} of {LONG}")
        page.keyboard.press("z")
        expect(page.locator(".zoomed img")).to_have_attribute("src", re.compile("/full$"))

        page.reload()
        expect(position).to_have_text(f"{number + 1} of {LONG}")
        for leave in (lambda: page.keyboard.press("Escape"), lambda: go_back(page)):
            leave()
            expect(page.locator("#viewer")).to_be_hidden()
            wait_for(lambda: in_view(page) == place, 10)
            page.reload()
            wait_for(lambda: in_view(page) == place, 10)
            open_tile(page, place[1])


def test_timeline_filters_and_moving_photos_out_of_a_long_album(browser, long):
    with visiting(browser, long, "/timeline") as page:
        page.select_option("#jump", label="March 2022")
        expect(page.locator("#grid h2:text('March 2022')")).to_be_in_viewport()
        for name, value, count in (("color", "red", LONG), ("year", "2024", 122)):
            page.click(f"[data-filter={name}]")
            expect(page.locator(f"#counts [data-term='{name}={value}']")).to_have_text(f"{value} {count}")
            page.click(f"#counts [data-term='{name}={value}']")
            expect(page.locator("#count")).to_have_text(f"{count} photos")
        page.reload()
        expect(page.locator("#count")).to_have_text("122 photos")

        page.visit("/photos?where=color=red")
        page.locator(".tile input").nth(0).click()
        page.keyboard.down("Shift")
        page.locator(".tile input").nth(9).click()
        page.keyboard.up("Shift")
        moved = page.evaluate("[...document.querySelectorAll('.tile:has(:checked)')].map((t) => t.dataset.photo)")
        with long.catalog() as catalog:  # The rest look just like them, and must not follow.
            catalog.corrections.add(
                [Change(i, "color", "red") for i in catalog.assignments.photos_in("color", "red")], "test"
            )
        page.click("#selection .move")
        expect(page.locator("#choices li").first).to_be_visible()
        page.keyboard.type("pin")
        page.keyboard.press("ArrowUp")
        assert ("color", "pink") not in long.corrections()
        page.keyboard.press("Enter")
        expect(page.locator("#count")).to_have_text(f"{LONG - 10} photos")
        seen = set()
        for top in range(0, 11_500, 400):
            scroll(page, top)
            seen.update(in_view(page))
        assert (len(moved), len(seen), seen & set(moved)) == (10, LONG - 10, set())


def test_corrections_show_everywhere_and_can_be_undone_from_anywhere(browser, full):
    with visiting(browser, full, "/photos?where=color=green") as page:
        expect(page.locator("#count")).to_have_text("6 photos")
        page.locator(".tile a").first.click()
        page.click("[data-change=location]")
        expect(page.locator("#choices li").first).to_be_visible()
        for key in ("ArrowDown", "ArrowDown", "s", "Escape"):
            page.keyboard.press(key)
        expect(page.locator("#viewer")).to_be_visible()
        page.click("[data-change=location]")
        choose(page, "street")
        expect(page.locator("#viewer .mark")).to_be_visible()
        assert full.corrections() == [("location", "street")]

        page.click("#viewer >> text=Find similar")
        expect(page.locator("#blended a")).to_have_count(24)
        page.visit("/corrections")
        expect(page.locator("#history li")).to_contain_text(re.compile(r"location:\s+\S.* →\s+street"))
        page.click("#undo")
        expect(page.locator("#history .empty")).to_be_visible()

        page.visit("/albums?by=color")
        page.click(".card:has-text('green')")
        page.locator(".tile a").first.click()
        page.click("[data-change=color]")
        choose(page, "pink")
        expect(page.locator("#viewer .chip:text-is('pink')")).to_be_visible()
        page.keyboard.press("Escape")
        expect(page.locator("#count")).not_to_have_text("6 photos")
        expect(page.locator("#viewer")).to_be_hidden()
        go_back(page)
        page.click(".card:has-text('pink')")
        expect(page.locator(".tile.corrected")).to_have_count(1)
        wait_for(lambda: any(name.startswith("pink/green") for name in full.links()))
        page.visit("/corrections")
        page.click("#history button")
        wait_for(lambda: not any(name.startswith("pink/green") for name in full.links()))


def test_teaching_a_new_album(browser, full):
    with visiting(browser, full, "/photos?where=color=yellow") as page:
        page.locator(".tile input").first.click()
        page.click("#selection .move")
        choose(page, "Quibble 9")
        page.click("#toast a")
        candidates = page.locator(".candidate")
        expect(candidates).to_have_count(24)
        first = [candidates.nth(n).get_attribute("data-photo") for n in range(5)]
        paths = full.column(f"SELECT path FROM photos WHERE id IN ({', '.join(first)})")
        assert all(b"/yellow" in path for path in paths)
        for number in range(3):
            candidates.nth(number).locator("[data-verdict=accepted]").click()
        candidates.nth(9).locator("[data-verdict=rejected]").click()
        page.click("#teach .primary")
        expect(page.locator("h1")).to_contain_text("4 examples")
        assert [value == "Quibble 9" for _, value in full.corrections()] == [True] * 4 + [False]
        wait_for(lambda: sum(link.startswith("Quibble 9/yellow") for link in full.links()) > 4)


def test_the_rest_are_only_the_photos_that_were_seen(browser, full):
    with visiting(browser, full, "/teach?attribute=location&value=beach", (390, 720)) as page:
        scroll(page, 0)
        page.click("[data-rest=rejected]")
        assert 6 <= page.locator("[aria-pressed=true]").count() <= 12


def test_one_person_is_removed_and_a_reload_keeps_the_viewers_place(browser, space):
    space.configure(attributes=["people"])
    for name in ("red0", "red1", "blue0"):
        (space.library / f"{name}.xmp").write_text(packet({"Iptc4xmpExt:PersonInImage": ["Anna", "Ben"]}))
    space.sync()
    with visiting(browser, space, "/photos?where=people=Anna") as page:
        page.locator(".tile a").nth(1).click()
        page.click("[data-remove][value=Anna]")
        expect(page.locator("[data-remove]")).to_have_count(1)
        page.reload()
        expect(page.locator(".position")).to_have_text("2 of 3")
        expect(page.locator("#count")).to_have_text("2 photos")
        page.click("#viewer .undo")
        expect(page.locator("[data-remove]")).to_have_count(2)


def test_review_on_a_phone_answers_only_for_what_was_shown(browser, full):
    full.sql("UPDATE assignments SET confidence = 1")
    full.sql(
        "UPDATE assignments SET confidence = 0.1 WHERE photo_id IN (SELECT id FROM photos WHERE path NOT NULL LIMIT 4)"
    )
    with visiting(browser, full, "/review?attribute=shot+size", (390, 720)) as page:
        review, skip = page.locator("#review"), page.locator("[data-do=skip]")

        def when_ready():
            expect(skip).to_be_enabled()
            return review.get_attribute("data-photo"), [b.bounding_box() for b in page.locator("#review button").all()]

        first, boxes = when_ready()
        assert max(box["y"] + box["height"] for box in boxes) <= 720
        page.evaluate("""(async () => { for (let n = 0; n < 5; n++) {
            document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "0", bubbles: true}));
            await new Promise((done) => setTimeout(done, 150)); } })()""")
        expect(review).not_to_have_attribute("data-photo", first)
        _, same_boxes = when_ready()
        toast = page.locator("#toast").bounding_box()
        assert (len(full.corrections()), same_boxes) == (1, boxes)
        assert toast["y"] + toast["height"] < min(box["y"] for box in boxes)

        page.keyboard.press("s")
        page.keyboard.press("u")
        expect(review).to_have_attribute("data-photo", first)
        assert full.corrections() == []
        when_ready()
        page.locator("[data-key='0']").dblclick(delay=75)
        expect(review).not_to_have_attribute("data-photo", first)
        while (photo := review.get_attribute("data-photo")) != "":
            skip.click()
            expect(review).not_to_have_attribute("data-photo", photo)
        assert len(full.corrections()) == 1
        expect(review).to_contain_text("You have skipped")
        page.click("[data-do=again]")
        when_ready()
        for path in ("/", "/timeline", f"/similar?like={first}", "/teach?attribute=color&value=red", "/corrections"):
            page.visit(path)
            assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_searching_steering_and_a_server_that_has_stopped(browser, full):
    with visiting(browser, full, "/timeline") as page:
        page.fill("[name=q]", "a tabby cat")
        page.press("[name=q]", "Enter")
        expect(page.locator("#count")).to_have_text("1 photo")
        expect(page.locator("#grid h2")).to_have_text("Weaker matches")
        page.locator(".tile a").first.click()
        for position in ("1 of 1", "Weaker match 1"):
            expect(page.locator(".position")).to_have_text(position)
            page.keyboard.press("ArrowRight")
        page.keyboard.press("Escape")
        expect(page.locator("#viewer")).to_be_hidden()
        go_back(page)
        expect(page.locator("h1")).to_contain_text("Timeline")
        expect(page.locator("[name=q]")).to_have_value("")

        Image.open(full.library / "coffee.png").reduce(2).save(copy := full.root / "copy.jpg")
        page.set_input_files("#upload", copy)
        expect(page.locator("#copy-of")).to_contain_text(f"{full.library}/coffee.png")
        nearest, slider = page.locator("#blended img").first, page.locator("#sliders label:has([name=color])")
        before = nearest.get_attribute("alt")
        page.fill("[name=color]", "-1")
        expect(page.locator("#blend-link")).to_contain_text("Unlike in color")
        assert page.inner_html("#blended").count("attr=color%3A-1") == 24
        expect(nearest).to_be_in_viewport(ratio=1)
        page.reload()
        page.click("#blend-link[href]")
        expect(page.locator(".tile").first).to_be_visible()
        expect(slider).to_contain_text("\u22121.0")
        page.click("#sliders .reset")
        expect(page.locator(".tile img").first).to_have_attribute("alt", before)

        page.locator(".tile a").first.click()
        page.click("[data-change=color]")
        expect(page.locator("#choices li").first).to_be_visible()
        page.stop_server()
        choose(page, "purple")
        expect(page.locator("#toast.error")).to_contain_text("Nothing was saved")
        assert "purple" not in page.inner_text("#viewer aside")
        page.keyboard.press("Escape")
        page.fill("[name=color]", "0.5")
        expect(page.locator("[name=color]")).to_have_value("0")
        assert "attr" not in page.url


def test_a_video_is_marked_and_one_that_the_browser_cannot_play_is_converted(browser, space):
    age(write_video(space.library / "old.wmv", "green", container="asf", codec="wmv2"))
    space.sync()
    with visiting(browser, space, "/timeline") as page:
        page.click(".tile.video a")
        expect(page.locator(".notice")).to_contain_text("converted")
        wait_for(lambda: page.evaluate("document.querySelector('video').videoWidth") == 352, 30)
