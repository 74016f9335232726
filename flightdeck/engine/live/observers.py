"""What rides along on a watched flight. Only commands from outside can change the flight."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Iterable, Iterator, Mapping

from attrs import evolve, field, frozen

from flightdeck.engine.flight.peers.sources import Source
from flightdeck.engine.flight.peers.tape import Arrival
from flightdeck.engine.flight.runner import Flight, Observer
from flightdeck.engine.judge.criteria import Finding
from flightdeck.engine.judge.sampling import Evidence
from flightdeck.engine.judge.windows import judge_placed, place_criteria
from flightdeck.engine.link.forwarding import Ports
from flightdeck.engine.outcomes import StepStatus

SHOWN = (
    "alt", "roll", "pitch", "yaw", "north", "east", "climb", "groundspeed", "airspeed", "airborne", "ready",
    "gps_fix", "satellites", "battery_voltage", "battery_remaining",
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


class Instruments(Observer):
    """Bounded, and safe to read from another thread."""

    def __init__(self) -> None:
        self.reading = Reading()
        self.history: deque[Reading] = deque(maxlen=HISTORY)
        self.track: list[tuple[float, float]] = []
        self.extra = ""
        """A further signal to sample."""
        self._spacing = 0.1
        self._measured_from = (0.0, time.monotonic())

    def tick(self, flight: Flight) -> None:
        vehicle, now, wall = flight.vehicle, flight.link.now, time.monotonic()
        speed = self.reading.speed
        if (elapsed := wall - self._measured_from[1]) > 0.95:
            speed, self._measured_from = (now - self._measured_from[0]) / elapsed, (now, wall)
        values = {name: vehicle.value(name) for name in (*SHOWN, self.extra) if name}
        self.reading = Reading(now, vehicle.mode, vehicle.armed, values, speed, wall)
        self.history.append(self.reading)
        place = (values["north"], values["east"])
        moved = not self.track or math.dist(place, self.track[-1]) > self._spacing
        if vehicle.armed and math.isfinite(sum(place)) and moved:
            self.track.append(place)
            if len(self.track) > TRACK_POINTS:
                self.track, self._spacing = self.track[::2], self._spacing * 2

    def idle(self, flight: Flight) -> None:
        if flight.controls.paused:
            self._measured_from = (flight.link.now, time.monotonic())
            self.reading = evolve(self.reading, wall=time.monotonic())


class LiveJudge(Observer):
    """Judges the recording so far, with the same code as at the end."""

    DUTY = 0.04

    def __init__(self) -> None:
        self.findings: list[Finding] = []
        self._next = 0.0

    def tick(self, flight: Flight) -> None:
        if (began := time.monotonic()) < self._next or not flight.plan.scenario.criteria:
            return
        if flight.record.steps[0].status == StepStatus.NOT_REACHED:
            return
        record = evolve(flight.record, end=flight.link.now)
        telemetry = flight.telemetry()
        placed = place_criteria(
            flight.plan.scenario, flight.plan.library.procedures, record, flight.vehicle.armed_at
        )
        self.findings = [
            judge_placed(each, Evidence(telemetry, None, record), {}) for each in placed
        ]
        self._next = time.monotonic() + max(0.5, (time.monotonic() - began) / self.DUTY)


class Forwarder(Observer, Source):
    """Joins the cockpit's ports to a flight, as one peer."""

    def __init__(self, ports: Ports, instruments: Instruments) -> None:
        self.ports, self.instruments = ports, instruments
        self._served = False
        for _ in ports.receive():
            pass  # what was sent before this flight is not meant for it

    def arrivals(self, round_: int) -> Iterator[Arrival]:
        wanted = (each for each in self.ports.receive() if each.name not in PRESENCE)
        return (Arrival("mavlink", each.frame.hex()) for each in wanted)

    def send(self, frames: Iterable[bytes]) -> None:
        self.ports.send(frames)
        self._served = True

    def tick(self, flight: Flight) -> None:
        link = flight.link
        if not self._served:  # the hub serves a peer only once it has spoken
            self.ports.send(each.frame for each in link.fresh)
        if "ATTITUDE" in link.latest:
            self.ports.mirror(link.now, self.instruments.reading.values)
