"""Metrics of a whole flight."""

from __future__ import annotations

import numpy as np

from flightdeck.engine.geo import turn
from flightdeck.engine.judge.metric import (
    FLIGHT,
    STRETCH,
    Measured,
    Unmeasurable,
    View,
    flies,
    metric,
    peak,
    rms,
    seconds_where,
)
from flightdeck.engine.logs.recording import Series, Span
from flightdeck.engine.messages import msg

OFF_THE_GROUND = 0.1
"""Metres."""


def _spans(view: View, flag: str, otherwise: str) -> list[Span]:
    view.signal(flag, view.telemetry.span)
    if not (spans := view.telemetry.spans_of(flag)):
        raise Unmeasurable(otherwise)
    return spans


def _armed(view: View) -> list[Span]:
    return _spans(view, "armed", msg("the aircraft never armed"))


def touchdown(view: View) -> tuple[float, float]:
    """When the aircraft last met the ground, and when it lay there."""
    armed = _armed(view)
    heights = {span: view.over_ground(span).v for span in armed}
    flights = [span for span, alt in heights.items() if alt.max() - alt[0] > 1]
    if not flights:
        raise Unmeasurable(msg("the aircraft never climbed 1 m"))
    alt = view.over_ground(flights[-1])
    rest = alt.v[-1]
    disarmed = (
        flights[-1].end < view.telemetry.span.end or view.telemetry.series("armed").v[-1] == 0
    )
    down = disarmed or view.telemetry.series("airborne").at(alt.t[-1]) == 0
    if view.record:  # the truth tells a landing from motors that were cut in the air
        alt = view.over_ground(Span(flights[-1].start, view.span.end))
        rest = alt.v[-1]
        down = abs(rest - alt.v[0]) < 0.3 or (down and abs(view.truth("climb").v[-1]) < 0.05)
    if not down or not (above := np.flatnonzero(alt.v > rest + 0.9)).size:
        raise Unmeasurable(msg("the aircraft did not land"))
    contact = above[-1] + np.argmax(alt.v[above[-1] :] <= rest + (0.05 if view.record else 0.5))
    return float(alt.t[contact]), float(alt.t[-1])


@metric("s", suits=flies)
def time_to_altitude(view: View) -> Measured:
    """From arming until the height is first within 5% of what the takeoff asked for."""
    start = _armed(view)[0].start
    takeoffs = [step for step in view.steps if "takeoff_height" in step.values]
    if not takeoffs:
        raise Unmeasurable(msg("no takeoff step named a height"))
    alt, target = view.truth("alt"), takeoffs[0].values["takeoff_height"]
    if not (reached := alt.t[alt.v >= 0.95 * target]).size:
        raise Unmeasurable(msg("the aircraft never reached {target:g} m", target=target))
    return reached[0] - start, reached[0]


@metric("m", [FLIGHT, STRETCH], suits=flies, better="")
def max_altitude(view: View) -> Measured:
    """The greatest height above home."""
    return peak(view.truth("alt"))


@metric("s", suits=flies, better="")
def flight_time(view: View) -> Measured:
    """The time spent airborne."""
    if view.record:
        height = view.over_ground(view.telemetry.span)
        return seconds_where(height.t, height.v > height.v[0] + OFF_THE_GROUND)
    view.signal("airborne", view.telemetry.span)
    return sum(end - start for start, end in view.telemetry.spans_of("airborne"))


@metric("deg/s", [FLIGHT, STRETCH])
def peak_rate(view: View) -> Measured:
    """The fastest rotation that the gyros logged, about all axes together."""
    return peak(view.logged("rate"))


@metric("m/s", suits=flies)
def touchdown_speed(view: View) -> Measured:
    """The fastest logged sink rate within 0.3 s of the last contact with the ground."""
    contact, _ = touchdown(view)
    climb = view.logged(
        "true.climb" if view.record else "climb", Span(contact - 0.3, contact + 0.3)
    )
    return peak(climb, -climb.v)


@metric("m", suits=flies)
def landing_offset(view: View) -> Measured:
    """The distance from home at which the aircraft came to rest."""
    contact, rest = touchdown(view)
    return view.truth("home_distance", Span(contact, rest)).v[-1], rest


@metric("s", suits=flies)
def disarm_delay(view: View) -> Measured:
    """From the last contact with the ground until disarming."""
    contact, _ = touchdown(view)
    armed = view.signal("armed", Span(contact, view.span.end))
    if not (after := armed.t[armed.v == 0]).size:
        raise Unmeasurable(msg("the aircraft did not disarm"))
    return after[0] - contact, after[0]


@metric("s", suits=flies, better="")
def logged_ground_time(view: View) -> Measured:
    """For how long, at the end, the land detector in the autopilot's own log says that it is down."""
    airborne = view.logged("airborne")
    if not (up := np.flatnonzero(airborne.v)).size:
        raise Unmeasurable(msg("the log shows no flight"))
    down = airborne.t[up[-1] + 1] if up[-1] + 1 < len(airborne) else view.span.end
    return view.span.end - down, down


def attitude_error(view: View) -> Series:
    """The distance between demanded and achieved roll and pitch, while airborne."""
    flying = _spans(view, "airborne", msg("the aircraft never flew"))
    roll, pitch = view.logged("roll"), view.logged("pitch")
    errors = [
        turn(view.logged(f"{name}_demand").at(roll.t, 0.5) - achieved.at(roll.t))
        for name, achieved in (("roll", roll), ("pitch", pitch))
    ]
    inside = np.any([(roll.t >= start) & (roll.t <= end) for start, end in flying], axis=0)
    if not len(error := Series(roll.t[inside], np.hypot(*errors)[inside]).known()):
        raise Unmeasurable(msg("no demanded attitude was logged in flight"))
    return error


@metric("deg", [FLIGHT, STRETCH], suits=flies)
def attitude_error_rms(view: View) -> Measured:
    """The RMS distance between demanded and achieved roll and pitch, while airborne."""
    return rms(attitude_error(view).v)


@metric("deg", [FLIGHT, STRETCH], suits=flies)
def attitude_error_peak(view: View) -> Measured:
    """The greatest distance between demanded and achieved roll and pitch, while airborne."""
    return peak(attitude_error(view))


@metric("s", [FLIGHT, STRETCH], suits=flies)
def time_outside_envelope(view: View) -> Measured:
    """The time spent over 2 degrees past the firmware's own limit: of tilt, or a plane's bank."""
    _armed(view)
    if not view.kind.winged:
        angle = view.logged("tilt")
        limit = view.param("ANGLE_MAX/100", "ATC_ANGLE_MAX", "MPC_TILTMAX_AIR")
    else:
        angle, limit = (
            view.logged("roll"),
            view.param("ROLL_LIMIT_DEG", "LIM_ROLL_CD/100", "FW_R_LIM"),
        )
    return seconds_where(angle.t, np.abs(angle.v) > limit + 2)
