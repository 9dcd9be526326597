"""Turns an attribute's values into the prompts that the text encoder reads.

The encoder understands neither "yes" nor "no dog", so such values are worked out here.
"""

import re
from dataclasses import dataclass, field

from organizer.settings.schema import UNSORTED
from organizer.settings.values import fold
from organizer.settings.vocabulary import TEMPLATES, Vocabulary, built_in

ADDED_CONFIDENCE = 0.4
"""A value that is added to built-in ones takes photos from them, so it must be surer than other typed values."""

YES = re.compile("yes|y|true|with|present|ja|oui|s[iíì]|sim|tak|kyllä|ano|да|是|はい|예")
THE_REST = re.compile(
    "no|n|false|without|absent|nein|non|não|nee|nej|nei|nie|ei|ne|нет|否|不是|いいえ|아니요"
    "|none|neither|others?|(the )?rest|(everything|something) else|misc"
    "|andere|sonstiges?|autres?|otr[oa]s?|altro|outr[oa]s?|其他|その他"
)
NEGATION = re.compile(
    "(no|not|non|without|kein|keine|ohne|nicht|sans|pas de|pas|sin|senza|sem|geen|zonder|niet|без|не) (an? )?(?=.)"
)
FILLER = re.compile("(with|has|have|is|is it|is there|are there|contains|shows|mit|avec|con|com|met) (an? |any )?(?=.)")


@dataclass
class Group:
    """Values that the hypernetwork reads together, so that it can tell each from the others."""

    name: str
    prompts: list[list[str]]
    """For each value, the prompts whose vectors are averaged."""
    named: list[str]
    """Each value beside the attribute's name, which tells the fruit orange from the colour."""
    otherwise: list[str] = field(default_factory=list)
    optional: bool = True
    colors: list[str] = field(default_factory=list)
    """The values, if they are the basic colour names."""

    def texts(self) -> list[str]:
        return [self.name, *(prompt for each in self.prompts for prompt in each), *self.named, *self.otherwise]


@dataclass
class Value:
    name: str
    row: int
    """Its place among the values of all the groups."""
    threshold: float
    is_negated: bool = False
    is_bare: bool = False
    """Whether all that is known of it is the word that the user typed, which may say nothing about photos."""
    is_added: bool = False
    """Whether the user put it among values that are mostly built in."""


@dataclass
class Prompts:
    groups: list[Group]
    values: list[Value]
    rest: str = UNSORTED
    """The album of the photos that fit no value, such as "no" or "other"."""

    def texts(self) -> list[str]:
        return [text for group in self.groups for text in group.texts()]


def of(vocabulary: Vocabulary) -> Prompts:
    """Built-in values are always read among all of their kind, as in pretraining.

    New ones form a second group. A few among built-in values are each read alone, or two would pass for opposites.
    """
    base = built_in().get(vocabulary.based_on)
    known = list(base.values.values()) if base else []
    result = Prompts([_built_in_group(base)] if base else [], [])
    is_whole = base is not None and all(each in vocabulary.values.values() for each in known)
    # Where values were dropped, a photo's best remaining value may fit it poorly.
    known_threshold = max(base.confidence, 0 if is_whole else vocabulary.confidence) if base else 0
    templates = list(dict.fromkeys([*TEMPLATES, *(base.templates if base and base.shares_templates else ())]))
    is_mixed = 2 * sum(each in known for each in vocabulary.values.values()) > len(vocabulary.values)
    new: list[Group] = []
    for name, descriptions in vocabulary.values.items():
        if descriptions in known:
            result.values.append(Value(name, known.index(descriptions), known_threshold))
        elif not descriptions and result.rest == UNSORTED and _means_the_rest(name, vocabulary):
            result.rest = name
        else:
            words, is_negated = (fold(name), False) if descriptions else _meaning(name, vocabulary.name)
            row = len(known) + sum(len(group.prompts) for group in new)
            threshold = ADDED_CONFIDENCE if is_mixed else vocabulary.confidence
            if is_negated:  # "No dog" begins where "dog" would end.
                threshold = 1 - threshold
            result.values.append(Value(name, row, threshold, is_negated, not descriptions, is_mixed))
            if is_mixed or not new:
                new.append(Group(f"{_meaning('yes', vocabulary.name)[0]}.", [], []))
            new[-1].prompts.append(_fill(descriptions or [words], templates))
            new[-1].named.append(_named(words, vocabulary.name))
    result.groups += new
    return result


def of_built_in() -> list[Group]:
    return [_built_in_group(vocabulary) for vocabulary in built_in().values()]


def built_in_texts() -> list[str]:
    return [text for group in of_built_in() for text in group.texts()]


def _built_in_group(vocabulary: Vocabulary) -> Group:
    prompts = [_fill(descriptions, vocabulary.templates) for descriptions in vocabulary.values.values()]
    named = [_named(value, vocabulary.name) for value in vocabulary.values]
    colors = list(vocabulary.values) if vocabulary.name == "color" else []
    return Group(f"{vocabulary.name}.", prompts, named, vocabulary.otherwise, vocabulary.optional, colors)


def _fill(descriptions: list[str], templates: list[str]) -> list[str]:
    """A description that ends in a full stop is a whole prompt."""
    filled = ([each] if each.endswith(".") else [t.replace("{}", each) for t in templates] for each in descriptions)
    return [prompt for prompts in filled for prompt in prompts]


def _named(words: str, attribute: str) -> str:
    return f"{words}." if words == _meaning(attribute, attribute)[0] else f"{words} {_plain(attribute)}."


def _plain(words: str) -> str:
    """The words without what only makes them a question, so that "Has a dog?" is read as "dog"."""
    return FILLER.sub("", folded, 1) if FILLER.match(folded := fold(words).strip("?¿ ") or words) else folded


def _meaning(value: str, attribute: str) -> tuple[str, bool]:
    """What to look for in a photo, and whether the value stands for its absence."""
    words = _plain(attribute if YES.fullmatch(fold(value)) else value)
    negation = NEGATION.match(words)
    return (words[negation.end() :], True) if negation else (words, False)


def _means_the_rest(value: str, vocabulary: Vocabulary) -> bool:
    """As do "no" beside "yes", "other" beside anything, and "no dog" beside "dogs"."""
    others = [_meaning(other, vocabulary.name) for other in vocabulary.values if other != value]
    if THE_REST.fullmatch(fold(value)):
        return bool(others)
    words, is_negated = _meaning(value, vocabulary.name)
    return is_negated and any(not negated and each.rstrip("s") == words.rstrip("s") for each, negated in others)
