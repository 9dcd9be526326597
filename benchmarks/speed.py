"""Times organizer and its baselines side by side, as whole processes."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import msgspec
from PIL import Image

from benchmarks import synthetic, waiting
from benchmarks.harness import ORGANIZER, Site, report, timed
from organizer.attributes import clustering
from organizer.jobs import classifying, finding
from organizer.jobs.classifiers import Classifiers
from organizer.jobs.embedding import query_photo

SECTIONS = ("index", "first", "commands", "gpu")
PREPARE_WITHOUT_INT8 = """import sys
from organizer.encoder import prepare, quantize
quantize.WORTHWHILE_SPEEDUP = float("inf")
prepare.ensure(sys.argv[1])"""


class Rclip:
    def __init__(self, folder):
        self.folder, self.database = folder, folder / "data/db.sqlite3"

    def time(self, library, *arguments, **options):
        environment = os.environ | {"RCLIP_DATADIR": str(self.folder / "data")}
        return timed(self.folder / "venv/bin/rclip", *arguments, cwd=library, env=environment, **options)


def indexing(scratch, jpegs, rclip):
    photos = sorted(jpegs.glob("*.jpg"))
    sites = {model: Site(scratch / model, jpegs, model=model, device="cpu") for model in ("fast", "balanced")}
    seconds = {}
    for model, site in sites.items():
        site.time("prepare")
        seconds[f"organizer {model}"] = site.time("index").seconds
    # As on a processor that gains nothing from int8.
    environment, site = waiting.unprepared(scratch), Site(scratch / "fp32", jpegs, device="cpu")
    timed(sys.executable, "-c", PREPARE_WITHOUT_INT8, site.settings.model, env=environment)
    seconds["organizer balanced, without int8"] = site.time("index", env=environment).seconds
    if rclip:
        rclip.database.unlink(missing_ok=True)
        seconds["rclip"] = rclip.time(jpegs, photos[0]).seconds
    plain = (sys.executable, "-m", "benchmarks.baselines", "plain", sites["balanced"].settings.model, jpegs)
    seconds["plain open_clip loop"] = timed(*plain).seconds
    for name, each in seconds.items():
        report(f"index {len(photos)} JPEGs", name, f"{each:.1f} s", f"{len(photos) / each:.1f} photos/s")


def commands(scratch, jpegs, rclip, sizes):
    real = Site(scratch / "balanced", jpegs, device="cpu")
    real.time("index")
    outside = scratch / "outside.jpg"
    Image.open(inside := min(jpegs.glob("*.jpg"))).transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(outside, quality=92)
    report("--help", timed(ORGANIZER, "--help", repeat=5))
    every_command(real, inside, outside, len(list(jpegs.glob("*.jpg"))))
    if rclip:
        rclip.time(jpegs, inside)
        report("rclip query, small", rclip.time(jpegs, "-n", outside, repeat=5))
    for size in sizes:
        site = Site(scratch / str(size), scratch / str(size) / "photos")
        synthetic.grow(site, real, size)
        site.time("index")
        every_command(site, Path(site.settings.library[0], "1/IMG_0000001.jpg"), outside, size)
        synthetic.grow(site, real, 100)
        site.time("index")
        report(size, "regroup, 100 new", site.time("regroup"))
        waiting.under_the_daemon(site, size, outside)
        report(size, "transform and cluster 5,000, in process", f"{one_attribute(site):.3f} s")
        if rclip and size <= 100_000:
            synthetic.grow_rclip(rclip.database, site.folder, size)
            report(size, "rclip query", rclip.time(site.folder, "-n", outside, repeat=3))
        if size <= 100_000:
            report(size, "doctor", site.time("doctor"))
            waiting.file_system_floor(site, size)
            report(size, "clean", site.time("clean", "--yes"))
        shutil.rmtree(site.folder)


def every_command(site, inside, outside, size):
    for title, arguments, repeat in (
        ("rescan", ["index"], 1),
        ("train", ["train"], 1),
        ("first regroup", ["regroup"], 1),
        ("regroup, nothing new", ["regroup"], 3),
        ("status", ["status"], 5),
        ("query, library photo", ["query", inside, "--attr", "style"], 5),
        ("query, outside photo", ["query", outside, "--attr", "style"], 5),
        ("query --text", ["query", "--text", "a dog on a beach"], 3),
        ("query --text, with names", ["query", "--text", "dog Berlin 2010"], 3),
        ("query --text, a file name", ["query", "--text", inside.stem], 3),
        ("query --where, by example", ["query", inside, "--where", "location=street"], 3),
        ("query --where alone", ["query", "--where", "country=Germany", "--where", "rating>=1", "--json"], 3),
        ("query --where event, first", ["query", "--where", "event!=unsorted"], 1),
        ("label", ["label", inside, "color=pink"], 1),
        ("regroup, after that label", ["regroup"], 1),
        ("regroup --all", ["regroup", "--all"], 1),
        ("duplicates", ["duplicates"], 1),
    ):
        report(size, title, site.time(*arguments, repeat=repeat))


def one_attribute(site):
    with site.catalog() as catalog:
        classifier, model = Classifiers(catalog, site.settings)["location"], site.settings.model
        found = catalog.vectors.fetch(model, range(5001))[1]
        catalog.index.open(model)  # Loads Faiss.
        started = time.perf_counter()
        clustering.by_value(classifier, classifier.score(found))
        return time.perf_counter() - started


def gpu(scratch, jpegs):
    """Distinct copies, enough of them that loading the model hardly counts."""
    originals = sorted(jpegs.glob("*.jpg"))
    for name, count in (("large", 5000), ("small", 100_000)):
        (folder := scratch / name).mkdir()
        for number, original in enumerate(originals):
            shutil.copyfile(original, sample := scratch / "sample.jpg")
            if name == "small":
                Image.open(original).reduce(12).save(sample)
            for copy in range(count // len(originals)):
                (folder / f"{number}-{copy}.jpg").write_bytes(sample.read_bytes() + b"%d" % copy)
        site = Site(scratch / f"{name}-site", folder, device="cuda")
        site.time("prepare")
        baseline = (sys.executable, "-m", "benchmarks.baselines")
        report(name, "organizer index", f"{count / site.time('index').seconds:.0f} photos/s")
        loop = timed(*baseline, "loader", site.settings.model, folder)
        report(name, "DataLoader loop", f"{count / loop.seconds:.0f} photos/s")
        for kind in ("model", "decoding"):
            rate = subprocess.check_output([*baseline, kind, site.settings.model, folder])
            report(name, f"bare {kind}", f"{float(rate):.0f} photos/s")
        report(name, "train", site.time("train"))
    faiss_on_gpu(scratch, Site(scratch / "large-site", scratch / "large"))


def faiss_on_gpu(scratch, real, size=1_000_000):
    """What a regroup and the gallery ask of Faiss, on either device. The first time includes proving the GPU."""
    site = Site(scratch / "faiss", scratch / "faiss/photos")
    synthetic.grow(site, real, size)
    site.time("index")
    with site.catalog() as catalog:
        ids, example = catalog.vectors.shown_ids(site.settings.model), query_photo(catalog, 1)
        for device in ("cpu", "cuda"):
            settings = msgspec.structs.replace(site.settings, device=device)
            classifiers = Classifiers(catalog, settings)
            for title, work, count in (
                (
                    "transform for a regroup",
                    partial(classifying.transform, classifiers, list(settings.attributes), ids, device),
                    2,
                ),
                ("copy to the GPU", partial(catalog.index.keep_on_gpu, settings.model, device), 1),
                (
                    "search by example",
                    partial(finding.find, catalog, settings, finding.Request([example], ["color"])),
                    5,
                ),
            ):
                report(size, device, title, *(f"{each:.2f} s" for each in timeit.repeat(work, number=1, repeat=count)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jpegs", type=Path, help="a folder of 12-megapixel JPEGs")
    parser.add_argument("--rclip", type=Path, help="a folder with rclip in venv/ and its models in data/")
    parser.add_argument("--sizes", type=int, nargs="*", default=[1000, 100_000, 1_000_000])
    parser.add_argument("--only", choices=SECTIONS, nargs="+", default=SECTIONS[:3])
    given = parser.parse_args()
    peer, source = given.rclip and Rclip(given.rclip.resolve()), given.jpegs.resolve()
    with tempfile.TemporaryDirectory() as temporary:
        if "index" in given.only:
            indexing(Path(temporary), source, peer)
        if "first" in given.only:
            waiting.first_sample(Path(temporary))
            for size in given.sizes:
                waiting.first_albums(Path(temporary), source, size)
        if "commands" in given.only:
            commands(Path(temporary), source, peer, given.sizes)
        if "gpu" in given.only:
            gpu(Path(temporary), source)
