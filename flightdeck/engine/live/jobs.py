"""Studies and investigations that run in a thread of their own, for a screen to watch."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence

from flightdeck.engine.errors import FlightdeckError
from flightdeck.engine.execution.batch import Batch
from flightdeck.engine.execution.progress import Progress
from flightdeck.engine.flight.run_plan import RunPlan
from flightdeck.engine.investigation.exploration.explore import Explorer
from flightdeck.engine.investigation.exploration.record import Subject
from flightdeck.engine.investigation.investigate import investigate, open_investigation
from flightdeck.engine.investigation.record import Budget, Request
from flightdeck.engine.settings import Settings
from flightdeck.engine.studies.campaigns.conclusions import Conclusions
from flightdeck.engine.studies.campaigns.report import write_study_report
from flightdeck.engine.studies.campaigns.study import Study


class Job:
    """One study, investigation or exploration in the background."""

    def __init__(self, settings: Settings) -> None:
        self.name, self.error, self.tally = "", "", Progress()
        self.batch = Batch(settings.jobs, watcher=self.tally)

    def start(self, name: str, work: Callable[[], object]) -> Job:
        def attempt() -> None:
            try:
                work()
            except (FlightdeckError, OSError) as error:
                self.error = str(error)
            except KeyboardInterrupt:
                self.error = "cancelled"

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


def flying_study(study: Study, plans: Sequence[RunPlan]) -> Job:
    def work() -> None:
        job.batch.fly(plans)
        write_study_report(Conclusions(study, settings.runs_dir))

    settings = plans[0].settings
    study.save(settings.runs_dir)
    job = Job(settings)
    return job.start(study.name, work)


def investigating(request: Request, settings: Settings) -> Job:
    job = Job(settings)
    runner = open_investigation(request, settings, job.batch)
    runner.say("starting")
    return job.start(runner.record.id, lambda: investigate(runner))


def exploring(subject: Subject, budget: Budget, settings: Settings) -> Job:
    job = Job(settings)
    explorer = Explorer(subject, budget, settings, job.batch)
    explorer.session.save()
    return job.start(explorer.record.id, explorer.explore)
