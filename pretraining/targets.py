"""Turns labels into what training is asked to achieve, for built-in attributes and for typed ones."""

from collections.abc import Collection, Mapping

import numpy as np

from organizer.attributes import prompts
from organizer.attributes.classifier import condition
from organizer.attributes.hypernetwork import Hypernetwork
from organizer.attributes.targets import SECOND_CHOICE, Targets
from organizer.library.features import PALETTE_SIZE, PIXEL_COLUMNS
from organizer.settings.vocabulary import Vocabulary
from organizer.system.arrays import Floats
from pretraining.concepts import FAIR, PRESENT, Concepts, Typed
from pretraining.corpus import Photo

BUILT_IN_IMPORTANCE, TYPED_IMPORTANCE, PRIVATE_IMPORTANCE = 0.25, 4.0, 0.02
RARE_VALUE_BOOST = 0.3
ALTERED_WEIGHT = 0.5
BENCHMARK_WEIGHT, BENCHMARK_COLOR_WEIGHT = 2.0, 4.0
"""The benchmark sets are small, and show what everyday photos seldom do, such as a red shoe on white."""
BENCHMARK_SHOT_TARGET = 0.65
"""That set gives each frame one size, although many lie between two."""
PALETTE_COST_FOR_COLOR = 1 / 30


class TargetMaker:
    def __init__(
        self, network: Hypernetwork, texts: Mapping[str, Floats], photos: list[Photo], without: Collection[str]
    ) -> None:
        """`without` names concepts, built-in attributes, and values as `attribute/value`, that are left out."""
        self.network, self.texts, self.photos, self.without = network, texts, photos, set(without)
        self.concepts = Concepts(photos)
        self.photo_weights = np.array([ALTERED_WEIGHT if photo.alteration else 1 for photo in photos])[:, None]
        self.is_benchmark = np.array([not (photo.is_everyday or photo.labels("tags")) for photo in photos])

    def built_in(self, vocabulary: Vocabulary) -> Targets:
        name, values = vocabulary.name, list(vocabulary.values)
        wanted, known = self._of_concepts(values) if name == "object" else self._of_column(name, values)
        weights = known * self.photo_weights
        weights[self.is_benchmark] *= BENCHMARK_COLOR_WEIGHT if name == "color" else BENCHMARK_WEIGHT
        wanted[self.is_benchmark] *= BENCHMARK_SHOT_TARGET if name == "shot size" else 1
        # Each value should be found, not just the common ones.
        rarity = weights.sum(0) / ((wanted * weights).sum(0) + 10) / min(len(values), 8)
        weights *= 1 + (rarity.clip(0.5, 6) ** RARE_VALUE_BOOST - 1) * wanted
        kept = [value for value in values if not {name, value, f"{name}/{value}"} & self.without]
        targets = self._targets(vocabulary, kept, wanted, weights, np.full(len(values), BUILT_IN_IMPORTANCE))
        if name == "color":
            targets.pixel_costs = np.where(np.arange(PIXEL_COLUMNS) < PALETTE_SIZE, PALETTE_COST_FOR_COLOR, 1)
        return targets

    def typed(self, attribute: Typed, section: str) -> Targets:
        """`section` is its part of `typed.yaml`."""
        wanted, known = self._of_concepts(list(attribute.concepts.values()))
        if section == "visible":
            # A concept's say grows only slowly with its number of photos.
            fewer = np.minimum((wanted * known).sum(0), ((1 - wanted) * known).sum(0))
            importance = TYPED_IMPORTANCE / np.sqrt(fewer + 10)
        else:
            wanted, importance = 0 * wanted, np.full(wanted.shape[1], PRIVATE_IMPORTANCE * (section == "private"))
        kept = [word for word, c in attribute.concepts.items() if not {c.lstrip("!"), c.split("/")[0]} & self.without]
        targets = self._targets(attribute.vocabulary, kept, wanted, known * self.photo_weights, importance)
        targets.always, targets.is_private = False, section == "private"
        return targets

    def _of_column(self, name: str, values: list[str]) -> tuple[Floats, Floats]:
        """Each photo's target for each value, and whether it is known. Both are (N, K)."""
        cells = [photo.labels(name) for photo in self.photos]
        wanted = [
            [1.0 if [value] == cell[:1] else SECOND_CHOICE * (value in cell) for value in values] for cell in cells
        ]
        return np.array(wanted), np.array([[bool(cell)] * len(values) for cell in cells], float)

    def _of_concepts(self, names: list[str]) -> tuple[Floats, Floats]:
        """Like `_of_column`, from the photos' tags."""
        levels = np.stack([self.concepts.levels(name) for name in names], 1)
        return (levels == PRESENT).astype(float), ((levels != FAIR) & self.concepts.is_tagged[:, None]).astype(float)

    def _targets(
        self, vocabulary: Vocabulary, kept: list[str], wanted: Floats, weights: Floats, importance: Floats
    ) -> Targets:
        asked = prompts.of(vocabulary)
        asked.values = [value for value in asked.values if value.name in kept]
        columns = [list(vocabulary.values).index(value.name) for value in asked.values]
        signs = np.array([-1.0 if value.is_negated else 1.0 for value in asked.values])
        wanted, weights = (each[:, columns].astype(np.float32) for each in (wanted, weights))
        given = condition(self.network, asked, self.texts)
        return Targets(given, signs, wanted, wanted**2, weights, importance[columns])
