"""What the autopilot did by itself: changes of mode and disarming that nobody commanded."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import NamedTuple

from flightdeck.engine.judge.record import FlightRecord
from flightdeck.engine.link.dialect import COMMANDS, mav
from flightdeck.engine.logs.recording import Recording, StatusText

ANSWER_SECONDS = 0.6
"""From a command's ACK to the heartbeat that shows its effect."""
BREACH = "breached"
"""ArduPilot tells of a fence breach in a mere notice."""
SAME_TICK = 0.15
NEARBY_SECONDS = 1.0
"""Between a change, and the text or the log record that explains it."""
HEARTBEAT_SECONDS = 1.5
"""The longest usual time between two."""
FAILSAFE_WORDS = re.compile(r"(?i)^(?!.*(clear|recover|PreArm|margin)).*(failsafe|breach|geofence)")
_MODE_COMMANDS = [
    mav.MAVLINK_MSG_ID_SET_MODE,
    *(number for name, number in COMMANDS.items() if name.startswith("NAV_")),
    *map(
        COMMANDS.get, ("DO_SET_MODE", "DO_REPOSITION", "MISSION_START", "DO_LAND_START", "DO_ORBIT")
    ),
    *map(COMMANDS.get, ("DO_PAUSE_CONTINUE", "DO_AUX_FUNCTION", "DO_VTOL_TRANSITION")),
]
# fmt: off
_MODE_REASONS = {
    1: "the mode switch", 3: "radio failsafe", 4: "battery failsafe", 5: "ground station failsafe",
    6: "EKF failsafe", 7: "GPS glitch failsafe", 8: "the mission's end", 9: "throttle raised in a landing",
    10: "fence breach", 11: "terrain failsafe", 12: "braking timed out", 13: "the flip's end", 14: "avoidance",
    16: "the throw's end", 17: "termination failsafe", 19: "crash failsafe", 23: "failed transition failsafe",
    24: "failed takeoff failsafe", 25: "failsafe", 32: "a script", 39: "RTL's end", 40: "RTL's end",
    41: "a mission item", 48: "the radio came back", 50: "dead reckoning failsafe", 51: "takeoff failsafe",
}
"""ArduPilot's ModeReason, as its MODE records give it."""
_DISARM_REASONS = {
    0: "the rudder stick", 2: "a switch", 4: "a script", 5: "termination", 6: "processor failsafe",
    7: "battery failsafe", 11: "parachute release", 12: "crash check", 13: "landed", 14: "the mission's end",
    15: "fence breach", 16: "radio failsafe", 17: "idle on the ground for too long",
    18: "ground station failsafe", 20: "termination", 21: "terrain failsafe", 24: "EKF failsafe",
    27: "the takeoff timed out", 28: "landed", 32: "landed",
}
"""Its AP_Arming::Method, in ARM records."""
# fmt: on


class Change(NamedTuple):
    """`mode` is empty for a disarming."""

    at: float
    mode: str
    reason: str
    """The autopilot's own, if it gave one."""
    is_failsafe: bool = False

    def __str__(self) -> str:
        what = f"switched to {self.mode}" if self.mode else "disarmed"
        return f"the autopilot {what}" + (f" ({self.reason})" if self.reason else "")


def is_warning(severity: int, text: str) -> bool:
    return bool(severity <= mav.MAV_SEVERITY_WARNING or BREACH in text)


def warnings_in(telemetry: Recording, log: Recording | None) -> list[StatusText]:
    """PX4 sends most of its warnings as events, whose wording only its ULog has."""
    texts = log.said if log and log.format == "ulog" else telemetry.said
    return [e for e in texts if is_warning(e.severity, e.text)]


def was_commanded(telemetry: Recording, record: FlightRecord, at: float) -> bool:
    """Whether a change of mode at this moment followed a command or a switch."""
    switches = (each.start for each in record.steps if each.kind == "switch")
    moved = any(each is not None and 0 <= at - each < NEARBY_SECONDS for each in switches)
    return moved or _accepted(telemetry, _MODE_COMMANDS, at)


def _accepted(telemetry: Recording, commands: Collection[int | None], at: float) -> bool:
    span = (at - ANSWER_SECONDS, at + SAME_TICK)
    command, result = (
        telemetry.series(f"COMMAND_ACK.{f}").between(*span) for f in ("command", "result")
    )
    return any(each in commands for each in command.v[result.v == 0].tolist())


def mode_changes(
    telemetry: Recording, log: Recording | None, record: FlightRecord
) -> Iterator[Change]:
    """While armed."""
    warnings, armed = warnings_in(telemetry, log), telemetry.series("armed")
    state = telemetry.series("HEARTBEAT.system_status").changes()
    alarms = [at for at, value in state if value == mav.MAV_STATE_CRITICAL]
    for (_, before), (at, mode) in pairwise(telemetry.modes):
        logged = logged_reason(log, at, disarming=False)
        # A failsafe can strike just after a command.
        just_then = [e.text for e in warnings if abs(e.at - at) <= SAME_TICK]
        by_failsafe = any(map(FAILSAFE_WORDS.match, [logged] if logged else just_then))
        if armed.at(at) != 1 or (was_commanded(telemetry, record, at) and not by_failsafe):
            continue
        # It happened at some time since the heartbeat before, and PX4 sends one a second.
        beats = telemetry.series("mode").between(at - HEARTBEAT_SECONDS, at).t
        since = max(beats[beats < at], default=at) - NEARBY_SECONDS
        texts = [each.text.strip() for each in warnings if since <= each.at <= at + NEARBY_SECONDS]
        alarmed = any(abs(each - at) <= NEARBY_SECONDS for each in alarms)
        by_failsafe = by_failsafe or (
            not logged and (alarmed or any(map(FAILSAFE_WORDS.match, texts)))
        )
        quoted = [f'"{each}"' for each in dict.fromkeys(texts)][:3] if by_failsafe else []
        if by_failsafe or before != "TAKEOFF":  # which PX4 leaves once it is up
            reason = ": ".join(filter(None, [logged, ", ".join(quoted)]))
            yield Change(at, mode, reason, by_failsafe)


def disarmings(telemetry: Recording, log: Recording | None) -> Iterator[Change]:
    for _, at in telemetry.spans_of("armed"):
        disarmed = telemetry.series("armed").at(at) == 0
        if disarmed and not _accepted(telemetry, [COMMANDS["COMPONENT_ARM_DISARM"]], at):
            texts = (each.text for each in telemetry.said if abs(each.at - at) <= NEARBY_SECONDS)
            said = next(
                (each[12:].strip() for each in texts if each.startswith("Disarmed by ")), ""
            )
            yield Change(at, "", logged_reason(log, at, disarming=True) or said)


def logged_reason(log: Recording | None, at: float, *, disarming: bool) -> str:
    """ArduPilot's own, for a disarming or a change of mode. Empty if it was commanded."""
    field, words = ("ARM.Method", _DISARM_REASONS) if disarming else ("MODE.Rsn", _MODE_REASONS)
    series = log.series(field).between(at - NEARBY_SECONDS, at + 0.05).known() if log else None
    return words.get(int(series.v[-1]), "") if series else ""
