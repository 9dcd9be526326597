"""Rebuilds the shipped weights from labelled folders."""

import argparse
from pathlib import Path

import platformdirs
import safetensors.numpy

from organizer.attributes import prompts, weights, wordings
from organizer.encoder import merging
from organizer.library.features import VECTOR
from organizer.search.words import background_texts
from organizer.system import files
from organizer.system.errors import EXPECTED, describe
from organizer.system.processes import call
from organizer.system.terminal import start_logging
from pretraining import build, corpus, embedding

UNSEEN = (*corpus.TEST_SOURCES, "action")


def main() -> None:
    parser = argparse.ArgumentParser("python -m pretraining", description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder with a labels.csv, or with folders that each have one")
    parser.add_argument("--models", nargs="+", choices=weights.PRETRAINED, default=weights.PRETRAINED)
    parser.add_argument("--output", type=Path, default=files.bundled("weights"), help="default: weights/")
    scratch = platformdirs.user_cache_path("organizer") / "pretraining"
    parser.add_argument("--scratch", type=Path, default=scratch, help="keeps the photos' vectors between runs")
    parser.add_argument("--merging", action="store_true", help="also learn the patch for token merging again")
    given = parser.parse_args()

    start_logging()
    photos = corpus.read(given.photos.resolve())
    photos += corpus.altered(photos, given.scratch / "altered")
    given.output.mkdir(parents=True, exist_ok=True)
    for model in given.models:
        network = build.build(*embedding.of_photos(photos, model, given.scratch), model)
        texts = embedding.of_texts(model, [*prompts.built_in_texts(), *background_texts(), *wordings.examples()])
        files.save(path := given.output / f"{model}.safetensors", weights.encode(network, texts, {}))
        print(f"Wrote {path}")
    if given.merging:
        # The sources that accuracy is measured on stay out, so that the shipped patch itself can be measured.
        learned, features = embedding.of_photos(
            [p for p in photos if p.source not in UNSEEN], "balanced", given.scratch
        )
        patch = call("pretraining.distillation:train", [photo.path for photo in learned], features[:, VECTOR].copy())
        files.save(path := given.output / Path(merging.PATCH).name, safetensors.numpy.save(patch))
        print(f"Wrote {path}")
    if any(photo.labels("look") for photo in photos):
        treatments = call("pretraining.treatments:train", photos)
        files.save(path := given.output / "treatments.safetensors", safetensors.numpy.save(treatments))
        print(f"Wrote {path}")


if __name__ == "__main__":
    try:
        main()
    except EXPECTED as error:
        raise SystemExit(describe(error)) from None
