"""Every quick encoder against the model as open_clip defines it, and which of them a catalog gets."""

import numpy as np
import pytest
from PIL import Image

from organizer.encoder import merging, probes, spec, text, towers, worker
from organizer.encoder.cpu import CpuEncoder, open_session
from organizer.library.formats import Failure
from organizer.settings.load import MODELS
from organizer.system.processes import Pool
from scripts import sample
from tests.workspace import Workspace, paint

SENTENCES = ["A dog's 2 BALLS, at the café!", "日本の桜 🌸", "long " * 99]


def photos(prepared):
    return np.stack([worker.model_input(prepared, Image.open(path).convert("RGB")) for path in sample.photos()[::2]])


def in_torch(prepared, tokens):
    """Runs in a process of its own, as do the next three. The GPU's encoder is given the CPU."""
    import torch

    from organizer.encoder import cuda, reference

    with torch.no_grad():
        texts = reference.load(prepared.model, prepared.weights).encode_text(torch.from_numpy(tokens)).numpy()
    variants = [False, True] if prepared.model == merging.MODEL else [False]
    return texts, {
        m: cuda.CudaEncoder(prepared.merging(m), "cpu", torch.float32).encode(photos(prepared)) for m in variants
    }


def open_clips_tokens(model):
    import open_clip

    return open_clip.get_tokenizer(model.split(":")[0])(SENTENCES).numpy()


def on_a_poor_card(prepared):
    """It runs out of memory above three photos, and overflows in half precision."""
    import torch

    from organizer.encoder import cuda

    encoder = cuda.CudaEncoder(prepared, "cpu", torch.float32)
    tower, encoder._precision = encoder.tower, torch.float16

    def poor(pixels):
        if len(pixels) > 3:
            raise torch.OutOfMemoryError
        return tower(pixels) * torch.inf

    encoder.tower = poor
    return encoder.encode(iter(photos(prepared))), encoder.batch


def save_small_model(path):
    import open_clip
    import safetensors.torch

    safetensors.torch.save_file(open_clip.create_model("ViT-S-32-alt").state_dict(), path)


@pytest.mark.parametrize("model", ["fast", "balanced"])
def test_the_towers_agree_with_torch(model, tmp_path):
    prepared = spec.ensure(MODELS[model])
    texts, expected = Pool(1).call_once(in_torch, prepared, text.tokenize(prepared, SENTENCES))
    assert probes.agreement(text.encode(prepared, SENTENCES), texts).min() > 0.9999
    merges, pictures = model == "balanced", photos(prepared)
    # Rounding changes which tokens merge. What that costs is measured on albums, by `benchmarks.merging`.
    for int8, least in ((False, 0.999), (True, 0.94 if merges else 0.99)):
        towers.write_image_tower(prepared.merging(merges), tmp_path / "tower.onnx", int8=int8)
        session = open_session(tmp_path / "tower.onnx")
        together, alone = (session.run(None, {"input": batch})[0] for batch in (pictures, pictures[:1]))
        assert probes.agreement(together, expected[merges]).mean() > least
        assert probes.agreement(alone, together[:1]) > 0.999
        del session
    if merges:
        assert probes.agreement(CpuEncoder(prepared, 2).encode(pictures), expected[False]).min() > 0.9999
        assert 0.95 < probes.agreement(expected[True], expected[False]).mean() < 0.999


def test_tokens_match_open_clip(stock):
    prepared = spec.find(stock.settings.model)
    assert np.array_equal(text.tokenize(prepared, SENTENCES), Pool(1).call_once(open_clips_tokens, prepared.model))


def test_the_torch_path_shrinks_its_batch_and_recovers_from_an_overflow(stock):
    prepared = spec.find(stock.settings.model)
    found, batch = Pool(1).call_once(on_a_poor_card, prepared)
    assert batch == 3
    assert probes.agreement(found, CpuEncoder(prepared, 2).encode(photos(prepared))).min() > 0.98


@pytest.mark.parametrize("value", [np.nan, np.inf, 0])
def test_a_vector_that_is_no_direction_fails_its_file_alone(stock, value):
    class Faulty:
        def encode(self, frames):
            return np.array([[value, value], [3, 4]], np.float32)[: len(list(frames))]

    files = [(str(stock.library / name), None) for name in ("red0.jpg", "red1.jpg")]
    bad, good = worker.embed(spec.find(stock.settings.model), Faulty(), files, 1)
    assert isinstance(bad, Failure)
    assert np.frombuffer(good.vector, np.float16) == pytest.approx([0.6, 0.8], abs=1e-3)


def test_doctor_embeds_again_what_is_not_finite(space):
    query = "SELECT vector FROM vectors JOIN photos ON photos.id = photo_id WHERE path IS NOT NULL ORDER BY path"
    before = space.column(query)
    space.sql("UPDATE vectors SET vector = ? WHERE vector = ?", np.full(512, np.nan, np.float16).tobytes(), before[0])
    assert "Embedded 1 photos" in space.run("doctor").stdout
    assert np.isfinite(np.frombuffer(b"".join(space.column(query)), np.float16)).all()


@pytest.mark.parametrize("is_new", [True, False])
def test_a_catalog_keeps_to_the_encoder_that_it_began_with(tmp_path, is_new):
    space = Workspace(tmp_path)
    space.configure(model="balanced")
    paint(space.library / "first.jpg")
    space.index()
    if not is_new:  # As every catalog from before token merging is.
        space.sql("DELETE FROM state WHERE key = 'merges_tokens'")
    first, later = space.value("SELECT vector FROM vectors"), paint(space.library / "later.jpg", "blue")
    assert space.index().embedded == 1
    prepared = spec.find(merging.MODEL).merging(is_new)
    (expected,) = worker.embed(prepared, CpuEncoder(prepared, 2), [(str(later), None)], 1)
    stored = space.column("SELECT vector FROM vectors ORDER BY id")
    assert stored[0] == first
    assert np.frombuffer(stored[1], np.float16) == pytest.approx(np.frombuffer(expected.vector, np.float16), abs=2e-3)


def test_any_other_model_is_exported(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    Pool(1).call_once(save_small_model, weights := tmp_path / "small.safetensors")
    prepared = spec.ensure(f"ViT-S-32-alt:{weights}")
    assert CpuEncoder(prepared, 2).encode(photos(prepared)).shape == (6, 256)
    assert text.encode(prepared, SENTENCES).shape == (3, 256)
