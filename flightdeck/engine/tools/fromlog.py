"""Turns a logged flight into a scenario, and measures how closely that scenario flies it."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from attrs import frozen

from flightdeck.engine.autopilots.modes import MODES
from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence.result import Result, read_flight
from flightdeck.engine.link.parameters import same
from flightdeck.engine.logs.inputs import mission_of, sticks_of
from flightdeck.engine.logs.reading import read_log
from flightdeck.engine.logs.recording import Recording, Series, Span
from flightdeck.engine.logs.run import read_run_logs
from flightdeck.engine.spec.writing import scenario_text

BEHAVIOUR = re.compile(
    r"(Q_)?(WPNAV|WP|LOIT|PILOT|PHLD|RTL|LAND|CIRCLE|ACRO|FS|TKOFF|AIRSPEED|FBWB|NAVL1|SIM_WIND|NAV)_|"
    r"(Q_)?ANGLE_MAX$|ATC_INPUT_TC$|RC[1-4]_DZ$|THR_DZ$|ROLL_LIMIT_DEG$|PTCH_LIM_|"
    r"MPC_(ACC|JERK|LAND|MAN|TILT|TKO|VEL|POS_MODE|XY_CRUISE|XY_MAN|XY_VEL_MAX|Z_VEL_MAX|Z_MAN)"
)
"""Parameters that say how to fly. Gains, calibration and wiring belong to the real airframe."""
BIN = 0.2
"""Seconds: the time that a `sticks` step needs to see its effect."""
NOTICEABLE = 0.01
LEAD = 0.1
"""A step acts one round of telemetry before a log can show it."""

Step = dict[str, Any]


class Reconstruction:
    def __init__(self, path: Path, mission_name: str, without: Collection[str] = ()) -> None:
        """`without` are parameters that the firmware to be flown lacks."""
        self.path, self.log = path, read_log(path)
        self.mission_name, self.mission_text = mission_name, ""
        self.unrecovered = [
            "The airframe, its tuning and the weather: a generic model flies, in calm air unless SIM_WIND was set."
        ]
        log = self.log
        autopilot, vehicle, _ = log.identity
        if (autopilot, vehicle) not in MODES:
            raise InputError(
                f"is of a {vehicle or 'vehicle'} on {autopilot or 'an unknown autopilot'}, which flightdeck cannot fly",
                "Give another log.",
                path,
            )
        if not (flights := log.spans_of("armed")):
            raise InputError("holds no armed flight", "Give the log of a flight.", path)
        self.span = max(flights, key=lambda span: span.end - span.start)
        if len(flights) > 1:
            self.unrecovered.append(
                f"{len(flights) - 1} other flight(s) in the log: this is the longest."
            )
        self.sticks = sticks_of(log)
        keys = {
            "intent": f"The flight in {path.name} is flown again.",
            "requires": {"autopilot": autopilot, "vehicle": vehicle},
            "home": self._home(),
            "params": self._params(without),
            "steps": list(self._steps()),
        }
        self.unrecovered = list(dict.fromkeys(self.unrecovered))
        self.text = scenario_text(
            keys,
            [
                "Made from a log. Add criteria under `expect:`.",
                "Not recovered:",
                *(f"- {each}" for each in self.unrecovered),
            ],
        )

    def _at(self, name: str, moment: float) -> float:
        series = self.log.series(name).known()
        return float(series.at(max(moment, series.t[0]))) if len(series) else np.nan

    def _home(self) -> dict[str, float]:
        names = {"lat": "lat", "lon": "lon", "alt": "amsl", "heading": "yaw"}
        home = {
            key: round(self._at(name, self.span.start), 7 if key in ("lat", "lon") else 2)
            for key, name in names.items()
        }
        if not np.isfinite(sum(home.values())):
            self.unrecovered.append("Where it flew: the log has no position.")
            return {}
        return home

    def _params(self, without: Collection[str]) -> dict[str, float]:
        log = self.log
        if not log.params:
            self.unrecovered.append("Parameters: the log has none.")
        at_arming = log.params | {
            name: value for at, name, value in log.param_changes if at <= self.span.start
        }
        chosen = {
            name: int(value) if value.is_integer() else value
            for name, value in sorted(at_arming.items())
            if BEHAVIOUR.match(name)
            and re.fullmatch(r"[A-Z0-9_]{1,16}", name)
            and abs(value) < 1e9
            and not same(value, log.defaults.get(name, np.nan))
        }
        if dropped := sorted(chosen.keys() & set(without)):
            self.unrecovered.append(f"Parameters that this firmware lacks: {', '.join(dropped)}.")
        if late := {
            n
            for at, n, _ in log.param_changes
            if self.span.start < at < self.span.end
            and np.ptp(log.param(n).v)
            and not n.startswith("STAT_")
        }:
            self.unrecovered.append(
                f"Parameters that changed in flight: {', '.join(sorted(late))}."
            )
        return {name: value for name, value in chosen.items() if name not in without}

    def _steps(self) -> Iterator[Step]:
        start, end = self.span
        first = [name for at, name in self.log.modes if at <= start + LEAD][-1:] or [
            name for _, name in self.log.modes[:1]
        ]
        changes = [
            *((start, name) for name in first),
            *((at, n) for at, n in self.log.modes if start + LEAD < at < end),
        ]
        if not changes:
            raise InputError("holds no flight mode", "Give a log that has them.", self.path)
        if self._at("alt", start) > 3:
            self.unrecovered.append(
                "The start: the log begins in the air, and the scenario on the ground."
            )
        for (begin, mode), (finish, _) in pairwise([*changes, (end, "")]):
            yield from self._segment(mode, Span(begin, finish), begin == start)
        yield {"hold": 0, "at": self._time(end)}

    def _time(self, moment: float) -> float:
        return round(max(0.0, moment - self.span.start - LEAD), 1)

    def _segment(self, mode: str, span: Span, arms: bool) -> Iterator[Step]:
        modes = self.log.mode_table
        when = {} if arms else {"at": self._time(span.start)}
        north, east, alt = (
            round(self._at(name, span.end) - self._at(name, self.span.start), 1)
            for name in ("north", "east", "alt")
        )
        grounded = not self._at("alt", span.start) - self._at("alt", self.span.start) > 1
        steered = mode in (modes.guided, "TAKEOFF") or (
            modes.matching("hold") == modes.matching(mode) and self.log.format == "ulog"
        )
        if mode not in modes.numbers:
            self.unrecovered.append(f"The mode {mode}, which flightdeck does not know.")
        elif steered and grounded and alt > 1:
            yield {"takeoff": self._first_level(span), **when}
        elif mode == modes.name_of(modes.matching("mission")[0]) and not self.mission_text:
            yield from self._mission(when, arms)
            return
        else:
            yield {"mode": mode, **when}
        if arms and not (steered and grounded and alt > 1):
            yield {"arm": {}}
        moved = math.hypot(
            *(self._at(name, span.end) - self._at(name, span.start) for name in ("north", "east"))
        )
        if steered and moved > 2:
            self.unrecovered.append(
                f"Targets sent in {mode}: the aircraft is sent straight to where that stretch ended."
            )
            yield {"goto": {"north": north, "east": east, "alt": alt}}
        if mode in modes.piloted.split():
            yield from self._sticks(span)

    def _first_level(self, span: Span) -> float:
        """The height at which a climb from the ground first levelled off."""
        alt = self.log.series("alt").between(*span).known()
        height = alt.v - self._at("alt", self.span.start)
        level = (height > 1) & (np.abs(alt.at(alt.t + 1) - alt.v) < 0.15)
        return round(float(height[level.argmax()] if level.any() else height[-1]), 1)

    def _mission(self, when: Step, arms: bool) -> Iterator[Step]:
        if not (items := mission_of(self.log)):
            self.unrecovered.append("The mission: the log does not hold all of its items.")
            yield from [{"arm": {}}] if arms else []
            return
        rows = (
            "\t".join(
                f"{each:.10g}"
                for each in (
                    seq,
                    seq == 0,
                    item.frame if seq else 0,
                    item.command,
                    *item.params,
                    item.lat,
                    item.lon,
                    item.alt,
                    1,
                )
            )
            for seq, item in enumerate(items)
        )
        self.mission_text = "\n".join(["QGC WPL 110", *rows]) + "\n"
        yield {"mission": self.mission_name, "wait": False, **when}

    def _sticks(self, span: Span) -> Iterator[Step]:
        if not self.sticks:
            self.unrecovered.append("The sticks: the log does not hold them.")
            return
        held: dict[str, float] = {}
        for begin in np.arange(span.start, span.end - BIN / 2, BIN):
            # The mean over the bin keeps each stick's integral, and with it the track.
            moments = begin + np.linspace(0, BIN, 8, endpoint=False) + BIN / 16
            now = {
                axis: round(float(np.mean(_held(series, moments))), 3) + 0.0
                for axis, series in self.sticks.items()
            }
            if not held or any(abs(now[axis] - held[axis]) > NOTICEABLE for axis in now):
                held = now
                yield {
                    "sticks": {
                        axis: value for axis, value in now.items() if value or axis == "throttle"
                    },
                    "at": self._time(float(begin)),
                }


def _held(series: Series, moments: Any) -> Any:
    return series.at(np.maximum(moments, series.t[0]))


@frozen
class Distance:
    mean: float
    largest: float
    seconds: float
    """How much of the logged flight the two have in common."""


def distance_between(reconstruction: Reconstruction, result: Result) -> Distance | None:
    """In three dimensions, at equal times since arming, each measured from where it armed."""
    folder = Path(result.path)
    record = read_flight(folder)
    logs = read_run_logs(folder, record.home, record.vehicle)
    flown = logs.own or logs.telemetry
    if not (armed := flown.spans_of("armed")):
        return None
    seconds = min(
        reconstruction.span.end - reconstruction.span.start, flown.span.end - armed[0].start
    )
    times = np.arange(0, seconds, 0.1)
    gaps = np.linalg.norm(
        _track(reconstruction.log, reconstruction.span.start + times)
        - _track(flown, armed[0].start + times),
        axis=0,
    )
    return (
        Distance(float(gaps.mean()), float(gaps.max()), seconds)
        if len(gaps) and np.isfinite(gaps).all()
        else None
    )


def _track(log: Recording, times: Any) -> Any:
    known = (log.series(name).known() for name in ("north", "east", "alt"))
    track = np.array(
        [np.interp(times, each.t, each.v) if len(each) else times * np.nan for each in known]
    )
    return track - track[:, :1]
