"""What the hypernetwork is told about each value. Nothing here is learned."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from organizer.attributes import prompts
from organizer.attributes.prompts import Group, Prompts
from organizer.attributes.reference import Reference
from organizer.library.colors import COLORS
from organizer.library.features import PALETTE, PIXEL_COLUMNS
from organizer.system.arrays import Floats, unit

# The texts that describe a value: its prompts, the value beside the attribute's name, that name, and the other values.
TEXTS = VALUE, NAMED, NAME, OTHERS = range(4)
# The rows that the network mixes: those four, the mean prompt, the value's own offset, and a plain bias.
INGREDIENTS = *_, MEAN_PROMPT, OFFSET, BIAS = range(7)
# The network writes two rows for each value. `Transform` explains them.
DETECTORS = SCENE, SUBJECT = range(2)
CUES = 31

CODE_WEIGHTS = np.array([1, 0.7, 0.4, 0.4], np.float32)
TEXT_GAIN, PALETTE_GAIN = 2.0, 0.4
OPTIONAL_BAR, EXHAUSTIVE_BAR = 2.1, -1.0
"""In standard deviations, the text score at which a value is as likely as not."""


class Conditioning(NamedTuple):
    """One row for each of K values. The arrays are NumPy's, or torch's in training."""

    code: Any
    """(K, 4 R): the texts, seen only along the axes on which photos differ. Translations have nearly one code."""
    texts: Any
    """(K, 4 D): the texts whole. They also show whether a word is somebody's name."""
    cues: Any
    """(K, CUES): the texts' offsets, spreads and overlaps among everyday photos."""
    ingredients: Any
    """(K, I, F + 1)"""
    recipe: Any
    """(K, 2, I): the mix of ingredients that makes calibrated text scores, which is where the network starts."""

    def take(self, rows: Any) -> "Conditioning":
        return Conditioning(*(part[rows] for part in self))


def of(groups: Sequence[Group], vectors: Mapping[str, Floats], reference: Reference) -> Conditioning:
    texts = np.concatenate([_centred_texts(group, vectors, reference) for group in groups])
    sizes = np.array([len(group.prompts) for group in groups for _ in group.prompts], np.float32)
    bars = [OPTIONAL_BAR if group.optional else EXHAUSTIVE_BAR for group in groups for _ in group.prompts]

    mean_prompt = np.broadcast_to(unit(reference.text_mean) / 2, (len(texts), 1, texts.shape[2]))
    directions = np.concatenate([texts, mean_prompt], 1) / reference.text_spread
    offsets = directions @ (reference.mean / reference.spread)[:-PIXEL_COLUMNS]
    ingredients = np.zeros((len(texts), len(INGREDIENTS), len(reference.mean) + 1), np.float32)
    ingredients[:, :OFFSET, : texts.shape[2]] = directions
    ingredients[:, OFFSET, -1], ingredients[:, BIAS, -1] = offsets[:, VALUE], 1
    if not reference.is_everyday:
        # Text alone follows a shirt or a car. Without pretraining, this gives the whole frame a say in its colour.
        for row, color in enumerate(groups[0].colors):
            ingredients[row, VALUE, :-1][PALETTE][COLORS.index(color) :: len(COLORS)] = PALETTE_GAIN

    code = unit(texts @ reference.axes * reference.variances**0.25) * CODE_WEIGHTS[:, None]
    code[:, OTHERS] /= np.sqrt(np.maximum(sizes - 1, 1))[:, None]
    cues = _cues(directions, offsets, sizes, reference)
    flat = (len(texts), -1)
    return Conditioning(code.reshape(flat), unit(texts).reshape(flat), cues, ingredients, _recipe(np.array(bars)))


def value_vectors(group: Group, vectors: Mapping[str, Floats]) -> Floats:
    """Unit vectors (K, D): each value's prompts, averaged."""
    return unit(np.stack([np.mean([vectors[prompt] for prompt in each], 0) for each in group.prompts]))


def built_in_vectors(vectors: Mapping[str, Floats]) -> Floats:
    """`value_vectors` for every built-in attribute."""
    return np.concatenate([value_vectors(group, vectors) for group in prompts.of_built_in()])


def own_vectors(asked: Prompts, vectors: Mapping[str, Floats]) -> Floats:
    """`value_vectors` for one attribute's values, in their order."""
    return np.concatenate([value_vectors(group, vectors) for group in asked.groups])[[v.row for v in asked.values]]


def _centred_texts(group: Group, vectors: Mapping[str, Floats], reference: Reference) -> Floats:
    """(K, 4, D)"""
    values = value_vectors(group, vectors)
    rivals = np.array([vectors[prompt] for prompt in group.otherwise], np.float32).reshape(-1, values.shape[1])
    count = len(values) - 1 + len(rivals)
    others = (values.sum(0) + rivals.sum(0) - values) / count if count else reference.text_mean
    parts = (values, np.stack([vectors[text] for text in group.named]), vectors[group.name], others)
    return np.stack([part - reference.text_mean for part in np.broadcast_arrays(*parts)], 1)


def _cues(directions: Floats, offsets: Floats, sizes: Floats, reference: Reference) -> Floats:
    among_photos = directions @ reference.axes * np.sqrt(reference.variances)
    spreads = np.log(np.linalg.norm(among_photos, axis=2) + 0.1)
    first, second = np.triu_indices(directions.shape[1], 1)
    overlaps = [2 * (each[:, first] * each[:, second]).sum(2) for each in (unit(among_photos), unit(directions))]
    length = np.linalg.norm(directions[:, VALUE], axis=1) * reference.text_spread
    columns = [2 * spreads[:, TEXTS], offsets[:, TEXTS], *overlaps, 5 * (length - 0.5), sizes == 1, sizes == 2]
    return np.column_stack(columns).astype(np.float32)


def _recipe(bars: Floats) -> Floats:
    recipe = np.zeros((len(bars), len(DETECTORS), len(INGREDIENTS)), np.float32)
    recipe[:, :, :MEAN_PROMPT] = TEXT_GAIN * np.array([0.8, 0.2, 0, -0.2])
    recipe[:, :, BIAS] = -TEXT_GAIN * bars[:, None] - np.log(2)
    return recipe
