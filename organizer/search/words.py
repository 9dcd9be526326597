"""How well photos show what some words say, and the cut-off between those that do and those that do not.

A plain cosine ranks fairly, but no one threshold on it suits both "person" and "hummingbird". So the words are taken
for an attribute with one value, and the hypernetwork writes a calibrated transform for it.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from organizer.attributes import conditioning, prompts
from organizer.attributes.classifier import Classifier
from organizer.attributes.hypernetwork import Hypernetwork
from organizer.attributes.transform import Transform
from organizer.library.features import PIXEL_COLUMNS
from organizer.settings.vocabulary import Vocabulary, built_in
from organizer.system.arrays import Floats, Mask, unit

EVERYDAY = ("location", "object", "subject", "action")
"""The values of these attributes stand for all that a photo could show instead."""
GIBBERISH = [
    *("qwrtp", "jjjjjjj", "fghjkl vbnm", "kxqv wzpt rrgh", "blarg", "snorf glib wumple", "of to it", "83920 1174"),
    *("mivatoku", "dorpelan", "sabuzi keno", "trellomik", "vunasepi", "olkabri", "pefugoran", "zindo malup"),
]
HELD_KEY = re.compile(r"([a-z])\1{3}", re.IGNORECASE)
COSINE_WEIGHT = 20
"""The say of the plain cosine, which matters for words that are unlike any that the network has met."""

# All these are log-odds, or shares of them.
FITS_FROM = 0.0
SHARE_OF_BEST, SHARE_OF_BEST_FOR_PHRASE = 0.15, 0.28
"""Where some photos fit very well, those that barely do are mostly wrong. A phrase's may show only half of it."""
BEST_FROM = 0.6
SUSPICION, SUSPECT_FROM = 510, 0.0047
"""For words that lie nearer to gibberish than to everyday things, the best photo must fit better still."""


@dataclass
class Words:
    text: str
    vector: Floats
    """(D,), of unit length."""
    transform: Transform
    leaning: float
    """How much nearer the words lie to gibberish than to everyday things."""

    @classmethod
    def of(cls, text: str, network: Hypernetwork, vectors: Mapping[str, Floats]) -> "Words":
        """`vectors` has those of `texts_for(text)` and of `background_texts()`."""
        asked = _prompts(text)
        vector, everyday, gibberish = (
            np.concatenate([conditioning.value_vectors(group, vectors) for group in groups]).mean(0)
            for groups in (asked.groups, _everyday_groups(), _gibberish_groups())
        )
        transform = Classifier.generate(network, asked, vectors, trained=["yes"]).transform
        transform.shift(0, transform.signs[0] * COSINE_WEIGHT * np.pad(vector - everyday, (0, PIXEL_COLUMNS + 1)))
        return cls(text, vector, transform, float(vector @ (unit(gibberish) - unit(everyday))))

    def fit(self, photos: Floats) -> Floats:
        """The log-odds (N,) that each of the features (N, F) shows the words."""
        return self.transform.globally(photos).fit[:, 0]

    def matches(self, fits: Floats) -> Mask:
        """`fits` are those of the whole library, so that a filter does not move the cut-off."""
        needed = BEST_FROM + SUSPICION * max(0, self.leaning - SUSPECT_FROM)
        if HELD_KEY.search(self.text) or fits.max(initial=-np.inf) < needed:
            return np.zeros(len(fits), bool)
        best = np.quantile(fits[fits > FITS_FROM], 0.9)
        is_match: Mask = fits > best * (SHARE_OF_BEST_FOR_PHRASE if " " in self.text else SHARE_OF_BEST)
        return is_match


def texts_for(text: str) -> list[str]:
    return _prompts(text).texts()


def background_texts() -> list[str]:
    return [text for group in (*_everyday_groups(), *_gibberish_groups()) for text in group.texts()]


def _prompts(text: str) -> prompts.Prompts:
    return prompts.of(Vocabulary([text], {"yes": []}))


def _gibberish_groups() -> list[prompts.Group]:
    return [_prompts(text).groups[0] for text in GIBBERISH]


def _everyday_groups() -> list[prompts.Group]:
    return [prompts.of(built_in()[name]).groups[0] for name in EVERYDAY]
