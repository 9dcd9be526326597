"""Tells from the pixel statistics alone whether a picture was made grey, sepia, faded or vivid.

The model's vector hardly knows this, and no straight line through the statistics does: a network with one hidden
layer is needed. It does not depend on the model, so one set of weights serves all.
"""

import functools
from collections.abc import Mapping
from typing import Any

import safetensors.numpy

from organizer.library.features import PIXELS
from organizer.system.arrays import Floats, softmax
from organizer.system.files import bundled

TREATMENTS = ("untouched", "grey", "sepia", "faded", "vivid")
FILE = "weights/treatments.safetensors"
TEMPERATURE = 2.0
"""Softer probabilities still rank the pictures of which the network is sure."""


def forward(weights: Mapping[str, Any], statistics: Any) -> Any:
    """Logits (N, 5), from NumPy's arrays or torch's."""
    standard = (statistics - weights["mean"]) / weights["spread"]
    hidden = (standard @ weights["first"] + weights["first_bias"]).clip(min=0)
    return hidden @ weights["second"] + weights["second_bias"]


def of(photos: Floats) -> Floats:
    """Each treatment's probability (N, 5), from features (N, F)."""
    return softmax(forward(_shipped(), photos[:, PIXELS]) / TEMPERATURE)


@functools.cache
def _shipped() -> dict[str, Floats]:
    return safetensors.numpy.load_file(bundled(FILE))
