"""Accounts for each change of mode."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from flightdeck.engine.faults.upsets import Upset
from flightdeck.engine.judge.account.awaiting import Awaited
from flightdeck.engine.judge.account.causes import Causes
from flightdeck.engine.judge.account.entry import MODE_CHANGE, AccountEntry
from flightdeck.engine.judge.account.facts import A_SCRIPT, A_SWITCH, DISARMED, THE_STICKS, Facts
from flightdeck.engine.judge.account.failsafes import Failsafe, failsafe_near
from flightdeck.engine.judge.account.orders import OBEY_SECONDS, Order, Orders
from flightdeck.engine.judge.account.reasons import Agent, Reason, mode_reason
from flightdeck.engine.judge.account.scripts import Power
from flightdeck.engine.link.dialect import command_name, mav
from flightdeck.engine.logs.recording import Recording
from flightdeck.engine.logs.tlog import Tlog
from flightdeck.engine.messages import msg
from flightdeck.engine.vehicles.kinds import VehicleKind

ITS_OWN_SEQUENCE = msg("the autopilot's ordinary sequence")
_ASKS_FOR = {
    "NAV_RETURN_TO_LAUNCH": "return",
    "NAV_LAND": "land",
    "NAV_VTOL_LAND": "land",
    "NAV_PRECLAND": "PRECLAND",
    "NAV_TAKEOFF": "TAKEOFF GUIDED",
    "NAV_VTOL_TAKEOFF": "TAKEOFF VTOL_TAKEOFF GUIDED",
    "NAV_LOITER_UNLIM": "LOITER",
    "NAV_GUIDED_ENABLE": "OFFBOARD",
    "DO_REPOSITION": "GUIDED LOITER",
    "DO_CHANGE_ALTITUDE": "LOITER",
    "DO_PAUSE_CONTINUE": "mission LOITER",
    "DO_ORBIT": "ORBIT LOITER",
    "DO_FIGURE_EIGHT": "LOITER",
    "DO_FOLLOW": "FOLLOW",
    "DO_LAND_START": "mission AUTO_RTL RTL",
    "DO_RETURN_PATH_START": "mission AUTO_RTL",
    "DO_FLIGHTTERMINATION": "TERMINATION",
    "MISSION_START": "mission",
}
"""The modes that each command may enter, by portable or own names."""
_ANY_MODE = ("DO_AUX_FUNCTION", "DO_SET_STANDARD_MODE")


def mode_entries(
    facts: Facts, causes: Causes, failsafes: Sequence[Failsafe]
) -> Iterator[AccountEntry]:
    for (_, before), (at, mode) in pairwise(facts.telemetry.modes):
        reason = mode_reason(facts.log, facts.telemetry, at)
        change = _Change(facts, causes, failsafes, at=at, before=before, mode=mode)
        detail = msg("it logged the reason as {words}", words=reason.words) if reason else ""
        what = msg("the mode changed from {before} to {mode}", before=before, mode=mode)
        cause = change.cause(reason)
        is_routine = cause in (change.by_command(), A_SWITCH, DISARMED) or before in (
            *facts.modes.rising.split(),
            "INITIALISING",
        )
        yield AccountEntry(at, MODE_CHANGE, what, detail, cause, is_routine=is_routine)


def was_commanded(telemetry: Recording, kind: VehicleKind, at: float) -> bool:
    """Whether the mode that shows at this time was asked for, by a command or a switch."""
    if not isinstance(telemetry, Tlog):
        return False
    orders, mode = (
        Orders(telemetry, kind),
        kind.modes.name_of(float(telemetry.series("mode").at(at))),
    )
    return bool(mode_order(orders, kind, at, mode)) or orders.switch_moved(at)


def mode_order(orders: Orders, kind: VehicleKind, at: float, mode: str) -> Order | None:
    """The command that asked for the mode which shows at this time."""
    modes = kind.modes
    for order in orders.just_before(at):
        asked = [
            own for name in _ASKS_FOR.get(order.name, "").split() for own in modes.meant_by(name)
        ]
        if order.name == "SET_MODE":
            asked = [modes.name_of(order.params[0])]
        elif order.name == "DO_SET_MODE" and math.isfinite(sum(order.params[1:3])):
            main, sub = int(order.params[1]), int(order.params[2])
            asked = [modes.name_of(kind.firmware.autopilot.mode_number(main, sub))]
        stand_ins = [other for name in asked for other in modes.stand_ins.get(name, "").split()]
        if mode in (*asked, *stand_ins) or order.name in _ANY_MODE:
            return order
    return None


class _Change:
    """One change of mode, and the ways in which it may be explained."""

    def __init__(
        self,
        facts: Facts,
        causes: Causes,
        failsafes: Sequence[Failsafe],
        *,
        at: float,
        before: str,
        mode: str,
    ) -> None:
        self.facts, self.causes, self.failsafes = facts, causes, failsafes
        self.at, self.before, self.mode = at, before, mode

    def cause(self, reason: Reason | None) -> str:
        """Where the autopilot has logged who made the change, only that one can explain it."""
        names_a_script = bool(reason and reason.agent == Agent.SCRIPT)
        by_script = self.facts.script_as_cause(Power.CHANGE_THE_MODE, is_named=names_a_script)
        explanations: dict[Agent, Callable[[], str]] = {
            Agent.FAILSAFE: self._by_failsafe,
            Agent.COMMAND: self.by_command,
            Agent.RECOVERY: self._by_recovery,
            Agent.SEQUENCE: self._by_sequence,
            Agent.PILOT: self._by_pilot,
            Agent.SCRIPT: lambda: by_script,
        }
        if not reason or reason.agent == Agent.UNKNOWN:
            found = [explain() for explain in explanations.values()]
        elif reason.agent == Agent.SEQUENCE:
            found = [ITS_OWN_SEQUENCE]
        else:
            found = [explanations[reason.agent]()]
        if self.facts.value("armed", self.at) != 1:
            found.append(DISARMED)
        if self.facts.in_flight and self._may_be_a_silent_failsafe():
            found.append(msg("a failsafe that only its log will show"))
        return next(filter(None, found), "")

    def _may_be_a_silent_failsafe(self) -> bool:
        is_awaited = self.mode in Awaited(self.facts, self.at).modes(None)
        return is_awaited or bool(self.causes.of(None, self.at))

    def by_command(self) -> str:
        order = mode_order(self.facts.orders, self.facts.kind, self.at, self.mode)
        return self.facts.sender_of(order) if order else ""

    def _by_failsafe(self) -> str:
        if failsafe := failsafe_near(self.failsafes, self.at):
            return failsafe.name
        earlier = [failsafe for failsafe in self.failsafes if failsafe.at <= self.at]
        return earlier[-1].name if earlier and self._is_critical(self.at) else ""

    def _by_recovery(self) -> str:
        """When a failsafe ends, the autopilot may go back to the mode that it interrupted."""
        facts = self.facts
        for failsafe in reversed(self.failsafes):
            was_interrupted = facts.mode_at(failsafe.at - 1.2) == self.mode
            has_just_ended = self._is_critical(self.at - 1.2) or failsafe.upset == Upset.FENCE
            is_logged = mode_reason(facts.log, facts.telemetry, self.at) is not None
            if failsafe.at <= self.at and (is_logged or (was_interrupted and has_just_ended)):
                return msg("the end of {name}", name=failsafe.name)
        return ""

    def _is_critical(self, at: float) -> bool:
        state = self.facts.value("HEARTBEAT.system_status", at)
        return state in (mav.MAV_STATE_CRITICAL, mav.MAV_STATE_FLIGHT_TERMINATION)

    def _by_sequence(self) -> str:
        modes = self.facts.modes
        follows = modes.follows(self.before, self.mode)
        # PX4 holds for a moment between its mission's last item and the return that this asks for.
        recent = (self.before, self.facts.mode_at(self.at - OBEY_SECONDS))
        was_in_mission = any(modes.is_a(mode, "mission") for mode in recent)
        if was_in_mission and self.mode in modes.after_mission.split():
            follows = follows or self._is_at_the_missions_end()
        return ITS_OWN_SEQUENCE if follows else ""

    def _is_at_the_missions_end(self) -> bool:
        facts, at = self.facts, self.at
        if (
            mav.MISSION_STATE_COMPLETE
            in facts.telemetry.series("MISSION_CURRENT.mission_state").between(at - 1.2, at + 0.5).v
        ):
            return True
        rows = facts.plans.mission_at(at)
        reached = facts.telemetry.series("MISSION_ITEM_REACHED.seq").between(at - 2, at + 0.5).v
        current = facts.telemetry.series("waypoint").between(at - 1.2, at + 0.5).v
        next_seq = int(max([*(reached + 1), *current], default=0))
        names = (command_name(row.command) for row in rows[next_seq:])
        next_move = next((name for name in names if name.startswith("NAV_")), None)
        return next_move in (None, "NAV_RETURN_TO_LAUNCH")

    def _by_pilot(self) -> str:
        facts, at = self.facts, self.at
        if facts.orders.switch_moved(at):
            return A_SWITCH
        if order := facts.orders.latest(["DO_AUX_FUNCTION"], at):
            return facts.sender_of(order)
        if facts.modes.is_a(self.before, "mission") and facts.mission_has("DO_AUX_FUNCTION", at):
            return msg("a mission item")
        takes_over = self.mode in facts.modes.taken_over.split()
        if takes_over and facts.orders.sticks_moved(at):
            return THE_STICKS
        # A receiver that loses or regains its signal moves the mode switch too.
        if facts.kind.firmware.autopilot.has_mode_switch:
            by_script = A_SCRIPT if Power.MOVE_A_SWITCH in facts.script_powers else ""
            return self.causes.of(Upset.RADIO, at) or by_script
        return ""
