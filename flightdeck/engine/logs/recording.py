"""A flight as series of samples, whichever file they came from."""

from __future__ import annotations

import math
import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from flightdeck.engine.geo import Home
from flightdeck.engine.scales import Array
from flightdeck.engine.signals import SIGNALS, Source, signal_named
from flightdeck.engine.vehicles.kinds import VehicleKind
from flightdeck.engine.vehicles.modes import Modes
from flightdeck.engine.vehicles.recognition import kind_named


@frozen(eq=False)
class Series:
    """Times in seconds of the vehicle's clock, never falling."""

    t: Array
    v: Array
    source: str = ""

    def __len__(self) -> int:
        return len(self.t)

    def between(self, start: float, end: float) -> Series:
        first, last = self.t.searchsorted([start - 1e-6, end + 1e-6])
        return Series(self.t[first:last], self.v[first:last], self.source)

    def known(self) -> Series:
        keep = np.isfinite(self.v)
        return Series(self.t[keep], self.v[keep], self.source)

    def at(self, times: Any, stands: float = np.inf) -> Any:
        """The latest sample at each time; NaN if there is none within `stands` seconds."""
        if not len(self):
            return np.full(np.shape(times), np.nan)
        index = self.t.searchsorted(np.add(times, 1e-6)) - 1
        return np.where((index >= 0) & (times - self.t[index] <= stands), self.v[index], np.nan)

    def changes(self) -> Iterator[tuple[float, float]]:
        """The first sample, and each that differs from the one before."""
        known = self.known()
        for index in np.flatnonzero(np.diff(known.v, prepend=np.nan) != 0):
            yield float(known.t[index]), float(known.v[index])


EMPTY = Series(np.empty(0), np.empty(0))


class Columns(NamedTuple):
    """The records of one message. A column is decoded when it is asked for."""

    t: Array
    fields: Collection[str]
    column: Callable[[str], NDArray[Any]]


INFO = 6
MOST_INSTANCES = 32


class StatusText(NamedTuple):
    """A text message of the autopilot."""

    at: float
    text: str
    severity: int = INFO
    """A MAV_SEVERITY, where the log has one. Lower is graver."""


class Chunk(NamedTuple):
    """A part of a text. Those of one text share a `key`, and count from 0."""

    at: float
    key: object
    number: int
    raw: bytes
    severity: int = INFO


def rejoined(chunks: Iterable[Chunk]) -> list[StatusText]:
    texts: list[tuple[float, bytearray, int]] = []
    latest: dict[object, tuple[int, bytearray]] = {}
    for at, key, number, raw, severity in chunks:
        before, text = latest.get(key, (number, bytearray()))
        if number <= before:
            texts.append((at, text := bytearray(), int(severity)))
        text += raw.partition(b"\0")[0]
        latest[key] = number, text
    return [StatusText(at, text.decode(errors="replace"), severity) for at, text, severity in texts]


class Span(NamedTuple):
    """A stretch of the vehicle's clock, in seconds."""

    start: float
    end: float


class Identity(NamedTuple):
    """Each is empty if the log does not say."""

    autopilot: str = ""
    vehicle: str = ""
    version: str = ""

    @property
    def kind(self) -> VehicleKind:
        return kind_named(self.autopilot, self.vehicle)


BANNER = re.compile(
    r"(?:Ardu|APM:|(?=Blimp|AntennaT))(Copter|Plane|Rover|Sub|Blimp|AntennaTracker) V?\d.*"
)
"""ArduPilot's name and version. "ArduPilot Ready" is not that."""


class Recording(ABC):
    """A log of any format, which gives signals, fields and parameters by name."""

    format: str
    sources: ClassVar[Mapping[str, Sequence[Source]]]
    """Where each signal is found in this format, newest firmware first."""

    def __init__(self, home: Home | None = None) -> None:
        self._home = home
        self._series: dict[str, Series] = {}
        self._tables: dict[str, Columns | None] = {}
        self.notes: list[str] = []
        """What a reader should know about the file: damage, reboots, other senders."""
        self._lost_bytes = 0

    @property
    def lost_bytes(self) -> int:
        """How much of the file belongs to no whole record."""
        return self._lost_bytes

    def around(self, span: Span) -> Recording:
        """One that has at least this stretch. Of a long log it is read in far less memory."""
        return self

    def unread_copy(self) -> Self:
        """One that has cached no table or series, and whose home is this one's."""
        other = copy(self)
        other._series, other._tables, other._home = {}, {}, self.home
        return other

    def table(self, name: str) -> Columns | None:
        """The records of one message, if the log holds any. `IMU[1]` is one instance of it."""
        if name not in self._tables:
            self._tables[name] = self.read_table(name)
        return self._tables[name]

    @abstractmethod
    def read_table(self, name: str) -> Columns | None: ...

    @property
    @abstractmethod
    def span(self) -> Span: ...

    @property
    @abstractmethod
    def identity(self) -> Identity: ...

    @property
    def mode_table(self) -> Modes:
        return self.identity.kind.modes

    @property
    @abstractmethod
    def said(self) -> list[StatusText]: ...

    @property
    @abstractmethod
    def param_changes(self) -> list[tuple[float, str, float]]: ...

    @property
    def declared(self) -> Mapping[str, Collection[str]]:
        """The fields of each message that an autopilot's own log defines, even with no record of it."""
        return {}

    @abstractmethod
    def fields(self) -> dict[str, str]:
        """The unit of each number that it holds, by names like `ATT.Roll` and `IMU[1].AccZ`."""

    @property
    def defaults(self) -> dict[str, float]:
        """The parameters' defaults, where the firmware logged them."""
        return {}

    @property
    def dropouts(self) -> int | None:
        """How often the autopilot's logger could not keep up, where it says."""
        return None

    @cached_property
    def params(self) -> dict[str, float]:
        """The first value of each parameter."""
        return {name: value for _, name, value in reversed(self.param_changes)}

    @cached_property
    def is_of_a_helicopter(self) -> bool:
        return any(name.startswith("H_") for name in self.params)

    @cached_property
    def _param_histories(self) -> dict[str, list[tuple[float, float]]]:
        """Of those that have had a value."""
        histories = defaultdict(list)
        for at, name, value in self.param_changes:
            histories[name].append((at, value))
        known = {name for _, name, value in self.param_changes if math.isfinite(value)}
        return {name: histories[name] for name in known}

    def param(self, name: str) -> Series:
        """Under any name that it has had, in that name's unit."""
        if not (own := self.identity.kind.firmware.renames.among(name, self._param_histories)):
            return EMPTY
        pairs = np.array(self._param_histories[own.name])
        values = pairs[:, 1] if own.name == name else np.array([*map(own.written, pairs[:, 1])])
        return Series(pairs[:, 0], values)

    @cached_property
    def home(self) -> Home:
        """The simulator's launch point, or where the aircraft stood when it first armed."""
        if self._home:
            return self._home
        lat, lon, amsl = (self.series(name).known() for name in ("lat", "lon", "amsl"))
        if not (len(lat) and len(lon)):
            return Home(np.nan, np.nan, np.nan)
        armed = self.spans_of("armed")
        moment = max(lat.t[0], lon.t[0], armed[0].start if armed else 0)
        return Home(float(lat.at(moment)), float(lon.at(moment)), float(amsl.at(moment)))

    def series(self, name: str) -> Series:
        """A signal. Empty if the log does not hold it."""
        if name not in self._series:
            with np.errstate(all="ignore"):
                self._series[name] = self.read_series(name)
        return self._series[name]

    def read_series(self, name: str) -> Series:
        raw = signal_named(name).sources if name not in SIGNALS and "." in name else ()
        if len(series := self.first_of(self.sources.get(name, raw))):
            return series
        signal = SIGNALS.get(name)
        if signal and signal.derive:
            first, *others = (self.series(needed) for needed in signal.inputs)
            parts = [first.v, *(series.at(first.t) for series in others)]
            return Series(first.t, signal.derive(self.home, *parts), first.source)
        return EMPTY

    def first_of(self, sources: Iterable[Source]) -> Series:
        """From the first of them that the log holds."""
        for source in sources:
            table = self.table(source.message)
            if table and len(table.t) and all(field_ in table.fields for field_ in source.fields):
                with np.errstate(all="ignore"):
                    values = source.convert(
                        *(_numbers(table.column(field_)) for field_ in source.fields)
                    )
                return Series(table.t, np.asarray(values, float), source.message)
        return EMPTY

    def spans_of(self, flag: str) -> list[Span]:
        changes = [*self.series(flag).changes(), (self.span.end, 0.0)]
        return [Span(at, changes[i + 1][0]) for i, (at, on) in enumerate(changes[:-1]) if on]

    @cached_property
    def modes(self) -> list[tuple[float, str]]:
        changes = self.series("mode").changes()
        return [(at, self.mode_table.name_of(number)) for at, number in changes]


def runs_of(mask: NDArray[np.bool_]) -> NDArray[np.intp]:
    """One row for each unbroken run of true values: its first index, and the one after its last."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def instance_names(message: str, instances: Iterable[int]) -> list[str]:
    """The first goes by the message's own name."""
    return [
        message,
        *(f"{message}[{instance}]" for instance in sorted(instances)[1:MOST_INSTANCES]),
    ]


def _numbers(column: NDArray[Any]) -> Array:
    """A field that holds a text or an array is unknown as a number."""
    is_number = column.dtype.kind in "biuf" and column.ndim == 1
    return column.astype(float) if is_number else np.full(len(column), np.nan)


def mended(stamps: NDArray[Any], stray: float) -> NDArray[Any]:
    """Time stamps have no checksum. One that strays from its neighbours gets their median."""
    if len(stamps) < 5:
        return stamps
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(stamps, 2, mode="reflect"), 5)
    around = np.sort(windows)[:, 2]
    return np.where(np.abs(stamps - around) > stray, around, stamps)


def gather(data: bytes, offsets: NDArray[np.int64], size: int) -> NDArray[np.uint8]:
    """A copy of the `size` bytes at each offset, one row each."""
    if not len(offsets):
        return np.empty((0, size), np.uint8)
    at_every_byte: Any = np.ndarray(len(data) - size + 1, f"V{size}", data, 0, (1,))
    return np.asarray(at_every_byte[offsets].view(np.uint8).reshape(-1, size))
