"""Converts a video that a browser cannot play, such as an iPhone's HEVC, while it is being watched."""

import io
from collections.abc import Iterator
from fractions import Fraction

import av

from organizer.library import videos

SIDE = 360
"""The least short side. It is small because the video is converted while it plays."""
MILLISECOND = Fraction(1, 1000)
FRAME_GAP = 30
"""In milliseconds. Frames that follow more closely are dropped."""


class _Pipe(io.RawIOBase):
    """FFmpeg writes a file that can be played from its start only if it cannot seek in it."""

    def __init__(self) -> None:
        self.parts: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, content: bytes) -> int:  # type: ignore[override]
        self.parts.append(bytes(content))
        return len(content)

    def take(self) -> bytes:
        content, self.parts = b"".join(self.parts), []
        return content


def as_webm(path: str) -> Iterator[bytes]:
    """Upright, in sRGB and at reduced size. The work stops when the reader does."""
    pipe = _Pipe()
    with (
        open(path, "rb") as file,
        av.open(file, "r", options={"format_whitelist": videos.CONTAINERS}) as source,
        av.open(pipe, "w", format="webm", options={"cluster_time_limit": "500"}) as target,
    ):
        track, sound = videos.track_of(source), source.streams.audio[:1]
        track.codec_context.thread_type = "AUTO"
        options = {"deadline": "realtime", "cpu-used": "8", "b": "2M"}
        pictures = target.add_stream("libvpx", 30, options, time_base=MILLISECOND)
        sounds = target.add_stream("libopus", 48_000, layout="stereo") if sound else None
        start, last, early = (source.start_time or 0) / av.time_base, -FRAME_GAP, []
        for frame in source.decode(track, *sound):
            if isinstance(frame, av.AudioFrame) and sounds:
                frame.pts = None
                early += sounds.encode(frame) if last >= 0 else []
            elif isinstance(frame, av.VideoFrame):
                now = last + FRAME_GAP if frame.time is None else round(1000 * (frame.time - start))
                if now < last + FRAME_GAP:
                    continue
                image = videos.picture(frame, videos.displayed_size(track, frame), SIDE)
                if last < 0:
                    pictures.codec_context.width, pictures.codec_context.height = image.size
                converted = av.VideoFrame.from_image(image)
                converted.pts, converted.time_base, last = now, MILLISECOND, now
                target.mux([*early, *pictures.encode(converted)])
                early = []
                yield pipe.take()
        target.mux([*early, *pictures.encode(), *(sounds.encode() if sounds else ())])
    yield pipe.take()
