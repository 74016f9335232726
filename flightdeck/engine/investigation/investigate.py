"""An investigation from its request to its evidence. Asking again takes it up where it stopped."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from attrs import evolve

from flightdeck.engine.compare.policies import Tolerances
from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.errors import InputError
from flightdeck.engine.execution.batch import Batch
from flightdeck.engine.execution.suite import load_scenarios
from flightdeck.engine.exploration.explore import Explorer
from flightdeck.engine.exploration.record import Subject
from flightdeck.engine.exploration.report import headline as exploration_headline
from flightdeck.engine.firmware.git import open_repo
from flightdeck.engine.firmware.recipes import changed_inputs, further_inputs, targets_of
from flightdeck.engine.investigation.autotest import Autotests
from flightdeck.engine.investigation.cases import Case, Scenarios, targets_among
from flightdeck.engine.investigation.detection.detect import detect
from flightdeck.engine.investigation.findings import Explored
from flightdeck.engine.investigation.impact.impact import impact_of
from flightdeck.engine.investigation.impact.line_coverage import line_coverage
from flightdeck.engine.investigation.record import CaseOutcome, CaseVerdict, Investigation, Request
from flightdeck.engine.investigation.report.document import full_report
from flightdeck.engine.investigation.session import InvestigationSession
from flightdeck.engine.messages import msg
from flightdeck.engine.settings import Settings
from flightdeck.engine.studies.record import StudyOutcome
from flightdeck.engine.studies.report import write_report
from flightdeck.engine.studies.symptoms import SymptomKind
from flightdeck.engine.vehicles.families import FAMILIES


def open_investigation(request: Request, settings: Settings, batch: Batch) -> InvestigationSession:
    """Checks all that can be checked before anything is built."""
    repo = open_repo(Path(request.repo))
    good, bad = repo.range(request.good, request.bad)
    if not 2 <= request.seeds <= 200:
        raise InputError(
            msg("cannot be {seeds}", seeds=request.seeds), msg("Give 2 to 200."), "--seeds"
        )
    scenarios = load_scenarios(request.scenarios) if request.suite != "autotest" else []
    Tolerances(request.tolerances).check_names(
        name for scenario in scenarios for name in scenario.metrics
    )
    named = [
        str(Path(scenario).absolute()) if Path(scenario).exists() else scenario
        for scenario in request.scenarios
    ]
    request = evolve(request, repo=str(repo.path), good=good.id, bad=bad.id, scenarios=named)
    request = evolve(request, build_command=settings.build_command or request.build_command)
    if request.explore and (request.suite == "autotest" or request.param_files or request.params):
        problem = msg("--explore flies the firmware's own models with parameters of its own choice")
        raise InputError(problem, msg("Leave out --suite autotest, --param and --param-file."))
    id_ = f"{good.id[:8]}-{bad.id[:8]}-{request.hash[:6]}"
    commits = len(repo.log(f"{good.id}..{bad.id}"))
    record = Investigation(id=id_, request=request, good=good, bad=bad, commits=commits)
    session = session_of(record, settings, batch)
    with passing_over(InputError):
        if batch.resume and (earlier := record.earlier(settings.runs_dir)):
            session.earlier = earlier.built
            record.coverage, record.fixes = earlier.coverage, earlier.fixes
            record.explanation = earlier.explanation
    return session


def session_of(record: Investigation, settings: Settings, batch: Batch) -> InvestigationSession:
    request = record.request
    repo, ends = open_repo(Path(request.repo)), (record.good.id, record.bad.id)
    # A Rover or a Sub is built only for scenarios that are named, or for a change to its own code.
    folders = {path.partition("/")[0] for path in repo.changed(*ends)}
    also = [
        key for key, family in FAMILIES.items() if request.scenarios or family.source in folders
    ]
    targets = targets_of(repo, record.good.id, request.vehicle, also)
    settings = evolve(settings, build_command=settings.build_command or request.build_command)
    # A scenario that fits several goes to the first, which should be one that the range changes.
    targets.sort(
        key=lambda target: not changed_inputs(repo, *ends, target, further_inputs(settings))
    )
    if request.suite == "autotest":
        return InvestigationSession(record, Autotests(request, targets, settings), settings, batch)
    suite = Scenarios(request, targets, settings)
    record.impacts = record.impacts or [
        impact_of(repo, *ends, target, suite, settings) for target in suite.targets
    ]
    if record.explored:
        suite.cases += _found_cases(record.explored)
    return InvestigationSession(record, suite, settings, batch)


def _found_cases(explored: Explored) -> Iterator[Case]:
    for path, target in explored.scenarios.items():
        (scenario,) = load_scenarios([path])
        yield Case(scenario.id, target, scenario)


def _explorer(record: Investigation, settings: Settings, batch: Batch) -> Explorer | None:
    request = record.request
    subject = Subject(request.repo, request.good, request.bad, request.vehicle, request.model)
    return Explorer(subject, request.explore, settings, batch) if request.explore else None


def _explore(session: InvestigationSession, explorer: Explorer) -> None:
    """Its findings join the suite, and their commits the culprits."""
    record = session.record
    session.say(msg("exploring, as {id}", id=explorer.record.id))
    found = explorer.explore()
    blamed = [(finding, finding.symptom) for finding in found.findings if finding.symptom]
    scenarios = {finding.scenario: finding.vehicle for finding, _ in blamed}
    record.explored = Explored(found.id, exploration_headline(found), found.flights, scenarios)
    session.suite.cases += _found_cases(record.explored)
    for finding, symptom in blamed:
        outcome = CaseOutcome.FAIL if finding.criterion else CaseOutcome.CHANGED
        record.verdicts.append(
            CaseVerdict(symptom.case, outcome, finding.summary, [symptom], finding.runs)
        )
        if culprit := finding.bisection:
            session.add_culprit(culprit)


@contextmanager
def reported(session: InvestigationSession) -> Iterator[None]:
    """Around work on an investigation, whose record and evidence are then brought up to date."""
    record, runs_dir = session.record, session.settings.runs_dir
    with session.recorded():
        yield
        write_report(full_report(record, runs_dir), record, runs_dir)


def investigate(session: InvestigationSession) -> Investigation:
    record = session.record
    good, bad = record.good.id, record.bad.id
    explorer = _explorer(record, session.settings, session.batch)
    with reported(session):
        cases = session.differing(good, bad)
        differing = targets_among(cases)
        for case in (unflown for unflown in session.suite.cases if unflown.target not in differing):
            why = msg(
                "no commit can change the {target} firmware, so it was not flown",
                target=case.target,
            )
            record.verdicts.append(CaseVerdict(case.name, CaseOutcome.IDENTICAL, why))
        _build_ends(session, differing)
        for verdict in detect(session, cases, good, bad):
            record.verdicts.append(verdict)  # one by one, as the record is saved in between
        for symptom in sorted(record.symptoms, key=lambda found: found.kind != SymptomKind.FAIL):
            if symptom.counts:
                session.bisect(symptom)
        if explorer:
            _explore(session, explorer)
        record.culprits.sort(key=lambda culprit: not culprit.verified)
        if record.request.coverage and not record.coverage:
            record.coverage = [line_coverage(session, target) for target in differing]
        # Also of the firmware that no scenario flies.
        targets, further = (
            targets_of(session.repo, good, record.request.vehicle),
            further_inputs(session.settings),
        )
        changed = any(
            changed_inputs(session.repo, good, bad, target, further) for target in targets
        )
        record.outcome = _outcome(record) if changed else StudyOutcome.NO_DIFFERENCE
    return record


def _build_ends(session: InvestigationSession, targets: list[str]) -> None:
    record = session.record
    for which, commit in ((msg("the good end"), record.good), (msg("the bad end"), record.bad)):
        for target in targets:
            if (build := session.build(target, commit.id)).path is None:
                record.built.remove(build)  # whoever asks again may have mended the cause
                build.required(which)


def _outcome(record: Investigation) -> StudyOutcome:
    outcomes = {verdict.outcome for verdict in record.verdicts if verdict.runs}
    if outcomes & {CaseOutcome.FAIL, CaseOutcome.DRIFT, CaseOutcome.CHANGED}:
        return StudyOutcome.CHANGED if record.request.exact else StudyOutcome.REGRESSION
    if CaseOutcome.UNJUDGED in outcomes or outcomes <= {CaseOutcome.SKIPPED}:
        return StudyOutcome.INCONCLUSIVE
    return StudyOutcome.CLEAN
