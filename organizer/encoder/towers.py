"""The image and text towers of `fast` and `balanced`, written for ONNX Runtime straight from their weights.

Other models go through torch's exporter, which takes ten times as long and leaves no room for int8 or merging.
"""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import safetensors
from onnx import TensorProto

from organizer.encoder import merging, probes, quantize
from organizer.encoder.cpu import open_session
from organizer.encoder.graph import Graph
from organizer.encoder.layers import HEAD_WIDTH, Calibration, Layers
from organizer.encoder.spec import KNOWN, Spec
from organizer.system.arrays import Floats

CLIP, SIGLIP = KNOWN
GELU, TANH_GELU, QUICK_GELU = "com.microsoft.Gelu", "com.microsoft.FastGelu", "com.microsoft.QuickGelu"
TIMM_NAMES = {
    "transformer.resblocks": "blocks",
    "ln_1": "norm1",
    "ln_2": "norm2",
    "in_proj_": "qkv.",
    "out_proj": "proj",
    "c_fc": "fc1",
    "c_proj": "fc2",
}

Weights = Mapping[str, Floats]
ImageTower = Callable[[Graph, Spec, Weights, Calibration], Layers]


def write_image_tower(spec: Spec, path: Path, *, int8: bool) -> None:
    """Bytes (N, height, width, 3) to vectors (N, D)."""
    weights = _read(spec, "visual." if spec.model == CLIP else "visual.trunk.")
    if spec.merges:
        weights |= {name: weights[name] + change for name, change in merging.weight_changes().items()}
    tower = _clip_image if spec.model == CLIP else _siglip_image
    calibration = _calibrate(tower, spec, weights, path) if int8 else {}
    with Graph(path, np.uint8, (*spec.size, 3)) as graph:
        tower(graph, spec, weights, calibration)


def write_text_tower(spec: Spec, path: Path) -> None:
    """Token ids (N, context) to vectors (N, D)."""
    weights, count = _read(spec, "" if spec.model == CLIP else "text."), spec.context_length
    with Graph(path, np.int64, (count,)) as graph:
        layers = Layers(graph, weights, *((QUICK_GELU, 1e-5) if spec.model == CLIP else (TANH_GELU, 1e-6)))
        words = graph("Gather", weights["token_embedding.weight"], "input")
        tokens = layers.as_rows(graph("Add", words, weights["positional_embedding"]))
        if spec.model == CLIP:
            # A token sees only those before it, and the text's end has the highest id.
            hides_later, end = np.triu(np.full((count, count), -np.inf), 1), graph("ArgMax", "input", axis=1)
            last = layers.norm("ln_final", layers.one_token(tokens, count, end, hides_later))
            graph.output(graph("MatMul", last, weights["text_projection"]))
        else:
            last = layers.norm("ln_final", layers.one_token(tokens, count, count - 1))
            graph.output(layers.linear("text_projection", last))


def _clip_image(graph: Graph, spec: Spec, weights: Weights, calibration: Calibration) -> Layers:
    layers, positions = Layers(graph, weights, QUICK_GELU, 1e-5, calibration), weights["positional_embedding"].copy()
    positions[0] += weights["class_embedding"]
    patches = graph("Pad", _patches(graph, spec, weights["conv1.weight"]), [0, 1, 0, 0, 0, 0])
    tokens = layers.norm("ln_pre", layers.as_rows(graph("Add", patches, positions)))
    graph.output(graph("MatMul", layers.norm("ln_post", layers.one_token(tokens, len(positions), 0)), weights["proj"]))
    return layers


def _siglip_image(graph: Graph, spec: Spec, weights: Weights, calibration: Calibration) -> Layers:
    layers, positions = Layers(graph, weights, GELU, 1e-6, calibration), weights["pos_embed"][0]
    patches, count = _patches(graph, spec, weights["patch_embed.proj.weight"]), len(positions)
    tokens = layers.as_rows(graph("Add", patches, positions + weights["patch_embed.proj.bias"]))
    sizes, bias = graph("Identity", np.ones((1, 1, count))), None
    for block in range(layers.depth):
        tokens, shares = layers.add_attention(block, tokens, count, bias)
        if spec.merges and (left := merging.TOKENS[block]) < count:
            (tokens, sizes), count = layers.merge(tokens, sizes, shares, count, left), left
            bias = graph("Unsqueeze", graph("Log", sizes), [1])
        tokens = layers.finish_block(block, tokens)

    query = weights["attn_pool.latent"] @ weights["attn_pool.q.weight"].T + weights["attn_pool.q.bias"]
    keys, values = layers.heads(layers.linear("attn_pool.kv", layers.norm("norm", tokens)), count, 2)
    attended = layers.attend(graph("Identity", query.reshape(1, -1, 1, HEAD_WIDTH)), keys, values, bias).result
    graph.output(layers.add_mlp("attn_pool.mlp", "attn_pool.norm", layers.linear("attn_pool.proj", attended)))
    return layers


def _patches(graph: Graph, spec: Spec, kernel: Floats) -> str:
    """Tokens (N, patches, width) from the input's bytes. `kernel` is (width, 3, side, side)."""
    width, _, side, _ = kernel.shape
    across = spec.size[0] // side
    squares = graph("Transpose", graph("Reshape", "input", [-1, across, side, across, 3 * side]), perm=[0, 1, 3, 2, 4])
    levels = graph("Cast", graph("Reshape", squares, [-1, across**2, 3 * side**2]), to=TensorProto.FLOAT)
    centred = graph("Sub", levels, 255 * np.tile(spec.mean, side**2))
    return graph("MatMul", centred, (kernel.transpose(0, 2, 3, 1) / (255 * np.array(spec.std))).reshape(width, -1).T)


def _calibrate(tower: ImageTower, spec: Spec, weights: Weights, path: Path) -> Calibration:
    """Run the test pictures through the tower in fp32. A layer that sees one token a picture stays exact."""
    with Graph(path, np.uint8, (*spec.size, 3)) as graph:
        inputs = tower(graph, spec, weights, {}).linear_inputs
        graph.output(*inputs.values())
    pictures = probes.pictures(spec.size, seed=1)
    seen = zip(inputs, open_session(path, brief=True).run(list(inputs.values()), {"input": pictures}), strict=True)
    calibration = {}
    for name, tokens in seen:
        if (count := len(tokens) // len(pictures)) > 1:
            calibration[name] = quantize.loudness(tokens)
            if spec.model == CLIP:  # The first token becomes the vector, so it counts as much as all the others.
                calibration[name] = np.hypot(calibration[name], quantize.loudness(tokens[::count]))
    return calibration


def _read(spec: Spec, prefix: str) -> dict[str, Floats]:
    """The weights of one tower, by timm's names."""
    weights = {}
    with safetensors.safe_open(spec.weights, "numpy") as file:
        for key in list(file.keys()):
            if key.startswith(prefix) and not (name := key.removeprefix(prefix)).startswith("visual."):
                for theirs, ours in TIMM_NAMES.items():
                    name = name.replace(theirs, ours)
                weights[name] = file.get_tensor(key)
    return weights
