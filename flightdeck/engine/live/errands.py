"""Studies and investigations that run in a thread of their own, for a screen to watch."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence

from flightdeck.engine.errors import FlightdeckError
from flightdeck.engine.flight.plan import Plan
from flightdeck.engine.settings import Settings
from flightdeck.engine.studies.batch import Batch
from flightdeck.engine.studies.conclusions import Conclusions
from flightdeck.engine.studies.study import Study
from flightdeck.engine.studies.study_report import write_study_report
from flightdeck.engine.studies.tally import Tally
from flightdeck.engine.triage.investigate import investigate, open_lab
from flightdeck.engine.triage.record import Request


class Errand:
    def __init__(self, settings: Settings) -> None:
        self.name, self.error, self.tally = "", "", Tally()
        self.batch = Batch(settings.jobs, watcher=self.tally)

    def start(self, name: str, work: Callable[[], object]) -> Errand:
        def attempt() -> None:
            try:
                work()
            except (FlightdeckError, OSError) as error:
                self.error = str(error)
            except KeyboardInterrupt:
                self.error = "cancelled"

        self.name, self._thread = name, threading.Thread(target=attempt, name="errand")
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


def flying_study(study: Study, plans: Sequence[Plan]) -> Errand:
    def work() -> None:
        errand.batch.fly(plans)
        write_study_report(Conclusions(study, settings.runs_dir))

    settings = plans[0].settings
    study.save(settings.runs_dir)
    errand = Errand(settings)
    return errand.start(study.name, work)


def investigating(request: Request, settings: Settings) -> Errand:
    errand = Errand(settings)
    lab = open_lab(request, settings, errand.batch)
    lab.say("starting")
    return errand.start(lab.record.id, lambda: investigate(lab))
