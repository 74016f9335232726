"""An exploration whose two sides are one build with two sets of parameters."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from attrs import evolve

from flightdeck.engine.errors import InputError
from flightdeck.engine.execution.batch import Batch
from flightdeck.engine.exploration.judging.differences import (
    Contrast,
    Pair,
    Wording,
    between_values,
    clear_contrasts,
)
from flightdeck.engine.exploration.judging.flown import TrialFlight
from flightdeck.engine.exploration.parameters.provocations import provocations
from flightdeck.engine.exploration.record import Discovery, Exploration, Subject
from flightdeck.engine.exploration.refining import candidates, demanding_it
from flightdeck.engine.exploration.report import full_report
from flightdeck.engine.exploration.session import ExplorationSession, Side
from flightdeck.engine.exploration.trial import Trial
from flightdeck.engine.files import write_atomically
from flightdeck.engine.flight.run_plan import RunPlan, varied
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.judge.account.entry import COLLISION
from flightdeck.engine.judge.checks import CHECKS
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import Verdict
from flightdeck.engine.params.report import Origin, ParamOutcome
from flightdeck.engine.spec.scenario.reader import read_scenario
from flightdeck.engine.studies.comparison.parameters import ParamChange, with_defaults_known
from flightdeck.engine.studies.record import Budget, StudyOutcome
from flightdeck.engine.studies.report import write_report

SAVING_FLIGHTS = 6
_ONE_BUILD = Wording([], [])
_SETTLING = {"hold": 3}
"""So that both sides have shown their first mode and state, however soon each was ready."""


class ParameterExplorer:
    """`plan` has the new parameters. Each change is put back alone, so that a difference can only be its doing."""

    def __init__(
        self,
        plan: RunPlan,
        changes: Sequence[ParamChange],
        budget: Budget,
        batch: Batch,
        files: Sequence[str] = (),
    ) -> None:
        if not plan.kind.flies or plan.fleet:
            raise InputError(
                msg("parameters are explored on one copter or plane at a time"),
                msg("Use `gate` or `sweep` for others."),
            )
        self.plan, self.changes = plan, changes
        subject = Subject(
            good=plan.firmware.name,
            bad=plan.firmware.name,
            model=plan.model.name,
            binaries=[plan.firmware.hash or ""],
            params={name: [old, new] for name, old, new in changes},
            files=list(files),
        )
        self.record = Exploration(
            id=f"parameters-{subject.hash[:6]}", subject=subject, budget=budget
        )
        self.session = ExplorationSession(self.record, plan.settings, batch)
        self._flown: dict[str, TrialFlight] = {}

    def explore(self, only: Collection[str] | None = None) -> Exploration:
        """`only` names the changes to show, if not all."""
        record, session = self.record, self.session
        with session.exploring():
            known = with_defaults_known(self.changes, self.plan, session.batch)
            real = [change for change in known if change.old != change.new]
            for change in (one for one in real if only is None or one.name in only):
                session.working(msg("looking for the effect of {name}", name=change.name))
                if finding := self._show(change, real):
                    record.findings.append(finding)
                    session.say(finding.summary)
                else:
                    record.unshown.append(change.name)
                session.settle()
            record.findings.sort(key=lambda finding: finding.rank)
            unsettled = StudyOutcome.INCONCLUSIVE if real else StudyOutcome.NO_DIFFERENCE
            record.outcome = StudyOutcome.FOUND if record.findings else unsettled
            session.settle()
        write_report(
            full_report(record, session.settings.runs_dir), record, session.settings.runs_dir
        )
        return record

    def _show(self, change: ParamChange, changes: Sequence[ParamChange]) -> Discovery | None:
        """The first clear difference. Both sides name the parameter, so that they start alike."""
        if change.old is None or change.new is None:
            return None
        old = {change.name: change.old}
        for trial in self._attempts(change, changes):
            if self.session.left < 2 + SAVING_FLIGHTS:
                break
            pair = Pair(*self._fly([evolve(trial, params=trial.params | old), trial]))
            if not all(
                flight.run.repeats and flight.run.verdict != Verdict.SKIPPED for flight in pair
            ):
                continue
            if found := clear_contrasts([pair], _ONE_BUILD):
                return self._saved(change, trial, old, found)
        return None

    def _attempts(self, change: ParamChange, changes: Sequence[ParamChange]) -> Iterator[Trial]:
        """Among the other old values, and then among the new ones, as one change may hide another."""
        assert change.new is not None
        plan, autopilot = self.plan, self.plan.firmware.autopilot.name
        others = {name: old for name, old, _ in changes if name != change.name and old is not None}
        own = {
            entry.name: entry.value
            for entry in plan.boot_params()
            if entry.origin == Origin.NAMED
            and entry.outcome != ParamOutcome.LEFT_OUT
            and entry.value is not None
        }
        files = [
            str(Path(file.path).absolute())
            for file in (*plan.scenario.param_files, *plan.param_files)
        ]
        model = str(plan.model.aircraft.path.absolute()) if plan.model.aircraft else plan.model.name
        allowed = [check for check in CHECKS if check not in (COLLISION, "internal_error")]
        for steps in provocations(
            plan.renames.names(change.name), autopilot, "plane" if plan.kind.winged else "copter"
        ):
            for around in (others, {}) if others else ({},):
                yield Trial(
                    plan.kind.name,
                    model,
                    [_SETTLING, *steps],
                    dict(sorted((own | around | {change.name: change.new}).items())),
                    autopilot=autopilot,
                    allow=allowed,
                    param_files=files,
                )

    def _fly(self, trials: Sequence[Trial]) -> list[TrialFlight]:
        """One that has been flown is not flown again."""
        wanted = {trial.text(): trial for trial in trials if trial.text() not in self._flown}
        flights = self.session.fly_trials(
            [(trial, Side(self.plan.firmware.name), 0) for trial in wanted.values()]
        )
        self._flown |= zip(wanted, flights, strict=True)
        return [self._flown[trial.text()] for trial in trials]

    def _saved(
        self, change: ParamChange, trial: Trial, old: Mapping[str, float], found: Sequence[Contrast]
    ) -> Discovery:
        """Its scenario fails as it is, and passes with the old value, if a criterion can tell the two apart."""
        session, lead = self.session, found[0]
        path = session.folder / f"{change.name}.yaml"
        finding = Discovery(
            scenario=str(path),
            vehicle=self.plan.kind.name,
            kind=lead.topic,
            summary=msg("{change}: {sentence}", change=change.told, sentence=between_values(lead)),
            trial=trial,
            found_at=self.record.flights,
            compared=True,
            shrunk=True,
            parameter=change.name,
        )
        for contrast in (*candidates(found), None):
            demanding, keys = demanding_it(trial, contrast) if contrast else (trial, {})
            if contrast and contrast.topic == "crash":
                keys["allow"] = [check for check in trial.allow if check != "crash"]
            write_atomically(path, demanding.text(intent=finding.summary, **keys))
            plan = session.plan(read_scenario(path, vocabulary()), self.plan.firmware.name, 0)
            before, after = session.fly_plans([varied(plan, 0, params=old), plan])
            finding.runs = [before.run_id, after.run_id]
            if before.passed and not after.passed:
                finding.criterion = after.reason
                break
        return finding
