"""Flies branches by forking a flight, both its simulator and the process that flies it.

This runs in a process of its own, which has no other thread.
"""

from __future__ import annotations

import os
import shutil
import signal
import traceback
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import mkdtemp
from typing import NoReturn

from attrs import evolve

from flightdeck.engine.exec_wrapper import die_with_parent
from flightdeck.engine.flight.branching import LEAD
from flightdeck.engine.flight.piloting import ROUND_SECONDS
from flightdeck.engine.flight.run_plan import RunPlan
from flightdeck.engine.flight.runner import Flight
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.logs.run import read_run_logs
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import Code, Verdict
from flightdeck.engine.spec.scenario.model import Branch
from flightdeck.engine.spec.scenario.reader import read_scenario
from flightdeck.engine.spec.scenario.writer import scenario_text
from flightdeck.engine.studies.sweep.judging import judge_branch
from flightdeck.engine.studies.sweep.record import FlownBranch, Twig, line_of
from flightdeck.engine.studies.sweep.thinning import ThinnedLog

_LINE = "branch.json"


def branch_for(twig: Twig) -> Branch:
    """Raises InputError for a fault or an argument that does not exist."""
    if not twig.strikes:
        return Branch(())
    text = scenario_text({"steps": ["arm"], "branch": twig.keys})
    branch = read_scenario(Path("--fault"), vocabulary(), text.encode()).branch
    assert branch
    return branch


class Brood:
    """The forks of this process, each of which flies one branch in a folder of its own."""

    def __init__(self, scratch: Path, most: int, tell: Callable[[bytes], None]) -> None:
        self.scratch, self._most, self._tell = scratch, most, tell
        self._flying: dict[int, tuple[Twig, Path]] = {}

    def fork(
        self, twig: Twig, prepare: Callable[[Path], None] = lambda folder: None
    ) -> Path | None:
        """The fork gets its folder, and we get None once it has called `prepare`."""
        self.wait(self._most - 1)
        folder, (ours, theirs) = Path(mkdtemp(dir=self.scratch)), os.pipe()
        parent = os.getpid()
        if pid := os.fork():
            os.close(theirs)
            os.read(ours, 1)
            os.close(ours)
            self._flying[pid] = twig, folder
            return None
        die_with_parent(signal.SIGKILL)
        try:
            if os.getppid() != parent:
                os._exit(1)
            prepare(folder)
            os.write(theirs, b".")
        except BaseException:  # noqa: BLE001 - nothing of the parent's may be tidied from here
            _die()
        return folder

    def wait(self, most: int = 0) -> None:
        """Until no more than so many are flying."""
        while len(self._flying) > most:
            pid = os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT).si_pid  # type: ignore[union-attr]
            if pid not in self._flying:  # the simulator, whose end the flight will find
                pid = next(iter(self._flying))
            status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
            twig, folder = self._flying.pop(pid)
            self._tell(
                (folder / _LINE).read_bytes() if status == 0 else line_of(_lost(twig, status))
            )
            shutil.rmtree(folder, ignore_errors=True)


def _lost(twig: Twig, status: int) -> FlownBranch:
    return FlownBranch(
        strikes=twig.strikes,
        may_end_calm=twig.may_end_calm,
        verdict=Verdict.ERROR,
        reason=msg("the process that flew it ended with status {status}", status=status),
        cause=Code.WORKER_LOST,
    )


def _die() -> NoReturn:
    traceback.print_exc()
    os._exit(1)


def _with(plan: RunPlan, twig: Twig, runs_dir: Path) -> RunPlan:
    scenario = evolve(plan.scenario, branch=branch_for(twig))
    return evolve(plan, scenario=scenario, settings=evolve(plan.settings, runs_dir=runs_dir))


def _conclude(flight: Flight, twig: Twig, folder: Path) -> NoReturn:
    """Ends a fork."""
    try:
        (aircraft,) = flight.aircraft
        record, scenario = aircraft.record, evolve(flight.plan.scenario, branch=branch_for(twig))
        logs = read_run_logs(
            aircraft.folder, record.home, record.vehicle, record.reboot_times, scenario.terrain
        )
        (folder / _LINE).write_bytes(line_of(judge_branch(aircraft, scenario, twig, logs)))
    except BaseException:  # noqa: BLE001 - as above
        _die()
    os._exit(0)


class _Stem(Flight):
    """Flies what some branches have in common, and forks each just before it parts."""

    def __init__(self, plan: RunPlan, twigs: deque[Twig], brood: Brood, checkpoints: Path) -> None:
        """It takes from `twigs`, which are in the order of their times, those that it can fork."""
        super().__init__(plan, checkpoints=checkpoints)
        self._twigs, self._brood = twigs, brood
        self.own: tuple[Twig, Path] | None = None
        """In a fork: its branch and its folder."""
        assert self.watched.branching
        self._branching = self.watched.branching
        self._branching.is_open = True
        self._has_begun = False
        reads_the_log = any(criterion.condition.logged for criterion in plan.scenario.expect)
        self._thinned = None if reads_the_log or self._branching.branch.steps else ThinnedLog()

    def after_a_round(self) -> None:
        aircraft = self.watched
        if self.own or not aircraft.is_ready:
            return
        now, transport = aircraft.link.now, aircraft.simulator.transport
        while self._twigs and transport.takes_turns:
            parts_at = self._twigs[0].strikes[-1].at - LEAD
            if now < parts_at - 2.5 * ROUND_SECONDS:
                self._has_begun = True
                return
            if now >= parts_at and self._has_begun:  # its clock has leapt, as at a reboot
                break
            transport.ensure_process()
            aircraft.recorder.flush()
            if (
                self._thinned
                and (logs := aircraft.simulator.own_logs())
                and logs[0].suffix == ".ulg"
            ):
                self._thinned.follow(logs[0])
            twig = self._twigs.popleft()
            if folder := self._brood.fork(twig, aircraft.go_on_in):
                self.own, self.events.open, self.listener = (
                    (twig, folder),
                    False,
                    lambda event: None,
                )
                self._branching.branch, self._branching.is_open = branch_for(twig), False
                return
        self.controls.cancel()

    def thin_its_log(self) -> None:
        log = self.watched.folder / self.watched.simulator.log_name
        if self._thinned and log.suffix == ".ulg" and log.exists():
            self._thinned.apply_to(log)


def fly_twigs(plan: RunPlan, twigs: Sequence[Twig], brood: Brood, checkpoints: Path) -> None:
    """They differ only in their last strike. Those that cannot be forked fly from the start."""
    waiting = deque(sorted(twigs, key=lambda twig: twig.strikes[-1].at))
    if not plan.starts_programs:
        common = Twig(twigs[0].strikes[:-1], may_end_calm=False)
        stem = _Stem(_with(plan, common, brood.scratch), waiting, brood, checkpoints)
        try:
            stem.fly_to_the_end()
            if stem.own:
                stem.thin_its_log()
        finally:
            if stem.own:
                _conclude(stem, *stem.own)
        shutil.rmtree(stem.folder, ignore_errors=True)
    for twig in waiting:
        if folder := brood.fork(twig):
            try:
                flight = Flight(_with(plan, twig, folder), checkpoints=checkpoints)
                flight.fly_to_the_end()
            except BaseException:  # noqa: BLE001 - as above
                _die()
            _conclude(flight, twig, folder)
