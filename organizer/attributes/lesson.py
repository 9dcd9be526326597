"""What training is given for one attribute, and what it returns."""

from dataclasses import dataclass

from organizer.attributes.meanings import Meaning
from organizer.attributes.transform import Transform
from organizer.system.arrays import Floats, Ints, Mask


@dataclass
class Lesson:
    meaning: Meaning
    fits: Mask
    """(N,): the photos to which the attribute applies."""
    labels: Ints
    """(N,): the index of each photo's value, or `targets.UNKNOWN`."""


@dataclass
class Learned:
    transform: Transform
    starts: Floats
    """(K, R): where each value lies in the transformed space, and so where its cluster starts."""
    sharpness: float
    """Turns cosines to the clusters into logits."""


def learn(photos: Floats, lessons: list[Lesson], device: str) -> tuple[dict[str, Floats], list[Learned]]:
    """`training.train` under a name that can be handed to another process without loading torch in this one."""
    from organizer.attributes.training import train

    return train(photos, lessons, device)
