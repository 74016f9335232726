"""An exploration under way: the way in which it flies its trials."""

from __future__ import annotations

import shutil
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from pathlib import Path
from typing import NamedTuple

from attrs import evolve

from flightdeck.engine.errors import FlightdeckError
from flightdeck.engine.evidence.result import Result
from flightdeck.engine.execution.batch import Batch
from flightdeck.engine.execution.executor import Watcher
from flightdeck.engine.exploration.judging.flown import TrialFlight
from flightdeck.engine.exploration.record import Exploration
from flightdeck.engine.exploration.trial import Trial
from flightdeck.engine.flight.run_plan import RunPlan, load_library, make_plan, varied
from flightdeck.engine.flight.sharing import beginnings_of, with_shared_steps
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import Code
from flightdeck.engine.settings import Settings
from flightdeck.engine.simulators.fibers.checkpoints import checkpoint_folder
from flightdeck.engine.spec.scenario.model import Scenario
from flightdeck.engine.spec.scenario.reader import read_scenario
from flightdeck.engine.studies.session import Session

MOST_BEGINNINGS = 4000


class Side(NamedTuple):
    """What a trial is flown on."""

    firmware: str
    lua: tuple[str, ...] = ()
    program: tuple[str, ...] = ()

    def fitted(self, trial: Trial) -> Trial:
        return evolve(trial, lua=list(self.lua), program=list(self.program))


Wanted = tuple[Trial, Side, int]
"""The last is a seed."""


class ExplorationSession(Session[Exploration]):
    """Flies trials. What it stores is the record as it stood after the last whole round."""

    def __init__(self, record: Exploration, settings: Settings, batch: Batch) -> None:
        super().__init__(record, settings, batch, record.budget)
        self.folder = record.folder(settings.runs_dir)
        self.library = load_library(settings)
        self._settled = deepcopy(record)
        self._plans: dict[tuple[str, str], RunPlan] = {}
        self._beginnings: deque[str] = deque(maxlen=MOST_BEGINNINGS)

    @contextmanager
    def exploring(self) -> Iterator[None]:
        """Around the work: its flights share their boots, and its trials are cleared away."""
        with ExitStack() as stack, self.recorded():
            if not self.batch.checkpoints:
                self.batch = evolve(
                    self.batch, checkpoints=stack.enter_context(checkpoint_folder())
                )
            stack.callback(self.tidy)
            yield

    def settle(self) -> None:
        """Between rounds. Resuming goes on from here, and so flies what it would have flown."""
        self._settled = deepcopy(self.record)
        self.save()

    def to_store(self) -> Exploration:
        return evolve(self._settled, doing=self.record.doing, stopped=self.record.stopped)

    def plan(self, scenario: Scenario, firmware: str, seed: int) -> RunPlan:
        if (firmware, scenario.model) not in self._plans:
            settings = evolve(self.settings, firmware=firmware, model="", skip_unknown_params=False)
            self._plans[firmware, scenario.model] = make_plan(scenario, settings, self.library)
        return varied(evolve(self._plans[firmware, scenario.model], scenario=scenario), seed)

    def fly_plans(self, plans: Sequence[RunPlan]) -> list[Result]:
        # A hang is a finding here, so nothing is flown again for it.
        results = self.fly(plans, evolve(self.batch, watcher=Watcher(), resume=False, retries=0))
        for result in (run for run in results if run.code == Code.DISK_FULL):
            raise FlightdeckError(result.reason, msg("Then run the same command again to go on."))
        return results

    def fly_trials(self, wanted: Sequence[Wanted], *, shares: bool = False) -> list[TrialFlight]:
        """Without their evidence, into a folder that `tidy` empties.

        With `shares`, each forks from an earlier trial where it parts from that one. A flight that is
        to confirm another must not.
        """
        plans = []
        for trial, side, seed in wanted:
            text = side.fitted(trial).text().encode()
            plan = self.plan(
                read_scenario(Path("trial.yaml"), vocabulary(), text), side.firmware, seed
            )
            settings = evolve(plan.settings, runs_dir=self.folder / "trials")
            plans.append(evolve(plan, settings=settings, keeps_evidence=False))
        if shares:
            plans = with_shared_steps(plans, set(self._beginnings))
            self._beginnings.extend(key for plan in plans for key in beginnings_of(plan))
        flown = zip(wanted, self.fly_plans(plans), strict=True)
        return [TrialFlight(trial, run) for (trial, _, _), run in flown]

    def tidy(self) -> None:
        shutil.rmtree(self.folder / "trials", ignore_errors=True)
