"""A tokenizer for a few texts, which has only the pieces that occur in them.

SigLIP 2 has 256,000 pieces. Compiling them takes over a second, and even parsing their file a third of one. So they
are put once into a sorted table beside the model, in which a text's substrings are looked up.
"""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from organizer.system import files
from organizer.system.arrays import Ints
from organizer.system.locks import exclusive

LONGEST_PIECE = 32


def describe_tokenizer(folder: Path, texts: Iterable[str]) -> str:
    """JSON for a tokenizer that treats these texts as the model's whole one does."""
    if not (rest := folder / "pieces.json").exists():
        with exclusive(folder, "listing pieces"):
            _tabulate(folder)
    if not (parts := json.loads(rest.read_bytes())):
        return (folder / "tokenizer.json").read_text("utf-8")
    table, marked = np.load(folder / "pieces.npy", mmap_mode="r"), ["▁" + text.replace(" ", "▁") for text in texts]
    lengths = range(1, LONGEST_PIECE + 1)
    vocab = _look_up(table, {each[at : at + n] for each in marked for at in range(len(each)) for n in lengths})
    ranks = _look_up(table, {f"{piece[:at]} {piece[at:]}" for piece in vocab for at in range(1, len(piece))})
    merges = [pair.split(" ") for pair in sorted(ranks, key=ranks.__getitem__)]
    parts["model"]["vocab"] |= vocab
    parts["model"]["merges"] = [pair for pair in merges if all(half in vocab for half in pair)]
    return json.dumps(parts)


def _tabulate(folder: Path) -> None:
    """The table has each piece's number and each merge's rank. `pieces.json` has the rest of the tokenizer."""
    parts: dict[str, Any] = json.loads((folder / "tokenizer.json").read_bytes())
    model = parts["model"]
    if model.get("byte_fallback") and "merges" in model:
        entries = model["vocab"] | {" ".join(pair): rank for rank, pair in enumerate(model["merges"])}
        table = np.stack([_hashes(entries), np.array(list(entries.values()), np.int64)])
        with files.replacing(folder / "pieces.npy") as partial, partial.open("wb") as file:
            np.save(file, np.ascontiguousarray(table[:, table[0].argsort()]))
        always = {piece: number for piece, number in model["vocab"].items() if piece[0] < " " or piece[0] == "<"}
        model["vocab"], model["merges"] = always | {each["content"]: each["id"] for each in parts["added_tokens"]}, []
    else:
        parts = {}  # Other kinds of tokenizer are small.
    files.save(folder / "pieces.json", json.dumps(parts).encode())


def _look_up(table: Ints, texts: set[str]) -> dict[str, int]:
    hashes = _hashes(texts)
    found, values = table[:, table[0].searchsorted(hashes).clip(max=table.shape[1] - 1)]
    return {text: int(value) for text, value, is_there in zip(texts, values, found == hashes, strict=True) if is_there}


def _hashes(texts: Iterable[str]) -> Ints:
    return np.frombuffer(b"".join(hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts), np.int64)
