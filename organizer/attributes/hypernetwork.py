"""The paper's equation 1: a network from an attribute's text to its affine transform.

It writes the transform value by value, so it serves any list of values. Each value's rows have two parts:

- a mix of its own texts, in amounts that the network reads from how those texts behave among everyday photos.
  This calibrates a word that it has never met.
- a free correction, which holds what labelled photos taught about that word and words like it.

`forward` uses only operations that NumPy and torch share, so one definition serves for use and for training.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from organizer.attributes.conditioning import CUES, DETECTORS, INGREDIENTS, SCENE, TEXTS, Conditioning
from organizer.attributes.reference import Reference
from organizer.library.features import PIXEL_COLUMNS
from organizer.system.arrays import Floats

WIDTH, CUE_WIDTH = 512, 32
PIXEL_PACE, MIX_PACE = 0.05, 0.25
"""Outputs are scaled by these, so that one learning rate suits them all."""


@dataclass
class Hypernetwork:
    weights: dict[str, Floats]
    reference: Reference

    @classmethod
    def untrained(cls, reference: Reference) -> "Hypernetwork":
        """Its output layers are zero, so it yields calibrated text scores."""
        dimensions, axes = reference.axes.shape
        random, mixes = np.random.default_rng(0), len(DETECTORS) * len(INGREDIENTS)
        weights = {
            "code": random.normal(0, 0.8, (len(TEXTS) * axes, WIDTH)),
            "code_bias": np.zeros(WIDTH),
            "cues": random.normal(0, 0.15, (CUES, CUE_WIDTH)),
            "cues_bias": np.zeros(CUE_WIDTH),
            "mix_by_cues": np.zeros((CUE_WIDTH, mixes)),
            "mix_by_code": np.zeros((WIDTH, mixes)),
            "vector": np.zeros((WIDTH, len(DETECTORS) * dimensions)),
            "pixels": np.zeros((WIDTH, PIXEL_COLUMNS)),
            "private": np.zeros(len(TEXTS) * dimensions),
            "private_bias": np.full(1, -2),
        }
        return cls({name: array.astype(np.float32) for name, array in weights.items()}, reference)


class Output(NamedTuple):
    rows: Any
    """(K, 2, F + 1), for standardised features."""
    private: Any
    """(K,): the log-odds that a value is a name or a code, which says nothing about how its photos look."""
    vector: Any
    pixels: Any
    mix: Any
    """The last three are the free parts of `rows`, which training keeps small."""


def forward(weights: Mapping[str, Any], given: Conditioning, kept_units: Any = 1) -> Output:
    """`kept_units` is the dropout mask (K, WIDTH) in training."""
    count = len(given.code)
    by_code = (given.code @ weights["code"] + weights["code_bias"]).clip(min=0) * kept_units
    by_cues = (given.cues @ weights["cues"] + weights["cues_bias"]).clip(min=0)
    mix = MIX_PACE * by_code @ weights["mix_by_code"]
    vector = (by_code @ weights["vector"]).reshape(count, len(DETECTORS), -1)
    pixels = PIXEL_PACE * by_code @ weights["pixels"]

    rows = (given.recipe + (by_cues @ weights["mix_by_cues"] + mix).reshape(given.recipe.shape)) @ given.ingredients
    rows[:, :, : -PIXEL_COLUMNS - 1] += vector
    rows[:, SCENE, -PIXEL_COLUMNS - 1 : -1] += pixels
    return Output(rows, given.texts @ weights["private"] + weights["private_bias"], vector, pixels, mix)
