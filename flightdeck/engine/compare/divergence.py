"""The first sample at which two flights differ."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from flightdeck.engine.evidence.flight_json import is_thin, vehicle_folders
from flightdeck.engine.evidence.result import Result
from flightdeck.engine.geo import DEFAULT_HOME
from flightdeck.engine.judge.fleet import said_of
from flightdeck.engine.logs.recording import Recording, Series
from flightdeck.engine.logs.run import read_telemetry
from flightdeck.engine.messages import msg
from flightdeck.engine.signals import SIGNALS


def first_divergence(one: Result, other: Result) -> str | None:
    """In words. None if the two runs recorded the same, or if one of them keeps no logs."""
    if is_thin(Path(one.path)) or is_thin(Path(other.path)):
        return None
    ours, theirs = vehicle_folders(Path(one.path)), vehicle_folders(Path(other.path))
    partings = []
    for name in ours.keys() & theirs.keys():
        first = read_telemetry(ours[name], DEFAULT_HOME, "")
        if parting := _first_parting(first, read_telemetry(theirs[name], DEFAULT_HOME, "")):
            at, how = parting
            partings.append((at, said_of(name, how)))
    if partings:
        return _in_words(*min(partings))
    if one.sim_seconds != other.sim_seconds:
        return msg(
            "they agree until one ends at {sim_seconds:.1f} s",
            sim_seconds=min(one.sim_seconds, other.sim_seconds),
        )
    return None


def parting_of(first: Recording, second: Recording) -> str | None:
    """The first sample at which two recordings differ, as far as both go, in words."""
    parting = _first_parting(first, second)
    return _in_words(*parting) if parting else None


def _in_words(at: float, how: str) -> str:
    return msg("they first differ at {at:.1f} s, where {how}", at=at, how=how)


def _first_parting(first: Recording, second: Recording) -> tuple[float, str] | None:
    names = (name for name, signal in SIGNALS.items() if signal.sources)
    partings = (_parting(name, first.series(name), second.series(name)) for name in names)
    return min(filter(None, partings), default=None)


def _parting(name: str, one: Series, other: Series) -> tuple[float, str] | None:
    size = min(len(one), len(other))
    a, b = one.v[:size], other.v[:size]
    same = (a == b) | (np.isnan(a) & np.isnan(b))
    if not len(apart := np.flatnonzero(~same | (one.t[:size] != other.t[:size]))):
        return None
    at = apart[0]
    how = (
        msg("is sampled at another time")
        if same[at]
        else msg("is {a:.9g} against {b:.9g}", a=a[at], b=b[at])
    )
    return min(one.t[at], other.t[at]), msg("{name} {how}", name=name, how=how)
