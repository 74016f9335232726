"""`ros2.ulg`: the samples that passed between the autopilot and the ROS 2 nodes, as a ULog."""

from __future__ import annotations

import re
import struct
from pathlib import Path

import numpy as np

from flightdeck.engine.logs.recording import EMPTY, Recording, Series
from flightdeck.engine.signals import AGE, ROS, USUAL_RATE

FILE_NAME = "ros2.ulg"
_START = b"ULog\x01\x12\x35\x01" + bytes(8)


def unversioned(topic: str) -> str:
    return re.sub(r"_v\d+$", "", topic)


def short_name(topic: str) -> str:
    """`/fmu/out/vehicle_status_v1` is `vehicle_status`."""
    return unversioned(topic.rpartition("/")[2])


def _record(kind: bytes, body: bytes) -> bytes:
    return struct.pack("<Hc", len(body), kind) + body


class TopicWriter:
    """A ULog has all its formats before its data, so it is written in the end."""

    def __init__(self, file: Path) -> None:
        self._file, self._head, self._data = file, bytearray(_START), bytearray()
        self._topics: dict[str, tuple[int, int]] = {}
        """The number and the size of each."""
        self._names: set[str] = set()

    def define(self, topic: str, name: str, fields: str, size: int) -> None:
        """The second topic of one name gets its direction added, as `mode_completed_in` does."""
        if topic not in self._topics:
            name += f"_{topic.split('/')[-2]}" if name in self._names else ""
            self._names.add(name)
            self._topics[topic] = number, _ = len(self._topics), size
            self._head += _record(b"F", f"{name}:uint64_t timestamp;{fields}".encode())
            self._data += _record(b"A", struct.pack("<BH", 0, number) + name.encode())

    def add(self, topic: str, at: float, sample: bytes) -> None:
        number, size = self._topics[topic]
        whole = sample[:size].ljust(size, b"\0")
        self._data += _record(b"D", struct.pack("<HQ", number, round(at * 1e6)) + whole)

    def close(self) -> None:
        self._file.write_bytes(self._head + self._data)


def topic_series(topics: Recording | None, name: str, end: float) -> Series:
    """Of `ros.TOPIC.FIELD`. A topic's age is told up to `end`, and just before each of its samples."""
    if not topics:
        return EMPTY
    if not name.endswith(AGE):
        return topics.series(name.removeprefix(ROS))
    times = topics.series(f"{name.removeprefix(ROS).removesuffix(AGE)}.timestamp").t
    if not len(times):
        return EMPTY
    moments = np.union1d(times[1:] - 1e-5, np.arange(times[0], end, 1 / USUAL_RATE))
    return Series(moments, moments - Series(times, times).at(moments))
