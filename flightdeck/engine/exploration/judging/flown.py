"""One flight of a trial, with all that an exploration compares or learns from."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from flightdeck.engine.compare.behaviour import (
    CLEAR_GAPS,
    CLEAR_PULSE,
    STATES,
    Behaviour,
    Number,
    read_behaviour,
    state_word,
    texts_of,
    window_of,
)
from flightdeck.engine.compare.differences import Aspect, Key
from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence.flight_json import read_flight
from flightdeck.engine.evidence.result import Result
from flightdeck.engine.exploration.judging.troubles import broken_promise, trouble_of
from flightdeck.engine.exploration.rules.rules import all_rules
from flightdeck.engine.exploration.trial import PROGRAM_STEP, VARY_BY_BUILD, Trial
from flightdeck.engine.judge.account.entry import CRASH
from flightdeck.engine.judge.metric import seconds_where
from flightdeck.engine.judge.record import FlightRecord
from flightdeck.engine.logs.recording import Series
from flightdeck.engine.logs.run import RunLogs, read_telemetry
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import CheckOutcome, Code, Verdict
from flightdeck.engine.signals import SIGNALS
from flightdeck.engine.spec.scenario.model import in_procedure
from flightdeck.engine.studies.symptoms import is_inconclusive

CLEAR_SECONDS = 2.0
TIME_WHERE = "time_where"
TROUBLE, WRECK = Key(Aspect.STATES, "trouble"), Key(Aspect.STATES, "crash")
_AGGREGATES: dict[str, Callable[[Any], Any]] = {
    "max": np.max,
    "min": np.min,
    "last": lambda values: values[-1],
    "mean": np.mean,
}


class Measure(NamedTuple):
    """An aggregate of a signal or a condition, as a criterion can state it."""

    function: str
    of: str
    step: str = ""
    """Empty for the whole flight."""

    def __str__(self) -> str:
        return f"{self.function}({self.of})"

    @property
    def key(self) -> Key:
        return Key(Aspect.SIGNAL, str(self), self.step)


class TrialFlight:
    """Reads a run whole, so that its folder may go."""

    def __init__(self, trial: Trial, run: Result) -> None:
        self.trial, self.run = trial, run
        self._record = FlightRecord(vehicle=run.vehicle)
        with passing_over(InputError):  # a run whose worker was lost has none
            self._record = read_flight(Path(run.path))
        self.steps = [
            step for step in run.steps if not in_procedure(step.id) and step.id != PROGRAM_STEP
        ]
        self.has_begun = self._record.first_start is not None
        self.has_rebooted = bool(self._record.reboots)
        self.firmware_words = self._record.ending.firmware_words if self._record.ending else ""
        self.trouble = trouble_of(run, self._record.ending)
        if rule := all_rules().get(trial.rule):
            self.trouble = self.trouble or broken_promise(run, rule)
        crashes = (
            check
            for check in run.checks
            if check.id == CRASH and check.outcome != CheckOutcome.PASSED
        )
        self.crash = next((check.detail for check in crashes), "")
        self.telemetry = read_telemetry(Path(run.path), self._record.home, run.vehicle)
        self._began = self._record.first_start or run.sim_seconds

    @property
    def is_judged(self) -> bool:
        """A run that was skipped or is invalid has tested nothing."""
        return self.run.verdict in (Verdict.PASS, Verdict.FAIL)

    @property
    def has_flown(self) -> bool:
        """False where it says nothing of the flying, as on a build that lacks its device."""
        if self.trial.device and self.run.code == Code.PROCESS_FAILED:
            return False
        is_untested = self.run.code == Code.PROGRAM_NOT_CONNECTED or is_inconclusive(self.run)
        return bool(self.trouble) or not is_untested

    @property
    def params(self) -> Mapping[str, float]:
        return self.telemetry.params

    def _series(self, name: str) -> Series:
        return self.telemetry.series(name).between(self._began, np.inf).known()

    @cached_property
    def facts(self) -> dict[Key, str]:
        """Those of any flight, after what went wrong in this one."""
        facts = {TROUBLE: self.trouble.kind if self.trouble else "", WRECK: str(bool(self.crash))}
        return facts | read_behaviour(self._record, RunLogs(self.telemetry, None)).facts

    def states(self, name: str) -> list[str]:
        """The values that one of the `STATES` took in turn."""
        return self.facts.get(Key(STATES[name], name), "").split()

    @cached_property
    def texts(self) -> dict[str, float]:
        """When each was first said."""
        return {text: at for text, (at, _) in texts_of(self.telemetry, self._began).items()}

    @cached_property
    def reports(self) -> dict[str, Series]:
        """All the fields that it sent, most of which no digest covers."""
        names = (
            name
            for name in self.telemetry.fields()
            if not (VARY_BY_BUILD.match(name) or re.search(r"time|\]$", name))
        )
        return {name: self._series(name) for name in names}

    @cached_property
    def measures(self) -> dict[Measure, float]:
        """Of its states, its motion and the messages that the trial asked for."""
        asked = [name for name in self.reports if name.partition(".")[0] in self.trial.record]
        return dict(self._durations()) | self.measures_of([*CLEAR_GAPS, *asked])

    def measures_of(self, names: Iterable[str]) -> dict[Measure, float]:
        measures, signals = {}, {name: self._series(name) for name in names}
        for step in self.steps:
            # A criterion under a fault is timed from its proof, and not from its step.
            if not (window := window_of(step)) or step.kind == "fault":
                continue
            for name, series in signals.items():
                if len(values := series.between(*window).v):
                    for function, reduce in _AGGREGATES.items():
                        measures[Measure(function, name, step.id)] = float(reduce(values))
        return measures

    def _durations(self) -> Iterator[tuple[Measure, float]]:
        armed = self.telemetry.spans_of("armed")
        for name in STATES:
            series = self._series(name).between(armed[0].start if armed else 0, np.inf)
            for value in np.unique(series.v):
                condition = f"{name} == {value:.0f}"
                if name == "mode":
                    condition = f'mode == "{state_word(self.telemetry, name, value)}"'
                elif name == "armed":
                    condition = "armed" if value else "not armed"
                yield Measure(TIME_WHERE, condition), seconds_where(series.t, series.v == value)

    def behaviour(self, measures: Sequence[Measure]) -> Behaviour:
        """With these measures. It spent no time in a state that it never was in."""
        further = {measure.of for measure in measures if measure not in self.measures}
        self.measures.update(self.measures_of(further & self.reports.keys()))
        numbers = {}
        for measure in measures:
            if measure in self.measures or measure.function == TIME_WHERE:
                numbers[measure.key] = _number(measure, self.measures.get(measure, 0.0))
        return Behaviour(self.facts, numbers)

    @property
    def novelties(self) -> set[str]:
        """What it did, coarsely enough that most flights do nothing new."""
        changes = (
            msg("{old} to {new}", old=old, new=new) for old, new in pairwise(self.states("mode"))
        )
        return {*self.texts, *changes}


def _number(measure: Measure, value: float) -> Number:
    if measure.function == TIME_WHERE:
        return Number(value, "s", CLEAR_SECONDS)
    if measure.of.startswith("SERVO_"):
        return Number(value, "", CLEAR_PULSE)
    unit = SIGNALS[measure.of].unit if measure.of in SIGNALS else ""
    return Number(value, unit, CLEAR_GAPS.get(measure.of, 1 + 0.3 * abs(value)))
