"""Telemetry logs: MAVLink frames, each after a big-endian time in microseconds."""

from __future__ import annotations

import hashlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache, cached_property
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from flightdeck.engine.geo import Home
from flightdeck.engine.link.dialect import (
    INSTANCE_FIELDS,
    MESSAGE_IDS,
    READABLE_IDS,
    field_units,
    layout_of,
    mav,
    text_of,
)
from flightdeck.engine.link.frames import MAGIC, V1, V2, frame_at
from flightdeck.engine.link.parameters import decoded
from flightdeck.engine.logs.recording import (
    BANNER,
    Chunk,
    Columns,
    Identity,
    Recording,
    Series,
    Span,
    StatusText,
    gather,
    instance_names,
    rejoined,
)
from flightdeck.engine.logs.tlog_clock import frame_times
from flightdeck.engine.messages import msg
from flightdeck.engine.scales import Array
from flightdeck.engine.signals import SIGNALS, source, split_instance
from flightdeck.engine.vehicles.modes import Modes
from flightdeck.engine.vehicles.recognition import kind_in_log

EPOCH = 1_750_000_000
"""A simulated vehicle boots at this Unix time, and its tlog is stamped from there."""
STAMP = 8
"""Bytes before each frame. MAVProxy's `.tlog.raw` has none."""
GROUND_STATION = 190
"""The component as which MAVProxy logs the parameters that it fetched by FTP."""
DIGESTED = {
    "ATTITUDE": "pitch pitchspeed roll rollspeed time_boot_ms yaw yawspeed",
    "EKF_STATUS_REPORT": "flags",
    "ESTIMATOR_STATUS": "flags",
    "EXTENDED_SYS_STATE": "landed_state vtol_state",
    "GLOBAL_POSITION_INT": "alt lat lon relative_alt vx vy vz",
    "GPS_RAW_INT": "fix_type satellites_visible",
    "HEARTBEAT": "base_mode custom_mode",
    "HIL_STATE_QUATERNION": (
        "alt attitude_quaternion[0] attitude_quaternion[1] attitude_quaternion[2] "
        "attitude_quaternion[3] lat lon pitchspeed rollspeed vx vy vz yawspeed"
    ),
    "MISSION_CURRENT": "seq",
    "SIM_STATE": "alt lat_int lon_int pitch roll vd ve vn xgyro yaw ygyro zgyro",
    "SYS_STATUS": "battery_remaining onboard_control_sensors_health voltage_battery",
    "VFR_HUD": "airspeed throttle",
}
"""The fields that a digest covers, in order. A change would spoil every stored digest."""
_CLOCKED = ("ATTITUDE", "GLOBAL_POSITION_INT", "SYSTEM_TIME", "SCALED_PRESSURE", "RC_CHANNELS")


class Sent(NamedTuple):
    """One message of a conversation with the vehicle."""

    at: float
    name: str
    by_vehicle: bool
    fields: Any
    sender: tuple[int, ...]
    """Its system and component."""


def stamped(at: float, frames: Sequence[bytes]) -> bytes:
    stamp = (EPOCH * 10**6 + round(at * 1e6)).to_bytes(8, "big")
    return stamp.join([b"", *frames])


class Tlog(Recording):
    """A `.tlog` file. A flight's digest is taken from it."""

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

    def __init__(
        self, data: bytes, home: Home | None = None, vehicle: str = "", stamp: int = STAMP
    ) -> None:
        """With a `home` it is a flight of ours, whose stamps are the vehicle's clock."""
        super().__init__(home)
        self.data = data + bytes(280)  # so that a short last frame can be gathered like the rest
        self._vehicle, self._stamp = vehicle, stamp
        self._index: dict[tuple[str, bytes], array[int]] = defaultdict(lambda: array("q"))
        self._lost_bytes = 0
        if home is None or not self._index_at_once(data):
            self._scan(data)
        self._sender = self._find_autopilot()
        own = [np.array(found) for (_, who), found in self._index.items() if who == self._sender]
        self._frames = np.sort(np.concatenate(own)) if own else np.empty(0, np.int64)
        self._times = self._clock(ours=home is not None)

    @cached_property
    def mode_table(self) -> Modes:
        """With the names that the autopilot gave to modes which are newer than flightdeck."""
        known, listed = super().mode_table, self.table("AVAILABLE_MODES")
        if not listed:
            return known
        names = zip(listed.column("custom_mode").tolist(), listed.column("mode_name"), strict=True)
        reported = {number: text_of(name) for number, name in names}
        return known.as_reported(reported | dict.fromkeys(known.numbers.values(), ""))

    def __len__(self) -> int:
        return sum(map(len, self._index.values()))

    def _index_at_once(self, data: bytes) -> bool:
        """For a whole recording of ours, whose frames were checked as they arrived. False for any other."""
        everything, size = np.frombuffer(self.data, np.uint8), len(data)
        starts = np.flatnonzero(everything[STAMP:size] == V2) + STAMP
        for place, byte in enumerate(stamped(0, [b""])[:3]):
            starts = starts[everything[starts - STAMP + place] == byte]
        ends = starts + everything[starts + 1] + 12
        if not np.array_equal(np.append(starts, size + STAMP), np.append(0, ends) + STAMP):
            return False
        # A header's last five bytes are its sender and the message's id.
        kinds = np.ascontiguousarray(gather(self.data, starts + 2, 8)).view("<u8")[:, 0] >> 24
        order = np.argsort(kinds, kind="stable")
        groups = np.split(starts[order], np.flatnonzero(np.diff(kinds[order])) + 1) if size else []
        for group in sorted(groups, key=lambda frames: frames[0]):
            header = data[group[0] : group[0] + 10]
            if layout := layout_of(int.from_bytes(header[7:], "little")):
                self._index[layout.name, header[5:7]] = array("q", group.tobytes())
        return True

    def _scan(self, data: bytes) -> None:
        size, index, stamp = len(data), self._index, self._stamp
        position, used = stamp, 0
        while position < size:
            end, layout = frame_at(data, position) if data[position] in (V1, V2) else (0, None)
            if layout:
                who = position + (5 if data[position] == V2 else 3)
                index[layout.name, data[who : who + 2]].append(position)
            elif not (
                end == size or (0 < end < size - stamp and _is_followed(data, position, end, stamp))
            ):
                found = MAGIC.search(data, position + 1)
                position = found.start() if found else size
                continue
            used += end + stamp - position
            position = end + stamp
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
            self.notes.append(
                msg(
                    "It holds {count} vehicles. This is system {pilots}.",
                    count=len(pilots),
                    pilots=pilots[0][0],
                )
            )
        return next(iter(pilots or [who for who, _ in traffic.most_common()]), b"")

    def _clock(self, ours: bool) -> Array:
        stamps = None
        if self._stamp:
            stamps = (
                gather(self.data, self._frames - STAMP, STAMP).view(">u8")[:, 0].astype(np.int64)
            )
            if ours:
                return (stamps - EPOCH * 10**6) / 1e6
        times, notes = frame_times(self._frames, stamps, self._boot_clock())
        self.notes += notes
        return times

    def _boot_clock(self) -> Series:
        """By position in the file, from the most frequent message that carries it."""
        name = max(
            _CLOCKED, key=lambda candidate: len(self._index.get((candidate, self._sender), ()))
        )
        frames = np.array(self._index.get((name, self._sender), ()), np.int64)
        return Series(frames.astype(float), self._records(name, frames)["time_boot_ms"] / 1000)

    def _records(self, name: str, frames: NDArray[np.int64]) -> Any:
        dtype = _dtype_of(name)
        return self._rows(frames, dtype.itemsize).view(dtype)[:, 0]

    def _rows(self, frames: NDArray[np.int64], size: int) -> NDArray[np.uint8]:
        everything = np.frombuffer(self.data, np.uint8)
        rows = gather(self.data, frames + np.where(everything[frames] == V2, 10, 6), size)
        rows *= np.arange(size, dtype=np.uint8) < everything[frames + 1][:, None]
        return rows

    def read_table(self, name: str) -> Columns | None:
        message, instance = split_instance(name)
        table = self._table_from(message, [self._sender])
        if instance is None or not table:
            return table
        keep = table.column(INSTANCE_FIELDS[message]) == instance
        return Columns(table.t[keep], table.fields, lambda field: table.column(field)[keep])

    def fields(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for message in sorted(n for n, who in self._index if who == self._sender):
            if message in MESSAGE_IDS and (table := self.table(message)):
                field = INSTANCE_FIELDS.get(message)
                numbers = np.unique(table.column(field)).tolist() if field else []
                # Without a number, a message stands for all of its instances at once.
                numbered = instance_names(message, [-1, *numbers])[1:] if numbers[1:] else [message]
                found |= {
                    f"{n}.{key}": u for n in numbered for key, u in field_units(message).items()
                }
        return found

    def exchange(self, names: Collection[str]) -> list[Sent]:
        """These messages of every sender, in their order in the file."""
        found = []
        for (name, who), places in list(self._index.items()):
            if (
                name in names
                and self._sender
                and len(self._times)
                and (table := self._table_from(name, [who]))
            ):
                records = self._records(name, np.array(places))
                rows = zip(places, table.t.tolist(), records, strict=True)
                found += [
                    (n, Sent(at, name, who == self._sender, row, tuple(who))) for n, at, row in rows
                ]
        return [sent for _, sent in sorted(found, key=lambda pair: pair[0])]

    def sent(self, name: str) -> Columns | None:
        """The records of one message that anyone but the vehicle sent."""
        senders = [who for known, who in self._index if known == name and who != self._sender]
        return self._table_from(name, senders) if len(self._times) else None

    def _table_from(self, name: str, senders: Iterable[bytes]) -> Columns | None:
        found = [offsets for who in senders if (offsets := self._index.get((name, who)))]
        if not found:
            return None
        frames = np.sort(np.concatenate(found))
        records = self._records(name, frames)
        times = self._times.take(np.searchsorted(self._frames, frames), mode="clip")
        return Columns(times, records.dtype.names, records.__getitem__)

    def read_series(self, name: str) -> Series:
        series = super().read_series(name)
        if name != "alt" or not self._is_px4 or not (armed := self.spans_of("armed")):
            return series
        # PX4 moves home's altitude in flight, so home is kept as it was at the first arming.
        amsl, flown = self.series("amsl").v, series.t >= armed[0].start
        ground = (amsl - series.v)[flown][:1].sum()
        return Series(series.t, np.where(flown, amsl - ground, series.v), series.source)

    @property
    def span(self) -> Span:
        return Span(*self._times[[0, -1]].tolist()) if len(self._times) else Span(0.0, 0.0)

    @cached_property
    def identity(self) -> Identity:
        if not (beats := self.table("HEARTBEAT")):
            return Identity()
        params = {**self.params, "MAV_TYPE": int(beats.column("type")[-1])}
        banner = next(filter(None, (BANNER.match(said.text) for said in self.said)), None)
        autopilot = "px4" if self._is_px4 else "ardupilot"
        vehicle = kind_in_log(autopilot, banner[1].lower() if banner else "", params) or "plane"
        return Identity(autopilot, self._vehicle or vehicle, banner[0] if banner else "")

    @property
    def _is_px4(self) -> bool:
        beats = self.table("HEARTBEAT")
        return bool(beats and beats.column("autopilot")[-1] == mav.MAV_AUTOPILOT_PX4)

    @cached_property
    def said(self) -> list[StatusText]:
        """By the autopilot, and by the vehicle's other components."""
        chunks: list[Chunk] = []
        for name, who in self._index:
            if name == "STATUSTEXT" and who[:1] == self._sender[:1]:
                table = self._table_from(name, [who])
                assert table
                keys = ((who, id_) for id_ in table.column("id"))
                columns = map(table.column, ("chunk_seq", "text", "severity"))
                chunks += map(Chunk, table.t.tolist(), keys, *columns)
        return sorted(rejoined(chunks), key=lambda text: text.at)

    @cached_property
    def param_changes(self) -> list[tuple[float, str, float]]:
        senders = {self._sender, self._sender[:1] + bytes([GROUND_STATION])}
        if not (table := self._table_from("PARAM_VALUE", senders)):
            return []
        bytewise = self._is_px4
        names = map(text_of, table.column("param_id").tolist())
        raw, kinds = table.column("param_value").view("V4"), table.column("param_type")
        values = map(decoded, raw.tolist(), kinds.tolist(), repeat(bytewise))
        changes = zip(table.t.tolist(), names, values, strict=True)
        return [change for change in changes if change[1][:1] != "_"]

    def digest(self) -> str | None:
        """A hash of the time and raw value of every sample of the fields that describe a flight."""
        wanted = ((name, field) for name, fields in DIGESTED.items() for field in fields.split())
        digest, empty = hashlib.sha256(), True
        for message, field in wanted:
            if table := self.table(message):
                empty = False
                digest.update(f"{message}.{field}".encode())
                digest.update(np.round(table.t * 1000).astype("<i8").tobytes())
                digest.update(table.column(field).tobytes())
        return None if empty else digest.hexdigest()


@cache
def _dtype_of(name: str) -> np.dtype[Any]:
    layout = layout_of(READABLE_IDS[name])
    assert layout
    formats = [f"S{code[:-1]}" if code.endswith("s") else f"<{code}" for code in layout.codes]
    return np.dtype(list(zip(layout.fields, formats, strict=True)))


def _is_followed(data: bytes, start: int, end: int, stamp: int) -> bool:
    """Whether the next stamp and frame follow, so that an unknown frame lies whole between."""
    same_day = not stamp or data[start - stamp : start - stamp + 3] == data[end : end + 3]
    return same_day and data[end + stamp] in (V1, V2)
