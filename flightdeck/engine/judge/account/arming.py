"""Accounts for each arming and disarming."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from flightdeck.engine.judge.account.entry import ARMING, AccountEntry
from flightdeck.engine.judge.account.facts import A_SWITCH, THE_STICKS, Facts
from flightdeck.engine.judge.account.failsafes import Failsafe, failsafe_near
from flightdeck.engine.judge.account.ground import is_aloft
from flightdeck.engine.judge.account.modes import ITS_OWN_SEQUENCE
from flightdeck.engine.judge.account.reasons import Agent, Reason, arming_reason
from flightdeck.engine.judge.account.scripts import Power
from flightdeck.engine.link.dialect import mav
from flightdeck.engine.messages import join, msg

_ALSO_ARM = ("MISSION_START", "DO_MOTOR_TEST", "DO_AUX_FUNCTION", "NAV_TAKEOFF", "SET_MODE")
_ALSO_DISARM = ("DO_FLIGHTTERMINATION", "DO_PARACHUTE", "DO_AUX_FUNCTION", "SET_MODE")
REBOOT_SECONDS = 5.0


def arming_entries(facts: Facts, failsafes: Sequence[Failsafe]) -> Iterator[AccountEntry]:
    for index, (at, state) in enumerate(facts.telemetry.series("armed").changes()):
        armed = bool(state)
        if index == 0 and not armed:
            continue
        reason = arming_reason(facts.log, at, armed=armed)
        details = [msg("it logged the reason as {words}", words=reason.words)] if reason else []
        if not armed and is_aloft(facts, at):
            details.append(msg("it was {at:.1f} m up", at=facts.track.over_ground_at(at)))
        cause = msg("it was armed from the start") if index == 0 else ""
        cause = cause or _cause(facts, failsafes, at, armed, reason)
        what = msg("the vehicle armed") if armed else msg("the vehicle disarmed")
        yield AccountEntry(
            at,
            ARMING,
            what,
            join(msg(", and "), details),
            cause,
            is_routine=cause == _by_command(facts, at, armed),
        )


def _cause(
    facts: Facts, failsafes: Sequence[Failsafe], at: float, armed: bool, reason: Reason | None
) -> str:
    """Where the autopilot has logged who did it, only that one can explain it."""
    if any(abs(reboot.at - at) < REBOOT_SECONDS for reboot in facts.record.reboots):
        return msg("the reboot")
    failsafe = None if armed else failsafe_near(failsafes, at)
    has_landed = not armed and facts.kind.flies and not is_aloft(facts, at)
    has_finished = facts.value("MISSION_CURRENT.mission_state", at) == mav.MISSION_STATE_COMPLETE
    explanations = {
        Agent.COMMAND: _by_command(facts, at, armed),
        Agent.FAILSAFE: failsafe.name if failsafe else "",
        Agent.LAND_DETECTOR: msg("it stood on the ground") if has_landed else "",
        Agent.SEQUENCE: ITS_OWN_SEQUENCE
        if reason or (has_finished and not facts.kind.flies)
        else "",
        Agent.PILOT: _by_pilot(facts, at),
        Agent.SCRIPT: facts.script_as_cause(Power.ARM, is_named=bool(reason)),
    }
    if reason:
        return explanations.get(reason.agent, "")
    return next(filter(None, explanations.values()), "")


def _by_command(facts: Facts, at: float, armed: bool) -> str:
    for order in facts.orders.just_before(at):
        is_direct = order.name == "COMPONENT_ARM_DISARM" and bool(order.params[0]) == armed
        if is_direct or order.name in (_ALSO_ARM if armed else _ALSO_DISARM):
            return facts.sender_of(order)
    span = facts.armed_span_at(at)
    tests = facts.orders.named("DO_MOTOR_TEST") if span and not armed else []
    begun = (order for order in tests if span and span.start - 1 <= order.at <= at)
    return next((facts.sender_of(order) for order in begun), "")


def _by_pilot(facts: Facts, at: float) -> str:
    if facts.orders.switch_moved(at):
        return A_SWITCH
    if order := facts.orders.latest(["DO_AUX_FUNCTION"], at):
        return facts.sender_of(order)
    if facts.mission_has("DO_AUX_FUNCTION", at):
        return msg("a mission item")
    is_piloted = facts.mode_at(at) in facts.modes.piloted.split()
    return THE_STICKS if is_piloted and facts.orders.sticks_moved(at) else ""
