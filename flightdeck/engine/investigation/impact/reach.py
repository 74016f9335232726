"""What a scenario exercises, going by its text, and a flight for a mode that none does."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from flightdeck.engine.files import to_text
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.investigation.cases import Case, vehicle_for
from flightdeck.engine.spec.scenario.library import Library, called_by
from flightdeck.engine.spec.scenario.model import Scenario, Step, StepSequence
from flightdeck.engine.spec.scenario.reader import read_scenario
from flightdeck.engine.vehicles.families import FAMILIES
from flightdeck.engine.vehicles.kinds import kinds_of

TEMPLATE = """\
schema: 1
intent: Moves each stick in {mode}. It has no criteria, as it is only compared between commits.
requires: {{vehicle: {vehicle}}}
steps:
  - {start}
  - mode: {mode}
  - {{id: roll, sticks: {{roll: 0.3}}, for: 2s}}
  - {{id: pitch, sticks: {{pitch: -0.3}}, for: 2s}}
  - {{id: yaw, sticks: {{yaw: 0.3, throttle: 0.2}}, for: 2s}}
  - release: 3s
  - hold: 2s
"""


def stick_template(name: str, mode: str, target: str) -> Scenario:
    kinds = kinds_of(FAMILIES[target])
    kind = next((k for k in kinds if k.own_modes and re.search(k.own_modes, mode)), kinds[0])
    text = TEMPLATE.format(
        mode=mode, vehicle=kind.name, start="takeoff: 60" if kind.flies else "arm"
    )
    return read_scenario(Path(f"{name}.yaml"), vocabulary(), text.encode())


class Reach:
    """The modes and parameters that a scenario uses."""

    def __init__(self, case: Case, library: Library) -> None:
        assert case.scenario
        self.case, self.scenario, self._library = case, case.scenario, library
        family = FAMILIES[case.target]
        self.autopilot = family.autopilot.name
        self.vehicle = vehicle_for(self.scenario, case.target) or kinds_of(family)[0]
        self.kinds = {each.kind for each in self.scenario.steps}
        scripts = list(self._scripts(self.scenario))
        self.params = {name for each in scripts for name in self._params_of(each)}
        self.modes = self._modes_of([step for each in scripts for step in each.steps])

    def _params_of(self, script: StepSequence) -> Iterator[str]:
        yield from (each.name for each in script.params_for(self.autopilot))
        for step in script.steps:
            if step.kind == "set_param":
                yield from step.arguments["set"]

    def _modes_of(self, steps: Sequence[Step]) -> set[str]:
        table, scenario = self.vehicle.modes, self.scenario
        implied = {"mission": "mission", "goto": table.guided, "velocity": table.guided}
        names = [implied[each.kind] for each in steps if each.kind in implied]
        asked = (each.arguments["name"] for each in steps if each.kind == "mode")
        names += [str(scenario.inputs.get(each, each)) for each in asked]
        names += re.findall(r"""mode == ["'](\w+)""", to_text(scenario.source))
        return {table.name_of(number) for each in names for number in table.matching(each)[:1]}

    def _scripts(self, script: StepSequence) -> Iterator[StepSequence]:
        yield script
        capabilities = {*self.scenario.requires.capabilities, *self.vehicle.usual_capabilities}
        for name in filter(None, (called_by(each, vocabulary()) for each in script.steps)):
            if procedure := self._library.pick(
                name, self.autopilot, self.vehicle.name, capabilities
            ):
                yield from self._scripts(procedure)

    def fitness(self, modes: Sequence[str]) -> tuple[int, bool, int]:
        """For trying a parameter: it flies the changed modes, it travels, and it does much."""
        travels = bool(self.kinds & {"mission", "goto", "transition"}) and "fault" not in self.kinds
        return len(self.modes & set(modes)), travels, len(self.modes) + len(self.kinds)
