"""Spares each branch the reading of all that PX4 logged before it, which would take longer than its flight."""

from __future__ import annotations

import struct
from collections import Counter
from pathlib import Path

FAST = 8
"""Hz. States and events come less often, and are all kept."""
BURST = 100
"""Records of a topic that are kept however fast they come."""
_HEADER = 16
_RECORD = struct.Struct("<HcHQ")
"""Its size and its kind, and of a sample its topic and its time in microseconds."""


class ThinnedLog:
    """The beginning of a ULog, with only one sample a second of its fast topics.

    That part is of a flight that has passed, so nothing is left to find in those.
    """

    def __init__(self) -> None:
        self._kept, self._read = bytearray(), 0
        self._counts: Counter[int] = Counter()
        self._seconds: dict[int, int] = {}

    def follow(self, log: Path) -> None:
        """Takes in what has been added to it."""
        with log.open("rb") as file:
            file.seek(self._read)
            data = file.read()
        at = 0 if self._read else min(_HEADER, len(data))
        self._kept += data[:at]
        while at + _RECORD.size <= len(data):
            size, kind, topic, microseconds = _RECORD.unpack_from(data, at)
            if (end := at + 3 + size) > len(data):
                break
            if kind != b"D" or self._is_kept(topic, microseconds // 10**6):
                self._kept += data[at:end]
            at = end
        self._read += at

    def _is_kept(self, topic: int, second: int) -> bool:
        self._counts[topic] += 1
        if self._counts[topic] > BURST + FAST * second and self._seconds.get(topic) == second:
            return False
        self._seconds[topic] = second
        return True

    def apply_to(self, log: Path) -> None:
        """Which must begin as the one that was followed."""
        with log.open("rb") as file:
            file.seek(self._read)
            rest = file.read()
        log.write_bytes(self._kept + rest)
