"""Makes a transform follow the user's corrections at once, with no training of the network.

A value whose word does not describe its examples is defined by them: by likeness to their mean. Then each value that
a correction contradicts gets one more row, fitted by logistic regression and added to its own.
"""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from organizer.attributes.classifier import NEVER, Classifier
from organizer.attributes.conditioning import SCENE
from organizer.system.arrays import Floats, Ints, Mask, sigmoid

MAX_EXAMPLES = 120
"""For each album, the latest that count. Training learns from all of them."""
UNDESCRIBED_BELOW, FEWEST_TO_REDEFINE = -2.5, 3
"""A word does not describe its examples if it typically gives them such log-odds, and there are at least so many."""
DESCRIBED_ABOVE = 0.5
"""And a made-up name is trusted if it typically gives them these."""
EDGE, STEEPNESS = 0.74, 12.0
"""An album defined by examples ends this far along the way from an ordinary photo to a typical example."""
USUAL_LIKENESS = 0.45
"""Between two photos of one album. It stands in where there are too few examples to measure it."""
SETTLED_ABOVE = 3.0
"""An example that its value already fits, or misses, by these log-odds has nothing to teach."""
FREEDOM = 3.0
"""The most that one example may change the log-odds of a photo just like it, unless its album is plainly wrong."""
DOUBTING, CONDEMNING = 7, 13
"""With so many rejections an album begins to be taken for wrong as a whole, and with so many it fully is."""
MAX_STRENGTH = 20
TRUSTED_DEPTH, DEPTH_GAIN, MOST_CLEARED = 0.4, 2.2, 0.85
"""Depth is the share of an album that is less sure than its rejected photos. It is 0.5 if they are typical of it."""
FILED_ABOVE = -0.6
"""The log-odds at which a photo is filed, roughly."""
BIAS_SHARE = 0.07
LIBRARY_WEIGHT, MEMBER_WEIGHT = 50.0, 0.1
"""How many examples the library's wish to stay as it is counts for, and the part of that which an album's own get."""
NEWTON_STEPS = 25


def latest(albums: Mapping[int, int]) -> list[int]:
    """Of the photos that were filed under each album, in that order, those that `teach` can use."""
    by_album = defaultdict(list)
    for photo, album in albums.items():
        by_album[album].append(photo)
    return [photo for photos in by_album.values() for photo in photos[-MAX_EXAMPLES:]]


def doubt_name(classifier: Classifier, name: str, examples: Floats) -> None:
    """For an album that the user has made up. Call it before `teach`.

    "Giraffes" says what belongs there and "Favourites" does not, so a name counts only if its examples bear it out.
    Otherwise the album is defined by them alone.
    """
    value = classifier.values.index(name)
    classifier.bare.append(name)
    if len(examples) < FEWEST_TO_REDEFINE or np.median(classifier.score(examples).fit[:, value]) < DESCRIBED_ABOVE:
        classifier.transform.detectors[value], classifier.transform.texts[value] = 0, 0
        classifier.transform.detectors[value, :, -1] = NEVER
        classifier.waiting.append(name)


def teach(classifier: Classifier, examples: Floats, albums: Ints, library: Floats) -> None:
    """Change the classifier so that it files photos like `examples` (N, F), oldest first, under `albums`.

    `library` is a sample of the other photos, which should stay where they are unless they resemble an example.
    """
    photos, count, reference = np.vstack([examples, library]), len(examples), classifier.reference
    standard = reference.standardise(photos)
    # Examples are measured against this library's ordinary photo, so what all of its photos share counts for nothing.
    centre = standard[count:, :-1].sum(0) / (len(library) + 30)
    directions = (standard[:count, :-1] - centre) @ reference.metric
    likeness_rows = np.column_stack([directions, -directions @ centre])
    likeness = standard @ likeness_rows.T

    fit = classifier.score(examples).fit
    for value, name in enumerate(classifier.values):
        members = np.flatnonzero(albums == value)
        is_misnamed = len(members) >= FEWEST_TO_REDEFINE and np.median(fit[members, value]) < UNDESCRIBED_BELOW
        if len(members) and (name in classifier.waiting or (name in classifier.bare and is_misnamed)):
            row = _prototype(likeness_rows[members], likeness[np.ix_(members, members)])
            classifier.transform.detectors[value, SCENE] = reference.for_raw_features(row)
            classifier.transform.texts[value] = 0
            classifier.waiting = [each for each in classifier.waiting if each != name]
            classifier.by_example.append(name)

    fit = classifier.score(photos).fit
    # A photo that was moved to "Oma" was still taken in the garden, and is no sign that the garden album is wrong.
    is_objection = ~np.isin(albums, [classifier.values.index(name) for name in classifier.by_example])
    for value, name in enumerate(classifier.values):
        margins = np.where(albums == value, 1, -1) * fit[:count, value]
        told = np.flatnonzero(margins < SETTLED_ABOVE)[-MAX_EXAMPLES:]
        if len(told) and name not in classifier.waiting:
            kernel = likeness[:, told] + BIAS_SHARE
            amounts = FREEDOM * _regress(FREEDOM * kernel, fit[:, value], told, albums == value)
            is_rejected = (is_objection & (albums != value) & (fit[:count, value] > FILED_ABOVE))[told]
            effects = kernel[told] @ amounts - kernel[told].diagonal() * amounts
            rejected, is_trusted = fit[told, value][is_rejected], name not in classifier.bare
            amounts *= _strength(rejected, effects[is_rejected], fit[count:, value], is_trusted=is_trusted)
            row = amounts @ likeness_rows[told]
            row[-1] += BIAS_SHARE * amounts.sum()
            classifier.transform.shift(value, reference.for_raw_features(row))


def _strength(rejected: Floats, effects: Floats, library: Floats, *, is_trusted: bool) -> float:
    """What to multiply a value's new row by. A trusted value is one that was pretrained or described.

    Rejections from an album's doubtful fringe say that the rest is right. Many from its heart say that it is wrong,
    and then the row is made strong enough to have cleared most of them. `rejected` and `library` are log-odds, and
    `effects` are the row's on the rejected photos, each without that photo's own share in it.
    """
    if len(rejected) <= DOUBTING or not len(album := library[library > FILED_ABOVE]):
        return 1
    depth = np.mean(rejected[:, None] > album)
    if is_trusted and depth < TRUSTED_DEPTH:
        return 1
    needed = np.quantile((rejected - FILED_ABOVE) / (-effects).clip(1e-3), min(DEPTH_GAIN * depth, MOST_CLEARED))
    conviction = min(1, (len(rejected) - DOUBTING) / (CONDEMNING - DOUBTING))
    return float(np.clip(needed, 1, MAX_STRENGTH) ** conviction)


def _prototype(rows: Floats, likeness: Floats) -> Floats:
    """The row that scores likeness to the examples' mean. `likeness` (N, N) is theirs to each other."""
    own, pairs = likeness.diagonal(), len(rows) * (len(rows) - 1)
    # Each example is scored without itself, or every album would look tighter than it is.
    typical = (likeness.sum() - own.sum() + 4 * USUAL_LIKENESS * own.mean()) / (pairs + 4)
    row: Floats = STEEPNESS * rows.mean(0) / max(typical, 0.05 * own.mean(), 1e-6)
    row[-1] -= STEEPNESS * EDGE
    return row


def _regress(kernel: Floats, start: Floats, told: Ints, is_member: Mask) -> Floats:
    """Kernel logistic regression by Newton's method, from the log-odds `start`. Returns each told example's amount.

    `kernel` has a column for each of those, and a row for every example and then every library photo.
    """
    stays = sigmoid(start[len(is_member) :])
    wanted = np.concatenate([is_member.astype(float), stays])
    library_weights = LIBRARY_WEIGHT / max(len(stays), 200) * np.where(stays > 0.3, MEMBER_WEIGHT, 1)
    weights = np.concatenate([np.ones(len(is_member)), library_weights])
    kernel = kernel.astype(np.float64)
    prior = kernel[told] + 1e-3 * np.eye(len(told))
    amounts = np.zeros(len(told))

    def loss(trial: Floats) -> float:
        logits = start + kernel @ trial
        return float(weights @ (np.logaddexp(0, logits) - wanted * logits) + trial @ prior @ trial / 2)

    for _ in range(NEWTON_STEPS):
        chances = sigmoid(start + kernel @ amounts)
        gradient = kernel.T @ (weights * (chances - wanted)) + prior @ amounts
        step = np.linalg.solve(kernel.T * (weights * chances * (1 - chances)) @ kernel + prior, gradient)
        if gradient @ step < 1e-3:
            break
        before = loss(amounts)
        amounts = next((each for each in (amounts - step / 2**n for n in range(20)) if loss(each) < before), amounts)
    return amounts
