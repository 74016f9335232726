"""The `fault` step: inject, prove that it took effect, remove, prove that it cleared."""

from __future__ import annotations

import math
from collections.abc import Callable

from flightdeck.engine.errors import Cause, FlightAborted, Refused, StepAbandoned
from flightdeck.engine.events import FaultChanged
from flightdeck.engine.faults import FAULTS
from flightdeck.engine.faults.injection import Injection, RampParameters
from flightdeck.engine.flight.context import Context
from flightdeck.engine.flight.piloting import FIRST_PILOTING, HALF_A_ROUND
from flightdeck.engine.flight.steps.define import lasting, step
from flightdeck.engine.flight.wording import arguments_of
from flightdeck.engine.judge.record import FaultRecord
from flightdeck.engine.link.commands import set_rates
from flightdeck.engine.link.link import Task
from flightdeck.engine.messages import join, msg, own_word
from flightdeck.engine.outcomes import Code, FaultState
from flightdeck.engine.signals import USUAL_RATE
from flightdeck.engine.spec.expressions.evaluate import holds
from flightdeck.engine.spec.vocabulary import Argument

PROOF_SECONDS = 20.0
LAPSE_SECONDS = 3.0
"""For which a fault that was proven may fail to show, or have its parameters changed."""
MAX_RESPONSES = 12


@step(
    Argument("name", "choice", msg("The fault."), required=True, choices=FAULTS),
    lasting(msg("How long, from its proven activation. Default: until the flight ends.")),
    Argument("start", "condition", msg("Inject it once this is true. Default: at once.")),
    Argument("clock", "number", msg("Inject it at this time since the first boot."), "s", low=0),
    Argument("background", "flag", msg("Go on to the next step while it lasts."), default=False),
    timeout=180,
)
def fault(context: Context) -> Task[None]:
    """Inject a fault, and prove that it took effect."""
    course = _Course(context)
    record, life = course.record, course.live()
    context.pilot.background.append(life)
    if context.get("background"):
        is_deferred = context.has("start") or context.has("clock")
        yield from context.until(lambda: is_deferred or record.injected_at is not None)
        return
    try:
        yield from context.until(
            lambda: record.concluded or (record.activated and not record.must_clear)
        )
    except StepAbandoned:
        course.abandoned = True
        raise
    if not record.activated or (record.must_clear and not record.cleared):
        raise FlightAborted(
            Cause.STEP, Code.FAULT_UNPROVEN, msg("{kind} was not proven", kind=record.kind)
        )


class _Course:
    """A fault from its injection to its clearing, which may outlast its step."""

    def __init__(self, context: Context) -> None:
        self.context, self.vehicle, self.link = context, context.vehicle, context.link
        fault = FAULTS[context.get("name")]
        context.declared |= {argument.name: argument for argument in fault.arguments}
        if math.isnan(self.vehicle.value("true.amsl")):
            raise Refused(msg("faults are for simulators, and this vehicle sends no ground truth"))
        self.mechanism = fault.mechanism(self.vehicle, context.get("mechanism"))
        self.given = {
            argument.name: context.number(argument.name)
            for argument in fault.own_arguments
            if argument.type == "number"
        }
        texts = {
            argument.name: context.get(argument.name)
            for argument in fault.own_arguments
            if argument.type == "text"
        }
        if context.has("for") and (why := self.mechanism.why_endless(self.vehicle, self.given)):
            raise self.vehicle.unsupported(
                msg("show this fault's end: {why}. Leave out `for`", why=why)
            )
        self.injection = Injection(
            self.vehicle, context.record.id, self.given, context.pilot.faults, texts
        )
        self.abandoned = False
        """Once its step is, the fault ends too."""
        self.proof, self.before = self.mechanism.proof, math.nan
        self.record = FaultRecord(
            context.record.id, fault.name, self.mechanism.name, must_clear=context.has("for")
        )
        given = arguments_of(context.step, context.kind, context.scope.inputs)
        self.record.arguments = join(", ", (told for told in given if told != fault.name))
        self._held_at = math.inf
        """When it was last seen to hold."""
        context.pilot.record.faults.append(self.record)

    def live(self) -> Task[None]:
        context, pilot, link, record = self.context, self.context.pilot, self.link, self.record
        record.params = list(self.mechanism.preparation(self.vehicle))
        if self.proof.streams or self.mechanism.prepare:
            self._ask_for_streams()
            yield from self.vehicle.params.write(self.mechanism.preparation(self.vehicle))
            yield from link.sleep(1.0)
        start, clock = (
            context.get("start"),
            context.number("clock") if context.has("clock") else 0.0,
        )
        while link.now < clock - HALF_A_ROUND or (start and not holds(start, context.scope)):
            if pilot.closing or self.abandoned:
                record.activation_evidence = msg(
                    "its start ({context}) never came", context=start or context.get("clock")
                )
                return
            yield
        self.before = self._measure()
        if self.before == 0 and self.proof.when_idle and pilot.piloting > FIRST_PILOTING:
            self.proof, self.before = self.proof.when_idle, math.nan
            self._ask_for_streams()
        yield from self._inject()
        yield from self._prove_activation()
        if record.activated:
            end = (record.activated_at or 0) + context.number("for", math.inf) - 0.005
            while link.now < end and not (
                self.abandoned or (pilot.aborting if record.must_clear else pilot.closing)
            ):
                self._go_on()
                self._watch_it_hold()
                yield
        record.removed_at = link.now
        yield from self.mechanism.undo(self.injection)
        if record.activated and record.must_clear and not pilot.aborting:
            yield from self._prove_clearing()
        record.concluded = not pilot.aborting

    def _measure(self) -> float:
        return self.proof.measure(self.vehicle, self.given)

    def _tell(self, state: FaultState, evidence: str) -> None:
        record = self.record
        self.link.emit(FaultChanged(self.link.now, record.step, record.kind, state, evidence))

    def _shown(self, value: float) -> str:
        return (
            "unknown" if math.isnan(value) else f"{round(value, 2):z.4g} {self.proof.unit}".strip()
        )

    def _ask_for_streams(self) -> None:
        rates = self.link.rates
        set_rates(
            self.link, {name: max(USUAL_RATE, rates.get(name, 0)) for name in self.proof.streams}
        )

    def _inject(self) -> Task[None]:
        record = self.record
        record.params = self.mechanism.parameters(self.injection)
        record.how = self.mechanism.describe(self.injection)
        record.injected_at, self._mode = self.link.now, self.vehicle.mode
        record.activation_evidence = msg("the flight ended before its proof")
        self._tell(FaultState.INJECTED, record.how)
        yield from self.mechanism.inject(self.injection)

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
                self._go_on()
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
        what, waited = self.proof.what, link.now - (record.injected_at or 0)
        record.activation_evidence = (
            msg("{what} went from {was} to {is_}", what=what, was=own_word(was), is_=own_word(is_))
            if record.activated
            else msg(
                "{what} was {was} before the injection, and {is_} {waited:.0f} s after",
                what=what,
                was=own_word(was),
                is_=own_word(is_),
                waited=waited,
            )
        )
        if math.isnan(self.before) and math.isnan(now):
            record.activation_evidence += msg(". The vehicle may not have that part")
        self._tell(
            FaultState.ACTIVATED if record.activated else FaultState.UNPROVEN,
            record.activation_evidence,
        )

    def _prove_clearing(self) -> Task[None]:
        link, record = self.link, self.record
        deadline = link.now + PROOF_SECONDS
        at, now = yield from self._watch(False, lambda: link.now < deadline)
        record.cleared, record.cleared_at = at is not None, at
        what, value = self.proof.what, self._shown(now)
        record.clearing_evidence = (
            msg("{what} is back at {value}", what=what, value=own_word(value))
            if record.cleared
            else msg(
                "{what} is, {proof_seconds:g} s later, still {value}",
                what=what,
                proof_seconds=PROOF_SECONDS,
                value=own_word(value),
            )
        )
        self._tell(
            FaultState.CLEARED if record.cleared else FaultState.NOT_CLEARED,
            record.clearing_evidence,
        )

    def _go_on(self) -> None:
        """In each round in which it lasts."""
        self.mechanism.sustain(self.injection, self.link.now - (self.record.injected_at or 0))
        self._note_response()

    def _watch_it_hold(self) -> None:
        now = self.link.now
        if not (lapse := self._lapse()):
            self._held_at = now
        self._held_at = min(self._held_at, now)
        if lapse and now - self._held_at > LAPSE_SECONDS and not self.record.lapse:
            self.record.lapse = msg(
                "from {held_at:.1f} s, {lapse}", held_at=self._held_at, lapse=lapse
            )

    def _lapse(self) -> str:
        """How the fault fails to hold at present. Empty if it holds."""
        vehicle, active, step = self.vehicle, self.injection.active, self.record.step
        # One wind after another is a wind that turns, unless the first was to blow for a stated time.
        is_replaced = self.record.kind == "wind" and not self.record.must_clear
        if (name := next(active.overruled(step), "")) and not is_replaced:
            return msg("another fault set {name}", name=name)
        is_ramp = any(isinstance(effect, RampParameters) for effect in self.mechanism.effects)
        for name in (name for name, held in active.params.items() if step in held):
            wanted, value = active.combined(name), vehicle.params.values[name]
            if (
                not is_ramp
                and len(active.params[name]) == 2
                and not math.isclose(value, wanted, rel_tol=1e-4, abs_tol=1e-9)
            ):
                return msg(
                    "{name} was {value:g}, and not {wanted:g}",
                    name=name,
                    value=value,
                    wanted=wanted,
                )
        if not self.proof.lasts(vehicle) or math.isnan(now := self._measure()):
            return ""
        shows = self.proof.shows(self.before, now, self.given)
        return "" if shows else msg("{what} was {now}", what=self.proof.what, now=self._shown(now))

    def _note_response(self) -> None:
        link, response = self.link, self.record.response
        news = link.said_since(link.now - 0.01) if link.arrived("STATUSTEXT") else []
        if self.vehicle.mode != self._mode:
            self._mode = self.vehicle.mode
            news += (
                [msg("mode {mode}", mode=self._mode)]
                if self._mode != self.vehicle.asked_mode
                else []
            )
        lines = [msg("{now:.1f} s: {text}", now=link.now, text=text) for text in news]
        response += [line for line in lines if line not in response]
        del response[MAX_RESPONSES:]
