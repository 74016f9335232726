"""A run or a log, read and ready to be shown."""

from __future__ import annotations

from pathlib import Path

from flightdeck.engine.evidence.stored_run import result_targets
from flightdeck.engine.messages import join, msg, own_word
from flightdeck.engine.viewing.flight_log import FlightLog, track_of
from flightdeck.engine.viewing.timeline import TROUBLES, events_of, story_of
from flightdeck.engine.viewing.views import opening


class Review:
    """Making one does the slow work, so that a screen can leave that to a thread."""

    def __init__(self, path: Path, vehicle: str = "") -> None:
        self.log = log = FlightLog.open(path, vehicle)
        self.events = events_of(log)
        self.story = story_of(log, self.events)
        self.view, self.moment = opening(log, self.story)
        self.track, self.active_items = log.track, log.plans.active_items
        targets = result_targets(log.run.result, log.run.vehicle) if log.run else []
        self.targets = [(north, east) for north, east, name in targets if not name.isdecimal()]
        self.companions = {
            name: (log.main.home.offset(home.lat, home.lon), track_of(logs.telemetry, log.span))
            for name, logs in log.fleet.items()
            if log.run and name != log.run.vehicle and (home := logs.telemetry.home)
        }
        """The other vehicles: where the home of each is, and its track from there."""

    @property
    def headline(self) -> tuple[str, str]:
        """Of a log file: what it is, and how it ended and why, or else its first warning."""
        _, vehicle, version = self.log.main.identity
        flown = sum(end - start for start, end in self.log.armed)
        state = (
            msg("armed for {flown:.0f} s", flown=flown) if self.log.armed else msg("never armed")
        )
        what = join(
            ", ",
            filter(
                None, [vehicle and msg("a {vehicle}", vehicle=own_word(vehicle)), version, state]
            ),
        )
        if self.log.diagnosis.causes or self.log.diagnosis.ending.is_bad:
            return what, self.log.diagnosis.summary
        first = next(
            (
                happening
                for happening in self.story
                if happening.kind in TROUBLES and happening.at == self.moment
            ),
            None,
        )
        return (
            what,
            msg("At {at:.1f} s: {text}", at=first.at, text=first.text)
            if first
            else msg("No trouble was found in it."),
        )
