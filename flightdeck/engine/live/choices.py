"""What there is to choose from when starting a flight."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from attrs import evolve

from flightdeck.engine.catalogue import Catalogue
from flightdeck.engine.errors import FlightdeckError, InputError
from flightdeck.engine.execution.suite import bundled_scenarios, own_scenarios
from flightdeck.engine.files import read_input, writing
from flightdeck.engine.firmware import registry
from flightdeck.engine.firmware.aircraft.model import model_of
from flightdeck.engine.firmware.discovery import TRAINER, Firmware
from flightdeck.engine.firmware.models import Model
from flightdeck.engine.flight.choosing import find_aircraft, offered, suits
from flightdeck.engine.flight.run_plan import RunPlan, make_plan
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.live.hand_flight import hand_scenario
from flightdeck.engine.plugin_loader import load_plugins
from flightdeck.engine.settings import Settings
from flightdeck.engine.settings_files import project_dir
from flightdeck.engine.spec.aircraft import is_aircraft_file, read_aircraft
from flightdeck.engine.spec.formats.paramfile import ParamFile
from flightdeck.engine.spec.scenario.model import Scenario
from flightdeck.engine.spec.scenario.reader import read_scenario


class Choices:
    """The firmware, models and scenarios that the launcher offers."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.problems: list[str] = []
        self.models: dict[str, list[tuple[Firmware, Model]]] = {}
        """By the name of the firmware."""
        try:
            load_plugins(settings.plugins)
            names = list(registry.registered())
        except FlightdeckError as error:
            names, self.problems = [], [str(error)]
        self.has_only_the_trainer = not names and not settings.firmware
        for name in dict.fromkeys(filter(None, [settings.firmware, *names, TRAINER.name])):
            try:
                # A checkout that is registered as `rover` may hold a copter too.
                builds = registry.resolve(name)
                named_first = dict(sorted(builds.items(), key=lambda item: item[0] != name))
                self.models[name] = offered([named_first], settings)
            except FlightdeckError as error:
                self.problems.append(str(error))
        self.broken: dict[Path, InputError] = {}
        """Files that have steps, and cannot be read as a scenario."""
        self.scenarios = list(self._scenarios())
        for word in self._aircraft():
            self._offer_aircraft(word)

    def _aircraft(self) -> list[str]:
        """The paths of the one that was named, of those that scenarios name, and of those in this folder."""
        named = [self.settings.model] if is_aircraft_file(self.settings.model) else []
        found = [
            find_aircraft(scenario.model, scenario)
            for scenario in self.scenarios
            if is_aircraft_file(scenario.model)
        ]
        nearby = [*Path().glob("*.y*ml"), *project_dir().glob("aircraft/*.y*ml")]
        found += [path for path in sorted(nearby) if _has_key(path, b"mass")]
        words = [*named, *(os.path.relpath(path) for path in found)]
        return list({Path(word).resolve(): word for word in reversed(words)}.values())[::-1]

    def _offer_aircraft(self, word: str) -> None:
        """As a model of each firmware that can simulate it."""
        try:
            file = read_aircraft(find_aircraft(word))
            for offers in self.models.values():
                for firmware in dict.fromkeys(firmware for firmware, _ in offers):
                    if model := model_of(file, firmware):
                        offers.append((firmware, evolve(model, name=word)))
        except InputError as error:
            self.problems.append(str(error))

    def _scenarios(self) -> Iterator[Scenario]:
        """The user's own first: those in this folder, and under the project's `scenarios`."""
        shipped = bundled_scenarios().values()
        own = [*sorted(Path().glob("*.y*ml")), *own_scenarios()]
        own = [path.absolute() for path in own if path.resolve() not in shipped]
        for path in dict.fromkeys([*own, *shipped]):
            try:
                if path in own:
                    yield read_scenario(path, vocabulary())
                else:
                    yield _bundled(path, read_input(path), Catalogue.version)
            except InputError as error:
                if _has_key(path, b"steps"):
                    self.broken[path] = error

    def fitting(self, firmware: Firmware, model: Model) -> list[Scenario]:
        return [scenario for scenario in self.scenarios if suits(scenario, firmware, model)]

    def way_to_fly(self, path: Path) -> tuple[str, str] | None:
        """The names of the first firmware and model that suit a scenario."""
        scenarios = [scenario for scenario in self.scenarios if scenario.path == path]
        for name, offers in self.models.items():
            for firmware, model in offers:
                if any(suits(scenario, firmware, model) for scenario in scenarios):
                    return name, model.name
        return None

    def plan(
        self, firmware: str, model: str, scenario: Path | None, files: Sequence[ParamFile] = ()
    ) -> RunPlan:
        """Without a scenario, the plan of a hand flight. A scenario is read afresh."""
        settings = evolve(self.settings, firmware=firmware, model=model)
        read = read_scenario(scenario, vocabulary()) if scenario else hand_scenario([])
        return make_plan(read, settings, param_files=files)


def _has_key(path: Path, key: bytes) -> bool:
    return path.is_file() and b"\n%b:" % key in b"\n" + path.read_bytes()[: 1 << 16]


@lru_cache(maxsize=512)
def _bundled(path: Path, source: bytes, version: int) -> Scenario:
    """Reading them all takes most of a second, and the launcher asks each time that it is shown."""
    return read_scenario(path, vocabulary(), source)


def is_bundled(path: Path) -> bool:
    return path.resolve() in bundled_scenarios().values()


def own_copy(path: Path) -> Path:
    """Of a bundled scenario, with the files that it names, in the current folder."""
    scenario, copy = read_scenario(path, vocabulary()), Path(f"my_{path.name}").absolute()
    for name, data in {**scenario.files, copy.name: scenario.source}.items():
        with writing(target := copy.parent / name):
            if not target.exists():
                target.write_bytes(data)
    return copy
