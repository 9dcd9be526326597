"""Words to vectors, with a cache per user for the vocabularies."""

import functools
import hashlib
import re
import string
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from organizer.encoder import pieces
from organizer.encoder.spec import Spec
from organizer.system import files
from organizer.system.arrays import Floats, Ints, unit
from organizer.system.locks import exclusive
from organizer.system.terminal import progress

BATCH = 16


def tokenize(spec: Spec, texts: list[str]) -> Ints:
    from tokenizers import Padding, Truncation

    cleaned = [_clean(text, spec.strips_punctuation) for text in texts]
    rows = _tokenizer(spec.folder, tuple(cleaned) if len(cleaned) < BATCH else None).encode_batch(
        cleaned,
        padding=Padding(pad_id=spec.pad_id, length=spec.context_length),
        truncation=Truncation(spec.context_length),
    )
    return np.array([row.ids for row in rows], np.int64)


def encode(spec: Spec, texts: list[str]) -> Floats:
    """Unit vectors (N, D), which are kept nowhere."""
    session = _session(spec.text_tower, brief=len(texts) < BATCH)
    return unit(session.run(None, {"input": tokenize(spec, texts)})[0])


def cached(spec: Spec, texts: Iterable[str]) -> dict[str, Floats]:
    """The unit vector of each text. Those that are new are encoded and kept."""
    folder = spec.folder / "texts"
    paths = {text: folder / hashlib.sha256(ascii(text).encode()).hexdigest() for text in texts}
    if not all(map(Path.exists, paths.values())):
        folder.mkdir(exist_ok=True)
        with exclusive(folder, "reading vocabularies"):
            new = [text for text, path in paths.items() if not path.exists()]
            with progress("Reading the vocabularies", len(new)) as report:
                for start in range(0, len(new), BATCH):
                    batch = new[start : start + BATCH]
                    for text, vector in zip(batch, encode(spec, batch), strict=True):
                        files.save(paths[text], vector.tobytes())
                    report(start + len(batch), len(new))
        _session.cache_clear()
    return {text: np.frombuffer(path.read_bytes(), np.float32) for text, path in paths.items()}


def _clean(text: str, strip_punctuation: bool) -> str:
    text = unicodedata.normalize("NFC", text.encode(errors="replace").decode()).lower()
    if strip_punctuation:
        text = re.sub(f"[{re.escape(string.punctuation)}]", "", text.replace("_", " "))
    return " ".join(text.split())


@functools.lru_cache(maxsize=1)
def _tokenizer(folder: Path, only: tuple[str, ...] | None) -> Any:
    """For any text, or more quickly for just a few."""
    from tokenizers import Tokenizer

    described = pieces.describe_tokenizer(folder, only) if only else (folder / "tokenizer.json").read_text("utf-8")
    return Tokenizer.from_str(described).compile()


@functools.lru_cache(maxsize=1)
def _session(tower: Path, *, brief: bool) -> Any:
    from organizer.encoder.cpu import open_session

    return open_session(tower, brief=brief)
