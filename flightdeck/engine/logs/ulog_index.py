"""Finds the messages of a ULog, around any damage, and lays out its topics.

pyulog takes two microseconds for each sample, and a flight has millions of them. So it is
given all but the samples, and those are read a column at a time when they are asked for.
"""

from __future__ import annotations

import struct
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise, repeat
from typing import Any, NamedTuple

import numpy as np

from flightdeck.engine.logs.record_index import Data, Places, RecordIndex, chunks_of

HEADER = 16
BEFORE_FIELDS = 5
"""Bytes of a sample: its size, its kind, and the number of its subscription."""
MOST_BYTES = 10_000
"""A message that claims to be longer is damage, unless it is a text such as a crash's dump."""
CHAIN = 4
"""Messages in a row, at which reading resumes after damage."""
_KINDS = frozenset(b"BFIMPQARDLCSO")
_SAMPLE, _SUBSCRIPTION, _PARAMETER, _FLAGS, _LONG_TEXT, _FORMAT = b"DAPBMF"
_SIZE_AND_KIND = struct.Struct("<HB")
_APPENDED = struct.Struct("<3Q")
_APPENDED_AT = HEADER + 19
"""Where the file says at which places data was appended, as it is after a crash."""
_TYPES = {
    "int8_t": "i1", "uint8_t": "u1", "int16_t": "<i2", "uint16_t": "<u2", "int32_t": "<i4",
    "uint32_t": "<u4", "int64_t": "<i8", "uint64_t": "<u8", "float": "<f4", "double": "<f8",
    "bool": "i1", "char": "i1",
}  # fmt: skip


class Field(NamedTuple):
    """One number of a sample, and its place there."""

    dtype: np.dtype[Any]
    offset: int


class UlogIndex:
    """A ULog's samples by their subscription, and its other messages."""

    def __init__(self, data: Data) -> None:
        self.data, self.samples, self.lost_bytes = data, RecordIndex(data), 0
        self.subscriptions: dict[str, dict[int, int]] = defaultdict(dict)
        """Their numbers, by topic and instance."""
        self._others: dict[int, bytes] = {}
        self._has_flags = data[HEADER + 2 : HEADER + 3] == bytes([_FLAGS])
        self._has_flags &= len(data) >= _APPENDED_AT + _APPENDED.size
        appended = _APPENDED.unpack_from(data, _APPENDED_AT) if self._has_flags else ()
        self._ends = sorted({len(data), *(at for at in appended if HEADER < at < len(data))})
        at = HEADER
        for chunk in chunks_of(data):
            starts: list[Places] = [np.empty(0, np.int64)]
            for end in self._ends:
                at = self._walk(at, min(end, chunk.stop), end, starts)
            self._sort(np.concatenate(starts))

    def _walk(self, at: int, until: int, end: int, starts: list[Places]) -> int:
        """A message has a known kind, and leads to another or to the `end`. Returns where it stopped."""
        data, runs = self.data, self._runs_of_samples(at, until, end)
        while at < until:
            following = at + 3 + data[at] + 256 * data[at + 1] if at + 3 < end else end + 1
            if at in runs:
                run, at = runs[at]
                starts.append(run)
            elif (
                at + 3 < following <= end
                and data[at + 2] in _KINDS
                and (following + 3 > end or data[following + 2] in _KINDS)
                and (following < at + MOST_BYTES or data[at + 2] == _LONG_TEXT)
            ):
                starts.append(np.array([at]))
                at = following
            else:
                tries = map(self._second_of, range(at + 1, end), repeat(end))
                resumed = next(filter(None, tries), end)
                self.lost_bytes += resumed - at
                at = resumed
        return at

    def _runs_of_samples(self, first: int, until: int, end: int) -> dict[int, tuple[Places, int]]:
        """By where it begins: each row of samples that lead to one another, and where it ends."""
        raw = np.frombuffer(self.data, np.uint8)
        starts = np.flatnonzero(raw[first + 2 : min(until + 2, end)] == _SAMPLE) + first
        ends = starts + 3 + raw[starts] + 256 * raw[starts + 1].astype(np.int64)
        is_sound = (ends > starts + 3) & (ends < starts + MOST_BYTES) & (ends + 3 <= end)
        is_sound &= raw.take(ends + 2, mode="clip") == _SAMPLE
        starts, ends = starts[is_sound], ends[is_sound]
        breaks = np.flatnonzero(starts[1:] != ends[:-1]) + 1
        rows = pairwise([0, *breaks.tolist(), len(starts)]) if len(starts) else ()
        return {int(starts[a]): (starts[a:b], int(ends[b - 1])) for a, b in rows}

    def _second_of(self, at: int, end: int) -> int | None:
        """Where the second is, if a chain of messages begins here. The first may be noise that leads to it."""
        places: list[int] = []
        while len(places) < CHAIN and at != end:
            if at + 3 >= end:
                return None
            size, kind = _SIZE_AND_KIND.unpack_from(self.data, at)
            if kind not in _KINDS or not 0 < size < MOST_BYTES:
                return None
            places.append(at := at + 3 + size)
        return places[0]

    def _sort(self, starts: Places) -> None:
        raw = np.frombuffer(self.data, np.uint8)
        is_sample = raw[starts + 2] == _SAMPLE
        samples = starts[is_sample & (starts + BEFORE_FIELDS <= len(raw))]
        self.samples.add(samples, raw[samples + 3] + 256 * raw[samples + 4].astype(np.uint16))
        for at in starts[~is_sample].tolist():
            message = self._others[at] = self._message_at(at)
            if message[2] == _SUBSCRIPTION and len(message) > 6:
                topic = message[6:].decode(errors="replace")
                self.subscriptions[topic][message[3]] = int.from_bytes(message[4:6], "little")

    def _message_at(self, at: int) -> bytes:
        return self.data[at : at + 3 + _SIZE_AND_KIND.unpack_from(self.data, at)[0]]

    def formats(self) -> bytes:
        """A ULog with only the formats of the topics."""
        formats = (message for message in self._others.values() if message[2] == _FORMAT)
        return b"".join([self.data[:HEADER], *formats])

    def without_samples(self, kept: Iterable[int], clock: Places) -> bytes:
        """A ULog with only the samples of the `kept` subscriptions.

        A change of a parameter has no time of its own, so the sample of the `clock` before it stays too.
        """
        changes = [at for at, message in self._others.items() if message[2] == _PARAMETER]
        rows = np.searchsorted(clock, changes) - 1
        places = [clock[np.unique(rows[rows >= 0])], *map(self.samples.places, kept)]
        samples = {at: self._message_at(at) for at in np.concatenate(places).tolist()}
        messages = (message for _, message in sorted((self._others | samples).items()))
        log = bytearray().join([self.data[:HEADER], *messages])
        if self._has_flags and HEADER in self._others:
            log[_APPENDED_AT : _APPENDED_AT + _APPENDED.size] = bytes(_APPENDED.size)
        return bytes(log)


def fields_of(topic: str, formats: Mapping[str, Any]) -> dict[str, Field]:
    """By names like `q[0]`, without the padding at the end. None of a topic whose format is damaged."""
    fields, offset = {}, BEFORE_FIELDS
    try:
        for name, kind in _flattened(topic, formats):
            fields[name] = Field(np.dtype(_TYPES[kind]), offset)
            if (offset := offset + fields[name].dtype.itemsize) > MOST_BYTES:
                return {}
    except (KeyError, RecursionError):
        return {}
    while fields and next(reversed(fields)).startswith("_padding"):
        fields.popitem()
    return fields


def _flattened(topic: str, formats: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for kind, size, name in formats[topic].fields:
        for element in (f"{name}[{index}]" for index in range(size)) if size > 0 else [name]:
            if kind in _TYPES:
                yield element, kind
            else:
                yield from ((f"{element}.{inner}", own) for inner, own in _flattened(kind, formats))
