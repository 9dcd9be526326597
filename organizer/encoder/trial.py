"""Tries the int8 encoder against fp32 on the user's own photos, before it is trusted with any.

Drawn test pictures will not do: a recipe can pass on those and still fail on photos.
"""

import logging
from contextlib import suppress

import msgspec
import numpy as np

from organizer.encoder import probes
from organizer.encoder.cpu import open_session
from organizer.encoder.spec import Spec
from organizer.encoder.worker import model_input
from organizer.library import pictures
from organizer.library.formats import Unreadable
from organizer.system import files
from organizer.system.locks import exclusive

log = logging.getLogger(__name__)

FEWEST_PHOTOS = 4


def decide(spec: Spec, paths: list[str]) -> None:
    inputs = []
    for path in paths:
        with suppress(Unreadable):
            inputs.append(np.asarray(model_input(spec, pictures.read(path, max(spec.size)).cover)))
    if len(inputs) < FEWEST_PHOTOS:
        return
    rounded, exact = (
        open_session(spec.folder / f"image-{precision}.onnx").run(None, {"input": np.stack(inputs)})[0]
        for precision in ("int8", "fp32")
    )
    precision = "int8" if probes.is_faithful(rounded, exact) else "fp32"
    cosine = probes.agreement(rounded, exact).mean()
    log.info("On your photos, int8 agrees with fp32 at cosine %.4f. Using %s.", cosine, precision)
    with exclusive(spec.folder.parent, "preparing"):
        decided = msgspec.structs.replace(spec, cpu_precision=precision, awaits_trial=False)
        files.save(spec.folder / "spec.json", msgspec.json.encode(decided))
