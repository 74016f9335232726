"""Makes a finding small, saves it as a scenario that tells the builds apart, and names its commit."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from enum import IntEnum
from functools import cache
from itertools import starmap
from pathlib import Path
from typing import Any

from attrs import evolve

from flightdeck.engine.compare.behaviour import failures
from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence.result import Result
from flightdeck.engine.execution.executor import Watcher
from flightdeck.engine.exploration.examining import SEEDS, Examiner, both_flew
from flightdeck.engine.exploration.judging.differences import (
    Contrast,
    any_contrasts,
    clear_contrasts,
)
from flightdeck.engine.exploration.judging.shrinking import shrunk
from flightdeck.engine.exploration.record import Discovery
from flightdeck.engine.exploration.rules.rules import all_rules
from flightdeck.engine.exploration.trial import Trial
from flightdeck.engine.files import write_atomically
from flightdeck.engine.firmware.git import Commit, Repo
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.judge.record import ACCEPTED
from flightdeck.engine.messages import join, msg, own_word
from flightdeck.engine.outcomes import CheckOutcome
from flightdeck.engine.spec.scenario.reader import read_scenario
from flightdeck.engine.studies.bisection import Bisection
from flightdeck.engine.studies.probing import Prober
from flightdeck.engine.studies.symptoms import CommitSide, Symptom, SymptomKind, Triage

ATTEMPTS = 3
"""At a criterion, each of which costs two flights."""
SAVING_FLIGHTS = 2 + 2 * ATTEMPTS
GROWING_SECONDS = 10


class _OutOfFlightsError(Exception):
    """The budget ends while a finding is being shrunk."""


class _Plainness(IntEnum):
    """How plainly two flights differ."""

    SOMEHOW = 0
    BY_A_CRITERION = 1
    CLEARLY = 2


def _plainness(contrast: Contrast) -> _Plainness:
    if contrast.size >= 1:
        return _Plainness.CLEARLY
    return _Plainness.BY_A_CRITERION if contrast.demand else _Plainness.SOMEHOW


class Refiner:
    """Works on one finding."""

    def __init__(self, examiner: Examiner, finding: Discovery) -> None:
        self.examiner, self.finding = examiner, finding
        self.session, self.builds = examiner.session, examiner.builds
        self._plainness = _Plainness.CLEARLY if finding.clear else _Plainness.SOMEHOW

    def shrink(self) -> None:
        finding, whole = self.finding, self.finding.trial
        if whole.rule and not all_rules()[whole.rule].shrinks:  # without a step it promises nothing
            finding.shrunk = True
            return
        with suppress(_OutOfFlightsError):
            # A slight difference may have had no time to grow.
            longer = evolve(whole, steps=[*whole.steps, {"hold": GROWING_SECONDS}])
            if not finding.clear and self._shows(longer):
                finding.trial = longer
            for smaller in shrunk(finding.trial, self._shows):
                finding.trial = smaller
                self.session.tidy()
            finding.shrunk = True
        # Shrinking looked at one seed, and may have ended at a difference that is only noise.
        may_be_noise = finding.compared and not self._is_exact and finding.trial != whole
        if may_be_noise and not self.examiner.across_seeds(self.examiner.pair(finding.trial)):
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
        self.session.working(
            msg("shrinking a finding of {count} steps", count=len(finding.trial.steps))
        )
        try:
            if not finding.compared:
                (flight,) = self.session.fly_trials([(trial, self.builds.bad, 0)])
                return bool(flight.trouble and flight.trouble.kind == finding.kind)
            pair = self.examiner.pair(trial)
        except InputError:  # such as a jump to an item that has gone
            return False
        if not both_flew(pair):
            return False
        if not self._is_exact:
            contrasts = clear_contrasts([pair], self.builds.wording)
            return any(contrast.topic == finding.kind for contrast in contrasts)
        # It may become plainer as the trial shrinks, but never fainter.
        plainness = max(map(_plainness, any_contrasts(pair, self.builds.wording)), default=None)
        if plainness is None or plainness < self._plainness:
            return False
        self._plainness, finding.clear = plainness, plainness == _Plainness.CLEARLY
        return True

    def save(self) -> None:
        finding = self.finding
        if finding.compared:
            self._save_compared()
            return
        (run,) = self._write_and_fly(finding.trial, {}, [self.builds.bad])
        (finding.runs, finding.criterion) = [run.run_id], "" if run.passed else run.code or ""

    def _save_compared(self) -> None:
        finding, sides = self.finding, [self.builds.good, self.builds.bad]
        good, bad = pair = self.examiner.pair(finding.trial)
        found = [] if self._is_exact else clear_contrasts([pair], self.builds.wording)
        found = found or any_contrasts(pair, self.builds.wording)
        # What is not refused need not be optional, and what does not happen need not be allowed.
        steps = [dict(step) for step in finding.trial.steps]
        for step, on_good, on_bad in zip(steps, good.steps, bad.steps, strict=True):
            if on_good.answer == on_bad.answer == ACCEPTED:
                step.pop("optional", None)
        trial = evolve(finding.trial, steps=steps)
        allowed = {
            "allow": [
                check.id for check in good.run.checks if check.outcome == CheckOutcome.ALLOWED
            ]
        }
        finding.criterion, lead = "", found[:1]
        finding.kind = found[0].topic if found else finding.kind
        if good.run.passed:
            for contrast in candidates(found):
                finding.summary = join(
                    " ", dict.fromkeys(told.sentence for told in (*lead, contrast))
                )
                demanding, keys = demanding_it(trial, contrast)
                runs = self._write_and_fly(demanding, allowed | keys, sides)
                if runs[0].passed and not runs[1].passed:
                    finding.criterion = runs[1].reason
                    break
            else:
                finding.summary = lead[0].sentence if lead else finding.summary
                runs = self._write_and_fly(finding.trial, {}, sides)
        finding.runs, name = [run.run_id for run in runs], Path(finding.scenario).stem
        kind, what = SymptomKind.DIGEST, msg("the flight")
        if finding.criterion:
            kind, what = SymptomKind.FAIL, failures(runs[1])[0]
        finding.symptom = Symptom(name, kind, what, Triage.INTERMITTENT, 0, finding.summary)

    def _write_and_fly(
        self, trial: Trial, keys: dict[str, Any], sides: Sequence[str]
    ) -> list[Result]:
        path = Path(self.finding.scenario)
        write_atomically(path, trial.text(intent=self.finding.summary, **keys))
        scenario = read_scenario(path, vocabulary())
        return self.session.fly_plans([self.session.plan(scenario, side, 0) for side in sides])

    def bisect(self) -> None:
        finding, session = self.finding, self.session
        subject = session.record.subject
        if not (subject.repo and finding.symptom):
            return
        repo, scenario = (
            Repo(Path(subject.repo)),
            read_scenario(Path(finding.scenario), vocabulary()),
        )
        build, quiet = (
            cache(self.builds.build),
            evolve(session.batch, resume=True, watcher=Watcher()),
        )

        @cache
        def run_on(commit: str, seed: int) -> Result:
            plan = session.plan(scenario, str(build(commit).required(msg("the commit"))), seed)
            (run,) = session.fly([plan], quiet)
            if run.run_id in finding.runs:  # it was flown and counted when the finding was saved
                session.record.flights -= 1
            return run

        def tell(commit: Commit, side: CommitSide, why: str, left: int) -> None:
            session.say(
                msg(
                    "{short} is {side}: {why}. {left} left",
                    short=commit.short,
                    side=own_word(side),
                    why=why,
                    left=left,
                )
            )

        ends = subject.good, subject.bad
        prober = Prober(finding.symptom, ends, build, lambda wanted: list(starmap(run_on, wanted)))
        with session.off_the_clock():
            bisection = Bisection(repo, self.builds.builder(), prober.side, tell)
            finding.bisection = culprit = bisection.culprit(*map(repo.commit, ends))
            culprit.blames.append(prober.blame(culprit))
        finding.culprit = culprit.commit if culprit.verified else None


def candidates(found: Sequence[Contrast]) -> list[Contrast]:
    """The plainest of each topic. The last flights are kept for the scenario without a criterion."""
    firsts = {
        contrast.topic: contrast for contrast in reversed(found) if contrast.demand is not None
    }
    return [contrast for contrast in found if firsts.get(contrast.topic) is contrast][
        : ATTEMPTS - 1
    ]


def demanding_it(trial: Trial, difference: Contrast) -> tuple[Trial, dict[str, Any]]:
    """The trial and the keys of its file that require what the good build did."""
    demand = {key: [v] if key == "expect" else v for key, v in (difference.demand or {}).items()}
    if difference.step is None:
        return trial, demand
    steps = [dict(step) for step in trial.steps]
    if "expect" not in demand:
        steps[difference.step].pop("optional", None)
    steps[difference.step] |= demand
    return evolve(trial, steps=steps), {}
