"""PX4's own log. pyulog reads its formats, parameters and texts."""

from __future__ import annotations

import io
from collections.abc import Collection, Mapping, Sequence
from contextlib import redirect_stdout
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from pyulog import ULog

from flightdeck.engine.errors import InputError
from flightdeck.engine.files import printable
from flightdeck.engine.geo import Home
from flightdeck.engine.logs.channels import CHANNELS
from flightdeck.engine.logs.record_index import Data, Places, ticks_among, values_at
from flightdeck.engine.logs.recording import (
    INFO,
    Columns,
    Identity,
    Recording,
    Series,
    Span,
    StatusText,
    instance_names,
    mended,
)
from flightdeck.engine.logs.ulog_index import Field, UlogIndex, fields_of
from flightdeck.engine.messages import msg
from flightdeck.engine.signals import (
    Source,
    pitch_of,
    rate_of,
    roll_of,
    source,
    split_instance,
    unless,
    yaw_of,
)
from flightdeck.engine.vehicles.px4.kinds import MODES
from flightdeck.engine.vehicles.recognition import kind_in_log

NAV_STATES = {
    0: "MANUAL", 1: "ALTCTL", 2: "POSCTL", 3: "MISSION", 4: "LOITER", 5: "RTL", 6: "POSITION_SLOW",
    8: "ALTITUDE_CRUISE", 10: "ACRO", 12: "LAND", 13: "TERMINATION", 14: "OFFBOARD", 15: "STABILIZED",
    17: "TAKEOFF", 18: "LAND", 19: "FOLLOWME", 20: "PRECLAND", 21: "ORBIT", 22: "VTOL_TAKEOFF",
}  # fmt: skip
SEVERITIES = ("EMERGENCY", "ALERT", "CRITICAL", "ERROR", "WARNING", "NOTICE", "INFO", "DEBUG")
MOST_PADDING = 8
LAST_SAMPLES = 20
"""Of each topic, among which its latest time is sought."""
SLACK = 5.0
"""Seconds. A topic's first sample may be older than the log; one much older is stale."""


def _mode(states: Any) -> Any:
    return np.array([MODES.numbers.get(NAV_STATES.get(state, ""), state) for state in states])


def _quaternion(topic: str, name: str, convert: Any) -> Source:
    return source(f"{topic} " + " ".join(f"{name}[{index}]" for index in range(4)), convert)


def _motion(prefix: str, suffix: str) -> dict[str, Sequence[Source]]:
    local, world, attitude = (
        f"vehicle_{topic}{suffix}" for topic in ("local_position", "global_position", "attitude")
    )
    return {
        f"{prefix}lat": [source(f"{world} lat", unless(0))],
        f"{prefix}lon": [source(f"{world} lon", unless(0))],
        f"{prefix}amsl": [source(f"{world} alt")],
        f"{prefix}climb": [source(f"{local} vz", -1.0)],
        f"{prefix}north_speed": [source(f"{local} vx")],
        f"{prefix}east_speed": [source(f"{local} vy")],
        f"{prefix}roll": [_quaternion(attitude, "q", roll_of)],
        f"{prefix}pitch": [_quaternion(attitude, "q", pitch_of)],
        f"{prefix}yaw": [_quaternion(attitude, "q", yaw_of)],
    }


def _largest(*columns: Any) -> Any:
    return np.fmax.reduce(columns)


_STICKS = "manual_control_setpoint"
_GPS = ("vehicle_gps_position", "sensor_gps", "sensor_gnss")
SOURCES: dict[str, Sequence[Source]] = {
    **_motion("", ""),
    **_motion("true.", "_groundtruth"),
    "alt": [source("vehicle_local_position z", -1.0)],
    "local_north": [
        source("vehicle_local_position x xy_valid", lambda x, valid: np.where(valid, x, np.nan))
    ],
    "local_east": [
        source("vehicle_local_position y xy_valid", lambda y, valid: np.where(valid, y, np.nan))
    ],
    "roll_demand": [_quaternion("vehicle_attitude_setpoint", "q_d", roll_of)],
    "pitch_demand": [_quaternion("vehicle_attitude_setpoint", "q_d", pitch_of)],
    "rate": [
        source("vehicle_angular_velocity xyz[0] xyz[1] xyz[2]", rate_of),
        source("vehicle_attitude rollspeed pitchspeed yawspeed", rate_of),
    ],
    "airspeed": [source("airspeed indicated_airspeed_m_s")],
    "mode": [source("vehicle_status nav_state", _mode)],
    "armed": [
        source("actuator_armed armed"),
        source("vehicle_status arming_state", lambda state: state == 2),
    ],
    "airborne": [source("vehicle_land_detected landed", lambda landed: 1 - landed)],
    "cruising": [source("vehicle_status vehicle_type", lambda kind: kind == 2)],
    "gps_fix": [source(f"{topic} fix_type") for topic in _GPS],
    "satellites": [source(f"{topic} satellites_used") for topic in _GPS],
    "battery_voltage": [source("battery_status voltage_v")],
    "stick_roll": [source(f"{_STICKS} roll"), source(f"{_STICKS} y")],
    "stick_pitch": [source(f"{_STICKS} pitch", -1.0), source(f"{_STICKS} x", -1.0)],
    "stick_throttle": [source(f"{_STICKS} throttle"), source(f"{_STICKS} z", lambda z: 2 * z - 1)],
    "stick_yaw": [source(f"{_STICKS} yaw"), source(f"{_STICKS} r")],
    "vibration": [source("vehicle_imu_status accel_vibration_metric")],
    "clipping": [
        source(
            "vehicle_imu_status accel_clipping[0] accel_clipping[1] accel_clipping[2]",
            lambda *parts: sum(parts),
        )
    ],
    "innovation": [
        source(
            f"estimator_status vel_test_ratio pos_test_ratio hgt_test_ratio {heading}_test_ratio",
            _largest,
        )
        for heading in ("hdg", "mag")
    ],
}
TOPICS = sorted(
    {source.message for listed in SOURCES.values() for source in listed}
    | {
        source.message
        for listed in CHANNELS.values()
        for source in listed
        if source.message.islower()
    }
    | {"event", "actuator_motors", "actuator_outputs", "esc_status"}
)
"""Those that signals come from. They decide when the log begins and ends."""


class Ulog(Recording):
    """A `.ulg` file."""

    format = "ulog"
    sources = SOURCES

    def __init__(self, data: Data, home: Home | None) -> None:
        super().__init__(home)
        index = UlogIndex(data)
        self._data, self._samples, self._lost_bytes = data, index.samples, index.lost_bytes
        logged = {
            topic: {instance: n for instance, n in numbers.items() if index.samples.counts[n]}
            for topic, numbers in index.subscriptions.items()
        }
        self._logged = {topic: numbers for topic, numbers in logged.items() if numbers}
        self._subscribed = index.subscriptions
        self._fields: dict[str, dict[str, Field]] = {}
        self._formats = _parsed(index.formats()).message_formats
        clock_topic, clock = self._densest()
        rest = index.without_samples(self._logged.get("event", {}).values(), clock)
        self._log = _parsed(rest, "event", clock_topic)
        places, stamps = self._stamped(clock_topic, clock[ticks_among(len(clock))])
        dense = mended(stamps / 1e6, SLACK) if len(stamps) else np.zeros(1)
        # SITL may stamp in Unix time. Our own flights keep it, as their telemetry does the same.
        self._zero = float(dense[0]) if dense[0] > 1e9 and home is None else 0.0
        self._dense = Span(dense.min() - self._zero, dense.max() - self._zero)
        self._clock = Series(places.astype(float), dense[: len(places)] - self._zero)

    def _densest(self) -> tuple[str, Places]:
        """The topic with the most samples whose format is sound, and their places."""
        numbers = {topic: self._number_of(topic, None) for topic in TOPICS}
        for topic in sorted(TOPICS, key=lambda name: -self._samples.counts[numbers[name]]):
            places = self._samples.places(numbers[topic])
            if len(self._stamped(topic, places[:LAST_SAMPLES])[0]):
                return topic, places
        return "", self._samples.places(-1)

    @property
    def is_empty(self) -> bool:
        return not (len(self._clock) or self._log.initial_parameters)

    def _seconds(self, microseconds: Any) -> Any:
        return microseconds / 1e6 - self._zero

    def _number_of(self, topic: str, instance: int | None) -> int:
        """Of a subscription, by default the topic's first. -1 if it has no samples."""
        numbers = self._logged.get(topic, {})
        return numbers.get(min(numbers, default=0) if instance is None else instance, -1)

    def _fields_of(self, topic: str) -> dict[str, Field]:
        if topic not in self._fields:
            self._fields[topic] = fields_of(topic, self._formats)
        return self._fields[topic]

    def _column(self, field: Field, places: Places) -> Any:
        return values_at(self._data, places, field.offset, field.dtype)

    def _stamped(self, topic: str, places: Places) -> tuple[Places, Any]:
        """Those of the samples that have their format's length, and their times in microseconds."""
        fields = self._fields_of(topic)
        if "timestamp" not in fields:
            return places[:0], np.empty(0)
        last = next(reversed(fields.values()))
        beyond = values_at(self._data, places, 0, "<u2") + 3.0 - last.offset - last.dtype.itemsize
        places = places[(beyond >= 0) & (beyond < MOST_PADDING)]
        return places, self._column(fields["timestamp"], places)

    def around(self, span: Span) -> Recording:
        if isinstance(self._data, bytes) or not len(self._clock):
            return self
        near = self.unread_copy()
        near._samples = self._samples.around(span, self._clock)
        return near

    def fields(self) -> dict[str, str]:
        return {
            f"{name}.{field}": ""
            for topic, instances in sorted(self._subscribed.items())
            for name in instance_names(topic, instances)
            for field in self._fields_of(topic)
            if not field.startswith("timestamp") and "_padding" not in field
        }

    @cached_property
    def declared(self) -> Mapping[str, Collection[str]]:
        return {topic: list(self._fields_of(topic)) for topic in self._formats}

    def read_table(self, name: str) -> Columns | None:
        topic, instance = split_instance(name)
        places = self._samples.places(self._number_of(topic, instance))
        places, stamps = self._stamped(topic, places)
        if not len(places):
            return None
        times, (start, end) = self._seconds(stamps), self._dense
        # A state that was last published long before the log began still holds when it begins.
        keep = (times <= end + SLACK) & ((times >= start - SLACK) | (np.arange(len(times)) == 0))
        times, places = np.where(times < start - SLACK, start, times)[keep], places[keep]
        fields = self._fields_of(topic)
        return Columns(
            np.maximum.accumulate(times),
            fields.keys(),
            lambda field: self._column(fields[field], places),
        )

    def read_series(self, name: str) -> Series:
        series = super().read_series(name)
        if name in ("north", "east") and not len(series.known()):
            return self.series(f"local_{name}")
        if name == "alt" and len(known := series.known()):
            armed = self.spans_of("armed")
            ground = known.at(max(armed[0].start, known.t[0])) if armed else known.v[0]
            return Series(series.t, series.v - ground, series.source)
        return series

    @cached_property
    def span(self) -> Span:
        start, end = self._dense
        lasts = [end]
        for topic in TOPICS:
            places = self._samples.places(self._number_of(topic, None))
            times = self._seconds(self._stamped(topic, places[-LAST_SAMPLES:])[1])
            lasts += times[times <= end + SLACK].tolist()
        return Span(float(start), float(max(lasts)))

    @cached_property
    def identity(self) -> Identity:
        release = self._log.get_version_info()
        commit = str(self._log.msg_info_dict.get("ver_sw", ""))[:10]
        words = ["PX4", release and "v{}.{}.{}".format(*release), commit and f"({commit})"]
        vehicle = kind_in_log("px4", "", self.params) or "copter"
        return Identity("px4", vehicle, " ".join(filter(None, words)))

    @cached_property
    def said(self) -> list[StatusText]:
        """Its plain and its tagged messages, and the events whose texts the log holds."""
        log = self._log
        messages = chain(log.logged_messages, *log.logged_messages_tagged.values())
        events = _events(log)
        texts = [
            (message.timestamp, message.message, message.log_level - ord("0"))
            for message in messages
            # A tab ends a message that an event repeats.
            if not (
                message.message.endswith("\t")
                and any(abs(at - message.timestamp) < 2e4 for at, _, _ in events)
            )
        ]
        return [
            StatusText(float(self._seconds(at)), printable(text).strip(), level)
            for at, text, level in sorted([*texts, *events], key=lambda pair: pair[0])
        ]

    @cached_property
    def param_changes(self) -> list[tuple[float, str, float]]:
        first = [
            (self._dense.start, name, _short(value))
            for name, value in self._log.initial_parameters.items()
        ]
        return first + [
            (self._seconds(at), name, _short(v)) for at, name, v in self._log.changed_parameters
        ]

    @cached_property
    def defaults(self) -> dict[str, float]:
        """PX4 logs a default only where the value differs from it."""
        if not self._log.has_default_parameters:
            return {}
        return self.params | {
            name: _short(value) for name, value in self._log.get_default_parameters(1).items()
        }

    @property
    def dropouts(self) -> int:
        return len(self._log.dropouts)


def _parsed(data: bytes, *topics: str) -> Any:
    with redirect_stdout(io.StringIO()):  # pyulog prints its warnings
        return ULog(io.BytesIO(data), list(topics))


def _events(log: Any) -> list[tuple[int, str, int]]:
    from pyulog.px4_events import PX4Events

    reader = PX4Events()
    reader.set_default_json_definitions_cb(lambda _: None)  # or it would download them
    with redirect_stdout(io.StringIO()):
        events = reader.get_logged_events(log)
    return [
        (int(at), text, SEVERITIES.index(level) if level in SEVERITIES else INFO)
        for at, level, text in events
        if not text.startswith("[Unknown event")
    ]


def _short(value: float | bytes) -> float:
    if isinstance(value, bytes | str):  # its type was damaged
        return np.nan
    return float(value) if isinstance(value, int) else float(str(np.float32(value)))


def read_ulog(data: Data, path: Path, home: Home | None = None) -> Ulog:
    try:
        log = Ulog(data, home)
    except Exception as error:  # noqa: BLE001 - damage makes pyulog raise nearly anything
        raise InputError(
            msg("is a ULog that cannot be read ({error})", error=error),
            msg("Copy it from the aircraft again."),
            path,
        ) from None
    if log.is_empty:
        raise InputError(
            msg("is a ULog with no readable record"), msg("Copy it from the aircraft again."), path
        )
    return log
