"""One value of an aircraft file as the logs tell it, and the regression that gives its uncertainty."""

from __future__ import annotations

from enum import StrEnum, auto
from typing import NamedTuple

import numpy as np
from attrs import frozen

from flightdeck.engine.scales import Array

MOST_UNCERTAINTY = 0.25
"""The share of a value beyond which it counts as not identified."""


class Basis(StrEnum):
    """What a value rests on."""

    MEASURED = auto()
    PARAMETERS = auto()
    GIVEN = auto()
    GUESSED = auto()
    UNKNOWN = auto()


@frozen
class Estimate:
    """`key` is its place in the file, such as `hover.throttle`."""

    key: str
    basis: Basis
    value: float | str | None = None
    uncertainty: float | None = None
    """One standard deviation, from the scatter in the logs. A sensor's calibration adds to it."""
    note: str = ""
    """Where it comes from, or what would identify it."""

    @property
    def number(self) -> float:
        """Zero if it is unknown."""
        return float(self.value or 0)


def unknown(key: str, note: str) -> Estimate:
    return Estimate(key, Basis.UNKNOWN, note=note)


def measured(key: str, value: float, uncertainty: float, otherwise: str) -> Estimate:
    """`otherwise` says what would identify it, should it be too uncertain."""
    if not uncertainty < MOST_UNCERTAINTY * value:
        return unknown(key, otherwise)
    return Estimate(key, Basis.MEASURED, float(f"{value:.4g}"), float(f"{uncertainty:.2g}"))


def independent_share(residuals: Array) -> float:
    """Of samples in a row, the share that tells something new. One gust moves many."""
    if len(residuals) < 2:
        return 1.0
    centred = residuals - residuals.mean()
    power = np.abs(np.fft.rfft(centred, 2 * len(centred))) ** 2
    alike = np.fft.irfft(power)[: len(centred)]
    if not alike[0] > 0:
        return 1.0
    return float(1 / max(1.0, 2 * alike[: np.argmax(alike <= 0)].sum() / alike[0] - 1))


class Regression(NamedTuple):
    """The coefficients of a linear fit, their uncertainties, and the share of the variance it explains."""

    values: Array
    uncertainties: Array
    explained: float


def regress(columns: Array, target: Array, restraint: Array | None = None) -> Regression:
    """`restraint` holds each coefficient towards zero, as would so many samples in which its column is 1."""
    normal = columns.T @ columns + np.diag(
        np.zeros(columns.shape[1]) if restraint is None else restraint
    )
    inverse = np.linalg.pinv(normal)
    values = inverse @ columns.T @ target
    residuals = target - columns @ values
    variance = residuals.var() / independent_share(residuals)
    explained = 1 - residuals.var() / max(target.var(), 1e-30)
    return Regression(values, np.sqrt(np.abs(np.diag(inverse)) * variance), float(explained))
