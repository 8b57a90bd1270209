"""XMP packets: finding, changing and moving properties, and leaving the rest as it is."""

import hashlib
import re
from collections.abc import Callable
from xml.dom.minidom import Attr, Document, Element
from xml.parsers.expat import ExpatError

from defusedxml import DefusedXmlException
from defusedxml.minidom import parseString

NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "xmpNote": "http://ns.adobe.com/xmp/note/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "crs": "http://ns.adobe.com/camera-raw-settings/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "photochrom": "urn:photochrom:1/",
    # Regions
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "stArea": "http://ns.adobe.com/xmp/sType/Area#",
    "stDim": "http://ns.adobe.com/xap/1.0/sType/Dimensions#",
    "MPReg": "http://ns.microsoft.com/photo/1.2/t/Region#",
    "acdsee-rs": "http://ns.acdsee.com/regions/",
    "acdsee-stArea": "http://ns.acdsee.com/sType/Area#",
    "apple-fi": "http://ns.apple.com/faceinfo/1.0/",
    # Gain maps, depth maps, sound and film that phones attach to a photo
    "hdrgm": "http://ns.adobe.com/hdr-gain-map/1.0/",
    "HDRGainMap": "http://ns.apple.com/HDRGainMap/1.0/",
    "apdi": "http://ns.apple.com/pixeldatainfo/1.0/",
    "Container": "http://ns.google.com/photos/1.0/container/",
    "GCamera": "http://ns.google.com/photos/1.0/camera/",
    "GDepth": "http://ns.google.com/photos/1.0/depthmap/",
    "GImage": "http://ns.google.com/photos/1.0/image/",
    "GAudio": "http://ns.google.com/photos/1.0/audio/",
    "Device": "http://ns.google.com/photos/dd/1.0/device/",
}
_PREFIXES = {uri: prefix for prefix, uri in NAMESPACES.items()}
_EMPTY = (
    f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{NAMESPACES["rdf"]}"/></x:xmpmeta>'
)
_XMLNS = "http://www.w3.org/2000/xmlns/"
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_HAS_EXTENSION = "xmpNote:HasExtendedXMP"

Property = Element | Attr


def name_of(node: Property) -> str:
    """With the prefix that NAMESPACES gives it, whichever prefix the packet chose."""
    return f"{_PREFIXES.get(node.namespaceURI or '', '?')}:{node.localName}"


def _fields(node: Element) -> list[Property]:
    """A structure's fields may be attributes or elements."""
    attributes = [a for a in node.attributes.values() if a.namespaceURI != _XMLNS]
    return [*attributes, *(child for child in node.childNodes if isinstance(child, Element))]


def field(node: Element, name: str) -> Property | None:
    return next((found for found in _fields(node) if name_of(found) == name), None)


def text_of(node: Property | None) -> str:
    if isinstance(node, Element):
        return "".join(child.nodeValue or "" for child in node.childNodes).strip()
    return node.value if node else ""


def set_text(node: Property, text: str) -> None:
    if isinstance(node, Attr):
        node.value = text
        return
    assert node.ownerDocument
    node.childNodes.clear()
    node.appendChild(node.ownerDocument.createTextNode(_NOT_IN_XML.sub("", text)))


def below(node: Element) -> list[Element]:
    """The element and all elements within it."""
    return [node, *node.getElementsByTagName("*")]


def _detach(node: Property) -> None:
    if isinstance(node, Attr) and node.ownerElement:
        node.ownerElement.removeAttributeNode(node)
    elif isinstance(node, Element) and node.parentNode:
        node.parentNode.removeChild(node)


def as_text(data: bytes) -> str:
    return data.decode("utf-8-sig", "replace").strip("\0 \r\n\t")


def parse(data: bytes) -> "Packet | None":
    """None if `data` is not XMP. No data at all gives an empty packet."""
    try:
        return Packet(as_text(data))
    except (ExpatError, DefusedXmlException, IndexError, RecursionError):
        return None


class Packet:
    def __init__(self, text: str = "") -> None:
        self._document: Document = parseString(text or _EMPTY)
        self._root = self._document.getElementsByTagNameNS(NAMESPACES["rdf"], "RDF")[0]
        self._added: Element | None = None

    def _descriptions(self) -> list[Element]:
        return [node for node in self._root.childNodes if isinstance(node, Element)]

    def properties(self) -> list[Property]:
        """Those of the picture itself, without the fields of structures."""
        found = [node for description in self._descriptions() for node in _fields(description)]
        return [node for node in found if node.localName != "about"]

    def get(self, name: str) -> Property | None:
        return next((node for node in self.properties() if name_of(node) == name), None)

    def structures(self, name: str) -> list[Element]:
        """The elements, at any depth, that have a field of this name."""
        return [node for node in below(self._root) if field(node, name) is not None]

    def remove(self, unwanted: Callable[[str], object], nested: bool = False) -> None:
        """Properties, by a test of their names; with `nested`, the fields of structures too."""
        nodes = [f for n in below(self._root) for f in _fields(n)] if nested else self.properties()
        for node in nodes:
            if unwanted(name_of(node)):
                _detach(node)

    def add(self, name: str, values: list[str], kind: str = "") -> None:
        """A simple property, or a list of the `kind` Alt, Bag or Seq."""
        if self._added is None:
            self._added = self._new_description()
        node = self._element(self._added, name)
        holder = self._element(node, f"rdf:{kind}") if kind else None
        for value in values if kind in ("Bag", "Seq") else values[:1]:
            item = self._element(holder, "rdf:li") if holder else node
            if kind == "Alt":
                item.setAttribute("xml:lang", "x-default")
            set_text(item, value)
        prefix = name.partition(":")[0]
        self._added.setAttributeNS(_XMLNS, f"xmlns:{prefix}", NAMESPACES[prefix])

    def take(self, node: Property) -> None:
        """Move a property here from another packet, with the namespaces in force around it."""
        description = self._new_description()
        outer = node.ownerElement if isinstance(node, Attr) else node.parentNode
        while isinstance(outer, Element):
            for declared in outer.attributes.values():
                if declared.namespaceURI == _XMLNS and not description.hasAttribute(declared.name):
                    description.setAttributeNS(_XMLNS, declared.name, declared.value)
            outer = outer.parentNode
        if isinstance(node, Attr):
            description.setAttributeNS(node.namespaceURI, node.name, node.value)
        else:
            description.appendChild(self._document.importNode(node, True))
        _detach(node)

    def _new_description(self) -> Element:
        # All of a packet's descriptions must be about the same thing.
        about = [text_of(field(node, "rdf:about")) for node in self._descriptions()]
        description = self._element(self._root, "rdf:Description")
        description.setAttributeNS(_XMLNS, "xmlns:rdf", NAMESPACES["rdf"])
        description.setAttributeNS(NAMESPACES["rdf"], "rdf:about", about[0] if about else "")
        return description

    def _element(self, parent: Element, name: str) -> Element:
        uri = NAMESPACES[name.partition(":")[0]]
        return parent.appendChild(self._document.createElementNS(uri, name))

    def body(self) -> bytes:
        for description in self._descriptions():
            if all(node.localName == "about" for node in _fields(description)):
                _detach(description)
        self._added = None
        assert self._document.documentElement
        return self._document.documentElement.toxml().encode()

    def tobytes(self) -> bytes:
        start = '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>'.encode()
        return start + self.body() + b'<?xpacket end="w"?>'


def split(data: bytes, limit: int) -> tuple[bytes, bytes, bytes]:
    """For JPEG: a main packet, its extension and the extension's name, which is its MD5 hash.

    The largest properties move out until the main packet has at most `limit` bytes. Photochrom's
    stamp stays, so the packet may still be too large.
    """
    if len(data) <= limit or not (packet := parse(data)):
        return data, b"", b""
    extension = Packet()
    excess = len(data) - limit + 512  # with room for the property that names the extension
    sizes = [(len(n.value if isinstance(n, Attr) else n.toxml()), n) for n in packet.properties()]
    for size, node in sorted(sizes, key=lambda pair: -pair[0]):
        name = name_of(node)
        if excess > 0 and (name == "photochrom:DamagedXMP" or not name.startswith("photochrom:")):
            extension.take(node)
            excess -= size
    body = extension.body()
    name = hashlib.md5(body, usedforsecurity=False).hexdigest().upper()
    packet.add(_HAS_EXTENSION, [name])
    return packet.tobytes(), body, name.encode()


def join(data: bytes, extensions: dict[bytes, bytes]) -> bytes:
    """One packet from a JPEG's main packet and, among `extensions`, the one that it names."""
    if not extensions or not (packet := parse(data)):
        return data
    if extension := parse(extensions.get(text_of(packet.get(_HAS_EXTENSION)).encode(), b"")):
        for node in extension.properties():
            packet.take(node)
    return packet.tobytes()
