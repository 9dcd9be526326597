import shutil

import platformdirs
import pytest
from hypothesis import settings

from organizer.albums import inspection
from organizer.jobs import rounds
from scripts import sample
from tests.workspace import PAINTS, Workspace, age, paint

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_outside_configuration(monkeypatch, tmp_path):
    monkeypatch.delenv("ORGANIZER_CONFIG", raising=False)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "xdg-config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "xdg-data"))
    # A test that has a home folder of its own would otherwise download and prepare the model again.
    monkeypatch.setenv("XDG_CACHE_HOME", platformdirs.user_cache_dir())


@pytest.fixture(scope="session")
def stock(tmp_path_factory):
    """Real photos and plain colours, embedded once with the real model."""
    stock = Workspace(tmp_path_factory.mktemp("stock"))
    for photo in sample.photos():
        age(shutil.copy(photo, stock.library))
    for color in PAINTS:
        for seed in range(6):
            paint(stock.library / f"{color}{seed}.jpg", color, seed)
    stock.run("index", "--config", stock.config)
    (stock.data / "configuration.json").unlink()
    return stock


@pytest.fixture
def empty(tmp_path, stock):
    """A workspace whose library has no photos yet, and whose catalog knows the stock."""
    return Workspace(tmp_path, stock)


@pytest.fixture
def space(empty):
    """Two red and two blue photos in color albums."""
    empty.configure(attributes=["color"])
    for name in ("red0.jpg", "red1.jpg", "blue0.jpg", "blue1.jpg"):
        empty.add(name)
    empty.sync()
    return empty


@pytest.fixture
def full(empty):
    """The whole stock under the default attributes."""
    for photo in empty.stock.library.iterdir():
        empty.add(photo.name)
    empty.sync()
    return empty


@pytest.fixture
def as_if_large(monkeypatch):
    """Has a few photos take the short cuts of a large library."""
    monkeypatch.setattr(rounds, "SMALL_LIBRARY", 0)
    monkeypatch.setattr(rounds, "GROWTH", 100)
    monkeypatch.setattr(inspection, "LARGE_TREE", 0)
