"""Finds the records of a binary dataflash log, around any damage.

pymavlink's compiled indexer gives up at the first unknown record and writes to stderr, so the
search is done here, in numpy: a record is a header with a known type that ends at another header.
"""

from __future__ import annotations

import re
import struct
from functools import lru_cache
from itertools import accumulate, chain

import numpy as np
from attrs import frozen

from flightdeck.engine.link.dialect import text_of
from flightdeck.engine.logs.record_index import Data, Places, RecordIndex, chunks_of

HEADER = b"\xa3\x95"
FMT_TYPE, FMT_LENGTH = 128, 89
_FMT = re.compile(HEADER + bytes([FMT_TYPE]))
TYPES = {
    "a": "(32,)<i2", "b": "i1", "B": "u1", "g": "<f2", "h": "<i2", "H": "<u2", "i": "<i4",
    "I": "<u4", "f": "<f4", "d": "<f8", "n": "S4", "N": "S16", "Z": "S64", "c": "<i2", "C": "<u2",
    "e": "<i4", "E": "<u4", "L": "<i4", "M": "u1", "q": "<i8", "Q": "<u8",
}  # fmt: skip
_SIZES = {letter: np.dtype(name).itemsize for letter, name in TYPES.items()}
SCALES = {"c": 0.01, "C": 0.01, "e": 0.01, "E": 0.01, "L": 1e-7}


@frozen
class Format:
    """The layout of one type of record, from its FMT record."""

    name: str
    length: int
    columns: dict[str, tuple[str, int]]
    """Each field's type code and its offset in the record."""


def read_formats(data: Data) -> dict[int, Format]:
    formats: dict[int, Format] = {}
    starts = (_FMT.finditer(data, chunk.start, chunk.stop + 2) for chunk in chunks_of(data))
    for found in chain.from_iterable(starts):
        if found.start() + FMT_LENGTH > len(data):
            break
        if format_ := _format_of(data[found.end() + 1 : found.start() + FMT_LENGTH]):
            formats.setdefault(data[found.end()], format_)
    return formats


@lru_cache(maxsize=1024)
def _format_of(definition: bytes) -> Format | None:
    length, name, codes, labels = struct.unpack("B4s16s64s", definition)
    letters = text_of(codes)
    if not (letters and set(letters) <= TYPES.keys() and text_of(name).isascii()):
        return None
    *offsets, size = accumulate((_SIZES[letter] for letter in letters), initial=3)
    columns = dict(
        zip(text_of(labels).split(","), zip(letters, offsets, strict=True), strict=False)
    )
    return Format(text_of(name), length, columns) if size == length else None


def find_records(data: Data, formats: dict[int, Format]) -> tuple[RecordIndex, int]:
    """Where each record starts, and how many bytes belong to none."""
    raw = np.frombuffer(data, np.uint8)
    lengths = np.zeros(256, np.int64)
    lengths[FMT_TYPE] = FMT_LENGTH
    for kind, format_ in formats.items():
        lengths[kind] = format_.length
    # Flash chips pad a log's last page.
    tail = data[-4096:]
    content = len(data) - len(tail) + len(tail.rstrip(b"\xff\0"))
    index, used, last_end = RecordIndex(data), 0, 0
    for chunk in chunks_of(data):
        base = max(chunk.start, last_end)
        starts = np.flatnonzero(raw[base : min(chunk.stop, len(raw) - 2)] == HEADER[0]) + base
        starts = starts[raw[starts + 1] == HEADER[1]]
        ends = starts + lengths[raw[starts + 2]]
        followed = (raw.take(ends, mode="clip") == HEADER[0]) & (
            raw.take(ends + 1, mode="clip") == HEADER[1]
        )
        is_whole = (ends > starts) & (ends <= len(raw)) & (followed | (ends >= content - 1))
        places, beyond = _without_overlaps(starts[is_whole], ends[is_whole])
        index.add(places, raw[places + 2])
        used += int((beyond - places).sum())
        last_end = int(beyond.max(initial=last_end))
    return index, max(0, content - used)


def _without_overlaps(starts: Places, ends: Places) -> tuple[Places, Places]:
    """A header's two bytes may also occur inside a record."""
    keep = np.ones(len(starts), bool)
    for row in np.flatnonzero(starts[1:] < ends[:-1]):
        if keep[row]:
            keep[row + 1 : np.searchsorted(starts, ends[row])] = False
    return starts[keep], ends[keep]
