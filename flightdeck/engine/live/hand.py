"""A flight flown by orders. Each is a scenario's step, so the flight writes its own scenario."""

from __future__ import annotations

import math
from collections import Counter, deque
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from attrs import evolve

from flightdeck.engine.errors import Abandon, Cause, Refused, Stop
from flightdeck.engine.events import Notice
from flightdeck.engine.flight.pilot import LiveScope
from flightdeck.engine.flight.runner import Flight
from flightdeck.engine.flight.stored import store
from flightdeck.engine.flight.vocabulary import VOCABULARY
from flightdeck.engine.link.dialect import command_name, mav
from flightdeck.engine.link.frames import Message
from flightdeck.engine.link.link import Task
from flightdeck.engine.spec.model import Scenario, Step
from flightdeck.engine.spec.scripts import read_scenario
from flightdeck.engine.spec.writing import scenario_text

NAME = "hand_flight"
OUTSIDE_SECONDS = 3.0
"""A change of mode this soon after a command from outside is that command's doing."""
_ACTS = ("NAV_", "DO_", "CONDITION_", "MISSION_START", "COMPONENT_ARM_DISARM")
_UNWRITTEN = (
    "RC_CHANNELS_OVERRIDE",
    "MANUAL_CONTROL",
    "SET_POSITION",
    "SET_ATTITUDE",
    "MISSION_ITEM",
    "COMMAND_INT",
)

Order = dict[str, Any]


def hand_scenario(
    steps: list[Order], keys: Mapping[str, Any] | None = None, comments: tuple[str, ...] = ()
) -> Scenario:
    content = {
        "intent": "A flight that was flown by hand.",
        **(keys or {}),
        "steps": steps or [{"hold": 0}],
    }
    return read_scenario(
        Path(f"{NAME}.yaml"), VOCABULARY, scenario_text(content, comments).encode()
    )


def _floor(seconds: float) -> float:
    return max(0, math.floor(seconds * 100)) / 100


class HandFlight(Flight):
    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named)
        self.record.steps.clear()
        self.stopping = False
        self._orders: deque[tuple[Order, Step]] = deque()
        self._written: list[Order] = []
        self._unwritten: set[str] = set()
        self._counts: Counter[str] = Counter()
        self._running: tuple[Order, str] | None = None
        self._idle_since = self._outside_at = -math.inf
        self._known_mode = ""
        self._asked: dict[int, Order] = {}

    def order(self, *orders: Order) -> None:
        """From any thread. They replace what is under way, unless they repeat it. Raises InputError."""
        scenario = hand_scenario(list(orders))
        self.plan.library.reachable(scenario, VOCABULARY)
        if not (self._orders and self._orders[-1][0] == orders[-1]):
            self._orders.extend(zip(orders, scenario.steps, strict=True))

    def program(self) -> Task[None]:
        self.pilot.patient = False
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
        self._counts[step.kind] += 1
        return evolve(step, id=f"{step.kind}-{self._counts[step.kind]}")

    def _fly(self, order: Order, step: Step) -> Task[None]:
        link, step, began = self.link, self._named(step), self.link.now
        self._write_pause()
        self._running, kept = (order, step.id), True
        written = dict(order)
        try:
            yield from self.pilot.fly_step(step, LiveScope({}, self.vehicle))
        except Stop as stop:
            if stop.cause in (Cause.CRASH, Cause.BROKEN):
                raise
            kept = stop.code == "step_timeout"
            if kept:
                self._end(stop)
            elif not isinstance(stop, Refused) and (record := self.record.step(step.id)):
                record.status = "refused"
        finally:
            self._running = None
            record = self.record.step(step.id)
            if kept and record:
                cut = (
                    {}
                    if record.status == "done"
                    else {"abandon_after": _floor(link.now - began - 0.02)}
                )
                self._written.append(written | cut)
                self._idle_since, self._known_mode = link.now, self.vehicle.mode
        if not kept:
            self._orders.clear()
            self.unrepeatable = (
                self.unrepeatable or "an order was refused, and its scenario leaves that out"
            )

    def _attend(self) -> Task[None]:
        """Beside the steps: what comes from outside, and orders that come while one is under way."""
        while not self.pilot.closing:
            self._note_outsiders()
            if self._running and self._orders and self._orders[0][1].kind == "fault":
                self._inject_meanwhile(*self._orders.popleft())
            elif self._running:
                order, id_ = self._running
                replaced = self._orders and self._orders[0][0] != order and "mode" not in order
                outside = self.link.now - self._outside_at < OUTSIDE_SECONDS
                taken_over = outside and self.vehicle.mode not in (
                    self._known_mode,
                    self.vehicle.asked_mode,
                )
                if self.stopping or replaced or taken_over:
                    self._running = None
                    self.interruption = Abandon(
                        id_, "the flight was stopped" if self.stopping else "another order came"
                    )
            elif self.vehicle.mode != self._known_mode:
                self._known_mode = self.vehicle.mode
                if (
                    self.link.now - self._outside_at < OUTSIDE_SECONDS
                    and self._known_mode in self.vehicle.modes.numbers
                ):
                    self._write_outside({"mode": self._known_mode})
            yield

    def _inject_meanwhile(self, order: Order, step: Step) -> None:
        def beside() -> Task[None]:
            with suppress(Stop):  # the step's record says why
                yield from self.pilot.fly_step(self._named(step), LiveScope({}, self.vehicle))

        self.pilot.background.append(beside())
        self._written.append(order | {"start": f"clock >= {_floor(self.link.now)}"})
        self.unrepeatable = (
            self.unrepeatable or "a fault was injected in the middle of another order"
        )

    def _write_outside(self, order: Order) -> None:
        if not self._running:
            self._write_pause()
        self._written.append(order)

    def _note_outsiders(self) -> None:
        for ack in self.link.arrived("COMMAND_ACK"):
            if (order := self._asked.pop(ack["command"], None)) and ack[
                "result"
            ] == mav.MAV_RESULT_ACCEPTED:
                self._write_outside(order)
        for message in self.outsiders:
            if message.name in ("COMMAND_LONG", "COMMAND_INT", "SET_MODE"):
                self._outside_at = self.link.now
            if message.name == "COMMAND_LONG":
                self._note_command(message)
            elif (
                message.name == "PARAM_SET"
                and message.text("param_id") in self.vehicle.params.values
            ):
                if not self.vehicle.bytewise and abs(message["param_value"]) < 1e9:
                    self._write_outside(
                        {
                            "set_param": {
                                message.text("param_id"): float(f"{message['param_value']:.7g}")
                            }
                        }
                    )
                else:
                    self._unwritten.add(message.name)
            elif message.name.startswith(_UNWRITTEN):
                self._unwritten.add(message.name)

    def _note_command(self, message: Message) -> None:
        name = command_name(message["command"])
        params = [
            float(f"{v:.7g}") if abs(v := message[f"param{n}"]) < 1e9 else "nan"
            for n in range(1, 8)
        ]
        if name == "COMPONENT_ARM_DISARM":
            self._asked[message["command"]] = {
                "arm" if params[0] == 1 else "disarm": {"force": True} if params[1] else {}
            }
        elif name.startswith(_ACTS) and name not in ("DO_SET_MODE", "DO_SEND_BANNER"):
            self._asked[message["command"]] = {"command": name, "params": params}

    def conclude(self) -> None:
        keys = {"requires": {"autopilot": self.record.autopilot, "vehicle": self.record.vehicle}}
        if self.plan.firmware.tier != "trainer":
            keys["model"] = self.plan.model.name  # type: ignore[assignment]
        left_out = (
            f"These came from outside, and are left out: {', '.join(sorted(self._unwritten))}."
        )
        self.plan = evolve(
            self.plan,
            scenario=hand_scenario(self._written, keys, (left_out,) if self._unwritten else ()),
        )
        try:
            store(self.plan, self.folder)
        except OSError as error:
            self._end(self._broken(error))
            self.listener(
                Notice(self.link.now, f"its scenario cannot be written: {error.strerror}")
            )
