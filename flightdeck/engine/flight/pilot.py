"""Flies scripts: runs their steps in order, with timeouts, and notes what happened when."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from flightdeck.engine.errors import Cause, FlightAborted, Refused, StepAbandoned
from flightdeck.engine.events import Notice, StepEnded, StepStarted
from flightdeck.engine.faults.injection import ActiveFaults
from flightdeck.engine.flight.context import Context, LiveScope, StepDefinition, bad_argument
from flightdeck.engine.flight.parameters import ParameterAccount
from flightdeck.engine.flight.peers.programs import Programs
from flightdeck.engine.flight.piloting import FIRST_PILOTING
from flightdeck.engine.flight.wording import summary_of
from flightdeck.engine.judge.record import ACCEPTED, Call, FlightRecord, StepRecord
from flightdeck.engine.link.link import Task
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import Code, StepStatus
from flightdeck.engine.params.hardware import why_reserved
from flightdeck.engine.spec.expressions.evaluate import Scope, number, truth
from flightdeck.engine.spec.expressions.names import Input
from flightdeck.engine.spec.scenario.library import Library
from flightdeck.engine.spec.scenario.model import HANDOVER, Procedure, Step, StepSequence
from flightdeck.engine.vehicles.vehicle import Vehicle

_PROGRESS = {
    "goto": ("north", "east", "groundspeed"),
    "velocity": ("north_speed", "east_speed", "climb"),
    "yaw": ("yaw",),
    "mission": ("waypoint", "groundspeed"),
}
"""The signals that show how far a step has come."""


class _Deadline(NamedTuple):
    at: float
    stop: Callable[[], FlightAborted]
    despite_reboots: bool


class Pilot:
    """Runs the steps of a scenario and its procedures on one vehicle."""

    def __init__(
        self,
        vehicle: Vehicle,
        library: Library,
        record: FlightRecord,
        definitions: Mapping[str, StepDefinition],
        programs: Programs,
        piloting: int,
    ) -> None:
        self.vehicle, self.link = vehicle, vehicle.link
        self.library, self.record, self.definitions = library, record, definitions
        self.programs, self.piloting = programs, piloting
        self.slowness = 1.0
        """Stretches the timeouts of a procedure's steps, for an aircraft that is set to move slowly."""
        self.account = ParameterAccount(vehicle)
        self.fleet: Mapping[str, Pilot] = {}
        self.patient = True
        self.background: list[Task[None]] = []
        self.faults = ActiveFaults(compose=piloting > FIRST_PILOTING)
        self.before_a_step: Callable[[str], None] = lambda step_id: None
        """May raise, so that the step is not begun."""
        self.closing = False
        self.aborting = False
        self._deadlines: list[_Deadline] = []
        self._flying: list[Context] = []
        self._interlude: Task[None] | None = None
        self._thrown: FlightAborted | None = None
        """What last came from outside the step under way, and so ends even an optional one."""
        self._time_out = 0.0
        """Seconds of interludes, which no deadline counts."""

    def stand_by(self, interlude: Task[None]) -> None:
        """Steps and faults stand still until this is over. It replaces one that is under way."""
        if self._interlude:
            self._interlude.close()
        self._interlude = self._apart(interlude)

    def _apart(self, interlude: Task[None]) -> Task[None]:
        held, self._deadlines, began = self._deadlines, [], self.link.now
        try:
            yield from interlude
        finally:
            self._deadlines, self._time_out = held, self._time_out + self.link.now - began

    def advance(self, main: Task[None], interruption: FlightAborted | None = None) -> None:
        """One tick. Raises StopIteration when `main` is over."""
        if self._interlude:
            try:
                self._resume(self._interlude, interruption)
            except StopIteration:
                interruption = None
            except FlightAborted as stop:
                interruption = stop
            else:
                return
            self._interlude = None
        for task in list(self.background):
            try:
                next(task)
            except StopIteration:
                self.background.remove(task)
            except FlightAborted as stop:
                self.background.remove(task)
                interruption = interruption or stop
        self._resume(main, interruption)

    def _resume(self, task: Task[None], interruption: FlightAborted | None) -> None:
        overdue = [
            deadline
            for deadline in self._deadlines
            if self._clock(deadline.despite_reboots) > deadline.at
        ]
        if ending := interruption or (overdue[0].stop() if overdue else None):
            # So that tidying up on the way out is not cut short by the same deadline.
            self._deadlines[:] = [
                deadline for deadline in self._deadlines if deadline not in overdue
            ]
            self._thrown = ending
            task.throw(ending)
        else:
            next(task)

    def _clock(self, despite_reboots: bool) -> float:
        return self.link.now - (0 if despite_reboots else self._time_out)

    @contextmanager
    def deadline(
        self, seconds: float, stop: Callable[[], FlightAborted], *, despite_reboots: bool = False
    ) -> Iterator[None]:
        entry = _Deadline(self._clock(despite_reboots) + seconds, stop, despite_reboots)
        self._deadlines.append(entry)
        try:
            yield
        finally:
            if entry in self._deadlines:
                self._deadlines.remove(entry)

    def procedure(self, name: str) -> Procedure:
        vehicle = self.vehicle
        if found := self.library.pick(
            name, vehicle.autopilot.name, vehicle.kind.name, vehicle.capabilities
        ):
            return found
        raise FlightAborted(
            Cause.UNMET,
            Code.NO_PROCEDURE,
            msg("no procedure for '{name}' fits {vehicle}", name=name, vehicle=vehicle),
        )

    def fly_script(
        self, script: StepSequence, inputs: Mapping[str, Input], prefix: str = ""
    ) -> Task[None]:
        return self._fly_steps(script.steps, LiveScope(inputs, self, prefix), prefix)

    def _fly_steps(self, steps: Sequence[Step], scope: LiveScope, prefix: str) -> Task[None]:
        last = max((index for index, step in enumerate(steps) if step.kind == HANDOVER), default=0)
        if last:
            yield from self._fly_until(steps[last], steps[:last], scope, prefix)
        for step in steps[last:]:
            yield from self.fly_step(step, scope, prefix)

    def _fly_until(
        self, handover: Step, steps: Sequence[Step], scope: LiveScope, prefix: str
    ) -> Task[None]:
        moment = number(handover.arguments["clock"], scope)
        cut = StepAbandoned(prefix + handover.id, msg("handed over at {moment:g} s", moment=moment))
        try:
            with self.deadline(moment - self.link.now, lambda: cut, despite_reboots=True):
                yield from self._fly_steps(steps, scope, prefix)
        except StepAbandoned as stop:
            if stop is not cut:
                raise
        for record in filter(None, (self.record.step(prefix + step.id) for step in steps)):
            if record.status == StepStatus.NOT_REACHED:
                record.status, record.detail = StepStatus.SKIPPED, cut.reason

    def fly_procedure(
        self, procedure: Procedure, given: Mapping[str, Input], step_id: str
    ) -> Task[None]:
        inputs = {name: given.get(name, default) for name, default in procedure.inputs.items()}
        self.record.calls.append(Call(step_id, procedure.id, inputs))
        params, overrides = self.vehicle.params, procedure.params_for(self.vehicle.autopilot.name)
        wanted = {override.name: number(override.value, Scope(inputs)) for override in overrides}
        wanted = {name: value for name, value in wanted.items() if not why_reserved(name)}
        yield from self.account.require(wanted)
        before = {name: params.values[name] for name in params.native(wanted)}
        try:
            yield from params.write(wanted)
            yield from self.fly_script(procedure, inputs, f"{step_id}/")
        except FlightAborted:
            yield from self._restore(before)
            raise
        yield from self._restore(before)

    def _restore(self, values: Mapping[str, float]) -> Task[None]:
        yield from self.vehicle.params.write(values)
        if values:
            listed = ", ".join(f"{name}={value:g}" for name, value in values.items())
            self.link.emit(Notice(self.link.now, msg("restored {listed}", listed=listed)))

    def fly_step(self, step: Step, scope: LiveScope, prefix: str = "") -> Task[None]:
        link = self.link
        self.before_a_step(prefix + step.id)
        record = self._record_of(prefix + step.id, step, scope)
        context = Context(self, step, self.definitions[step.kind].kind, scope, record)
        if not (yield from self._is_due(context)):
            record.status, record.detail = (
                StepStatus.SKIPPED,
                msg("{when} is false", when=step.when),
            )
            link.emit(StepEnded(link.now, record.id, record.status, record.detail))
            return
        record.start, record.status = link.now, StepStatus.RUNNING
        context.scope = LiveScope(scope.inputs, self, prefix)
        link.emit(StepStarted(link.now, record.id, record.summary))
        self._flying.append(context)
        try:
            yield from self._fly_in_time(context)
        except StepAbandoned as abandon:
            record.status, record.detail = StepStatus.ABANDONED, abandon.reason
            record.answer = ACCEPTED
            if abandon.step != record.id:
                raise
        except FlightAborted as stop:
            record.detail = stop.reason
            record.answer = stop.answer if isinstance(stop, Refused) else ""
            is_own = stop is not self._thrown and stop.cause in (Cause.STEP, Cause.NOT_READY)
            if step.optional and is_own:
                record.status = StepStatus.ABANDONED
                return
            record.status = StepStatus.REFUSED if isinstance(stop, Refused) else StepStatus.FAILED
            if not stop.names_its_step:
                stop.reason, stop.names_its_step = (
                    msg("{id}: {reason}", id=record.id, reason=stop.reason),
                    True,
                )
            raise
        else:
            record.status, record.answer = StepStatus.DONE, record.answer or ACCEPTED
        finally:
            self._flying.remove(context)
            record.end = link.now
            if record.status == StepStatus.RUNNING:
                record.status = StepStatus.INTERRUPTED
            link.emit(StepEnded(link.now, record.id, record.status, record.detail))

    def _is_due(self, context: Context) -> Task[bool]:
        """Waits for the step's `at`, and then says whether its `when` holds."""
        step, id_, armed_at = context.step, context.record.id, self.vehicle.armed_at
        if step.at:
            if armed_at is None:
                raise bad_argument(
                    msg("{id}: `at` counts from arming, and the vehicle has not armed", id=id_)
                )
            yield from self.link.sleep(armed_at + context.evaluate(step.at) - self.link.now)
        wanted = truth(step.when, context.scope).holds if step.when else 1
        if math.isnan(wanted):
            raise bad_argument(msg("{id}: its `when` ({when}) is unknown", id=id_, when=step.when))
        return bool(wanted)

    def _fly_in_time(self, context: Context) -> Task[None]:
        step, record = context.step, context.record
        definition = self.definitions[step.kind]
        if step.timeout:
            seconds = context.evaluate(step.timeout)
        else:
            seconds = definition.kind.timeout + definition.allowance(context)
        seconds *= self.slowness
        patience = context.evaluate(step.abandon_after) if step.abandon_after else math.inf
        if step.abandon_after and not step.timeout:
            seconds = math.inf
        with (
            self.deadline(seconds, lambda: self._timed_out(record, seconds)),
            self.deadline(
                patience,
                lambda: StepAbandoned(record.id, msg("after {patience:g} s", patience=patience)),
            ),
        ):
            if step.refused is None:
                yield from definition.fly(context)
            else:
                yield from self._denied(definition, context)

    def _record_of(self, id_: str, step: Step, scope: Scope) -> StepRecord:
        steps = self.record.steps
        if not (record := self.record.step(id_)):
            summary = summary_of(step, self.definitions[step.kind].kind, scope.inputs)
            record = StepRecord(id_, step.kind, summary)
            begun = [
                index
                for index, other in enumerate(steps, 1)
                if other.status != StepStatus.NOT_REACHED
            ]
            steps.insert(max(begun, default=0), record)
        return record

    def _timed_out(self, record: StepRecord, seconds: float) -> FlightAborted:
        inner, vehicle = self._flying[-1], self.vehicle
        named = {name for expression in inner.step.expressions() for name in expression.signals}
        named = named.union(_PROGRESS.get(inner.step.kind, ())) - {"mode", "armed"}
        state = [vehicle.mode, "armed" if vehicle.armed else "disarmed"]
        state += [f"{name} {inner.scope.value(name):.4g}" for name in sorted({"alt", *named})]
        doing = "" if inner.record is record else msg(" in {id}", id=inner.record.id)
        until = inner.step.arguments.get("until")
        steady = inner.step.arguments.get("steady")
        never = (
            msg("never stayed true for {steady} s", steady=steady)
            if steady
            else msg("never became true")
        )
        what = (
            msg("{until} {never}", until=until, never=never)
            if until
            else msg("{summary} did not finish", summary=inner.record.summary)
        )
        reason = msg(
            "{id} timed out after {seconds:g} s{doing}: {what} (at the end: {state}){advice}",
            id=record.id,
            seconds=seconds,
            doing=doing,
            what=what,
            state=", ".join(state),
            advice=next(
                filter(None, (program.port_advice for program in self.record.programs)), ""
            ),
        )
        timeout = FlightAborted(Cause.STEP, Code.STEP_TIMEOUT, reason)
        timeout.names_its_step = True
        return timeout

    def _denied(self, definition: StepDefinition, context: Context) -> Task[None]:
        vehicle, wanted = self.vehicle, str(context.step.refused)
        was_patient, self.patient = self.patient, False
        before = (vehicle.mode, vehicle.armed)
        try:
            yield from definition.fly(context)
        except Refused as refusal:
            if wanted.casefold() not in refusal.reason.casefold():
                raise FlightAborted(
                    Cause.STEP,
                    Code.WRONG_REFUSAL,
                    msg("expected '{wanted}', but {reason}", wanted=wanted, reason=refusal.reason),
                ) from None
            context.record.detail, context.record.answer = refusal.reason, refusal.answer
        else:
            raise FlightAborted(
                Cause.STEP,
                Code.NOT_REFUSED,
                msg("it was accepted, but should be refused with '{wanted}'", wanted=wanted),
            )
        finally:
            self.patient = was_patient
        yield from self.link.sleep(1.0)
        # A procedure may change mode on its way to the refusal.
        is_procedure = bool(definition.kind.role) or definition.kind.name == "do"
        if vehicle.armed != before[1] or (vehicle.mode != before[0] and not is_procedure):
            now = (
                msg("armed in {mode}", mode=vehicle.mode)
                if vehicle.armed
                else msg("disarmed in {mode}", mode=vehicle.mode)
            )
            raise FlightAborted(
                Cause.STEP,
                Code.STATE_CHANGED,
                msg("it was refused, yet the vehicle is now {now}", now=now),
            )
