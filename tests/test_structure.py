"""Only the catalog knows how it is stored. `lint-imports` checks the order of the packages, and for circles."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SQL = re.compile(r"\b(SELECT|INSERT|UPDATE|DELETE|WHERE|JOIN|TABLE|PRAGMA)\b")
INNER_MODULES = ("organizer.catalog.database", "organizer.catalog.tables", "sqlalchemy", "alembic")
INNER_NAMES = ("_database", "_db", "_sqlite")


def leaks(source):
    """Table names and state keys are of use only with the connection, so it is enough that nothing reaches that."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and SQL.search(node.value):
            yield node.value
        elif isinstance(node, ast.Attribute) and node.attr in INNER_NAMES:
            yield node.attr
        elif isinstance(node, ast.Import | ast.ImportFrom):
            names = (f"{getattr(node, 'module', '')}.{alias.name}".lstrip(".") for alias in node.names)
            yield from (name for name in names if name.startswith(INNER_MODULES))


def test_no_sql_stands_outside_the_catalog():
    paths = [path for package in ("organizer", "pretraining") for path in (ROOT / package).rglob("*.py")]
    found = {str(path.relative_to(ROOT)): list(leaks(path.read_text())) for path in paths}
    assert found["organizer/catalog/photos.py"]
    assert {name: each for name, each in found.items() if each and not name.startswith("organizer/catalog/")} == {}


@pytest.mark.parametrize(
    "source", ['f"SELECT {x} FROM photos"', "catalog._database.rows", "from organizer.catalog import tables"]
)
def test_the_check_sees_each_kind_of_leak(source):
    assert list(leaks(source))
