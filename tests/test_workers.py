import os
import shutil
import signal
import threading

import msgspec
import numpy as np
import psutil
import pytest

from organizer.encoder import dispatch, probes, spec, text, trial, worker
from organizer.encoder.cpu import open_session
from organizer.system.processes import Pool
from scripts import sample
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


def test_int8_is_faithful_and_the_check_can_fail(stock):
    prepared = spec.find(stock.settings.model)
    reference, pictures = np.load(prepared.folder / "probes.npy"), probes.pictures(prepared.size)
    session = open_session(prepared.folder / "image-int8.onnx")
    together = session.run(None, {"input": pictures})[0]
    assert probes.is_faithful(together, reference)
    assert probes.agreement(session.run(None, {"input": pictures[:1]})[0], together[:1]) > 0.9999
    assert not probes.is_faithful(session.run(None, {"input": pictures // 64 * 64})[0], reference)


@pytest.mark.parametrize(("ruined", "verdict"), [(False, "int8"), (True, "fp32")])
def test_int8_is_used_only_if_it_passes_on_real_photos(stock, tmp_path, monkeypatch, ruined, verdict):
    real = spec.find(stock.settings.model)
    source = real.folder
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    shutil.copytree(source, real.folder, ignore=shutil.ignore_patterns("text*"))
    if ruined:
        weights = np.memmap(real.folder / "image-int8.onnx.data", np.uint8)
        weights[len(weights) // 2 :][:4_000_000] = 0
        weights.flush()
    trial.decide(real, list(map(str, sample.photos())))
    assert msgspec.json.decode((real.folder / "spec.json").read_bytes())["cpu_precision"] == verdict
    shutil.rmtree(real.folder)


def use_torch(prepared, sentences):
    """Runs in a process of its own. The GPU encoder gets the CPU, and runs out of memory above three photos."""
    import open_clip
    import torch

    from organizer.encoder import cuda

    cuda.PRECISIONS = (torch.float32,)
    encoder = cuda.CudaEncoder(prepared, "cpu")
    tower = encoder.tower

    def cramped(pixels):
        if len(pixels) > 3:
            raise torch.OutOfMemoryError
        return tower(pixels)

    encoder.tower = cramped
    tokens = open_clip.get_tokenizer(prepared.model.split(":")[0])(sentences).numpy()
    return encoder.encode(probes.pictures(prepared.size)), encoder.batch, tokens


def test_the_torch_path_shrinks_its_batch_and_tokens_match_open_clip(stock):
    prepared = spec.find(stock.settings.model)
    sentences = ["A dog's 2 BALLS, at the café!", "日本の桜 🌸", "long " * 99]
    found, batch, tokens = Pool(1).call_once(use_torch, prepared, sentences)
    assert batch == 2
    assert probes.agreement(found, np.load(prepared.folder / "probes.npy")).min() > 0.9999
    assert np.array_equal(text.tokenize(prepared, sentences), tokens)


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
