"""An exploration from its request to its report. Asking again takes it up where it stopped."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Collection, Sequence
from itertools import count
from pathlib import Path

from attrs import evolve

from flightdeck.engine.errors import InputError
from flightdeck.engine.execution.batch import Batch
from flightdeck.engine.exploration import corpus
from flightdeck.engine.exploration.aiming.changes import Sources, changes_code, own_files
from flightdeck.engine.exploration.examining import CONFIRMING_FLIGHTS, Examiner
from flightdeck.engine.exploration.judging.troubles import TROUBLES
from flightdeck.engine.exploration.nearness import unshown_changes
from flightdeck.engine.exploration.record import Discovery, Exploration, Subject
from flightdeck.engine.exploration.refining import SAVING_FLIGHTS, Refiner
from flightdeck.engine.exploration.report import full_report, standing
from flightdeck.engine.exploration.search import Search
from flightdeck.engine.exploration.session import ExplorationSession
from flightdeck.engine.files import sha256_of
from flightdeck.engine.firmware import registry
from flightdeck.engine.firmware.git import Repo, open_repo
from flightdeck.engine.firmware.recipes import changed_inputs, further_inputs, targets_of
from flightdeck.engine.flight.run_plan import MAX_SEED
from flightdeck.engine.messages import join, msg
from flightdeck.engine.settings import Settings
from flightdeck.engine.studies.record import Budget, StudyOutcome
from flightdeck.engine.studies.report import write_report
from flightdeck.engine.vehicles.families import FAMILIES

SERVED = ("copter", "plane", "rover", "px4", "trainer")
LEAST_FLIGHTS = 20
ROUND = 12
"""Trials that are drawn before any of them is learned from. It does not depend on the machine, so
that a seed fixes the exploration, and it grows to three times this, so that a cluster has work."""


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

    def _of_repo(self, subject: Subject, settings: Settings) -> tuple[Subject, list[str]]:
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
        wanted = [
            name
            for name, paths in changed.items()
            if paths
            and (
                FAMILIES[name].built_by_default
                or changes_code(repo, (good, bad), sorted({*paths} - usual))
            )
        ]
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
        has_work = bool(self.record.changes) or not self.record.subject.repo
        is_open = any(search.is_blind or search.unconfirmed for search in searches)
        if is_open or (has_work and not any(search.trials for search in searches)):
            return StudyOutcome.INCONCLUSIVE
        return StudyOutcome.CLEAN

    def _search(self) -> None:
        record, session = self.record, self.session
        probes = math.ceil(math.log2(self.commits)) + 2 if self.commits > 1 else 0
        session.reserve = SAVING_FLIGHTS + probes if record.subject.compares else 1
        session.reserve = min(session.reserve, (record.budget.flights or session.reserve * 2) // 2)
        sources = Sources(Repo(Path(record.subject.repo))) if record.subject.repo else None
        examiners = {name: Examiner(Search(session, name, sources)) for name in self.targets}
        for finding in record.findings:  # of a release that did not split the range
            if finding.bisection and not finding.cut:
                finding.cut = list(examiners[finding.vehicle].range.cut_around(finding.bisection))
        for unshrunk in [
            finding for finding in record.findings if not finding.shrunk and session.left >= 2
        ]:
            record.findings.remove(unshrunk)
            self._refine(Refiner(examiners[unshrunk.vehicle], unshrunk))
        if record.subject.compares:
            for of_a_vehicle in examiners.values():
                of_a_vehicle.cut_at_shifts()
        flights_each = 2 if record.subject.compares else 1
        confirming = CONFIRMING_FLIGHTS if record.subject.compares else 2
        next_count = 0.0
        while not self._has_enough and (examiner := self._next(list(examiners.values()))):
            usual = ROUND * min(3, 1 + examiner.progress.trials // 200)
            left = session.left if examiner.progress.trials else session.spare
            if not left:  # the time is over, but what has been seen to differ is still settled
                usual, left = examiner.progress.unconfirmed, session.spare
            if (size := int(min(usual * flights_each, left - confirming)) // flights_each) < 1:
                break
            session.working(msg("exploring: {record}", record=standing(record)))
            self._fly_a_round(examiner, size)
            session.tidy()
            if time.monotonic() > next_count:  # which reads every changed file again
                began = time.monotonic()
                self._take_stock(examiners.values())
                next_count = time.monotonic() + 20 * (time.monotonic() - began)
            session.settle()
        self._take_stock(examiners.values())
        for name, progress in record.progress.items():
            corpus.bequeath(session.settings.runs_dir, name, progress.corpus)

    def _next(self, examiners: Sequence[Examiner]) -> Examiner | None:
        """Of the vehicle whose changes deserve it most. None once every change has its finding."""
        wants = {one: sum(one.search.drawing.wants().values()) for one in examiners}
        return max(
            filter(wants.__getitem__, examiners),
            key=lambda one: (
                not one.progress.trials,
                one.progress.unconfirmed,
                wants[one],
                -one.progress.trials,
            ),
            default=None,
        )

    def _fly_a_round(self, examiner: Examiner, size: int) -> None:
        for finding, traced in examiner.suspects(examiner.search.round(size)):
            self.session.say(
                msg(
                    "after {flights} flights: {summary}",
                    flights=self.record.flights,
                    summary=finding.summary,
                )
            )
            refiner = Refiner(examiner, finding)
            refiner.blame(traced)
            self._refine(refiner)
            if traced.piece not in examiner.range.pieces:
                examiner.fly_again_elsewhere(traced)
            if self._has_enough:
                break

    def _take_stock(self, examiners: Collection[Examiner]) -> None:
        searches = [examiner.search for examiner in examiners]
        self.record.coverage = list(filter(None, (search.coverage() for search in searches)))
        self.record.changes = unshown_changes(searches)

    @property
    def _has_enough(self) -> bool:
        return self.record.budget.first and bool(self.record.findings)

    def _refine(self, refiner: Refiner) -> None:
        record, finding, examiner = self.record, refiner.finding, refiner.examiner
        is_one_cause = bool(finding.ends and examiner.range.piece(finding.ends).is_one_cause)
        if not (
            is_one_cause
            and any(known.ends == finding.ends and known.clear for known in record.findings)
        ):
            refiner.shrink()
        twins = (known for known in record.findings if _is_same(known, finding, is_one_cause))
        if (twin := next(twins, None)) and (twin.clear or not finding.clear):
            twin.duplicates += 1
            return
        if refiner.is_taken_back():
            if is_one_cause and list(finding.ends or ()) == finding.cut:
                record.taken_back.append(finding.cut)
            return
        paths = (self.session.folder / f"finding_{number}.yaml" for number in count(1))
        # One from before --fresh may have been edited since.
        finding.scenario = finding.scenario or str(
            next(path for path in paths if not path.exists())
        )
        if not refiner.save():
            examiner.distrust(finding)
            return
        if twin:  # a clear finding takes the place of a slight one
            record.findings.remove(twin)
            Path(twin.scenario).unlink(missing_ok=True)
        record.findings.append(finding)
        strikes = examiner.progress.strikes
        for feature in sorted(finding.trial.features):  # so that the search moves on
            if not (feature.startswith("step:") or finding.trial.rule or finding.cut):
                strikes[feature] = strikes.get(feature, 0) + 2


def _is_same(known: Discovery, new: Discovery, is_one_cause: bool) -> bool:
    """Of two findings that have been shrunk. The last says whether the newer one's commit is small."""
    if known.ends != new.ends:
        return False
    if new.ends and (is_one_cause or (known.functions and new.functions)):
        return is_one_cause or not set(known.functions).isdisjoint(new.functions)
    if (known.vehicle, known.compared) != (new.vehicle, new.compared):
        return False
    if known.trial.rule or new.trial.rule:
        return known.kind == new.kind and known.firmware_words == new.firmware_words
    if known.kind != new.kind and {known.kind, new.kind} & TROUBLES:
        return False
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


def _of_builds(subject: Subject) -> tuple[Subject, list[str]]:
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
    software = (*subject.good_lua, *subject.bad_lua, *subject.good_program, *subject.bad_program)
    binaries += [
        sha256_of(path) for path in map(Path, software) if path.is_absolute() and path.is_file()
    ]
    good, bad = (
        str(Path(side).absolute()) if os.sep in side else side
        for side in (subject.good, subject.bad)
    )
    return evolve(subject, good=good, bad=bad, binaries=binaries), names
