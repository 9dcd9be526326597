"""Reads XMP that other programs wrote, and gathers what a new sidecar must repeat of it."""

import copy
import functools
from collections.abc import Iterable
from typing import Any, Self, TypeAlias

import msgspec
from lxml import etree

MAX_BYTES = 8_000_000
MAX_PROPERTY_BYTES = 64_000
"""Anything larger is a depth map, a preview or the like, which need not be repeated in every album."""
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
DESCRIPTION = f"{{{RDF}}}Description"
DARKTABLE = "http://darktable.sf.net/"
NAMESPACES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "MicrosoftPhoto": "http://ns.microsoft.com/photo/1.0/",
    "mediapro": "http://ns.iview-multimedia.com/mediapro/1.0/",
    "acdsee-rs": "http://ns.acdsee.com/regions/",
    "aux": "http://ns.adobe.com/exif/1.0/aux/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "exifEX": "http://cipa.jp/exif/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "MPReg": "http://ns.microsoft.com/photo/1.2/t/Region#",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
}
SUBJECT, TAGS_LIST, HIERARCHY = "dc:subject", "digiKam:TagsList", "lr:hierarchicalSubject"
CONTAINERS = {SUBJECT: "Bag", TAGS_LIST: "Seq", HIERARCHY: "Bag"}
"""The keyword fields that we write."""
PATH_SEPARATORS = {HIERARCHY: "|", TAGS_LIST: "/", "MicrosoftPhoto:LastKeywordXMP": "/", "mediapro:CatalogSets": "|"}
"""The keyword fields whose items are paths, such as `Places|Italy|Rome`."""
NEVER_REPEATED = (RDF, DARKTABLE, "http://www.video/", "http://www.audio/", "http://ns.adobe.com/xmp/note/")
"""darktable would take an edit history for the photo's own, and replace the one that it has. The rest is plumbing."""

Keywords: TypeAlias = dict[str, list[str]]
"""The items of each keyword field."""
Document: TypeAlias = Any


class OwnMetadata(msgspec.Struct, array_like=True):
    """What the user's files say about a photo. A sidecar hides that from other programs, unless it repeats it."""

    description: bytes = b""
    """An `rdf:Description` element with every property but the keyword fields that we write."""
    keywords: Keywords = {}

    @classmethod
    def of(cls, documents: Iterable[Document]) -> Self:
        """The first document that has a property decides its value, and the keywords of all add up."""
        found: Keywords = {}
        attributes: dict[str, str] = {}
        elements: dict[str, Any] = {}
        prefixes: dict[str | None, str] = {}
        for document in documents:
            for field, items in keywords(document).items():
                found[field] = list(dict.fromkeys((*found.get(field, ()), *items)))
            for description in _descriptions(document):
                prefixes = description.nsmap | prefixes
                taken = attributes.keys() | elements.keys()
                attributes |= {n: v for n, v in description.items() if n not in taken and _is_repeated(n, v)}
                children = (each for each in description.iterchildren(etree.Element) if each.tag not in taken)
                elements |= {each.tag: each for each in children if _is_repeated(each.tag, _content(each))}
        if not (attributes or elements):
            return cls(b"", found)
        merged = etree.Element(DESCRIPTION, {f"{{{RDF}}}about": ""} | attributes, prefixes | {"rdf": RDF})
        merged.extend(map(copy.deepcopy, elements.values()))
        etree.cleanup_namespaces(merged)
        return cls(etree.tostring(merged, encoding="UTF-8"), found)

    def beneath(self, sidecars: list[Document]) -> "OwnMetadata":
        """With what these sidecars say laid over it."""
        if not sidecars:
            return self
        merged = OwnMetadata.of([*sidecars, parse(packet(self.description))])
        fields = dict.fromkeys((*merged.keywords, *self.keywords))
        added = {f: list(dict.fromkeys((*merged.keywords.get(f, ()), *self.keywords.get(f, ())))) for f in fields}
        return OwnMetadata(merged.description, added)

    def pack(self) -> bytes:
        return msgspec.msgpack.encode(self)

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        return msgspec.msgpack.decode(packed, type=cls)


class Values:
    """The text of a document's own properties, or of one structure's. XMP may write each as attribute or element."""

    def __init__(self, document: Document = None, structure: Any = None) -> None:
        self._found: dict[str, Any] = {}
        for holder in reversed(_descriptions(document) if structure is None else [structure]):
            self._found |= dict(holder.items()) | {child.tag: child for child in holder}

    def all(self, field: str) -> list[str]:
        found = self._found.get(qualified(field), "")
        return [text.strip() for text in ([found] if isinstance(found, str) else _items(found)) if text.strip()]

    def first(self, field: str) -> str:
        return next(iter(self.all(field)), "")


def structures_with(document: Document, field: str) -> list[Values]:
    """Those that have a field, at any depth, as a face region has its name."""
    return [Values(structure=each) for each in _finder(field)(document)]


def packet(*descriptions: bytes) -> bytes:
    """A whole document in UTF-8."""
    start = f'<?xml version="1.0" encoding="UTF-8"?>\n<x:xmpmeta xmlns:x="adobe:ns:meta/">\n<rdf:RDF xmlns:rdf="{RDF}">'
    return b"\n".join([start.encode(), *filter(None, descriptions), b"</rdf:RDF>\n</x:xmpmeta>\n"])


def parse(content: bytes) -> Document:
    """Parse without entities, so that a packet can neither read other files nor expand.

    Raises ValueError with the reason.
    """
    if len(content) > MAX_BYTES:
        raise ValueError(f"it is larger than {MAX_BYTES // 10**6} MB")
    parser = etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=False)
    try:
        document = etree.fromstring(content, parser).getroottree()
    except etree.XMLSyntaxError as error:
        raise ValueError(f"it is not well-formed XML ({error})") from None
    if document.docinfo.doctype:
        raise ValueError("it has a document type, which XMP forbids")
    if next(document.iter(f"{{{RDF}}}RDF"), None) is None:
        raise ValueError("it is not XMP")
    return document


def properties(document: Document, field: str) -> list[Any]:
    """The elements of one field, in any of the document's top-level descriptions."""
    names = {qualified(field), qualified(field).replace("/}", "}")}  # Microsoft spells its namespace both ways.
    return [element for description in _descriptions(document) for element in description.iterchildren(*names)]


def keywords(document: Document) -> Keywords:
    fields = (SUBJECT, *PATH_SEPARATORS)
    found = {field: [item for each in properties(document, field) for item in _items(each)] for field in fields}
    return {field: items for field, items in found.items() if items}


def has_darktable_history(content: bytes) -> bool:
    return b"darktable:history" in content


@functools.cache
def qualified(field: str) -> str:
    """A field's name as lxml spells it."""
    prefix, name = field.split(":")
    return f"{{{NAMESPACES[prefix]}}}{name}"


@functools.cache
def _finder(field: str) -> Any:
    return etree.XPath(f"//{field}/.. | //@{field}/..", namespaces=NAMESPACES)


def _descriptions(document: Document) -> list[Any]:
    return [each for root in document.iter(f"{{{RDF}}}RDF") for each in root.iterchildren(DESCRIPTION)]


def _items(element: Any) -> list[str]:
    """Some programs write a lone keyword as plain text, not as a list."""
    return [each.text for each in (element, *element.iter(f"{{{RDF}}}li")) if (each.text or "").strip()]


def _content(element: Any) -> str:
    """All its text and values, but not its languages."""
    values = (
        value for each in element.iter(etree.Element) for name, value in each.items() if not name.endswith("lang")
    )
    return "".join((*element.itertext(), *values))


def _is_repeated(name: str, content: str) -> bool:
    """Cameras fill unused captions with spaces, and those must not outrank a real caption."""
    is_wanted = etree.QName(name).namespace not in (None, *NEVER_REPEATED) or name == f"{{{DARKTABLE}}}colorlabels"
    return is_wanted and name not in map(qualified, CONTAINERS) and 0 < len(content.strip()) <= MAX_PROPERTY_BYTES
