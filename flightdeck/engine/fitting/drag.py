"""Drag and wind, from the force across the body at each speed. Thrust has no part in that force."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from flightdeck.engine.firmware.aircraft.design import Drag
from flightdeck.engine.fitting.estimate import (
    Basis,
    Estimate,
    independent_share,
    measured,
    unknown,
)
from flightdeck.engine.fitting.samples import Mask, Samples, smoothed
from flightdeck.engine.messages import msg
from flightdeck.engine.scales import Array
from flightdeck.engine.spec.aircraft import QUANTITIES

USUAL_WIND, USUAL_TRIM = 5.0, 0.3
"""In m/s and m/s². A flight that cannot tell a wind from a level that is set wrong gets some of each."""
LEAST_SPREAD = 0.7
"""m/s by which the velocity must vary, as at one velocity any drag fits some wind."""
WELL_KNOWN = 90
"""The percentile of the airspeed at which the drag is stated."""
_TO_IDENTIFY = msg(
    "Fly straight for 20 s at your cruising speed, back again, and both at half of it."
)

Wind = tuple[float, float]


class DragFit(NamedTuple):
    """The drag, or the typical one if the logs do not tell it, and the wind of each log."""

    drag: Drag
    winds: list[Wind]
    estimates: list[Estimate]


def slowing(drag: Drag, airspeed: Array, density: Array) -> Array:
    """In m/s², along each axis of the body."""
    return np.asarray(
        drag.linear * np.sqrt(density)[:, None] * airspeed
        + drag.square * density[:, None] * airspeed * np.abs(airspeed)
    )


class _Problem:
    """The unknowns are the two drags, and for each log a wind and the trim of its level."""

    def __init__(self, flights: Sequence[tuple[Samples, Mask]]) -> None:
        self.flights = flights
        self.weight = 1.0
        """Of one sample, against what is usual."""

    def misfits(self, unknowns: Array) -> Array:
        drag, parts = Drag(*unknowns[:2]), []
        for (samples, used), own in zip(self.flights, unknowns[2:].reshape(-1, 4), strict=True):
            expected = -slowing(drag, samples.airspeed(own[:2]), samples.density)[:, :2] + own[2:]
            parts.append(smoothed(samples.force[:, :2] - expected)[used])
        return np.concatenate(parts).T.ravel()

    def residuals(self, unknowns: Array) -> Array:
        unusual = unknowns[2:].reshape(-1, 4) / [USUAL_WIND, USUAL_WIND, USUAL_TRIM, USUAL_TRIM]
        return np.concatenate([self.misfits(unknowns) * self.weight, unusual.ravel()])

    def solve(self, drag: Drag, *, is_drag_free: bool) -> tuple[Array, Array]:
        """The unknowns, and their covariance. The first pass tells how far a sample can be trusted."""
        from scipy.optimize import least_squares

        unknowns = np.array([*drag, *[0.0] * 4 * len(self.flights)])
        least, most = np.full(len(unknowns), -np.inf), np.full(len(unknowns), np.inf)
        least[:2], most[:2] = (
            (0, np.inf) if is_drag_free else (unknowns[:2] - 1e-9, unknowns[:2] + 1e-9)
        )
        for _ in range(2):
            solution = least_squares(self.residuals, unknowns, bounds=(least, most), max_nfev=60)
            unknowns, misfits = solution.x, self.misfits(solution.x)
            self.weight = math.sqrt(independent_share(misfits)) / max(misfits.std(), 1e-3)
        return unknowns, np.linalg.pinv(solution.jac.T @ solution.jac)


def fit_drag(flights: Sequence[tuple[Samples, Mask]], typical: Drag) -> DragFit:
    problem = _Problem(flights)
    spread = max(
        np.linalg.norm(samples.velocity[used, :2].std(axis=0)) for samples, used in flights
    )
    lean = unknown("cruise", _TO_IDENTIFY)
    if spread > LEAST_SPREAD:
        unknowns, covariance = problem.solve(typical, is_drag_free=True)
        drag, winds = Drag(*unknowns[:2].tolist()), _winds(unknowns)
        estimates = _as_cruise(drag, covariance[:2, :2], _usual_speed(flights, winds))
        if estimates[0].basis is Basis.MEASURED:
            return DragFit(drag, winds, estimates)
    return DragFit(typical, _winds(problem.solve(typical, is_drag_free=False)[0]), [lean])


def _winds(unknowns: Array) -> list[Wind]:
    return [(north, east) for north, east, _, _ in unknowns[2:].reshape(-1, 4).tolist()]


def _usual_speed(flights: Sequence[tuple[Samples, Mask]], winds: Sequence[Wind]) -> float:
    speeds = [
        np.hypot(*(samples.velocity[used, :2] - wind).T)
        for (samples, used), wind in zip(flights, winds, strict=True)
    ]
    speed = round(float(np.percentile(np.concatenate(speeds), WELL_KNOWN)), 1)
    return min(max(speed, QUANTITIES["speed"].least), QUANTITIES["speed"].most)


def _as_cruise(drag: Drag, covariance: Array, speed: float) -> list[Estimate]:
    """The lean first."""
    cruise, step = drag.cruise_at(speed), 1e-5
    nudged = (Drag(drag.linear + step, drag.square), Drag(drag.linear, drag.square + step))
    slopes = (np.array([other.cruise_at(speed)[1:] for other in nudged]) - cruise[1:]) / step
    of_lean, of_share = np.sqrt(np.abs(np.diag(slopes.T @ covariance @ slopes))).tolist()
    if not QUANTITIES["lean"].least <= cruise.lean <= QUANTITIES["lean"].most:
        return [unknown("cruise", _TO_IDENTIFY)]
    note = msg(
        "Nine tenths of the flight were slower through the air. Beyond it, the drag is less sure."
    )
    return [
        measured("cruise.lean", cruise.lean, of_lean, _TO_IDENTIFY),
        Estimate("cruise.speed", Basis.MEASURED, speed, note=note),
        Estimate(
            "cruise.linear",
            Basis.MEASURED,
            round(cruise.linear or 0, 2),
            round(min(of_share, 1), 2),
        ),
    ]
