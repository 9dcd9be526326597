"""Runs a prepared encoder on the CPU, with ONNX Runtime."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from organizer.encoder.spec import Spec
from organizer.system.arrays import Floats, Pixels
from organizer.system.processes import cores


def open_session(path: Path, threads: int | None = None, *, brief: bool = False) -> Any:
    """`brief` is for a single use, which would not repay the time to rearrange the weights."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or cores()
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    if brief:
        options.add_session_config_entry("session.disable_prepacking", "1")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


class CpuEncoder:
    def __init__(self, spec: Spec, threads: int, *, brief: bool = False) -> None:
        self._session = open_session(spec.image_tower, threads, brief=brief)

    def encode(self, frames: Iterable[Pixels]) -> Floats:
        batch = list(frames)
        vectors: Floats = self._session.run(None, {"input": np.stack(batch)})[0] if batch else np.empty((0, 0))
        return vectors
