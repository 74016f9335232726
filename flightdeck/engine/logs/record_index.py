"""Where the records of a binary log lie, and their fields, in little memory however long the log is."""

from __future__ import annotations

import mmap
from collections import Counter, defaultdict
from collections.abc import Iterator
from copy import copy
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from flightdeck.engine.logs.recording import Series, Span

Data: TypeAlias = bytes | mmap.mmap
Places: TypeAlias = NDArray[np.integer[Any]]
"""Positions in a file, rising."""
CHUNK = 1 << 22
"""Bytes of a file that are looked at together."""
MOST_HELD = 16 * CHUNK
"""Bytes of a log that is still read into memory whole, which is quicker."""
MOST_TICKS = 100_000
"""Samples of a log's clock."""
MARGIN_SECONDS = 5.0
"""By which a record may lie in the file before or after its time."""


def read_or_map(path: Path) -> Data:
    """A large file stays on the disk, and must not be cut short while it is in use."""
    if path.stat().st_size <= MOST_HELD:
        return path.read_bytes()
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def chunks_of(data: Data) -> Iterator[range]:
    """The positions of each chunk in turn. Its pages are given back before the next."""
    for start in range(0, len(data), CHUNK):
        yield range(start, min(start + CHUNK, len(data)))
        if isinstance(data, mmap.mmap):
            data.madvise(mmap.MADV_DONTNEED)


def values_at(data: Data, places: Places, offset: int, dtype: DTypeLike) -> NDArray[Any]:
    """One field of the records at these places."""
    dtype = np.dtype(dtype)
    at_every_byte: Any = np.ndarray(len(data) - dtype.itemsize + 1, dtype, data, 0, (1,))[offset:]
    if isinstance(data, bytes):
        return np.asarray(at_every_byte[places])
    ends = np.searchsorted(places, range(CHUNK, len(data), CHUNK))
    parts = zip(np.split(places, ends), chunks_of(data), strict=True)
    return np.concatenate([at_every_byte[part] for part, _ in parts])


def ticks_among(count: int) -> NDArray[np.intp]:
    """Which of so many rows serve as a log's clock. The first and the last do."""
    return np.linspace(0, count - 1, min(count, MOST_TICKS)).round().astype(np.intp)


class RecordIndex:
    """The places of a log's records, by the number of their kind."""

    def __init__(self, data: Data) -> None:
        self.counts: Counter[int] = Counter()
        self._parts: dict[int, list[Places]] = defaultdict(list)
        self._dtype = np.min_scalar_type(len(data) + CHUNK)
        self._first, self._last = 0.0, np.inf

    def add(self, places: Places, kinds: NDArray[np.integer[Any]]) -> None:
        """They must follow those that were added before."""
        order = np.argsort(kinds, kind="stable")
        found, firsts = np.unique(kinds[order], return_index=True)
        groups = np.split(places[order].astype(self._dtype), firsts[1:])
        for kind, group in zip(found.tolist(), groups, strict=False):
            self._parts[kind].append(group)
            self.counts[kind] += len(group)

    def places(self, kind: int) -> Places:
        parts = self._parts.get(kind, ())
        near = [part for part in parts if part[-1] >= self._first and part[0] <= self._last]
        return np.concatenate([np.empty(0, self._dtype), *near])

    def around(self, span: Span, clock: Series) -> RecordIndex:
        """Without the chunks that are far from this time. `clock` has the time by the place."""
        near = copy(self)
        ends = (span.start - MARGIN_SECONDS, span.end + MARGIN_SECONDS)
        times = np.maximum.accumulate(clock.v)
        near._first, near._last = np.interp(ends, times, clock.t, left=0, right=np.inf).tolist()
        return near
