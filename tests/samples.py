"""Files as cameras, phones and other programs write them."""

import json
import struct
from datetime import UTC, datetime
from xml.sax.saxutils import escape

import av
import numpy as np
from PIL import ExifTags, Image

from organizer.library import xmp
from tests.workspace import PAINTS, age

BERLIN, LISBON, SINTRA, PORTO = (52.52, 13.405), (38.71, -9.14), (38.8, -9.38), (41.15, -8.61)
SANTIAGO, SEATTLE, OSAKA, SIENA = (-33.45, -70.66), (47.61, -122.33), (34.69, 135.5), (43.32, 11.33)


def exif(taken=None, at=None, **others):
    """`others` are tags by Pillow's names."""
    tags, inner = Image.Exif(), {"DateTimeOriginal": taken} if taken else {}
    for name, value in others.items():
        if name in ("DateTime", "Make", "Model", "Orientation"):
            tags[ExifTags.Base[name]] = value
        else:
            inner[name] = value
    if inner:
        tags[ExifTags.IFD.Exif] = {ExifTags.Base[name]: value for name, value in inner.items()}
    if at:
        north, east = ((abs(degrees), 0, 0) for degrees in at)
        tags[ExifTags.IFD.GPSInfo] = {1: "S" if at[0] < 0 else "N", 2: north, 3: "W" if at[1] < 0 else "E", 4: east}
    return tags


def packet(fields=(), inner=""):
    """XMP with a text as an attribute, and a list as a bag."""
    spaces = " ".join(f'xmlns:{prefix}="{address}"' for prefix, address in xmp.NAMESPACES.items())
    fields = dict(fields)
    plain = " ".join(f'{name}="{value}"' for name, value in fields.items() if not isinstance(value, list))
    for name, items in ((name, value) for name, value in fields.items() if isinstance(value, list)):
        inner += f"<{name}><rdf:Bag>{''.join(f'<rdf:li>{escape(item)}</rdf:li>' for item in items)}</rdf:Bag></{name}>"
    return xmp.packet(f'<rdf:Description rdf:about="" {spaces} {plain}>{inner}</rdf:Description>'.encode()).decode()


def takeout_record(utc, at=(0, 0), **others):
    seconds = datetime.fromisoformat(utc).replace(tzinfo=UTC).timestamp()
    times = {"creationTime": {"timestamp": "1690000000"}, "photoTakenTime": {"timestamp": f"{seconds:.0f}"}}
    return json.dumps(times | {"geoData": {"latitude": at[0], "longitude": at[1]}} | others)


def write_video(path, color="blue", tags=(), container=None, codec="mpeg4", frames=None, options=None, **encoder):
    """`encoder` sets the codec's attributes."""
    frames = frames or [Image.new("RGB", (352, 288), PAINTS[color])] * 30
    with av.open(path, "w", format=container) as file:
        file.metadata.update(tags)
        track = file.add_stream(codec, 25, options, width=frames[0].width, height=frames[0].height)
        for name, value in encoder.items():
            setattr(track.codec_context, name, value)
        for frame in frames:
            file.mux(track.encode(av.VideoFrame.from_image(frame)))
        file.mux(track.encode())
    return age(path)


def write_dng(path, image, tags):
    """A RAW file with no preview: Bayer samples in a TIFF."""
    rgb = (np.asarray(image, float) / 255) ** 2.2 * 65535
    rows, columns = np.indices(rgb.shape[:2])
    samples = rgb[rows, columns, rows % 2 + columns % 2].astype("<u2").tobytes()
    base = ExifTags.Base
    layout = {base.ImageWidth: image.width, base.ImageLength: image.height, base.BitsPerSample: 16, base.Compression: 1}
    layout |= {base.PhotometricInterpretation: 32803, base.SamplesPerPixel: 1, base.StripByteCounts: len(samples)}
    layout |= {base.CFARepeatPatternDim: (2, 2), 33422: bytes([0, 1, 1, 2]), base.DNGVersion: bytes([1, 4, 0, 0])}
    tags.update(layout | {base.Make: "Maker", base.Model: "Model", base.StripOffsets: 0})
    tags.endian = "<"
    header = tags.tobytes().removeprefix(b"Exif\0\0")  # Pillow points the strip at the end of this.
    path.write_bytes(header + samples)
    return age(path)


def append_xmp_box(path, content):
    """As programs do that date a video afterwards."""
    box = b"uuid" + bytes.fromhex("BE7ACFCB97A942E89C71999491E3AFAC") + content.encode()
    path.write_bytes(path.read_bytes() + struct.pack(">I", 4 + len(box)) + box)
    return age(path)
