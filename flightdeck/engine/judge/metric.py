"""What a metric is, and what it gets to look at."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Sequence
from typing import Literal

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from flightdeck.engine.catalogue import Catalogue
from flightdeck.engine.judge.record import FlightRecord, StepRecord
from flightdeck.engine.logs.recording import Recording, Series, Span
from flightdeck.engine.logs.run import Telemetry
from flightdeck.engine.messages import msg, own_word
from flightdeck.engine.scales import Array
from flightdeck.engine.signals import STALE_AFTER
from flightdeck.engine.vehicles.kinds import VehicleKind

FLIGHT = "flight"
"""In `Metric.over`: from the first arming to the end."""
STRETCH = msg("any stretch")
"""In `Metric.over`: any step whose criterion names it."""


class Unmeasurable(Exception):  # noqa: N818 - a reason, which ends up in the result
    """Raised by a metric, with the reason why this flight does not have it."""


@frozen
class Measurement:
    """A metric's value in one flight, or why there is none."""

    value: float | None
    unit: str
    source: str
    at: float | None = None
    reason: str | None = None
    better: str = ""
    """`lower` or `higher`, where a scenario says so of a metric of its own."""

    def __str__(self) -> str:
        if self.value is None:
            return msg("not measured: {reason}", reason=self.reason)
        return f"{self.value:.4g} {self.unit}".strip()


class View:
    """A stretch of a flight. It notes which messages a metric reads.

    Without a `record` this is someone's log, which then stands in for every source.
    """

    def __init__(
        self,
        telemetry: Recording,
        log: Recording | None,
        record: FlightRecord | None,
        span: Span,
        step: StepRecord | None = None,
    ) -> None:
        self.telemetry, self.log, self.record, self.span = telemetry, log, record, span
        self._step = step
        self.sources: dict[str, None] = {}

    @property
    def step(self) -> StepRecord:
        assert self._step
        return self._step

    @property
    def steps(self) -> Sequence[StepRecord]:
        return self.record.steps if self.record else ()

    @property
    def kind(self) -> VehicleKind:
        return self.record.kind if self.record else self.telemetry.identity.kind

    def signal(self, name: str, span: Span | None = None) -> Series:
        """Its samples in the telemetry of this stretch: times in `t`, and values in `v`."""
        return self._read(self.telemetry, name, span)

    def truth(self, name: str, span: Span | None = None) -> Series:
        """The simulator's ground truth; of a real aircraft, the estimate."""
        return self.signal(f"true.{name}" if self.record else name, span)

    def over_ground(self, span: Span | None = None) -> Series:
        """The true height above the ground. Without terrain, that above home."""
        alt = self.truth("alt", span)
        if not isinstance(self.telemetry, Telemetry):
            return alt
        return Series(alt.t, self.telemetry.height_over_ground().at(alt.t), alt.source)

    def logged(self, name: str, span: Span | None = None) -> Series:
        """The same from the autopilot's own log."""
        if self.log is None:
            raise Unmeasurable(msg("the autopilot's own log is missing"))
        return self._read(self.log.around(span) if span else self.log, name, span)

    def _read(self, recording: Recording, name: str, span: Span | None) -> Series:
        everything = recording.series(name)
        series = everything.between(*(span or self.span))
        if len(everything):
            self.sources[f"{recording.format} {everything.source}"] = None
        known = series.known()
        if not len(known):
            raise Unmeasurable(
                msg(
                    "the {format} has no {name} in this stretch",
                    format=own_word(recording.format),
                    name=name,
                )
            )
        if self.record and len(known) < len(series):
            raise Unmeasurable(msg("{name} is unknown for part of this stretch", name=name))
        return known

    def track(self, prefix: str = "", span: Span | None = None) -> tuple[Array, Array]:
        """Times, and north and east in two columns. With the prefix `speed`, the velocity."""
        suffix = f"_{prefix}" if prefix else ""
        north, east = (self.truth(name + suffix, span) for name in ("north", "east"))
        return north.t, np.column_stack([north.v, east.at(north.t, STALE_AFTER)])

    def param(self, *names: str) -> float:
        """The first of these that the firmware has. `NAME/100` scales an old one in centi-units."""
        for spelling in names:
            name, _, divisor = spelling.partition("/")
            if len(series := self.telemetry.param(name)):
                return float(series.at(max(self.span.start, series.t[0]))) / float(divisor or 1)
        raise Unmeasurable(
            msg("the parameter {value} was not recorded", value=names[0].partition("/")[0])
        )


Suits = Callable[[VehicleKind], bool]
Measured = float | tuple[float, float]
"""A value, or a value and the moment that it belongs to."""


@frozen
class Metric:
    """A number that can be measured of a flight or a step."""

    name: str
    unit: str
    doc: str
    over: Collection[str]
    """FLIGHT, and the kinds of step that have this metric."""
    suits: Suits
    compute: Callable[[View], Measured]
    better: str = "lower"
    needs_pack: bool = False

    def applies_to(self, view: View) -> bool:
        return self.suits(view.kind) and bool(
            not self.needs_pack or (view.record and view.record.pack)
        )

    def measure(self, view: View) -> Measurement:
        view.sources = {}
        try:
            with np.errstate(all="ignore"):
                reading = self.compute(view)
        except Unmeasurable as why:
            return self.unmeasured(str(why), ", ".join(view.sources))
        value, at = reading if isinstance(reading, tuple) else (reading, None)
        if not math.isfinite(value):
            return self.unmeasured(
                msg("its samples are not finite numbers"), ", ".join(view.sources)
            )
        source = ", ".join(view.sources) or msg("the vehicle's clock")
        return Measurement(
            round(float(value), 6), self.unit, source, None if at is None else float(at)
        )

    def unmeasured(self, reason: str, source: str = "") -> Measurement:
        return Measurement(None, self.unit, source, reason=reason)


METRICS: Catalogue[Metric] = Catalogue("metric")
Compute = Callable[[View], Measured]


def metric(
    unit: str,
    over: Collection[str] = (FLIGHT,),
    *,
    suits: Suits = lambda kind: True,
    better: Literal["lower", "higher", ""] = "lower",
    needs_pack: bool = False,
) -> Callable[[Compute], Compute]:
    """Defines a metric. Its name and its documentation are the function's.

    `over` lists what it is measured over: FLIGHT, STRETCH, and names of steps. `suits` picks the
    kinds of vehicle that have it, and `better` tells a comparison which way is worse. With
    `needs_pack`, only an aircraft file with a `battery` has it.
    """

    def define(compute: Compute) -> Compute:
        name, doc = compute.__name__, " ".join((compute.__doc__ or "").split())
        stretches = [over] if isinstance(over, str) else list(over)
        METRICS.add(name, Metric(name, unit, doc, stretches, suits, compute, better, needs_pack))
        return compute

    return define


def flies(kind: VehicleKind) -> bool:
    return kind.flies


def peak(series: Series, values: Array | None = None) -> tuple[float, float]:
    values = series.v if values is None else values
    index = int(np.argmax(values))
    return float(values[index]), float(series.t[index])


def seconds_where(times: Array, condition: NDArray[np.bool_]) -> float:
    return float(np.diff(times)[np.asarray(condition[:-1], bool)].sum())


def rms(values: Array) -> float:
    return float(np.sqrt(np.mean(np.square(values))))
