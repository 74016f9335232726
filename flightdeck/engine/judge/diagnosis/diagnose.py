"""Looks for every cause in a log's worst flight, tells causes from their consequences, and ranks them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from attrs import frozen

from flightdeck.engine.judge.diagnosis import control, power, sensors, systems
from flightdeck.engine.judge.diagnosis.cause import Case, Cause
from flightdeck.engine.judge.diagnosis.ending import Ending, Outcome, control_lost_at, ending_of
from flightdeck.engine.judge.diagnosis.logged import Logged, logged_troubles
from flightdeck.engine.judge.diagnosis.readings import Readings, flights_in
from flightdeck.engine.logs.recording import Recording, Span
from flightdeck.engine.messages import join, msg

SEARCHES = (
    power.lost_motor, power.too_little_thrust, power.dead_engine, power.low_battery, power.brownout,
    sensors.gps_reception, sensors.gps_position, sensors.compass, sensors.barometer, sensors.imu,
    sensors.vibration, sensors.pitot, sensors.estimator,
    control.oscillation, control.stall, control.stuck_surface, control.false_landing, control.blown_away,
    control.motors_stopped, control.as_commanded,
    systems.lost_radio, systems.lost_link, systems.overload, systems.not_a_number,
)  # fmt: skip
OF_ANY_VEHICLE = (power.low_battery, systems.lost_radio, systems.lost_link, systems.overload)
BLUR = 2.5
"""Seconds by which a consequence may seem to come before its cause, as both are seen through averages."""
RECENT = 30.0
"""Seconds before a crash or a flyaway, within which a trouble may have led to it."""
_NEEDS = (
    (
        "roll_demand",
        msg("the attitude and its demand"),
        "Attitude",
        "ATTITUDE, NAV_CONTROLLER_OUTPUT",
    ),
    ("motors", msg("the motors' outputs"), "RC Output", "SERVO_OUTPUT_RAW"),
    ("stick_roll", msg("the sticks"), "RC Input", "RC_CHANNELS"),
    ("battery_voltage", msg("the battery"), "Battery", "SYS_STATUS"),
    ("gps_lat", msg("the GPS"), "GPS", "GPS_RAW_INT"),
    ("field_x", msg("the compass"), "Compass", "RAW_IMU"),
    ("accel_z", msg("the IMU"), "IMU", "RAW_IMU, VIBRATION"),
)
"""A channel, its name in words, its bit of LOG_BITMASK, and its MAVLink messages."""


@frozen(eq=False)
class Diagnosis:
    """How one flight ended, and why."""

    ending: Ending
    flight: Readings | None = None
    causes: Sequence[Cause] = ()
    """The likeliest first."""
    consequences: Sequence[Cause] = ()
    logged: Sequence[Logged] = ()
    """Every error and failsafe in the whole log."""
    others: Sequence[Diagnosis] = ()
    """Of the log's other flights."""

    @property
    def summary(self) -> str:
        if self.causes:
            return self.ending.how + " " + self.causes[0].told
        if not self.ending.is_bad:
            return self.ending.how
        return self.ending.how + " " + msg("The log does not tell why.")

    @property
    def unlogged(self) -> list[str]:
        """What could not be looked at, each with the logging that would show it."""
        return list(_unlogged(self.flight)) if self.flight else []

    def to_dict(self) -> dict[str, Any]:
        return {
            "outcome": self.ending.outcome.value,
            "ending": {"at": self.ending.at, "how": self.ending.how},
            "flight": self.flight and self.flight.armed._asdict(),
            "causes": list(map(_facts_of, self.causes)),
            "consequences": list(map(_facts_of, self.consequences)),
            "errors": [{"at": entry.at, "text": entry.text} for entry in self.logged],
            "unlogged": self.unlogged,
        }


def diagnose(log: Recording, is_whole: bool = False) -> Diagnosis:
    """Of its worst flight. With `is_whole` the log is known to have been ended on purpose, as a run's is."""
    logged = logged_troubles(log)
    with np.errstate(all="ignore"):
        found = [_of_flight(flight, logged, is_whole) for flight in flights_in(log)]
    found.sort(
        key=lambda one: (
            one.ending.gravity,
            not one.causes,
            -len(one.flight.t) if one.flight else 0,
        )
    )
    if not found:
        return Diagnosis(
            Ending(Outcome.NEVER_FLEW, log.span.end, msg("It was never armed.")), logged=logged
        )
    worst, *others = found
    flown = [other for other in others if other.ending.outcome != Outcome.NEVER_FLEW]
    return Diagnosis(worst.ending, worst.flight, worst.causes, worst.consequences, logged, flown)


def _of_flight(flight: Readings, logged: Sequence[Logged], is_whole: bool) -> Diagnosis:
    if flight.kind.flies:
        ending, moving = ending_of(flight, logged), flight.is_flying
    else:
        how = msg("It does not fly, so no crash was looked for.")
        ending, moving = Ending(Outcome.NORMAL, flight.armed.end, how), flight.rows(*flight.armed)
    end = ending.at - 0.3 if ending.outcome == Outcome.CRASH else flight.armed.end
    in_flight = moving & (flight.t <= end)
    flown = Span(
        flight.armed.start, float(flight.t[in_flight][-1]) + 0.5 if in_flight.any() else -np.inf
    )
    case = Case(
        flight,
        ending,
        [entry for entry in logged if flown.start <= entry.at <= flown.end],
        in_flight,
    )
    searches = SEARCHES if flight.kind.flies else OF_ANY_VEHICLE
    found = [
        cause
        for search in searches
        if not (is_whole and search is power.brownout)
        for cause in search(case)
    ]
    return Diagnosis(ending, flight, *_ranked(found, ending, control_lost_at(flight, ending)))


def _ranked(
    found: Sequence[Cause], ending: Ending, lost_at: float
) -> tuple[list[Cause], list[Cause]]:
    """The causes, the likeliest first, and the consequences."""
    went_wrong = ending.outcome in (Outcome.CRASH, Outcome.FLYAWAY)
    moment = min(lost_at, ending.at)

    def is_old(cause: Cause) -> bool:
        return went_wrong and cause.span.end < moment - RECENT and cause.span.end > cause.at

    def explains(cause: Cause, other: Cause) -> bool:
        is_mutual = cause.code in other.trouble.leads_to.split()
        # A tumble swings too, from its first moment.
        head_start = 2 * ((cause.code == "oscillation") - (other.code == "oscillation"))
        began_first = cause.at + head_start < other.at if is_mutual else cause.at < other.at + BLUR
        is_near = other.at < cause.span.end + RECENT or cause.span.end == cause.at
        return other.code in cause.trouble.leads_to.split() and began_first and is_near

    def is_consequence(cause: Cause) -> bool:
        if cause.at > lost_at + 0.5 and any(other.at < cause.at for other in found):
            return True
        return any(explains(other, cause) for other in found if other.code != cause.code)

    def rank(cause: Cause) -> tuple[bool, bool, float]:
        lasts = cause.span.end > moment - 3 or cause.code in ("motor_failure", "battery_drain")
        brought_it_down = ending.outcome == Outcome.CRASH and cause.trouble.brings_down and lasts
        return is_old(cause), not brought_it_down, cause.at

    causes = sorted((cause for cause in found if not is_consequence(cause)), key=rank)
    if ending.outcome == Outcome.ENDED_IN_AIR:
        causes.sort(
            key=lambda cause: cause.span.end < ending.at - RECENT and cause.span.end > cause.at
        )
    return causes, sorted(
        (cause for cause in found if cause not in causes), key=lambda cause: cause.at
    )


def _facts_of(cause: Cause) -> dict[str, Any]:
    return {
        "code": cause.code,
        "at": round(cause.at, 2),
        "until": round(cause.span.end, 2),
        "title": cause.trouble.title,
        "evidence": cause.evidence,
        "check": cause.trouble.check,
        "size": {name: float(value) for name, value in cause.size.items()},
    }


def _unlogged(flight: Readings) -> Iterator[str]:
    for channel, what, bit, messages in _NEEDS:
        has_no_motors = not flight.kind.can_hover or flight.log.is_of_a_helicopter
        if (flight.motors or has_no_motors) if channel == "motors" else len(flight.logged(channel)):
            continue
        remedies = {
            "dataflash": msg("Switch on {bit} in LOG_BITMASK.", bit=bit),
            "ulog": msg("Switch on the default set in SDLOG_PROFILE."),
            "tlog": msg("Stream {messages}, or give the autopilot's own log.", messages=messages),
        }
        yield join(
            " ", [msg("It holds nothing of {what}.", what=what), remedies[flight.log.format]]
        )
