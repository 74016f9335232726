"""What rides along on a watched flight. Only commands from outside can change the flight."""

from __future__ import annotations

import math
import time
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence

from attrs import evolve, field, frozen

from flightdeck.engine.flight.peers.sources import PeerSource
from flightdeck.engine.flight.peers.tape import Arrival, Moment
from flightdeck.engine.flight.runner import Flight, Observer
from flightdeck.engine.judge.criteria import Finding
from flightdeck.engine.judge.fleet import Participant
from flightdeck.engine.judge.judgement import judge_criteria
from flightdeck.engine.link.dialect import MESSAGE_IDS, mav
from flightdeck.engine.link.forwarding import Ports
from flightdeck.engine.link.frames import Message
from flightdeck.engine.link.link import OURSELVES
from flightdeck.engine.logs.plans import Plan, Plans
from flightdeck.engine.logs.run import RunLogs
from flightdeck.engine.outcomes import StepStatus
from flightdeck.engine.vehicles.vehicle import Vehicle

SHOWN = (
    "alt", "roll", "pitch", "yaw", "north", "east", "climb", "groundspeed", "airspeed", "airborne", "ready",
    "gps_fix", "satellites", "battery_voltage", "battery_remaining", "waypoint",
)  # fmt: skip
HISTORY = 600
TRACK_POINTS = 600
PRESENCE = {"HEARTBEAT", "TIMESYNC", "SYSTEM_TIME", "PING", "REQUEST_DATA_STREAM"}
"""What a ground station sends by itself. It is kept from the vehicle, so watching changes nothing."""


@frozen
class Reading:
    """The vehicle's state in one round, for a screen to show."""

    at: float = 0.0
    mode: str = ""
    armed: bool = False
    values: Mapping[str, float] = field(factory=dict)
    speed: float = math.nan
    """Simulated seconds per wall second, as achieved."""
    wall: float = 0.0

    def __getitem__(self, name: str) -> float:
        return self.values.get(name, math.nan)


class Track:
    """Where a vehicle has been. The longer it gets, the further apart its points lie."""

    def __init__(self) -> None:
        self.places: list[tuple[float, float]] = []
        self.here = (math.nan, math.nan)
        self._spacing = 0.1

    def follow(self, vehicle: Vehicle) -> None:
        self.here = here = (vehicle.value("north"), vehicle.value("east"))
        moved = not self.places or math.dist(here, self.places[-1]) > self._spacing
        if vehicle.armed and math.isfinite(sum(here)) and moved:
            self.places.append(here)
            if len(self.places) > TRACK_POINTS:
                self.places, self._spacing = self.places[::2], self._spacing * 2


class Instruments(Observer):
    """Bounded, and safe to read from another thread."""

    def __init__(self) -> None:
        self.reading = Reading()
        self.history: deque[Reading] = deque(maxlen=HISTORY)
        """Of the vehicle that is watched."""
        self._histories: dict[str, deque[Reading]] = defaultdict(lambda: deque(maxlen=HISTORY))
        self.tracks: dict[str, Track] = {}
        """By the vehicle's name, each in metres from its own home."""
        self.extra = ""
        """A further signal to sample."""
        self._measured_from = (0.0, time.monotonic())

    def tick(self, flight: Flight) -> None:
        now, wall, speed = flight.watched.link.now, time.monotonic(), self.reading.speed
        if (elapsed := wall - self._measured_from[1]) > 0.95:
            speed, self._measured_from = (now - self._measured_from[0]) / elapsed, (now, wall)
        for aircraft in flight.aircraft:
            vehicle = aircraft.vehicle
            values = {name: vehicle.value(name) for name in (*SHOWN, self.extra) if name}
            reading = Reading(aircraft.link.now, vehicle.mode, vehicle.armed, values, speed, wall)
            self._histories[aircraft.name].append(reading)
            self.tracks.setdefault(aircraft.name, Track()).follow(vehicle)
        self.show(flight.watched.name)

    def show(self, name: str) -> None:
        self.history = self._histories[name]
        self.reading = self.history[-1] if self.history else Reading()

    def idle(self, flight: Flight) -> None:
        if flight.controls.paused:
            self._measured_from = (flight.watched.link.now, time.monotonic())
            self.reading = evolve(self.reading, wall=time.monotonic())


class Traffic(Observer):
    """The latest of each kind of message, and how often it comes."""

    WINDOW_SECONDS = 2.0

    def __init__(self) -> None:
        self.rates: dict[str, float] = {}
        """In Hz of the vehicle's clock."""
        self.latest: dict[str, Message] = {}
        self._counts, self._since = Counter[str](), 0.0

    def tick(self, flight: Flight) -> None:
        link = flight.watched.link
        for message in link.heard:
            self._counts[message.name] += 1
            self.latest[message.name] = message
        if (elapsed := link.now - self._since) > self.WINDOW_SECONDS - 0.01:
            self.rates = {name: count / elapsed for name, count in self._counts.items()}
            self._counts, self._since = Counter(), link.now


class HeldPlan(Observer):
    """The mission and fence that the vehicle holds, read from the recording after each change."""

    QUIET_SECONDS = 0.5

    def __init__(self) -> None:
        self.plan = Plan()
        self._due = math.inf
        self._of: object = None

    def tick(self, flight: Flight) -> None:
        link = flight.watched.link
        if flight.watched is not self._of:
            self._of, self._due = flight.watched, link.now
        if any(map(self._changes_it, link.fresh)):
            self._due = link.now + self.QUIET_SECONDS
        elif link.now >= self._due:
            self.plan, self._due = Plans(flight.watched.telemetry()).at(math.inf), math.inf

    @staticmethod
    def _changes_it(message: Message) -> bool:
        if message.name == "PARAM_VALUE":
            return message.text("param_id").startswith(("FENCE_", "GF_"))
        return message.name in ("MISSION_ACK", "MISSION_ITEM_INT", "MISSION_COUNT")


class LiveJudge(Observer):
    """Judges the recording so far, with the same code as at the end."""

    DUTY = 0.04

    def __init__(self) -> None:
        self.findings: list[Finding] = []
        self._next = 0.0

    def tick(self, flight: Flight) -> None:
        if (began := time.monotonic()) < self._next or not flight.plan.scenario.criteria:
            return
        if flight.watched.record.steps[0].status == StepStatus.NOT_REACHED:
            return
        so_far = [
            Participant(
                aircraft.name,
                aircraft.plan.scenario,
                evolve(aircraft.record, end=aircraft.link.now),
                RunLogs(aircraft.telemetry(), None),
            )
            for aircraft in flight.aircraft
        ]
        procedures = flight.plan.library.procedures
        self.findings = judge_criteria(flight.plan.scenario, procedures, so_far, measuring=False)[0]
        self._next = time.monotonic() + max(0.5, (time.monotonic() - began) / self.DUTY)


class Forwarder(Observer, PeerSource):
    """Joins the cockpit's ports to a flight, as one peer."""

    def __init__(self, ports: Ports, instruments: Instruments) -> None:
        self.ports, self.instruments = ports, instruments
        self._served = False
        self._asked: set[str] = set()
        self._requests: deque[Arrival] = deque()
        for _ in ports.receive():
            pass  # what was sent before this flight is not meant for it

    def ask_for(self, names: Iterable[str], rate: float) -> None:
        """As a ground station would, so that it is recorded and the run still replays."""
        for name in [wanted for wanted in names if wanted not in self._asked]:
            self._asked.add(name)
            asking = (mav.MAV_CMD_SET_MESSAGE_INTERVAL, 0, MESSAGE_IDS[name], 1e6 / rate, *[0] * 5)
            frame = mav.MAVLink_command_long_message(0, 0, *asking).pack(
                mav.MAVLink(None, *OURSELVES)
            )
            self._requests.append(Arrival("mavlink", bytes(frame).hex()))

    def arrivals(self, moment: Moment) -> Iterator[Arrival]:
        while self._requests:
            yield self._requests.popleft()
        wanted = (message for message in self.ports.receive() if message.name not in PRESENCE)
        yield from (Arrival("mavlink", message.frame.hex()) for message in wanted)

    def send(self, frames: Sequence[bytes]) -> None:
        self.ports.send(frames)
        self._served = True

    def tick(self, flight: Flight) -> None:
        link = flight.watched.link
        if not self._served:  # the hub serves a peer only once it has spoken
            self.ports.send(
                message.frame for aircraft in flight.aircraft for message in aircraft.link.fresh
            )
        if "ATTITUDE" in link.latest:
            self.ports.mirror(link.now, self.instruments.reading.values)
