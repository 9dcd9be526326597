"""Puts our tags into XMP documents, and takes them out again, without touching the user's keywords.

digiKam, darktable and Immich each read only the first keyword field that is not empty, and they differ on which
comes first. So every field that we create holds all the user's keywords too.

A sidecar that we made ends in a seal, a checksum of the rest. While the seal holds, nobody
else has written to the file, and we may replace or remove it.
"""

import functools
import hashlib
import re
from collections.abc import Iterable, Set
from typing import Any
from xml.sax.saxutils import escape

from lxml import etree

from organizer.albums.plan import Tag, Tags
from organizer.catalog.sidecars import Additions
from organizer.library import xmp
from organizer.library.xmp import Keywords, OwnMetadata

PREFIX = "Organizer"
SEPARATORS = {xmp.SUBJECT: ": ", xmp.TAGS_LIST: "/", xmp.HIERARCHY: "|"}
SEAL = re.compile(rb"<!-- organizer \w{16} -->\n\Z")
NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
ITEM = f"{{{xmp.RDF}}}li"


def spellings(tags: Iterable[Tag]) -> set[str]:
    """The keywords that stand for these tags, in any field."""
    return {_spell(tag, field) for tag in tags for field in SEPARATORS}


def found_in(keywords: Keywords) -> list[Tag]:
    """The tags that stand in all three fields, each in our spelling. No other program writes that."""
    candidates = _shaped_like_ours(keywords)
    return [tag for tag in candidates if all(_spell(tag, field) in keywords.get(field, ()) for field in SEPARATORS)]


def users_keywords(keywords: Keywords) -> Keywords:
    """Without our tags, in whichever fields and pieces other programs have passed them on."""
    if not any(PREFIX in item for items in keywords.values() for item in items):
        return keywords
    shaped = _shaped_like_ours(keywords)
    theirs = _without_ours(keywords, spellings(shaped))
    flat = keywords.get(xmp.SUBJECT, [])
    echoes = {
        word for tag in shaped if _spell(tag, xmp.SUBJECT) not in flat or PREFIX in flat for word in (PREFIX, *tag)
    }
    echoes -= _words(theirs)
    return theirs | {xmp.SUBJECT: [item for item in theirs.get(xmp.SUBJECT, ()) if item not in echoes]}


def fresh(own: OwnMetadata, tags: Tags, known: Set[str]) -> bytes:
    """A sealed sidecar with the user's metadata and our tags. `known` has the spellings of tags that we may write."""
    theirs = _whole_set(_without_ours(own.keywords, known)) if own.keywords else {}
    fields = tuple((field, (*theirs.get(field, ()), *_spell_all(tags, field))) for field in SEPARATORS)
    return seal(xmp.packet(own.description, _describe(fields)))


def merge(content: bytes, tags: Tags, own: Keywords, earlier: Additions, known: Set[str]) -> tuple[bytes, Additions]:
    """Somebody else's sidecar with these tags in place of our earlier ones, and what is now ours in it.

    With no tags, all that we added is taken out. A field that we created follows the user's other keywords, `own`
    among them, until the user changes it. A document that needs no change comes back byte for byte, and any other
    in UTF-8. Raises ValueError if it is not XMP.
    """
    document = xmp.parse(content)
    before, known = xmp.keywords(document), {*known, *spellings((*earlier.tags, *tags))}
    theirs = _without_ours(before, known)
    created = [f for f in SEPARATORS if not theirs.get(f) or set(theirs[f]) == set(earlier.fields.get(f, ()))]
    sources = {field: items for field, items in theirs.items() if field not in created}
    deleted = sorted({*earlier.deleted, *earlier.keywords}.difference(theirs.get(xmp.SUBJECT, ())))
    inside = {
        field: [item for item in items if item.rpartition(xmp.PATH_SEPARATORS.get(field, "\0"))[-1] not in deleted]
        for field, items in _without_ours(own, known).items()
    }
    repeated = _whole_set(sources, inside) if tags else {}
    for field in SEPARATORS:
        kept = repeated.get(field, []) if field in created else theirs[field]
        _set(document, field, [*kept, *_spell_all(tags, field)])
    for field in xmp.PATH_SEPARATORS.keys() - SEPARATORS.keys():  # digiKam copies our tags into these.
        _set(document, field, [i for i in before.get(field, ()) if i in theirs[field] or i in spellings(tags)])
    additions = Additions(
        tags=list(tags),
        fields={field: repeated[field] for field in created if repeated.get(field)},
        saw_darktable_history=xmp.has_darktable_history(content),
        keywords=(repeated if xmp.SUBJECT in created else theirs).get(xmp.SUBJECT, []),
        deleted=deleted,
    )
    if xmp.keywords(document) == before:
        return content, additions
    for comment in document.getroot().itersiblings(etree.Comment):
        if SEAL.match(etree.tostring(comment) + b"\n"):
            etree.Element("discarded").append(comment)  # lxml has no other way to drop a root's sibling.
    return etree.tostring(document, encoding="UTF-8", xml_declaration=True) + b"\n", additions


def mere_repeats(content: bytes, own: Keywords, known: Set[str]) -> Keywords:
    """The path fields that say nothing but what `dc:subject` and the photo say, and so can be made again."""
    theirs = _without_ours(xmp.keywords(xmp.parse(content)), known)
    elsewhere = _whole_set({xmp.SUBJECT: theirs.get(xmp.SUBJECT, [])}, own)
    paths = {field: theirs.get(field, []) for field in (xmp.TAGS_LIST, xmp.HIERARCHY)}
    return {field: items for field, items in paths.items() if items and set(items) <= set(elsewhere[field])}


def additions_to_fresh(content: bytes, own: Keywords, tags: Tags, known: Set[str]) -> Additions:
    """What stays ours in a sealed sidecar once another program has edited it."""
    if not own:
        return Additions(list(tags))
    fields = {field: items for field, items in mere_repeats(content, own, known).items() if field not in own}
    return Additions(list(tags), fields, keywords=_whole_set(_without_ours(own, known))[xmp.SUBJECT])


def seal(content: bytes) -> bytes:
    return content + b"<!-- organizer %s -->\n" % hashlib.sha256(content).hexdigest()[:16].encode()


def is_sealed(content: bytes) -> bool:
    return seal(content[: -len(seal(b""))]) == content


def _shaped_like_ours(keywords: Keywords) -> list[Tag]:
    """Any field may be the one that spells a value exactly, since each replaces its own separator."""
    paths = (item.split(separator) for field, separator in SEPARATORS.items() for item in keywords.get(field, ()))
    return list(dict.fromkeys((path[1], path[2]) for path in paths if len(path) == 3 and path[0] == PREFIX))


def _spell(tag: Tag, field: str) -> str:
    separator = SEPARATORS[field]
    return NOT_XML.sub(" ", separator.join(word.replace(separator, "-") for word in (PREFIX, *tag)))


@functools.lru_cache(maxsize=20_000)
def _spell_all(tags: Tags, field: str) -> list[str]:
    return [_spell(tag, field) for tag in tags]


def _without_ours(keywords: Keywords, known: Set[str]) -> Keywords:
    """A keyword that only begins like ours, such as `Organizer: Jane Smith`, is the user's."""
    proven = spellings(found_in(keywords))
    theirs = {field: [i for i in items if i not in known and i not in proven] for field, items in keywords.items()}
    # On saving, darktable lists every word of every path in `dc:subject`, and digiKam the last word. Both keep
    # all the user's keywords as paths too, so a word that only our paths have is an echo of ours.
    has_copies = any(theirs[field] != keywords[field] for field in keywords.keys() - SEPARATORS.keys())
    if has_copies or PREFIX in keywords.get(xmp.SUBJECT, ()):
        echoes = _words(keywords) - _words(theirs)
        theirs[xmp.SUBJECT] = [item for item in theirs.get(xmp.SUBJECT, ()) if item not in echoes]
    return theirs


def _words(keywords: Keywords) -> set[str]:
    paths = (item.split(mark) for field, mark in xmp.PATH_SEPARATORS.items() for item in keywords.get(field, ()))
    return {word for path in paths for word in path}


def _whole_set(*sources: Keywords) -> Keywords:
    """All the keywords, spelled for each field that we write."""
    paths: dict[str, list[str]] = {}
    for field, separator in xmp.PATH_SEPARATORS.items():
        for item in (item for source in sources for item in source.get(field, ())):
            paths.setdefault(item.replace(separator, "/"), item.split(separator))
    flat = [item for source in sources for item in source.get(xmp.SUBJECT, ())]
    in_paths = {*paths, *(word for path in paths.values() for word in path)}
    every = [*paths.values(), *([word] for word in flat if word not in in_paths)]
    spelled = {field: [SEPARATORS[field].join(path) for path in every] for field in (xmp.TAGS_LIST, xmp.HIERARCHY)}
    spelled[xmp.SUBJECT] = [*flat, *(leaf for *_, leaf in paths.values())]
    return {field: list(filter(str.strip, dict.fromkeys(items))) for field, items in spelled.items()}


@functools.lru_cache(maxsize=20_000)
def _describe(fields: tuple[tuple[str, tuple[str, ...]], ...]) -> bytes:
    """An `rdf:Description` with the fields that have items. It is built as text, being needed for every photo."""
    lines = ['<rdf:Description rdf:about="">']
    for field, items in fields:
        prefix, container = field.partition(":")[0], f"rdf:{xmp.CONTAINERS[field]}"
        if items:
            lines.append(f'<{field} xmlns:{prefix}="{xmp.NAMESPACES[prefix]}"><{container}>')
            lines += [f"<rdf:li>{escape(item)}</rdf:li>" for item in items]
            lines.append(f"</{container}></{field}>")
    return "\n".join([*lines, "</rdf:Description>"]).encode()


def _set(document: xmp.Document, field: str, wanted: list[str]) -> None:
    """Items that stay keep their places, and a field that would be empty is removed."""
    for element in xmp.properties(document, field):
        unwanted = [item for item in element.iter(ITEM) if (item.text or "").strip() and item.text not in wanted]
        for item in unwanted:
            item.getparent().remove(item)
        if unwanted and not wanted:
            element.getparent().remove(element)
    present = xmp.keywords(document).get(field, [])
    for text in dict.fromkeys(wanted):
        if text not in present:
            etree.SubElement(_container(document, field), ITEM).text = text


def _container(document: xmp.Document, field: str) -> Any:
    if existing := xmp.properties(document, field):
        element = existing[0]
    else:
        root, prefix = next(document.iter(f"{{{xmp.RDF}}}RDF")), field.partition(":")[0]
        descriptions = root.findall(xmp.DESCRIPTION)
        if any(each.get(xmp.qualified(field)) is not None for each in descriptions):
            raise ValueError(f"its {field} is not a list")
        if not descriptions:
            descriptions = [etree.SubElement(root, xmp.DESCRIPTION, {f"{{{xmp.RDF}}}about": ""})]
        element = etree.SubElement(descriptions[0], xmp.qualified(field), nsmap={prefix: xmp.NAMESPACES[prefix]})
        element.tail = "\n"
    if (container := element.find(f"{{{xmp.RDF}}}*")) is not None:
        return container
    if (element.text or "").strip():
        raise ValueError(f"its {field} is not a list")
    return etree.SubElement(element, f"{{{xmp.RDF}}}{xmp.CONTAINERS[field]}")
