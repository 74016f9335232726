"""Decides, before the firmware is asked, which parameters a flight starts with."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping

from attrs import frozen

from flightdeck.engine.params.aircraft import is_spare_output
from flightdeck.engine.params.hardware import FRAME, RESERVED, WIRING, DumpRules, looks_sideways
from flightdeck.engine.params.renames import Renames
from flightdeck.engine.params.report import Entry, Origin, Outcome
from flightdeck.engine.spec.formats.paramfile import ParamFile

FOREIGN = "scripts or a fork"
Layer = list[Entry]
"""What one source asks for."""


def layer(
    values: Mapping[str, float], origin: Origin, source: str, where: Mapping[str, str] | None = None
) -> Layer:
    entries = (
        Entry(name, value, origin, source, flown_value=value, where=(where or {}).get(name, ""))
        for name, value in values.items()
    )
    return [
        each.left_out(RESERVED[each.name]) if each.name in RESERVED else each for each in entries
    ]


@frozen
class FileFilter:
    """Fits the files of a real aircraft to the model that will fly them."""

    rules: DumpRules
    known_names: Collection[str]
    renames: Renames
    model_name: str
    model: Mapping[str, float]
    switched: Collection[str] = ()
    """The RC channels that the scenario moves, whose functions it therefore needs."""
    own_airframe: bool = False
    """A Gazebo model may get its frame and wiring from a short file."""

    def layer(self, file: ParamFile) -> Layer:
        origin = Origin.DUMP if file.whole else Origin.FILE
        foreign = self._foreign(file)
        entries = {
            each.name: each.left_out(FOREIGN) if each.name in foreign else self._fitted(each, file)
            for each in layer(file.values, origin, file.name, file.where)
        }
        for name, value, why in self._needs(file):
            written = [each for each in self.renames.spellings(name) if each.name in file.values]
            if not written:
                entries[name] = Entry(
                    name, value, Origin.HARNESS, file.name, why=why, flown_value=value
                )
            for each in written if file.whole or not name.startswith("SIM_") else ():
                if (entry := entries[each.name]).flown_value != each.value(value):
                    entries[each.name] = entry.replaced(each.value(value), why)
        others = [
            Entry(name, value, origin, file.name).left_out(f"for component {component}")
            for component, name, value in file.others
        ]
        return [*entries.values(), *others]

    def _fitted(self, entry: Entry, file: ParamFile) -> Entry:
        name, value = entry.name, file.values[entry.name]
        spellings = self.renames.names(name)
        as_it_is = self.own_airframe and not file.whole
        if entry.outcome == Outcome.LEFT_OUT or name in (f"RC{n}_OPTION" for n in self.switched):
            return entry
        if FRAME.fullmatch(name) and not as_it_is:
            return self._framed(entry)
        if looks_sideways(name, file.values):
            return entry.left_out("devices that are not simulated")
        if sensor := self.rules.stand_in(spellings, value):
            return entry.replaced(sensor.simulated, sensor.what)
        why = self.rules.why_left_out(spellings, file.values, file.whole)
        if why == WIRING and (as_it_is or is_spare_output(name, file.values, self.model)):
            return entry
        return entry.left_out(why) if why else entry

    def _framed(self, entry: Entry) -> Entry:
        why = f"the frame of the model {self.model_name}"
        if entry.name not in self.model:
            return entry.left_out(why)
        own = self.model[entry.name]
        return entry if own == entry.value else entry.replaced(own, why)

    def _foreign(self, file: ParamFile) -> set[str]:
        """A misspelling comes alone. Several names under one new prefix are a script's or a fork's."""
        if not file.whole:
            return set()
        prefixes = {name.partition("_")[0] for name in self.known_names}
        counts = Counter(name.partition("_")[0] for name in file.values)
        new = {prefix for prefix, count in counts.items() if count > 1} - prefixes
        return {
            name
            for name in file.values
            if name.partition("_")[0] in new and not self.rules.why_left_out([name], (), True)
        }

    def _needs(self, file: ParamFile) -> Iterator[tuple[str, float, str]]:
        for name, value in file.values.items():
            if sensor := self.rules.stand_in(self.renames.names(name), value):
                yield from ((each, v, sensor.what) for each, v in sensor.needs.items())
        values = {**self.model, **file.values}
        yield from self.rules.simulator_settings(
            lambda name: self.renames.get(values, name, 0), file
        )


def stacked(layers: Iterable[Layer], renames: Renames) -> list[Entry]:
    """A later layer outranks an earlier one, under whichever name each has a parameter."""
    entries: list[Entry] = []
    for later in layers:
        winners = {renames.key(e.name): e for e in later if e.outcome != Outcome.LEFT_OUT}
        outranked = (_under(each, winners.get(renames.key(each.name))) for each in entries)
        entries = [*filter(None, outranked), *later]
    return entries


def _under(entry: Entry, winner: Entry | None) -> Entry | None:
    if not winner or entry.outcome == Outcome.LEFT_OUT:
        return entry
    return entry.left_out(f"{winner.source} sets it too") if entry.is_users else None


def defaults_of(entries: Iterable[Entry], renames: Renames) -> dict[str, float]:
    """Each value under every name that it has had. A firmware ignores the names that it lacks."""
    values = {each.name: each.flown_value for each in entries if each.flown_value is not None}
    translated = {
        spelling.name: spelling.value(value)
        for name, value in values.items()
        for spelling in renames.spellings(name)
    }
    return translated | values
