"""A study that is flown in a thread of its own, for a screen to watch."""

from __future__ import annotations

import threading
from collections.abc import Sequence

from flightdeck.engine.errors import FlightdeckError
from flightdeck.engine.flight.plan import Plan
from flightdeck.engine.studies.batch import Batch
from flightdeck.engine.studies.findings import Findings
from flightdeck.engine.studies.study import Study
from flightdeck.engine.studies.tally import Tally


class RunningStudy:
    def __init__(self, study: Study, plans: Sequence[Plan]) -> None:
        settings = plans[0].settings
        self.study, self.tally = study, Tally()
        self.error = ""
        self._batch = Batch(settings.jobs, watcher=self.tally)
        study.save(settings.runs_dir)
        self._thread = threading.Thread(target=self._fly, args=(plans,), name="study")
        self._thread.start()

    def _fly(self, plans: Sequence[Plan]) -> None:
        try:
            self._batch.fly(plans)
            Findings(self.study, plans[0].settings.runs_dir).write()
        except (FlightdeckError, OSError) as error:
            self.error = str(error)

    @property
    def flying(self) -> bool:
        return self._thread.is_alive()

    def cancel(self) -> None:
        self._batch.controls.cancel()

    def close(self) -> None:
        self.cancel()
        self._thread.join()
