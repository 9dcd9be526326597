import jsonschema
import msgspec
import pytest
import yaml

from organizer.settings import json_schema, load
from organizer.settings.values import fold
from organizer.settings.vocabulary import Attributes, built_in
from organizer.system.errors import UsageError
from organizer.system.files import bundled

CLEAN = "library: [photos]\nattributes:\n  color:\n  pet:\n    values: [cat, 'no', '2024']\n"


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "o.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
        return msgspec.structs.replace(load.load(tmp_path / "o.yaml"), source=None)

    return read


@pytest.mark.parametrize(
    "typed",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace("[photos]", "photos"),
        CLEAN.replace("'", ""),
        CLEAN.replace("library", "Library").replace("color", "Colour") + "model: Balanced\n",
        "library: photos/\nattributes:\n  - color\n  - pet: [cat, no, 2024]\n",
        "library: ./photos\nattributes:\n  color:\n  pet: cat, no, 2024\n",
    ],
)
def test_files_as_people_type_them_read_like_clean_ones(read, typed):
    assert read(typed) == read(CLEAN)
    assert list(read(typed).attributes["pet"].values) == ["cat", "no", "2024"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("libary: x", "Did you mean 'library'"),
        ("albums: {lnk: copy}", "`albums`.*Did you mean 'link'"),
        ("albums: {link: symlnk}", "albums.link.*Did you mean 'symlink'"),
        ("attributes: [locaton]", "Did you mean 'location'"),
        ("attributes: {color: {clusters: many}}", "attributes.color.clusters"),
        ("attributes: {location: yes}", "not a switch"),
        ("attributes: {location: {values: [beach], add: [beach]}}", "a value twice"),
        ("attributes: {pet: [cat, Unsorted]}", "kept for photos"),
        ("attributes: [color, colour]", "twice"),
        ("combine: [[color, nope]]", "Unknown attribute 'nope'"),
        ("schedule: {scan: often}", "schedule.scan"),
        ("model: fast\nmodel: paper", "Line 2.*twice"),
        ("library: [a", "not valid YAML"),
        ("library: albums/x\nalbums: albums", "its own folder"),
        ("cluster: {scheduler: 'tcp://nas.invalid:8786'}", "tls://"),
        ("library: &a [*a]", "past the limit"),
        ("#" * 1_000_001, "limit"),
    ],
    ids=lambda text: text[:24],
)
def test_mistakes_name_their_cause(read, content, message):
    with pytest.raises(UsageError, match=message):
        read(content)


def test_setting_attributes_drops_the_default_combination(read):
    assert read("").combine == [["location", "color"]]
    assert read("attributes: [style]").combine == []
    assert read("combine: [color, style]").combine == [["color", "style"]]


def test_the_commented_file_states_the_defaults(read):
    assert read(bundled("organizer.yaml").read_bytes()) == read("")


def test_names_match_in_any_spelling_and_no_two_attributes_share_one(read):
    known = Attributes(read(""))
    assert [known.resolve(n) for n in ("Shot_Size", "art-style", "COLOURS")] == [
        "shot size",
        "style",
        "color",
    ]
    wordings = [fold(wording) for each in built_in().values() for wording in each.wordings]
    assert len(set(wordings)) == len(wordings)


def test_values_replace_the_built_in_ones(read):
    location = Attributes(read("attributes: {location: [beach, moon]}")).vocabularies["location"]
    assert location.values == {"beach": built_in()["location"].values["beach"], "moon": []}


def test_add_extends_the_built_in_values(read):
    location = Attributes(read("attributes: {location: {add: [moon, Beach]}}")).vocabularies["location"]
    assert set(location.values) == set(built_in()["location"].values) - {"beach"} | {"moon", "Beach"}
    assert location.values["Beach"] == built_in()["location"].values["beach"]


@pytest.mark.parametrize("name", ["hat", "rock: & roll", "größe", "no"])
@pytest.mark.parametrize("settings", [None, {"add": ["cap"]}])
def test_a_name_without_values_gets_a_line_that_can_be_pasted(read, name, settings):
    with pytest.raises(UsageError, match="not a built-in attribute") as refusal:
        read(yaml.safe_dump({"attributes": {name: settings}}))
    line = str(refusal.value).rpartition("write: ")[2]
    assert list(read(f"attributes:\n  {line}").attributes[name].values) == ["cap" if settings else "yes"]


def test_season_time_of_day_and_sport_need_no_values(read):
    known = Attributes(read("attributes: [season, Time of day, sports]"))
    assert known.in_albums == ["season", "time of day", "sport"]
    assert set(known.vocabularies["season"].values) == {"spring", "summer", "autumn", "winter"}


def test_the_json_schema_accepts_good_files_and_catches_typos():
    schema = msgspec.json.decode(msgspec.json.encode(json_schema.build()))
    for good in (CLEAN, bundled("organizer.yaml").read_text(), "attributes: [color]\nlibrary: photos"):
        jsonschema.validate(yaml.safe_load(good), schema)
    for bad in ("libary: x", "albums: {link: soft}"):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(yaml.safe_load(bad), schema)
