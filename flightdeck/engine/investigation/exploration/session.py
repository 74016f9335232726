"""An exploration under way: its record, its budget, and the way in which it flies and reports."""

from __future__ import annotations

import math
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from pathlib import Path

from attrs import evolve

from flightdeck.engine.errors import FlightdeckError
from flightdeck.engine.evidence.result import Result
from flightdeck.engine.execution.batch import Batch
from flightdeck.engine.execution.executor import Watcher
from flightdeck.engine.flight.endings import DISK_FULL
from flightdeck.engine.flight.run_plan import RunPlan, load_library, make_plan, varied
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.investigation.exploration.judging.behaviour import Behaviour
from flightdeck.engine.investigation.exploration.record import Exploration
from flightdeck.engine.investigation.exploration.trial import Trial
from flightdeck.engine.settings import Settings
from flightdeck.engine.spec.scenario.model import Scenario
from flightdeck.engine.spec.scenario.reader import read_scenario

Wanted = tuple[Trial, str, int]
"""A trial, the firmware and a seed."""


class Session:
    """Every flight goes through here, and is counted."""

    def __init__(self, record: Exploration, settings: Settings, batch: Batch) -> None:
        self.record, self.settings, self.batch = record, settings, batch
        self.folder = record.folder(settings.runs_dir)
        self.library = load_library(settings)
        self.reserve = 0
        """Flights that are held back, to save and bisect a finding."""
        self._settled = deepcopy(record)
        self._plans: dict[tuple[str, str], RunPlan] = {}
        self._clocked = self._saved = time.monotonic()

    @property
    def spare(self) -> float:
        """The flights that may still be spent, whatever the time."""
        return (self.record.budget.flights or math.inf) - self.record.flights - self.reserve

    @property
    def left(self) -> float:
        """The same, but none once the minutes are over."""
        self._clock()
        minutes = self.record.budget.minutes
        return 0 if minutes and self.record.seconds >= minutes * 60 else self.spare

    def _clock(self) -> None:
        now = time.monotonic()
        self.record.seconds, self._clocked = self.record.seconds + now - self._clocked, now

    @contextmanager
    def off_the_clock(self) -> Iterator[None]:
        self._clock()
        try:
            yield
        finally:
            self._clocked = time.monotonic()

    def say(self, text: str) -> None:
        self.batch.watcher.remark(text)

    def working(self, text: str) -> None:
        self.batch.controls.raise_if_cancelled()
        self.batch.watcher.working(text)
        if time.monotonic() - self._saved > 2:
            self._write(text)

    def save(self) -> None:
        """Between rounds. Resuming goes on from here, and so flies what it would have flown."""
        self._settled = deepcopy(self.record)
        self._write(self.record.doing)

    def stop(self, why: str) -> None:
        with suppress(OSError):
            self._write(f"stopped: {why}")

    def _write(self, doing: str) -> None:
        self.record.doing = self._settled.doing = doing
        self._settled.save(self.settings.runs_dir)
        self._saved = time.monotonic()

    def plan(self, scenario: Scenario, firmware: str, seed: int) -> RunPlan:
        if (firmware, scenario.model) not in self._plans:
            settings = evolve(self.settings, firmware=firmware, model="", skip_unknown_params=False)
            self._plans[firmware, scenario.model] = make_plan(scenario, settings, self.library)
        return varied(evolve(self._plans[firmware, scenario.model], scenario=scenario), seed)

    def fly_plans(self, plans: Sequence[RunPlan]) -> list[Result]:
        # A hang is a finding here, so nothing is flown again for it.
        results = evolve(self.batch, watcher=Watcher(), resume=False, retries=0).fly(plans)
        self.batch.controls.raise_if_cancelled()
        self.record.flights += len(results)
        for each in (each for each in results if each.code == DISK_FULL):
            raise FlightdeckError(each.reason, "Then run the same command again to go on.")
        return results

    def fly(self, wanted: Sequence[Wanted]) -> list[Behaviour]:
        """Into a folder that `tidy` empties, as thousands of runs would fill the disk."""
        plans = []
        for trial, firmware, seed in wanted:
            scenario = read_scenario(Path("trial.yaml"), vocabulary(), trial.text().encode())
            plan = self.plan(scenario, firmware, seed)
            plans.append(
                evolve(plan, settings=evolve(plan.settings, runs_dir=self.folder / "trials"))
            )
        flown = zip(wanted, self.fly_plans(plans), strict=True)
        return [Behaviour(trial, run) for (trial, _, _), run in flown]

    def tidy(self) -> None:
        shutil.rmtree(self.folder / "trials", ignore_errors=True)
