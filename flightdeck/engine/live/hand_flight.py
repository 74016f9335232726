"""A flight flown by orders. Each is a scenario's step, so the flight writes its own scenario."""

from __future__ import annotations

import math
from collections import Counter, deque
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar

from attrs import evolve

from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.errors import FATAL, FlightAborted, InputError, Refused, StepAbandoned
from flightdeck.engine.events import Notice
from flightdeck.engine.evidence.runs import plain_name
from flightdeck.engine.evidence.status import HAND_FLIGHT
from flightdeck.engine.flight.aircraft import Aircraft
from flightdeck.engine.flight.context import LiveScope
from flightdeck.engine.flight.endings import unwritable
from flightdeck.engine.flight.runner import Flight
from flightdeck.engine.flight.stored_inputs import store
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.link.link import Task
from flightdeck.engine.live.external_commands import ExternalCommands
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import Code, StepStatus, Tier
from flightdeck.engine.spec.scenario.model import HANDOVER, Scenario, Step
from flightdeck.engine.spec.scenario.reader import read_scenario
from flightdeck.engine.spec.scenario.writer import WrittenStep, scenario_text

AS_STEPS = "inputs/with outside commands.yaml"
"""A hand flight's scenario, with steps in place of what ground stations did."""


def hand_scenario(
    steps: list[WrittenStep],
    name: str = HAND_FLIGHT,
    keys: Mapping[str, Any] | None = None,
    comments: tuple[str, ...] = (),
) -> Scenario:
    content = {
        "intent": HandFlight.intent,
        **(keys or {}),
        "steps": steps or [{"hold": 0}],
    }
    return read_scenario(
        Path(f"{plain_name(name)}.yaml"), vocabulary(), scenario_text(content, comments).encode()
    )


def _floor(seconds: float) -> float:
    return max(0, math.floor(seconds * 100)) / 100


class HandFlight(Flight):
    """A flight whose steps come from the keyboard."""

    ended_by: ClassVar[tuple[str, ...]] = ()
    by_hand = True
    intent: ClassVar[str] = msg("A flight that was flown by hand.")

    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named)
        (own,) = self.aircraft
        self.vehicle, self.link, self.pilot = own.vehicle, own.link, own.pilot
        self.record, self.hub = own.record, own.hub
        if self.plan.scenario.steps[-1].kind != HANDOVER:
            self.record.steps.clear()
        self.stopping = False
        self.on_handover: Callable[[], object] = lambda: None
        self._orders: deque[tuple[WrittenStep, Step]] = deque()
        self._written: list[WrittenStep] = []
        self._outside: set[int] = set()
        """The places among those of what came from outside, which a replay takes from its recording."""
        self._external = ExternalCommands(self.vehicle)
        self.counts: Counter[str] = Counter()
        self._running: tuple[WrittenStep, str] | None = None
        self._idle_since = -math.inf
        self._known_mode = ""

    def order(self, *orders: WrittenStep) -> None:
        """From any thread. They replace what is under way, unless they repeat it. Raises InputError."""
        steps = self._checked(list(orders))
        if not (self._orders and self._orders[-1][0] == orders[-1]):
            self._orders.extend(zip(orders, steps, strict=True))

    def _checked(self, orders: list[WrittenStep], where: str = "") -> tuple[Step, ...]:
        try:
            scenario = hand_scenario(orders)
            self.plan.library.reachable(scenario, vocabulary())
        except InputError as error:  # its place is in a file that nobody has seen
            raise InputError(error.problem, error.remedy, where) from None
        return scenario.steps

    def steps(self, aircraft: Aircraft) -> Task[None]:
        self.pilot.patient = False
        self.on_handover()
        self._idle_since, self._known_mode = self.link.now, self.vehicle.mode
        self.pilot.background.append(attending := self._attend())
        while not self.stopping:
            if self._orders:
                yield from self._fly(*self._orders.popleft())
            else:
                yield
        self.pilot.background.remove(attending)
        self._write_pause()

    def _write_pause(self) -> None:
        if pause := _floor(self.link.now - self._idle_since):
            self._written.append({"hold": pause})
        self._idle_since = self.link.now

    def _named(self, step: Step) -> Step:
        self.counts[step.kind] += 1
        return evolve(step, id=f"{step.kind}-{self.counts[step.kind]}")

    def _fly(self, order: WrittenStep, step: Step) -> Task[None]:
        link, step, began = self.link, self._named(step), self.link.now
        self._write_pause()
        self._running, kept = (order, step.id), True

        try:
            yield from self.pilot.fly_step(step, LiveScope({}, self.pilot))
        except FlightAborted as stop:
            if stop.cause in FATAL:
                raise
            kept = stop.code == Code.STEP_TIMEOUT
            if kept:
                self.end(self.watched, stop)
            elif not isinstance(stop, Refused) and (record := self.record.step(step.id)):
                record.status = StepStatus.REFUSED
        finally:
            self._running = None
            record = self.record.step(step.id)
            if kept and record:
                cut = {"abandon_after": _floor(link.now - began - 0.02)}
                self._written.append(order if record.status == StepStatus.DONE else order | cut)
                self._idle_since, self._known_mode = link.now, self.vehicle.mode
        if not kept:
            self._orders.clear()
            self.unrepeatable = self.unrepeatable or msg(
                "an order was refused, and its scenario leaves that out"
            )

    def _attend(self) -> Task[None]:
        """Beside the steps: what comes from outside, and orders that come while one is under way."""
        vehicle = self.vehicle
        while not self.pilot.closing:
            for step in self._external.steps(self.hub.from_stations):
                self._write_outside(step)
            if self._running and self._orders and self._orders[0][1].kind == "fault":
                self._inject_meanwhile(*self._orders.popleft())
            elif self._running:
                self._perhaps_abandon(*self._running)
            elif vehicle.mode != self._known_mode:
                self._known_mode = vehicle.mode
                if self._external.just_commanded and vehicle.mode in vehicle.modes.numbers:
                    self._write_outside({"mode": vehicle.mode})
            yield

    def _perhaps_abandon(self, order: WrittenStep, id_: str) -> None:
        replaced = self._orders and self._orders[0][0] != order and "mode" not in order
        unasked = self.vehicle.mode not in (self._known_mode, self.vehicle.asked_mode)
        if self.stopping or replaced or (unasked and self._external.just_commanded):
            why = msg("the flight was stopped") if self.stopping else msg("another order came")
            self._running, self.watched.interruption = None, StepAbandoned(id_, why)

    def _inject_meanwhile(self, order: WrittenStep, step: Step) -> None:
        def beside() -> Task[None]:
            with passing_over(FlightAborted):  # the step's record says why
                yield from self.pilot.fly_step(self._named(step), LiveScope({}, self.pilot))

        self.pilot.background.append(beside())
        self._written.append(order | {"start": f"clock >= {_floor(self.link.now)}"})
        self.unrepeatable = self.unrepeatable or msg(
            "a fault was injected in the middle of another order"
        )

    def _write_outside(self, order: WrittenStep) -> None:
        if not self._running:
            self._write_pause()
        self._outside.add(len(self._written))
        self._written.append(order)

    def scenario_of(self, orders: list[WrittenStep], comments: tuple[str, ...] = ()) -> Scenario:
        keys = {
            "intent": self.intent,
            "requires": {"autopilot": self.record.autopilot, "vehicle": self.record.vehicle},
            "allow": list(self.plan.scenario.allow),
            "model": "" if self.plan.tier == Tier.TRAINER else self.plan.model.word,
            "ros2": self.plan.uses_ros2,
        }
        return hand_scenario(orders, self.plan.scenario.id, keys, comments)

    def conclude(self) -> None:
        left_out = ", ".join(sorted(self._external.unwritten))
        comments = (
            (msg("These came from outside, and are left out: {left_out}.", left_out=left_out),)
            if left_out
            else ()
        )
        own = [step for place, step in enumerate(self._written) if place not in self._outside]
        whole = self.scenario_of(self._written, comments)
        self.plan = evolve(self.plan, scenario=self.scenario_of(own))
        try:
            store(self.plan, self.folder)
            if self._outside or comments:
                (self.folder / AS_STEPS).write_bytes(whole.source)
        except OSError as error:
            self.end(self.watched, unwritable(error))
            self.listener(
                Notice(
                    self.link.now,
                    msg("its scenario cannot be written: {strerror}", strerror=error.strerror),
                )
            )
