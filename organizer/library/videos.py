"""A few frames that stand for a video, and its tags."""

import itertools
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO, NamedTuple

import av
from av.container import InputContainer
from PIL import Image, ImageStat

from organizer.library import formats, hdr
from organizer.library.formats import Unreadable

CONTAINERS = "mov,matroska,avi,mpegts,mpeg,mpegvideo,asf"
"""FFmpeg's names. It knows others, such as playlists, that would lead it to further files."""
MOMENTS = (0.1, 0.5, 0.85)
NEAR_ENOUGH = 0.15
"""Both are shares of the length. A keyframe this near to a moment serves for it, which spares much decoding."""
ASSUMED_SECONDS = 5
"""For a recording that was never finished, and so does not give its length."""
MOST_FRAMES = 600
FADED = 0.65
"""A frame with less than this share of the brightest one's light is taken for part of a fade."""
AVCHD_TIME = re.compile(rb"MDPM.\x18.(.{3})\x19(.{4})", re.DOTALL)
"""Camcorders put the time into the picture stream, as decimal digits, and FFmpeg does not read it."""


class Video(NamedTuple):
    frames: list[Image.Image]
    """Upright, in sRGB."""
    size: tuple[int, int]
    tags: dict[str, str]


def read(stream: BinaryIO, side: int) -> Video | None:
    """None for any other kind of file."""
    stream.seek(0)
    options = {"format_whitelist": CONTAINERS, "export_xmp": "1"}
    try:
        container = av.open(stream, "r", options=options)
    except (av.InvalidDataError, av.ArgumentError, av.EOFError):
        return None
    with container:
        track = track_of(container)
        seconds, tags = (container.duration or 0) / av.time_base, dict(container.metadata)
        if not (chosen := list(_choose(container, track, seconds or ASSUMED_SECONDS))):
            raise Unreadable("no frame of it can be decoded")
        size = displayed_size(track, chosen[0])
        if container.format.name == "mpegts":
            tags |= _camcorder_tags(stream)
        frames = [picture(frame, size, side) for frame in chosen]
    light = [sum(ImageStat.Stat(frame).mean) for frame in frames]
    frames = [frame for frame, own in zip(frames, light, strict=True) if own >= FADED * max(light)]
    return Video(frames, size[::-1] if chosen[0].rotation % 180 else size, tags)


def track_of(container: InputContainer) -> av.VideoStream:
    if not isinstance(track := container.streams.best("video"), av.VideoStream):
        raise Unreadable("it has no video track")
    formats.check_pixels(track.codec_context.width, track.codec_context.height)
    return track


def displayed_size(track: av.VideoStream, frame: av.VideoFrame) -> tuple[int, int]:
    """Camcorders store pixels that are not square."""
    return round(frame.width * (track.sample_aspect_ratio or 1)), frame.height


def _choose(container: InputContainer, track: av.VideoStream, seconds: float) -> Iterator[av.VideoFrame]:
    start = (container.start_time or 0) / av.time_base
    for moment in MOMENTS:
        target, frame = start + moment * seconds, None
        # Transport streams have no index, so a seek may land past the last keyframe. Then it goes further back.
        for sought in (target, max(start, target - 3), 0):
            with suppress(av.FFmpegError):
                container.seek(int(sought * av.time_base))
                for frame in itertools.islice(container.decode(track), MOST_FRAMES):
                    if frame.time is None or frame.time >= target - NEAR_ENOUGH * seconds * frame.key_frame:
                        break
            if frame:
                yield frame
                break


def picture(frame: av.VideoFrame, size: tuple[int, int], side: int) -> Image.Image:
    """Upright and in sRGB, with a short side of `side` to twice that where it is larger."""
    factor = max(1, min(size) // side)
    image = frame.to_image(width=size[0] // factor or 1, height=size[1] // factor, interpolation="AREA")
    if encoding := hdr.encoding(frame.color_primaries, frame.color_trc):
        image = hdr.to_srgb(image, encoding)
    return image.rotate(frame.rotation, expand=True)


def _camcorder_tags(stream: BinaryIO) -> dict[str, str]:
    stream.seek(0)
    # H.264 puts a 3 after any two zeros in a row.
    match = AVCHD_TIME.search(stream.read(1 << 18).replace(b"\0\0\3", b"\0\0"))
    return {"date": f"{match[1].hex()}{match[2][:1].hex()}T{match[2][1:].hex()}"} if match else {}
