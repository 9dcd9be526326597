"""What corrections and labels teach, and the checkpoints that keep it."""

import numpy as np

from organizer.attributes import clustering, teaching
from organizer.attributes.classifier import NONE, Classifier
from organizer.jobs import checkpoints, training
from tests.test_network import ASKED, World
from tests.workspace import PAINTS, paint


def check_piles(space):
    """The examples were plain red pictures for alpha, and plain blue ones for beta."""
    wanted = {f"{pile}/{color}{n}.jpg" for color, pile in (("red", "alpha"), ("blue", "beta")) for n in range(6)}
    found = {link for link in space.links("pile") if not link.startswith("unsorted")}
    assert wanted <= found
    assert len(wanted) >= 0.75 * len(found)


def test_examples_define_albums_whose_names_mean_nothing_at_the_next_regroup(full):
    full.configure(attributes={"pile": ["alpha", "beta"]})
    full.regroup()
    for color, pile in (("red", "alpha"), ("blue", "beta")):
        full.run("label", *(f"photos/{color}{n}.jpg" for n in range(3)), f"pile={pile}")
    check_piles(full)
    assert not (full.data / "models").exists()

    for batch in {each["batch"] for each in full.json("corrections", "list")}:
        full.run("corrections", "undo", "--batch", batch)
    assert all(link.startswith("unsorted") for link in full.links("pile"))


def test_fifteen_rejections_clear_most_of_a_wrong_album_and_spare_the_right_photos():
    world = World()
    photos, truth = world.photos(1000, [0.05, 0.2, 0, 0, 0.75])
    classifier = Classifier.generate(world.start, ASKED, world.texts)
    # The first album is made to take the second value's photos as well as its own.
    detectors = classifier.transform.detectors
    detectors[0, 1], detectors[1], classifier.transform.texts[:] = detectors[1, 1], detectors[2], 0

    def share_filed(value):
        return np.mean(clustering.by_value(classifier, classifier.score(photos)).chosen[truth == value] == 0)

    assert share_filed(1) > 0.9
    rejected = np.flatnonzero(truth == 1)[:15]
    library = np.delete(photos, rejected, 0)
    teaching.teach(classifier, photos[rejected], np.full(15, NONE), library)
    assert share_filed(1) < 0.3
    assert share_filed(0) > 0.8


def test_a_few_moves_do_not_empty_an_album_that_is_right():
    world = World()
    photos, truth = world.photos(1000, [0.1, 0.1, 0, 0, 0.8])
    classifier, moved = Classifier.generate(world.start, ASKED, world.texts), np.flatnonzero(truth == 0)[:6]
    classifier.transform.detectors *= 3  # As sure as a pretrained value is.
    teaching.teach(classifier, photos[moved], np.full(6, NONE), np.delete(photos, moved, 0))
    assert np.mean(clustering.by_value(classifier, classifier.score(photos)).chosen[truth == 0] == 0) > 0.5


def test_one_odd_correction_does_not_drag_similar_photos_along(full):
    full.run("label", "photos/red0.jpg", "color=blue")
    assert {"blue/red0.jpg", *(f"red/red{n}.jpg" for n in range(1, 6))} <= set(full.links())


def test_labels_are_kept_only_if_they_do_no_harm_and_can_be_rolled_back(full, monkeypatch):
    for color in PAINTS:
        for seed in range(12):
            paint(full.root / f"labels/colour/{color}/{seed}.jpg", color, 30 + seed)
    before = full.links()
    assert "100.0% right on held-out labels" in full.run("train", "--labels", "labels").stdout
    assert full.json("status")["photos"] == 36
    assert len(full.json("query", full.library / "red0.jpg", "--top", 99)) == 35

    with full.catalog() as catalog:
        assert not training.has_new_inputs(catalog, full.settings)
        spoilt = checkpoints.current(catalog).network
        spoilt.weights["vector"] = np.random.default_rng(0).normal(size=spoilt.weights["vector"].shape)
        monkeypatch.setattr(training, "_fit", lambda *_: spoilt)
        report = training.train(catalog, full.settings)
        assert (report.accepted, report.checkpoint, report.labels) == (False, 1, 48)
    assert "before any training" in full.run("train", "--rollback").stdout
    with full.catalog() as catalog:
        assert catalog.checkpoints.labels() == []
    full.regroup()
    assert full.links() == before


def test_labels_teach_values_whose_names_mean_nothing_and_outlast_a_damaged_checkpoint(full):
    full.configure(attributes={"pile": ["alpha", "beta"]})
    for color, pile in (("red", "alpha"), ("blue", "beta")):
        for seed in range(8):
            paint(full.root / f"labels/pile/{pile}/{seed}.jpg", color, 30 + seed)
    full.run("train", "--labels", "labels")
    full.regroup()
    check_piles(full)

    (path,) = (full.data / "models").iterdir()
    path.write_bytes(path.read_bytes()[:5000])
    assert "damaged" in full.run("regroup").stderr
    check_piles(full)
    assert "before any training" in full.run("train", "--rollback").stdout
