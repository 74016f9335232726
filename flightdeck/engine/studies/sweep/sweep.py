"""Runs a sweep: the flight without a fault, its branches from coarse to fine, their edges, and the findings."""

from __future__ import annotations

import json
import math
import os
import shutil
import time
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from attrs import asdict, evolve

from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.errors import FlightdeckError, InputError
from flightdeck.engine.evidence.flight_json import telemetry_of
from flightdeck.engine.evidence.result import Result
from flightdeck.engine.execution.batch import Batch
from flightdeck.engine.faults import FAULTS
from flightdeck.engine.files import held_alone
from flightdeck.engine.flight.run_plan import RunPlan
from flightdeck.engine.flight.setup import key_of
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.formatting import counted
from flightdeck.engine.logs.plans import Plans
from flightdeck.engine.logs.recording import Span
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import Tier, Verdict
from flightdeck.engine.process import cores
from flightdeck.engine.spec.scenario.model import hash_of
from flightdeck.engine.spec.scenario.reader import read_scenario
from flightdeck.engine.spec.scenario.writer import scenario_text, with_defaults
from flightdeck.engine.studies.record import Budget, StudyOutcome
from flightdeck.engine.studies.session import Session
from flightdeck.engine.studies.sweep import moments
from flightdeck.engine.studies.sweep.findings import at_near_misses, between_edges, findings_of
from flightdeck.engine.studies.sweep.forking import branch_for
from flightdeck.engine.studies.sweep.judging import margins_of, track_of
from flightdeck.engine.studies.sweep.record import (
    BRANCHES,
    CALM_SECONDS,
    EVERY,
    SCENARIOS,
    FlownBranch,
    Strike,
    Strikes,
    Sweep,
    Twig,
    branch_of,
)
from flightdeck.engine.studies.sweep.worker import Order, carry_out

PROBES = 3
"""The moments at which each fault is flown to the end, before any of its branches may end calm."""
COARSEST = 8
"""Times the interval."""
MOST_FLOWN_ALONE = 10
"""The findings that get a whole run at once."""
SECOND_FAULT_AFTER = (1.0, 8.0)
"""Seconds into the response to the first."""


class Ask(NamedTuple):
    """What a sweep is to try."""

    faults: Sequence[str] = ()
    every: float = EVERY
    pairs: bool = False
    to_the_end: bool = False
    for_the_gate: bool = False
    """Such a one finds no edges, and flies no finding alone."""


class Sweeper(Session[Sweep]):
    """One sweep under way."""

    def __init__(self, plan: RunPlan, ask: Ask, batch: Batch, minutes: float | None = None) -> None:
        _check(plan, ask)
        self._plan, self._ask = plan.pinned(), ask
        identity = hash_of([key_of(self._plan), _program_files(plan), ask.for_the_gate])[:8]
        record = Sweep(
            id=f"{Path(plan.scenario.path).stem}-{identity}",
            scenario=plan.scenario.id,
            scenario_file=str(plan.scenario.path),
            firmware=plan.firmware.name,
            model=plan.model.name,
            seed=plan.seed,
            every=ask.every,
            pairs=ask.pairs,
            to_the_end=ask.to_the_end,
            for_the_gate=ask.for_the_gate,
            is_trainer=plan.tier == Tier.TRAINER,
            unjudged=[
                criterion.id
                for criterion in plan.scenario.criteria
                if criterion not in plan.scenario.expect
                or criterion.shape not in ("always", "never")
            ],
        )
        super().__init__(record, plan.settings, batch, Budget(None, minutes))
        self._runs_dir = plan.settings.runs_dir
        self._folder = record.folder(self._runs_dir)
        self._flown: dict[Strikes, FlownBranch] = {}
        """Without their tracks."""
        self._distrusted: set[str] = set()
        """The faults of which no branch may end calm."""
        self._base = ""

    def sweep(self) -> Sweep:
        self._folder.mkdir(parents=True, exist_ok=True)
        with held_alone(self._folder, msg("is being swept by another command")):
            self._take_up()
            with self.recorded():
                (trunk,) = self.fly([self._plan])
                self.record.run, self.record.flights = trunk.run_id, len(self._flown)
                if armed := self._survey(trunk):
                    self._fly_branches(trunk, armed)
                self._conclude(trunk)
        return self.record

    def _take_up(self) -> None:
        """What a finished sweep flew with a program says nothing of that program today."""
        is_over = False
        with passing_over(InputError):
            earlier = self.record.earlier(self._runs_dir)
            is_over = bool(
                earlier and earlier.outcome != StudyOutcome.UNFINISHED and not earlier.left
            )
        if not self.batch.resume or (is_over and self._plan.starts_programs):
            (self._folder / BRANCHES).unlink(missing_ok=True)
            shutil.rmtree(self._folder / SCENARIOS, ignore_errors=True)
        for leftover in self._folder.glob("flightdeck-*"):
            shutil.rmtree(leftover, ignore_errors=True)
        for branch in self.record.stored_branches(self._runs_dir):
            if branch.verdict != Verdict.ERROR:
                self._flown[branch.strikes] = evolve(branch, track=())

    def _survey(self, trunk: Result) -> list[Span]:
        """Notes what the flight without a fault was like. Returns when it was armed, if it can be swept."""
        record = self.record
        if not trunk.passed:
            record.obstacle = msg("without a fault it does not pass: {reason}", reason=trunk.reason)
            return []
        telemetry = telemetry_of(Path(trunk.path))
        if not (armed := telemetry.spans_of("armed")):
            record.obstacle = msg("the vehicle never arms")
            return []
        span = Span(armed[0].start, armed[-1].end)
        record.span, record.phases = span, list(moments.phases_of(trunk, telemetry, span))
        record.fences = [
            (list(f.places), f.radius, f.excludes) for f in Plans(telemetry).at(span.end).fences
        ]
        record.track = track_of(telemetry, span, 300)
        record.margins = tuple(margins_of(trunk.criteria, telemetry, span.start))
        record.faults = list(dict.fromkeys(self._ask.faults or self._usual_faults()))
        if not self._ask.faults:
            tried = {fault.split()[0] for fault in record.faults}
            record.lacking = [
                name for name in FAULTS if name not in tried and not name.startswith("program_")
            ]
        self._write_base()
        return armed

    def _usual_faults(self) -> list[str]:
        (line,) = carry_out(Order(self._plan), self._folder, self.batch.controls.raise_if_cancelled)
        if (faults := json.loads(line)) is None:
            raise FlightdeckError(
                msg("the vehicle did not become ready a second time"), msg("Try again.")
            )
        return list(faults)

    def _write_base(self) -> None:
        """The scenario with all that was given beside it, and its files where its branches will lie."""
        plan, folder = self._plan, self._folder / SCENARIOS
        home = (
            None
            if plan.heading is None
            else asdict(evolve(plan.scenario.launch_point, heading=plan.heading))
        )
        words = msg(
            "A branch of {scenario}. Fly it with --firmware {firmware} --seed {seed}",
            scenario=plan.scenario.id,
            firmware=plan.firmware.name,
            seed=plan.seed,
        )
        model = "" if plan.tier == Tier.TRAINER else plan.model.word
        self._base = with_defaults(
            plan.scenario, plan.params, plan.param_files, words, home, model=model, matrix=None
        )
        folder.mkdir(exist_ok=True)
        given = {file.name: file.text.encode() for file in plan.param_files}
        for name, data in {**plan.scenario.files, **plan.model.own_files, **given}.items():
            (folder / name).write_bytes(data)

    def _fly_branches(self, trunk: Result, armed: Sequence[Span]) -> None:
        ask, telemetry = self._ask, telemetry_of(Path(trunk.path))
        grid = moments.regular(armed, ask.every)
        heights = telemetry.height_over_ground()
        aloft = [at for at in grid if heights.at(at) > 1] or grid
        probes = self._strikes(aloft[:: math.ceil(len(aloft) / PROBES)])
        self._fly(msg("to the end"), lambda: (Twig(strikes, False) for strikes in probes))
        for strikes in probes:
            if strikes not in self._flown or self._flown[strikes].verdict != Verdict.PASS:
                self._distrusted.add(strikes[0].fault)
        finest = [*grid, *moments.around_events(trunk, telemetry, armed)]
        stages = (
            [grid[::COARSEST], finest[len(grid) :], grid[::4], grid[::2]]
            if self.budget.minutes
            else []
        )
        for stage in (*stages, finest):
            wanted = self._strikes(stage)
            self._fly(msg("branches"), lambda wanted=wanted: map(self._twig, wanted))  # type: ignore[misc]
        if not ask.for_the_gate:
            self._fly(
                msg("near misses"),
                lambda: (self._twig((strike,)) for strike in at_near_misses(self._asked())),
            )
            self._fly(
                msg("edges"),
                lambda: (self._twig((strike,)) for strike in between_edges(self._asked())),
            )
        self._fly(
            msg("to the end"), lambda: (self._twig(branch.strikes) for branch in self._asked())
        )
        if ask.pairs:
            self._fly(msg("pairs"), lambda: map(self._twig, self._pairs(grid[::COARSEST])))

    def _strikes(self, times: Iterable[float]) -> list[Strikes]:
        return [(Strike(fault, at),) for at in sorted(set(times)) for fault in self.record.faults]

    def _asked(self) -> list[FlownBranch]:
        faults = self.record.faults
        return [b for b in self._flown.values() if b.fault in faults]

    def _twig(self, strikes: Strikes) -> Twig:
        """A script or a program may answer a fault at any time, and so may a failsafe that keeps the mode."""
        plan, flown = self._plan, self._flown.get(strikes)
        has_own_logic = plan.starts_programs or plan.scenario.lua
        is_doubtful = (
            strikes[1:] or strikes[0].fault in self._distrusted or (flown and flown.had_failsafe)
        )
        return Twig(
            strikes, may_end_calm=not (self._ask.to_the_end or has_own_logic or is_doubtful)
        )

    def _pairs(self, times: Sequence[float]) -> Iterator[Strikes]:
        """A second fault, while the vehicle answers a first one that it would have survived."""
        for (first,) in self._strikes(times):
            branch = self._flown.get((first,))
            if not (branch and branch.verdict == Verdict.PASS and branch.responded_at):
                continue
            for at in (round(branch.responded_at + after, 1) for after in SECOND_FAULT_AFTER):
                others = (fault for fault in self.record.faults if fault != first.fault)
                yield from ((first, Strike(fault, at)) for fault in others if at < branch.end - 3)

    def _is_missing(self, twig: Twig) -> bool:
        branch = self._flown.get(twig.strikes)
        return not branch or (branch.ended_calm and not twig.may_end_calm)

    def _fly(self, stage: str, wanted: Callable[[], Iterable[Twig]]) -> None:
        """Until none is missing of those that are then wanted, or the budget is spent."""
        tried: Counter[Twig] = Counter()
        while True:
            self._note_late_failures()
            missing = (twig for twig in dict.fromkeys(wanted()) if self._is_missing(twig))
            twigs = [twig for twig in missing if tried[twig] <= self.batch.retries]
            if not (twigs and self.left):
                self.record.left = max(self.record.left, len(twigs))
                return
            tried.update(twigs)
            self._fly_once(stage, twigs)

    def _note_late_failures(self) -> None:
        """One that came after a branch might have ended calm shows that others have ended too soon."""
        for branch in self._asked():
            is_late = branch.failed_at is None or branch.failed_at > branch.at + CALM_SECONDS
            if branch.verdict == Verdict.FAIL and is_late and not branch.was_disturbed:
                self._distrusted.add(branch.fault)

    def _fly_once(self, stage: str, twigs: Sequence[Twig]) -> None:
        began, verdicts = time.monotonic(), Counter[str]()

        def waiting() -> None:
            done = verdicts.total()
            minutes = (time.monotonic() - began) / max(done, 1) * (len(twigs) - done) / 60
            estimate = (
                msg(", about {minutes:.0f} min left", minutes=minutes)
                if done > 20 and minutes > 1
                else ""
            )
            self.working(
                msg(
                    "{stage}: {done}/{count}  {verdicts}{estimate}",
                    stage=stage,
                    done=done,
                    count=len(twigs),
                    verdicts=counted(list(verdicts.elements())),
                    estimate=estimate,
                )
            )
            if not self.left:
                raise TimeoutError

        with passing_over(TimeoutError), closing(self._lines(twigs, waiting)) as lines:
            for line in lines:
                verdicts[self._keep(line).verdict] += 1

    def _lines(
        self, twigs: Sequence[Twig], waiting: Callable[[], None]
    ) -> Generator[bytes, None, None]:
        if self.batch.cluster:
            from flightdeck.engine.studies.sweep.cluster import carry_out_on

            return carry_out_on(self.batch.cluster, self._plan, twigs, waiting)
        return carry_out(
            Order(self._plan, twigs, self.batch.jobs or cores()), self._folder, waiting
        )

    def _keep(self, line: bytes) -> FlownBranch:
        branch, plan = branch_of(line), self._plan
        path, keys = self.record.scenario_path(self._runs_dir, branch.strikes), branch.twig.keys
        if plan.starts_programs:
            keys["folder"] = os.path.relpath(
                plan.scenario.working_folder.resolve(), path.parent.resolve()
            )
        path.write_text(self._base + scenario_text({"branch": keys}).partition("\n")[2], "utf-8")
        with (self._folder / BRANCHES).open("ab") as file:
            file.write(b"\n" + line)  # so that it starts a line even after a torn one
        if branch.verdict != Verdict.ERROR:
            self._flown[branch.strikes] = evolve(branch, track=())
        self.record.flights = len(self._flown)
        return branch

    def _conclude(self, trunk: Result) -> None:
        record, branches = self.record, self.record.branches(self._runs_dir)
        found = findings_of(record, branches)
        paths = [record.scenario_path(self._runs_dir, worst.strikes) for _, worst in found]
        most = 0 if self._ask.for_the_gate else MOST_FLOWN_ALONE
        runs = self.batch.fly([plan_of_branch(path, self._plan) for path in paths[:most]])
        self.batch.controls.raise_if_cancelled()
        record.findings = [
            evolve(finding, scenario=str(path))
            for (finding, _), path in zip(found, paths, strict=True)
        ]
        for index, run in enumerate(runs):
            worst = found[index][1]
            differs = run.repeats and (run.digest, run.verdict) != (worst.digest, worst.verdict)
            record.findings[index] = evolve(record.findings[index], run=run.run_id, differs=differs)
        is_open = any(
            b.verdict != Verdict.PASS and (b.was_aloft or b.verdict != Verdict.INVALID)
            for b in branches
        )
        if found or trunk.verdict == Verdict.FAIL:
            record.outcome = StudyOutcome.FOUND
        elif (
            is_open
            or record.left
            or record.obstacle
            or not any(b.verdict == Verdict.PASS for b in branches)
        ):
            record.outcome = StudyOutcome.INCONCLUSIVE
        else:
            record.outcome = StudyOutcome.CLEAN


def plan_of_branch(path: Path, like: RunPlan) -> RunPlan:
    """A saved branch, on the firmware and with the seed of the sweep."""
    scenario = read_scenario(path, vocabulary())
    return evolve(
        like,
        scenario=scenario,
        inputs={},
        params={},
        param_files=(),
        heading=None,
        cell={},
        tape=None,
    )


def _check(plan: RunPlan, ask: Ask) -> None:
    if plan.fleet or plan.scenario.branch or plan.connect:
        raise InputError(
            msg("cannot be swept"),
            msg(
                "Give a scenario of one vehicle, without `branch`, on a simulator that flightdeck starts."
            ),
            plan.scenario.path,
        )
    if not 0.1 <= ask.every < math.inf:
        raise InputError(
            msg("cannot be {every:g}", every=ask.every), msg("Give 0.1 or more."), "--every"
        )
    for fault in ask.faults:
        try:
            branch_for(Twig((Strike(fault, 1.0),), may_end_calm=False))
        except InputError as error:
            raise InputError(error.problem, error.remedy, "--fault") from None


def _program_files(plan: RunPlan) -> list[bytes]:
    """Those that its commands name, and the Python beside them. No key could hold all that a program reads."""
    folder = plan.scenario.working_folder
    words = (
        word
        for step in plan.scenario.steps
        if step.kind == "program"
        for word in step.arguments["args"]
    )
    paths = [
        *(folder / word for word in words),
        *(folder.glob("*.py") if plan.starts_programs else ()),
    ]
    return [path.read_bytes() for path in sorted(set(paths)) if os.path.isfile(path)]  # noqa: PTH113 - a word may be too long for a path
