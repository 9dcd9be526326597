"""Puts our tags into XMP documents, and keeps everything else in them.

A sidecar that we made ends in a seal, a checksum of the rest. While the seal holds, nobody
else has written to the file, and we may replace or remove it.
"""

import functools
import hashlib
import json
import re
from typing import Any

from lxml import etree

from organizer.albums.plan import Tags
from organizer.library import xmp

PREFIX = "Organizer"
SEPARATORS = {xmp.SUBJECT: ": ", xmp.TAGS_LIST: "/", xmp.HIERARCHY: "|"}
BLANK = f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="{xmp.RDF}">
<rdf:Description rdf:about=""/>
</rdf:RDF>
</x:xmpmeta>""".encode()
SEAL = re.compile(rb"<!-- organizer \w{16} -->\n\Z")
NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


@functools.lru_cache(maxsize=20_000)
def fresh(tags: Tags, keywords: str | None) -> bytes:
    """A sealed sidecar. It repeats the photo's own keywords (JSON), which a sidecar would otherwise hide."""
    return seal(merge(BLANK, tags, json.loads(keywords or "{}"), rewrite=True))


def merge(content: bytes, tags: Tags, carried: xmp.Keywords, *, rewrite: bool = False) -> bytes:
    """The document with these tags in place of our earlier ones, in UTF-8. Unless told to `rewrite`,
    a document that has them already comes back as it is.

    Raises ValueError if it is not XMP.
    """
    document = xmp.parse(content)
    before = xmp.keywords(document)
    for field, separator in SEPARATORS.items():
        ours = [separator.join(w.replace(separator, "-") for w in (PREFIX, *tag)) for tag in tags]
        _set(document, field, [NOT_XML.sub(" ", item) for item in (*carried.get(field, ()), *ours)])
    if xmp.keywords(document) == before and not rewrite:
        return content
    for comment in document.getroot().itersiblings(etree.Comment):
        if SEAL.match(etree.tostring(comment) + b"\n"):
            etree.Element("discarded").append(comment)  # lxml has no other way to drop a root's sibling.
    merged: bytes = etree.tostring(document, encoding="UTF-8", xml_declaration=True)
    return merged + b"\n"


def _set(document: xmp.Document, field: str, wanted: list[str]) -> None:
    item_tag = f"{{{xmp.RDF}}}li"
    for element in xmp.properties(document, field):
        for item in list(element.iter(item_tag)):
            if (item.text or "").startswith(PREFIX + SEPARATORS[field]) and item.text not in wanted:
                item.getparent().remove(item)
    present = xmp.keywords(document).get(field, [])
    for text in dict.fromkeys(wanted):
        if text not in present:
            etree.SubElement(_container(document, field), item_tag).text = text


def _container(document: xmp.Document, field: str) -> Any:
    prefix, name = field.split(":")
    namespace = xmp.NAMESPACES[prefix]
    if existing := xmp.properties(document, field):
        element = existing[0]
    else:
        root = next(document.iter(f"{{{xmp.RDF}}}RDF"))
        description = root.find(f"{{{xmp.RDF}}}Description")
        if description is None:
            description = etree.SubElement(root, f"{{{xmp.RDF}}}Description", {f"{{{xmp.RDF}}}about": ""})
        if description.get(f"{{{namespace}}}{name}") is not None:
            raise ValueError(f"its {field} is not a list")
        element = etree.SubElement(description, f"{{{namespace}}}{name}", nsmap={prefix: namespace})
        element.tail = "\n"
    if (container := element.find(f"{{{xmp.RDF}}}*")) is not None:
        return container
    if (element.text or "").strip():
        raise ValueError(f"its {field} is not a list")
    return etree.SubElement(element, f"{{{xmp.RDF}}}{xmp.CONTAINERS[field]}")


def seal(content: bytes) -> bytes:
    body = SEAL.sub(b"", content)
    return body + b"<!-- organizer %s -->\n" % hashlib.sha256(body).hexdigest()[:16].encode()


def is_sealed(content: bytes) -> bool:
    return seal(content) == content
