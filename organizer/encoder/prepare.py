"""Downloads a model, converts it for ONNX Runtime and checks the result. This happens once per user."""

import hashlib
import json
import logging
import shutil
import time
import timeit
import warnings
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import onnx
import onnxscript.optimizer
import open_clip
import torch
from tokenizers import Tokenizer

from organizer.encoder import probes, reference
from organizer.encoder.cpu import open_session
from organizer.encoder.quantize import quantize
from organizer.encoder.spec import Spec, find, folder_of
from organizer.encoder.text import tokenize
from organizer.system import files
from organizer.system.arrays import Floats, Pixels
from organizer.system.errors import OrganizerError, UsageError
from organizer.system.locks import exclusive
from organizer.system.terminal import progress

log = logging.getLogger(__name__)

WORTHWHILE_SPEEDUP = 1.15
PROBE_TEXTS = ["A photo of 2 dogs, at the café's door.", "extreme close-up"]


def ensure(model: str) -> Spec:
    """Prepare the model, unless another process does so first."""
    cache = folder_of(model).parent
    cache.mkdir(parents=True, exist_ok=True)
    with exclusive(cache, "preparing"):
        return find(model) or prepare(model)


def prepare(model: str) -> Spec:
    log.info("Preparing the model %s. This happens once.", model)
    weights, published = reference.fetch_weights(model)
    folder = folder_of(model)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    with progress("Preparing the model", 4) as report, torch.no_grad():
        clip = reference.load(model, weights)
        spec = _describe(model, weights, clip, published)
        report(1, 4)
        tokens = tokenize(spec, PROBE_TEXTS)
        _export(reference.TextTower(clip), tokens, folder / "text.onnx")
        report(2, 4)
        pictures = probes.pictures(spec.size)
        tower = reference.ImageTower(clip.visual, spec.mean, spec.std)
        expected = _export(tower, pictures, folder / "image-fp32.onnx")
        np.save(folder / "probes.npy", expected)
        report(3, 4)
        del clip, tower
        speedup = _int8_speedup(spec, pictures)
    sizes = {path.name: path.stat().st_size for path in folder.iterdir()}
    spec = msgspec.structs.replace(spec, awaits_trial=speedup > WORTHWHILE_SPEEDUP, file_sizes=sizes)
    files.save(folder / "spec.json", msgspec.json.encode(spec))
    return spec


def _describe(model: str, weights: str, clip: Any, published: dict[str, Any]) -> Spec:
    config = open_clip.get_model_config(model.split(":")[0])
    preprocess = clip.visual.preprocess_cfg | published
    height, width = np.broadcast_to(preprocess["size"], 2).tolist()
    with open(weights, "rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return Spec(
        model=model,
        weights=weights,
        weights_digest=digest,
        size=(width, height),
        resize_mode=preprocess["resize_mode"],
        interpolation=preprocess["interpolation"],
        mean=tuple(preprocess["mean"]),
        std=tuple(preprocess["std"]),
        context_length=clip.context_length,
        pad_id=_save_tokenizer(model, config["text_cfg"]),
        strips_punctuation=config["text_cfg"].get("tokenizer_kwargs", {}).get("clean") == "canonicalize",
        cpu_precision="fp32",
        awaits_trial=False,
        file_sizes={},
    )


def _save_tokenizer(model: str, text_config: dict[str, Any]) -> int:
    """Save the tokenizer in the form that the `tokenizers` package reads, and return the padding's id."""
    path = folder_of(model) / "tokenizer.json"
    if repository := text_config.get("hf_tokenizer_name"):
        shutil.copyfile(reference.fetch(repository, "tokenizer.json"), path)
        pad = json.loads(Path(reference.fetch(repository, "tokenizer_config.json")).read_bytes())["pad_token"]
        return int(Tokenizer.from_file(path).compile().token_to_id(pad["content"] if isinstance(pad, dict) else pad))
    original = open_clip.get_tokenizer(model.split(":")[0])
    if not isinstance(original, open_clip.SimpleTokenizer):
        raise UsageError(f"The tokenizer of {model} is not supported. Choose another `model`.")
    path.write_text(json.dumps(_clip_tokenizer(original)))
    return 0


def _clip_tokenizer(original: Any) -> dict[str, Any]:
    marks = {"start": original.sot_token_id, "end": original.eot_token_id}
    start, end = ({"SpecialToken": {"id": mark, "type_id": 0}} for mark in marks)
    template = [start, {"Sequence": {"id": "A", "type_id": 0}}, end]
    words = r"'s|'t|'re|'ve|'m|'ll|'d|\p{L}+|\p{N}|[^\s\p{L}\p{N}]+"
    return {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {
            "type": "Sequence",
            "pretokenizers": [
                {"type": "Split", "pattern": {"Regex": words}, "behavior": "Removed", "invert": True},
                {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": False},
            ],
        },
        "model": {
            "type": "BPE",
            "vocab": original.encoder,
            "merges": list(original.bpe_ranks),
            "end_of_word_suffix": "</w>",
        },
        "post_processor": {
            "type": "TemplateProcessing",
            "single": template,
            "pair": [*template, {"Sequence": {"id": "B", "type_id": 0}}],
            "special_tokens": {m: {"id": m, "ids": [n], "tokens": [original.decoder[n]]} for m, n in marks.items()},
        },
    }


def _export(tower: torch.nn.Module, inputs: np.ndarray[Any, Any], path: Path) -> Floats:
    """Export a tower, check it against torch, and return torch's vectors for the inputs."""
    expected: Floats = tower(torch.from_numpy(inputs)).numpy()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name in ("torch.onnx", "onnxscript"):
            logging.getLogger(name).setLevel(logging.ERROR)
        program = torch.onnx.export(
            tower.eval(),
            (torch.from_numpy(inputs[:2]),),
            input_names=["input"],
            dynamic_shapes=({0: torch.export.Dim.DYNAMIC},),
            opset_version=20,
            verbose=False,
        )
        assert program
        # The default limits leave large weights to be transposed at every load, and unfit for int8.
        onnxscript.optimizer.optimize(program.model, input_size_limit=10**8, output_size_limit=10**8)
        program.save(path, external_data=True)
    if probes.agreement(open_session(path).run(None, {"input": inputs})[0], expected).min() < 0.9999:
        raise OrganizerError("The converted model disagrees with the original. Choose another `model`.")
    return expected


def _int8_speedup(spec: Spec, pictures: Pixels) -> float:
    """Write the int8 encoder and time it. Some processors multiply bytes no faster than floats."""
    exact, rounded = (spec.folder / f"image-{precision}.onnx" for precision in ("fp32", "int8"))
    quantized = quantize(exact, probes.pictures(spec.size, seed=1))
    onnx.save(quantized, rounded, save_as_external_data=True, location=f"{rounded.name}.data")
    return _seconds(exact, pictures[:4]) / _seconds(rounded, pictures[:4])


def _seconds(path: Path, pictures: Pixels) -> float:
    session = open_session(path, threads=1)
    return min(
        timeit.repeat(lambda: session.run(None, {"input": pictures}), number=1, repeat=2, timer=time.process_time)
    )
