"""Reads XMP that other programs wrote."""

from typing import Any, TypeAlias

from lxml import etree

MAX_BYTES = 8_000_000
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
NAMESPACES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
}
SUBJECT, TAGS_LIST, HIERARCHY = "dc:subject", "digiKam:TagsList", "lr:hierarchicalSubject"
CONTAINERS = {SUBJECT: "Bag", TAGS_LIST: "Seq", HIERARCHY: "Bag"}

Keywords: TypeAlias = dict[str, list[str]]
"""The items of each field in `CONTAINERS`."""
Document: TypeAlias = Any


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
    found: list[Any] = document.xpath(f"//rdf:RDF/rdf:Description/{field}", namespaces=NAMESPACES | {"rdf": RDF})
    return found


def keywords(document: Document) -> Keywords:
    found = {
        field: [li.text for each in properties(document, field) for li in each.iter(f"{{{RDF}}}li") if li.text]
        for field in CONTAINERS
    }
    return {field: items for field, items in found.items() if items}
