"""Studies and investigations that run in a thread of their own, for a screen to watch."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

from flightdeck.engine.debug_log import log
from flightdeck.engine.errors import InputError
from flightdeck.engine.execution.batch import Batch
from flightdeck.engine.execution.progress import Progress
from flightdeck.engine.exploration.explore import Explorer
from flightdeck.engine.exploration.record import Subject
from flightdeck.engine.flight.run_plan import RunPlan
from flightdeck.engine.flight.stored_inputs import stored_plan
from flightdeck.engine.formatting import command_line
from flightdeck.engine.investigation.investigate import investigate, open_investigation
from flightdeck.engine.investigation.record import Request
from flightdeck.engine.messages import msg
from flightdeck.engine.settings import Settings
from flightdeck.engine.simulators.fibers.checkpoints import checkpoint_folder
from flightdeck.engine.studies.campaigns.campaign import Campaign
from flightdeck.engine.studies.campaigns.flying import fly_campaign
from flightdeck.engine.studies.record import Budget
from flightdeck.engine.studies.report import write_report
from flightdeck.engine.studies.session import Session
from flightdeck.engine.studies.sweep.record import FlownBranch, Sweep
from flightdeck.engine.studies.sweep.report import sweep_report
from flightdeck.engine.studies.sweep.sweep import Sweeper, plan_of_branch


class Job:
    """One study, investigation or exploration in the background."""

    def __init__(self, settings: Settings) -> None:
        self.name, self.tally = "", Progress()
        self.failure: Exception | None = None
        """What ended it, if that was neither its work nor a cancellation."""
        self._at_the_end = ExitStack()
        boots = self._at_the_end.enter_context(checkpoint_folder())
        self.batch = Batch(settings.jobs, watcher=self.tally, checkpoints=boots)

    def start(self, name: str, work: Callable[[], object]) -> Job:
        def attempt() -> None:
            try:
                with self._at_the_end:
                    work()
            except KeyboardInterrupt:
                log.debug("%s was cancelled", name)
            except Exception as error:  # noqa: BLE001 - nobody else could hear of it from this thread
                log.debug("%s failed", name, exc_info=True)
                self.failure = error

        self.name, self._thread = name, threading.Thread(target=attempt, name="job")
        self._thread.start()
        return self

    @property
    def flying(self) -> bool:
        return self._thread.is_alive()

    def cancel(self) -> None:
        self.batch.controls.cancel()

    def close(self) -> None:
        self.cancel()
        self._thread.join()


def flying_study(study: Campaign, plans: Sequence[RunPlan]) -> Job:
    settings = plans[0].settings
    job = Job(settings)
    session = Session(study, settings, job.batch)
    session.save()
    return job.start(study.name, lambda: fly_campaign(session, plans))


def investigating(request: Request, settings: Settings) -> Job:
    job = Job(settings)
    session = open_investigation(request, settings, job.batch)
    session.say("starting")
    return job.start(session.record.id, lambda: investigate(session))


def exploring(subject: Subject, budget: Budget, settings: Settings) -> Job:
    job = Job(settings)
    explorer = Explorer(subject, budget, settings, job.batch)
    explorer.session.save()
    return job.start(explorer.record.id, explorer.explore)


def sweeping(sweeper: Sweeper) -> Job:
    job = Job(sweeper.settings)
    sweeper.batch = job.batch

    def work() -> None:
        sweep, runs_dir = sweeper.sweep(), sweeper.settings.runs_dir
        write_report(sweep_report(sweep, runs_dir).document, sweep, runs_dir)

    return job.start(sweeper.record.id, work)


def flying_branch(
    sweep: Sweep, branch: FlownBranch, settings: Settings, landed: Callable[[Path], None]
) -> Job:
    """Unless its run is stored already. A sweep may have come from anyone, so this starts only what a replay would."""
    job, runs_dir = Job(settings), settings.runs_dir
    trunk = stored_plan(runs_dir / sweep.run, settings)
    plan = plan_of_branch(sweep.scenario_path(runs_dir, branch.strikes), trunk)
    if plan.starts_programs:
        line = command_line(
            "run", str(plan.scenario.path), firmware=sweep.firmware, seed=sweep.seed or None
        )
        raise InputError(
            msg("this branch starts programs"), msg("Fly it with: {folder}", folder=line)
        )

    def work() -> None:
        for run in job.batch.fly([plan]):
            landed(Path(run.path))

    return job.start(branch.fault, work)
