"""Times the gallery in Chromium, on a large synthetic catalog whose files are links to real photos.

python -m benchmarks.gallery JPEGS SCRATCH [--size 100000]
"""

import argparse
import shutil
import statistics
import subprocess
import time
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

from benchmarks import synthetic
from benchmarks.harness import ORGANIZER, Site, report
from organizer.catalog.corrections import Change

WINDOW = {"width": 1366, "height": 650}
IS_COMPLETE = """(selector) => {
    const inView = [...document.querySelectorAll(selector)].filter((image) => {
        const box = image.getBoundingClientRect();
        return box.bottom > 0 && box.top < innerHeight && box.left < innerWidth;
    });
    return inView.length > 0 && inView.every((image) => image.naturalWidth);
}"""
STEP = """async () => {
    const started = performance.now();
    document.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight" }));
    await document.querySelector(".stage img").decode();
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return performance.now() - started;
}"""
SCROLL = """async (screens) => {
    for (let n = 0; n < screens; n++) {
        scrollBy(0, innerHeight);
        await new Promise((done) => setTimeout(done, n % 10 ? 30 : 700));
    }
}"""


def prepare(jpegs, scratch, size):
    site = Site(scratch / "large", scratch / "large/photos")
    if not Path(site.settings.albums.path).exists():
        (real := Site(scratch / "real", jpegs)).time("index")
        synthetic.grow(site, real, size, sorted(jpegs.glob("*.jpg")))
        site.time("regroup")
        with site.catalog() as catalog:
            catalog.corrections.add([Change(photo_id, "color", "pink") for photo_id in range(1, 9)], "benchmark")
        site.time("regroup")
    return site


def first_screens(page, base, site):
    with site.catalog() as catalog:
        largest = max(catalog.assignments.albums(["location"]), key=lambda album: album.size).values[0]
    for path in (
        *("/", "/albums?by=location", "/timeline", f"/photos?where=location={largest}"),
        *(f"/photos?where=location={largest}&where=color=blue&where=year=2001", "/photos?where=weather=sunny"),
        *("/folders", f"/folders?folder={site.settings.library[0]}/1", "/photos?q=dog", "/photos?q=person"),
        *("/similar?like=50", "/photos?like=50&attr=style:1", "/review", "/corrections"),
        "/teach?attribute=color&value=pink",
    ):
        seconds = []
        for is_cold in (True, False):
            if is_cold:
                shutil.rmtree(Path(site.settings.data_dir, "thumbnails"), ignore_errors=True)
            page.context.new_cdp_session(page).send("Network.clearBrowserCache")
            started = time.perf_counter()
            page.goto(base + path, wait_until="commit")
            page.wait_for_function(IS_COMPLETE, arg="main img:not(#steering img, .examples img)", polling=20)
            seconds.append(f"{time.perf_counter() - started:.2f} s")
            page.wait_for_load_state("networkidle")
        report(path, "new thumbnails", seconds[0], "cached", seconds[1])


def stepping(page, base):
    for pause in (0.7, 0.25):
        page.goto(f"{base}/timeline?at={int(pause * 10_000)}&photo={int(pause * 10_000)}", wait_until="networkidle")
        times = [time.sleep(pause) or page.evaluate(STEP) for _ in range(20)]
        report(
            f"next photo, every {pause} s", f"median {statistics.median(times):.0f} ms", f"worst {max(times):.0f} ms"
        )


def scrolling(page, base):
    page.goto(f"{base}/timeline", wait_until="networkidle")
    for screens in range(150, 751, 150):
        page.evaluate(SCROLL, 150)
        renderers = [each for each in psutil.Process().children(True) if "--type=renderer" in " ".join(each.cmdline())]
        megabytes = max(each.memory_info().rss for each in renderers) // 10**6
        report(f"after {screens} screens", f"{page.locator('*').count()} elements", f"{megabytes} MB in the renderer")


def main(site):
    command = [ORGANIZER, "--config", site.config, "gallery"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            link = server.stdout.readline().strip()
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport=WINDOW, bypass_csp=True)
            page.goto(link)
            time.sleep(5)  # The gallery loads its search, and checks the folders.
            base = link.split("/?")[0]
            first_screens(page, base, site)
            stepping(page, base)
            page.close()  # So that its pictures do not count as the next one's memory.
            (page := browser.new_page(viewport=WINDOW)).goto(link)
            scrolling(page, base)
        finally:
            server.kill()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jpegs", type=Path, help="a folder of 12-megapixel JPEGs")
    parser.add_argument("scratch", type=Path, help="keeps the catalog between runs")
    parser.add_argument("--size", type=int, default=100_000)
    given = parser.parse_args()
    main(prepare(given.jpegs.resolve(), given.scratch.resolve(), given.size))
