"""How often an edit is recognised as the same picture, and how often an unrelated photo is.

python -m benchmarks.edits PHOTOS [--model fast]
"""

import argparse
import io
import itertools
import random
from pathlib import Path

from PIL import Image, ImageEnhance

from benchmarks.harness import report
from organizer.encoder import merging, spec, worker
from organizer.encoder.cpu import CpuEncoder
from organizer.library.edits import Appearance, is_same_picture
from organizer.settings.load import MODELS
from organizer.system.processes import cores

PHOTOS, EDITED = 300, 60


def crop(image, share):
    width, height = image.size
    return image.crop(
        (0.3 * share * width, 0.7 * share * height, (1 - 0.7 * share) * width, (1 - 0.3 * share) * height)
    )


EDITS = {
    "turned": lambda image: image.rotate(90, expand=True),
    "black and white": lambda image: image.convert("L"),
    "brightened by 60%": lambda image: ImageEnhance.Brightness(image).enhance(1.6),
    "straightened by 7 degrees": lambda image: image.rotate(7),
    "sides cropped by 20%": lambda image: crop(image, 0.2),
    "sides cropped by 40%": lambda image: crop(image, 0.4),
}


def main(folder, model):
    prepared = spec.ensure(MODELS[model]).merging(MODELS[model] == merging.MODEL)
    encoder = CpuEncoder(prepared, cores())

    def appearance(image):
        image.save(saved := io.BytesIO(), "JPEG", quality=90)
        (found,) = worker.embed(prepared, encoder, [("x.jpg", saved.getvalue())], 1)
        return Appearance(found.fingerprint, found.layout, None, found.palette, found.vector)

    images = [Image.open(path).convert("RGB") for path in random.Random(1).sample(sorted(folder.glob("*.jpg")), PHOTOS)]
    originals = list(map(appearance, images))
    for name, edit in EDITS.items():
        hits = sum(map(is_same_picture, originals, (appearance(edit(image)) for image in images[:EDITED])))
        report(name, f"{100 * hits / EDITED:.0f}")
    mistakes = list(itertools.starmap(is_same_picture, itertools.combinations(originals, 2)))
    report("unrelated", f"{100 * sum(mistakes) / len(mistakes):.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--model", default="balanced")
    arguments = parser.parse_args()
    main(arguments.photos, arguments.model)
