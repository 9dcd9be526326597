"""A linear layer in 8-bit integers, made so that outliers do not spoil it.

A few channels and a few tokens carry activations hundreds of times the rest. One scale for the
whole tensor, as in ONNX Runtime's stock recipe, rounds everything else away. So loud channels
are moved into the weights (SmoothQuant), and each token gets its own scale, which also keeps a
photo's vector independent of the others in its batch.
"""

import functools
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np

from organizer.encoder.cpu import open_session
from organizer.encoder.graph import Graph
from organizer.system.arrays import Floats

WEIGHT_LIMIT = 64
"""Larger weights overflow the 16-bit sums of processors without VNNI."""
ACTIVATED_ZERO = 64
"""The byte that stands for 0 in an activation's output, which is seldom far below 0. Elsewhere it is 128."""
QUIETEST = 0.3
"""Against the mean channel. One that the test pictures hardly stir may still be loud in a photo."""
WORTHWHILE_SPEEDUP = 1.1


def loudness(tokens: Floats) -> Floats:
    """Of each channel (D,). Loud tokens have scales of their own, so each token counts by its shape alone."""
    levels = np.sqrt(((tokens / np.abs(tokens).max(1, keepdims=True).clip(1e-6)) ** 2).mean(0))
    loud: Floats = levels.clip(QUIETEST * levels.mean())
    return loud


def product(graph: Graph, tokens: str, matrix: Floats, loud: Floats, zero: int = 128) -> str:
    """`tokens @ matrix.T`. `zero` is the byte that stands for 0."""
    smoothing = np.sqrt(loud / np.abs(matrix).max(0).clip(1e-4))
    matrix = matrix * smoothing
    steps = np.abs(matrix).max(1).clip(1e-12) / WEIGHT_LIMIT
    integers = np.rint(matrix / steps[:, None]).astype(np.int8).T

    tokens = graph("Mul", tokens, 1 / smoothing)
    above = graph("Mul", graph("ReduceMax", tokens, [1], keepdims=0), 1 / (255 - zero))
    below = graph("Mul", graph("ReduceMin", tokens, [1], keepdims=0), -1 / zero)
    scales = graph("Max", above, below, 1e-12)
    rounded = graph("QuantizeLinear", tokens, scales, graph("Expand", np.uint8(zero), graph("Shape", scales)), axis=0)
    result = graph("com.microsoft.MatMulIntegerToFloat", rounded, integers, 1.0, steps, np.uint8(zero))
    return graph("Mul", result, graph("Unsqueeze", scales, [1]))


def is_worthwhile() -> bool:
    """Time one layer both ways. Some processors multiply bytes no faster than floats."""
    random = np.random.default_rng(0)
    tokens, matrix = (random.standard_normal((rows, 768), np.float32) for rows in (400, 2304))
    with tempfile.TemporaryDirectory() as folder:
        with Graph(exact := Path(folder, "fp32.onnx"), np.float32, (768,)) as graph:
            graph.output(graph("MatMul", "input", matrix.T))
        with Graph(rounded := Path(folder, "int8.onnx"), np.float32, (768,)) as graph:
            graph.output(product(graph, "input", matrix, loudness(tokens)))
        runs = (functools.partial(open_session(path, 1).run, None, {"input": tokens}) for path in (exact, rounded))
        floats, integers = (min(timeit.repeat(run, number=1, repeat=10, timer=time.thread_time)) for run in runs)
    return floats > WORTHWHILE_SPEEDUP * integers
