"""Checks against the running firmware what became of each parameter, and keeps the account."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from attrs import evolve

from flightdeck.engine.events import ParametersChanged
from flightdeck.engine.link.commands import set_rates
from flightdeck.engine.link.link import Task
from flightdeck.engine.link.parameters import BATCH, same
from flightdeck.engine.params.boot import layer
from flightdeck.engine.params.report import (
    NOT_IN_FIRMWARE,
    UNKNOWN,
    Entry,
    Origin,
    Outcome,
    summary,
)
from flightdeck.engine.signals import USUAL_RATE
from flightdeck.engine.vehicles.vehicle import Vehicle

SKIP_THEM = "Correct the spelling, or go on without with --skip-unknown-params."
_MUST_TAKE = (Origin.HARNESS, Origin.FILE, Origin.NAMED)


class ParameterAccount:
    """Sets and verifies a flight's parameters. `entries` says what became of each."""

    def __init__(self, vehicle: Vehicle) -> None:
        self.vehicle, self.params = vehicle, vehicle.params
        self.entries: list[Entry] = []

    def verify_boot(self, asked: Sequence[Entry], skip_unknown: bool) -> Task[None]:
        """A vehicle that was running before we came is given its parameters only now."""
        params = self.params
        wanted = {e.name: e.flown_value for e in asked if e.flown_value is not None}
        doubtful = [each.name for each in asked if self._must_exist(each)]
        own = [each.name for each in asked if each.origin != Origin.MODEL and each.name in wanted]
        if sum(not params.spelling(name) for name in (*own, *doubtful)) > BATCH:
            set_rates(self.vehicle.link, dict.fromkeys(self.vehicle.streams, USUAL_RATE))
        lacking = yield from params.look_up([*own, *doubtful], patient=False)
        missing = set(lacking).intersection(doubtful)
        if params.added_until > 0:
            missing = set((yield from params.look_up(sorted(missing))))
        unknown = {each.name: each.where for each in asked if each.name in missing}
        if unknown and not skip_unknown:
            raise params.missing(unknown, SKIP_THEM)
        if self.vehicle.attached:
            yield from params.write(params.native(wanted), insist=False)
        elif params.added_until > 0:  # a file of defaults does not reach what a script adds
            known = self.vehicle.autopilot.known_names
            own = [e.name for e in asked if e.origin in _MUST_TAKE or e.name not in known]
            added = {name: wanted[name] for name in own if name in wanted}
            yield from params.write(params.native(added), insist=False)
        self._note(
            each.left_out(UNKNOWN) if each.name in missing else self._settled(each, wanted)
            for each in asked
        )
        params.insist(
            {
                each.flown_name: each.flown_value
                for each in self.entries
                if each.origin in _MUST_TAKE and each.flown_value is not None
            }
        )

    def _must_exist(self, entry: Entry) -> bool:
        """A file may hold the names of other versions and boards, but no misspelt one."""
        if entry.origin == Origin.NAMED:
            return entry.outcome != Outcome.LEFT_OUT
        if not entry.is_users or entry.why.startswith("for component"):
            return False
        if entry.origin == Origin.DUMP and (entry.flown_value is None or entry.name[:4] == "SIM_"):
            return False
        known = self.vehicle.autopilot.known_names
        return known.isdisjoint(self.params.renames.names(entry.name))

    def _settled(self, entry: Entry, wanted: Mapping[str, float]) -> Entry:
        params = self.params
        if entry.flown_value is None:
            return entry
        if not (spelling := params.spelling(entry.name)):
            return entry.left_out(NOT_IN_FIRMWARE)
        if spelling.name != entry.name and spelling.name in wanted:
            return entry.left_out(f"{spelling.name} is set too")
        entry, actual = self._translated(entry), params.values[spelling.name]
        assert entry.flown_value is not None
        if same(actual, entry.flown_value):
            return entry
        if spelling.name != entry.name and params.is_integer(spelling.name):
            cut = actual == int(spelling.value(wanted[entry.name]))
            if cut:  # the firmware cuts a fraction off, where we would round it
                return evolve(entry, flown_value=actual)
        if entry.origin in _MUST_TAKE:
            return entry
        return entry.replaced(actual, "the firmware's own choice")

    def _translated(self, entry: Entry) -> Entry:
        """Of a parameter that the firmware has."""
        spelling = self.params.spelling(entry.name)
        assert spelling
        entry = evolve(entry, flown_name=spelling.name)
        if spelling.name == entry.name:
            return entry
        if entry.flown_value is not None:
            value = self.params.native({entry.name: entry.flown_value})[spelling.name]
            entry = evolve(entry, flown_value=value)
        if entry.outcome != Outcome.APPLIED:
            return entry
        return evolve(entry, outcome=Outcome.TRANSLATED, why=spelling.note or "renamed")

    def require(self, names: Iterable[str]) -> Task[None]:
        """For names that a scenario reads."""
        yield from self.params.require(names := list(names))
        read = (self._translated(Entry(name, None, Origin.STEP, "the scenario")) for name in names)
        noted = {each.name for each in self.entries if each.value is None}
        self._note(e for e in read if e.outcome == Outcome.TRANSLATED and e.name not in noted)

    def write(self, wanted: Mapping[str, float], step: str) -> Task[None]:
        """For values that a step sets."""
        asked = layer(wanted, Origin.STEP, step)
        yield from self.params.write(
            {each.name: each.flown_value for each in asked if each.flown_value is not None}
        )
        self.entries = [e for e in self.entries if e.value is not None or e.name not in wanted]
        self._note(e if e.outcome == Outcome.LEFT_OUT else self._translated(e) for e in asked)

    def _note(self, new: Iterable[Entry]) -> None:
        self.entries += (added := list(new))
        link = self.vehicle.link
        for line in summary(added):
            link.emit(ParametersChanged(link.now, line))
