"""Writes a graph for ONNX Runtime, one operation at a time."""

from pathlib import Path
from typing import Any, Self

import numpy as np
import onnx
from onnx import helper, numpy_helper

OPSETS = {"": 20, "com.microsoft": 1}
IR_VERSION = 9
PAGE_BYTES = 4096


class Graph:
    """Values are known by name. Large constants go straight into a file beside the graph, which is mapped at load."""

    def __init__(self, path: Path, input_type: type, input_shape: tuple[int, ...]) -> None:
        """The input is called `input`, and is a batch of any length."""
        self._path, self._data_path = path, path.with_name(f"{path.name}.data")
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(input_type))
        self._graph = helper.make_graph(
            [], path.stem, [helper.make_tensor_value_info("input", kind, ["n", *input_shape])], []
        )

    def __enter__(self) -> Self:
        self._data = self._data_path.open("wb")
        return self

    def __exit__(self, *_: object) -> None:
        self._data.close()
        opsets = [helper.make_opsetid(*each) for each in OPSETS.items()]
        onnx.save(helper.make_model(self._graph, opset_imports=opsets, ir_version=IR_VERSION), self._path)

    def __call__(self, operation: str, *inputs: Any, **attributes: Any) -> str:
        """Add an operation, and return its result. An input that is not a name becomes a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        domain, _, operation = operation.rpartition(".")
        result = f"{operation}_{len(self._graph.node)}"
        # Of TopK's two results only the second, the indices, is of use here.
        results = [f"{result}_values", result] if operation == "TopK" else [result]
        self._graph.node.append(helper.make_node(operation, names, results, domain=domain, **attributes))
        return result

    def output(self, *names: str) -> None:
        self._graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)

    def _constant(self, value: Any) -> str:
        name, array = f"constant_{len(self._graph.initializer)}", np.asarray(value, order="C")
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        if array.nbytes < PAGE_BYTES:
            self._graph.initializer.append(numpy_helper.from_array(array, name))
            return name
        offset = self._data.seek(-self._data.tell() % PAGE_BYTES, 1)
        self._data.write(array.data)
        tensor = self._graph.initializer.add(name=name, dims=array.shape, data_location=onnx.TensorProto.EXTERNAL)
        tensor.data_type = helper.np_dtype_to_tensor_dtype(array.dtype)
        for key, text in (("location", self._data_path.name), ("offset", offset), ("length", array.nbytes)):
            tensor.external_data.add(key=key, value=str(text))
        return name
