"""Token merging, by which the default model does about half of its arithmetic.

The model sees a picture as 196 tokens, one for each patch, and a sky or a wall fills many that say the same. After
a block's attention, the tokens that matter least are averaged into their nearest neighbours. Each token has a size,
the number of patches that it stands for, and draws as much attention as they would have. This follows Bolya et al.,
"Token Merging: Your ViT But Faster", with Ward's cost in place of their cosine.

The model was not trained for this, so a small patch to its weights brings its vectors back towards those of the
whole model. `pretraining/distillation.py` learns the patch. `reference.py` runs all this in torch, and `towers.py`
writes it for ONNX Runtime.
"""

import safetensors.numpy

from organizer.settings.load import MODELS
from organizer.system.arrays import Floats
from organizer.system.files import bundled

MODEL = MODELS["balanced"]
"""The one model that has a patch."""
TOKENS = (196, 170, 146, 124, 104, 88, 76, 66, 58, 52, 48, 44)
"""How many are left after each block."""
PATCH = "weights/merging.safetensors"
"""Catalogs hold vectors that were made with these two. Any others must come beside them, as a further choice."""


def weight_changes() -> dict[str, Floats]:
    """What to add to each matrix of the image tower. The file holds each as two thin factors."""
    factors = {name: array.astype("float32") for name, array in safetensors.numpy.load_file(bundled(PATCH)).items()}
    layers = (name.removesuffix(".up") for name in factors if name.endswith(".up"))
    return {f"{layer}.weight": factors[f"{layer}.up"] @ factors[f"{layer}.down"] for layer in layers}
