"""A vehicle that a program flies step by step. Its clock stands still between the steps."""

from __future__ import annotations

import queue
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from attrs import evolve

from flightdeck.engine.errors import FlightdeckError, InputError, nearest
from flightdeck.engine.evidence.result import Result
from flightdeck.engine.flight.aircraft import Aircraft
from flightdeck.engine.flight.context import LiveScope
from flightdeck.engine.flight.run_plan import RunPlan
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.judge.account.entry import CRASH
from flightdeck.engine.link.endpoint import Address
from flightdeck.engine.link.link import Task
from flightdeck.engine.live.hand_flight import HandFlight
from flightdeck.engine.messages import msg
from flightdeck.engine.signals import SIGNALS
from flightdeck.engine.spec.scenario.model import Step
from flightdeck.engine.spec.scenario.repeats import REPEAT
from flightdeck.engine.spec.yaml_nodes import parse_yaml

FIRST_NAP, NAP = 0.0005, 0.02
"""Seconds between looks for the next step, which most often comes at once."""
_checkpoints: ContextVar[Path | None] = ContextVar("checkpoints", default=None)


@contextmanager
def sharing_boots(checkpoints: Path) -> Iterator[None]:
    """The vehicles that are made meanwhile boot once for this folder, if they boot alike."""
    token = _checkpoints.set(checkpoints)
    try:
        yield
    finally:
        _checkpoints.reset(token)


class FlightEnded(FlightdeckError):  # noqa: N818 - an outcome, which `result` describes
    """A step failed, or the vehicle never became ready."""

    def __init__(self, result: Result) -> None:
        super().__init__(
            msg("{verdict}: {reason}", verdict=result.verdict, reason=result.reason),
            where=result.path,
        )
        self.result = result


class _ScriptedFlight(HandFlight):
    ended_by = (CRASH,)  # a later step, which it has not been given yet, may await a failsafe
    intent = msg("A flight whose steps a Python program or a test gave.")

    def __init__(self, plan: RunPlan) -> None:
        super().__init__(plan, checkpoints=_checkpoints.get())
        self.orders: queue.Queue[Any] = queue.Queue()
        self.waiting = threading.Event()
        self._steps: list[Step] = []
        """Those of the first `_orders_read` of its written orders."""
        self._orders_read = 0

    def _steps_with(self, order: Any) -> list[Step]:
        """Its steps so far, and then this order's. Raises InputError."""
        if self._orders_read == len(self._written) and (step := self._by_itself(order)):
            return [*self._steps, step]
        where = msg("the step {order}", order=f"{order!r}")
        return list(self._checked([*self._written, order], where))

    def _by_itself(self, order: Any) -> Step | None:
        """None if it may have to do with earlier steps, all of which must then be read again."""
        keys = order.keys() if isinstance(order, Mapping) else ()
        if REPEAT in keys:
            return None
        try:
            (step,) = self._checked([order])
            count = 1 + sum(earlier.kind == step.kind for earlier in self._steps)
            id_ = step.id if "id" in keys else f"{step.kind}-{count}"
            if step.criteria:  # which are named after it
                (step,) = self._checked([order | {"id": id_}])
        except InputError:
            return None
        is_taken = any(earlier.id == id_ for earlier in self._steps)
        named = {criterion.id for criterion in step.criteria}
        criteria = (criterion.id for earlier in self._steps for criterion in earlier.criteria)
        return (
            None if is_taken or (named and named.intersection(criteria)) else evolve(step, id=id_)
        )

    def ask(self, order: Any) -> None:
        self._steps_with(order)  # so that the caller hears of a mistake
        self.waiting.clear()
        self.orders.put(order)

    def steps(self, aircraft: Aircraft) -> Task[None]:
        while order := (yield from self._next()):
            if self._orders_read < len(self._written):  # a pause has been written
                self._steps, self._orders_read = [*self._checked(self._written)], len(self._written)
            flown, self._steps = len(self._steps), self._steps_with(order)
            self._written.append(order)
            self._orders_read += 1
            for step in self._steps[flown:]:  # a `repeat` is several
                yield from self.pilot.fly_step(step, LiveScope({}, self.pilot))

    def _next(self) -> Task[Any]:
        """The clock stands still meanwhile, unless a peer is on wall time."""
        self._idle_since = self.link.now
        self.waiting.set()
        nap = FIRST_NAP
        while self.orders.empty():
            if self.hub.runs_by_itself:
                yield
            else:
                self.controls.check()
                self.idle(nap)
                nap = min(2 * nap, NAP)
        self._write_pause()
        return self.orders.get()


class LiveVehicle:
    """Ready to fly once it is made. Its flight becomes an ordinary run, of the steps that it was given."""

    def __init__(self, plan: RunPlan) -> None:
        self._flight = _ScriptedFlight(plan)
        self._ending: list[Result | BaseException] = []
        self._thread = threading.Thread(target=self._fly, name="flight", daemon=True)
        self._thread.start()
        self._wait()

    def _fly(self) -> None:
        try:
            self._ending.append(self._flight.fly())
        except Exception as error:  # noqa: BLE001 - raised again in the caller's thread
            self._ending.append(error)

    def _wait(self) -> None:
        __tracebackhide__ = True  # pytest then shows the test's own line
        try:
            while self._thread.is_alive() and not self._flight.waiting.wait(NAP):
                continue
        except KeyboardInterrupt:
            self._flight.controls.cancel()
            self._thread.join()
            raise
        if not self._thread.is_alive():
            raise FlightEnded(self.close())

    def do(self, *steps: str | Mapping[str, Any]) -> None:
        """Fly steps, written as in a scenario: `"takeoff: 10"`, or `{"goto": {"north": 20}}`."""
        __tracebackhide__ = True
        for step in steps:
            order = (
                parse_yaml(step.encode(), Path("step")).plain() if isinstance(step, str) else step
            )
            if not self._thread.is_alive():
                raise FlightEnded(self.close())
            self._flight.ask(dict(order) if isinstance(order, Mapping) else order)
            self._wait()

    def endpoint(self, speed: float = 1.0) -> Address:
        """Opens a MAVLink endpoint. From then on the clock runs between steps too, at this speed."""
        self.do({"listen": {"speed": speed}})
        assert self._flight.watched.programs.address
        return self._flight.watched.programs.address

    def value(self, signal: str) -> float:
        """A signal as last received, or NaN."""
        message, _, field = signal.partition(".")
        is_field = message in vocabulary().messages and field in vocabulary().fields_of(message)
        if signal not in SIGNALS and not is_field:
            raise InputError(
                msg("unknown signal '{signal}'", signal=signal), nearest(signal, SIGNALS)
            )
        return self._flight.watched.vehicle.value(signal)

    def param(self, name: str) -> float:
        """NaN if the firmware has no such parameter."""
        return self._flight.watched.vehicle.param(name)

    @property
    def path(self) -> str:
        """The folder of its run."""
        return str(self._flight.folder)

    @property
    def mode(self) -> str:
        return self._flight.watched.vehicle.mode

    @property
    def armed(self) -> bool:
        return self._flight.watched.vehicle.armed

    def close(self) -> Result:
        """End the flight where it is, and judge the criteria under its steps."""
        self._flight.orders.put(None)
        self._thread.join()
        if isinstance(ending := self._ending[0], BaseException):
            raise ending
        return ending

    def __enter__(self) -> LiveVehicle:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
