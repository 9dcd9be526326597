"""Fills a folder with the public-domain and CC0 photos that scikit-image ships, and a configuration."""

import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

PHOTOS = (
    *("astronaut.png", "brick.png", "camera.png", "chelsea.png", "clock_motion.png", "coffee.png"),
    *("coins.png", "grass.png", "gravel.png", "horse.png", "hubble_deep_field.jpg", "rocket.jpg"),
)
SETTINGS = """library: photos
data_dir: data
albums: albums
attributes: [location, color, shot size, style, subject]
"""


def photos() -> list[Path]:
    folder = Path(find_spec("skimage").origin).parent / "data"
    return [folder / name for name in PHOTOS]


def create(folder: Path) -> None:
    if not (folder / "organizer.yaml").exists():
        (folder / "photos").mkdir(parents=True, exist_ok=True)
        for photo in photos():
            shutil.copy(photo, folder / "photos")
        (folder / "organizer.yaml").write_text(SETTINGS)


if __name__ == "__main__":
    create(Path(sys.argv[1]))
