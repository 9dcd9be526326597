"""The attributes that can be named, and the words that describe each one's values."""

import difflib
import functools
import hashlib
import math
from collections.abc import Iterable, Mapping

import msgspec
import yaml

from organizer.settings.schema import UNSORTED, AttributeSettings, Settings
from organizer.settings.values import fold
from organizer.system.errors import UsageError, suggestion, unknown
from organizer.system.files import bundled

RESERVED = ("place", "country", "year", "month")
RECORDED = (*RESERVED, "event", "people", "keyword", "rating", "camera", "lens")
"""Attributes that are read from the files. A user who gives one of the later ones values has their own in its place."""
RECORDED_SYNONYMS = {"city": "place", "town": "place", "trip": "event", "person": "people", "tag": "keyword"}
RECORDED_SYNONYMS |= {"star": "rating", "lenses": "lens", "countries": "country"}
TEMPLATES = ["a photo of {}.", "{}."]
CONFIDENCE, TYPED_CONFIDENCE = 0.35, 0.3
SWITCH_WORDS = ("yes", "true", "on", "no", "false", "off")
MAY_BE_YES_OR_NO = ("sport", "people", "camera")
"""After any other built-in name, a switch is a mistake. `sport: [yes]` means "any sport"."""
KEPT_AS_TYPED = ("look", "season", "sport", "time of day")
"""Catalogs from before these were built in hold albums and corrections under users' own spellings, such as `Sports`."""


class Vocabulary(msgspec.Struct, forbid_unknown_fields=True):
    """An attribute that the model judges. `config/vocabularies` holds the built-in ones."""

    wordings: list[str]
    """Its name, then the other names that it answers to."""
    values: dict[str, list[str]]
    """Each value's descriptions. One that ends in a full stop is a whole prompt; others fill `templates`."""
    templates: list[str] = msgspec.field(default_factory=lambda: TEMPLATES)
    shares_templates: bool = False
    """Whether users' own values fill them too. Most would not fit, as "day" does not fit "a photo taken {}"."""
    otherwise: list[str] = []
    """Prompts for photos to which the attribute does not apply."""
    optional: bool = True
    """Whether many photos have none of the values. Only models without pretrained weights need to be told."""
    confidence: float = CONFIDENCE
    """The confidence at which a photo is filed. The built-in ones are tuned for the shipped weights."""
    based_on: str = ""
    """The built-in attribute that it is, or whose values it replaces or extends."""

    @property
    def name(self) -> str:
        return self.wordings[0]

    def digest(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self)).hexdigest()[:16]


@functools.cache
def built_in() -> dict[str, Vocabulary]:
    vocabularies = {}
    for path in sorted(bundled("config/vocabularies").glob("*.yaml")):
        fields = yaml.load(path.read_bytes(), yaml.CSafeLoader)
        if isinstance(fields["values"], list):
            fields["values"] = {value: [value] for value in fields["values"]}
        vocabulary = msgspec.convert(fields | {"based_on": fields["wordings"][0]}, Vocabulary)
        vocabularies[vocabulary.name] = vocabulary
    return vocabularies


def _spellings(vocabularies: Iterable[Vocabulary]) -> dict[str, str]:
    wordings = {fold(wording): each.name for each in vocabularies for wording in each.wordings}
    wordings = {name: name for name in RECORDED} | RECORDED_SYNONYMS | wordings
    return {f"{wording}s": name for wording, name in wordings.items()} | wordings


def standardise(attributes: dict[str, AttributeSettings]) -> dict[str, AttributeSettings]:
    """Check the configured attributes, and give the built-in ones their standard names."""
    spellings = _spellings(built_in().values())
    standard: dict[str, AttributeSettings] = {}
    for given, attribute in attributes.items():
        name = spellings.get(fold(given))
        switch = fold(" ".join(attribute.values))
        if name and name not in MAY_BE_YES_OR_NO and _is_respelling(given, name) and switch in SWITCH_WORDS:
            raise UsageError(f"`attributes.{given}` is not a switch. Write `{given}:` alone, or leave the line out.")
        if name is None and not attribute.values:
            raise _needs_values(given, attribute)
        # With values of its own, `scene` or `medium` is the user's attribute, not a synonym of ours.
        is_kept = name in KEPT_AS_TYPED or (name in RECORDED and name not in RESERVED)
        if name is None or (attribute.values and (is_kept or not _is_respelling(given, name))):
            name = given
        is_recorded = name in RESERVED or (name in RECORDED and not attribute.values)
        if is_recorded and (attribute.values or attribute.add or attribute.clusters):
            raise UsageError(f"`attributes.{given}` is read from each file, and takes no values or clusters.")
        if fold(name) in map(fold, standard):
            raise UsageError(f"`attributes` names '{name}' twice.")
        folded = [fold(value) for value in (*attribute.values, *attribute.add)]
        if UNSORTED in folded:
            raise UsageError(f"`attributes.{given}`: '{UNSORTED}' is kept for photos that no value fits.")
        if len(set(folded)) < len(folded):
            raise UsageError(f"`attributes.{given}` has a value twice. Case, `-` and `_` make no difference.")
        standard[name] = attribute
    return standard


def _needs_values(given: str, attribute: AttributeSettings) -> UsageError:
    """The message ends with a line to paste, so it suits both a typing error and a new attribute."""
    hint = suggestion(fold(given), [*built_in(), *RECORDED])
    key = yaml.safe_dump(given, allow_unicode=True, width=math.inf).splitlines()[0]
    values = yaml.safe_dump(list(attribute.add), allow_unicode=True, width=math.inf, default_flow_style=True).strip()
    advice = (
        f"so there is nothing to `add` to.{hint} For an attribute of your own, write: {key}: {values}"
        if attribute.add
        else f"so it needs values.{hint} List its albums, as in `pet: [cat, dog]`, or for one album write: {key}: [yes]"
    )
    return UsageError(f"'{given}' is not a built-in attribute, {advice}")


def _is_respelling(given: str, name: str) -> bool:
    return name in fold(given) or difflib.SequenceMatcher(None, fold(given), name).ratio() > 0.8


def with_several_values(settings: Settings) -> set[str]:
    """The attributes of which one photo can be in several albums."""
    return {"people", "keyword"}.intersection(_recorded(settings))


def _recorded(settings: Settings) -> list[str]:
    own = {fold(name) for name, attribute in settings.attributes.items() if attribute.values}
    return [name for name in RECORDED if name not in own]


class Attributes:
    """Every attribute that these settings can name: configured, built in or read from the file."""

    def __init__(self, settings: Settings, own_albums: Mapping[str, list[str]] = {}) -> None:
        """`own_albums` has the values that corrections have brought in. They are added to the attributes."""
        self.vocabularies = dict(built_in())
        for name, attribute in settings.attributes.items():
            if attribute.values or attribute.add:
                self.vocabularies[name] = _customise(name, attribute)
                if name != fold(name) and fold(name) in built_in():
                    del self.vocabularies[fold(name)]
        # Each is its own description, so that one called "Misc" or "no" does not become the album of all the rest.
        self.made_up: dict[str, list[str]] = {}
        for name in own_albums.keys() & self.vocabularies.keys():
            if new := {value: [value] for value in own_albums[name] if not self.find_value(name, value)}:
                self.made_up[name] = list(new)
                attribute = settings.attributes.get(name, AttributeSettings())
                self.vocabularies[name] = _customise(name, msgspec.structs.replace(attribute, add=attribute.add | new))
        self.recorded = _recorded(settings)
        self.several = with_several_values(settings)
        self.names = [*self.vocabularies, *self.recorded]
        self.in_albums = list(dict.fromkeys([*settings.attributes, *(n for c in settings.combine for n in c)]))
        spellings = _spellings(self.vocabularies.values()).items()
        self._spellings = {s: name for s, name in spellings if name in self.names} | {fold(n): n for n in self.names}

    def find(self, wording: str) -> str | None:
        return self._spellings.get(fold(wording))

    def resolve(self, wording: str) -> str:
        if name := self.find(wording):
            return name
        raise unknown("attribute", wording, self.names)

    def find_value(self, name: str, given: str) -> str | None:
        values = [*self.vocabularies[name].values, UNSORTED] if name in self.vocabularies else []
        spellings = {fold(value): value for value in values}
        return spellings.get(fold(given)) or spellings.get(fold(given).replace("gray", "grey"))

    def split_weight(self, term: str) -> tuple[str, float]:
        """Read a term of the form `NAME` or `NAME:WEIGHT`."""
        wording, number = (term, "1") if self.find(term) or ":" not in term else term.rsplit(":", 1)
        try:
            weight = float(number)
        except ValueError:
            weight = math.nan
        if not math.isfinite(weight):
            raise UsageError(f"The weight in '{term}' must be a number, as in style:0.5.")
        return wording, weight

    def weights(self, terms: Iterable[str]) -> dict[str, float]:
        weights = {self.resolve(wording): weight for wording, weight in map(self.split_weight, terms)}
        return {name: weight for name, weight in weights.items() if weight}

    def pairs(self, terms: Iterable[str]) -> list[tuple[str, str]]:
        """Read terms of the form `ATTRIBUTE=VALUE`."""
        pairs = []
        for term in terms:
            wording, _, value = term.partition("=")
            if not value.strip():
                raise UsageError(f"'{term}' must have the form ATTRIBUTE=VALUE, as in location=beach.")
            name = self.resolve(wording)
            pairs.append((name, self.find_value(name, value) or value.strip()))
        return pairs


def _customise(name: str, attribute: AttributeSettings) -> Vocabulary:
    """The user's values, with our descriptions for those that we know and they left bare."""
    meant = _spellings(built_in().values()).get(fold(name), "")
    base = built_in().get(meant) if _is_respelling(name, meant) else None
    ours = {fold(value): descriptions for value, descriptions in base.values.items()} if base else {}
    added = set(map(fold, attribute.add))
    values = attribute.values or {value: [] for value in (base.values if base else ()) if fold(value) not in added}
    described = {value: given or ours.get(fold(value), []) for value, given in (values | attribute.add).items()}
    wordings = base.wordings if base and base.name == name else [name]
    return Vocabulary(wordings, described, confidence=TYPED_CONFIDENCE, based_on=base.name if base else "")
