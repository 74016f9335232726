"""Telemetry logs: MAVLink frames, each after a big-endian time in microseconds."""

from __future__ import annotations

import hashlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flightdeck.engine.geo import Home
from flightdeck.engine.link.dialect import MESSAGE_IDS, layout_of, mav, text_of
from flightdeck.engine.link.frames import MAGIC, V1, V2, frame_at
from flightdeck.engine.link.parameters import decoded
from flightdeck.engine.logs.recording import (
    Columns,
    Identity,
    Recording,
    Said,
    Span,
    gather,
    mended,
)
from flightdeck.engine.scales import Array
from flightdeck.engine.signals import SIGNALS, source

EPOCH = 1_750_000_000
"""A simulated vehicle boots at this Unix time, and its tlog is stamped from there."""
MAX_GAP = 3600.0
"""A longer jump of the time stamps is a clock being set, not time passing."""
STRAY = 2
"""Seconds from its neighbours at which a time stamp is damaged."""
COPTER_TYPES = (2, 3, 4, 13, 14, 15, 29, 35, 43)
ROVER_TYPES = (10, 11)
VTOL_TYPES = range(19, 26)


def stamped(at: float, frames: Sequence[bytes]) -> bytes:
    stamp = (EPOCH * 10**6 + round(at * 1e6)).to_bytes(8, "big")
    return stamp.join([b"", *frames])


class Tlog(Recording):
    format = "tlog"
    sources = {  # noqa: RUF012
        **{name: signal.sources for name, signal in SIGNALS.items()},
        "roll_demand": [source("NAV_CONTROLLER_OUTPUT nav_roll")],
        "pitch_demand": [source("NAV_CONTROLLER_OUTPUT nav_pitch")],
        "vibration": [
            source("VIBRATION vibration_x vibration_y vibration_z", lambda *v: np.max(v, 0))
        ],
        "clipping": [source("VIBRATION clipping_0")],
        "innovation": [
            source(
                "EKF_STATUS_REPORT velocity_variance pos_horiz_variance pos_vert_variance "
                "compass_variance",
                lambda *ratios: np.max(ratios, 0),
            )
        ],
    }

    def __init__(self, data: bytes, home: Home | None = None, vehicle: str = "") -> None:
        """With a `home` it is a flight of ours, whose stamps are the vehicle's clock."""
        super().__init__(home)
        self.data = data + bytes(280)  # so that a short last frame can be gathered like the rest
        self._vehicle = vehicle

        self._index: dict[tuple[str, bytes], array[int]] = defaultdict(lambda: array("q"))
        self._scan(data)
        self._sender = self._find_autopilot()
        own = [np.array(found) for (_, who), found in self._index.items() if who == self._sender]
        self._frames = np.sort(np.concatenate(own)) if own else np.empty(0, np.int64)
        self._times = self._clock(ours=home is not None)

    def __len__(self) -> int:
        return sum(map(len, self._index.values()))

    def _scan(self, data: bytes) -> None:
        position, size, index = 8, len(data), self._index
        used = 0
        while position < size:
            end, layout = frame_at(data, position) if data[position] in (V1, V2) else (0, None)
            if layout:
                who = position + (5 if data[position] == V2 else 3)
                index[layout.name, data[who : who + 2]].append(position)
            elif not (end == size or (0 < end < size - 8 and _same_day(data, position, end))):
                found = MAGIC.search(data, position + 1)
                position = found.start() if found else size
                continue
            used += end + 8 - position
            position = end + 8
        self._lost_bytes = max(0, size - used)

    def _find_autopilot(self) -> bytes:
        traffic: Counter[bytes] = Counter()
        for (_, who), found in self._index.items():
            traffic[who] += len(found)
        pilots = [
            who
            for who, _ in traffic.most_common()
            if (beats := self._index.get(("HEARTBEAT", who)))
            and self._rows(np.array(beats[:1]), 9)[0, 5] != mav.MAV_AUTOPILOT_INVALID
        ]
        if len(pilots) > 1:
            self.notes.append(f"It holds {len(pilots)} vehicles. This is system {pilots[0][0]}.")
        return next(iter(pilots or [who for who, _ in traffic.most_common()]), b"")

    def _clock(self, ours: bool) -> Array:
        stamps = gather(self.data, self._frames - 8, 8).view(">u8")[:, 0].astype(np.int64)
        if ours:
            return (stamps - EPOCH * 10**6) / 1e6
        stamps = mended(stamps, STRAY * 10**6)
        steps = np.diff(stamps, prepend=stamps[:1]) / 1e6
        jumps = (steps > MAX_GAP) | (steps < -1)
        if jumps.any():
            self.notes.append(
                f"Its time stamps jump {jumps.sum()} time(s); the jumps are left out."
            )
        return np.maximum.accumulate(np.cumsum(np.where(jumps, 0, steps)))

    def _rows(self, frames: NDArray[np.int64], size: int) -> NDArray[np.uint8]:
        everything = np.frombuffer(self.data, np.uint8)
        rows = gather(self.data, frames + np.where(everything[frames] == V2, 10, 6), size)
        rows[np.arange(size) >= everything[frames + 1][:, None]] = 0
        return rows

    def read_table(self, name: str) -> Columns | None:
        found = self._index.get((name, self._sender))
        if not found or not (layout := layout_of(MESSAGE_IDS[name])):
            return None
        frames = np.array(found)
        formats = [f"S{c[:-1]}" if c.endswith("s") else f"<{c}" for c in layout.codes]
        dtype = np.dtype(list(zip(layout.fields, formats, strict=True)))
        records: Any = self._rows(frames, layout.wire.size).view(dtype)[:, 0]
        times = self._times[np.searchsorted(self._frames, frames)]
        return Columns(times, layout.fields, records.__getitem__)

    @property
    def span(self) -> Span:
        return Span(*self._times[[0, -1]].tolist()) if len(self._times) else Span(0.0, 0.0)

    @cached_property
    def identity(self) -> Identity:
        if not (beats := self.table("HEARTBEAT")):
            return Identity()
        kind = int(beats.column("type")[-1])
        vehicle = "copter" if kind in COPTER_TYPES else "rover" if kind in ROVER_TYPES else "plane"
        banner = next((text for _, text in self.said if text.startswith(("Ardu", "APM:"))), "")
        if "Copter" in banner:
            vehicle = "copter"
        elif vehicle == "plane" and (kind in VTOL_TYPES or self.params.get("Q_ENABLE")):
            vehicle = "quadplane"
        return Identity("px4" if self._is_px4 else "ardupilot", self._vehicle or vehicle, banner)

    @property
    def _is_px4(self) -> bool:
        beats = self.table("HEARTBEAT")
        return bool(beats and beats.column("autopilot")[-1] == mav.MAV_AUTOPILOT_PX4)

    @cached_property
    def said(self) -> list[Said]:
        table = self.table("STATUSTEXT")
        rows = zip(table.t.tolist(), table.column("text"), strict=True) if table else ()
        return [Said(at, text_of(text)) for at, text in rows]

    @cached_property
    def param_changes(self) -> list[tuple[float, str, float]]:
        if not (table := self.table("PARAM_VALUE")):
            return []
        bytewise = self._is_px4
        raw = table.column("param_value").view("<u4").tolist()
        rows = zip(
            table.t.tolist(), table.column("param_id"), raw, table.column("param_type"), strict=True
        )
        return [
            (at, text_of(name), decoded(bits.to_bytes(4, "little"), kind, bytewise))
            for at, name, bits, kind in rows
            if not name.startswith(b"_")
        ]

    def digest(self) -> str | None:
        """A hash of the time and raw value of every sample of every catalogued signal."""
        wanted = {
            (each.message, field)
            for signal in SIGNALS.values()
            for each in signal.sources
            for field in each.fields
        }
        digest, empty = hashlib.sha256(), True
        for message, field in sorted(wanted):
            if table := self.table(message):
                empty = False
                digest.update(f"{message}.{field}".encode())
                digest.update(np.round(table.t * 1000).astype("<i8").tobytes())
                digest.update(table.column(field).tobytes())
        return None if empty else digest.hexdigest()


def _same_day(data: bytes, start: int, end: int) -> bool:
    """Whether the next stamp follows this one, so that an unknown frame lies whole between."""
    return data[start - 8 : start - 5] == data[end : end + 3] and data[end + 8] in (V1, V2)
