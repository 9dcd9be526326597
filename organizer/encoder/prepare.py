"""Downloads a model and converts it for ONNX Runtime. This happens once per user."""

import hashlib
import json
import logging
import shutil
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import open_clip
import safetensors
from tokenizers import Tokenizer

from organizer.encoder import merging, quantize, reference, towers
from organizer.encoder.spec import KNOWN, Spec, find, folder_of
from organizer.system import files
from organizer.system.errors import OrganizerError, UsageError
from organizer.system.locks import exclusive

log = logging.getLogger(__name__)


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
    for stale in folder.parents[1].glob(f"encoders-*/{folder.name}"):  # Earlier layouts too.
        shutil.rmtree(stale, ignore_errors=True)
    folder.mkdir(parents=True)
    spec = _write_known(model, weights, published) if model in KNOWN else _export(model, weights, published)
    spec = msgspec.structs.replace(spec, file_sizes={path.name: path.stat().st_size for path in folder.iterdir()})
    files.save(folder / "spec.json", msgspec.json.encode(spec))
    return spec


def _write_known(model: str, weights: str, published: dict[str, Any]) -> Spec:
    config, int8 = open_clip.get_model_config(model.split(":")[0]), quantize.is_worthwhile()
    preprocess = {"size": config["vision_cfg"]["image_size"]} | published
    spec = _describe(model, weights, preprocess, config["text_cfg"]["context_length"])
    try:
        towers.write_text_tower(spec, spec.text_tower)
        # The catalogs that do not merge tokens were begun in fp32, and int8 would set their new photos apart.
        towers.write_image_tower(spec, spec.image_tower, int8=int8 and model != merging.MODEL)
        if model == merging.MODEL:
            towers.write_image_tower(merged := spec.merging(True), merged.image_tower, int8=int8)
    except safetensors.SafetensorError as error:
        raise OrganizerError(f"Cannot load {model} from {weights}: {error}. Delete it, and run again.") from None
    return msgspec.structs.replace(spec, cpu_precision="int8" if int8 else "fp32")


def _export(model: str, weights: str, published: dict[str, Any]) -> Spec:
    from organizer.encoder import export

    clip = reference.load(model, weights)
    export.write_towers(
        spec := _describe(model, weights, clip.visual.preprocess_cfg | published, clip.context_length), clip
    )
    return spec


def _describe(model: str, weights: str, preprocess: dict[str, Any], context_length: int) -> Spec:
    config = open_clip.get_model_config(model.split(":")[0])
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
        context_length=context_length,
        pad_id=_save_tokenizer(model, config["text_cfg"]),
        strips_punctuation=config["text_cfg"].get("tokenizer_kwargs", {}).get("clean") == "canonicalize",
        cpu_precision="fp32",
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
