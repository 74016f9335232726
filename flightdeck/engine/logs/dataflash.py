"""ArduPilot's own log, in its binary form and as the text that Mission Planner makes of it."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from flightdeck.engine.files import to_text
from flightdeck.engine.geo import Home
from flightdeck.engine.link.dialect import text_of
from flightdeck.engine.logs.dataflash_index import SCALES, TYPES, find_records, read_formats
from flightdeck.engine.logs.dataflash_sources import SOURCES
from flightdeck.engine.logs.record_index import Data, Places, ticks_among, values_at
from flightdeck.engine.logs.recording import (
    BANNER,
    Chunk,
    Columns,
    Identity,
    Recording,
    Series,
    Span,
    StatusText,
    instance_names,
    mended,
    rejoined,
)
from flightdeck.engine.messages import msg
from flightdeck.engine.scales import Array
from flightdeck.engine.signals import split_instance
from flightdeck.engine.vehicles.ardupilot.copter import ARDUCOPTER
from flightdeck.engine.vehicles.ardupilot.plane import ARDUPLANE
from flightdeck.engine.vehicles.families import family_of
from flightdeck.engine.vehicles.recognition import kind_in_log

INSTANCE_FIELDS = ("I", "C", "IMU", "Inst", "Instance")
STRAY_SECONDS = 600.0
"""A record this far from its neighbours in time is damaged."""
CLOCK_STRAY_SECONDS = 5.0
WEEK_SECONDS = 604_800
_ABOUT_THE_LOG = {"FMT", "FMTU", "UNIT", "MULT", "PARM", "MSG", "FILE", "VER"}
_ALL = slice(None)
_NOT_NUMBERS = "nNZa"
_PREFIXES = {0: "", 1: "", 0.01: "c", 0.001: "m", 1e-6: "µ"}


class Records(NamedTuple):
    """Every record of one kind. `places` are their positions in the file."""

    places: Places
    fields: Collection[str]
    column: Callable[..., NDArray[Any]]
    """Takes a field, and perhaps the rows that are wanted of it."""


class Dataflash(Recording):
    """An ArduPilot log, whatever its form."""

    format = "dataflash"
    sources = SOURCES

    def __init__(self, home: Home | None) -> None:
        super().__init__(home)
        self.counts: dict[str, int] = {}
        self.banner = ""

    @abstractmethod
    def records(self, name: str) -> Records: ...

    def _own_times(self, name: str, rows: Any = _ALL) -> Array | None:
        records = self.records(name)
        if "TimeUS" in records.fields:
            return np.asarray(records.column("TimeUS", rows) / 1e6)
        # In old logs a GPS record's TimeMS is the time of the week.
        field = "T" if name.startswith("GPS") else "TimeMS"
        return records.column(field, rows) / 1e3 if field in records.fields else None

    def _unstamped_clock(self) -> Series:
        """For the oldest logs: from the GPS's time of the week, or by counting records of a fixed rate."""
        gps = self.records("GPS") if "GPS" in self.counts else None
        if gps and {"Time", "Status"} <= set(gps.fields):
            has_fix = (gps.column("Status") >= 2) & (gps.column("Time") > 0)
            if has_fix.sum() > 1:
                week = np.unwrap(gps.column("Time")[has_fix] / 1e3, period=WEEK_SECONDS)
                self.notes.append(msg("It has no time stamps, so its time is the GPS's."))
                seconds = np.maximum.accumulate(mended(week, STRAY_SECONDS))
                return _extended(gps.places[has_fix], seconds, self._tenths)
        if len(tenths := self._tenths) > 1:
            self.notes.append(
                msg("It has neither time stamps nor a GPS, so ten CTUN records count as a second.")
            )
            return Series(tenths.astype(float), np.arange(len(tenths)) / 10)
        return Series(np.zeros(1), np.zeros(1))

    @property
    def _tenths(self) -> Places:
        """The places of a record that is written ten times a second."""
        return self.records("CTUN").places if "CTUN" in self.counts else np.empty(0, np.int64)

    @cached_property
    def _clock(self) -> Series:
        """Time by position in the file, from the most frequent record that has one."""
        for name in sorted(self.counts, key=self.counts.__getitem__, reverse=True):
            rows = ticks_among(self.counts[name])
            if (times := self._own_times(name, rows)) is not None and times.any():
                places = self.records(name).places[rows].astype(float)
                return Series(places, mended(times, CLOCK_STRAY_SECONDS))
        return self._unstamped_clock()

    def read_table(self, name: str) -> Columns | None:
        name, instance = split_instance(name)
        if not self.counts.get(name):
            return None
        records, clock = self.records(name), self._clock
        if not len(records.places):
            return None
        nearby = np.interp(records.places, clock.t, clock.v)
        own = self._own_times(name)
        times = nearby if own is None else own
        keep = np.abs(times - nearby) < STRAY_SECONDS
        field = self._instance_field(name, list(records.fields))
        numbers = records.column(field) if field else np.zeros(len(keep))
        keep &= numbers == (numbers.min() if instance is None else instance)
        rows = np.flatnonzero(keep)
        rising = np.maximum.accumulate(times[keep])
        return Columns(rising, records.fields, lambda field: records.column(field, rows))

    def _instance_field(self, name: str, fields: list[str]) -> str:
        return next((field_ for field_ in fields[1:2] if field_ in INSTANCE_FIELDS), "")

    def fields(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for message in sorted(self.counts.keys() - _ABOUT_THE_LOG):
            units = self._units_of(message)
            field = self._instance_field(message, self._fields_of(message))
            numbers = np.unique(self.records(message).column(field)).tolist() if field else []
            for name in instance_names(
                message, (int(number) for number in numbers if 0 <= number < 256)
            ):
                found |= {
                    f"{name}.{key}": u for key, u in units.items() if key not in (field, "TimeUS")
                }
        return found

    @abstractmethod
    def _fields_of(self, message: str) -> list[str]: ...

    @abstractmethod
    def _units_of(self, message: str) -> dict[str, str]:
        """Of its fields that are numbers."""

    def read_series(self, name: str) -> Series:
        series = super().read_series(name)
        # An event about something else leaves a state as it was.
        return series.known() if series.source == "EV" else series

    @cached_property
    def span(self) -> Span:
        tables = filter(None, map(self.table, ("MSG", "MODE", "EV", "ATT", "GPS")))
        ends = [
            at
            for values in (self._clock.v, *(columns.t for columns in tables))
            for at in (*values[:1], *values[-1:])
        ]
        return Span(float(min(ends)), float(max(ends)))

    def _texts(self, name: str, field: str) -> list[tuple[float, str]]:
        table = self.table(name)
        if not table or field not in table.fields or table.column(field).dtype.kind != "S":
            return []
        return list(zip(table.t.tolist(), map(text_of, table.column(field)), strict=True))

    @cached_property
    def said(self) -> list[StatusText]:
        table = self.table("MSG")
        if not (table and self._texts("MSG", "Message")):
            return []
        # Since 4.7 a long text is split over several records.
        split = {"ID", "Seq"} <= set(table.fields)
        ids, parts = (
            table.column(f).tolist() if split else [0] * len(table.t) for f in ("ID", "Seq")
        )
        return rejoined(map(Chunk, table.t.tolist(), ids, parts, table.column("Message")))

    @cached_property
    def identity(self) -> Identity:
        texts = (self.banner, *(said.text for said in self.said))
        banner = next(filter(None, map(BANNER.match, texts)), None)
        oldest = ARDUCOPTER if "FRAME" in self.params else ARDUPLANE
        family = banner[1].lower() if banner else (family_of(self.params) or oldest).name
        vehicle = kind_in_log("ardupilot", family, self.params)
        return Identity("ardupilot", vehicle, banner[0] if banner else "")

    def _param_column(self, field: str) -> list[tuple[float, str, float]]:
        names, table = self._texts("PARM", "Name"), self.table("PARM")
        if not (names and table and field in table.fields):
            return []
        if (column := table.column(field)).dtype.kind not in "iuf" or column.ndim > 1:
            return []
        values = column.astype(str).astype(float).tolist()  # 0.1, not 0.10000000149
        return [(at, name, value) for (at, name), value in zip(names, values, strict=True)]

    @cached_property
    def param_changes(self) -> list[tuple[float, str, float]]:
        return self._param_column("Value")

    @cached_property
    def defaults(self) -> dict[str, float]:
        logged = reversed(self._param_column("Default"))
        return {name: value for _, name, value in logged if not np.isnan(value)}

    @property
    def dropouts(self) -> int | None:
        for name in ("DSF.Dp", "PM.LogDrop"):
            if len(series := self.series(name).known()):
                return int(series.v.max())
        return None


def _extended(places: Places, seconds: Array, tenths: Places) -> Series:
    """A clock from 0 that counts the `tenths` before its first place and after its last."""
    before, after = tenths[tenths < places[0]], tenths[tenths > places[-1]]
    times = np.concatenate(
        [
            seconds[0] + np.arange(-len(before), 0) / 10,
            seconds,
            seconds[-1] + np.arange(1, len(after) + 1) / 10,
        ]
    )
    return Series(np.concatenate([before, places, after]).astype(float), times - times[0])


class BinaryDataflash(Dataflash):
    """A `.bin` file."""

    def __init__(self, data: Data, home: Home | None = None) -> None:
        super().__init__(home)
        self.data = data
        formats = read_formats(data)
        self._index, self._lost_bytes = find_records(data, formats)
        totals = self._index.counts
        self._formats = {
            format_.name: (kind, format_) for kind, format_ in formats.items() if totals[kind]
        }
        self.counts = {name: totals[kind] for name, (kind, _) in self._formats.items()}
        self._declared = {format_.name: format_.columns for format_ in formats.values()}

    @property
    def declared(self) -> Mapping[str, Collection[str]]:
        return self._declared

    def around(self, span: Span) -> Recording:
        if isinstance(self.data, bytes):
            return self
        near = self.unread_copy()
        near._clock, near._units = self._clock, self._units
        near._index = self._index.around(span, self._clock)
        return near

    def _lookup(self, message: str, key: str, value: str) -> dict[int, Any]:
        records = self.records(message) if message in self.counts else None
        if not (records and {key, value} <= set(records.fields)):
            return {}
        return dict(zip(records.column(key).tolist(), records.column(value).tolist(), strict=True))

    @cached_property
    def _units(self) -> dict[int, bytes]:
        """A letter for each field, by type of record. `#` marks the instance."""
        return self._lookup("FMTU", "FmtType", "UnitIds")

    @cached_property
    def _meanings(self) -> tuple[dict[int, bytes], dict[int, bytes], dict[int, float]]:
        """Each type's letters for its multipliers, and what the letters of both kinds stand for."""
        return (
            self._lookup("FMTU", "FmtType", "MultIds"),
            self._lookup("UNIT", "Id", "Label"),
            self._lookup("MULT", "Id", "Mult"),
        )

    def _fields_of(self, message: str) -> list[str]:
        return list(self._formats[message][1].columns)

    def _units_of(self, message: str) -> dict[str, str]:
        (kind, format_), (multipliers, labels, factors) = self._formats[message], self._meanings
        letters = zip_longest(self._units.get(kind, b""), multipliers.get(kind, b""))
        found = {}
        for field, (code, _) in format_.columns.items():
            unit, multiplier = next(letters, (0, 0))
            label = text_of(labels.get(unit, b"")).replace("UNKNOWN", "")
            label = re.sub("^deg(heading|latitude|longitude)", "deg", label)
            factor = 1 if code in SCALES else float(f"{factors.get(multiplier, 1):.3g}")
            if code not in _NOT_NUMBERS:
                found[field] = label and _PREFIXES.get(factor, f"{factor:g} ") + label
        return found

    def _instance_field(self, name: str, fields: list[str]) -> str:
        kind, format_ = self._formats[name]
        marked = (
            field_
            for field_, unit in zip(fields, self._units.get(kind, b""), strict=False)
            if unit == ord("#")
        )
        numeric = (
            marked_column for marked_column in marked if format_.columns[marked_column][0] in "bBhH"
        )
        return next(numeric, "") or super()._instance_field(name, fields)

    def records(self, name: str) -> Records:
        kind, format_ = self._formats[name]
        places = self._index.places(kind)

        def column(field: str, rows: Any = _ALL) -> NDArray[Any]:
            code, offset = format_.columns[field]
            values = values_at(self.data, places[rows], offset, TYPES[code])
            return values * SCALES[code] if code in SCALES else values

        return Records(places, format_.columns, column)


class TextDataflash(Dataflash):
    """A `.log` file."""

    def __init__(self, data: bytes, home: Home | None = None) -> None:
        super().__init__(home)
        self._codes: dict[str, dict[str, str]] = {}
        self._lines: dict[str, list[tuple[int, str]]] = defaultdict(list)
        for number, line in enumerate(to_text(data).split("\n")):
            name, comma, rest = (part.strip() for part in line.partition(","))
            if name == "FMT" and len(parts := [part.strip() for part in rest.split(",")]) > 4:
                self._codes[parts[2]] = dict(zip(parts[4:], parts[3], strict=False))
            elif name in self._codes and rest.count(",") >= len(self._codes[name]) - 1:
                self._lines[name].append((number, rest))
            elif BANNER.match(line):
                self.banner = line.strip()
            elif comma or self._lines:
                self._lost_bytes += len(line)
        self.counts = {name: len(lines) for name, lines in self._lines.items()}

    def records(self, name: str) -> Records:
        lines, codes = self._lines[name], self._codes[name]

        def column(field: str, rows: Any = _ALL) -> NDArray[Any]:
            index = list(codes).index(field)
            wanted = (lines[row][1] for row in np.arange(len(lines))[rows].tolist())
            cells = [line.split(",", len(codes) - 1)[index].strip() for line in wanted]
            if codes[field] in "nNZ":
                return np.array([cell.encode() for cell in cells])
            return np.array([self._number(cell, codes[field]) for cell in cells])

        return Records(np.array([number for number, _ in lines]), codes, column)

    def _fields_of(self, message: str) -> list[str]:
        return list(self._codes[message])

    def _units_of(self, message: str) -> dict[str, str]:
        return {key: "" for key, code in self._codes[message].items() if code not in _NOT_NUMBERS}

    def _number(self, cell: str, code: str) -> float:
        try:
            return float(cell)
        except ValueError:
            if code != "M":
                return np.nan
            numbers = {
                name.replace("_", ""): number for name, number in self.mode_table.numbers.items()
            }
            return numbers.get(re.sub(r"[\W_]", "", cell.upper()), np.nan)
