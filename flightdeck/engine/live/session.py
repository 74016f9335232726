"""A flight in a thread of its own, with everything that a screen needs to follow and steer it."""

from __future__ import annotations

import math
import threading
from collections import deque

from flightdeck.engine.errors import FlightdeckError
from flightdeck.engine.events import Event, Identified, StageReached
from flightdeck.engine.evidence.result import Result
from flightdeck.engine.flight.controls import Controls
from flightdeck.engine.flight.peers.hub import STATIONS
from flightdeck.engine.flight.run_plan import RunPlan
from flightdeck.engine.flight.runner import Flight
from flightdeck.engine.flight.startup import STAGES
from flightdeck.engine.link.forwarding import Ports
from flightdeck.engine.live.hand_flight import HandFlight
from flightdeck.engine.live.observers import Forwarder, Instruments, LiveJudge
from flightdeck.engine.spec.scenario.writer import WrittenStep

SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, math.inf)
NUDGE, NUDGE_SECONDS = 0.4, 1.0


class Session:
    """A live flight, as the cockpit holds it."""

    def __init__(self, plan: RunPlan, by_hand: bool, ports: Ports, terminal: int | None) -> None:
        self.plan, self.by_hand = plan, by_hand
        self.events: deque[Event] = deque(maxlen=2000)
        """For the caller to empty."""
        self.instruments, self.live_judge = Instruments(), LiveJudge()
        self.identity: Identified | None = None
        self.result: Result | None = None
        self.error: FlightdeckError | None = None
        self.ready = False
        self.speed = plan.settings.speed if "speed" in plan.settings.sources else 1.0
        """Once it is ready. Booting is not worth watching, and goes at full speed."""
        self.controls = Controls()
        forwarder = Forwarder(ports, self.instruments)
        observers = [self.instruments, self.live_judge, forwarder]
        kind = HandFlight if by_hand else Flight
        self.flight = kind(plan, self._hear, self.controls, observers, terminal)
        self.flight.hub.join(STATIONS, forwarder)
        self._thread = threading.Thread(target=self._fly, name="flight")

    def start(self) -> None:
        self._thread.start()

    def _fly(self) -> None:
        try:
            self.result = self.flight.fly()
        except Exception as error:  # noqa: BLE001 - nobody else could hear of it from this thread
            self.error = FlightdeckError(
                f"the run could not be finished: {error}",
                "See its console.log.",
                self.flight.folder,
            )

    def _hear(self, event: Event) -> None:
        if isinstance(event, Identified):
            self.identity = event
        elif isinstance(event, StageReached) and event.stage == STAGES[-1]:
            self.ready, self.controls.speed = True, self.speed
        self.events.append(event)

    @property
    def flying(self) -> bool:
        return self._thread.is_alive()

    @property
    def takes_orders(self) -> bool:
        return self.by_hand and self.ready and self.flying

    def order(self, *orders: WrittenStep) -> None:
        assert isinstance(self.flight, HandFlight)
        self.flight.order(*orders)

    def nudge(self, axis: str, direction: int) -> None:
        """A short push of one stick, after a change to a mode that follows the sticks if need be."""
        vehicle = self.flight.vehicle
        piloted = vehicle.mode in vehicle.modes.piloted.split()
        push = {"sticks": {axis: NUDGE * direction}, "for": NUDGE_SECONDS}
        self.order(*([] if piloted else [{"mode": "position"}]), push)

    def change_speed(self, steps: int) -> None:
        here = next(index for index, each in enumerate(SPEEDS) if each >= self.speed)
        self.speed = SPEEDS[max(0, min(len(SPEEDS) - 1, here + steps))]
        if self.ready:
            self.controls.speed = self.speed

    def stop(self) -> None:
        """A hand flight ends in order. A scenario is cancelled."""
        if isinstance(self.flight, HandFlight) and self.ready and not self.flight.stopping:
            self.flight.stopping = True
            self.controls.speed = math.inf
        else:
            self.controls.cancel()
        self.controls.paused = False

    def close(self, patience: float = 3.0) -> None:
        """Stop, and wait until the run is written."""
        for seconds in (patience, None):
            if self.flying:
                self.stop()
                self._thread.join(seconds)
