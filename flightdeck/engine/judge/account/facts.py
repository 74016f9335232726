"""All that is known of one vehicle's flight, in the forms in which the account asks for it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import pairwise

import numpy as np

from flightdeck.engine.geo import Place
from flightdeck.engine.judge.account.orders import Order, Orders
from flightdeck.engine.judge.account.scripts import Power, powers_of
from flightdeck.engine.judge.account.track import TrueTrack
from flightdeck.engine.judge.record import FlightRecord, StepRecord
from flightdeck.engine.link.dialect import COMMANDS, command_name
from flightdeck.engine.link.missions import MissionItemInt
from flightdeck.engine.logs.plans import Plans
from flightdeck.engine.logs.recording import Series, Span
from flightdeck.engine.logs.run import RunLogs
from flightdeck.engine.messages import msg
from flightdeck.engine.spec.missions import LANDINGS, TERRAIN_FRAMES
from flightdeck.engine.spec.scenario.model import Procedure, Scenario, Step, in_procedure
from flightdeck.engine.vehicles.kinds import Param
from flightdeck.engine.vehicles.missions import is_waypoint
from flightdeck.engine.vehicles.route import ABSOLUTE_FRAMES

A_SCRIPT = msg("a Lua script")
THE_STICKS = msg("the pilot's sticks")
DISARMED = msg("the vehicle was disarmed")
A_SWITCH = msg("a switch on the transmitter")


class Facts:
    """A vehicle's part of the scenario, with the record and the logs of its flight.

    While it is `in_flight` the autopilot's own log cannot be read, and later evidence may still
    explain something. The account then gives the benefit of the doubt, which the final one does not.
    """

    def __init__(
        self,
        scenario: Scenario,
        procedures: Mapping[str, Procedure],
        record: FlightRecord,
        logs: RunLogs,
        *,
        in_flight: bool = False,
    ) -> None:
        self.scenario, self.procedures, self.record = scenario, procedures, record
        self.telemetry, self.log, self.in_flight = logs.telemetry, logs.own, in_flight
        self.kind, self.modes = record.kind, record.kind.modes
        self.end = logs.telemetry.span.end
        self._params: dict[str, Series] = {}

    @cached_property
    def track(self) -> TrueTrack:
        return TrueTrack(self.telemetry)

    @cached_property
    def orders(self) -> Orders:
        return Orders(self.telemetry, self.kind)

    @cached_property
    def plans(self) -> Plans:
        return Plans(self.telemetry)

    @cached_property
    def armed_spans(self) -> list[Span]:
        return self.telemetry.spans_of("armed")

    @cached_property
    def armed_modes(self) -> list[tuple[Span, str]]:
        """Each stretch in which the vehicle was armed and kept one mode."""
        found = []
        changes = pairwise([*self.telemetry.modes, (self.end, "")])
        for (start, mode), (end, _) in changes:
            overlaps = (Span(max(start, on), min(end, off)) for on, off in self.armed_spans)
            found += [(span, mode) for span in overlaps if span.start < span.end]
        return found

    @property
    def has_script(self) -> bool:
        return bool(self.scenario.lua) or "scripting" in self.record.capabilities

    @cached_property
    def script_powers(self) -> set[Power]:
        if self.record.has_unseen_scripts:
            return set(Power)
        return powers_of(self.scenario.card)

    def script_as_cause(self, power: Power, *, is_named: bool) -> str:
        """Empty if no script can have done it. `is_named` if the autopilot's log says that one did."""
        may_be_built_in = self.has_script and (is_named or self.in_flight)
        return A_SCRIPT if may_be_built_in or power in self.script_powers else ""

    def value(self, signal: str, at: float) -> float:
        return float(self.telemetry.series(signal).at(at))

    def param(self, name: str, at: float, default: float = math.nan) -> float:
        value = float(self._param(name).at(at))
        return default if math.isnan(value) else value

    def params_at(self, at: float) -> Param:
        """The parameters of that moment, as a kind of vehicle asks for them."""
        return lambda name, default: self.param(name, at, default)

    def param_changes(self, name: str) -> list[float]:
        return [at for at, _ in self._param(name).changes()]

    def _param(self, name: str) -> Series:
        if name not in self._params:
            self._params[name] = self.telemetry.param(name)
        return self._params[name]

    def mode_at(self, at: float) -> str:
        return self.modes.name_of(self.value("mode", at))

    def armed_span_at(self, at: float, after: float = 0.0) -> Span | None:
        """The stretch from arming to disarming that holds this time, or ended `after` before it."""
        spans = (span for span in self.armed_spans if span.start <= at <= span.end + after)
        return next(spans, None)

    def is_on_the_wing(self, span: Span) -> bool:
        """Whether the aircraft flew on its wing at any time in the span."""
        if not (self.kind.winged and self.kind.can_hover):
            return self.kind.winged
        return not self.telemetry.series("hovering").between(*span).v.all()

    def step_at(self, at: float) -> StepRecord | None:
        """The scenario's own step that was under way."""
        for step in reversed(self.record.steps):
            if step.start is not None and not in_procedure(step.id) and step.start < at:
                return step if step.end is None or at <= step.end + 0.05 else None
        return None

    def written_steps(self) -> Iterator[tuple[Step, StepRecord]]:
        """Each step that began, those of procedures included, as written and as flown."""
        scripts: list[tuple[str, tuple[Step, ...]]] = [("", self.scenario.steps)]
        scripts += [
            (f"{call.step}/", self.procedures[call.procedure].steps) for call in self.record.calls
        ]
        flown = {step.id: step for step in self.record.steps if step.start is not None}
        for prefix, steps in scripts:
            yield from (
                (step, flown[prefix + step.id]) for step in steps if prefix + step.id in flown
            )

    def sender_of(self, order: Order) -> str:
        """Who gave an order, as the cause of what followed."""
        step = self.step_at(order.at) if order.is_ours else None
        if step:
            return msg("the step {id}", id=step.id)
        return msg("{name} from a program or ground station", name=order.name)

    def item_at(self, at: float) -> MissionItemInt | None:
        """The mission item that the autopilot reported as its current one."""
        rows, seq = self.plans.mission_at(at), self.value("waypoint", at)
        return rows[int(seq)] if 0 <= seq < len(rows) else None

    def place_of(self, item: MissionItemInt) -> Place | None:
        return self.record.home.offset(item.x / 1e7, item.y / 1e7) if is_waypoint(item) else None

    def height_of(self, frame: int | None, height: float, at: float) -> float:
        """A commanded height, to compare with the track's `heights_in` that frame. NaN if it names none."""
        if frame in TERRAIN_FRAMES and self.telemetry.terrain:
            return height
        if frame in ABSOLUTE_FRAMES:
            return height - self.record.home.alt
        return height + self.home_height(at)

    def home_height(self, at: float) -> float:
        """By how much the autopilot's home has been raised since the first arming."""
        first = self.armed_spans[0].start if self.armed_spans else 0.0
        then, now = (self.value("amsl", t) - self.value("alt", t) for t in (first, max(first, at)))
        return float(np.nan_to_num(now - then))

    def return_places(self, at: float) -> list[Place]:
        """Where the parameters may send a return that begins at this time, the likeliest first."""
        landings = (item for item in self.plans.mission_at(at) if item.command in LANDINGS)
        return self.kind.return_places(
            self.params_at(at),
            here=self.track.place_at(at),
            home=self.home_at(at),
            rally=self.plans.rally_at(at),
            landings=[place for item in landings if (place := self.place_of(item))],
        )

    def home_at(self, at: float) -> Place:
        """Where it truly stood when it last armed, unless it has been given another home."""
        is_given = Power.SET_HOME in self.script_powers or any(
            order.at <= at for order in self.orders.named("DO_SET_HOME")
        )
        is_given |= any(row.command == COMMANDS["DO_SET_HOME"] for row in self.plans.mission_at(at))
        lat, lon = (self.value(f"HOME_POSITION.{axis}", at) for axis in ("latitude", "longitude"))
        if is_given and not math.isnan(lat):
            return self.record.home.offset(lat / 1e7, lon / 1e7)
        armings = [span.start for span in self.armed_spans if span.start <= at]
        return self.track.place_at(max(armings, default=0.0))

    def mission_has(self, command: str, at: float) -> bool:
        return any(command_name(row.command) == command for row in self.plans.mission_at(at))
