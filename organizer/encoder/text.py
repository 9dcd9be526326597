"""Words to vectors, with a cache per user for the vocabularies."""

import functools
import re
import sqlite3
import string
import unicodedata
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from organizer.encoder.spec import Spec
from organizer.system.arrays import Floats, Ints, unit
from organizer.system.terminal import progress

BATCH = 16


def tokenize(spec: Spec, texts: list[str]) -> Ints:
    from tokenizers import Padding, Truncation

    rows = _tokenizer(spec.folder).encode_batch(
        [_clean(text, spec.strips_punctuation) for text in texts],
        padding=Padding(pad_id=spec.pad_id, length=spec.context_length),
        truncation=Truncation(spec.context_length),
    )
    return np.array([row.ids for row in rows], np.int64)


def encode(spec: Spec, texts: list[str]) -> Floats:
    """Unit vectors (N, D), which are kept nowhere."""
    session = _session(spec.folder, brief=len(texts) < BATCH)
    return unit(session.run(None, {"input": tokenize(spec, texts)})[0])


def cached(spec: Spec, texts: Iterable[str]) -> dict[str, Floats]:
    """The unit vector of each text. Those that are new are encoded and kept."""
    with closing(sqlite3.connect(spec.folder / "texts.sqlite", timeout=60)) as cache:
        cache.execute("CREATE TABLE IF NOT EXISTS texts (text TEXT PRIMARY KEY, vector BLOB)")
        lookup = "SELECT vector FROM texts WHERE text = ?"
        rows = {text: cache.execute(lookup, (text,)).fetchone() for text in texts}
        if new := [text for text, row in rows.items() if row is None]:
            with progress("Reading the vocabularies", len(new)) as report:
                for start in range(0, len(new), BATCH):
                    batch = new[start : start + BATCH]
                    vectors = {t: v.tobytes() for t, v in zip(batch, encode(spec, batch), strict=True)}
                    with cache:
                        cache.executemany("INSERT OR IGNORE INTO texts VALUES (?, ?)", vectors.items())
                    rows |= {text: (vector,) for text, vector in vectors.items()}
                    report(start + len(batch), len(new))
            _session.cache_clear()
    return {text: np.frombuffer(row[0], np.float32) for text, row in rows.items()}


def _clean(text: str, strip_punctuation: bool) -> str:
    text = unicodedata.normalize("NFC", text.encode(errors="replace").decode()).lower()
    if strip_punctuation:
        text = re.sub(f"[{re.escape(string.punctuation)}]", "", text.replace("_", " "))
    return " ".join(text.split())


@functools.lru_cache(maxsize=1)
def _tokenizer(folder: Path) -> Any:
    from tokenizers import Tokenizer

    return Tokenizer.from_file(folder / "tokenizer.json").compile()


@functools.lru_cache(maxsize=1)
def _session(folder: Path, *, brief: bool) -> Any:
    from organizer.encoder.cpu import open_session

    return open_session(folder / "text.onnx", brief=brief)
