import os
import signal
import threading
import time
from unittest import mock

import msgspec
import psutil
import pytest

from organizer.encoder import dispatch, slots, spec, worker
from organizer.library import pictures
from tests.workspace import Workspace, paint, wait_for


def workers():
    return [child for child in psutil.Process().children() if "spawn_main" in " ".join(child.cmdline())]


@pytest.mark.parametrize(("blow", "fate"), [(signal.SIGKILL, "died"), (signal.SIGSTOP, "hung")])
def test_a_killed_or_hung_worker_is_replaced(space, caplog, blow, fate):
    space.configure(worker_timeout=8)
    for seed in range(6):
        paint(space.library / f"new{seed}.jpg", "green", 400 + seed)
    threading.Thread(target=lambda: wait_for(workers)[0].send_signal(blow)).start()
    tally = space.index()
    assert (tally.embedded, tally.failed) == (6, 0)
    assert f"A worker {fate}" in caplog.text


def crash_on_poison(task):
    if any("poison" in path for path, _ in task.files):
        os.abort()
    return worker.work(task)


def test_a_file_that_crashes_its_decoder_is_blamed_alone(space, monkeypatch):
    for seed, name in enumerate(("a", "b", "poison", "q", "r", "s")):
        paint(space.library / f"{name}.jpg", "green", 500 + seed)
    monkeypatch.setattr(dispatch, "WORK", f"{__name__}:crash_on_poison")
    assert space.index().embedded == 5
    assert [os.path.basename(each["path"]) for each in space.json("status")["failed"]] == ["poison.jpg"]


def read_slowly(task):
    read = pictures.read
    with mock.patch.object(pictures, "read", lambda *given: time.sleep(2) or read(*given)):
        return worker.work(task)


def test_the_timeout_is_for_one_file_and_not_for_a_batch(space, monkeypatch, caplog):
    space.configure(worker_timeout=9)
    monkeypatch.setattr(dispatch, "WORK", f"{__name__}:read_slowly")
    monkeypatch.setattr(slots, "cores", lambda: 1)
    with dispatch.Dispatcher(space.settings, spec.find(space.settings.model), 1) as dispatcher:
        dispatcher.submit([str(space.stock.library / f"red{seed}.jpg") for seed in range(6)])
        assert len(wait_for(lambda: dispatcher.collect(1))) == 6
    assert "hung" not in caplog.text


def test_a_worker_with_other_weights_is_refused(space):
    other = msgspec.structs.replace(spec.find(space.settings.model), weights_digest="other")
    with (
        dispatch.Dispatcher(space.settings, other, 1) as dispatcher,
        pytest.raises(Exception, match="other weights"),
    ):
        dispatcher.submit([str(space.library / "red0.jpg")])
        dispatcher.collect(120)


@pytest.mark.parametrize(
    ("model", "status", "message"),
    [("fast", 1, "Cannot download"), ("ViT-B-32:openai", 2, "ViT-B-32-quickgelu:openai")],
)
def test_a_model_that_cannot_be_had_gets_a_plain_message(tmp_path, model, status, message):
    space = Workspace(tmp_path)
    space.configure(model=model)
    paint(space.library / "x.jpg")
    caches = {name: str(tmp_path / "cache") for name in ("XDG_CACHE_HOME", "HF_HOME", "HF_HUB_CACHE")}
    assert message in space.run("index", status=status, env=os.environ | caches | {"HF_HUB_OFFLINE": "1"}).stderr
