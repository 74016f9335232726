"""Gives an expression the values of a recorded flight, over one window."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from attrs import Factory, field, frozen

from flightdeck.engine.errors import nearest
from flightdeck.engine.judge.logged import why_not_being_logged
from flightdeck.engine.judge.record import RUNNING, FlightRecord
from flightdeck.engine.logs.recording import EMPTY, Recording, Series
from flightdeck.engine.logs.run import RunLogs, series_among
from flightdeck.engine.logs.topics import TopicLog
from flightdeck.engine.messages import msg
from flightdeck.engine.scales import Array
from flightdeck.engine.signals import AGE, LOG, ROS, STALE_AFTER, is_logged, split_instance
from flightdeck.engine.spec.expressions.evaluate import Scope, has_parts
from flightdeck.engine.spec.expressions.expression import Expression
from flightdeck.engine.spec.expressions.names import Input

SLACK = 0.02
"""Seconds by which the vehicle's stamps may miss a round number."""


class Window(NamedTuple):
    """The stretch over which a criterion is judged."""

    start: float
    end: float
    closed: bool
    """False if the flight stopped before the window's proper end."""
    least: float = 0.0
    """The length below which it shows nothing."""
    gaps: Sequence[tuple[float, float]] = ()
    """While the autopilot was rebooting, nothing is asked of it."""


@frozen
class Evidence:
    """All that an expression may ask about a flight."""

    telemetry: Recording
    log: Recording | None = None
    record: FlightRecord = Factory(FlightRecord)
    fleet: Mapping[str, RunLogs] = Factory(dict)
    """The logs of every vehicle, if there are several."""
    topics: TopicLog = Factory(TopicLog)
    _found: dict[str, Series | None] = field(factory=dict, init=False, eq=False)

    def telemetry_of(self, vehicle: str) -> Recording:
        return self.fleet[vehicle].telemetry if vehicle in self.fleet else self.telemetry

    def series(self, name: str) -> Series:
        if name not in self._found:
            self._found[name] = (
                self.topics.series(name, self.telemetry.span.end)
                if name.startswith(ROS)
                else series_among(self.fleet, name)
            )
        if (found := self._found[name]) is not None:
            return found
        source = self.log if name.startswith(LOG) else self.telemetry
        return source.series(name) if source else EMPTY

    def lines(self, function: str) -> list[tuple[float, str]]:
        """What the autopilot `said`, or the programs `printed`, and when."""
        if function == "printed":
            return [
                (line.at, line.text) for program in self.record.programs for line in program.printed
            ]
        events = [(line.at, line.text) for line in self.record.event_texts]
        return [(said.at, said.text) for said in self.telemetry.said] + events

    def times_of(self, function: str, parts: Sequence[str], since: float) -> list[float]:
        lines = self.lines(function)
        return sorted(at for at, text in lines if at > since - 1e-6 and has_parts(text, parts))

    def window(self, start: float, end: float, closed: bool = True, least: float = 0) -> Window:
        gaps = [
            (reboot.off_at or reboot.at, reboot.resumed_at or math.inf)
            for reboot in self.record.reboots
        ]
        return Window(start, end, closed, least, gaps)

    def why_unlogged(self, expression: Expression) -> str:
        """Which of its fields the autopilot's log could not hold, if any."""
        of_topics = sorted(name for name in expression.signals if name.startswith(ROS))
        if why := next(filter(None, map(self.topics.why_not, of_topics)), ""):
            return why
        for name in (name for name in expression.logged if name not in of_topics):
            if not self.log:
                return msg("the autopilot's own log is missing")
            head, _, field = name.removeprefix(LOG).partition(".")
            message, known = split_instance(head)[0], self.log.declared
            if message not in known:
                return msg(
                    "the log has no {message}. {message2}",
                    message=message,
                    message2=nearest(message, known),
                )
            if field not in known[message]:
                return msg(
                    "the log's {message} has no {field}. {field2}",
                    message=message,
                    field=field,
                    field2=nearest(field, known[message]),
                )
            if not len(self.series(name)) and (
                why := why_not_being_logged(self.log, self.telemetry, head)
            ):
                return why
        return ""


class Sampled(Scope):
    """Signals as arrays, at the given times."""

    def __init__(
        self, inputs: Mapping[str, Input], evidence: Evidence, times: Any, since: float = 0.0
    ) -> None:
        super().__init__(inputs)
        self.evidence, self.times, self.since = evidence, times, since
        self.rows: Any = None
        """Of the one message of the log that is read, as several records can share a time."""

    def value(self, name: str) -> Any:
        series = self.evidence.series(name)
        if self.rows is not None and is_logged(name):
            return series.v[self.rows]
        return series.at(self.times, STALE_AFTER)

    def param(self, name: str) -> Any:
        return self.evidence.telemetry.param(name).at(self.times)

    def mode_numbers(self, name: str, vehicle: str = "") -> Collection[int]:
        return self.evidence.telemetry_of(vehicle).mode_table.matching(name)

    def heard(self, function: str, parts: Sequence[str]) -> Any:
        first = min(self.evidence.times_of(function, parts, self.since), default=math.inf)
        return np.greater(self.times, first - 1e-6) * 1.0

    def exit_code(self, step: str) -> Any:
        program = self.evidence.record.program(step)
        if not program or program.exit_code is None or program.ended_at is None:
            return np.full(np.shape(self.times), RUNNING)
        return np.where(self.times > program.ended_at - 1e-6, program.exit_code, RUNNING)

    def one(self, index: int) -> Sampled:
        moment = Sampled(self.inputs, self.evidence, self.times[index], self.since)
        moment.rows = None if self.rows is None else self.rows[index]
        return moment


def sampled(
    expression: Expression, inputs: Mapping[str, Input], evidence: Evidence, window: Window
) -> Sampled:
    """At each record of the log that it reads. If it reads none, whenever its value may change."""
    logged = {tuple(name.split(".")[:2]): evidence.series(name).t for name in expression.logged}
    if any(name.endswith(AGE) for name in expression.signals):  # which grows between the records
        logged = {}
    parts = list(logged.values()) or _moments(expression, evidence, window)
    times = np.sort(np.concatenate(parts))
    inside = (times >= window.start - 1e-6 * bool(logged)) & (times <= window.end + SLACK)
    for start, end in window.gaps:
        inside &= (times <= max(start, window.start)) | (times >= end)
    if len(logged) != 1:
        inside &= np.diff(times, prepend=-math.inf) > 0
    scope = Sampled(inputs, evidence, times[inside], window.start)
    scope.rows = np.flatnonzero(inside) if len(logged) == 1 else None
    return scope


def _moments(expression: Expression, evidence: Evidence, window: Window) -> list[Array]:
    """Every sample, and each moment at which a signal goes stale."""
    parts = [np.array([window.start])]
    for name in expression.signals:
        times = evidence.series(name).t
        parts += [times, times[np.diff(times, append=math.inf) > STALE_AFTER] + STALE_AFTER + 0.01]
    if expression.asks:
        lines = (*evidence.lines("said"), *evidence.lines("printed"))
        ends = filter(None, (program.ended_at for program in evidence.record.programs))
        parts.append(np.array([*(at for at, _ in lines), *ends, window.end]))
    return parts + [evidence.telemetry.param(name).t for name in expression.params]
