"""The hypernetwork and its training, on made-up vectors and on the shipped weights."""

import numpy as np
import pytest

from organizer.attributes import adaptation, clustering, prompts, weights, wordings
from organizer.attributes.classifier import NONE, Classifier, condition
from organizer.attributes.hypernetwork import Hypernetwork
from organizer.attributes.reference import Reference
from organizer.attributes.targets import Schedule
from organizer.library.features import PIXEL_COLUMNS
from organizer.search.words import background_texts
from organizer.settings.load import MODELS
from organizer.settings.vocabulary import Vocabulary
from organizer.system.arrays import unit
from organizer.system.files import bundled
from organizer.system.processes import call

VALUES = ["one", "two", "three", "four"]
ASKED = prompts.of(Vocabulary(["kind"], {value: [value] for value in VALUES}))


class World:
    """Photos are a loud subject, a quiet value and noise. A value's text is `vagueness` away from its direction."""

    def __init__(self, vagueness=0.0):
        self.chance = np.random.default_rng(0)
        self.directions, self.subjects, self.shared = (self.random(count) for count in (len(VALUES), 12, 1))
        (group,) = ASKED.groups
        described = unit(self.directions + vagueness * self.random(len(VALUES)))
        self.texts = {group.name: self.random(1)[0]}
        for each, named, vector in zip(group.prompts, group.named, described, strict=True):
            self.texts |= dict.fromkeys([*each, named], vector)
        reference = Reference.of_everyday(self.photos(500, [0.05] * 4 + [0.8])[0], self.random(50))
        self.start = Hypernetwork.untrained(reference)

    def random(self, count):
        return unit(self.chance.normal(size=(count, 128))).astype(np.float32)

    def photos(self, count, shares):
        """The last share is that of photos with no value."""
        truth = self.chance.choice([*range(len(VALUES)), NONE], count, p=shares)
        vectors = 0.35 * self.directions[truth] * (truth != NONE)[:, None] + 0.5 * self.random(count) + self.shared
        vectors += 0.5 * self.subjects[self.chance.integers(len(self.subjects), size=count)]
        pixels = self.chance.normal(size=(count, PIXEL_COLUMNS))
        return np.hstack([unit(vectors), pixels]).astype(np.float32), truth

    def file(self, network, photos):
        classifier = Classifier.generate(network, ASKED, self.texts)
        return clustering.by_value(classifier, classifier.score(photos)).chosen


def test_training_beats_its_starting_point_on_other_photos_and_changes_every_layer():
    world = World(vagueness=2.5)
    (photos, truth), (others, other_truth) = (world.photos(600, [0.2] * 5) for _ in range(2))
    classifier = Classifier.generate(world.start, ASKED, world.texts)
    given, nearest = condition(world.start, ASKED, world.texts), adaptation.neighbours(photos, world.start.reference)
    targets = adaptation.targets(classifier, given, photos, nearest, [[classifier.albums[each]] for each in truth])
    targets.is_private = 0
    trained = call("organizer.attributes.training:train", world.start, photos, [targets], Schedule(300, 3e-3), "cpu")

    before, after = (np.mean(world.file(each, others) == other_truth) for each in (world.start, trained))
    assert after > 0.9 > before + 0.15
    assert all((trained.weights[name] != array).any() for name, array in world.start.weights.items())


@pytest.mark.parametrize("shares", [(1, 0, 0, 0, 0), (0.5, 0.5, 0, 0, 0), (0.25,) * 4 + (0,), (0, 0, 0, 0, 1)])
@pytest.mark.parametrize("count", [1, 10, 400])
def test_absent_values_stay_empty_however_lopsided_or_small_the_library(shares, count):
    world = World()
    photos, truth = world.photos(count, shares)
    assert np.mean(world.file(world.start, photos) == truth) >= 0.85


def test_a_doubtful_photo_leans_to_the_value_that_fills_its_library():
    world = World()
    classifier, doubtful = Classifier.generate(world.start, ASKED, world.texts), [1, 1.5, -9, -9]

    def album(others):
        fit = np.array([doubtful, *others * 50], np.float32)
        return clustering.by_value(classifier, clustering.Scores(fit, fit)).chosen[0]

    assert album([[-9, -9, -9, -9]]) == 1
    assert album([[5, -9, -9, -9], [-9, 5, -9, -9]]) == 1
    assert album([[5, -9, -9, -9]]) == 0


def test_a_filed_photo_moves_only_on_a_clear_margin():
    world = World()
    classifier = Classifier.generate(world.start, ASKED, world.texts)
    fit = np.array([[3, 3.2, -9, -9], [-2, 5, -9, -9]], np.float32)
    scores = clustering.Scores(fit, fit)
    assert clustering.by_value(classifier, scores).chosen.tolist() == [1, 1]
    assert clustering.by_value(classifier, scores, np.array([0, 0])).chosen.tolist() == [0, 1]


@pytest.mark.parametrize("model", weights.PRETRAINED)
def test_the_shipped_weights_were_built_for_todays_vocabularies(model):
    """Run `python -m pretraining` after changing a built-in prompt or wording."""
    wanted = {*prompts.built_in_texts(), *background_texts(), *wordings.examples()}
    assert wanted - weights.shipped(MODELS[model]).texts.keys() == set()


def test_the_shipped_weights_are_small():
    assert sum(path.stat().st_size for path in bundled("weights").iterdir()) <= 25e6


def test_damaged_weights_are_noticed(tmp_path):
    content = bytearray(weights.encode(World().start, {}, {}))
    (path := tmp_path / "weights").write_bytes(content)
    assert weights.read(path).network.weights.keys() == World().start.weights.keys()
    content[-999] ^= 1
    path.write_bytes(content)
    with pytest.raises(ValueError, match="checksum"):
        weights.read(path)
