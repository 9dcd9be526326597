"""A transformer's layers as ONNX operations. Tokens are rows (all the tokens, width), picture after picture."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from onnx import TensorProto

from organizer.encoder import quantize
from organizer.encoder.graph import Graph
from organizer.system.arrays import Floats

HEAD_WIDTH = 64

Calibration = Mapping[str, Floats]
"""The `quantize.loudness` of each linear layer's input."""


class Attention(NamedTuple):
    result: str
    shares: str
    """(N, heads, queries, keys)."""


class Layers:
    def __init__(
        self,
        graph: Graph,
        weights: Mapping[str, Floats],
        activation: str,
        epsilon: float,
        calibration: Calibration | None = None,
    ) -> None:
        """`weights` have timm's names. The linear layers that have a `calibration` are written in int8."""
        self.graph, self.weights, self._activation, self._epsilon = graph, weights, activation, epsilon
        self.width = len(weights["blocks.0.norm1.weight"])
        self.depth = sum(name.endswith(".norm1.weight") for name in weights)
        self.linear_inputs: dict[str, str] = {}
        """By layer. Calibration watches these."""
        self._calibration = calibration or {}

    def linear(self, name: str, tokens: str) -> str:
        matrix, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        self.linear_inputs[name] = tokens
        if name in self._calibration:
            zero = quantize.ACTIVATED_ZERO if name.endswith("fc2") else 128
            return self.graph("Add", quantize.product(self.graph, tokens, matrix, self._calibration[name], zero), bias)
        return self.graph("Gemm", tokens, matrix, bias, transB=1)

    def norm(self, name: str, tokens: str) -> str:
        gain, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return self.graph("LayerNormalization", tokens, gain, bias, epsilon=self._epsilon)

    def add_mlp(self, name: str, norm: str, tokens: str) -> str:
        hidden = self.graph(self._activation, self.linear(f"{name}.fc1", self.norm(norm, tokens)))
        return self.graph("Add", tokens, self.linear(f"{name}.fc2", hidden))

    def by_picture(self, tokens: str, count: int) -> str:
        """(N, count, width)."""
        return self.graph("Reshape", tokens, [-1, count, self.width])

    def as_rows(self, tokens: str) -> str:
        return self.graph("Reshape", tokens, [-1, self.width])

    def heads(self, projected: str, count: int, parts: int) -> list[str]:
        """Split queries, keys and values, or as many parts as there are, into (N, heads, count, 64) each."""
        shape = [-1, count, parts, self.width // HEAD_WIDTH, HEAD_WIDTH]
        stacked = self.graph("Transpose", self.graph("Reshape", projected, shape), perm=[2, 0, 3, 1, 4])
        return [self.graph("Gather", stacked, part) for part in range(parts)]

    def attend(self, queries: str, keys: str, values: str, bias: str | Floats | None = None) -> Attention:
        graph = self.graph
        logits = graph("com.microsoft.FusedMatMul", queries, keys, transB=1, alpha=HEAD_WIDTH**-0.5)
        shares = graph("Softmax", logits if bias is None else graph("Add", logits, bias))
        return Attention(self.as_rows(graph("Transpose", graph("MatMul", shares, values), perm=[0, 2, 1, 3])), shares)

    def add_attention(self, block: int, tokens: str, count: int, bias: str | Floats | None = None) -> Attention:
        name = f"blocks.{block}"
        projected = self.linear(f"{name}.attn.qkv", self.norm(f"{name}.norm1", tokens))
        queries, keys, values = self.heads(projected, count, 3)
        attended, shares = self.attend(queries, keys, values, bias)
        return Attention(self.graph("Add", tokens, self.linear(f"{name}.attn.proj", attended)), shares)

    def finish_block(self, block: int, tokens: str) -> str:
        return self.add_mlp(f"blocks.{block}.mlp", f"blocks.{block}.norm2", tokens)

    def one_token(self, tokens: str, count: int, position: int | str, bias: Floats | None = None) -> str:
        """Run all the blocks for the sake of one token. The last block's MLP passes over the others."""
        for block in range(self.depth):
            tokens = self.add_attention(block, tokens, count, bias).result
            if block == self.depth - 1 and isinstance(position, int):
                tokens = self.graph("Gather", self.by_picture(tokens, count), position, axis=1)
            elif block == self.depth - 1:
                tokens = self.graph("GatherND", self.by_picture(tokens, count), position, batch_dims=1)
            tokens = self.finish_block(block, tokens)
        return tokens

    def merge(self, tokens: str, sizes: str, shares: str, count: int, left: int) -> tuple[str, str]:
        """The tokens that are left and their sizes (N, 1, left). `reference.Merging` does the same, and explains it."""
        graph, tokens = self.graph, self.by_picture(tokens, count)

        def down(row: str) -> str:
            return graph("Transpose", row, perm=[0, 2, 1])

        importance = graph("MatMul", sizes, graph("ReduceMean", shares, [1], keepdims=0))
        products = graph("com.microsoft.FusedMatMul", tokens, tokens, transB=1)
        squares = graph("ReduceSum", graph("Mul", products, np.eye(count)), [1])
        distances = graph("Sub", graph("Add", squares, down(squares)), graph("Add", products, products))
        inverse = graph("Reciprocal", importance)
        costs = graph("Div", distances, graph("Add", inverse, down(inverse)))
        costs = graph("Where", graph("Less", down(importance), importance), costs, np.inf)
        staying = graph("TopK", graph("ReduceMin", costs, [2], keepdims=0), [left])
        distances = graph("Add", distances, np.diag(np.full(count, -np.inf)))
        nearest = graph("ArgMin", graph("GatherND", distances, graph("Unsqueeze", staying, [2]), batch_dims=1), axis=1)
        is_member = graph("Cast", graph("Equal", nearest, np.arange(left)[:, None]), to=TensorProto.FLOAT)
        groups = graph("Mul", is_member, sizes)
        sizes = graph("ReduceSum", groups, [2])
        return self.as_rows(graph("MatMul", graph("Div", groups, sizes), tokens)), down(sizes)
