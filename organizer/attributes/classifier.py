"""An attribute that is ready for use: its transform, and the albums that the transform's rows stand for."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np

from organizer.attributes import conditioning
from organizer.attributes.conditioning import VALUE, Conditioning
from organizer.attributes.hypernetwork import Hypernetwork, forward
from organizer.attributes.prompts import Prompts
from organizer.attributes.reference import Reference
from organizer.attributes.transform import Scores, Transform
from organizer.settings.schema import UNSORTED
from organizer.settings.vocabulary import CONFIDENCE
from organizer.system.arrays import Floats, sigmoid, softmax

NONE = -1
"""In place of a value's index: no value fits."""
PRIVATE_ABOVE = 0.8
KNOWN_TEXT_GAIN, NEW_TEXT_GAIN = 0.3, 2.5
"""The say of plain text scores in the choice between values. It grows with the share of words that had no training."""
ADDED_PRIORITY = 3.0
"""See `Transform.priorities`."""
NEVER = -12.0
"""The log-odds of a value that waits for examples."""
RIVALRY = 0.5
"""How much a close second choice lowers the confidence in the first."""


@dataclass
class Classifier:
    values: list[str]
    transform: Transform
    reference: Reference
    thresholds: Floats
    """(K,): the confidence at which a photo is filed under each value."""
    rest: str
    """The user's album for photos that fit no value, such as "no", or else `UNSORTED`."""
    waiting: list[str]
    """The values that mean nothing to the model, and have no examples yet."""
    bare: list[str]
    """The values of which all that is known is a word that the user typed."""
    by_example: list[str] = field(default_factory=list)
    """The values that are defined by the user's examples, in place of their words."""

    @classmethod
    def generate(
        cls, network: Hypernetwork, prompts: Prompts, texts: Mapping[str, Floats], trained: Collection[str] = ()
    ) -> "Classifier":
        """Run the network on an attribute's texts. `trained` names the values that it has had examples of."""
        given, values = condition(network, prompts, texts), prompts.values
        output = forward(network.weights, given)
        # Values of one attribute tend to be of one kind: "Oma" beside "Anna" is somebody's name.
        is_bare = np.array([value.is_bare for value in values])
        is_private = is_bare & ((output.private + output.private @ is_bare / max(is_bare.sum(), 1)) / 2 > PRIVATE_ABOVE)
        waits = is_private & [value.name not in trained for value in values]
        is_negated = ~waits & [value.is_negated for value in values]
        detectors = network.reference.for_raw_features(output.rows)
        detectors[waits] = 0
        detectors[waits, :, -1] = NEVER

        gains = (KNOWN_TEXT_GAIN + is_bare.mean() * (NEW_TEXT_GAIN - KNOWN_TEXT_GAIN)) * ~(is_private | is_negated)
        text_rows = network.reference.for_raw_features(gains[:, None] * given.ingredients[:, VALUE])
        signs, priorities = np.where(is_negated, -1, 1), ADDED_PRIORITY * ~is_negated * [v.is_added for v in values]
        transform = Transform(detectors, *(each.astype(np.float32) for each in (signs, text_rows, priorities)))
        return cls(
            [value.name for value in values],
            transform,
            network.reference,
            np.array(
                [value.threshold if network.reference.is_everyday else CONFIDENCE for value in values], np.float32
            ),
            prompts.rest,
            waiting=[value.name for value, does in zip(values, waits, strict=True) if does],
            bare=[value.name for value in values if value.is_bare and not value.is_negated],
        )

    @property
    def albums(self) -> list[str]:
        """The album for each value's index, and last for `NONE`."""
        return [*self.values, UNSORTED if self.waiting == self.values else self.rest]

    def index(self, album: str) -> int | None:
        """None for a name that the attribute does not know."""
        return self.values.index(album) if album in self.values else NONE if album in (self.rest, UNSORTED) else None

    def score(self, photos: Floats) -> Scores:
        return self.transform.globally(photos)

    def shares(self, scores: Scores) -> Floats:
        """Probabilities (N, K + 1) that add up to 1. The last is that of no value, and is 0 for a filed photo."""
        has_value = ((confidence(scores) / self.thresholds).max(1, keepdims=True) ** 2).clip(max=1)
        return np.hstack([has_value * softmax(scores.preference), 1 - has_value])


def condition(network: Hypernetwork, prompts: Prompts, texts: Mapping[str, Floats]) -> Conditioning:
    return conditioning.of(prompts.groups, texts, network.reference).take([value.row for value in prompts.values])


def confidence(scores: Scores) -> Floats:
    """(N, K): how sure it is that each photo belongs under each value."""
    sure: Floats = sigmoid(scores.fit) * softmax(scores.preference) ** RIVALRY
    return sure
