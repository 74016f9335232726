"""What the pilot and the ground station commanded in a flight, as timed steps.

What the autopilot decided is left to it, or a scenario would do a failsafe's work.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from flightdeck.engine.judge.account.reasons import Agent, mode_reason
from flightdeck.engine.judge.diagnosis.diagnose import Diagnosis
from flightdeck.engine.judge.diagnosis.readings import Readings
from flightdeck.engine.link.dialect import command_name, mav
from flightdeck.engine.logs.inputs import LISTING, commands_of, mission_of, sticks_of
from flightdeck.engine.logs.plans import Plans
from flightdeck.engine.logs.recording import Span
from flightdeck.engine.messages import msg
from flightdeck.engine.spec.formats.wplfile import wpl_text
from flightdeck.engine.spec.scenario.writer import WrittenStep

BIN = 0.2
"""Seconds: the time that a `sticks` step needs to see its effect."""
NOTICEABLE = 0.01
LEAD = 0.1
"""A step acts one round of telemetry before a log can show it."""
SPOOL_UP = 3.0
"""Seconds from the command to take off until it is clear of the ground."""
_NOT_SET_BY_HAND = re.compile(
    r"STAT_|SIM_|SIH_|COMPASS_|INS_|CAL_|BARO|GND_|ARSPD\d?_(OFFSET|RATIO)|MIS_TOTAL|CMD_|WP_(TOTAL|INDEX)"
    r"|FENCE_TOTAL|RALLY_TOTAL|.*THST_HOVER|THR_MID|TRIM_THROTTLE|SERVO\d+_TRIM|AHRS_TRIM|EKF2_MAG_DECL"
    r"|COM_FLIGHT|LND_FLIGHT|SR\d_|MAV\d_|ASPD_SCALE|SYS_"
)
"""Parameters that an autopilot saves by itself, or that are the link's or the simulator's."""
_CHANGE_MODE = (
    mav.MAV_CMD_DO_SET_MODE, mav.MAV_CMD_NAV_RETURN_TO_LAUNCH, mav.MAV_CMD_NAV_LAND, mav.MAV_CMD_NAV_TAKEOFF,
    mav.MAV_CMD_MISSION_START, mav.MAV_CMD_DO_REPOSITION, mav.MAV_CMD_NAV_LOITER_UNLIM,
)  # fmt: skip
_REPLAYED = (
    mav.MAV_CMD_DO_FENCE_ENABLE, mav.MAV_CMD_DO_CHANGE_SPEED, mav.MAV_CMD_CONDITION_YAW,
    mav.MAV_CMD_DO_SET_MISSION_CURRENT, mav.MAV_CMD_DO_PAUSE_CONTINUE, mav.MAV_CMD_DO_VTOL_TRANSITION,
    mav.MAV_CMD_DO_GRIPPER, mav.MAV_CMD_DO_PARACHUTE, mav.MAV_CMD_DO_FLIGHTTERMINATION,
)  # fmt: skip
"""The commands that change the flight, and are neither a mode nor a place."""


class Timed(NamedTuple):
    """A step, and the moment of the log at which it begins."""

    at: float
    step: WrittenStep


class Orders:
    """The steps in `timed`, the missions that they name, and what could not be recovered."""

    def __init__(self, diagnosis: Diagnosis, flight: Readings, stem: str) -> None:
        self.diagnosis, self.flight, self.log, self.stem = diagnosis, flight, flight.log, stem
        self.missions: dict[str, str] = {}
        """The text of each file, by its name."""
        self.unrecovered: list[str] = []
        self._sticks = sticks_of(self.log)
        self._commands, self.plans = commands_of(self.log), Plans(self.log)
        self._has_started = False
        self._mission = ""
        """The one that the aircraft holds."""
        self.timed = [
            *self._unflown_mission(),
            *self._modes(),
            *self._parameters(),
            *self._other_commands(),
            *self._disarming(),
        ]

    def _modes(self) -> Iterator[Timed]:
        (start, end), modes = self.flight.armed, self.log.modes
        first = next((name for at, name in reversed(modes) if at <= start + LEAD), modes[0][1])
        changes = [(start, first), *((at, name) for at, name in modes if start + LEAD < at < end)]
        before = ""
        for (begin, mode), (finish, _) in pairwise([*changes, (end, "")]):
            span, is_first = Span(begin, finish), not before
            if mode not in self.log.mode_table.numbers:
                self.unrecovered.append(
                    msg("The mode {mode}, which flightdeck does not know.", mode=mode)
                )
            elif is_first or not self._was_the_autopilots(begin, before, mode):
                yield from self._commanded(mode, span, is_first)
            if mode in self.log.mode_table.piloted.split():
                yield from self._moves(span)
            elif before in self.log.mode_table.piloted.split():
                yield Timed(begin, {"release": {}, "optional": True})
            for at in self.plans.mission_changes if self.log.format != "ulog" else ():
                if max(begin, start + LISTING) < at < finish and (
                    name := self._new_mission(Span(at, finish))
                ):
                    yield Timed(at, {"mission": name, "run": False})
            before = mode

    def _was_the_autopilots(self, at: float, before: str, mode: str) -> bool:
        log, table = self.log, self.log.mode_table
        if (reason := mode_reason(log, log, at)) and reason.agent != Agent.UNKNOWN:
            return reason.agent in (Agent.FAILSAFE, Agent.RECOVERY, Agent.SEQUENCE)
        is_asked = any(
            at - 1.2 < sent < at + 0.1 and number in _CHANGE_MODE
            for sent, number, _ in self._commands
        )
        around = self.flight.rows(at - 0.6, at + 0.3)
        if (self.flight["in_failsafe"][around] == 1).any():
            return not (is_asked and self.flight.at(self.flight["in_failsafe"], at + 0.5) == 0)
        # PX4 holds for some seconds before it acts, and its telemetry does not say why it then does.
        patience = 7 if log.format == "tlog" and mode not in table.piloted.split() else 1
        troubles = (
            entry for entry in self.diagnosis.logged if entry.sign or "fence" in entry.text.lower()
        )
        is_alarmed = not is_asked and any(-1 < at - entry.at < patience for entry in troubles)
        # A ULog does not show a mission's order to return, so that is given here.
        mission_ended = table.is_a(before, "mission") and table.is_a(mode, "hold")
        goes_on = table.follows(before, mode) or (mission_ended and log.format == "ulog")
        return is_alarmed or (goes_on and not is_asked)

    def _commanded(self, mode: str, span: Span, arms: bool) -> Iterator[Timed]:
        flight, table = self.flight, self.log.mode_table
        arming = [Timed(span.start, {"arm": {}})] if arms else []
        is_down = not flight.at(flight.height, span.start) > 1
        aloft = flight.first(flight.rows(*span) & flight.is_aloft)
        is_mission = table.is_a(mode, "mission")
        name = self._new_mission(span) if is_mission else ""
        if is_mission and (name or (not self._has_started and (name := self._held_name))):
            self._has_started = True
            yield Timed(span.start, {"mission": name, "wait": False})
        elif (
            is_down
            and aloft
            and flight.kind.can_hover
            and mode in (*table.steered, *table.rising.split())
        ):
            begins = max(span.start, aloft.start - SPOOL_UP)
            if begins > span.start + SPOOL_UP and mode == table.guided:
                yield from [Timed(span.start, {"mode": mode}), *arming]
            else:
                begins = span.start
            level_at, height = self._first_level(span)
            yield Timed(
                begins, {"takeoff": height, "abandon_after": round(level_at - begins + 3, 1)}
            )
        else:
            if (
                arms
                and mode in table.piloted.split()
                and "throttle" in flight.kind.sticks
                and flight.kind.flies
            ):
                yield Timed(span.start, {"sticks": {"throttle": -1}})
            yield from [
                Timed(span.start, {"mode": mode} | ({} if arms else {"optional": True})),
                *arming,
            ]
        if mode in table.steered:
            yield from self._targets(mode, span)

    def _first_level(self, span: Span) -> tuple[float, float]:
        """When, and at what height, a climb from the ground first levelled off."""
        flight = self.flight
        alt = flight.series(flight.heights.get("alt", flight.height)).between(*span)
        is_level = (alt.v > 1) & (np.abs(alt.at(alt.t + 1) - alt.v) < 0.15) & (alt.t < span.end - 1)
        row = int(is_level.argmax() if is_level.any() else alt.v.argmax())
        return float(alt.t[row]), round(float(alt.v[row]), 1)

    def _targets(self, mode: str, span: Span) -> Iterator[Timed]:
        """Each move that it made while all was well, as a flight straight to where that move ended."""
        flight = self.flight
        sound_until = min(
            [self.diagnosis.ending.at, *(cause.at for cause in self.diagnosis.causes)]
        )
        rows = flight.rows(span.start + 1, min(span.end, sound_until)) & flight.is_aloft
        moves = (
            list(flight.stretches(rows & (flight.groundspeed > 0.7), 2))
            if flight.kind.can_hover
            else []
        )
        for start, end in moves:
            place = {
                name: flight.at(flight[name], end + 1) - flight[name][0]
                for name in ("north", "east")
            }
            place["alt"] = flight.at(flight.height, end + 1)
            if math.isfinite(sum(place.values())):
                self.unrecovered.append(
                    msg(
                        "Targets sent in {mode}: the aircraft is sent straight to where each move ended.",
                        mode=mode,
                    )
                )
                goal = {name: round(float(metres), 1) for name, metres in place.items()}
                yield Timed(start - 0.7, {"goto": goal, "abandon_after": round(end - start + 2, 1)})

    def _new_mission(self, span: Span) -> str:
        """The name of a file with the mission that it flew then. Empty if it holds that one already."""
        if not (items := mission_of(self.log, span)):
            self.unrecovered.append(msg("The mission: the log does not hold all of its items."))
            return ""
        if self.log.format == "ulog":
            self.unrecovered.append(
                msg("The mission: a ULog holds only the places that it flew to, and the next.")
            )
        if (text := wpl_text(items)) == self._mission:
            return ""
        name = f"{self.stem}{f'-{len(self.missions) + 1}' if self.missions else ''}.waypoints"
        self.missions[name] = self._mission = text
        return name

    def _moves(self, span: Span) -> Iterator[Timed]:
        if not self._sticks:
            self.unrecovered.append(msg("The sticks: the log does not hold them."))
            return
        held: dict[str, float] = {}
        for begin in np.arange(
            span.start, min(span.end, self.diagnosis.ending.at + 5) - BIN / 2, BIN
        ).tolist():
            # The mean over the bin keeps each stick's integral, and with it the track.
            moments = begin + np.linspace(0, BIN, 8, endpoint=False) + BIN / 16
            now = {
                axis: round(float(np.mean(series.at(np.maximum(moments, series.t[0])))), 3) + 0.0
                for axis, series in self._sticks.items()
                if axis in self.flight.kind.sticks
            }
            if not held or any(abs(now[axis] - held[axis]) > NOTICEABLE for axis in now):
                held = now
                moved = {axis: value for axis, value in now.items() if value or axis == "throttle"}
                yield Timed(begin, {"sticks": moved})

    @property
    def _held_name(self) -> str:
        return next((name for name, text in self.missions.items() if text == self._mission), "")

    def _unflown_mission(self) -> Iterator[Timed]:
        """A failsafe may use the mission on board, though nobody starts it."""
        flight = self.flight
        is_flown = (flight.in_mode("mission") & flight.rows(*flight.armed)).any()
        if not is_flown and self.log.format != "ulog" and mission_of(self.log, flight.armed):
            yield Timed(
                flight.armed.start, {"mission": self._new_mission(flight.armed), "run": False}
            )

    def _other_commands(self) -> Iterator[Timed]:
        start, end = self.flight.armed
        for at, number, params in self._commands:
            has_lapsed = at < start and number != mav.MAV_CMD_DO_FENCE_ENABLE
            if number in _REPLAYED and at < end and not has_lapsed:
                step = {
                    "command": command_name(number),
                    "params": [round(param, 4) for param in params],
                }
                yield Timed(max(at, start + LEAD), step | {"optional": True})

    def _parameters(self) -> Iterator[Timed]:
        held, (start, end) = dict(self.log.params), self.flight.armed
        for at, name, value in self.log.param_changes:
            is_new = value != held[name] and math.isfinite(value)
            if start < at < end and is_new and not _NOT_SET_BY_HAND.match(name):
                yield Timed(at, {"set_param": {name: value}, "optional": True})
            held[name] = value

    def _disarming(self) -> Iterator[Timed]:
        for cause in self.diagnosis.causes:
            if cause.size.get("stops_motors"):
                yield Timed(cause.at, {"disarm": {"force": True}})
