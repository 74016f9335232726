"""Passes MAVLink between the vehicle and its peers, and records what they do.

A live peer and its recording take the same path from here on, which is why a replay is exact.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from pathlib import Path

from attrs import Factory, define

from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.events import Notice, Printed
from flightdeck.engine.flight.peers.ros.topics import Topics
from flightdeck.engine.flight.peers.sharing import Trunk
from flightdeck.engine.flight.peers.sources import PeerSource, Recorded, to_grid
from flightdeck.engine.flight.peers.tape import Arrival, Moment, Tape, TapeWriter
from flightdeck.engine.flight.piloting import FIRST_PILOTING
from flightdeck.engine.judge.record import Line, ProgramRecord
from flightdeck.engine.link import streams
from flightdeck.engine.link.frames import Message
from flightdeck.engine.link.streams import Wishes
from flightdeck.engine.link.uplink import Uplink
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import ProgramClock
from flightdeck.engine.simulators.transport import Stop
from flightdeck.engine.spec.scenario.model import owned
from flightdeck.engine.vehicles.vehicle import Vehicle

STATIONS = msg("ground stations")
"""The peer that stands for the cockpit's ports."""
STICKS = ("RC_CHANNELS_OVERRIDE", "MANUAL_CONTROL")
OTHERS_STICKS_SECONDS = 3.0
STALL_MEMORY = 2.0
"""Seconds after a stall within which a round is sure to come, and lets the programs go on."""


@define(eq=False)
class Peer:
    """One program or endpoint, from the round in which it began."""

    name: str
    source: PeerSource
    began: int
    speed: float
    wishes: Wishes
    up: Uplink
    down: Uplink
    program: ProgramRecord | None = None
    connected: bool = False
    topics: Topics | None = None
    """Of the one that speaks DDS, and not MAVLink."""
    twins: list[tuple[Hub, Peer]] = Factory(list)
    """The same program, as the other vehicles know it."""


class Hub:
    """The peers of one vehicle."""

    def __init__(
        self, vehicle: Vehicle, folder: Path, recorded: Tape | None, name: str, piloting: int
    ) -> None:
        """`folder` is the run's, and `name` the vehicle's, if it is one of several."""
        self.vehicle, self.link, self.folder, self.name = vehicle, vehicle.link, folder, name
        self.recorded, self._piloting, self._tape = recorded, piloting, TapeWriter(folder)
        self.others: list[Hub] = []
        """Those of the flight's other vehicles."""
        self.peers: list[Peer] = []
        self.took: dict[str, None] = {}
        """The names of those that have done anything."""
        self.from_stations: list[Message] = []
        """What the cockpit's ports sent to the vehicle in the last round."""
        self._sticks_at = -math.inf
        self._prompt: list[Peer] = []
        self._unsent: list[Message] = []
        """What the vehicle has written since those were last served."""
        self._clock = self._since_round = self._beat = self._after = 0
        if recorded and self._track(STATIONS) in recorded:
            self._join(STATIONS, Recorded(recorded[self._track(STATIONS)]))

    def _track(self, peer: str) -> str:
        """What a peer's dealings with this vehicle are called in the recording."""
        return msg("{peer} to {name}", peer=peer, name=self.name) if self.name else peer

    def replay(
        self, name: str, output: Path | None = None, program: ProgramRecord | None = None
    ) -> Peer:
        """Like `join`, with the recording in place of the source."""
        tape, name = self.recorded or {}, owned(self.name, name)
        peer = self._join(name, Recorded(tape.get(self._track(name), {}), output), program=program)
        for hub in self.others:
            twin = Recorded(tape.get(hub._track(name), {}))
            twin.is_prompt = peer.source.is_prompt
            peer.twins.append((hub, hub._join(name, twin)))
        return peer

    def join(
        self,
        name: str,
        source: PeerSource,
        speed: float = math.inf,
        program: ProgramRecord | None = None,
    ) -> Peer:
        """It is a peer of every vehicle of the flight."""
        name = name if name == STATIONS else owned(self.name, name)
        if not self.others:
            return self._join(name, source, speed, program)
        trunk = Trunk(source, self.link, [hub.link for hub in self.others])
        peer = self._join(name, trunk, speed, program)
        pairs = zip(self.others, trunk.branches, strict=True)
        peer.twins = [(hub, hub._join(name, branch, speed)) for hub, branch in pairs]
        return peer

    def _join(
        self,
        name: str,
        source: PeerSource,
        speed: float = math.inf,
        program: ProgramRecord | None = None,
    ) -> Peer:
        link, is_station = self.link, name == STATIONS
        usual = {} if is_station else dict(self.vehicle.companion_streams)
        if not is_station and self._piloting > FIRST_PILOTING:
            usual = {**self.vehicle.usual_streams, **usual}
        # Faults of the ground station's link strike all. Those of the programs' link strike both ways.
        cuts = [] if is_station else link.program_link
        up, down = Uplink(link.uplink.impairments, cuts), Uplink(cuts)
        self.peers.append(
            peer := Peer(name, source, link.rounds, speed, Wishes(usual), up, down, program)
        )
        if not is_station:
            self._note(peer, Moment(0), [])  # so that a replay never starts the program
            self._tape.flush()
        if source.is_prompt and not self._prompt:
            self._clock = -1
        self._listed()
        return peer

    def leave(self, peer: Peer) -> None:
        if peer in self.peers:
            self.peers.remove(peer)
            self._listed()
            for hub, twin in peer.twins:
                hub.leave(twin)
            peer.source.close()

    @property
    def speed(self) -> float:
        """The most that all the peers can follow."""
        if not (self.peers or self.others):
            return math.inf
        peers = (peer for hub in (self, *self.others) for peer in hub.peers)
        return min((min(peer.speed, peer.source.most_speed) for peer in peers), default=math.inf)

    @property
    def runs_by_itself(self) -> bool:
        """Whether a peer is on wall time, so that it cannot wait for the vehicle."""
        return any(not peer.source.is_prompt or peer.source.most_speed == 1 for peer in self.peers)

    @property
    def now(self) -> float:
        """The vehicle's clock, as finely as it is being followed."""
        return self.link.now + self._since_round / 1e9

    def publish(self) -> None:
        """After each round: what the vehicle sent in it, to those that are served only then."""
        for peer in self.peers:
            if not peer.source.is_prompt:
                self._send(peer, self.link.heard)

    def _send(self, peer: Peer, messages: Iterable[Message]) -> None:
        if peer.topics:
            peer.source.send(peer.topics.from_autopilot(self.now))
        elif peer.connected:
            down, now = peer.down, self.link.now
            frames = [
                message.frame
                for message in peer.wishes.thinned(messages, self.link)
                if down.passes(message.name, message.frame, now)
            ]
            peer.source.send([*down.due(now), *frames])

    def exchange(self, written: list[Message], stop: Stop | None, ends_round: bool) -> int:
        """Just before the clock runs on: the peers' turn, and what they have done meanwhile.

        `written` came at this stop. Returns in how many nanoseconds the next one is wanted, or 0.
        """
        if self._prompt:
            self._unsent += written
        if not (ends_round or (stop and self._prompt)):
            return 0
        self._count(stop, ends_round)
        self._stall()
        self._serve_the_prompt(has_written=not (stop and stop.is_only_wanted))
        if ends_round:
            self._end_round()
        else:
            for peer in self._prompt:
                self._collect(peer)
        if self.others and self._prompt:  # so that the vehicles take turns alike in a replay
            return to_grid(self._clock)
        wishes = (peer.source.next_stop(self._moment(peer), self._clock) for peer in self._prompt)
        return min(filter(None, wishes), default=0)

    def _count(self, stop: Stop | None, ends_round: bool) -> None:
        if stop and self._clock >= 0:
            self._clock += stop.after
        else:
            self._clock = round(self.link.now * 1e9)
        if ends_round or not stop:
            self._beat = self._after = self._since_round = 0
            return
        self._since_round += stop.after
        if stop.is_only_wanted:
            self._after += stop.after
        else:
            self._beat, self._after = self._beat + 1, 0

    def _moment(self, peer: Peer) -> Moment:
        return Moment(self.link.rounds - peer.began, self._beat, self._after)

    def _stall(self) -> None:
        link = self.link
        if link.program_stalls or link.now - link.stalled_at < STALL_MEMORY:
            is_stalled = any(stall.holds_at(self.now) for stall in link.program_stalls)
            for peer in self.peers:
                if peer.program and peer.program.ended_at is None:
                    peer.source.stall(is_stalled)
                    link.stalled_at = link.now if is_stalled else link.stalled_at

    def _serve_the_prompt(self, *, has_written: bool) -> None:
        """Their timers up to this moment come first, and then what the vehicle wrote at it."""
        for peer in self._prompt:
            peer.source.run_until(self._clock)
        written, self._unsent = self._unsent, []
        if has_written:
            for peer in self._prompt:
                self._send(peer, written)
            for peer in self._prompt:
                peer.source.run_until(self._clock)

    def _end_round(self) -> None:
        link, self.from_stations = self.link, []
        for peer in self.peers:
            for frame in peer.up.due(link.now):
                self._deliver(peer, Message.of(frame))
            self._collect(peer)
            if peer.program and (peer.connected or any(twin.connected for _, twin in peer.twins)):
                peer.program.connected = True
        self.vehicle.others_steer = link.now - self._sticks_at <= OTHERS_STICKS_SECONDS
        if self.peers or link.raised:
            self._grant()
            self._tape.flush()

    def _grant(self, asked: str = "") -> None:
        streams.grant(self.link, (peer.wishes for peer in self.peers if peer.connected), asked)

    def _collect(self, peer: Peer) -> None:
        is_over, moment = peer.program and peer.program.ended_at is not None, self._moment(peer)
        if not is_over and (arrivals := list(peer.source.arrivals(moment))):
            self._note(peer, moment, arrivals)
            for arrival in arrivals:
                self._take(peer, arrival)

    def _note(self, peer: Peer, moment: Moment, arrivals: list[Arrival]) -> None:
        self.took[peer.name] = None
        self._tape.add(self._track(peer.name), moment, self.link.now, arrivals)

    def _take(self, peer: Peer, arrival: Arrival) -> None:
        link, program = self.link, peer.program
        if arrival.kind in ("connected", "mavlink") and not peer.connected:
            peer.connected = True
            self._listed()
        if arrival.kind == "mavlink":
            message = Message.of(bytes.fromhex(arrival.data))
            if peer.up.passes(message.name, message.frame, link.now):
                self._deliver(peer, message)
        elif arrival.kind == "printed" and program:
            program.printed.append(Line(link.now, arrival.data))
            link.emit(Printed(link.now, program.step, arrival.data))
        elif arrival.kind == "exit" and program:
            program.exit_code, program.ended_at = int(arrival.data), link.now
        elif arrival.kind == "clock" and program:
            program.clock = ProgramClock(arrival.data)
        elif arrival.kind == "caveat" and program:
            program.caveat = arrival.data
            text = msg("{step} flies at real time, as {why}", step=program.step, why=arrival.data)
            link.emit(Notice(link.now, text))
        elif arrival.kind == "port" and program:
            program.ports.append(arrival.data)
        elif peer.topics:
            peer.topics.take(arrival, self.now)

    def _listed(self) -> None:
        connected = (peer for peer in self.peers if peer.connected and peer.name != STATIONS)
        self.link.to_programs = [peer.down for peer in connected]
        self._prompt = [peer for peer in self.peers if peer.source.is_prompt]

    def _deliver(self, peer: Peer, message: Message) -> None:
        link = self.link
        if message.name == "REQUEST_DATA_STREAM":
            peer.wishes.take(message)
        elif streams.is_rate_command(message) and streams.name_asked(message):
            peer.wishes.take(message)
            if self._piloting > FIRST_PILOTING:
                self._grant(streams.name_asked(message))
                link.send_frame(streams.at_granted_rate(message, link))
        else:
            peer.wishes.note_request(message)
            link.send_frame(message.frame)
            self._sticks_at = link.now if message.name in STICKS else self._sticks_at
            if peer.name == STATIONS:
                self.from_stations.append(message)

    def close(self) -> None:
        for peer in list(self.peers):
            self.leave(peer)
        with passing_over(OSError):  # a full disk has ended the flight already
            self._tape.flush()
