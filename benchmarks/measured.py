"""Networks that are built like the shipped ones, but without the photos that they are scored on."""

import csv
import functools
import hashlib
import pickle
from pathlib import Path

import numpy as np

from organizer.attributes import clustering, conditioning, measures, prompts
from organizer.attributes.classifier import Classifier
from organizer.attributes.hypernetwork import Hypernetwork
from organizer.attributes.reference import Reference
from organizer.encoder import merging
from organizer.settings.load import MODELS
from organizer.settings.schema import AttributeSettings, Settings
from organizer.settings.vocabulary import Attributes, built_in
from organizer.system.files import bundled
from pretraining import build, concepts, corpus, embedding
from pretraining.corpus import TEST_SOURCES

SETS = {"action": "action", "style": "style", "color": "color", "location": "location", "shot size": "shot-size"}
TYPED = concepts.read_typed(Path(__file__).with_name("typed.yaml"))
LEFT_OUT_ATTRIBUTE = "camera angle"
LEFT_OUT_VALUES = (("color", "purple"), ("color", "green"), ("location", "kitchen"), ("location", "sports ground"))


def vocabulary(name, values=(), add=()):
    """As `organizer.yaml` would define it."""
    attribute = AttributeSettings({value: [] for value in values}, {value: [] for value in add})
    return Attributes(Settings(attributes={name: attribute})).vocabularies[name]


class Lab:
    def __init__(self, source, scratch, model):
        self.source, self.scratch, self.model = source, scratch, model
        photos = corpus.read(source)
        photos += corpus.altered(photos, scratch / "altered")
        self.photos, self.whole_features = embedding.of_photos(photos, model, scratch)
        # Networks learn from the whole model's vectors, and are scored on those that a new catalog gets.
        self.merges = MODELS[model] == merging.MODEL
        self.features, self.catalog = self.embed(self.photos), embedding.folder(scratch, model, self.merges)
        self.sources = np.array([photo.source for photo in self.photos])
        self.is_test = np.isin(self.sources, TEST_SOURCES)
        self.test = np.flatnonzero(self.is_test & [not photo.alteration for photo in self.photos])
        self.is_even = np.arange(len(self.photos)) % 2 == 0
        self.concepts = concepts.Concepts(self.photos)

    def embed(self, photos):
        return embedding.of_photos(photos, self.model, self.scratch, merges=self.merges)[1]

    @functools.cached_property
    def network(self):
        """It lacks the test sources, and the even-numbered photos of four benchmark sets."""
        return self._build(self.is_test | (self.is_even & np.isin(self.sources, list(SETS.values())[1:])), [])

    @functools.cached_property
    def search_network(self):
        """It lacks the test sources, and all the action photos."""
        return self._build(self.is_test | (self.sources == "action"), [])

    @functools.cached_property
    def sparse_network(self):
        """It lacks the test sources, the even-numbered action photos, and the rows of whatever is left out."""
        without = [concept for each in TYPED["new concepts"] for concept in each.concepts.values()]
        without += [LEFT_OUT_ATTRIBUTE, *(f"{name}/{value}" for name, value in LEFT_OUT_VALUES)]
        return self._build(self.is_test | (self.is_even & (self.sources == "action")), without)

    def _build(self, is_withheld, without):
        """Kept until the shipped weights change, since they are rebuilt whenever the method does."""
        key = (
            bundled(f"weights/{self.model}.safetensors").read_bytes() + is_withheld.tobytes() + ascii(without).encode()
        )
        if not (path := self.scratch / f"{hashlib.sha256(key).hexdigest()[:16]}.network").exists():
            rows = np.flatnonzero(~is_withheld)
            network = build.build(
                [self.photos[row] for row in rows], self.whole_features[rows], self.model, without=without
            )
            path.write_bytes(pickle.dumps(network))
        return pickle.loads(path.read_bytes())

    def text_scores(self, rows):
        """The network that a model without shipped weights would get, for a library of these photos."""
        values = conditioning.built_in_vectors(self.texts(prompts.built_in_texts()))
        return Hypernetwork.untrained(Reference.of_library(self.features[rows], values))

    def texts(self, texts):
        return embedding.of_texts(self.model, texts)

    def classifier(self, network, attribute):
        asked = prompts.of(built_in()[attribute] if isinstance(attribute, str) else attribute)
        return Classifier.generate(network, asked, self.texts(asked.texts()))

    def file(self, classifier, rows, previous=None):
        return clustering.by_value(classifier, classifier.score(self.features[rows]), previous)

    def truth(self, name, rows):
        return [self.photos[row].labels(name) for row in rows]

    def score(self, classifier, rows, truth):
        assignment, albums = self.file(classifier, rows), np.array(classifier.albums, object)
        return measures.albums(truth, albums[assignment.best], albums[assignment.chosen], classifier.albums)

    def benchmark_set(self, name):
        """Its rows, and its publishers' labels."""
        rows = np.flatnonzero(self.sources == SETS[name])
        with (self.source / SETS[name] / "labels.csv").open() as file:
            labels = {row["path"]: row[name] for row in csv.DictReader(file)}
        truth = np.array([labels[self.photos[row].path.name] for row in rows], object)
        return rows, truth
