"""Which photos show a concept, and the typed attributes whose values stand for concepts."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml

from organizer.settings.schema import UNSORTED
from organizer.settings.vocabulary import Vocabulary, built_in
from organizer.system.arrays import Ints
from pretraining.corpus import Photo

ABSENT, FAIR, PRESENT = range(3)
"""`FAIR` means that a photo may or may not be filed under the concept."""


class Typed(NamedTuple):
    name: str
    concepts: dict[str, str]
    """The concept that each value stands for."""

    @property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary([self.name], {value: [] for value in self.concepts})


def read_typed(path: Path) -> dict[str, list[Typed]]:
    """Each section's attributes. `typed.yaml` explains the notation."""
    return {section: list(map(_parse, lines)) for section, lines in yaml.safe_load(path.read_bytes()).items()}


def _parse(line: str) -> Typed:
    heading, values = line.split(": ", 1)
    name, _, own_concept = heading.partition("=")
    pairs = (value.strip().partition("=") for value in values.split(","))
    return Typed(
        name, {word: concept or (word if word != "yes" else own_concept or name) for word, _, concept in pairs}
    )


class Concepts:
    def __init__(self, photos: list[Photo]) -> None:
        self.parts: dict[str, str] = yaml.safe_load((Path(__file__).parent / "concepts.yaml").read_bytes())
        self.is_tagged = np.array([bool(photo.labels("tags")) for photo in photos])
        self.tags: dict[str, Ints] = defaultdict(lambda: np.zeros(len(photos), np.int8))
        for row, photo in enumerate(photos):
            for tag in sorted(photo.labels("tags"), key=lambda tag: not tag.endswith("?")):
                self.tags[tag.rstrip("?")][row] = FAIR if tag.endswith("?") else PRESENT
            for name, vocabulary in built_in().items():
                for value in () if photo.labels(name) else vocabulary.values:
                    self.tags[f"{name}/{value}"][row] = FAIR
                for rank, value in enumerate(values := photo.labels(name)):
                    self.tags[f"{name}/{value}"][row] = FAIR if rank or UNSORTED in values else PRESENT

    def levels(self, concept: str, within: tuple[str, ...] = ()) -> Ints:
        """`ABSENT`, `FAIR` or `PRESENT` for each photo. This means something only where `is_tagged` holds."""
        if concept.startswith("!"):
            return PRESENT - self.levels(concept[1:])
        levels = self.tags[concept]
        for part in self.parts[concept].split(", ") if concept in self.parts and concept not in within else ():
            found = self.levels(part.rstrip("?"), (*within, concept))
            levels = np.maximum(levels, found.clip(max=FAIR if part.endswith("?") else PRESENT))
        return levels
