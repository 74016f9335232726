"""Whether a run shows what a logged flight showed: its outcome, the order of its events, and its track."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np
from attrs import evolve, frozen

from flightdeck.engine.evidence.flight_json import logs_of
from flightdeck.engine.evidence.result import Result
from flightdeck.engine.judge.account.entry import CRASH
from flightdeck.engine.judge.diagnosis.cause import Cause
from flightdeck.engine.judge.diagnosis.diagnose import Diagnosis, diagnose
from flightdeck.engine.judge.diagnosis.ending import Ending, Outcome
from flightdeck.engine.judge.diagnosis.readings import RATE, Readings
from flightdeck.engine.messages import join, msg, own_word
from flightdeck.engine.outcomes import Code, Verdict
from flightdeck.engine.scales import Array

MEAN_APART, END_APART = (5.0, 0.1), (15.0, 0.25)
"""Metres that are always allowed, and the share of the flight's extent that is, on average and at its end."""
END_LATE = (3.0, 0.1)
"""The same in seconds, and as a share of the flight's length."""
_NOT_FLOWN = (Verdict.ERROR, Verdict.SKIPPED)
BRIEF = 1.5
"""Seconds. A mode that lasts less, or begins so near the end, is no event."""


@frozen
class TrackError:
    """How far two tracks lie apart, in metres."""

    mean: float
    largest: float
    seconds: float
    """How much of the logged flight the two have in common."""


@frozen
class Likeness:
    """A run that was flown with some `causes`, set against the log."""

    causes: Sequence[Cause]
    result: Result
    distance: TrackError | None
    differences: Sequence[str]
    """Each in a sentence. With none, the flight is reproduced."""

    @property
    def is_reproduced(self) -> bool:
        return not self.differences

    @property
    def was_flown(self) -> bool:
        """Whether the run got as far as its steps."""
        return (
            any(step.start is not None for step in self.result.steps)
            and self.result.verdict not in _NOT_FLOWN
        )

    @property
    def rank(self) -> tuple[bool, int, float]:
        """The best match is the lowest."""
        return not self.distance, len(self.differences), self.distance.mean if self.distance else 0


def likeness(logged: Diagnosis, causes: Sequence[Cause], result: Result) -> Likeness:
    logs = logs_of(Path(result.path)) if result.digest else None
    flown = diagnose(logs.own or logs.telemetry, is_whole=True) if logs else None
    stayed_down = flown and flown.ending.outcome == Outcome.NEVER_FLEW != logged.ending.outcome
    if (
        not (flown and flown.flight and logged.flight)
        or stayed_down
        or result.verdict in _NOT_FLOWN
    ):
        return Likeness(
            causes, result, None, [msg("It did not fly: {reason}", reason=result.reason)]
        )
    crashes = [check.at for check in result.checks if check.id == CRASH and check.at is not None]
    if crashes:  # the simulator's truth has the last word
        flown = evolve(flown, ending=Ending(Outcome.CRASH, crashes[0], ""))
    assert flown.flight
    tracks = [_track(logged.flight, logged.ending), _track(flown.flight, flown.ending)]
    differences = [*_outcomes(logged, flown, result), *_causes(causes, flown, result)]
    events = [_modes(logged.flight, logged), _modes(flown.flight, flown)]
    if events[0] != events[1]:
        in_log, in_run = (join(" > ", names) for names in events)
        differences.append(
            msg(
                "The log's modes were {logged}, and the run's {flown}.", logged=in_log, flown=in_run
            )
        )
    distance, apart = _compare_tracks(*tracks)
    return Likeness(causes, result, distance, [*differences, *apart])


def _outcomes(logged: Diagnosis, flown: Diagnosis, result: Result) -> Iterator[str]:
    outcome = flown.ending.outcome
    if outcome != logged.ending.outcome:
        yield msg(
            "The log's outcome is {logged}, and the run's is {flown}.",
            logged=own_word(logged.ending.outcome.value),
            flown=own_word(outcome.value),
        )
    elif outcome == Outcome.CRASH and result.code != Code.CRASHED:
        yield msg("The run's log reads like a crash, but the simulated aircraft did not crash.")


def _causes(causes: Sequence[Cause], flown: Diagnosis, result: Result) -> Iterator[str]:
    def told(cause: Cause) -> tuple[str, float | None]:
        return cause.code, cause.size.get("motor")

    for fault in result.faults:
        if not fault.activated:
            yield msg("The fault {kind} was not proven.", kind=fault.kind)
    # A run's log is never cut off, and ends where the scenario does.
    wanted = [told(cause) for cause in causes if cause.code != "brownout"]
    found = [told(cause) for cause in flown.causes[:1]]
    if wanted[:1] != found and not (found and found[0] in wanted):
        yield msg(
            "The first cause in the run's own log is {flown}, not {logged}.",
            flown=found[0][0] if found else own_word("none"),
            logged=wanted[0][0] if wanted else own_word("none"),
        )


def _modes(flight: Readings, diagnosis: Diagnosis) -> list[str]:
    """From the takeoff to the ending."""
    aloft = flight.t[flight.is_flying]
    start, end = aloft[0] if len(aloft) else flight.armed.start, diagnosis.ending.at
    end = flight.armed.end if diagnosis.ending.outcome == Outcome.FLYAWAY else end
    spans = pairwise([*flight.log.modes, (end, "")])
    lasting = (name for (at, name), (until, _) in spans if min(until, end) - max(at, start) > BRIEF)
    names = [name for name, _ in groupby(lasting)]
    # Whether it waits after a takeoff or a mission depends only on how soon that is over.
    table = flight.log.mode_table
    return [
        name
        for before, name in pairwise(["", *names])
        if not (
            table.is_a(name, "hold")
            and (before in table.rising.split() or table.is_a(before, "mission"))
        )
    ]


def _track(flight: Readings, ending: Ending) -> Array:
    """North, east and up from where it was armed, until its crash, its last touchdown or the log's end."""
    flying = flight.t[flight.is_flying]
    last = flying[-1] if len(flying) else flight.armed.end
    rows = flight.t <= (ending.at if ending.outcome == Outcome.CRASH else last + 1)
    height = flight.heights.get("alt", flight.height)
    columns = [flight.series(values) for values in (flight["north"], flight["east"], height)]
    track = np.array(
        [
            np.interp(flight.t[rows], c.t, c.v) if len(c) else flight.t[rows] * np.nan
            for c in columns
        ]
    )
    return np.asarray(track - track[:, :1])


def _compare_tracks(logged: Array, flown: Array) -> tuple[TrackError | None, list[str]]:
    """At equal times since the arming. A log without a position is compared by its height."""
    axes, count = np.isfinite(logged).all(axis=1), min(logged.shape[1], flown.shape[1])
    gaps = np.linalg.norm((logged[:, :count] - flown[:, :count])[axes], axis=0)
    if not (axes.any() and count and np.isfinite(gaps).all()):
        return None, [msg("There are no two tracks to compare.")]
    extent, seconds = float(np.linalg.norm(logged[axes], axis=0).max()), logged.shape[1] / RATE
    late = (flown.shape[1] - logged.shape[1]) / RATE
    at_the_end = float(np.linalg.norm((logged[:, -1] - flown[:, -1])[axes]))
    differences = []
    if gaps.mean() > (limit := _allowed(MEAN_APART, extent)):
        differences.append(
            msg(
                "The tracks are {mean:.0f} m apart on average, and {limit:.0f} m are allowed.",
                mean=gaps.mean(),
                limit=limit,
            )
        )
    if at_the_end > (limit := _allowed(END_APART, extent)):
        differences.append(
            msg(
                "They end {apart:.0f} m apart, and {limit:.0f} m are allowed.",
                apart=at_the_end,
                limit=limit,
            )
        )
    if abs(late) > (limit := _allowed(END_LATE, seconds)):
        differences.append(
            msg(
                "The log's flight lasts {seconds:.0f} s and the run's {flown:.0f} s, "
                "and they may differ by {limit:.0f} s.",
                seconds=seconds,
                flown=seconds + late,
                limit=limit,
            )
        )
    return TrackError(float(gaps.mean()), float(gaps.max()), count / RATE), differences


def _allowed(tolerance: tuple[float, float], whole: float) -> float:
    return max(tolerance[0], tolerance[1] * whole)
