"""Causes in the links to the ground, and in the autopilot's own computer."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
from attrs import evolve

from flightdeck.engine.judge.diagnosis.cause import Case, Cause
from flightdeck.engine.judge.diagnosis.readings import change, most, peak_within, shifted
from flightdeck.engine.logs.recording import Span
from flightdeck.engine.messages import msg

SLOW_SHARE = 0.06
_COMPUTED = ("roll", "pitch", "roll_demand", "pitch_demand", "CTUN.Alt", "CTUN.DAlt", "CTUN.WPAlt")


def lost_radio(case: Case) -> Iterator[Cause]:
    flight, plot = case.flight, msg("Height (m)")
    is_lost = (flight["radio_lost"] == 1) & np.maximum.accumulate(flight["radio_lost"] == 0)
    found = case.complaint("rc_loss", "radio", plot, "alt")
    if span := flight.first(case.in_flight & is_lost, 1):
        evidence = msg(
            "From {at:.1f} s it had no sticks for {gap:.0f} s.",
            at=span.start,
            gap=span.end - span.start,
        )
        found.insert(0, Cause("rc_loss", span, evidence, plot, case.lines("alt", "radio_lost")))
    found += _dropouts(case)
    yield from found[:1]


def _dropouts(case: Case) -> Iterator[Cause]:
    """The throttle falls to its end and is back sooner than a hand can do it, and the autopilot notices nothing."""
    flight = case.flight
    stick = flight["stick_throttle"]
    around = np.fmin(shifted(stick, -0.3), shifted(stick, 0.3))
    is_back = np.abs(change(stick, 0.6)) < 0.15
    drops = list(
        flight.stretches(case.in_flight & (stick < -0.8) & (around - stick > 0.7) & is_back)
    )
    if len(drops) >= 2:
        evidence = msg(
            "From {at:.1f} s the throttle channel dropped to its end {count} times, for under 0.6 s each.",
            at=drops[0].start,
            count=len(drops),
        )
        span = Span(drops[0].start, drops[-1].end)
        yield Cause(
            "rc_loss", span, evidence, msg("Sticks and height"), case.lines("stick_throttle", "alt")
        )


def lost_link(case: Case) -> Iterator[Cause]:
    """Telemetry drops out in many sound flights, so only a loss to which the autopilot reacted counts."""
    flight, plot = case.flight, msg("Height (m)")
    is_lost = (flight["link_lost"] == 1) & np.maximum.accumulate(flight["link_lost"] == 0)
    found = [] if flight.log.format == "ulog" else case.complaint("link_loss", "link", plot, "alt")
    heeded = flight.param("NAV_DLL_ACT", 1) > 0
    if heeded and (
        span := flight.first(
            case.in_flight & is_lost & (peak_within(flight["in_failsafe"], 0, 1) == 1)
        )
    ):
        evidence = msg(
            "At {at:.1f} s it gave up on the ground station, and went to failsafe.", at=span.start
        )
        found.append(Cause("link_loss", span, evidence, plot, case.lines("alt", "link_lost")))
    names = ("FS_GCS_TIMEOUT", "FS_LONG_TIMEOUT", "COM_DL_LOSS_T")
    waited = next(filter(None, (flight.param(name, 0) for name in names)), 5.0)
    for cause in found[:1]:
        yield evolve(cause, span=Span(max(cause.at - waited, flight.armed.start), cause.span.end))


def overload(case: Case) -> Iterator[Cause]:
    flight = case.flight
    shares = flight.logged("slow_loops").between(flight.armed.start + 10, case.ending.at)
    if (is_slow := shares.v > SLOW_SHARE).sum() >= 3:
        span = Span(*shares.t[is_slow][[0, -1]].tolist())
        evidence = msg(
            "From {at:.1f} s up to {share:.0%} of its loops ran late.",
            at=span.start,
            share=most(shares.v),
        )
        yield Cause(
            "slow_loop", span, evidence, msg("The share of late loops"), {"slow_loops": shares}
        )


def not_a_number(case: Case) -> Iterator[Cause]:
    flight, log = case.flight, case.flight.log
    if log.format != "dataflash":  # elsewhere it stands for "not set"
        return
    found = [(flight.armed.start, name) for name, value in log.params.items() if math.isnan(value)]
    for name in _COMPUTED:
        series = log.series(name).between(flight.armed.start, case.ending.at)
        found += [(at, name) for at in series.t[np.isnan(series.v)][:1].tolist()]
    if found:
        at, name = min(found)
        evidence = msg("From {at:.1f} s, {name} was NaN.", at=at, name=name)
        yield Cause(
            "not_a_number", Span(at, case.ending.at), evidence, msg("Height (m)"), case.lines("alt")
        )
