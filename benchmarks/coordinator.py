"""The coordinator's ceiling: real files through a real Dask cluster whose workers answer at once."""

import os
import sys
import tempfile
import time
from pathlib import Path

from distributed import LocalCluster

from benchmarks.harness import Site, report
from organizer.encoder import dispatch
from organizer.encoder.task import Embedded
from organizer.jobs import indexing, scanning

COPIES = 5


def answer_at_once(task):
    sizes = {"fingerprint": 16, "palette": 44, "tone": 78, "layout": 64}
    return [Embedded(bytes(1536), own_metadata=b"", **{k: os.urandom(n) for k, n in sizes.items()}) for _ in task.files]


def main(jpegs, scratch):
    (scratch / "photos").mkdir()
    for path in jpegs.glob("*.jpg"):
        for copy in range(COPIES):
            (scratch / f"photos/{copy}-{path.name}").write_bytes(path.read_bytes() + b"%d" % copy)
    os.sync()
    dispatch.WORK = "benchmarks.coordinator:answer_at_once"
    quiet = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **quiet) as cluster:
        for shared in (True, False):
            options = {"scheduler": cluster.scheduler_address, "shared_files": shared}
            site = Site(scratch / str(shared), scratch / "photos", cluster=options)
            with site.catalog() as catalog:
                scanning.scan_library(catalog, site.settings)
                started = time.perf_counter()
                count = indexing.embed_waiting(catalog, site.settings).embedded
                report(f"shared_files: {shared}", f"{count / (time.perf_counter() - started):.0f} photos/s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(temporary))
