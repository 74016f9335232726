"""Causes in the sensors. Each is compared with another, or with itself earlier in the flight."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from flightdeck.engine.geo import METRES_PER_DEGREE
from flightdeck.engine.judge.diagnosis.cause import Case, Cause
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
from flightdeck.engine.logs.recording import Series, Span, runs_of
from flightdeck.engine.messages import msg
from flightdeck.engine.scales import Array

FEW_SATELLITES = 6
POSITION_JUMP, HEIGHT_JUMP, AIRSPEED_JUMP = 6.0, 5.0, 6.0
"""Metres, and m/s, beyond what the motion explains."""
POSITION_CREEP, CREEP_SECONDS = 14.0, 40
"""Metres in that time."""
FIELD_CHANGE = 0.35
"""As a share of the field at the arming."""
ACCEL_DISAGREEMENT, GYRO_DISAGREEMENT, GYRO_NOISE = 1.5, 6.0, 10.0
"""m/s², and degrees a second."""
SILENCE = 3.0
"""Seconds without a new reading."""


def _stopped(case: Case, channel: str, health: str = "") -> tuple[Span, str] | None:
    """When a sensor that had worked was flagged as unhealthy or fell silent, and the evidence."""
    flight = case.flight
    if (
        health
        and (flight[health] == 1).any()
        and (span := flight.first(case.in_flight & (flight[health] == 0), 0.5))
    ):
        return span, msg("From {at:.1f} s the autopilot counted it as unhealthy.", at=span.start)
    # A gap in the whole log says nothing of one sensor.
    own, others = flight.logged(channel).t, flight.logged("roll").t
    if len(own) < 10:
        return None
    ends = np.append(own[1:], flight.t[-1])
    gaps, written = ends - own, np.searchsorted(others, ends) - np.searchsorted(others, own)
    is_silent = (gaps > max(SILENCE, 5 * usual(gaps))) & (written > gaps * 2)
    for start, end in zip(own[is_silent].tolist(), ends[is_silent].tolist(), strict=True):
        if flight.at(case.in_flight, start):
            return Span(start, end), msg(
                "From {at:.1f} s it gave no reading for {gap:.0f} s.", at=start, gap=end - start
            )
    return None


def _frozen(case: Case, motion: Array, enough: float, *channels: str) -> tuple[Span, str] | None:
    """When a sensor repeated one reading while something that it should feel moved by `enough`, and the evidence."""
    flight = case.flight
    records = [flight.logged(channel) for channel in channels]
    if len({len(series) for series in records}) > 1 or len(records[0]) < 10:
        return None
    repeats = np.all([np.diff(series.v) == 0 for series in records], axis=0)
    times = records[0].t[runs_of(repeats)]
    for start, end in times[np.diff(times)[:, 0] > SILENCE].tolist():
        rows = flight.rows(start, end) & case.in_flight
        if rows.sum() > SILENCE * RATE and repeats.mean() < 0.95 and np.ptp(motion[rows]) > enough:
            evidence = msg(
                "From {at:.1f} s it repeated one reading for {gap:.0f} s.",
                at=start,
                gap=end - start,
            )
            return Span(start, end), evidence
    return None


def gps_reception(case: Case) -> Iterator[Cause]:
    flight, plot = case.flight, msg("Satellites, fix type and accuracy (m)")
    fix, count, accuracy = flight["gps_fix"], flight["satellites"], flight["gps_accuracy"]
    had_fix = np.maximum.accumulate(fix >= 3)
    lines = case.lines("satellites", "gps_fix", "gps_accuracy")
    best = np.fmax.accumulate(count)
    is_few = (count <= FEW_SATELLITES) & (fix >= 3) & (count <= best * 0.6)
    is_vague = (fix >= 3) & (accuracy > np.fmax(3, 4 * np.fmin.accumulate(accuracy)))
    if span := flight.first(case.in_flight & had_fix & (fix < 3), 0.5):
        evidence = msg(
            "From {at:.1f} s it had no 3D fix for {gap:.0f} s.",
            at=span.start,
            gap=span.end - span.start,
        )
        yield Cause("gps_loss", span, evidence, plot, lines)
    elif had_fix.any() and (silent := _stopped(case, "gps_fix")):
        yield Cause("gps_loss", *silent, plot, lines)
    if span := flight.first(case.in_flight & had_fix & (is_few | is_vague), 2):
        rows = flight.rows(*span)
        evidence = msg(
            "From {at:.1f} s it had {count:.0f} satellites, after {best:.0f}.",
            at=span.start,
            count=least(count[rows]),
            best=flight.at(best, span.start),
        )
        size = {"satellites": float(np.nan_to_num(least(count[rows]), nan=FEW_SATELLITES))}
        if (worst := most(accuracy[rows])) > 0:
            evidence += msg(" It put its own error at {worst:.1f} m.", worst=worst)
            size["accuracy"] = round(min(worst, 100), 1)
        yield Cause("gps_degradation", span, evidence, plot, lines, size)


def gps_position(case: Case) -> Iterator[Cause]:
    """The position is set against the receiver's own velocity, which a glitch seldom moves."""
    flight, plot = case.flight, msg("GPS position beyond what its velocity explains (m)")
    lat, lon, north, east = map(
        flight.logged, ("gps_lat", "gps_lon", "gps_north_speed", "gps_east_speed")
    )
    if len(lat) < 10 or not len(lat) == len(lon) == len(north) == len(east):
        return
    place = (lat.v + 1j * lon.v * np.cos(np.radians(usual(lat.v)))) * METRES_PER_DEGREE
    velocity, seconds = north.v + 1j * east.v, np.diff(lat.t)
    moved = (velocity[1:] + velocity[:-1]) / 2 * seconds
    has_fix = flight.logged("gps_fix").at(lat.t) >= 3
    counts = has_fix[1:] & has_fix[:-1] & (seconds < 1.5)
    counts &= flight.series(case.in_flight.astype(float)).at(lat.t[1:]) == 1
    excess = np.where(counts, np.diff(place) - moved, 0)
    total, travel = (
        np.cumsum(excess),
        np.cumsum(np.where(flight["groundspeed"] > 0.5, flight["groundspeed"], 0)) / RATE,
    )
    lines = {"north": Series(lat.t[1:], total.real), "east": Series(lat.t[1:], total.imag)}
    if (frozen := _frozen(case, travel, 5, "gps_lat", "gps_lon")) and least(
        flight["gps_fix"][flight.rows(*frozen[0])]
    ) >= 3:
        yield Cause("gps_stuck", *frozen, plot, lines)
    jitter = 2.0 if flight.log.format == "tlog" else 0.25
    jumps = np.flatnonzero(
        np.abs(excess) > POSITION_JUMP + np.abs(velocity[1:]) * np.maximum(seconds, jitter)
    )
    crept = flight.resampled(Series(lat.t[1:], total.real)) + 1j * flight.resampled(
        Series(lat.t[1:], total.imag)
    )
    creep = change(crept, CREEP_SECONDS)
    is_steady = np.abs(change(crept, 10)) > np.abs(creep) / 6
    fastest = np.maximum.accumulate(np.nan_to_num(flight.groundspeed))
    if len(jumps):
        jump, at = excess[jumps[0]], float(lat.t[jumps[0] + 1])
        back = [
            float(lat.t[row + 1]) for row in jumps[1:] if abs(excess[row] + jump) < abs(jump) / 2
        ]
        evidence = msg("At {at:.1f} s the position jumped by {jump:.0f} m.", at=at, jump=abs(jump))
        size = {"north": round(jump.real, 1), "east": round(jump.imag, 1)}
        yield Cause(
            "gps_glitch",
            Span(at, back[0] if back else float(flight.t[-1])),
            evidence,
            plot,
            lines,
            size,
        )
    if span := flight.first(
        is_steady & (np.abs(creep) > POSITION_CREEP + 2 * jitter * fastest), 15
    ):
        speed = change(crept, 10)[flight.rows(*span)].mean() / 10
        if not len(jumps) or lat.t[jumps[0]] > span.start + 12:
            evidence = msg(
                "From about {at:.0f} s the position crept at {speed:.1f} m/s.",
                at=span.start,
                speed=abs(speed),
            )
            size = {"north": round(speed.real, 2), "east": round(speed.imag, 2)}
            yield Cause(
                "gps_drift", Span(span.start - 5, span.end + 5), evidence, plot, lines, size
            )


def compass(case: Case) -> Iterator[Cause]:
    """The field's horizontal strength and its vertical part stay the same, however the aircraft turns."""
    flight, axes = case.flight, ("field_x", "field_y", "field_z")
    if flight.param("COMPASS_USE", 1) == 0 and flight.param("COMPASS_USE2", 0) == 0:
        return
    plot = msg("Magnetic field (mG)")
    if stopped := _stopped(case, "field_x", "compass_healthy") or _frozen(
        case, flight["tilt"], 5, *axes
    ):
        yield Cause("compass_failure", *stopped, plot, case.lines(*axes))
    else:
        yield from case.complaint("compass_failure", "compass", plot, *axes)
    x, y, z = (flight[axis] for axis in axes)
    roll, pitch = np.radians(flight["roll"]), np.radians(flight["pitch"])
    down = -x * np.sin(pitch) + (y * np.sin(roll) + z * np.cos(roll)) * np.cos(pitch)
    level = np.sqrt(np.maximum(x**2 + y**2 + z**2 - down**2, 0))
    start = np.flatnonzero(np.isfinite(down))[: 5 * RATE]
    first_down, first_level = usual(down[start]), usual(level[start])
    strength = np.hypot(first_down, first_level)
    moved = np.hypot(down - first_down, level - first_level)
    is_calm = case.in_flight & (peak_within(np.abs(change(flight["tilt"], 0.2)), -0.5, 0.5) < 15)
    lines = {msg("vertical"): flight.series(down), msg("horizontal"): flight.series(level)}
    is_changed = moved > FIELD_CHANGE * strength
    if span := flight.first(case.in_flight & is_changed & (mean_over(is_calm, 2) > 0.5), 1.5):
        by = usual(moved[flight.rows(*span)])
        evidence = msg(
            "From {at:.1f} s the field was {by:.0f} mG from the {strength:.0f} mG at the arming.",
            at=span.start,
            by=by,
            strength=strength,
        )
        yield Cause(
            "compass_interference",
            span,
            evidence,
            plot,
            lines,
            {"by": round(np.clip(by, 50, 2000))},
        )
    elif span := flight.first(case.in_flight & (flight["compass_ratio"] > 1), 2):
        evidence = msg(
            "From {at:.1f} s the estimator rejected it, at up to {ratio:.1f} times its limit.",
            at=span.start,
            ratio=most(flight["compass_ratio"][flight.rows(*span)]),
        )
        yield Cause("compass_interference", span, evidence, plot, lines)


def barometer(case: Case) -> Iterator[Cause]:
    flight, plot = case.flight, msg("Height (m)")
    lines = {name: flight.series(height) for name, height in flight.heights.items()}
    if stopped := _stopped(case, "baro_alt", "baro_healthy") or _frozen(
        case, np.cumsum(np.nan_to_num(flight.climb)) / RATE, 2, "baro_alt"
    ):
        yield Cause("baro_failure", *stopped, plot, lines)
    else:
        yield from case.complaint("baro_failure", "baro", plot, "baro_alt")
    excess = change(flight["baro_alt"], 1) - mean_over(flight.climb, 1)
    is_jump = np.abs(excess) > HEIGHT_JUMP + 0.3 * peak_within(np.abs(flight.climb), -1, 1)
    # Wash and the airflow move it too, near the ground and in a manoeuvre, but not to stay.
    apart = mean_over(flight["baro_alt"] - np.cumsum(np.nan_to_num(flight.climb)) / RATE, 2)
    stays = np.abs(change(apart, 6) - excess) < np.abs(excess) / 3
    is_clear = peak_within(-flight.height, -3, -1) < -3
    jumps = list(flight.stretches(case.in_flight & is_jump & stays & is_clear, 0.3))
    sizes = [max(excess[flight.rows(*jump)], key=abs) for jump in jumps[:2]]
    if jumps:
        at = (jumps[0].start + jumps[0].end) / 2
        end = jumps[1].start if len(jumps) > 1 and sizes[0] * sizes[1] < 0 else float(flight.t[-1])
        evidence = msg(
            "At {at:.1f} s it jumped by {by:+.0f} m more than the aircraft climbed.",
            at=at,
            by=sizes[0],
        )
        yield Cause(
            "baro_glitch",
            Span(at, end),
            evidence,
            plot,
            lines,
            {"by": round(np.clip(sizes[0], -500, 500), 1)},
        )


def imu(case: Case) -> Iterator[Cause]:
    flight = case.flight
    if stopped := _stopped(case, "gyro_x", "imu_healthy") or _stopped(case, "second_gyro_x"):
        yield Cause(
            "imu_failure", *stopped, msg("Roll rate (deg/s)"), case.lines("gyro_x", "second_gyro_x")
        )
    else:
        yield from case.complaint("imu_failure", "imu", msg("Roll rate (deg/s)"), "gyro_x")
    accel, gyro = (_between_imus(flight, sensor) for sensor in ("accel", "gyro"))
    accel_bias, gyro_bias = (
        np.linalg.norm([mean_over(axis, 2) for axis in apart], axis=0) for apart in (accel, gyro)
    )
    accel_bias = np.fmax(accel_bias, flight["accel_disagreement"])
    noise = np.sqrt(np.maximum(mean_over((gyro**2).sum(axis=0), 2) - gyro_bias**2, 0))
    roughness = [
        mean_over(np.abs(np.diff(flight[name], 2, prepend=[0, 0])), 2)
        for name in ("gyro_x", "second_gyro_x")
    ]
    is_one_sided = np.maximum(*roughness) > 2 * np.minimum(*roughness)
    plot = msg("Difference between two IMUs")
    has_grown = noise > 4 * usual(noise[case.in_flight][: 10 * RATE])
    if span := flight.first(case.in_flight & (noise > GYRO_NOISE) & is_one_sided & has_grown, 2.5):
        scatter = usual(noise[flight.rows(*span)])
        evidence = msg(
            "From {at:.1f} s two gyros differed by {noise:.0f}°/s of noise.",
            at=span.start,
            noise=scatter,
        )
        yield Cause("imu_noise", span, evidence, plot, {"deg/s": flight.series(noise)})
    is_biased = (accel_bias > ACCEL_DISAGREEMENT) | (gyro_bias > GYRO_DISAGREEMENT + noise / 2)
    is_tumbling = peak_within(flight["load"], -1, 1) > 4
    if span := flight.first(case.in_flight & is_biased & ~is_tumbling, 3):
        rows = flight.rows(*span)
        size = {
            "accel": round(usual(accel_bias[rows]), 1),
            "gyro": round(np.nan_to_num(usual(gyro_bias[rows])), 1),
        }
        evidence = msg(
            "From {at:.1f} s two IMUs differed by {accel:.1f} m/s² and {gyro:.0f}°/s.",
            at=span.start,
            **size,
        )
        lines = {"m/s²": flight.series(accel_bias), "deg/s": flight.series(gyro_bias)}
        yield Cause("imu_bias", span, evidence, plot, lines, size)


def _between_imus(flight: Readings, sensor: str) -> Array:
    return np.array(
        [flight[f"{sensor}_{axis}"] - flight[f"second_{sensor}_{axis}"] for axis in "xyz"]
    )


def vibration(case: Case) -> Iterator[Cause]:
    """Well beyond the advisory's limit, or that limit with an accelerometer that goes on clipping."""
    flight = case.flight
    limit, _ = flight.kind.firmware.autopilot.vibration_limit
    level = flight["vibration"]
    if not np.isfinite(level).any() and len(upward := flight.logged("accel_z")) > 1:
        level = mean_over(flight.resampled(Series(upward.t[1:], np.abs(np.diff(upward.v)))), 1)
        limit = 6.0  # these logs hold only the filtered readings
    is_clipping = change(flight["clipping"], 2) > 5
    if span := flight.first(
        case.in_flight & ((level > 1.3 * limit) | (is_clipping & (level > limit / 2))), 3
    ):
        rows = flight.rows(*span)
        evidence = msg(
            "From {at:.1f} s it was {level:.0f} m/s², and up to {limit:.0f} is sound.",
            at=span.start,
            level=usual(level[rows]),
            limit=limit,
        )
        if (clips := most(flight["clipping"][rows]) - least(flight["clipping"][rows])) > 0:
            evidence += msg(" The accelerometer clipped {clips:.0f} times.", clips=clips)
        size = {"by": round(min(300, 1.5 * usual(level[rows])))}
        yield Cause(
            "vibration",
            span,
            evidence,
            msg("Vibration (m/s²)"),
            {"vibration": flight.series(level)},
            size,
        )


def pitot(case: Case) -> Iterator[Cause]:
    flight, plot = case.flight, msg("Airspeed and ground speed (m/s)")
    if not flight.kind.winged or not len(flight.logged("pitot")):
        return
    reads, lines = (
        flight["pitot"],
        case.lines("pitot") | {"groundspeed": flight.series(flight.groundspeed)},
    )
    speed = np.hypot(flight.groundspeed, flight.climb)
    on_wing = case.in_flight & flight.on_wing
    jumps = np.abs(change(reads, 1)) - np.abs(change(speed, 1)) > AIRSPEED_JUMP
    stays = np.abs(mean_over(reads, 4) - reads) < 0.5
    is_deaf = (peak_within(reads, -4, 4) + peak_within(-reads, -4, 4) < 1) & (
        np.abs(change(speed, 8)) > 10
    )
    if span := flight.first(
        on_wing & jumps & (peak_within(stays.astype(float), 2.5, 3) == 1), 0.3
    ) or flight.first(on_wing & is_deaf & (np.abs(reads - speed) > 12), 2):
        later = flight.rows(span.end + 0.5, span.end + 2)
        size = {"reads": max(0.1, round(float(np.nan_to_num(usual(reads[later]))), 1))}
        evidence = msg(
            "From {at:.1f} s it read {reads:.0f} m/s, while the GPS gave {speed:.0f} m/s.",
            at=span.start,
            speed=usual(speed[later]),
            **size,
        )
        yield Cause(
            "airspeed_failure", Span(span.start, float(flight.t[-1])), evidence, plot, lines, size
        )
    elif stopped := _stopped(case, "pitot", "pitot_healthy"):
        yield Cause("airspeed_failure", *stopped, plot, lines)
    else:
        yield from case.complaint("airspeed_failure", "airspeed", plot, "pitot", "groundspeed")


def estimator(case: Case) -> Iterator[Cause]:
    flight, plot = case.flight, msg("The estimator's worst test ratio")
    found = case.complaint("estimator", "estimator", plot, "innovation")
    if span := flight.first(case.in_flight & (flight["innovation"] > 1), 2):
        evidence = msg(
            "From {at:.1f} s it rejected a sensor, at up to {ratio:.1f} times its limit.",
            at=span.start,
            ratio=most(flight["innovation"][flight.rows(*span)]),
        )
        found.append(Cause("estimator", span, evidence, plot, case.lines("innovation")))
    yield from sorted(found, key=lambda cause: cause.at)[:1]
