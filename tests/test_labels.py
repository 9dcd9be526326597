"""Label files, and the measures that `eval` takes from them."""

import numpy as np
import pytest

from organizer.attributes import labels, measures
from organizer.settings.schema import Settings
from organizer.settings.vocabulary import Attributes
from organizer.system.errors import UsageError


def test_retrieval_and_clustering_measures_on_cases_worked_by_hand():
    scores = np.array([[9, 3, 2, 1], [1, 9, 3, 2.0]])
    found = measures.retrieval(scores, [["a"], ["b"], ["a"], ["b"]], np.array([0, 1]))
    assert found == {"map": 50.0, "recall_at_1": 0.0, "recall_at_5": 100.0}
    assert measures.matched_accuracy(np.array([1, 1, 0, 0]), np.array([0, 0, 1, 0])) == 75


def test_album_measures_on_a_case_worked_by_hand():
    truth = [["a"], ["a", "b"], ["a"], ["b"], ["b", "unsorted"], ["unsorted"]]
    filed = ["a", "b", "unsorted", "a", "unsorted", "b"]
    found = measures.albums(truth, filed, filed, ["a", "b"])
    assert [found[key] for key in ("precision", "coverage", "found", "mean_found")] == [50, 66.7, 50, 33.4]


def test_eval_reads_cells_with_several_acceptable_values(space):
    cells = {"red0": "pink|red", "red1": "red|unsorted", "blue0": "blue", "blue1": "green | yellow"}
    (space.root / "l.csv").write_text("path,color\n" + "".join(f"photos/{n}.jpg,{c}\n" for n, c in cells.items()))
    result = space.json("eval", "--labels", "l.csv")["color"]
    assert (result["precision"], result["found"]) == (75, 66.7)
    assert {value: each["found"] for value, each in result["values"].items()} == {"pink": 100, "blue": 100, "green": 0}


def test_eval_leaves_out_corrected_photos_and_reports_strange_columns(space):
    rows = "".join(f"photos/{color}{n}.jpg,{color},x\n" for color in ("red", "blue") for n in (0, 1))
    (space.root / "l.csv").write_text("path,color,notes\n" + rows)
    space.run("label", space.library / "red0.jpg", "color=green")
    assert "notes" in space.run("eval", "--labels", "l.csv").stderr
    result = space.json("eval", "--labels", "l.csv")["color"]
    assert [result[key] for key in ("photos", "accuracy", "precision", "coverage", "map")] == [3, 100, 100, 100, 100]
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
    expected = [(f"{tmp_path}/a.jpg", "shot size", ("close-up",)), (f"{tmp_path}/sub/b.jpg", "color", ("grey",))]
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
