"""Makes a finding small, saves it as a scenario that tells the builds apart, and names its commit."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from attrs import evolve

from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence.result import Result
from flightdeck.engine.execution.executor import Watcher
from flightdeck.engine.files import write_atomically
from flightdeck.engine.firmware.git import Repo
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.investigation import record as investigations
from flightdeck.engine.investigation.bisection.bisect import Bisection
from flightdeck.engine.investigation.cases import Scenarios
from flightdeck.engine.investigation.detection.oracle import failures
from flightdeck.engine.investigation.exploration.examining import SEEDS, Examiner
from flightdeck.engine.investigation.exploration.judging.differences import (
    Difference,
    beyond_rounding,
    differences,
)
from flightdeck.engine.investigation.exploration.judging.shrinking import shrunk
from flightdeck.engine.investigation.exploration.record import Finding
from flightdeck.engine.investigation.exploration.trial import Trial
from flightdeck.engine.investigation.record import Investigation, Request, Symptom
from flightdeck.engine.investigation.runner import Runner
from flightdeck.engine.outcomes import CheckOutcome
from flightdeck.engine.spec.scenario.reader import read_scenario

ATTEMPTS = 3
"""At a criterion, each of which costs two flights."""
SAVING_FLIGHTS = 2 + 2 * ATTEMPTS
GROWING_SECONDS = 10


class _OutOfFlightsError(Exception):
    """The budget ends while a finding is being shrunk."""


class Refiner:
    """Works on one finding."""

    def __init__(self, examiner: Examiner, finding: Finding) -> None:
        self.examiner, self.finding = examiner, finding
        self.session, self.builds = examiner.session, examiner.builds
        self._plainness = 2 * finding.clear
        """2 for a clear difference, 1 for one that a criterion can state, and 0 for any."""

    def shrink(self) -> None:
        finding, whole = self.finding, self.finding.trial
        with suppress(_OutOfFlightsError):
            # A slight difference may have had no time to grow.
            longer = evolve(whole, steps=[*whole.steps, {"hold": GROWING_SECONDS}])
            if not finding.clear and self._shows(longer):
                finding.trial = longer
            for smaller in shrunk(finding.trial, self._shows):
                finding.trial = smaller
                self.session.tidy()
            finding.shrunk = True
        if finding.compared and not self._is_exact and finding.trial != whole:
            # Shrinking looked at one seed, and may have ended at a difference that is only noise.
            first = self.examiner.differences(finding.trial)
            if not self.examiner.across_seeds(finding.trial, beyond_rounding(first)):
                finding.trial = whole
        if finding.shrunk and self.session.left >= 1:
            finding.functions = self.examiner.search.functions_run_by(finding.trial) or []

    @property
    def _is_exact(self) -> bool:
        return self.examiner.progress.exact.get(self.finding.trial.model, False)

    def _shows(self, trial: Trial) -> bool:
        finding = self.finding
        reconfirming = 2 * SEEDS if finding.compared and not self._is_exact else 0
        if self.session.left < 2 + reconfirming:
            raise _OutOfFlightsError
        self.session.working(f"shrinking a finding of {len(finding.trial.steps)} steps")
        try:
            if not finding.compared:
                (flight,) = self.session.fly([(trial, self.builds.bad, 0)])
                return bool(flight.trouble and flight.trouble.kind == finding.kind)
            found = self.examiner.differences(trial)
        except InputError:  # such as a jump to an item that has gone
            return False
        if self._is_exact:
            # It may become plainer as the trial shrinks, but never fainter.
            plainness = max((2 if e.size >= 1 else int(bool(e.demand)) for e in found), default=-1)
            if shows := plainness >= self._plainness:
                self._plainness, finding.clear = plainness, plainness == 2
            return shows
        return any(each.topic == finding.kind for each in beyond_rounding(found))

    def save(self) -> None:
        finding = self.finding
        if finding.compared:
            self._save_compared()
            return
        (run,) = self._write_and_fly(finding.trial, {}, [self.builds.bad])
        (finding.runs, finding.criterion) = [run.run_id], "" if run.passed else run.code or ""

    def _save_compared(self) -> None:
        finding, sides = self.finding, [self.builds.good, self.builds.bad]
        good, bad = self.examiner.pair(finding.trial)
        found = differences(good, bad, self.builds.wording)
        found = (found if self._is_exact else beyond_rounding(found)) or found
        # What is not refused need not be optional, and what does not happen need not be allowed.
        steps = [
            {key: v for key, v in step.items() if key != "optional" or {a, b} != {"accepted"}}
            for step, a, b in zip(finding.trial.steps, good.answers, bad.answers, strict=True)
        ]
        trial = evolve(finding.trial, steps=steps)
        allowed = {"allow": [e.id for e in good.run.checks if e.outcome == CheckOutcome.ALLOWED]}
        finding.criterion, lead = "", found[:1]
        finding.kind = found[0].topic if found else finding.kind
        for each in _candidates(found) if good.run.passed else ():
            finding.summary = " ".join(dict.fromkeys(e.sentence for e in (*lead, each)))
            demanding, keys = _demanding(trial, each)
            runs = self._write_and_fly(demanding, allowed | keys, sides)
            if runs[0].passed and not runs[1].passed:
                finding.criterion = runs[1].reason
                break
        else:
            finding.summary = lead[0].sentence if lead else finding.summary
            runs = self._write_and_fly(finding.trial, {}, sides)
        finding.runs, name = [each.run_id for each in runs], Path(finding.scenario).stem
        kind, what = (
            ("fail", failures(runs[1])[0]) if finding.criterion else ("digest", "the flight")
        )
        finding.symptom = Symptom(name, kind, what, "intermittent", 0, finding.summary)

    def _write_and_fly(
        self, trial: Trial, keys: dict[str, Any], sides: Sequence[str]
    ) -> list[Result]:
        path = Path(self.finding.scenario)
        write_atomically(path, trial.text(intent=self.finding.summary, **keys))
        scenario = read_scenario(path, vocabulary())
        return self.session.fly_plans([self.session.plan(scenario, each, 0) for each in sides])

    def bisect(self) -> None:
        finding, session = self.finding, self.session
        subject = session.record.subject
        if not (subject.repo and finding.symptom):
            return
        repo = Repo(Path(subject.repo))
        ends = repo.commit(subject.good), repo.commit(subject.bad)
        request = Request(
            subject.repo, subject.good, subject.bad, [finding.scenario], finding.vehicle
        )
        record = Investigation(investigations.SCHEMA, "", request, *ends, 0)
        suite = Scenarios(request, [finding.vehicle], session.settings)
        batch = evolve(session.batch, resume=True, watcher=_Quiet(session.batch.watcher))
        runner = Runner(record, suite, session.settings, batch)
        runner.kept = False
        with session.off_the_clock():
            Bisection(runner, finding.symptom).run()
        session.record.flights += len(record.runs.keys() - set(finding.runs))
        finding.bisection = record.culprits[0]
        finding.culprit = finding.bisection.commit if finding.bisection.verified else None


class _Quiet(Watcher):
    """Passes on builds and probes, but not each flight."""

    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher

    def remark(self, text: str) -> None:
        self._watcher.remark(text)

    def working(self, text: str) -> None:
        self._watcher.working(text)


def _candidates(found: Sequence[Difference]) -> list[Difference]:
    """The plainest of each topic. The last flights are kept for the scenario without a criterion."""
    firsts = {each.topic: each for each in reversed(found) if each.demand is not None}
    return [each for each in found if firsts.get(each.topic) is each][: ATTEMPTS - 1]


def _demanding(trial: Trial, difference: Difference) -> tuple[Trial, dict[str, Any]]:
    """The trial and the keys of its file that require what the good build did."""
    demand = {key: [v] if key == "expect" else v for key, v in (difference.demand or {}).items()}
    if difference.step is None:
        return trial, demand
    steps = [dict(each) for each in trial.steps]
    if "expect" not in demand:
        steps[difference.step].pop("optional", None)
    steps[difference.step] |= demand
    return evolve(trial, steps=steps), {}
