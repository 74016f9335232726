"""`ros2.ulg`: the samples that passed between the autopilot and the ROS 2 nodes, as a ULog."""

from __future__ import annotations

import io
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.errors import nearest
from flightdeck.engine.logs.recording import EMPTY, Series
from flightdeck.engine.messages import msg
from flightdeck.engine.signals import AGE, ROS, USUAL_RATE

FILE_NAME = "ros2.ulg"
_START = b"ULog\x01\x12\x35\x01" + bytes(8)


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


class TopicLog:
    """What a run's `ros2.ulg` holds. Without the file, that is nothing."""

    def __init__(self, file: Path | None = None) -> None:
        self.topics: dict[str, Mapping[str, Any]] = {}
        """The columns of each topic that has a sample."""
        if file and file.is_file():
            from pyulog import ULog

            with passing_over(
                Exception
            ):  # the manifest tells of damage, and criteria then lack data
                datasets = ULog(io.BytesIO(file.read_bytes())).data_list
                self.topics = {dataset.name: dataset.data for dataset in datasets}

    def series(self, name: str, end: float) -> Series:
        """Of `ros.TOPIC.FIELD`. A topic's age is told up to `end`, and just before each of its samples."""
        topic, _, field = name.removeprefix(ROS).partition(".")
        if not (columns := self.topics.get(topic)):
            return EMPTY
        times = columns["timestamp"] / 1e6
        if not name.endswith(AGE):
            return Series(times, columns[field].astype(float)) if field in columns else EMPTY
        moments = np.union1d(times[1:] - 1e-5, np.arange(times[0], end, 1 / USUAL_RATE))
        return Series(moments, moments - Series(times, times).at(moments))

    def why_not(self, name: str) -> str:
        """Why it has no such field, if it has none."""
        topic, _, field = name.removeprefix(ROS).partition(".")
        if topic not in self.topics:
            hint = nearest(topic, self.topics)
            return msg("no node sent or received {topic}. {hint}", topic=topic, hint=hint)
        if field not in self.topics[topic] and not name.endswith(AGE):
            hint = nearest(field, self.topics[topic])
            return msg("{topic} has no {field}. {hint}", topic=topic, field=field, hint=hint)
        return ""
