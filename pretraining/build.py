"""From labelled photos to a trained hypernetwork."""

from collections.abc import Collection, Iterator
from pathlib import Path
from random import Random

import numpy as np

from organizer.attributes import conditioning, prompts
from organizer.attributes.hypernetwork import Hypernetwork, forward
from organizer.attributes.reference import Reference, likeness_metric
from organizer.attributes.targets import Schedule
from organizer.settings.vocabulary import built_in
from organizer.system.arrays import Floats
from organizer.system.processes import call
from pretraining import concepts, embedding
from pretraining.concepts import Typed
from pretraining.corpus import Photo
from pretraining.targets import TargetMaker

TYPED = Path(__file__).parent / "typed.yaml"
RETYPED = ("location", "color", "look", "lighting", "weather", "subject", "count", "style", "sport", "action", "mood")
SCHEDULE = Schedule(steps=1500, learning_rate=3e-3, noise=0.4, decay=0.1)


def build(
    photos: list[Photo], features: Floats, model: str, *, without: Collection[str] = (), schedule: Schedule = SCHEDULE
) -> Hypernetwork:
    """`without` names what `TargetMaker` should leave out, in order to measure how the network copes with it."""
    typed = _typed_attributes()
    vocabularies = [*built_in().values(), *(each.vocabulary for section in typed.values() for each in section)]
    texts = embedding.of_texts(model, (text for each in vocabularies for text in prompts.of(each).texts()))
    is_ordinary = np.array([photo.is_everyday and not photo.alteration for photo in photos])
    ordinary = features[is_ordinary] if is_ordinary.any() else features
    start = Hypernetwork.untrained(Reference.of_everyday(ordinary, conditioning.built_in_vectors(texts)))

    maker = TargetMaker(start, texts, photos, without)
    sections = {"built in": [maker.built_in(vocabulary) for vocabulary in built_in().values()]}
    sections |= {section: [maker.typed(each, section) for each in attributes] for section, attributes in typed.items()}
    targets = [each for section in sections.values() for each in section if len(each.signs)]
    network: Hypernetwork = call("organizer.attributes.training:train", start, features, targets, schedule, "cpu")

    # The rows that it has learned show best which directions a user's own albums are likely to follow.
    learned = [each for each in sections["built in"] + sections["visible"] if len(each.signs)]
    rows = np.concatenate([forward(network.weights, each.conditioning).rows for each in learned]).mean(1)
    network.reference.metric = likeness_metric(network.reference.standardise(ordinary)[:, :-1], rows[:, :-1])
    return network


def _typed_attributes() -> dict[str, list[Typed]]:
    typed = concepts.read_typed(TYPED)
    typed["visible"] += _retyped_built_ins()
    # An attribute called "pile" or "people" may hold ordinary words too, so its name alone must not make it private.
    names = [each.name for each in typed["private"] if "yes" not in each.concepts] * 2
    lists = [each.concepts for each in typed["visible"] if "yes" not in each.concepts]
    typed["unlabelled"] += map(Typed, names, Random(0).choices(lists, k=len(names)))
    return typed


def _retyped_built_ins() -> Iterator[Typed]:
    """Built-in values as bare words, alone and in short lists, as are those that users add or put in their place."""
    chance = Random(0)
    for name, vocabulary in built_in().items():
        values = list(vocabulary.values)
        for size in (1, 1, 2, 3, 5, *[1] * (len(values) // 4)) if name in RETYPED else ():
            yield Typed(name, {value: f"{name}/{value}" for value in chance.sample(values, min(size, len(values)))})
