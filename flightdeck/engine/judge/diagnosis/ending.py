"""How one flight ended: whether it hit something, flew away, or was still in the air."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from enum import StrEnum, auto
from typing import NamedTuple

import numpy as np

from flightdeck.engine.judge.diagnosis.logged import Logged
from flightdeck.engine.judge.diagnosis.readings import (
    RATE,
    Readings,
    change,
    least,
    mean_over,
    most,
    peak_within,
    shifted,
)
from flightdeck.engine.messages import msg

NEAR_GROUND = 3.0
"""Metres above where it took off, within which the height's own error lies."""
HARD_SINK, HARD_SINK_ON_WINGS = 3.5, 4.5
"""m/s."""
BLOW = 5.0
"""In g."""
TIPPED = 60.0
LOST_CONTROL = 45.0
"""Degrees from the demand."""
FAR_UP, FAR_AWAY, FAR_AWAY_ON_WINGS = 30.0, 75.0, 500.0
"""Metres that it went without being asked to."""


class Outcome(StrEnum):
    """How a flight ended, the worst first."""

    CRASH = auto()
    FLYAWAY = auto()
    ENDED_IN_AIR = auto()
    NORMAL = auto()
    NEVER_FLEW = auto()


class Ending(NamedTuple):
    """An outcome, its moment, and a sentence that tells it."""

    outcome: Outcome
    at: float
    how: str

    @property
    def is_bad(self) -> bool:
        return self.outcome not in (Outcome.NORMAL, Outcome.NEVER_FLEW)

    @property
    def gravity(self) -> int:
        """Lower is worse."""
        return list(Outcome).index(self.outcome)


def ending_of(flight: Readings, logged: Sequence[Logged]) -> Ending:
    crashes = sorted(
        [*_impacts(flight), *_blows(flight), *_lying_tipped(flight)], key=lambda crash: crash.at
    )
    crashes += [
        Ending(
            Outcome.CRASH,
            entry.at,
            msg("The autopilot recorded a crash at {at:.1f} s.", at=entry.at),
        )
        for entry in logged
        if entry.sign == "crash" and flight.t[0] <= entry.at <= flight.armed.end + 1
    ]
    end = float(flight.t[-1])
    if not (crashes or flight.first(flight.is_flying, 1)):
        return Ending(Outcome.NEVER_FLEW, end, msg("The aircraft never left the ground."))
    flyaway = min(
        [*_climbs_away(flight), *_drifts_away(flight), *_is_carried_away(flight)],
        key=lambda away: away.at,
        default=None,
    )
    if crashes:
        has_strayed = flyaway and flyaway.at < crashes[0].at - 5
        return (
            crashes[0]._replace(how=flyaway.how + " " + crashes[0].how)
            if flyaway and has_strayed
            else crashes[0]
        )
    if flyaway:
        return flyaway
    if is_still_up(flight):
        how = msg(
            "The log ends in the air at {at:.1f} s, {height:.0f} m up.",
            at=end,
            height=most(flight.height[-RATE:]),
        )
        return Ending(Outcome.ENDED_IN_AIR, end, how)
    return Ending(
        Outcome.NORMAL, flight.armed.end, msg("The flight ended on the ground, without a crash.")
    )


def is_still_up(flight: Readings) -> bool:
    """Whether the log ends while it flies."""
    last = slice(-RATE, None)
    is_driven, is_airborne = not most(flight.throttle[last]) < 0.1, flight["airborne"][-1]
    is_up = is_airborne == 1 or (is_driven and (is_airborne != 0 or flight.height[-1] > 10))
    is_moving = (
        most(np.abs(change(flight.height, 1))[last]) > 1.5 or most(flight.groundspeed[last]) > 3
    )
    is_armed = flight.armed.end >= flight.t[-1] - 0.2
    is_last = flight.t[-1] >= flight.log.span.end - 1
    return is_last and least(flight.height[last]) > 2 and ((is_armed and is_up) or is_moving)


def control_lost_at(flight: Readings, ending: Ending) -> float:
    """When it began the tumble or the fall that ended in the crash. Infinite if it did not crash."""
    if ending.outcome != Outcome.CRASH:
        return math.inf
    before = flight.rows(ending.at - 20, ending.at)
    tumble = flight.first(before & (flight.attitude_error > LOST_CONTROL) & ~flight.on_wing, 0.2)
    return tumble.start if tumble else ending.at


def _impacts(flight: Readings) -> Iterator[Ending]:
    """A fast descent that stops at the ground, or with which the log ends just above it."""
    sink = peak_within(-flight.climb, -0.6, 0)
    hard = np.where(flight.on_wing, HARD_SINK_ON_WINGS, HARD_SINK)
    is_jolted = peak_within(flight["load"], -0.5, 0.5) > BLOW / 2
    stays_down = np.any(
        [peak_within(height, 1, 5) < NEAR_GROUND for height in flight.heights.values()], axis=0
    )
    stays_down &= ~(peak_within(mean_over(flight.climb, 1), 1.5, 5) > 1)
    is_hard = (
        (sink > 1.5 * hard) | ((sink > hard) & stays_down) | ((sink > 0.85 * hard) & is_jolted)
    )
    stops = np.zeros(len(flight.t), bool)
    for height in flight.heights.values():
        has_come_down = shifted(height, -1) - height > 1
        stays = np.abs(shifted(height, 0.6) - height) < 0.5
        is_hovering = (shifted(flight["airborne"], 3) != 0) & (peak_within(height, 0, 3) > 1.5)
        stops |= has_come_down & stays & (height < NEAR_GROUND) & ~(is_hovering & (height > 1))
    is_arrested = (sink > 2 * hard) & (shifted(flight.climb, 1) > -sink / 3)
    stops |= is_arrested & (np.abs(flight.height + 4) < 5)
    stops[-1] |= least(flight.height[-3:]) < NEAR_GROUND + sink[-1] / 2
    if hit := flight.first(is_hard & stops):
        before = hit.start - 0.4
        how = msg(
            "It crashed at {at:.1f} s: it hit the ground sinking at {sink:.1f} m/s.",
            at=hit.start,
            sink=flight.at(sink, hit.start),
        )
        if (tilt := flight.at(flight["tilt"], before)) > 30:
            how += msg(" It was {tilt:.0f}° from level.", tilt=tilt)
        yield Ending(Outcome.CRASH, hit.start, how)


def _blows(flight: Readings) -> Iterator[Ending]:
    """A jolt that ends its motion, at any height, as in a tree or on a hill."""
    load = flight.logged("load")
    speed = np.hypot(np.nan_to_num(flight.groundspeed), flight.climb)
    stopped = peak_within(np.abs(change(flight.height, 1)), 2.5, 4) < 1.5
    stopped &= ~(peak_within(flight.groundspeed, 3, 4) > 2) & ~(shifted(flight.throttle, 20) > 0.15)
    lies_tipped = peak_within(-flight["tilt"], 2.5, 4) < -TIPPED
    stopped |= (
        lies_tipped
        & ~(shifted(flight.groundspeed, 4) > 3)
        & ~(np.abs(shifted(flight.climb, 4)) > 3)
    )
    is_braked = shifted(flight.groundspeed, -0.5) - shifted(flight.groundspeed, 0.7) > 6
    stopped |= is_braked & (flight.height < NEAR_GROUND)
    least_speed = np.where(flight.on_wing & ~flight.is_aloft, np.inf, HARD_SINK)
    is_struck = (peak_within(speed, -1, 0) > least_speed) & stopped
    jolts = load.t[load.v > BLOW]
    if len(jolts := jolts[flight.series(is_struck.astype(float)).at(jolts) == 1]):
        at = float(jolts[0])
        how = msg(
            "It crashed at {at:.1f} s: a blow of {load:.0f} g stopped it from {speed:.0f} m/s.",
            at=at,
            load=most(load.between(at, at + 1).v),
            speed=most(speed[flight.rows(at - 1, at)]),
        )
        yield Ending(Outcome.CRASH, at, how)


def _lying_tipped(flight: Readings) -> Iterator[Ending]:
    if flight.kind.stands_on_tail:
        return
    tilt = flight["tilt"]
    is_still = (np.abs(change(tilt, 1)) < 15) & ~(np.abs(change(flight.height, 1)) > 1.5)
    was_driven = peak_within(flight.throttle, -3, 0) > 0.1
    for lying in flight.stretches((tilt > TIPPED) & is_still & ~(flight.groundspeed > 3), 1):
        upright = flight.t[(flight.t < lying.start) & (tilt < TIPPED)]
        if (
            len(upright)
            and upright[-1] <= flight.armed.end + 1
            and flight.at(was_driven, upright[-1])
        ):
            how = msg(
                "It crashed at {at:.1f} s, and lay {tilt:.0f}° from level.",
                at=lying.start,
                tilt=flight.at(tilt, lying.end),
            )
            yield Ending(Outcome.CRASH, lying.start - 0.5, how)
            return


def _climbs_away(flight: Readings) -> Iterator[Ending]:
    """It rises while its controller asks for no climb."""
    rising = mean_over(flight.climb, 3) > 0.7
    holds_height = (
        ~flight.in_mode("STABILIZE STABILIZED MANUAL") & ~flight.is_aerobatic & ~flight.on_wing
    )
    unasked = mean_over(flight["climb_demand"], 3) < 0.3
    for stretch in flight.stretches(rising & unasked & holds_height & flight.is_flying, 5):
        rows = flight.rows(*stretch)
        if flight.climb[rows].sum() / RATE > FAR_UP and most(flight.height[rows]) > FAR_UP:
            how = msg(
                "It flew away upwards from {at:.1f} s, to {height:.0f} m, while no climb was asked for.",
                at=stretch.start,
                height=most(flight.height[flight.t >= stretch.start]),
            )
            yield Ending(Outcome.FLYAWAY, stretch.start, how)


def _drifts_away(flight: Readings) -> Iterator[Ending]:
    """It leaves a place that it should hold, or goes ever further from home in a return."""
    velocity = np.where(
        flight["gps_fix"] >= 3, flight["gps_north_speed"] + 1j * flight["gps_east_speed"], 0
    )
    place = np.cumsum(np.nan_to_num(velocity)) / RATE
    modes = flight.log.mode_table
    is_steered = np.fmax(np.abs(flight["stick_roll"]), np.abs(flight["stick_pitch"])) > 0.1
    is_unsteered = ~is_steered & np.isfinite(flight["stick_roll"])
    holding = (flight.in_mode(modes.holding) & is_unsteered) | flight.in_mode("LAND QLAND")
    has_rally = len(flight.log.series("RALY.Lat")) > 0 or flight.log.identity.autopilot == "px4"
    returning = flight.in_mode("" if has_rally else modes.direct_return)
    for is_held, mask in ((True, holding), (False, returning)):
        for start, end in flight.stretches(mask & flight.is_flying, 8):
            rows = flight.rows(start + 5, end)  # it first has to stop
            track = place[rows]
            gone = (
                np.abs(track - track[0]).max() if is_held else (np.abs(track) - abs(track[0])).max()
            )
            if gone > (FAR_AWAY_ON_WINGS if flight.on_wing[rows].any() else FAR_AWAY):
                how = msg(
                    "It flew away from {at:.1f} s: in {mode} it went {gone:.0f} m without being asked to.",
                    at=start,
                    mode=modes.name_of(flight.at(flight["mode"], start)),
                    gone=gone,
                )
                yield Ending(Outcome.FLYAWAY, start, how)


def _is_carried_away(flight: Readings) -> Iterator[Ending]:
    """It goes a long way against its own lean, in whatever mode."""
    for start, end in flight.stretches(flight.is_losing_ground, 6):
        if (gone := -flight.speed_along_lean[flight.rows(start, end)].sum() / RATE) > FAR_AWAY:
            how = msg(
                "It flew away from {at:.1f} s: it went {gone:.0f} m while it leant the other way.",
                at=start,
                gone=gone,
            )
            yield Ending(Outcome.FLYAWAY, start, how)
