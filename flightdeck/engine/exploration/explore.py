"""An exploration from its request to its report. Asking again takes it up where it stopped."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path

from attrs import evolve

from flightdeck.engine.errors import InputError
from flightdeck.engine.execution.batch import Batch
from flightdeck.engine.exploration import corpus
from flightdeck.engine.exploration.aiming.changes import own_files
from flightdeck.engine.exploration.examining import CONFIRMING_FLIGHTS, Examiner
from flightdeck.engine.exploration.judging.troubles import TROUBLES
from flightdeck.engine.exploration.record import Discovery, Exploration, Subject
from flightdeck.engine.exploration.refining import SAVING_FLIGHTS, Refiner
from flightdeck.engine.exploration.report import full_report, standing
from flightdeck.engine.exploration.search import Search
from flightdeck.engine.exploration.session import ExplorationSession
from flightdeck.engine.firmware import registry
from flightdeck.engine.firmware.git import open_repo
from flightdeck.engine.firmware.recipes import changed_inputs, further_inputs, targets_of
from flightdeck.engine.flight.run_plan import MAX_SEED
from flightdeck.engine.messages import join, msg
from flightdeck.engine.settings import Settings
from flightdeck.engine.studies.record import Budget, StudyOutcome
from flightdeck.engine.studies.report import write_report
from flightdeck.engine.vehicles.families import FAMILIES

SERVED = ("copter", "plane", "rover", "px4", "trainer")
LEAST_FLIGHTS = 20
ROUND = 8
"""Trials that are drawn before any of them is learned from. It does not depend on the machine, so
that a seed fixes the exploration, and it grows to four times this, so that a cluster has work."""
Targets = Mapping[str, Sequence[str]]
"""The firmware to explore, each with the changed files that go into it."""


class Explorer:
    """Checks what it is asked before anything is built, and then explores."""

    def __init__(self, subject: Subject, budget: Budget, settings: Settings, batch: Batch) -> None:
        _check(subject, budget, settings)
        self.commits = 0
        subject, self.targets = (
            self._of_repo(subject, settings) if subject.repo else _of_builds(subject)
        )
        ends = [Path(side).name[:8] for side in (subject.good, subject.bad) if side]
        record = Exploration(id="-".join([*ends, subject.hash[:6]]), subject=subject, budget=budget)
        if batch.resume and (earlier := record.earlier(settings.runs_dir)):
            record = evolve(earlier, budget=budget, outcome=StudyOutcome.UNFINISHED)
        else:
            for params in record.folder(settings.runs_dir).glob("*.parm"):
                params.unlink()
        settings = evolve(settings, build_command=subject.build_command)
        self.record, self.session = record, ExplorationSession(record, settings, batch)
        self.bisects = True

    def _of_repo(self, subject: Subject, settings: Settings) -> tuple[Subject, Targets]:
        repo = open_repo(Path(subject.repo))
        good, bad = (commit.id for commit in repo.range(subject.good, subject.bad))
        self.commits = len(repo.log(f"{good}..{bad}"))
        changed = {
            target: own_files(
                repo, bad, target, changed_inputs(repo, good, bad, target, further_inputs(settings))
            )
            for target in _served(targets_of(repo, good, subject.vehicle, SERVED))
        }
        usual = {
            path
            for key, paths in changed.items()
            if FAMILIES[key].built_by_default
            for path in paths
        }
        # A Rover is built only for a change that the others do not have.
        wanted = {
            name: paths
            for name, paths in changed.items()
            if paths and (FAMILIES[name].built_by_default or not usual.issuperset(paths))
        }
        command = settings.build_command or subject.build_command
        return evolve(
            subject, repo=str(repo.path), good=good, bad=bad, build_command=command
        ), wanted

    def explore(self) -> Exploration:
        record, session = self.record, self.session
        with session.exploring():
            self._search()
            record.findings.sort(key=lambda finding: finding.rank)
            record.outcome = self._outcome()
            session.settle()
        write_report(
            full_report(record, session.settings.runs_dir), record, session.settings.runs_dir
        )
        return record

    def _outcome(self) -> StudyOutcome:
        if not self.targets:
            return StudyOutcome.NO_DIFFERENCE
        if self.record.findings:
            return StudyOutcome.FOUND
        searches = self.record.progress.values()
        is_blind = any(search.incomparable and not search.compared for search in searches)
        return StudyOutcome.INCONCLUSIVE if is_blind else StudyOutcome.CLEAN

    def _search(self) -> None:
        record, session = self.record, self.session
        probes = math.ceil(math.log2(self.commits)) + 2 if self.commits > 1 else 0
        session.reserve = SAVING_FLIGHTS + probes if record.subject.compares else 1
        examiners = {
            name: Examiner(Search(session, name, target)) for name, target in self.targets.items()
        }
        for unshrunk in [
            finding for finding in record.findings if not finding.shrunk and session.left >= 2
        ]:
            record.findings.remove(unshrunk)
            self._refine(examiners[unshrunk.vehicle], unshrunk)
        flights_each = 2 if record.subject.compares else 1
        confirming = CONFIRMING_FLIGHTS if record.subject.compares else 2
        next_count = 0.0
        while examiners and not self._has_enough:
            examiner = min(examiners.values(), key=lambda candidate: candidate.progress.trials)
            usual = ROUND * min(4, 1 + examiner.progress.trials // 200)
            left = session.left if examiner.progress.trials else session.spare
            if (size := int(min(usual * flights_each, left - confirming)) // flights_each) < 1:
                break
            session.working(msg("exploring: {record}", record=standing(record)))
            flown = examiner.search.round(size)
            for finding in examiner.findings(flown):
                session.say(
                    msg(
                        "after {flights} flights: {summary}",
                        flights=record.flights,
                        summary=finding.summary,
                    )
                )
                self._refine(examiner, finding)
                if self._has_enough:
                    break
            session.tidy()
            if time.monotonic() > next_count:  # which reads every changed file again
                began = time.monotonic()
                self._count_lines(examiners)
                next_count = time.monotonic() + 20 * (time.monotonic() - began)
            session.settle()
        self._count_lines(examiners)
        for name, progress in record.progress.items():
            corpus.bequeath(session.settings.runs_dir, name, progress.corpus)

    def _count_lines(self, examiners: Mapping[str, Examiner]) -> None:
        counted = (examiner.search.coverage() for examiner in examiners.values())
        self.record.coverage = list(filter(None, counted))

    @property
    def _has_enough(self) -> bool:
        return self.record.budget.first and bool(self.record.findings)

    def _refine(self, examiner: Examiner, finding: Discovery) -> None:
        record, refiner = self.record, Refiner(examiner, finding)
        refiner.shrink()
        if twin := next((known for known in record.findings if _is_same(known, finding)), None):
            twin.duplicates += 1
            return
        paths = (self.session.folder / f"finding_{number}.yaml" for number in count(1))
        # One from before --fresh may have been edited since.
        finding.scenario = finding.scenario or str(
            next(path for path in paths if not path.exists())
        )
        refiner.save()
        if self.bisects:
            refiner.bisect()
        record.findings.append(finding)
        strikes = examiner.progress.strikes
        for feature in sorted(finding.trial.features):  # so that the search moves on
            if not (feature.startswith("step:") or finding.trial.rule):
                strikes[feature] = strikes.get(feature, 0) + 2


def _is_same(known: Discovery, new: Discovery) -> bool:
    """Of two findings that have been shrunk."""
    if (known.vehicle, known.compared) != (new.vehicle, new.compared):
        return False
    if known.trial.rule or new.trial.rule:
        return known.kind == new.kind and known.firmware_words == new.firmware_words
    if known.kind != new.kind and {known.kind, new.kind} & TROUBLES:
        return False
    if known.functions and new.functions and known.compared:
        return known.functions == new.functions
    ours, theirs = (
        {feature for feature in finding.trial.features if feature[:5] != "step:"}
        for finding in (known, new)
    )
    is_alike = ours <= theirs or theirs <= ours if ours and theirs else ours == theirs
    # Two crashes are told apart by their last words.
    says_the_same = known.compared or known.firmware_words == new.firmware_words
    return known.kind == new.kind and is_alike and says_the_same


def _check(subject: Subject, budget: Budget, settings: Settings) -> None:
    if budget.flights is not None and budget.flights < LEAST_FLIGHTS:
        raise InputError(
            msg("cannot be {flights}", flights=budget.flights),
            msg("Give at least {least_flights}.", least_flights=LEAST_FLIGHTS),
            "--flights",
        )
    if budget.minutes is not None and not 0 < budget.minutes < math.inf:
        raise InputError(
            msg("cannot be {minutes:g}", minutes=budget.minutes),
            msg("Give a number above 0."),
            "--minutes",
        )
    if not 0 <= subject.seed < MAX_SEED:
        raise InputError(
            msg("cannot be {seed}", seed=subject.seed),
            msg("Give 0 to {max_seed}.", max_seed=MAX_SEED - 1),
            "--seed",
        )
    if settings.connect:
        raise InputError(
            msg("an exploration starts its own simulators"), msg("Remove the setting `connect`.")
        )


def _served(targets: Sequence[str]) -> list[str]:
    if not (served := [target for target in targets if target in SERVED]):
        problem = msg(
            "explore flies Copter, Plane, Rover and PX4, and this is {title}",
            title=FAMILIES[targets[0]].title,
        )
        raise InputError(problem, msg("Use `flightdeck investigate` with scenarios of your own."))
    return served


def _of_builds(subject: Subject) -> tuple[Subject, Targets]:
    sides = [registry.resolve(side) for side in (subject.good, subject.bad) if side]
    shared = [name for name in sides[-1] if name in sides[0]]
    if not (names := [target for target in shared if subject.vehicle in (None, target)]):
        builds = join(msg(" and "), filter(None, (subject.bad, subject.good)))
        raise InputError(
            msg("{builds}: no build of '{vehicle}'", builds=builds, vehicle=subject.vehicle)
            if shared
            else msg("{builds}: no vehicle that both have", builds=builds),
            msg("Use one of: {shared}.", shared=", ".join(shared))
            if shared
            else msg("Name two builds of one vehicle."),
        )
    names = _served(names)
    binaries = [side[name].hash or "" for side in sides for name in names]
    good, bad = (
        str(Path(side).absolute()) if os.sep in side else side
        for side in (subject.good, subject.bad)
    )
    return evolve(subject, good=good, bad=bad, binaries=binaries), dict.fromkeys(names, ())
