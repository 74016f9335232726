"""Each requirement that a criterion names, with its tests, its worst margin and its verdict."""

from __future__ import annotations

import csv
import io
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence.index import UNREAD, read_index
from flightdeck.engine.evidence.result import Result, read_result
from flightdeck.engine.evidence.runs import find_run
from flightdeck.engine.files import printable
from flightdeck.engine.formatting import TRAINER_NOTE, counted
from flightdeck.engine.messages import join, msg, own_word
from flightdeck.engine.outcomes import CheckOutcome, Tier, Verdict
from flightdeck.engine.reports.document import Bullets, Document, Table
from flightdeck.engine.spec.scenario.model import Scenario
from flightdeck.engine.studies.campaigns.campaign import Campaign
from flightdeck.engine.studies.campaigns.conclusions import Conclusions
from flightdeck.engine.studies.record import StudyOutcome
from flightdeck.engine.studies.sweep.record import Sweep, rounded
from flightdeck.engine.studies.sweep.report import not_covered

COLUMNS = (
    msg("Requirement"),
    msg("Verdict"),
    msg("Tests"),
    msg("Worst margin"),
    msg("Where"),
    msg("Not tested"),
)
_OUTCOMES = {CheckOutcome.PASSED: Verdict.PASS, CheckOutcome.FAILED: Verdict.FAIL}


class Trial(NamedTuple):
    """One criterion of a requirement, in one flight."""

    requirement: str
    scenario: str
    """The stem of its file."""
    criterion: str
    """Its text."""
    test: str
    where: str
    outcome: CheckOutcome
    margin: float | None = None
    unit: str = ""
    why_not: str = ""


class Requirement(NamedTuple):
    """One row of the table. Its outcome is `passed` only if every one of its trials did."""

    name: str
    outcome: CheckOutcome
    tests: dict[str, int]
    """With the flights of each."""
    worst: list[Trial]
    """For each unit."""
    untested: list[str]

    @property
    def cells(self) -> list[str]:
        return [
            self.name,
            self.outcome,
            join(", ", (f"{test} ({count})" for test, count in self.tests.items())),
            ", ".join(
                f"{rounded(trial.margin)} {trial.unit}".strip()
                for trial in self.worst
                if trial.margin is not None
            ),
            join(", ", (trial.where for trial in self.worst)),
            join("; ", self.untested),
        ]

    def to_dict(self) -> dict[str, object]:
        worst = [{"margin": t.margin, "unit": t.unit, "where": t.where} for t in self.worst]
        verdict = _OUTCOMES.get(self.outcome, Verdict.INVALID)
        return {
            "requirement": self.name,
            "verdict": verdict,
            "tests": self.tests,
            "worst": worst,
            "not_tested": self.untested,
        }


class Evidence(NamedTuple):
    """What was flown."""

    runs: list[Result]
    sweeps: list[Sweep]


def latest_evidence(runs_dir: Path) -> Evidence:
    """The newest run of each scenario on each firmware, model and seed, and the newest sweep of each."""
    entries = (entry for entry in reversed(read_index(runs_dir)) if entry.verdict not in UNREAD)
    newest = {(e.scenario, e.firmware, e.model, e.seed): e.run_id for e in entries}
    runs = [read_result(runs_dir / run_id) for run_id in newest.values()]
    sweeps = {}
    for path in reversed(Sweep.files(runs_dir)):
        with passing_over(InputError):
            sweep = Sweep.read(path)
            sweeps[sweep.scenario, sweep.firmware, sweep.model, sweep.seed, sweep.for_the_gate] = (
                sweep
            )
    of_sweeps = runs_dir.resolve() / Sweep.FOLDER
    own = [run for run in runs if of_sweeps not in Path(run.scenario_file).resolve().parents]
    return Evidence(own, list(sweeps.values()))


def named_evidence(words: Iterable[str], runs_dir: Path) -> Evidence:
    """Each word is a sweep, a campaign or a run."""
    found = Evidence([], [])
    sweeps = {path.parent.name: path for path in Sweep.files(runs_dir)}
    campaigns = {Campaign.read(path).id: path for path in Campaign.files(runs_dir)}
    for word in words:
        if (name := Path(word).name) in sweeps:
            found.sweeps.append(Sweep.read(sweeps[name]))
        elif name in campaigns:
            arms = Conclusions(Campaign.read(campaigns[name]), runs_dir).arms.values()
            found.runs.extend(result for arm in arms for _, result in arm.flown)
        else:
            found.runs.append(read_result(find_run(word, runs_dir)))
    return found


def _of_run(run: Result) -> Iterator[Trial]:
    stem = Path(run.scenario_file).stem
    for finding in (finding for finding in run.criteria if finding.applies):
        why_not = "" if finding.judged else finding.detail
        if run.tier == Tier.TRAINER:
            why_not = TRAINER_NOTE
        elif not run.passed and finding.outcome != CheckOutcome.FAILED:
            why_not = msg(
                "its run is {verdict}: {reason}", verdict=own_word(run.verdict), reason=run.reason
            )
        outcome, margin = (
            (CheckOutcome.NOT_JUDGED, None) if why_not else (finding.outcome, finding.margin)
        )
        for name in finding.requirements:
            yield Trial(
                name,
                stem,
                finding.text,
                f"{stem}/{finding.id}",
                run.run_id,
                outcome,
                margin,
                finding.unit,
                why_not,
            )


def _of_sweep(sweep: Sweep, runs_dir: Path) -> Iterator[Trial]:
    """A branch that failed otherwise, as by a crash, shows nothing of a limit that it kept until then."""
    stem, branches = Path(sweep.scenario_file).stem, sweep.branches(runs_dir)
    for usual in sweep.margins:
        test = msg("sweep of {scenario}/{id}", scenario=stem, id=usual.of)
        for name in usual.requirements:
            blank = Trial(
                name, stem, usual.text, test, sweep.id, CheckOutcome.NOT_JUDGED, unit=usual.unit
            )
            if sweep.is_trainer or sweep.left or sweep.outcome == StudyOutcome.UNFINISHED:
                yield blank._replace(
                    why_not=TRAINER_NOTE if sweep.is_trainer else msg("it is unfinished")
                )
            for branch in () if sweep.is_trainer else branches:
                where = msg("{fault} at {at:.1f} s", fault=branch.fault, at=branch.at)
                margin = next((margin for margin in branch.margins if margin.of == usual.of), None)
                if margin and (branch.verdict == Verdict.PASS or not margin.held):
                    outcome = CheckOutcome.PASSED if margin.held else CheckOutcome.FAILED
                    yield blank._replace(where=where, outcome=outcome, margin=margin.value)
                elif branch.was_aloft:
                    why = msg("{fault} ends as {cause}", fault=branch.fault, cause=branch.cause)
                    yield blank._replace(where=where, why_not=why)


def _declared(scenarios: Iterable[Scenario], trials: Sequence[Trial]) -> Iterator[Trial]:
    """Those that the project's scenarios name, and that nothing has flown as they now stand."""
    flown = {(trial.requirement, trial.scenario, trial.criterion) for trial in trials}
    for scenario in scenarios:
        for criterion in scenario.criteria:
            for name in criterion.requirements:
                if (name, scenario.id, str(criterion)) not in flown:
                    test, why = (
                        f"{scenario.id}/{criterion.id}",
                        msg("it has not been flown as it now stands"),
                    )
                    yield Trial(
                        name,
                        scenario.id,
                        str(criterion),
                        test,
                        "",
                        CheckOutcome.NOT_JUDGED,
                        why_not=why,
                    )


def requirements_of(
    evidence: Evidence, scenarios: Iterable[Scenario], runs_dir: Path
) -> list[Requirement]:
    trials = [trial for run in evidence.runs for trial in _of_run(run)]
    trials += [trial for sweep in evidence.sweeps for trial in _of_sweep(sweep, runs_dir)]
    by_name = defaultdict(list)
    for trial in [*trials, *_declared(scenarios, trials)]:
        by_name[trial.requirement].append(trial)
    return [_summed(name, own) for name, own in sorted(by_name.items())]


def _summed(name: str, trials: Sequence[Trial]) -> Requirement:
    outcomes = {trial.outcome for trial in trials}
    order = (CheckOutcome.FAILED, CheckOutcome.NOT_JUDGED, CheckOutcome.PASSED)
    tests = dict.fromkeys((trial.test for trial in trials), 0)
    judged = [trial for trial in trials if trial.outcome != CheckOutcome.NOT_JUDGED]
    for trial in judged:
        tests[trial.test] += 1
    judged.sort(key=lambda trial: (trial.outcome == CheckOutcome.FAILED, -(trial.margin or 0)))
    untested = (
        msg("{test}: {why}", test=trial.test, why=trial.why_not)
        for trial in trials
        if trial.why_not
    )
    worst = list({trial.unit: trial for trial in judged}.values())
    return Requirement(
        name,
        next(filter(outcomes.__contains__, order)),
        tests,
        worst,
        list(dict.fromkeys(untested)),
    )


def verdict_of(requirements: Sequence[Requirement]) -> Verdict:
    outcomes = {requirement.outcome for requirement in requirements}
    if CheckOutcome.FAILED in outcomes:
        return Verdict.FAIL
    return Verdict.PASS if outcomes == {CheckOutcome.PASSED} else Verdict.INVALID


def requirements_document(
    requirements: Sequence[Requirement], evidence: Evidence, runs_dir: Path
) -> Document:
    answer = msg("{names}.", names=counted([requirement.outcome for requirement in requirements]))
    if not requirements:
        answer = msg("No criterion names a requirement. Add `requirement: NAME` to one.")
    notes = [
        msg("{id}: {note}", id=run.scenario, note=note)
        for run in evidence.runs
        for note in run.uncovered
    ]
    notes += [
        msg("{id}: {note}", id=sweep.id, note=note)
        for sweep in evidence.sweeps
        for note in not_covered(sweep, sweep.branches(runs_dir))
    ]
    sections = [
        (msg("Requirements"), [Table([requirement.cells for requirement in requirements], COLUMNS)])
    ]
    gaps = (
        [(msg("Not covered"), [Bullets(list(dict.fromkeys(notes)))])]
        if notes and requirements
        else []
    )
    return Document(msg("Requirements"), verdict_of(requirements), answer, [*sections, *gaps])


def requirements_csv(requirements: Sequence[Requirement]) -> str:
    """A cell that a spreadsheet would take for a formula begins with an apostrophe."""
    writer = csv.writer(text := io.StringIO())
    for row in (COLUMNS, *(requirement.cells for requirement in requirements)):
        cells = (printable(cell).strip() for cell in row)
        writer.writerow(f"'{cell}" if cell.startswith(tuple("=+-@")) else cell for cell in cells)
    return text.getvalue()
