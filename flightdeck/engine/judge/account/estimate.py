"""Accounts for each time that the autopilot's estimate of its position parted from the truth."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from flightdeck.engine.faults.upsets import Upset
from flightdeck.engine.judge.account.causes import Causes
from flightdeck.engine.judge.account.entry import FALSE_POSITION, AccountEntry
from flightdeck.engine.judge.account.facts import Facts
from flightdeck.engine.logs.recording import Series, Span, runs_of
from flightdeck.engine.messages import msg
from flightdeck.engine.scales import Array

MOST_ERROR = 5.0
"""Metres by which a healthy estimate may be wrong, beside its lag and the barometer's scale."""
LAG_SECONDS = 0.25
HEIGHT_SCALE = 0.05
LEAST_SECONDS = 1.0
WORTH_TELLING = 2.0
"""Metres. A smaller error under a fault is left out of the verdict."""


class Parting(NamedTuple):
    """A stretch in which the estimate was wrong, by at most `metres`."""

    span: Span
    metres: float
    cause: str


def estimate_error(facts: Facts) -> Series:
    """The distance between the estimated and the true position. Zero while disarmed or unknown."""
    track = facts.track

    def estimated(name: str) -> Array:
        return np.asarray(facts.telemetry.series(name).at(track.t, stands=0.05))

    across = np.hypot(*(np.column_stack([estimated("north"), estimated("east")]) - track.places).T)
    ground = facts.value("amsl", facts.armed_spans[0].start) if facts.armed_spans else np.nan
    ground -= track.height_at(facts.armed_spans[0].start) if facts.armed_spans else 0
    up = estimated("amsl") - ground - track.height if facts.kind.has_height else 0
    error = np.hypot(np.nan_to_num(across), np.nan_to_num(up))
    return Series(track.t, np.where(facts.telemetry.series("armed").at(track.t) == 1, error, 0))


def find_partings(facts: Facts, causes: Causes) -> list[Parting]:
    """Those beyond what a healthy estimate does, and smaller ones that a provocation explains."""
    track, error = facts.track, estimate_error(facts)
    usual = LAG_SECONDS * np.hypot(track.speed, track.climb) + HEIGHT_SCALE * np.abs(track.height)
    partings = []
    for first, end in runs_of(error.v > WORTH_TELLING + usual):
        rows = slice(first, end)
        too_far = track.t[rows][error.v[rows] > MOST_ERROR + usual[rows]]
        is_wrong = len(too_far) and too_far[-1] - too_far[0] >= LEAST_SECONDS
        start = float(track.t[first])
        cause = causes.of_motion(Upset.ESTIMATOR, start)
        if is_wrong and not cause:
            start = float(too_far[0])
            cause = causes.of_motion(Upset.ESTIMATOR, start)
        if is_wrong or cause:
            span = Span(start, float(track.t[end - 1]))
            partings.append(Parting(span, float(error.v[rows].max()), cause))
    return partings


def parting_entries(partings: list[Parting]) -> Iterator[AccountEntry]:
    for span, metres, cause in partings:
        what = msg("the estimated position parted from the true one")
        detail = msg("they were up to {metres:.1f} m apart", metres=metres)
        yield AccountEntry(span.start, FALSE_POSITION, what, detail, cause, metres=round(metres, 2))
