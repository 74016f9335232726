"""Causes that take away thrust or power: a motor, the load, the battery and the autopilot's supply."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from flightdeck.engine.judge.diagnosis.cause import Case, Cause
from flightdeck.engine.judge.diagnosis.ending import Outcome, control_lost_at, is_still_up
from flightdeck.engine.judge.diagnosis.readings import (
    RATE,
    Readings,
    change,
    least,
    mean_over,
    most,
    peak_within,
    usual,
)
from flightdeck.engine.logs.channels import GRAVITY
from flightdeck.engine.logs.recording import Span
from flightdeck.engine.messages import msg
from flightdeck.engine.scales import Array

FULL = 0.9
"""Of a motor's range, whose very top is not used."""
EXTRA_OUTPUT, LEAD = 0.12, 0.05
"""By which a weak motor is told more than the others' mean and than the next, beyond what was usual."""
HEAVY = 0.7
"""The throttle of a hover that leaves too little for control."""
LOW_CELL, FULL_CELL = 3.4, 4.3
LOW_SUPPLY = 4.5
"""Volts."""


def lost_motor(case: Case) -> Iterator[Cause]:
    """A weak motor is told to run ever faster than the others, as the controller tries to lift its arm."""
    flight = case.flight
    if len(flight.motors) < 3:
        return
    outputs = np.array(list(flight.motors.values()))
    runs = np.maximum(outputs, 0).mean(axis=0) > 0.1
    on_rotors = case.in_flight & ~flight.on_wing & runs
    is_upset = peak_within(flight.attitude_error, 0.5, 1.5) > 30
    was_calm = (peak_within(flight.attitude_error, -3, -1) < 15) & ~flight.is_manoeuvring
    has_crashed, found = case.ending.outcome == Outcome.CRASH, []
    for index, (channel, own) in enumerate(flight.motors.items()):
        others = np.delete(outputs, index, axis=0)
        mean, lead = others.mean(axis=0), own - others.max(axis=0)
        at_first = np.nan_to_num(usual((own - mean)[on_rotors][: 5 * RATE]))
        # An aircraft that is out of balance from the start, and comes down well, has lost nothing.
        extra = own - mean - (np.clip(at_first, -0.1, 0.1) if has_crashed else at_first)
        stands_out = on_rotors & (mean_over(extra, 1) > EXTRA_OUTPUT) & (mean_over(lead, 1) > LEAD)
        is_at_its_top = on_rotors & (own > FULL) & (extra > EXTRA_OUTPUT)
        spans = [
            flight.first(stands_out, 4),
            flight.first(is_at_its_top & (mean_over(lead, 2) > LEAD) & is_upset, 1.5),
            flight.first(
                on_rotors & (extra > 2 * EXTRA_OUTPUT) & (lead >= 0) & is_upset & was_calm, 0.2
            ),
            flight.first(on_rotors & _has_slowed(flight, channel) & (own >= mean), 0.3),
        ]
        found += [
            (span.start - flight.at(extra, span.start) / 100, channel, span, mean)
            for span in spans
            if span
        ]
        if stopped := flight.first(case.in_flight & (own < -0.5) & (others.min(axis=0) >= 0), 0.5):
            found.append((stopped.start - 1, channel, stopped, mean))
    found += _unexplained_tumble(case, outputs)
    if found:
        _, channel, span, mean = min(found, key=lambda suspect: suspect[0])
        yield _weak_motor(case, channel, span, mean)


def _unexplained_tumble(case: Case, outputs: Array) -> Iterator[tuple[float, int, Span, Array]]:
    """It lost its attitude under power. The suspect is the motor that was told the most as that began."""
    flight = case.flight
    lost_at = control_lost_at(flight, case.ending)
    before, onset = flight.rows(lost_at - 3, lost_at), flight.rows(lost_at - 0.6, lost_at + 0.3)
    if lost_at < case.ending.at - 0.5 and not flight.is_aerobatic[before].any():
        highest = int(np.nan_to_num(outputs[:, onset]).mean(axis=1).argmax())
        if most(outputs[highest, onset]) > 0.6:
            span = Span(lost_at - 0.6, lost_at + 0.3)
            yield (
                span.start,
                list(flight.motors)[highest],
                span,
                np.delete(outputs, highest, axis=0).mean(axis=0),
            )


def _has_slowed(flight: Readings, channel: int) -> Array:
    """Whether its ESC reports under half the speed of the others, having once kept up."""
    speeds = {
        number: np.fmax(
            flight[f"ESC[{number - 1}].RPM"], flight[f"esc_status.esc[{number - 1}].esc_rpm"]
        )
        for number in flight.motors
    }
    own = speeds.pop(channel)
    others = np.median(list(speeds.values()), axis=0)
    return np.asarray((own < others / 2) & np.maximum.accumulate((own > others * 0.8) & (own > 0)))


def _weak_motor(case: Case, channel: int, span: Span, others: Array) -> Cause:
    flight = case.flight
    own, rows = (
        np.maximum(flight.motors[channel], 0),
        flight.rows(span.start, min(span.end, span.start + 3)),
    )
    told, rest = usual(own[rows]), usual(others[rows])
    evidence = msg(
        "From {at:.1f} s the motor on output {channel} was told {own:.0%}, and the others {others:.0%}.",
        at=span.start,
        channel=channel,
        own=told,
        others=rest,
    )
    before = usual(own[flight.rows(span.start - 4, span.start - 1)])
    has_none_left = told == 0 or most(own[rows]) > FULL or not before < told
    lines = {
        msg("output {channel}", channel=channel): flight.series(own * 100),
        msg("the others"): flight.series(others * 100),
    }
    size = {"motor": channel, "thrust": 0 if has_none_left else round(min(0.8, before / told), 2)}
    return Cause("motor_failure", span, evidence, msg("Motor outputs (%)"), lines, size)


def too_little_thrust(case: Case) -> Iterator[Cause]:
    flight = case.flight
    throttle, climb = flight.throttle, mean_over(flight.climb, 1)
    upright = case.in_flight & ~flight.on_wing & (flight["tilt"] < 30)
    hovers = (mean_over(flight["tilt"], 3) < 15) & (change(flight.height, 3) < 1.5)
    is_level = (flight["tilt"] < 20) & ~(flight["climb_demand"] < climb - 0.5)
    is_turning = peak_within(np.abs(flight["stick_yaw"]), -2, 0) > 0.2
    is_falling_faster = (
        (throttle > 0.95) & (climb < -1) & (change(climb, 1) < 0.5) & ~flight.is_manoeuvring
    )
    is_falling_faster &= ~is_turning | (case.ending.outcome == Outcome.CRASH)
    spans = (
        flight.first(
            upright & (mean_over(throttle, 1) > 0.85) & (climb < 0.5) & ~is_turning & is_level, 3
        ),
        flight.first(
            case.in_flight & ~flight.on_wing & hovers & (mean_over(throttle, 3) > HEAVY), 10
        ),
        flight.first(upright & is_falling_faster, 0.8),
    )
    plot = msg("Throttle (0 to 1) and climb (m/s)")
    if span := min(filter(None, spans), default=None):
        rows = flight.rows(*span)
        evidence = msg(
            "From {at:.1f} s it was upright at {throttle:.0%} of throttle, and its climb was {climb:.1f} m/s.",
            at=span.start,
            throttle=usual(throttle[rows]),
            climb=usual(climb[rows]),
        )
        lines = {"throttle": flight.series(throttle), "climb": flight.series(climb)}
        yield Cause("low_thrust", span, evidence, plot, lines)
    else:
        # The autopilot complains also as it recovers from aerobatics or from a hard turn.
        is_excused = (peak_within(flight.is_aerobatic.astype(float), -4, 0) > 0) | is_turning
        for cause in case.complaint("low_thrust", "thrust", plot, "rotor_throttle", "climb", "alt"):
            if case.ending.is_bad or not flight.at(is_excused, cause.at):
                yield cause


def dead_engine(case: Case) -> Iterator[Cause]:
    """On its wing, much throttle brings neither height nor speed."""
    flight = case.flight
    speed = mean_over(
        np.where(np.isfinite(flight["pitot"]), flight["pitot"], flight.groundspeed), 2
    )
    gain = mean_over(flight.climb + speed * change(speed, 2) / 2 / GRAVITY, 4)
    cruise = flight.param(
        "AIRSPEED_CRUISE", flight.param("FW_AIRSPD_TRIM", usual(speed[case.in_flight]))
    )
    is_slow = (
        case.in_flight
        & flight.on_wing
        & (speed < cruise * 1.1)
        & (speed > cruise / 4)
        & (flight["tilt"] < 50)
    )
    is_slow &= ~np.any([output > 0.05 for output in flight.motors.values()], axis=0)
    throttle = mean_over(flight.throttle, 2)
    is_futile = ((throttle > 0.95) & (gain < 0.3)) | ((throttle > 0.55) & (gain < -1))
    if span := flight.first(is_slow & is_futile, 5):
        rows = flight.rows(*span)
        evidence = msg(
            "From {at:.1f} s, at {throttle:.0%} of throttle and {speed:.0f} m/s, its height and speed "
            "together changed as by a climb of {gain:.1f} m/s.",
            at=span.start,
            throttle=usual(throttle[rows]),
            speed=usual(speed[rows]),
            gain=usual(gain[rows]),
        )
        lines = {"throttle": flight.series(throttle), "climb": flight.series(gain)}
        began = Span(span.start - 2, span.end)
        yield Cause(
            "motor_failure",
            began,
            evidence,
            msg("Throttle (0 to 1) and climb (m/s)"),
            lines,
            {"motor": 3},
        )


def low_battery(case: Case) -> Iterator[Cause]:
    flight, plot = case.flight, msg("Battery voltage (V)")
    volts = flight["battery_voltage"]
    found = case.complaint("battery_drain", "battery", plot, "battery_voltage")
    if (first := usual(volts[: 2 * RATE])) > LOW_CELL:
        cells = math.ceil(first / FULL_CELL)
        is_low = (volts < LOW_CELL * cells) & (volts < 0.9 * first)
        has_dropped = (change(volts, 1) < -0.1 * first) & ~(change(flight.throttle, 1) > 0.3)
        is_warned = flight["battery_warning"] > 0
        spans = (
            flight.first(case.in_flight & (is_low | is_warned), 1),
            flight.first(case.in_flight & has_dropped, 0.5),
        )
        if span := min(filter(None, spans), default=None):
            lowest = least(volts[case.in_flight & (flight.t >= span.start)])
            evidence = msg(
                "From {at:.1f} s the battery was low. It fell from {first:.1f} V to {lowest:.1f} V, "
                "which is {cell:.2f} V for each of {cells} cells.",
                at=span.start,
                first=first,
                lowest=lowest,
                cell=lowest / cells,
                cells=cells,
            )
            left = np.clip(
                (most(volts[flight.rows(span.start + 1, span.start + 3)]) / cells - 3.3) / 0.009,
                0,
                40,
            )
            size = {"to": round(float(np.nan_to_num(left)))}
            found.append(
                Cause("battery_drain", span, evidence, plot, case.lines("battery_voltage"), size)
            )
    yield from sorted(found, key=lambda cause: cause.at)[:1]


def brownout(case: Case) -> Iterator[Cause]:
    """The autopilot's own log breaks off in flight. Telemetry that does so tells only of the link."""
    flight = case.flight
    if case.ending.outcome == Outcome.CRASH or not is_still_up(flight):
        return
    end = float(flight.t[-1])
    evidence = msg("The log breaks off at {at:.1f} s, in flight.", at=end)
    if flight.log.format == "tlog":
        evidence += msg(" A recording that was merely stopped would look the same.")
        yield Cause("link_loss", Span(end, end), evidence, msg("Height (m)"), case.lines("alt"))
        return
    if (supply := least(flight["board_voltage"][-5 * RATE :])) > 0:
        evidence += msg(" In its last 5 s the board had {volts:.2f} V at the least.", volts=supply)
    if not 0 < supply < LOW_SUPPLY:
        evidence += msg(
            " No fall of the supply was logged, so a full card or a cut file would look the same."
        )
    lines = case.lines("board_voltage", "battery_voltage") or case.lines("alt")
    yield Cause("brownout", Span(end, end), evidence, msg("The last readings"), lines)
