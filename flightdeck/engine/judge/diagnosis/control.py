"""Causes in how the aircraft was flown: the tune, the wing, the land detector, the wind and the pilot."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from flightdeck.engine.judge.account.reasons import Agent, arming_reason
from flightdeck.engine.judge.diagnosis.cause import Case, Cause
from flightdeck.engine.judge.diagnosis.ending import LOST_CONTROL, Outcome
from flightdeck.engine.judge.diagnosis.readings import (
    Readings,
    change,
    least,
    mean_over,
    most,
    peak_within,
    usual,
)
from flightdeck.engine.logs.recording import Span, runs_of
from flightdeck.engine.messages import msg, own_word
from flightdeck.engine.scales import Array

BANDS = ((3, 5.0, 6), (6, 1.5, 16), (14, 5.0, 7))
"""Seconds, degrees to either side (twice that on wings), and the reversals that make an oscillation."""
STALL_ANGLE = 17.0
SURFACE_ERROR, SIDE_FORCE = 12.0, 2.0
"""Degrees from the demand, and m/s²."""
FOLLOWS = 20.0
"""Degrees from the demand within which it is under control."""
FALL = 3.0
"""Metres. After a true landing, the height does not go on to fall by so many."""
MANUAL_THROTTLE = "STABILIZE STABILIZED MANUAL ACRO QSTABILIZE QACRO"


def oscillation(case: Case) -> Iterator[Cause]:
    """The attitude swings to and fro about a demand that does not swing as much."""
    found = [
        (span, axis, swing)
        for axis in ("roll", "pitch")
        for band in BANDS
        for span, swing in _swinging(case, axis, *band)
    ]
    for span, axis, swing in sorted(found)[:1]:
        evidence = msg(
            "From {at:.1f} s its {axis} swung by {swing:.0f}° to either side of the demand, for {seconds:.0f} s.",
            at=span.start,
            axis=own_word(axis),
            swing=swing,
            seconds=span.end - span.start,
        )
        yield Cause(
            "oscillation", span, evidence, msg("Attitude (deg)"), case.lines(axis, f"{axis}_demand")
        )


def _swinging(
    case: Case, axis: str, seconds: float, degrees: float, count: int
) -> Iterator[tuple[Span, float]]:
    """The first time that it reverses so often in a row, at about that pace, and how far it swings."""
    flight = case.flight
    error, own, demand = (
        values - mean_over(values, seconds * 0.6)
        for values in (flight.error(axis), flight[axis], flight[f"{axis}_demand"])
    )
    is_own = mean_over(own**2, seconds) > 1.5 * mean_over(demand**2, seconds)
    is_upright = peak_within(flight["tilt"], -1.5, 1.5) < 80
    is_upright &= ~(flight.on_wing & (mean_over(_airspeed(flight), 6) < 1.3 * _slowest(flight)))
    # A hard turn takes the motors' whole range, and leaves none to hold the attitude with.
    is_upright &= flight.on_wing | ~(peak_within(np.abs(flight["stick_yaw"]), -1.5, 0) > 0.5)
    beyond = np.flatnonzero(
        case.in_flight & is_upright & (np.abs(error) > degrees * (1 + flight.on_wing))
    )
    reversals = beyond[1:][np.diff(np.sign(error[beyond])) != 0]
    times = flight.t[reversals[is_own[reversals]]]
    runs = runs_of(np.diff(times) < 2.5 * seconds / count)
    for first, last in runs[np.diff(runs)[:, 0] >= count - 1][:1]:
        span = Span(float(times[first]), float(times[last]))
        yield span, most(np.abs(error[flight.rows(*span)]))


def _airspeed(flight: Readings) -> Array:
    return np.where(
        np.isfinite(flight["pitot"]), flight["pitot"], np.hypot(flight.groundspeed, flight.climb)
    )


def _slowest(flight: Readings) -> float:
    return flight.param("AIRSPEED_MIN", flight.param("FW_AIRSPD_MIN", 10))


def stall(case: Case) -> Iterator[Cause]:
    """The nose points far above the path, at a low speed."""
    flight, speed = case.flight, _airspeed(case.flight)
    path = np.degrees(np.arcsin(np.clip(flight.climb / np.maximum(speed, 1), -1, 1)))
    attack = (flight["pitch"] - path) / np.maximum(np.cos(np.radians(flight["roll"])), 0.5)
    is_stalled = (attack > STALL_ANGLE) & (speed < 1.3 * _slowest(flight)) & (flight.climb < 0)
    if span := flight.first(
        case.in_flight & flight.on_wing & (flight.height > 5) & is_stalled, 0.8
    ):
        rows = flight.rows(*span)
        evidence = msg(
            "From {at:.1f} s its nose pointed up to {attack:.0f}° above its path, at {speed:.1f} m/s "
            "where {slowest:g} is the least, and it sank at {sink:.1f} m/s.",
            at=span.start,
            attack=most(attack[rows]),
            speed=least(speed[rows]),
            slowest=_slowest(flight),
            sink=most(-flight.climb[rows]),
        )
        lines = {msg("angle of attack"): flight.series(attack), "airspeed": flight.series(speed)}
        yield Cause("stall", span, evidence, msg("Angle of attack (deg) and airspeed (m/s)"), lines)


def stuck_surface(case: Case) -> Iterator[Cause]:
    """With speed enough, an axis stays off its demand, or the aircraft flies sideways with the rudder stick at rest."""
    flight = case.flight
    has_grip = (
        case.in_flight
        & flight.on_wing
        & (flight.height > 5)
        & (_airspeed(flight) > 1.2 * _slowest(flight))
    )
    found = []
    for axis, surface, servo in (("roll", msg("ailerons"), 1), ("pitch", msg("elevator"), 2)):
        error = flight.error(axis)
        is_off = has_grip & (np.abs(error) > SURFACE_ERROR)
        spans = (
            flight.first(is_off & (np.sign(error) == side) & ~flight.is_manoeuvring, 2.5)
            for side in (-1, 1)
        )
        runs_away = (
            is_off
            & (change(np.abs(error), 0.4) > 4)
            & (np.abs(change(flight[f"{axis}_demand"], 0.4)) < 10)
        )
        runs_away &= peak_within(np.abs(error), 0, 2) > LOST_CONTROL
        runs_away &= ~(peak_within(flight.is_aerobatic.astype(float), -2, 0) > 0)
        if span := min(filter(None, [*spans, flight.first(runs_away, 0.4)]), default=None):
            off = usual(error[flight.rows(span.start, span.start + 1)])
            evidence = msg(
                "From {at:.1f} s its {axis} went up to {error:.0f}° from the demand, which points to the {surface}.",
                at=span.start,
                axis=own_word(axis),
                error=most(np.abs(error[flight.rows(span.start, span.end + 2)])),
                surface=surface,
            )
            size = {"servo": servo, "pwm": 1500 + 150 * np.sign(off)}
            lines = case.lines(axis, f"{axis}_demand")
            found.append(
                Cause(
                    "servo_stuck",
                    Span(span.start, float(flight.t[is_off][-1])),
                    evidence,
                    msg("Attitude (deg)"),
                    lines,
                    size,
                )
            )
    side = mean_over(flight["accel_y"], 3)
    has_grip &= np.abs(flight["roll"]) < 35
    is_unsteered = ~(peak_within(np.abs(flight["stick_yaw"]), -2, 2) > 0.1) & ~flight.is_aerobatic
    if span := flight.first(has_grip & is_unsteered & (np.abs(side) > SIDE_FORCE), 8):
        force = usual(side[flight.rows(*span)])
        evidence = msg(
            "From {at:.1f} s it flew sideways, with {force:.1f} m/s² across it, which points to the rudder.",
            at=span.start,
            force=abs(force),
        )
        size = {"servo": 4, "pwm": 1500 - 150 * np.sign(force)}
        lines = {"accel_y": flight.series(side)}
        found.append(Cause("servo_stuck", span, evidence, msg("Side force (m/s²)"), lines, size))
    yield from sorted(found, key=lambda cause: cause.at)[:1]


def false_landing(case: Case) -> Iterator[Cause]:
    flight = case.flight
    lands = (np.diff(flight["airborne"], prepend=0) == -1) & (flight.t < flight.armed.end - 0.2)
    falls = flight.height + peak_within(-flight.height, 0, 3)
    if span := flight.first(lands & (falls > FALL) & flight.is_aloft & (flight.t < case.ending.at)):
        evidence = msg(
            "At {at:.1f} s its land detector fired at {height:.0f} m, and it then sank {fall:.0f} m.",
            at=span.start,
            height=flight.at(flight.height, span.start),
            fall=flight.at(falls, span.start),
        )
        yield Cause(
            "false_landing", span, evidence, msg("Height (m)"), case.lines("alt", "airborne")
        )


def blown_away(case: Case) -> Iterator[Cause]:
    """It leans steeply one way, and goes the other."""
    flight = case.flight
    lean, along = flight.lean, flight.speed_along_lean
    if span := flight.first(case.in_flight & flight.is_losing_ground, 6):
        rows = flight.rows(*span)
        evidence = msg(
            "From {at:.1f} s it leant {lean:.0f}° one way, and went the other at {speed:.1f} m/s.",
            at=span.start,
            lean=usual(np.abs(lean[rows])),
            speed=usual(-along[rows]),
        )
        size = {
            "speed": round(14 + usual(-along[rows])),
            "from": round(np.degrees(np.angle(lean[rows].mean())) % 360),
        }
        lines = {"tilt": flight.series(np.abs(lean)), "groundspeed": flight.series(-along)}
        yield Cause("wind", span, evidence, msg("Lean (deg) and drift (m/s)"), lines, size)


def motors_stopped(case: Case) -> Iterator[Cause]:
    """Disarmed or killed in the air, by a switch or a command."""
    flight = case.flight
    moments = {
        entry.at: msg("the motors were stopped")
        for entry in case.logged
        if entry.sign == "motors_stopped"
    }
    if killed := flight.first(flight["killed"] == 1):
        moments[killed.start] = msg("the motors were stopped")
    reason = arming_reason(flight.log, flight.armed.end, armed=False)
    if flight.armed.end < flight.log.span.end and (
        not reason or reason.agent in (Agent.COMMAND, Agent.PILOT, Agent.SCRIPT)
    ):
        moments[flight.armed.end] = msg("it was disarmed") + (
            " (" + reason.words + ")" if reason else ""
        )
    for at, what in sorted(moments.items())[:1]:
        height = flight.at(flight.height, at)
        if case.ending.outcome != Outcome.NORMAL and height > 1.5 and at < case.ending.at - 0.3:
            evidence = msg(
                "At {at:.1f} s, {height:.0f} m up, {what}.", at=at, height=height, what=what
            )
            yield Cause(
                "pilot",
                Span(at, case.ending.at),
                evidence,
                msg("Height (m)"),
                case.lines("alt", "armed"),
                {"stops_motors": 1},
            )


def as_commanded(case: Case) -> Iterator[Cause]:
    """A crash before which the aircraft did what it was told: the throttle was pulled, or it was steered there."""
    flight, at = case.flight, case.ending.at
    if case.ending.outcome != Outcome.CRASH:
        return
    stick = flight["stick_throttle"]
    is_pulled = (
        flight.in_mode(MANUAL_THROTTLE)
        & ~flight.on_wing
        & (flight.throttle < 0.6 * usual(flight.throttle[case.in_flight]))
    )
    is_pulled &= ~(stick > -0.3)
    for start, end in flight.stretches(is_pulled & case.in_flight, 0.7):
        if (
            end > at - 2
            and not most(flight.attitude_error[flight.rows(start - 1.5, start)]) > FOLLOWS
        ):
            evidence = msg(
                "From {at:.1f} s the pilot held the throttle at {throttle:.0%} in {mode}, {height:.0f} m up.",
                at=start,
                throttle=usual(flight.throttle[flight.rows(start, end)]),
                mode=flight.log.mode_table.name_of(flight.at(flight["mode"], start)),
                height=flight.at(flight.height, start),
            )
            yield Cause(
                "pilot",
                Span(start, at),
                evidence,
                msg("Sticks and height"),
                case.lines("stick_throttle", "alt"),
            )
            return
    last = flight.rows(at - 2.5, at - 0.6)
    by_hand = flight.in_mode(flight.log.mode_table.piloted)[last].all()
    sticks = np.fmax.reduce([np.abs(flight[f"stick_{axis}"][last]) for axis in ("roll", "pitch")])
    follows = most(flight.attitude_error[last]) < FOLLOWS
    sinks_unasked = (
        most((flight["climb_demand"] - flight.climb)[last & ~flight.in_mode(MANUAL_THROTTLE)]) > 2.5
    )
    is_steered = by_hand and most(sticks) > 0.25
    is_calm = most(flight["rate"][last]) < 100
    is_free_flown = by_hand and flight.is_aerobatic[last].all() and (is_steered or is_calm)
    if (follows and not sinks_unasked) or is_free_flown:
        mode = flight.log.mode_table.name_of(flight.at(flight["mode"], at - 0.6))
        evidence = (
            msg(
                "In {mode} it kept within {error:.0f}° of the demanded attitude until it struck.",
                mode=mode,
                error=most(flight.attitude_error[last]),
            )
            if follows
            else msg("In {mode} nothing levels the aircraft.", mode=mode)
        )
        if is_steered:
            evidence += msg(" A stick stood at {stick:.0%} of its travel.", stick=most(sticks))
        lines = case.lines("pitch", "pitch_demand", "alt")
        yield Cause(
            "pilot" if is_steered or is_free_flown else "collision",
            Span(at - 0.6, at),
            evidence,
            msg("Pitch (deg) and height (m)"),
            lines,
        )
