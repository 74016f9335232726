"""The `fault` step: inject, prove that it took effect, remove, prove that it cleared."""

from __future__ import annotations

import math
from collections.abc import Callable

from flightdeck.engine.autopilots.faults import FAULTS
from flightdeck.engine.autopilots.proofs import wind_velocity
from flightdeck.engine.autopilots.vehicle import RATE
from flightdeck.engine.errors import Abandon, Cause, Refused, Stop
from flightdeck.engine.events import FaultChanged
from flightdeck.engine.flight.context import Context
from flightdeck.engine.flight.steps.define import lasting, step
from flightdeck.engine.judge.record import FaultRecord
from flightdeck.engine.link.commands import long_command, set_rates
from flightdeck.engine.link.dialect import mav
from flightdeck.engine.link.link import Task
from flightdeck.engine.spec.evaluate import holds
from flightdeck.engine.spec.vocabulary import Argument

PROOF_SECONDS = 20.0
MAX_RESPONSES = 12


@step(
    Argument("name", "choice", "The fault.", required=True, choices=tuple(FAULTS)),
    lasting("How long, from its proven activation. Default: until the flight ends."),
    Argument("start", "condition", "Inject it once this is true. Default: at once."),
    Argument("background", "flag", "Go on to the next step while it lasts.", default=False),
    timeout=180,
)
def fault(context: Context) -> Task[None]:
    """Inject a fault, and prove that it took effect."""
    injection = Injection(context)
    record, life = injection.record, injection.live()
    context.pilot.background.append(life)
    if context.get("background"):
        yield from context.until(lambda: context.has("start") or record.injected_at is not None)
        return
    try:
        yield from context.until(
            lambda: record.concluded or (record.activated and not record.must_clear)
        )
    except Abandon:
        injection.abandoned = True
        raise
    if not record.activated or (record.must_clear and not record.cleared):
        raise Stop(Cause.STEP, "fault_unproven", f"{record.kind} was not proven")


class Injection:
    def __init__(self, context: Context) -> None:
        self.context, self.vehicle, self.link = context, context.vehicle, context.link
        fault = FAULTS[context.get("name")]
        context.declared |= {each.name: each for each in fault.arguments}
        if math.isnan(self.vehicle.value("true.amsl")):
            raise Refused("faults are for simulators, and this vehicle sends no ground truth")
        self.mechanism = fault.mechanism(self.vehicle, context.get("mechanism"))
        self.given = {each.name: context.number(each.name) for each in fault.own_arguments}
        self.abandoned = False
        """Once its step is, the fault ends too."""
        self.proof, self.before = self.mechanism.proof, math.nan
        self.record = FaultRecord(
            context.record.id, fault.name, self.mechanism.name, must_clear=context.has("for")
        )
        context.pilot.record.faults.append(self.record)

    def live(self) -> Task[None]:
        context, pilot, link, record = self.context, self.context.pilot, self.link, self.record
        if self.proof.streams or self.mechanism.prepare:
            set_rates(link, dict.fromkeys(self.proof.streams, RATE))
            yield from self.vehicle.params.write(self.mechanism.prepare)
            yield from link.sleep(1.0)
        while context.has("start") and not holds(context.get("start"), context.scope):
            if pilot.closing or self.abandoned:
                record.activation_evidence = f"its start ({context.get('start')}) never came"
                return
            yield
        self.before = self._measure()
        undo = yield from self._inject()
        yield from self._prove_activation()
        if record.activated:
            end = (record.activated_at or 0) + context.number("for", math.inf) - 0.005
            while link.now < end and not (
                self.abandoned or (pilot.aborting if record.must_clear else pilot.closing)
            ):
                self._note_response()
                yield
        record.removed_at = link.now
        yield from undo()
        if record.activated and record.must_clear and not pilot.aborting:
            yield from self._prove_clearing()
        record.concluded = not pilot.aborting

    def _measure(self) -> float:
        return self.proof.measure(self.vehicle, self.given)

    def _tell(self, state: str, evidence: str) -> None:
        record = self.record
        self.link.emit(FaultChanged(self.link.now, record.step, record.kind, state, evidence))

    def _shown(self, value: float) -> str:
        return "unknown" if math.isnan(value) else f"{value:.4g} {self.proof.unit}".strip()

    def _inject(self) -> Task[Callable[[], Task[None]]]:
        mechanism, params, link = self.mechanism, self.vehicle.params, self.link
        wanted = params.native(mechanism.params(self.vehicle, self.given))
        # Faults may overlap on a parameter. Each keeps its value in a stack above the original.
        stacks, winds = self.context.pilot.fault_params, self.context.pilot.winds
        for name, value in wanted.items():
            stacks.setdefault(name, {"": params.values[name]})[self.record.step] = value
        impairment = mechanism.impair(self.given) if mechanism.impair else None

        def command(kind: int) -> None:
            if mechanism.failure_unit is not None:
                link.send(
                    long_command(link, "INJECT_FAILURE", mechanism.failure_unit, kind), harness=True
                )

        def blow() -> None:
            if mechanism.blows and self.vehicle.air:
                self.vehicle.air.blow([0j, *winds.values()][-1])

        def undo() -> Task[None]:
            winds.pop(self.record.step, None)
            blow()
            if impairment:
                link.uplink.impairments.remove(impairment)
            command(mav.FAILURE_TYPE_OK)
            restored = {}
            for name in wanted:
                del stacks[name][self.record.step]
                restored[name] = [*stacks[name].values()][-1]
                if len(stacks[name]) == 1:
                    del stacks[name]
            return params.write(restored)

        self.record.how = " ".join([mechanism.doc, *(f"{n}={v:.6g}" for n, v in wanted.items())])
        self.record.injected_at, self._mode = link.now, self.vehicle.mode
        self.record.activation_evidence = "the flight ended before its proof"
        self._tell("injected", self.record.how)
        if impairment:
            link.uplink.impairments.append(impairment)
        command(mav.FAILURE_TYPE_OFF)
        if mechanism.blows:
            winds[self.record.step] = wind_velocity(self.given)
        blow()
        yield from params.write(wanted)
        return undo

    def _watch(self, shown: bool, goes_on: Callable[[], bool]) -> Task[tuple[float | None, float]]:
        """When the proof began to say `shown` for its number of ticks, and its last measure."""
        since, count = 0.0, 0
        while True:
            now = self._measure()
            agrees = not math.isnan(now) and self.proof.shows(self.before, now, self.given) == shown
            since, count = (since if count else self.link.now, count + 1) if agrees else (0.0, 0)
            if count >= (self.proof.ticks if shown else max(self.proof.ticks, 2)):
                return since, now
            if self.context.pilot.aborting or not goes_on():
                return None, now
            if shown:
                self._note_response()
            yield

    def _prove_activation(self) -> Task[None]:
        context, link, record = self.context, self.link, self.record
        deadline = link.now + PROOF_SECONDS
        # Wind that blows from before the takeoff can show only once the aircraft flies.
        open_ended = context.get("background") and not record.must_clear
        at, now = yield from self._watch(
            True,
            lambda: (
                not self.abandoned
                and (link.now < deadline or (open_ended and not context.pilot.closing))
            ),
        )
        record.activated, record.activated_at = at is not None, at
        was, is_ = self._shown(self.before), self._shown(now)
        waited = f"and {is_} {link.now - (record.injected_at or 0):.0f} s after"
        record.activation_evidence = f"{self.proof.what} " + (
            f"went from {was} to {is_}"
            if record.activated
            else f"was {was} before the injection, {waited}"
        )
        if math.isnan(self.before) and math.isnan(now):
            record.activation_evidence += ". The vehicle may not have that part"
        self._tell("activated" if record.activated else "unproven", record.activation_evidence)

    def _prove_clearing(self) -> Task[None]:
        link, record = self.link, self.record
        deadline = link.now + PROOF_SECONDS
        at, now = yield from self._watch(False, lambda: link.now < deadline)
        record.cleared, record.cleared_at = at is not None, at
        state = "is back at" if record.cleared else f"is, {PROOF_SECONDS:g} s later, still"
        record.clearing_evidence = f"{self.proof.what} {state} {self._shown(now)}"
        self._tell("cleared" if record.cleared else "not cleared", record.clearing_evidence)

    def _note_response(self) -> None:
        link, response = self.link, self.record.response
        news = link.said_since(link.now - 0.01) if link.arrived("STATUSTEXT") else []
        if self.vehicle.mode != self._mode:
            self._mode = self.vehicle.mode
            news += [f"mode {self._mode}"] if self._mode != self.vehicle.asked_mode else []
        lines = [f"{link.now:.1f} s: {text}" for text in news]
        response += [line for line in lines if line not in response]
        del response[MAX_RESPONSES:]
