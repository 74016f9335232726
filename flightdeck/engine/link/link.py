"""One MAVLink connection, as a state that advances in ticks of the vehicle's clock.

Flight logic is written as generators (`Task`) that are advanced once a tick. A tick ends at a
message, never at a read, so how the bytes were chunked on the way cannot change a decision.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any, TypeVar

from flightdeck.engine.events import Acknowledged, AutopilotSaid, Listener
from flightdeck.engine.link.dialect import (
    INSTANCE_FIELDS,
    MESSAGE_IDS,
    command_name,
    enum_name,
    mav,
)
from flightdeck.engine.link.events import Wording
from flightdeck.engine.link.frames import V2, Message
from flightdeck.engine.link.uplink import Impairment, Uplink
from flightdeck.engine.signals import PACING, USUAL_RATE

T = TypeVar("T")
Task = Generator[None, None, T]

OURSELVES = (255, 190)
SENTINEL = "EXTENDED_SYS_STATE"
"""The last message of each round of telemetry."""
CLOCKS = frozenset({"ATTITUDE", "GLOBAL_POSITION_INT"})
PATIENCE = 30
"""Heartbeats without a sentinel, after which heartbeats end ticks."""
SUSPICIOUS = 3
"""After so many, the vehicle is asked for its clock. A reboot ends its streams."""
REBOOT = mav.MAV_CMD_PREFLIGHT_REBOOT_SHUTDOWN


class Link:
    """What has arrived from a vehicle, and the way to send to it."""

    def __init__(self, record: Callable[[float, list[bytes]], None], emit: Listener) -> None:
        self.record, self.emit = record, emit
        self.now = 0.0
        """Seconds since the first boot. It goes on rising through a reboot."""
        self.booted_at = 0.0
        self.reboot_asked_at = -math.inf
        self.was_switched_off = False
        """From when we restart its process until its new clock shows."""
        self.switched_off_at: float | None = None
        self.rates: dict[str, float] = {}
        """In Hz, as they were last asked for."""
        self.raised: dict[str, float] = {}
        """The rates that other programs need, where those are above ours."""
        self.rounds = 0
        self.heard: list[Message] = []
        """All of the last round, from every component and at the rates at which it came."""
        self.texts: list[AutopilotSaid] = []
        """All that the autopilot has said, PX4's events included."""
        self.wording: Wording = lambda message: None
        self.on_event_text: Callable[[float, str], object] = lambda at, text: None
        self.program_link: list[Impairment] = []
        """What faults do to the links of programs, both ways."""
        self.to_programs: list[Uplink] = []
        self.topic_cuts: list[Impairment] = []
        self.topic_links: list[Uplink] = []
        """The two ways between the autopilot and ROS 2."""
        self.program_stalls: list[Impairment] = []
        self.stalled_at = -math.inf
        """When a fault last kept a program from running."""
        self._uptime = 0.0
        self.target: tuple[int, int] | None = None
        self.latest: dict[str, Message] = {}
        self.fresh: list[Message] = []
        self.said: deque[AutopilotSaid] = deque(maxlen=200)
        self.uplink = Uplink()
        self._round: list[Message] = []
        self._beats = PATIENCE
        self._outbox: list[bytes] = []
        self._encoder = mav.MAVLink(None, *OURSELVES)
        self._text_so_far = ""

    def feed(self, messages: Iterable[Message]) -> Iterator[None]:
        """Take messages in, pausing after each tick that they complete."""
        for message in messages:
            if self.target is None and _is_autopilot(message):
                self.target = message.sender
            self._round.append(message)
            if message.name not in PACING or message.sender != self.target:
                continue
            if message.name == SENTINEL:
                self._beats = 0
            elif self._beats < PATIENCE:
                self._beats += 1
                if self._beats < SUSPICIOUS or not self._has_rebooted():
                    continue
            self.close_round()
            yield

    @property
    def cues(self) -> bytes:
        """The sender and id of the two messages that can end a tick, as they stand in a frame's header.

        Empty unless rounds are coming as usual, in MAVLink 2.
        """
        sentinel = self.latest.get(SENTINEL)
        if not sentinel or sentinel.frame[0] != V2 or self._beats > 1 or self.was_switched_off:
            return b""
        heartbeat = sentinel.frame[5:7] + MESSAGE_IDS["HEARTBEAT"].to_bytes(3, "little")
        return sentinel.frame[5:10] + heartbeat

    def _uptimes(self) -> list[float]:
        return [
            message["time_boot_ms"] / 1000
            for message in self._round
            if message.name in CLOCKS and message.sender == self.target
        ]

    def _has_rebooted(self) -> bool:
        """If that cannot be told yet, it is asked."""
        if any(uptime < self._uptime - 1 for uptime in self._uptimes()):
            return True
        asking = (mav.MAV_CMD_REQUEST_MESSAGE, 0, mav.MAVLINK_MSG_ID_ATTITUDE, *[0] * 6)
        self.send(mav.MAVLink_command_long_message(*self.address, *asking), harness=True)
        return False

    def close_round(self) -> None:
        before, self.rounds = self.now, self.rounds + 1
        clocks, self.heard, self._round = self._uptimes(), self._round, []
        heard = self._at_our_rates() if self.raised else self.heard
        self.fresh = [message for message in heard if message.sender == self.target]
        if clocks and clocks[-1] < self._uptime - 1:
            self.booted_at, self._beats, clocks = self.now, PATIENCE, clocks[-1:]
            self.was_switched_off = False
            self.latest, self.raised = {"HEARTBEAT": self.latest["HEARTBEAT"]}, {}
        if clocks:
            self._uptime = max(clocks)
            self.now = max(self.now, self.booted_at + self._uptime)
        elif self._beats == PATIENCE:
            self.now += 1.0  # while no telemetry flows, heartbeats are the vehicle's only clock
            if self.was_switched_off:
                # PX4 1.15 has no attitude to tell for a minute, and by then its clock may be past the old one.
                self._uptime, self.reboot_asked_at = math.inf, self.now
                self._has_rebooted()
        self._record(heard, before)
        for message in self.fresh:
            message.at = self.now
            self.latest[message.name] = message
            if message.name in _TELLING:
                self._take_note_of(message)

    def _take_note_of(self, message: Message) -> None:
        if field := INSTANCE_FIELDS.get(message.name):
            self.latest[f"{message.name}[{message[field]}]"] = message
        elif message.name == "STATUSTEXT":
            self._hear_text(message)
        elif message.name == "EVENT":
            self._hear_event(message)
        elif message.name == "COMMAND_ACK" and message["command"] not in _ROUTINE:
            result = enum_name("MAV_RESULT", message["result"])
            self.emit(Acknowledged(self.now, command_name(message["command"]), result))
            if (message["command"], message["result"]) == (REBOOT, mav.MAV_RESULT_ACCEPTED):
                self.reboot_asked_at = self.now

    def _at_our_rates(self) -> list[Message]:
        """Of a message that we asked for, and that now comes more often, the round's last."""

        def key(message: Message) -> object:
            name = message.name
            if not (name in self.raised and 0 < self.rates.get(name, 0) <= USUAL_RATE):
                return message
            return name, message.sender, name in INSTANCE_FIELDS and message[INSTANCE_FIELDS[name]]

        last = {key(message): message for message in self.heard}
        return [message for message in self.heard if last[key(message)] is message]

    def _record(self, heard: list[Message], before: float) -> None:
        """A message that we want several times a round is spread over that round."""
        if fast := [name for name, rate in self.rates.items() if rate > USUAL_RATE]:
            for name in fast:
                frames = [message.frame for message in heard if message.name == name]
                for left, frame in zip(range(len(frames) - 1, -1, -1), frames, strict=True):
                    self.record(self.now - (self.now - before) * left / len(frames), [frame])
            heard = [message for message in heard if message.name not in fast]
        self.record(self.now, [message.frame for message in heard])

    def _hear_event(self, message: Message) -> None:
        if found := self.wording(message):
            said = AutopilotSaid(self.now, *found)
            # For older ground stations PX4 repeats some of its events as plain text.
            if not any(
                text.text == said.text and self.now - text.at < 1 for text in self.texts[-5:]
            ):
                self.texts.append(said)
                self.on_event_text(said.at, said.text)
                self.emit(said)

    def _hear_text(self, message: Message) -> None:
        chunk = message.text("text")
        text = (self._text_so_far if message["chunk_seq"] else "") + chunk
        if message["id"] and len(chunk) == len(message["text"]):
            self._text_so_far = text
            return
        said = AutopilotSaid(self.now, message["severity"], text.strip())
        self.said.append(said)
        self.texts.append(said)
        self.emit(said)

    def arrived(self, name: str) -> list[Message]:
        latest = self.latest.get(name)
        if not latest or latest.at < self.now:
            return []
        return [message for message in self.fresh if message.name == name]

    def said_since(self, moment: float, severity: int = mav.MAV_SEVERITY_WARNING) -> list[str]:
        texts = (said.text for said in self.said if said.at > moment and said.severity <= severity)
        return list(dict.fromkeys(texts))

    @property
    def address(self) -> tuple[int, int]:
        return self.target or (1, 1)

    def send(self, message: Any, *, harness: bool = False) -> None:
        """Queue a message. One of the `harness` steers the simulator, so link faults spare it."""
        frame = bytes(message.pack(self._encoder))
        self._encoder.seq = (self._encoder.seq + 1) % 256
        if harness or self.uplink.passes(message.msgname, frame, self.now):
            self.send_frame(frame)

    def flowing(self, name: str) -> float:
        """The rate that the vehicle has been asked for."""
        return max(self.rates.get(name, 0), self.raised.get(name, 0))

    def ask_for(self, name: str) -> None:
        interval = 1e6 / rate if (rate := self.flowing(name)) else -1
        asking = (mav.MAV_CMD_SET_MESSAGE_INTERVAL, 0, MESSAGE_IDS[name], interval, *[0] * 5)
        self.send(mav.MAVLink_command_long_message(*self.address, *asking), harness=True)

    def send_frame(self, frame: bytes) -> None:
        self._outbox.append(frame)
        self.record(self.now, [frame])

    def pass_on(self, frames: bytes) -> None:
        """What other vehicles said, which is in their own recordings."""
        self._outbox.append(frames)

    def take_outbox(self) -> bytes:
        for frame in self.uplink.due(self.now):
            self.send_frame(frame)
        data, self._outbox = b"".join(self._outbox), []
        return data

    def sleep(self, seconds: float) -> Task[None]:
        until = self.now + seconds - 0.005  # the vehicle stamps its rounds a millisecond either way
        while self.now < until:
            yield

    def until(self, found: Callable[[], T], seconds: float) -> Task[T]:
        """The first true value of `found`, or its last false one when the time is up."""
        deadline = self.now + seconds
        while not (value := found()) and self.now < deadline:
            yield
        return value


_TELLING = frozenset({*INSTANCE_FIELDS, "STATUSTEXT", "EVENT", "COMMAND_ACK"})
_ROUTINE = (
    mav.MAV_CMD_SET_MESSAGE_INTERVAL,
    mav.MAV_CMD_REQUEST_MESSAGE,
    mav.MAV_CMD_RUN_PREARM_CHECKS,
)


def _is_autopilot(message: Message) -> bool:
    return message.name == "HEARTBEAT" and message["autopilot"] != mav.MAV_AUTOPILOT_INVALID
