"""What there is to choose from when starting a flight."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from attrs import evolve

from flightdeck.engine.errors import FlightdeckError, InputError
from flightdeck.engine.execution.suite import bundled_scenarios, own_scenarios
from flightdeck.engine.firmware import registry
from flightdeck.engine.firmware.discovery import TRAINER, Firmware
from flightdeck.engine.firmware.models import Model
from flightdeck.engine.flight.run_plan import RunPlan, make_plan, offered, suits
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.live.hand_flight import hand_scenario
from flightdeck.engine.settings import Settings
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
            names = list(registry.registered())
        except FlightdeckError as error:
            names, self.problems = [], [str(error)]
        self.bare = not names and not settings.firmware
        for name in dict.fromkeys(filter(None, [settings.firmware, *names, TRAINER.name])):
            try:
                # A checkout that is registered as `rover` may hold a copter too.
                builds = registry.resolve(name)
                named_first = dict(sorted(builds.items(), key=lambda each: each[0] != name))
                self.models[name] = offered([named_first], settings)
            except FlightdeckError as error:
                self.problems.append(str(error))
        self.scenarios = list(self._scenarios())

    def _scenarios(self) -> Iterator[Scenario]:
        """The user's own first: those in this folder, and under the project's `scenarios`."""
        shipped = bundled_scenarios().values()
        own = [*sorted(Path().glob("*.y*ml")), *own_scenarios()]
        own = [each.absolute() for each in own if each.resolve() not in shipped]
        for path in dict.fromkeys([*own, *shipped]):
            try:
                yield read_scenario(path, vocabulary())
            except InputError as error:
                if path.is_file() and b"\nsteps:" in b"\n" + path.read_bytes()[: 1 << 16]:
                    self.problems.append(str(error))

    def fitting(self, firmware: Firmware, model: Model) -> list[Scenario]:
        return [each for each in self.scenarios if suits(each, firmware, model)]

    def plan(self, firmware: str, model: str, scenario: Scenario | None) -> RunPlan:
        """Without a scenario, the plan of a hand flight. A scenario is read afresh."""
        settings = evolve(self.settings, firmware=firmware, model=model)
        return make_plan(
            read_scenario(scenario.path, vocabulary()) if scenario else hand_scenario([]), settings
        )
