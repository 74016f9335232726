"""A stored run or a log file, with everything that can be plotted from it."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from flightdeck.engine.evidence.runs import is_run
from flightdeck.engine.evidence.stored_run import StoredRun
from flightdeck.engine.execution.restoring import with_logs
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.geo import Place
from flightdeck.engine.judge.diagnosis.diagnose import Diagnosis, diagnose
from flightdeck.engine.judge.sampling import Evidence, Sampled
from flightdeck.engine.logs.plans import Plans
from flightdeck.engine.logs.reading import read_log
from flightdeck.engine.logs.recording import EMPTY, Recording, Series, Span
from flightdeck.engine.logs.run import RunLogs, series_among
from flightdeck.engine.messages import msg
from flightdeck.engine.signals import SIGNALS
from flightdeck.engine.spec.expressions.checker import WrongTypeError
from flightdeck.engine.spec.expressions.evaluate import numbers, truth
from flightdeck.engine.spec.expressions.names import Names
from flightdeck.engine.spec.expressions.parser import parse_expression

TRACK_POINTS = 600


class Field(NamedTuple):
    """Something that a log holds."""

    unit: str
    doc: str = ""
    formula: str = ""


_OF_LOGS = {
    "roll_demand": Field("deg", msg("The roll that the controller asks for")),
    "pitch_demand": Field("deg", msg("The pitch that the controller asks for")),
    "tilt_demand": Field(
        "deg", msg("The lean that the controller asks for"), "hypot(roll_demand, pitch_demand)"
    ),
    "vibration": Field("m/s²", msg("Vibration, on the worst axis")),
    "clipping": Field("", msg("How often the accelerometer went beyond its range")),
    "innovation": Field("", msg("The estimator's worst test ratio; above 1 it rejects a sensor")),
}
"""What scenarios have no signal for, as plain telemetry lacks it."""


class Curve(NamedTuple):
    """A field or an expression, over the whole log."""

    text: str
    unit: str
    series: Series


class FlightLog:
    """Times are in seconds of the vehicle's clock."""

    def __init__(self, source: StoredRun | Path) -> None:
        self.run = source if isinstance(source, StoredRun) else None
        if isinstance(source, StoredRun):
            self.path, self.main, span = source.folder, source.telemetry, source.span
        else:
            self.path, self.main = source, read_log(source)
            span = self.main.span
        self.span = Span(span.start, max(span.end, span.start + 1))
        self._curves: dict[str, Curve] = {}

    main: Recording

    @classmethod
    def open(cls, path: Path, vehicle: str = "") -> FlightLog:
        return cls(StoredRun(with_logs(path), vehicle) if is_run(path) else path)

    @cached_property
    def recordings(self) -> Sequence[Recording]:
        """The telemetry first, if there are two."""
        own = self.run and self.run.logs.own
        return [self.main, own] if own else [self.main]

    @cached_property
    def diagnosis(self) -> Diagnosis:
        return diagnose(self.recordings[-1], is_whole=bool(self.run))

    @property
    def fleet(self) -> Mapping[str, RunLogs]:
        return self.run.fleet if self.run else {}

    @cached_property
    def _raw(self) -> dict[str, tuple[Recording, str]]:
        listed = ((log, log.fields()) for log in reversed(self.recordings))
        return {name: (log, unit) for log, units in listed for name, unit in units.items()}

    @cached_property
    def fields(self) -> dict[str, Field]:
        """The signals that it has data for, and then the log's own fields."""
        signals = {
            name: Field(signal.unit, signal.doc) for name, signal in SIGNALS.items()
        } | _OF_LOGS
        held = {name: field for name, field in signals.items() if len(self.series(name).known())}
        for other in self.fleet:
            held |= {f"{other}.{name}": signals[name] for name in SIGNALS}
            apart = Field("m", msg("The true distance between the two"))
            held |= {
                f"distance({other}, {member})": apart for member in self.fleet if member != other
            }
        return held | {name: Field(unit) for name, (_, unit) in self._raw.items()}

    def series(self, name: str) -> Series:
        """Empty if the log does not hold it."""
        if (found := series_among(self.fleet, name)) is not None:
            return found
        if name in _OF_LOGS and (formula := _OF_LOGS[name].formula):
            return self._computed(formula, _OF_LOGS)
        if name in SIGNALS or name in _OF_LOGS:
            logs = self.recordings[::-1] if name in _OF_LOGS else self.recordings
            return next(filter(len, (log.series(name) for log in logs)), EMPTY)
        return self._raw[name][0].series(name) if name in self._raw else EMPTY

    def value(self, name: str, moment: float) -> float:
        return float(self.series(name).at(moment))

    def curve(self, text: str) -> Curve:
        """Of a field, or of an expression as a scenario would write it. Raises InputError."""
        text = re.sub(r"(?<![\w.])log\.", "", text.strip())
        if text not in self._curves:
            field = self.fields.get(text)
            series = self.series(text) if field else self._computed(text, self.fields or [""])
            if len(series) and series.v[-1] == series.v[-1].round():
                # A state is logged when it changes, and holds until the end.
                ending = max(self.span.end, series.t[-1])
                series = Series(np.append(series.t, ending), np.append(series.v, series.v[-1]))
            self._curves[text] = Curve(text, field.unit if field else "", series)
        return self._curves[text]

    def _computed(self, text: str, recorded_names: Collection[str]) -> Series:
        names = Names(
            vocabulary(),
            {},
            self.main.mode_table.numbers,
            vehicles=self.fleet,
            recorded=recorded_names,
        )
        try:
            expression, is_condition = parse_expression(text, "number", names, ""), False
        except WrongTypeError:
            expression, is_condition = parse_expression(text, "condition", names, ""), True
        moments = [self.series(signal).t for signal in expression.signals]
        if expression.asks or not moments:
            moments.append(np.linspace(*self.span, 1000))
        scope = _Held(self, np.unique(np.concatenate(moments)))
        values = truth(expression, scope).holds if is_condition else numbers(expression, scope)
        return Series(scope.times, np.broadcast_to(values, scope.times.shape).astype(float))

    def mode(self, moment: float) -> str:
        return next((name for at, name in reversed(self.main.modes) if at <= moment), "--")

    @cached_property
    def armed(self) -> list[Span]:
        return self.main.spans_of("armed")

    @cached_property
    def plans(self) -> Plans:
        return Plans(self.main)

    @cached_property
    def track(self) -> list[tuple[float, Place]]:
        return track_of(self.main, self.span)

    def lead_over(self, other: FlightLog) -> float:
        """The seconds to add to another flight's clock, so that both arm at the same moment."""
        if self.armed and other.armed:
            return self.armed[0].start - other.armed[0].start
        return self.span.start - other.span.start


def track_of(log: Recording, span: Span) -> list[tuple[float, Place]]:
    times = np.linspace(*span, TRACK_POINTS)
    north, east = (log.series(name).at(times).tolist() for name in ("north", "east"))
    return list(zip(times.tolist(), zip(north, east, strict=True), strict=True))


class _Held(Sampled):
    """Each value stands until the next, however slowly it was logged."""

    def __init__(self, log: FlightLog, times: Any) -> None:
        super().__init__({}, Evidence(log.main, fleet=log.fleet), times)
        self.log = log

    def value(self, name: str) -> Any:
        return self.log.series(name).at(self.times)
