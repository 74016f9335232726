"""Names a finding's commit, makes it small, and saves it as a scenario that tells the sides apart."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from enum import IntEnum
from pathlib import Path
from typing import Any

from attrs import evolve

from flightdeck.engine.compare.behaviour import failures
from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence.result import Result
from flightdeck.engine.exploration.blaming import culprit_of
from flightdeck.engine.exploration.examining import SEEDS, Examiner
from flightdeck.engine.exploration.judging.differences import (
    Contrast,
    Pair,
    any_contrasts,
    clear_contrasts,
)
from flightdeck.engine.exploration.judging.flown import TrialFlight
from flightdeck.engine.exploration.judging.shrinking import shrunk
from flightdeck.engine.exploration.record import Discovery
from flightdeck.engine.exploration.rules.rules import all_rules
from flightdeck.engine.exploration.search import Traced
from flightdeck.engine.exploration.session import Side
from flightdeck.engine.exploration.trial import Trial
from flightdeck.engine.files import write_atomically
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.judge.record import ACCEPTED
from flightdeck.engine.messages import join, msg
from flightdeck.engine.outcomes import CheckOutcome
from flightdeck.engine.spec.scenario.reader import read_scenario
from flightdeck.engine.studies.symptoms import Blame, Symptom, SymptomKind, Triage

ATTEMPTS = 3
"""At a criterion, each of which costs two flights."""
SAVING_FLIGHTS = 6 + 2 * ATTEMPTS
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
    """Works on one finding. Once that has its commit, it is flown on that commit and its parent."""

    def __init__(self, examiner: Examiner, finding: Discovery) -> None:
        self.examiner, self.finding, self.search = examiner, finding, examiner.search
        self.session, self.builds = examiner.session, examiner.search.builds
        self._plainness = _Plainness.SOMEHOW

    @property
    def _ends(self) -> tuple[str, str]:
        return self.finding.ends or self.search.range.ends

    def blame(self, traced: Traced) -> None:
        """Cuts the range around its commit."""
        finding = self.finding
        if traced.good and finding.compared and self.builds.subject.repo:
            pair, topic = Pair(traced.good, traced.flight), "" if finding.exact else finding.kind
            finding.bisection = culprit_of(self.builds, traced.piece, pair, traced.met, topic)
            finding.cut = list(self.search.range.cut_around(finding.bisection))
            if finding.exact and finding.clear and traced.piece not in self.search.range.pieces:
                # What was clear may have been another commit's doing.
                own = self.search.range.piece(self._ends)
                contrasts = any_contrasts(self.examiner.pair(finding.trial, own), own.wording)
                finding.clear = bool(contrasts) and contrasts[0].size >= 1
                finding.kind = contrasts[0].topic if contrasts else finding.kind

    def shrink(self) -> None:
        finding, whole = self.finding, self.finding.trial
        piece = self.search.range.piece(self._ends)
        if whole.rule and not all_rules()[whole.rule].shrinks:  # without a step it promises nothing
            finding.shrunk = True
            return
        self._plainness = _Plainness.CLEARLY if finding.clear else _Plainness.SOMEHOW
        with suppress(_OutOfFlightsError):
            # A slight difference may have had no time to grow.
            longer = evolve(whole, steps=[*whole.steps, {"hold": GROWING_SECONDS}])
            if not finding.clear and self._shows(longer) and self._plainness == _Plainness.CLEARLY:
                finding.trial = longer
            for smaller in shrunk(finding.trial, self._shows):
                finding.trial = smaller
                self.session.tidy()
            finding.shrunk = True
        # Shrinking looked at one seed, and may have ended at a difference that is only noise.
        may_be_noise = finding.compared and not finding.exact and finding.trial != whole
        examiner = self.examiner
        if may_be_noise and not examiner.across_seeds(examiner.pair(finding.trial, piece), piece):
            finding.trial = whole
        if self.session.spare >= 1:
            finding.functions = self.search.changes_met_by(finding.trial, piece)

    def _shows(self, trial: Trial) -> bool:
        finding, piece = self.finding, self.search.range.piece(self._ends)
        reconfirming = 2 * SEEDS if finding.compared and not finding.exact else 0
        if self.session.left < 2 + reconfirming:
            raise _OutOfFlightsError
        self.session.working(
            msg("shrinking a finding of {count} steps", count=len(finding.trial.steps))
        )
        try:
            if not finding.compared:
                (flight,) = self.session.fly_trials([(trial, piece.bad, 0)], shares=True)
                return bool(flight.trouble and flight.trouble.kind == finding.kind)
            pair = self.examiner.pair(trial, piece, shares=True)
        except InputError:  # such as a jump to an item that has gone
            return False
        if not pair.has_flown:
            return False
        if not finding.exact:
            contrasts = clear_contrasts([pair], piece.wording)
            return any(contrast.topic == finding.kind for contrast in contrasts)
        # It may become plainer as the trial shrinks, but never fainter, and a crash must stay one.
        contrasts = any_contrasts(pair, piece.wording)
        plainness = max(map(_plainness, contrasts), default=None)
        if plainness is None or plainness < self._plainness:
            return False
        if finding.clear and finding.is_grave and contrasts[0].topic != finding.kind:
            return False
        self._plainness, finding.clear = plainness, plainness == _Plainness.CLEARLY
        finding.kind = contrasts[0].topic
        return True

    def is_taken_back(self) -> bool:
        """Whether its trial flies alike at both ends of the range, or at least shows nothing as clear there."""
        finding, whole = self.finding, self.search.range.piece(self.search.range.ends)
        if self._ends == whole.ends:
            return False
        contrasts = any_contrasts(self.examiner.pair(finding.trial, whole), whole.wording)
        return not any(contrast.size >= finding.clear for contrast in contrasts)

    def save(self) -> bool:
        """False if the plain builds do not show what those that count their lines did."""
        finding = self.finding
        if not finding.compared:
            (run,) = self._write_and_fly(
                finding.trial, {}, [self.builds.bad(self._ends[1], plain=True)]
            )
            (finding.runs, finding.criterion) = [run.run_id], "" if run.passed else run.code or ""
            return not (run.passed and self.builds.counted)
        sides = self.builds.sides(self._ends, plain=True)
        pair = Pair(*self.session.fly_trials([(finding.trial, side, 0) for side in sides]))
        wording = self.builds.wording(sides)
        found = [] if finding.exact else clear_contrasts([pair], wording)
        is_verified = finding.exact or bool(found)
        if not (found := found or any_contrasts(pair, wording)):
            return False
        finding.kind, finding.clear = found[0].topic, found[0].size >= 1
        runs = self._save_with_a_criterion(pair, found, sides)
        finding.runs, name = [run.run_id for run in runs], Path(finding.scenario).stem
        kind, what = SymptomKind.DIGEST, msg("the flight")
        if finding.criterion:
            kind, what = SymptomKind.FAIL, failures(runs[1])[0]
        finding.symptom = Symptom(name, kind, what, Triage.INTERMITTENT, 0, finding.summary)
        if culprit := finding.bisection:
            why = (
                msg("shown on seed {on}", on=0)
                if is_verified
                else msg("not shown on seed {on}", on=0)
            )
            culprit.blames = [Blame(finding.symptom, is_verified, why, runs=finding.runs)]
            finding.culprit = culprit.commit if is_verified else None
        return True

    def _save_with_a_criterion(
        self, pair: Pair, found: Sequence[Contrast], sides: Sequence[Side]
    ) -> list[Result]:
        """Or without, if none passes on the good side and fails on the bad."""
        finding, lead = self.finding, found[0].sentence
        if not finding.clear:
            lead = msg(
                "The flight changes very slightly, by less than anyone would notice. {how}",
                how=lead,
            )
        trial, allowed = _without_needless_waivers(finding.trial, *pair)
        finding.criterion = ""
        for contrast in candidates(found) if pair.good.run.passed else ():
            further = [] if contrast is found[0] else [contrast.sentence]
            finding.summary = join(" ", [lead, *further])
            demanding, keys = demanding_it(trial, contrast)
            runs = self._write_and_fly(demanding, allowed | keys, sides)
            if runs[0].passed and not runs[1].passed:
                finding.criterion = runs[1].reason
                self._try_on_the_whole_range(demanding, allowed | keys)
                return runs
        finding.summary = lead
        return self._write_and_fly(finding.trial, {}, sides)

    def _try_on_the_whole_range(self, trial: Trial, keys: dict[str, Any]) -> None:
        if self._ends != (ends := self.search.range.ends):
            good, bad = self._write_and_fly(trial, keys, self.builds.sides(ends, plain=True))
            self.finding.only_at_its_commit = not good.passed or bad.passed

    def _write_and_fly(
        self, trial: Trial, keys: dict[str, Any], sides: Sequence[Side]
    ) -> list[Result]:
        """Where the good side has other scripts or another program, it gets a file of its own."""
        plans, path = [], Path(self.finding.scenario)
        for side in sides:
            is_as_bad = (side.lua, side.program) == (sides[-1].lua, sides[-1].program)
            file = path if is_as_bad else path.with_stem(f"{path.stem}_before")
            write_atomically(file, side.fitted(trial).text(intent=self.finding.summary, **keys))
            plans.append(self.session.plan(read_scenario(file, vocabulary()), side.firmware, 0))
        return self.session.fly_plans(plans)


def _without_needless_waivers(
    trial: Trial, good: TrialFlight, bad: TrialFlight
) -> tuple[Trial, dict[str, Any]]:
    """What is not refused need not be optional, and what does not happen need not be allowed."""
    steps = [dict(step) for step in trial.steps]
    for step, on_good, on_bad in zip(steps, good.steps, bad.steps, strict=True):
        if on_good.answer == on_bad.answer == ACCEPTED:
            step.pop("optional", None)
    allowed = [check.id for check in good.run.checks if check.outcome == CheckOutcome.ALLOWED]
    return evolve(trial, steps=steps), {"allow": allowed}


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
