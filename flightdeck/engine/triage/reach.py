"""What a scenario exercises, going by its text, and a flight for a mode that none does."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from flightdeck.engine.autopilots.modes import COPTER, MODES, PLANE, PX4, Modes
from flightdeck.engine.flight.vocabulary import VOCABULARY
from flightdeck.engine.spec.library import Library, called_by
from flightdeck.engine.spec.model import Scenario, Script
from flightdeck.engine.spec.scripts import read_scenario
from flightdeck.engine.triage.cases import CLASSES, Case

TEMPLATE = """\
schema: 1
intent: Moves each stick in {mode}. It has no criteria, as it is only compared between commits.
requires: {{vehicle: {vehicle}}}
steps:
  - takeoff: 60
  - mode: {mode}
  - {{id: roll, sticks: {{roll: 0.3}}, for: 2s}}
  - {{id: pitch, sticks: {{pitch: -0.3}}, for: 2s}}
  - {{id: yaw, sticks: {{yaw: 0.3, throttle: 0.2}}, for: 2s}}
  - release: 3s
  - hold: 2s
"""


def mode_table(target: str) -> Modes:
    return {"plane": PLANE, "px4": PX4}.get(target, COPTER)


def stick_template(name: str, mode: str, target: str) -> Scenario:
    vehicle = (
        "copter" if target != "plane" else "quadplane" if re.search("^Q|_Q", mode) else "plane"
    )
    text = TEMPLATE.format(mode=mode, vehicle=vehicle)
    return read_scenario(Path(f"{name}.yaml"), VOCABULARY, text.encode())


class Reach:
    def __init__(self, case: Case, library: Library) -> None:
        assert case.scenario
        self.case, self.scenario, self._library = case, case.scenario, library
        self.autopilot, kinds = CLASSES[case.target]
        self.vehicle = next(
            each for each in kinds if not self.scenario.requires.unmet(self.autopilot, [each])
        )
        self.hovers = self.vehicle != "plane"
        scripts = list(self._scripts(self.scenario))
        steps = [step for each in scripts for step in each.steps]
        self.params = {
            each.name for script in scripts for each in script.params_for(self.autopilot)
        }
        self.params |= {
            name for each in steps if each.kind == "set_param" for name in each.arguments["set"]
        }
        table = MODES[self.autopilot, self.vehicle]
        implied = {"mission": "mission", "goto": table.guided, "velocity": table.guided}
        names = [
            str(each.arguments["name"]) if each.kind == "mode" else implied.get(each.kind, "")
            for each in steps
        ]
        names = [str(self.scenario.inputs.get(each, each)) for each in names]
        names += re.findall(r"""mode == ["'](\w+)""", self.scenario.source.decode(errors="replace"))
        self.modes = {
            table.name_of(number) for each in names for number in table.matching(each)[:1]
        }
        self.kinds = {each.kind for each in self.scenario.steps}

    def _scripts(self, script: Script) -> Iterator[Script]:
        yield script
        capabilities = {*self.scenario.requires.capabilities, "takeoff_mode"}
        for name in filter(None, (called_by(each, VOCABULARY) for each in script.steps)):
            if procedure := self._library.pick(name, self.autopilot, self.vehicle, capabilities):
                yield from self._scripts(procedure)

    def fitness(self, modes: Sequence[str]) -> tuple[int, bool, int]:
        """For trying a parameter: it flies the changed modes, it travels, and it does much."""
        travels = bool(self.kinds & {"mission", "goto", "transition"}) and "fault" not in self.kinds
        return len(self.modes & set(modes)), travels, len(self.modes) + len(self.kinds)
