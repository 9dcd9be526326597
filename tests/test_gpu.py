"""GPUs as users have them. `false_gpu` stands in for the cards, so none of this shows that CUDA itself works."""

import os
import threading
from pathlib import Path
from types import SimpleNamespace

import faiss
import numpy as np
import pytest

from organizer.catalog import gpu, index
from organizer.encoder import devices, dispatch, slots, spec
from organizer.encoder.task import Embedded, Task
from organizer.jobs import finding
from organizer.jobs.embedding import query_photo
from organizer.jobs.pipeline import Stage
from organizer.jobs.reach import Reach
from organizer.system.processes import call
from tests.workspace import Workspace, paint, wait_for


@pytest.fixture
def cards(tmp_path, monkeypatch):
    (folder := tmp_path / "gpu").mkdir()
    (folder / "fault").write_text("")
    monkeypatch.setenv("FALSE_GPU", str(folder))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("false_gpu")), prepend=os.pathsep)
    return folder


def newcomer(tmp_path, device, count=4):
    space = Workspace(tmp_path / "user")
    space.configure(device=device, attributes=["color"])
    for seed in range(count):
        paint(space.library / f"{seed}.jpg", "green", seed)
    return space


@pytest.mark.parametrize(
    ("fault", "device", "reason"),
    [
        ("no kernels", "auto", "has no kernels for the card"),
        ("old driver", "auto", "driver is too old"),
        ("full", "cuda", "memory is full"),
        ("no room for cuBLAS", "cuda:0", "memory is full"),
        ("crashes", "cuda:0", "crashed"),
    ],
)
def test_a_gpu_that_fails_leaves_the_work_to_the_cpu_and_status_says_why(tmp_path, cards, fault, device, reason):
    (cards / "fault").write_text(fault)
    space = newcomer(tmp_path, device)
    assert reason in space.run("run", "--once").stderr
    assert len(space.links()) == 4
    status = space.json("status")
    assert (status["devices"], status["failed"]) == (["cpu"], [])
    assert reason in status["gpu_problem"]
    assert reason in space.run("status").stdout


def test_training_falls_back_from_a_gpu_with_no_room(space, cards):
    (cards / "fault").write_text("nearly full")
    space.configure(device="auto")
    assert "Training on the CPU" in space.run("train").stderr
    assert space.json("status")["checkpoint"] == 1


def test_the_second_gpu_is_used_without_a_context_on_the_first(tmp_path, cards):
    space = newcomer(tmp_path, "cuda:1", count=1)
    space.run("index")
    assert set((cards / "contexts").read_text().split()) == {"1"}
    assert space.json("status")["devices"] == ["cuda:1"]
    space.configure(device="cuda:2")
    assert "has 2 GPUs" in space.run("train", status=2).stderr


def test_a_gpu_is_tried_again_and_used_once_it_has_room(tmp_path, cards, monkeypatch):
    (cards / "fault").write_text("full")
    space = newcomer(tmp_path, "cuda:0", count=12)
    monkeypatch.setattr(devices, "has_driver", lambda: True)
    monkeypatch.setattr(slots, "GPU_PAUSE_SECONDS", (0, 0))
    monkeypatch.setattr(slots, "WORTH_A_GPU", 2)
    threading.Thread(target=lambda: wait_for((cards / "contexts").exists) and (cards / "fault").write_text("")).start()
    assert space.index().embedded == 12
    status = space.json("status")
    assert (status["devices"], status["gpu_problem"]) == (["cuda:0"], None)


def test_the_unit_keeps_what_a_gpu_and_the_hub_need_and_no_token(space):
    kept = {"CUDA_VISIBLE_DEVICES": "1", "https_proxy": "http://me:secret@proxy:3128", "HF_HUB_CACHE": "/models"}
    space.run("service", "install", "--no-start", env=os.environ | kept | {"HF_TOKEN": "hf_private"})
    unit = space.root / "xdg-config/systemd/user/organizer.service"
    assert all(f'"{name}={value}"' in unit.read_text() for name, value in kept.items())
    assert not any(unwanted in unit.read_text() for unwanted in ("hf_private", "NoNewPrivileges="))
    assert unit.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("works", [True, False])
def test_faiss_transforms_and_searches_on_a_gpu_or_else_on_the_cpu(full, monkeypatch, works):
    calls = []

    def on_gpu(name, function):
        calls.append(name)
        if not works:
            raise RuntimeError("Error: 'err == cudaSuccess' failed: cudaMalloc error out of memory [2]")
        return function()

    def flat_index(_, dimensions, __):
        flat = faiss.IndexFlatIP(dimensions)
        return SimpleNamespace(add=flat.add, search=lambda *given: on_gpu("search", lambda: flat.search(*given)))

    def results():
        full.sql("DELETE FROM assignments")
        full.sql("DELETE FROM state WHERE key = 'regrouped'")
        full.through(Stage.ALBUMS, reach=Reach.LIBRARY)
        with full.catalog() as catalog:
            catalog.index.keep_on_gpu(full.settings.model, full.settings.device)
            found = finding.find(catalog, full.settings, finding.Request([query_photo(catalog, 1)]))
        return full.sql("SELECT attribute, photo_id, value FROM assignments"), found

    monkeypatch.setattr(index, "WORTH_LOADING", 1)
    monkeypatch.setattr(index, "_on_gpu", {})
    expected = results()
    monkeypatch.setattr(gpu, "WORTH_A_GPU", 1)
    monkeypatch.setattr(devices, "has_driver", lambda: True)
    monkeypatch.setattr(gpu, "_proved", gpu.Gpu)
    for name, stand_in in {
        "StandardGpuResources": lambda: SimpleNamespace(setTempMemory=int),
        "GpuIndexFlatConfig": SimpleNamespace,
        "GpuIndexFlatIP": flat_index,
        "pairwise_distance_gpu": lambda _, a, b, **__: on_gpu("products", lambda: np.inner(a, b)),
    }.items():
        monkeypatch.setattr(faiss, name, stand_in, raising=False)
    full.configure(device="auto")
    assert results() == expected
    assert set(calls) == {"products", "search"}


def test_a_clusters_worker_uses_its_cpu_when_its_gpu_fails(stock, cards):
    (cards / "fault").write_text("nearly full")
    prepared, files = spec.find(stock.settings.model), [(str(stock.library / "red0.jpg"), None)]
    task = Task(prepared.model, prepared.weights_digest, False, "auto", 1, files, limit_memory=False)
    (outcome,) = call(dispatch.WORK, task)
    assert isinstance(outcome, Embedded)
    assert (cards / "contexts").exists()


def test_a_gpu_on_which_faiss_aborts_is_passed_over(monkeypatch, caplog):
    monkeypatch.setattr(devices, "has_driver", lambda: True)
    monkeypatch.setattr(gpu, "call", lambda *_: call("os:abort"))
    assert gpu.find("cuda:7", gpu.WORTH_A_GPU) is None
    assert "crashed" in caplog.text
