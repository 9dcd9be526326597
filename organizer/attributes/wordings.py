"""Works out which attribute some words describe, such as location for "where it was taken"."""

import difflib
import re
from collections.abc import Callable, Mapping

import numpy as np
import yaml

from organizer.settings.values import fold
from organizer.settings.vocabulary import RESERVED, Attributes, built_in
from organizer.system.arrays import Floats, unit
from organizer.system.errors import UsageError, unknown
from organizer.system.files import bundled

MISSPELT_ABOVE = 0.8
LEAST_COSINE, LEAST_LEAD = 0.4, 0.04
MAX_LENGTH = 200
REFUSED = ""
LISTING = re.compile(r"\b(and|or)\b|[,+&]")
OPPOSITE = re.compile(r"\b(not|no|different|another|other|unlike|except|without)\b")


def examples() -> dict[str, str]:
    """Each known description, and the attribute that it stands for, or `REFUSED`."""
    listed = yaml.load(bundled("config/wordings.yaml").read_bytes(), yaml.CSafeLoader)
    described = {words: name for name, each in listed["attributes"].items() for words in (name, *each)}
    names = {words: name for name, vocabulary in built_in().items() for words in vocabulary.wordings}
    return {fold(words): name for words, name in (dict.fromkeys(listed["none"], REFUSED) | described | names).items()}


def interpret(
    wording: str,
    attributes: Attributes,
    encode: Callable[[str], Floats],
    encode_known: Callable[[list[str]], Mapping[str, Floats]],
) -> str:
    """The attribute's name. Raises `UsageError` for a typing error, and for words that fit no attribute clearly."""
    # "Where the camera is" and "the people in it" do not mean the attributes that have those words for names.
    names = (name for name in attributes.names if name in RESERVED or name in attributes.vocabularies)
    words, known = fold(wording).strip("?"), examples() | {fold(name): name for name in names}
    name = known.get(words, known.get(f"the {words}"))
    if name is None and words and len(words) <= MAX_LENGTH:
        if len(mentioned := _mentioned(words, known)) > 1 and LISTING.search(words):
            raise UsageError(f"'{wording}' names {' and '.join(sorted(mentioned))}. Give each an --attr of its own.")
        if mentioned and OPPOSITE.search(words):
            raise UsageError(f"For photos that differ in an attribute, write --attr '{min(mentioned)}:-1'.")
        is_misspelt = difflib.get_close_matches(words, list(map(fold, attributes.names)), 1, MISSPELT_ABOVE)
        if len(mentioned) == 1:
            name = mentioned.pop()
        elif not is_misspelt:
            name = _nearest(words, known, encode, encode_known)
    if found := name and attributes.find(name):
        return found
    raise unknown("attribute", wording, attributes.names)


def _mentioned(words: str, known: dict[str, str]) -> set[str]:
    """The attributes that are named in the words, as in "similar lighting"."""
    found = [each for each in known if re.search(rf"\b{re.escape(each)}s?\b", words)]
    return {known[each] for each in found if not any(each in other != each for other in found)} - {REFUSED}


def _nearest(
    words: str,
    known: dict[str, str],
    encode: Callable[[str], Floats],
    encode_known: Callable[[list[str]], Mapping[str, Floats]],
) -> str | None:
    vectors = encode_known(list(known))
    texts = np.stack([vectors[each] for each in known])
    centre, names = texts.mean(0), np.array(list(known.values()))
    cosines = unit(texts - centre) @ unit(encode(words) - centre)
    best = names[cosines.argmax()]
    is_clear = cosines.max() >= max(LEAST_COSINE, cosines[names != best].max() + LEAST_LEAD)
    return str(best) if is_clear else None
