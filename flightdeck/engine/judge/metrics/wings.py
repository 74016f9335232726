"""Metrics of aircraft with wings."""

from __future__ import annotations

import numpy as np

from flightdeck.engine.judge.metric import (
    FLIGHT,
    STRETCH,
    Measured,
    Unmeasurable,
    View,
    metric,
    peak,
    seconds_where,
)
from flightdeck.engine.logs.recording import Series
from flightdeck.engine.messages import msg
from flightdeck.engine.vehicles.kinds import VehicleKind

CLEAR_OF_GROUND = 15.0
"""Metres. Below it a plane is taking off or landing, and is slow on purpose."""


def _winged(kind: VehicleKind) -> bool:
    return kind.winged


def _vtol(kind: VehicleKind) -> bool:
    return kind.winged and kind.can_hover


def _has_lifting_motors(kind: VehicleKind) -> bool:
    return _vtol(kind) and not kind.stands_on_tail


def _airspeed_on_the_wing(view: View) -> Series:
    airspeed = view.signal("airspeed")
    on_wing = view.over_ground().at(airspeed.t) > CLEAR_OF_GROUND
    if view.kind.can_hover:
        on_wing &= view.signal("cruising").at(airspeed.t) == 1  # unknown counts as hovering
    if not on_wing.any():
        raise Unmeasurable(
            msg(
                "the aircraft did not fly on its wing above {clear_of_ground:g} m",
                clear_of_ground=CLEAR_OF_GROUND,
            )
        )
    return Series(airspeed.t[on_wing], airspeed.v[on_wing])


@metric("m/s", [FLIGHT, "hold", "mission", STRETCH], suits=_winged, better="")
def mean_airspeed(view: View) -> Measured:
    """The mean airspeed on the wing, above 15 m."""
    return float(_airspeed_on_the_wing(view).v.mean())


@metric("m/s", [FLIGHT, STRETCH], suits=_winged, better="higher")
def stall_margin(view: View) -> Measured:
    """The lowest airspeed on the wing above 15 m, less AIRSPEED_MIN."""
    airspeed = _airspeed_on_the_wing(view)
    lowest, at = peak(airspeed, -airspeed.v)
    return -lowest - view.param("AIRSPEED_MIN", "ARSPD_FBW_MIN", "FW_AIRSPD_MIN"), at


@metric("m/s", [FLIGHT, STRETCH], suits=_winged, better="higher")
def overspeed_margin(view: View) -> Measured:
    """AIRSPEED_MAX, less the highest airspeed on the wing above 15 m."""
    highest, at = peak(_airspeed_on_the_wing(view))
    return view.param("AIRSPEED_MAX", "ARSPD_FBW_MAX", "FW_AIRSPD_MAX") - highest, at


@metric("m", ["hold"], suits=_winged, better="")
def loiter_radius(view: View) -> Measured:
    """The radius of the circle that best fits the track."""
    _, speeds = view.track("speed")
    course = np.unwrap(np.arctan2(speeds[:, 1], speeds[:, 0]))
    if abs(course[-1] - course[0]) < np.pi or np.hypot(*speeds.T).min() < 3:
        raise Unmeasurable(msg("the aircraft did not fly half a circle"))
    _, places = view.track()
    terms = np.column_stack([2 * places, np.ones(len(places))])
    north, east, rest = np.linalg.lstsq(terms, np.square(places).sum(axis=1), rcond=None)[0]
    return float(np.sqrt(rest + north**2 + east**2))


@metric("s", ["transition"], suits=_vtol)
def transition_time(view: View) -> Measured:
    """From the command until the aircraft flies the other way."""
    return view.span.end - view.span.start


@metric("m", ["transition"], suits=_vtol)
def transition_height_loss(view: View) -> Measured:
    """The furthest that the aircraft sank below the height at which the transition began."""
    alt = view.truth("alt")
    return peak(alt, alt.v[0] - alt.v)


@metric("s", [FLIGHT, STRETCH], suits=_has_lifting_motors)
def assist_time(view: View) -> Measured:
    """The time for which the lifting motors helped the wing, transitions included."""
    assist = view.logged("assist")
    logged_on = np.diff(assist.t, append=assist.t[-1]) < 1  # the record pauses in pure wing flight
    return seconds_where(assist.t, (assist.v == 1) & logged_on)
