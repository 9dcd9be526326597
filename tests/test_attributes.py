"""Attributes as users type them, with the real models."""

import shutil

import pytest
from PIL import Image, ImageFilter

from organizer.attributes import prompts, weights
from organizer.encoder import text
from organizer.library import xmp
from organizer.settings.vocabulary import Vocabulary, built_in
from scripts import sample
from tests.workspace import PAINTS, SHARED, Workspace, age, needs_shared, paint


def filed(space, shelf):
    return [link for link in space.links(shelf) if not link.startswith("unsorted/")]


@pytest.mark.parametrize(
    ("name", "values", "sought", "rest"),
    [
        ("Has a dog?", ["Yes", "No"], {"Yes": "dog"}, "No"),
        ("mit Hund", ["ja", "nein"], {"ja": "hund"}, "nein"),
        ("hats", ["with hats", "no hat"], {"with hats": "hats"}, "no hat"),
        ("pet", ["cat", "dog", "other"], {"cat": "cat", "dog": "dog"}, "other"),
        ("no people", ["yes"], {"yes": "not people"}, "unsorted"),
        ("view", ["sunset", "without people"], {"sunset": "sunset", "without people": "not people"}, "unsorted"),
        ("direction", ["north", "nose"], {"north": "north", "nose": "nose"}, "unsorted"),
    ],
)
def test_yes_no_and_negations_are_worked_out_before_the_encoder_sees_them(name, values, sought, rest):
    asked = prompts.of(Vocabulary([name], {value: [] for value in values}))
    words = {v.name: "not " * v.is_negated + asked.groups[0].prompts[v.row][-1].rstrip(".") for v in asked.values}
    assert (words, asked.rest) == (sought, rest)


def test_added_values_are_read_one_by_one_so_that_two_are_not_taken_for_opposites():
    location = built_in()["location"]
    asked = prompts.of(Vocabulary(["location"], location.values | {"gym": [], "airport": []}, based_on="location"))
    assert [len(group.prompts) for group in asked.groups] == [len(location.values), 1, 1]
    assert [value.name for value in asked.values if value.is_added] == ["gym", "airport"]


def test_new_attributes_need_no_training_and_leave_other_photos_out(full):
    typed = {"pet": ["cat", "dog", "rabbit"], "coffee": ["yes", "no"], "object": {"add": ["space rocket"]}}
    full.configure(attributes=typed | {"season": None, "no coffee": ["yes", "no"]})
    full.regroup()
    assert filed(full, "pet") == ["cat/chelsea.png"]
    assert [link for link in full.links("coffee") if not link.startswith("no/")] == ["yes/coffee.png"]
    assert [link for link in full.links("no coffee") if not link.startswith("yes/")] == ["no/coffee.png"]
    assert {"space rocket/rocket.jpg", "cat/chelsea.png"} <= set(full.links("object"))
    assert not {"coffee.png", "coins.png", "astronaut.png"} & {link.split("/")[1] for link in filed(full, "season")}
    assert not (full.data / "models").exists()


def test_names_wait_for_examples_and_say_so(full):
    full.configure(attributes={"people": ["Anna", "Ben", "Oma"]})
    assert "until you give examples" in full.run("regroup").stderr
    assert "organizer label PHOTO... people=Anna" in full.run("status").stdout
    assert filed(full, "people") == []
    assert "examples" in full.run("query", "photos/red0.jpg", "--attr", "people", status=2).stderr
    assert "Ben, Oma" in full.run("label", "photos/astronaut.png", "people=anna").stderr
    assert "Anna/astronaut.png" in filed(full, "people")
    assert len(filed(full, "people")) <= 2


def test_odd_values_stay_inside_the_tree(full):
    odd = {"../x": ["something red"], "a/b": ["something green"], "<&>": ["something blue"]}
    full.configure(attributes={"color": None, "../up": {"values": odd}})
    outside = set(full.root.iterdir())
    full.run("label", full.library / "red0.jpg", "../up=<&>")
    assert set(full.root.iterdir()) == outside
    assert len(list(full.albums.glob("*/*/red0.jpg"))) == 2
    tags = xmp.keywords(xmp.parse(next(full.albums.glob("color/*/red0.jpg.xmp")).read_bytes()))
    assert "Organizer|../up|<&>" in tags[xmp.HIERARCHY]


def test_groups_have_names_that_fit_and_keep_them_as_photos_arrive(full):
    full.configure(attributes={"color": {"clusters": 5}})
    full.regroup()
    groups = filed(full, "color")
    names = {link.split("/")[0] for link in groups}
    assert len(names) == 5
    assert all(color in link.split("/")[0] for link in groups for color in PAINTS if f"/{color}" in link)
    for seed in range(20):
        paint(full.library / f"new{seed}.jpg", "red", 80 + seed)
    full.sync()
    assert len(set(groups) - set(full.links())) <= 1
    assert {link.split("/")[0] for link in filed(full, "color")} == names


def test_a_model_without_shipped_weights_uses_calibrated_text_scores(full, monkeypatch):
    # Encoding the built-in prompts again would take a minute, and give the vectors that ship.
    known, encode = weights.shipped(full.settings.model).texts, text.cached
    monkeypatch.setattr(text, "cached", lambda model, texts: known | encode(model, set(texts) - known.keys()))
    monkeypatch.setattr(weights, "shipped", lambda _: None)
    full.configure(attributes={"color": None, "pet": ["cat", "dog"]})
    full.regroup()
    assert {f"{color}/{color}{n}.jpg" for color in PAINTS for n in range(6)} <= set(full.links())
    assert "cat/chelsea.png" in full.links("pet")
    assert len(filed(full, "pet")) <= 2


def test_the_default_model_sorts_and_searches(tmp_path):
    space = Workspace(tmp_path)
    del space.keys["model"]
    typed = {"Tier": ["Hund", "Katze", "Vogel"], "blurry": ["blurry", "sharp"], "black and white": ["yes", "no"]}
    space.configure(attributes={"subject": None, "shot size": None} | typed)
    for photo in sample.photos():
        age(shutil.copy(photo, space.library))
    Image.open(space.library / "rocket.jpg").filter(ImageFilter.GaussianBlur(8)).save(space.library / "hazy.jpg")
    age(space.library / "hazy.jpg")
    space.run("run", "--once")

    assert {"animals/chelsea.png", "people/astronaut.png", "food and drink/coffee.png"} <= set(space.links("subject"))
    assert "close-up/coffee.png" in space.links("shot size")
    assert filed(space, "Tier") == ["Katze/chelsea.png"]
    assert {"blurry/hazy.jpg", "sharp/astronaut.png", "sharp/coffee.png"} <= set(space.links("blurry"))
    assert {"yes/camera.png", "no/astronaut.png", "no/chelsea.png"} <= set(space.links("black and white"))
    assert space.run("query", "--text", "a cup of coffee").stdout == f"{space.library}/coffee.png\n"
    assert space.run("query", "--text", "zxcv plorgh mnbv").stdout == ""


@needs_shared
def test_the_shipped_network_beats_text_scores(tmp_path):
    """These photos took part in pretraining, so this guards the wiring and measures no accuracy."""
    space = Workspace(tmp_path)
    space.configure(library=str(SHARED / "photos/color"))
    space.run("index")
    result = space.json("eval", "--labels", SHARED / "photos/color/labels.csv")["color"]
    assert result["map"] > result["baselines"]["raw"]["map"] + 30
    assert result["accuracy"] > result["baselines"]["zero_shot"]["accuracy"]
