"""The rates at which other programs want messages, on a link that they share with flightdeck."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from flightdeck.engine.link.dialect import MESSAGE_IDS, layout_of, mav
from flightdeck.engine.link.frames import Message
from flightdeck.engine.link.link import OURSELVES, Link
from flightdeck.engine.signals import PACING, USUAL_RATE

MOST_RATE = 200.0
_GROUPS = {
    1: "RAW_IMU SCALED_IMU2 SCALED_PRESSURE",
    2: "SYS_STATUS POWER_STATUS MISSION_CURRENT GPS_RAW_INT NAV_CONTROLLER_OUTPUT FENCE_STATUS",
    3: "SERVO_OUTPUT_RAW RC_CHANNELS",
    6: "GLOBAL_POSITION_INT LOCAL_POSITION_NED",
    10: "ATTITUDE",
    11: "VFR_HUD",
    12: "SYSTEM_TIME DISTANCE_SENSOR BATTERY_STATUS VIBRATION EKF_STATUS_REPORT",
}
"""The usual messages of ArduPilot's MAV_DATA_STREAM groups."""


def _command_of(message: Message) -> int | None:
    return message["command"] if message.name in ("COMMAND_LONG", "COMMAND_INT") else None


def is_rate_command(message: Message) -> bool:
    return bool(_command_of(message) == mav.MAV_CMD_SET_MESSAGE_INTERVAL)


def name_asked(command: Message) -> str:
    """Empty if our dialect lacks the message."""
    known = abs(command["param1"]) < 2**24 and layout_of(int(command["param1"]))
    return known.name if known and known.name in MESSAGE_IDS else ""


class Wishes:
    """What one program has asked for, and the thinning of what it is sent."""

    def __init__(self, usual: Mapping[str, float]) -> None:
        self.usual = usual
        self.rates = dict(usual)
        """In Hz. Zero is for a message that it has switched off."""
        self._credit: dict[str, float] = {}
        self._requested: set[str] = set()
        """Those that it has asked for once."""
        self._unanswered = 0
        """Its requests for rates, if it goes by flightdeck's own ids."""

    def take(self, request: Message) -> None:
        """A SET_MESSAGE_INTERVAL, or a REQUEST_DATA_STREAM."""
        if request.name == "REQUEST_DATA_STREAM":
            group = request["req_stream_id"]
            names = " ".join(_GROUPS.values()) if group == 0 else _GROUPS.get(group, "")
            rate = min(MOST_RATE, request["req_message_rate"] * bool(request["start_stop"]))
            self.rates |= dict.fromkeys(names.split(), rate)
            return
        self._unanswered += request.sender == OURSELVES
        if (name := name_asked(request)) != "HEARTBEAT":
            interval = request["param2"]
            rate = min(MOST_RATE, 1e6 / interval) if interval > 0 else 0.0
            self.rates[name] = self.usual.get(name, USUAL_RATE) if interval == 0 else rate

    def note_request(self, message: Message) -> None:
        """The answer to a REQUEST_MESSAGE gets through, whatever its rate."""
        if _command_of(message) == mav.MAV_CMD_REQUEST_MESSAGE:
            self._requested.add(name_asked(message))

    def thinned(self, messages: Iterable[Message], link: Link) -> Iterator[Message]:
        """Of those that came together. All the instances of a message share the fate of the first."""
        kept: dict[str, bool] = {}
        for message in messages:
            name = message.name
            if message.sender != link.target or name not in self.rates:
                if not _answers_our_rate(message):
                    yield message
                elif self._unanswered:
                    self._unanswered -= 1
                    yield message
                continue
            flowing = link.flowing(name)
            if name not in kept or flowing > USUAL_RATE:
                share = min(1.0, self.rates[name] / flowing) if flowing else 1.0
                credit = self._credit.get(name, 1 - 1e-9) + share
                kept[name], self._credit[name] = credit >= 1, credit % 1
            if kept[name] or name in self._requested:
                self._requested.discard(name)
                yield message


def _answers_our_rate(message: Message) -> bool:
    if message.name != "COMMAND_ACK" or message["command"] != mav.MAV_CMD_SET_MESSAGE_INTERVAL:
        return False
    return (message["target_system"], message["target_component"]) == OURSELVES


def grant(link: Link, wishes: Iterable[Wishes], asked: str = "") -> None:
    """Has the vehicle send each message as often as anyone wants it. One may be `asked` for by another."""
    wanted: dict[str, float] = {}
    for name, rate in (pair for wish in wishes for pair in wish.rates.items()):
        if rate > wanted.get(name, link.rates.get(name, 0)) and name not in PACING:
            wanted[name] = rate
    before, link.raised = link.raised, wanted
    for name in {**before, **wanted}:
        if before.get(name) != wanted.get(name) and name != asked:
            link.ask_for(name)


def at_granted_rate(command: Message, link: Link) -> bytes:
    """A program's request for a rate, changed to the one that suits all, for the vehicle to answer."""
    name = name_asked(command)
    rate = 1.0 if name == "HEARTBEAT" else link.flowing(name)
    interval = 1e6 / rate if rate else -1
    if not command["param2"] >= -1:  # which is the vehicle's to refuse
        return command.frame
    asking = (mav.MAV_CMD_SET_MESSAGE_INTERVAL, 0, MESSAGE_IDS[name], interval, *[0] * 5)
    target = command["target_system"], command["target_component"]
    changed = mav.MAVLink_command_long_message(*target, *asking)
    return bytes(changed.pack(mav.MAVLink(None, *command.sender)))
