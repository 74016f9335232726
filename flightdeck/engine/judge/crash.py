"""Finds crashes in the simulator's ground truth."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from flightdeck.engine.logs.recording import Recording, Span, runs_of
from flightdeck.engine.logs.run import Telemetry
from flightdeck.engine.messages import msg, own_word
from flightdeck.engine.scales import Array
from flightdeck.engine.terrain import AGL
from flightdeck.engine.vehicles.kinds import VehicleKind

WING_SPEED = 5.0
"""m/s over the ground, above which a VTOL lands like a plane."""
WING_BANK, WING_DIVE = 45.0, 20.0
"""Degrees at which a wing tip or the nose meets the ground before the wheels."""
DEAD_STOP = 10.0
"""m/s lost between two samples: 10 g, which no motor or wing gives."""
TIPPED, TIPPED_SECONDS = 60.0, 1.0
"""Degrees from level: past where landing legs would right it."""
NEAR_GROUND = 0.3
"""Metres above where it stood. What happens there is on the ground."""
TOUCHING, BURIED = 0.1, 3.0
"""Metres above the terrain that count as a contact, and beneath it that no landing run explains."""
LONGEST_STEP = 0.25
"""Seconds between two samples that show one contact."""


class Crash(NamedTuple):
    """When the aircraft crashed, and how, in words."""

    at: float
    how: str


class _Truth:
    """From the first arming on, with heights above the ground, which is where the aircraft stood then."""

    def __init__(self, telemetry: Telemetry, armed_at: float) -> None:
        self.t = telemetry.series("true.alt").between(armed_at, np.inf).known().t
        self.climb, north, east, self.roll, self.pitch, self.tilt = (
            np.asarray(telemetry.series(f"true.{name}").at(self.t))
            for name in ("climb", "north_speed", "east_speed", "roll", "pitch", "tilt")
        )
        heights = telemetry.height_over_ground().at(self.t)
        self.height: Array = heights - heights[:1]
        self.can_enter_the_ground = telemetry.can_enter_the_ground
        self.speed: Array = np.hypot(north, east)
        self.velocity: Array = np.column_stack([north, east, self.climb])


def first_crash(telemetry: Telemetry, log: Recording | None, kind: VehicleKind) -> Crash | None:
    if not (armed := telemetry.spans_of("armed")):
        return None
    truth = _Truth(telemetry, armed[0].start)
    crashes = [
        *_into_terrain(truth, telemetry, kind),
        *_contacts(truth, log, kind),
        *_dead_stops(truth),
    ]
    crashes += _tipped(truth, kind) if kind.can_tip_over else ()
    crashes += [
        Crash(said.at, msg('the autopilot reported "{text}"', text=said.text))
        for said in telemetry.said
        if said.text.startswith(("Crash: ", "Crash detected"))
    ]
    # Of several signs of one crash, the first kind above says most.
    began = min((crash.at for crash in crashes), default=0.0)
    return next((crash for crash in crashes if crash.at < began + LONGEST_STEP), None)


def _into_terrain(truth: _Truth, telemetry: Telemetry, kind: VehicleKind) -> Iterator[Crash]:
    """Each time that it met the terrain otherwise than in a landing, whether or not the simulator stopped it."""
    if not telemetry.terrain or len(truth.t) < 2:
        return
    floor, agl = telemetry.ground.floor.at(truth.t), telemetry.series(AGL).at(truth.t)
    closing = np.diff(floor) / np.maximum(np.diff(truth.t), 1e-3) - truth.climb[:-1]
    is_touching = (truth.height < TOUCHING) & (np.maximum.accumulate(truth.height) > NEAR_GROUND)
    is_burrowing = (agl < -BURIED) & (truth.speed > WING_SPEED / 2)
    for first, end in runs_of(is_touching):
        before = max(0, first - 2)  # the simulator may have begun to stop it
        how = _too_hard(truth, before, closing[before], kind)
        if how or is_burrowing[first:end].any():
            at = float(truth.t[first])
            lat, lon, away, amsl = (
                float(telemetry.series(f"true.{name}").at(at))
                for name in ("lat", "lon", "home_distance", "amsl")
            )
            yield Crash(
                at,
                msg(
                    "it flew into the terrain at {speed:.1f} m/s, at {lat:.5f}, {lon:.5f}, "
                    "{away:.0f} m from home and {amsl:.0f} m above the sea",
                    speed=np.linalg.norm(truth.velocity[before]),
                    away=away,
                    lat=lat,
                    lon=lon,
                    amsl=amsl,
                ),
            )


def _contacts(truth: _Truth, log: Recording | None, kind: VehicleKind) -> Iterator[Crash]:
    """Each sample after which the descent stops at the ground or passes through it, even if it bounces."""
    sink, steps = -truth.climb, np.diff(truth.t)
    lowest = np.fmin(truth.height[1:], truth.height[:-1] - sink[:-1] * steps)
    stops = (sink[:-1] > 0.1) & (sink[1:] < sink[:-1] / 2) & (steps < LONGEST_STEP)
    flown = np.maximum.accumulate(truth.height[:-1]) > NEAR_GROUND
    stops |= truth.can_enter_the_ground & (truth.height[:-1] > 0) & (truth.height[1:] <= 0)
    for index in np.flatnonzero(stops & flown & (truth.height[1:] < 2) & (lowest < NEAR_GROUND)):
        at, fastest = float(truth.t[index + 1]), float(sink[max(0, index - 1) : index + 1].max())
        before = Span(at - 0.2, at)
        if log and len(logged := log.around(before).series("true.climb").between(*before).known()):
            fastest = max(fastest, float(-logged.v.min()))
        if how := _too_hard(truth, int(index), fastest, kind):
            yield Crash(at, msg("it hit the ground {how}", how=how))


def _too_hard(truth: _Truth, index: int, sink: float, kind: VehicleKind) -> str:
    speed, roll, pitch = truth.speed[index], abs(truth.roll[index]), truth.pitch[index]
    if sink > kind.max_sink:
        return msg(
            "at {sink:.1f} m/s (a {name} may touch down at {max_sink:g} m/s)",
            sink=sink,
            name=own_word(kind.name),
            max_sink=kind.max_sink,
        )
    if speed > kind.max_slide:
        return msg(
            "at {speed:.1f} m/s sideways (a {name} may touch down at {max_slide:g} m/s)",
            speed=speed,
            name=own_word(kind.name),
            max_slide=kind.max_slide,
        )
    on_the_wing = kind.winged and not kind.stands_on_tail and speed > WING_SPEED
    if on_the_wing and (roll > WING_BANK or pitch < -WING_DIVE):
        return msg(
            "at {speed:.1f} m/s, with {roll:.0f}° of bank and {pitch:.0f}° of pitch",
            speed=speed,
            roll=roll,
            pitch=pitch,
        )
    return ""


def _dead_stops(truth: _Truth) -> Iterator[Crash]:
    """Against a roof, a wall or a hill, at any height."""
    speed = np.linalg.norm(truth.velocity, axis=1)
    lost = np.linalg.norm(np.diff(truth.velocity, axis=0), axis=1)
    close = np.diff(truth.t) < LONGEST_STEP
    close[1:] &= close[:-1].copy()  # the first sample after a gap may be from before it
    hit = (lost > DEAD_STOP) & (np.diff(speed) < 0) & close
    for index in np.flatnonzero(hit):
        how = msg(
            "it hit something at {speed:.1f} m/s, {height:.0f} m up",
            speed=speed[index],
            height=truth.height[index + 1],
        )
        yield Crash(float(truth.t[index + 1]), how)


def _tipped(truth: _Truth, kind: VehicleKind) -> Iterator[Crash]:
    """Some aircraft stand on their tails, so it must also lie otherwise than it stood."""
    roll, pitch = np.radians(truth.roll), np.radians(truth.pitch)
    down = np.column_stack(
        [-np.sin(pitch), np.sin(roll) * np.cos(pitch), np.cos(roll) * np.cos(pitch)]
    )
    turned = (down * down[:1]).sum(axis=1) < np.cos(np.radians(TIPPED))
    upright = (truth.pitch > 90 - TIPPED / 2) & kind.stands_on_tail
    still = np.linalg.norm(truth.velocity, axis=1) < 0.5
    lying = (truth.tilt > TIPPED) & turned & ~upright & still & (truth.height < 1)
    # SITL sets an aircraft upright at each touch, so one that flips on the ground never rests.
    rising = (truth.pitch > TIPPED / 2) & kind.winged
    grounded = np.abs(truth.height) < NEAR_GROUND
    flipped = np.flatnonzero((truth.tilt > TIPPED) & turned & grounded & ~rising & ~still)
    if len(flipped) and not kind.stands_on_tail:
        how = msg(
            "it tipped over on the ground, {tilt:.0f}° from level", tilt=truth.tilt[flipped[0]]
        )
        yield Crash(float(truth.t[flipped[0]]), how)
    for first, end in runs_of(lying):
        if truth.t[end - 1] - truth.t[first] >= TIPPED_SECONDS:
            how = msg(
                "it came to rest tipped over, {tilt:.0f}° from level", tilt=truth.tilt[end - 1]
            )
            yield Crash(float(truth.t[first]), how)
