"""Converts any open_clip model for ONNX Runtime with torch's exporter, and checks the result."""

import logging
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnxscript.optimizer
import torch

from organizer.encoder import probes, reference
from organizer.encoder.cpu import open_session
from organizer.encoder.spec import Spec
from organizer.encoder.text import tokenize
from organizer.system.errors import OrganizerError

PROBE_TEXTS = ["A photo of 2 dogs, at the café's door.", "extreme close-up"]


@torch.no_grad()
def write_towers(spec: Spec, clip: Any) -> None:
    _export(reference.TextTower(clip), tokenize(spec, PROBE_TEXTS), spec.text_tower)
    _export(reference.ImageTower(clip.visual, spec.mean, spec.std), probes.pictures(spec.size), spec.image_tower)


def _export(tower: torch.nn.Module, inputs: np.ndarray[Any, Any], path: Path) -> None:
    expected = tower(torch.from_numpy(inputs)).numpy()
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
        # The default limits leave large weights to be transposed at every load.
        onnxscript.optimizer.optimize(program.model, input_size_limit=10**8, output_size_limit=10**8)
        program.save(path, external_data=True)
    if probes.agreement(open_session(path).run(None, {"input": inputs})[0], expected).min() < 0.9999:
        raise OrganizerError("The converted model disagrees with the original. Choose another `model`.")
