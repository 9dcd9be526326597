import shutil

import numpy as np
import pytest

from organizer.attributes import checkpoint, labels, measures, targets
from organizer.attributes.lesson import Lesson, learn
from organizer.attributes.meanings import Meaning
from organizer.catalog import vectors
from organizer.jobs import training
from organizer.library import xmp
from organizer.settings.schema import Settings
from organizer.settings.vocabulary import Attributes
from organizer.system.arrays import unit
from organizer.system.errors import UsageError
from organizer.system.processes import isolated
from tests.workspace import PAINTS, SHARED, Workspace, age, needs_shared, paint


def mean_precision(queries, gallery, truth):
    return measures.retrieval(queries @ gallery.T, truth, np.arange(len(truth)))["map"]


def test_measures_on_cases_worked_by_hand():
    scores = np.array([[9, 3, 2, 1], [1, 9, 3, 2.0]])
    found = measures.retrieval(scores, np.array([0, 1, 0, 1]), np.array([0, 1]))
    assert found == {"map": 50.0, "recall_at_1": 0.0, "recall_at_5": 100.0}
    assert measures.matched_accuracy(np.array([1, 1, 0, 0]), np.array([0, 0, 1, 0])) == 75


def world(count, shares, seed=0):
    """Photos made of a loud subject, a quiet value and noise, and the values' texts."""
    chance = np.random.default_rng(seed)
    texts, subjects = unit(chance.normal(size=(len(shares), 256))), unit(chance.normal(size=(6, 256)))
    texts = unit(texts - texts @ np.linalg.pinv(subjects) @ subjects)
    truth = chance.choice(len(shares), count, p=shares)
    parts = 0.06 * texts[truth] + 0.5 * subjects[chance.integers(6, size=count)] + chance.normal(0, 0.015, (count, 256))
    return (
        unit(parts + 0.05).astype(np.float32),
        unit(texts - texts.mean(1, keepdims=True)).astype(np.float32),
        truth,
    )


@pytest.mark.parametrize("shares", [(1, 0, 0, 0), (0.5, 0.5, 0, 0), (0.25,) * 4])
@pytest.mark.parametrize("count", [1, 10, 400])
def test_targets_are_no_worse_than_text_scores_however_lopsided_or_small(shares, count):
    photos, texts, truth = world(count, shares)
    found = targets.estimate(targets.Library(photos), texts, truth >= 0, np.full(count, targets.UNKNOWN))
    assert (found.argmax(1) == truth).mean() >= ((photos @ texts.T).argmax(1) == truth).mean() - 0.01


@needs_shared
def test_a_few_everyday_photos_do_not_collapse_into_one_color(empty):
    for path in sorted((SHARED / "photos/action").glob("*.jpg"))[:30]:
        age(shutil.copy(path, empty.library))
    empty.index()
    with empty.catalog() as catalog:
        model, texts = empty.settings.model, checkpoint.current(catalog).judges["color"].meaning.values
        photos = vectors.fetch(catalog, model, vectors.shown_ids(catalog, model))[1]
    found = targets.estimate(targets.Library(photos), texts, np.ones(30, bool), np.full(30, targets.UNKNOWN))
    assert np.bincount(found.argmax(1)).max() < 18


def transforms_of(weights, wordings):
    """Runs in a process of its own."""
    import torch

    from organizer.attributes.hypernetwork import SHARED_UNITS, Hypernetwork

    mean = weights.pop("library_mean")
    rank = len(weights["third.weight"]) // len(mean) // 2
    network = Hypernetwork(len(mean), rank, len(weights["second.bias"]) - SHARED_UNITS)
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    return mean, [[factor.detach().numpy() for factor in each] for each in network(torch.tensor(wordings))]


@needs_shared
def test_the_hypernetwork_does_the_work(tmp_path):
    import safetensors.numpy

    space = Workspace(tmp_path)
    space.configure(library=str(SHARED / "photos/color"))
    space.run("index")
    result = space.json("eval", "--labels", SHARED / "photos/color/labels.csv")["color"]
    assert result["map"] > result["baselines"]["raw"]["map"] + 30
    assert result["accuracy"] > result["baselines"]["zero_shot"]["accuracy"] - 3

    read = labels.read(SHARED / "photos/color/labels.csv", Attributes(space.settings))
    with space.catalog() as catalog:
        paths = dict(catalog.rows("SELECT CAST(path AS TEXT), photo_id FROM files"))
        values = {paths[path]: value for path, name, value in read if name == "color"}
        ids, photos = vectors.fetch(catalog, space.settings.model, values)
        judges = checkpoint.current(catalog).judges
        stored = safetensors.numpy.load_file(checkpoint.path_of(catalog, 1))
    truth = np.unique([values[i] for i in ids], return_inverse=True)[1]
    scores = {name: mean_precision(j.learned.transform.as_query(photos), photos, truth) for name, j in judges.items()}
    ours = scores.pop("color")
    assert ours >= max(mean_precision(photos, photos, truth), *scores.values()) + 10

    network = {key.removeprefix("network/"): array for key, array in stored.items() if key.startswith("network/")}
    mean, transforms = isolated(transforms_of, network, judges["color"].meaning.wordings)
    for down, up, bias in transforms:  # One for each wording of the name.
        assert mean_precision(unit((photos - mean) @ down @ up + bias), photos, truth) > ours - 1


@needs_shared
def test_with_labels_the_paper_is_reproduced():
    data = np.load(SHARED / "photos/stanford40-clip-l14.npz")
    photos, is_train = data["embedding"].astype(np.float32), data["split"] == "train"
    truth = np.array([list(data["classes"]).index(action) for action in data["action"]])
    name, texts = (
        data["attribute_text"].astype(np.float32).reshape(1, -1),
        data["class_text"].astype(np.float32),
    )
    lesson = Lesson(Meaning(name, texts, texts[:0]), is_train[is_train], truth[is_train])
    transform = isolated(learn, photos[is_train], [lesson], "cpu")[1][0].transform
    assert mean_precision(transform.as_query(photos[~is_train]), photos[~is_train], truth[~is_train]) > 86.3


def test_new_attributes_get_albums_at_the_next_regroup_and_stay_inside_the_tree(full):
    odd = {"../x": ["something red"], "a/b": ["something green"], "<&>": ["something blue"]}
    full.configure(attributes={"pet": ["cat", "dog"], "../up": {"values": odd}, "color": {"clusters": 5}})
    outside = set(full.root.iterdir())
    full.run("regroup")
    assert [link for link in full.links("pet") if "unsorted" not in link and link.endswith(".png")] == [
        "cat/chelsea.png"
    ]
    full.run("label", full.library / "red0.jpg", "../up=<&>")
    assert set(full.root.iterdir()) == outside
    assert len(list(full.albums.glob("*/*/red0.jpg"))) == 3
    tags = xmp.keywords(xmp.parse(next(full.albums.glob("pet/*/red0.jpg.xmp")).read_bytes()))
    assert "Organizer|../up|<&>" in tags[xmp.HIERARCHY]

    groups = full.links()
    assert len({link.split("/")[0] for link in groups}) == 5
    assert all(color in link.split("/")[0] for link in groups for color in PAINTS if f"/{color}" in link)
    paint(full.library / "new.jpg", "red", 88)
    full.sync()
    assert set(groups) < set(full.links())


def test_labels_are_kept_only_if_they_do_no_harm_and_can_be_rolled_back(full, monkeypatch):
    for color in PAINTS:
        for seed in range(12):
            paint(full.root / f"labels/colour/{color}/{seed}.jpg", color, 30 + seed)
    with full.catalog() as catalog:
        assert training.is_unchanged(catalog, full.settings)
    assert "100.0% right on held-out labels" in full.run("train", "--labels", "labels").stdout
    assert full.json("status")["photos"] == 36
    assert len(full.json("query", full.library / "red0.jpg", "--top", 99)) == 35

    with full.catalog() as catalog:
        judges = checkpoint.current(catalog).judges
        judges["color"].learned.starts = np.roll(judges["color"].learned.starts, 1, 0)
        monkeypatch.setattr(training, "_fit", lambda *_: (judges, {}))
        report = training.train(catalog, full.settings)
        assert (report.accepted, report.current.number, report.labels) == (False, 2, 48)
    assert "Checkpoint 1" in full.run("train", "--rollback").stdout
    assert full.value("SELECT count(*) FROM state WHERE key = 'labels/2'") == 0


def test_eval_leaves_out_corrected_photos_and_reports_strange_columns(space):
    rows = "".join(f"photos/{color}{n}.jpg,{color},x\n" for color in ("red", "blue") for n in (0, 1))
    (space.root / "l.csv").write_text("path,color,notes\n" + rows)
    space.run("label", space.library / "red0.jpg", "color=green")
    assert "notes" in space.run("eval", "--labels", "l.csv").stderr
    result = space.json("eval", "--labels", "l.csv")["color"]
    assert [result[key] for key in ("photos", "accuracy", "precision", "coverage", "map")] == [
        3,
        100,
        100,
        100,
        100,
    ]
    assert set(result["baselines"]) == {"raw", "lcr", "cwp", "zero_shot"}


CSV = "path,shot size,color\na.jpg,close-up,\nsub/b.jpg,,grey\n"


@pytest.mark.parametrize(
    "typed",
    [
        CSV,
        "\ufeff" + CSV.replace("\n", "\r\n"),
        CSV.replace(",", ";"),
        "sep=\t\n" + CSV.replace(",", "\t"),
        "My labels,,\n,,\n" + CSV.replace("\n", "\n,,\n\n"),
        " Path , Shot_Size , Colour\n a.jpg , Close Up ,\nsub\\b.jpg,,GRAY",
    ],
)
def test_label_files_as_spreadsheets_save_them(tmp_path, typed):
    (tmp_path / "l.csv").write_bytes(typed.encode())
    expected = [(f"{tmp_path}/a.jpg", "shot size", "close-up"), (f"{tmp_path}/sub/b.jpg", "color", "grey")]
    assert labels.read(tmp_path / "l.csv", Attributes(Settings())) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CSV.encode("utf-16"), "UTF-8"),
        (b"file,color\na.jpg,red", "`path` column"),
        (b"path,color\na,b.jpg,red", "does not fit"),
        (b"path,color\na.jpg,red\na.jpg,blue", "two values"),
    ],
)
def test_ambiguous_label_files_name_their_fault(tmp_path, content, message):
    (tmp_path / "l.csv").write_bytes(content)
    with pytest.raises(UsageError, match=message):
        labels.read(tmp_path / "l.csv", Attributes(Settings()))
