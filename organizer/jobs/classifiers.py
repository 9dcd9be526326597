"""Builds each attribute's classifier for one library: the network's transform, and then the user's corrections."""

import hashlib
import math
from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np

from organizer.attributes import conditioning, prompts, teaching, weights
from organizer.attributes.classifier import Classifier
from organizer.attributes.hypernetwork import Hypernetwork
from organizer.attributes.likeness import NUANCE_SHARE_BY_LOOK, Measure
from organizer.attributes.reference import Reference
from organizer.catalog import Catalog
from organizer.catalog.state import Criteria, Definition, Evidence
from organizer.catalog.vectors import Batch
from organizer.encoder import spec, text
from organizer.jobs import checkpoints, embedding
from organizer.jobs.checkpoints import Adapted, Checkpoint
from organizer.settings.schema import Settings
from organizer.settings.vocabulary import Attributes, built_in
from organizer.system.arrays import Floats

LIBRARY_SAMPLE = 1500


def text_vectors(model: str, texts: Iterable[str]) -> dict[str, Floats]:
    """Built-in prompts come with the shipped weights. Any others are encoded once and kept."""
    shipped = weights.shipped(model)
    known, wanted = shipped.texts if shipped else {}, list(texts)
    lacking = [each for each in wanted if each not in known]
    return known | (text.cached(spec.ensure(model), lacking) if lacking else {})


def digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]


class Classifiers:
    """Each is built when first asked for, in milliseconds, from the catalog as it then is."""

    def __init__(self, catalog: Catalog, settings: Settings) -> None:
        self.catalog, self.model = catalog, embedding.serving_model(catalog)
        attributes = Attributes(settings, catalog.corrections.own_albums())
        self.vocabularies, self._made_up = attributes.vocabularies, attributes.made_up
        self._built: dict[str, Classifier] = {}
        self._corrected: dict[str, dict[int, str]] = {}

    def __getitem__(self, name: str) -> Classifier:
        if name not in self._built:
            adapted = self._adapted(name)
            network = self.checkpoint.network if self.checkpoint and adapted else self.starting_network
            self._built[name] = self.build(name, network, adapted.values if adapted else [])
        return self._built[name]

    def build(
        self, name: str, network: Hypernetwork, trained: Iterable[str] = (), filed: Mapping[int, str] | None = None
    ) -> Classifier:
        """With any network. `trained` names the values that it has had examples of.

        `filed` gives the albums of the photos to learn from, where those are not just the corrected ones.
        """
        asked = prompts.of(self.vocabularies[name])
        classifier = Classifier.generate(network, asked, text_vectors(self.model, asked.texts()), list(trained))
        indices = {photo: classifier.index(album) for photo, album in (filed or self.corrected(name)).items()}
        told = {photo: index for photo, index in indices.items() if index is not None}
        ids, found = self.catalog.vectors.fetch(self.model, teaching.latest(told))
        for album in self._made_up.get(name, ()):
            is_example = [told[photo] == classifier.index(album) for photo in ids.tolist()]
            teaching.doubt_name(classifier, album, found[np.array(is_example, bool)])
        if len(ids):
            ages = {photo: age for age, photo in enumerate(told)}
            order = np.argsort([ages[photo] for photo in ids.tolist()])
            albums = np.array([told[photo] for photo in ids[order].tolist()])
            others, library = self.sample
            library = library.reshape(-1, found.shape[1])[~np.isin(others, list(told))]
            teaching.teach(classifier, found[order], albums, library)
        return classifier

    def measure(self, name: str) -> Measure:
        share = NUANCE_SHARE_BY_LOOK.get(self.vocabularies[name].based_on)
        return Measure(self[name], self._look, share) if share else Measure(self[name])

    def corrected(self, name: str) -> Mapping[int, str]:
        if name not in self._corrected:
            self._corrected[name] = self.catalog.corrections.in_force(name)
        return self._corrected[name]

    def criteria(self, name: str) -> Criteria:
        adapted, weights_checksum = self._adapted(name), checkpoints.shipped_checksum(self.model)
        labels = adapted.labels if adapted else ""
        # Text scores are calibrated on the library, and a much larger one calibrates them better.
        size = 0 if weights.shipped(self.model) else int(math.log(len(self.sample.ids) + 1, 2))
        definition = Definition(self.model, weights_checksum, self.vocabularies[name].digest(), labels)
        return Criteria(definition, Evidence(digest(sorted(self.corrected(name).items())), size))

    @cached_property
    def checkpoint(self) -> Checkpoint | None:
        return checkpoints.current(self.catalog)

    @cached_property
    def starting_network(self) -> Hypernetwork:
        """The shipped network or, for a model that has none, one that yields calibrated text scores."""
        if shipped := weights.shipped(self.model):
            return shipped.network
        values = conditioning.built_in_vectors(text_vectors(self.model, prompts.built_in_texts()))
        photos = self.sample.features if len(self.sample.ids) else self.catalog.vectors.any_one(self.model)
        return Hypernetwork.untrained(Reference.of_library(photos, values))

    def _adapted(self, name: str) -> Adapted | None:
        return self.checkpoint.adapted(self.vocabularies[name], self.corrected(name)) if self.checkpoint else None

    @cached_property
    def _look(self) -> Classifier:
        """The built-in one, whatever the user has made of the name."""
        asked = prompts.of(built_in()["look"])
        return Classifier.generate(self.starting_network, asked, text_vectors(self.model, asked.texts()))

    @cached_property
    def sample(self) -> Batch:
        return self.catalog.vectors.sample(self.model, LIBRARY_SAMPLE)
