"""Trains the hypernetwork on all attributes together. Run it in a process of its own: it loads torch."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from organizer.attributes import losses, targets
from organizer.attributes.hypernetwork import Factors, Hypernetwork
from organizer.attributes.lesson import Learned, Lesson
from organizer.attributes.transform import Transform
from organizer.system.arrays import Floats, softmax, unit
from organizer.system.terminal import progress

STEPS = 120
BATCH, IMAGINED_BATCH = 224, 32
IMAGINED = 512
LEARNING_RATE = 4e-3
MIN_RANK = 48
CLARITY = 3
"""Photos count by their likeliest value's probability to this power."""


class _Recipe(NamedTuple):
    pace: float
    """The share of `LEARNING_RATE`."""
    gain: float
    """The length of the starting map's columns. Longer ones take longer to change."""
    noise: float
    temperature: float
    text_weight: float


# Provisional labels have errors, which a close fit would copy. An attribute's recipe lies between
# these two, by the share of its photos that have labels.
UNLABELLED = _Recipe(pace=0.3, gain=5, noise=0.02, temperature=0.06, text_weight=1)
LABELLED = _Recipe(pace=1, gain=2, noise=0.012, temperature=0.04, text_weight=0.1)


@dataclass
class _Course:
    """One attribute's material, on the training device."""

    recipe: _Recipe
    wordings: Tensor
    texts: Tensor
    rows: Tensor
    targets: Tensor
    imagined: Tensor
    imagined_targets: Tensor


def train(photos: Floats, lessons: list[Lesson], device: str) -> tuple[dict[str, Floats], list[Learned]]:
    """The network's weights, and what it yields for each lesson."""
    torch.manual_seed(0)
    library = targets.Library(photos)
    courses = [_course(library, lesson, device) for lesson in lessons]
    vectors = torch.from_numpy(photos).to(device)
    mean = vectors.mean(0)
    rank = max(MIN_RANK, *(len(lesson.meaning.values) for lesson in lessons))
    network = Hypernetwork(photos.shape[1], rank, len(lessons))
    pairs = zip(lessons, courses, strict=True)
    starts = [_text_projection(each.meaning.values, photos.mean(0), rank, c.recipe.gain) for each, c in pairs]
    network.start_at([course.wordings.cpu() for course in courses], starts, [course.recipe.pace for course in courses])
    network.to(device)
    _descend(network, courses, vectors, mean)
    with torch.no_grad():
        factors = network(torch.stack([course.wordings[0] for course in courses]))
    learned = [_conclude(course, each, photos) for course, each in zip(courses, factors, strict=True)]
    weights = network.state_dict() | {"library_mean": mean}
    return {name: tensor.cpu().numpy() for name, tensor in weights.items()}, learned


def _course(library: targets.Library, lesson: Lesson, device: str) -> _Course:
    texts = lesson.meaning.values
    fits = lesson.fits | (lesson.labels != targets.UNKNOWN)
    estimated = targets.estimate(library, texts, fits, lesson.labels)
    rows = np.flatnonzero(fits)
    imagined = targets.imagine(library.photos, texts, estimated, IMAGINED)
    arrays = (lesson.meaning.wordings, unit(texts - texts.mean(0)), rows, estimated[rows], *imagined)
    share = float((lesson.labels != targets.UNKNOWN).sum() / max(len(rows), 1))
    recipe = _Recipe(*(free + share * (told - free) for free, told in zip(UNLABELLED, LABELLED, strict=True)))
    return _Course(recipe, *(torch.from_numpy(array).to(device) for array in arrays))


def _text_projection(texts: Floats, mean: Floats, rank: int, gain: float) -> Factors:
    """The map under which a centred photo's cosines to the centred texts keep its text scores' order."""
    centred = texts - texts.mean(0)
    down = np.zeros((texts.shape[1], rank), np.float32)
    up = np.random.default_rng(0).normal(0, texts.shape[1] ** -0.5, down.T.shape).astype(np.float32)
    down[:, : len(texts)] = gain * centred.T / max(float(np.linalg.norm(centred, axis=1).mean()), 1e-6)
    up[: len(texts)] = np.linalg.pinv(unit(centred), rtol=1e-3).T
    return torch.from_numpy(down), torch.from_numpy(up), torch.from_numpy(mean @ down @ up)


def _descend(network: Hypernetwork, courses: list[_Course], vectors: Tensor, mean: Tensor) -> None:
    trunk = [*network.first.parameters(), *network.second.parameters()]
    groups = [{"params": network.third.parameters()}, {"params": trunk, "lr": LEARNING_RATE / 1000}]
    optimizer = torch.optim.AdamW(groups, LEARNING_RATE, fused=True)  # type: ignore[arg-type]
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, STEPS)
    with progress("Training", STEPS) as report:
        for step in range(STEPS):
            noise = torch.randn(BATCH + IMAGINED_BATCH, len(mean), device=mean.device)
            wordings = torch.stack([course.wordings[step % len(course.wordings)] for course in courses])
            terms = []
            for course, (down, up, bias) in zip(courses, network(wordings), strict=True):
                (photos, wanted), recipe = _batch(course, vectors), course.recipe
                transformed = normalize((photos - mean + recipe.noise * noise[: len(photos)]) @ down @ up + bias)
                terms.append(
                    losses.total(transformed, photos, course.texts, wanted, recipe.temperature, recipe.text_weight)
                )
            optimizer.zero_grad()
            torch.stack(terms).sum().backward()
            optimizer.step()
            schedule.step()
            report(step + 1, STEPS)


def _batch(course: _Course, vectors: Tensor) -> tuple[Tensor, Tensor]:
    # Photos with a clear value show best what sets the values apart.
    clarity = course.targets.max(1).values ** CLARITY
    real = (torch.rand_like(clarity).log() / clarity).argsort(descending=True)[:BATCH]
    made = torch.randint(IMAGINED, (IMAGINED_BATCH,), device=vectors.device)
    photos = torch.cat([vectors[course.rows[real]], course.imagined[made]])
    return photos, torch.cat([course.targets[real], course.imagined_targets[made]])


def _conclude(course: _Course, factors: Factors, photos: Floats) -> Learned:
    """Place each value in the transformed space, and find how cosines to those places read as odds."""
    down, up, bias = (factor.cpu().numpy() for factor in factors)
    transform = Transform.from_factors(down, up, bias - photos.mean(0) @ down @ up)
    real = transform.globally(photos[course.rows.cpu().numpy()])
    points = np.vstack([real, transform.globally(course.imagined.cpu().numpy())])
    wanted = torch.cat([course.targets, course.imagined_targets]).cpu().numpy()
    weights = np.where(np.arange(len(points)) < len(real), 1, IMAGINED_BATCH / IMAGINED)[:, None]
    typical = unit((weights * wanted ** (2 * CLARITY)).T @ points)
    starts = unit(typical + course.texts.cpu().numpy() @ transform.basis.T)
    cosines = points @ starts.T

    def surprise(sharpness: float) -> float:
        return float(-(weights * wanted * np.log(softmax(sharpness * cosines) + 1e-9)).sum())

    return Learned(transform, starts.astype(np.float32), float(min(np.geomspace(2, 400, 40), key=surprise)))
