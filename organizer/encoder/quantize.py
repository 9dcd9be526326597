"""Rewrites a transformer's linear layers in 8-bit integers without losing it to outliers.

A few channels and a few tokens carry activations hundreds of times the rest. One scale for the
whole tensor, as in ONNX Runtime's stock recipe, rounds everything else away. So loud channels
are moved into the weights (SmoothQuant), and each token gets its own scale, which also keeps a
photo's vector independent of the others in its batch.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from organizer.encoder.cpu import open_session
from organizer.system.arrays import Floats, Pixels

WEIGHT_LIMIT = 64
"""Larger weights overflow the 16-bit sums of processors without VNNI."""
FEWEST_TOKENS = 8
"""Layers that see fewer, such as the pooling head, cost little and stay exact."""


def quantize(source: Path, calibration: Pixels) -> onnx.ModelProto:
    model = onnx.load(source)
    graph = model.graph
    weights = {tensor.name: tensor for tensor in graph.initializer}
    linear = [node for node in graph.node if node.op_type == "MatMul" and node.input[1] in weights]
    peaks = _channel_peaks(source, {node.input[0] for node in linear}, calibration)
    nodes: list[onnx.NodeProto] = []
    for node in graph.node:
        is_linear = node.op_type == "MatMul" and node.input[1] in weights and node.input[0] in peaks
        if is_linear and len(weights[node.input[1]].dims) == 2:
            matrix = numpy_helper.to_array(weights[node.input[1]])
            nodes += _integer_matmul(graph, node, matrix, peaks[node.input[0]])
        else:
            nodes.append(node)
    used = {name for node in nodes for name in node.input}
    kept = [tensor for tensor in graph.initializer if tensor.name in used]
    rewritten = helper.make_graph(nodes, graph.name, graph.input, graph.output, kept)
    opsets = [*model.opset_import, helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(rewritten, opset_imports=opsets, ir_version=model.ir_version)


def _channel_peaks(source: Path, names: set[str], calibration: Pixels) -> dict[str, Floats]:
    model = onnx.load(source, load_external_data=False)
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    tapped = source.with_name("tapped.onnx")
    onnx.save(model, tapped)
    session = open_session(tapped)
    peaks: dict[str, Floats] = {}
    for picture in calibration:
        for name, values in zip(names, session.run(list(names), {"input": picture[None]}), strict=True):
            tokens = np.abs(values).reshape(-1, values.shape[-1])
            if len(tokens) >= FEWEST_TOKENS:
                # Loud tokens have scales of their own, so each token counts by its shape alone.
                shape = (tokens / tokens.max(1, keepdims=True).clip(1e-6)).max(0)
                peaks[name] = np.maximum(peaks.get(name, 0.02), shape)
    tapped.unlink()
    return peaks


def _integer_matmul(
    graph: onnx.GraphProto, node: onnx.NodeProto, matrix: Floats, peaks: Floats
) -> list[onnx.NodeProto]:
    nodes: list[onnx.NodeProto] = []

    def constant(value: Any, dtype: type = np.float32) -> str:
        name = f"int8_constant_{len(graph.initializer)}"
        graph.initializer.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        return name

    def step(operation: str, *inputs: str, domain: str = "") -> str:
        nodes.append(helper.make_node(operation, inputs, [f"{node.output[0]}_{len(nodes)}"], domain=domain))
        return str(nodes[-1].output[0])

    smoothing = np.sqrt(peaks / np.abs(matrix).max(1).clip(1e-4))
    matrix = matrix * smoothing[:, None]
    scales = np.abs(matrix).max(0).clip(1e-12) / WEIGHT_LIMIT
    integers = np.rint(matrix / scales)
    last_axis, one = constant([-1], np.int64), constant(1)

    # x = low + span * q, with q in 0..255, so x W = span * (q W) + low * (column sums of W).
    x = step("Mul", node.input[0], constant(1 / smoothing))
    low = step("ReduceMin", x, last_axis)
    span = step("Sub", step("ReduceMax", x, last_axis), low)
    span = step("Max", step("Mul", span, constant(1 / 255)), constant(1e-12))
    low = step("Mul", step("Round", step("Div", low, span)), span)  # Most activations are zero: keep it exact.
    q = step("QuantizeLinear", step("Div", step("Sub", x, low), span), one, constant(0, np.uint8))
    product = step(
        "MatMulIntegerToFloat", q, constant(integers, np.int8), one, constant(scales), domain="com.microsoft"
    )
    step("Add", step("Mul", product, span), step("Mul", low, constant(integers.sum(0) * scales)))
    nodes[-1].output[0] = node.output[0]
    return nodes
