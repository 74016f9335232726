"""What an investigation flies at each commit."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from attrs import Factory, evolve, frozen

from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence.result import Result
from flightdeck.engine.flight.plan import Plan, load_library, make_plan
from flightdeck.engine.flight.vocabulary import VOCABULARY
from flightdeck.engine.settings import Settings
from flightdeck.engine.spec.model import Scenario
from flightdeck.engine.studies.batch import Batch
from flightdeck.engine.studies.planning import inputs_for
from flightdeck.engine.studies.suite import load_scenarios
from flightdeck.engine.triage.record import Request

CLASSES = {
    "copter": ("ardupilot", ["copter"]),
    "trainer": ("ardupilot", ["copter"]),
    "plane": ("ardupilot", ["plane", "quadplane", "tailsitter"]),
    "px4": ("px4", ["copter"]),
}


@frozen(eq=False)
class Case:
    name: str
    target: str
    scenario: Scenario | None = None
    params: Mapping[str, float] = Factory(dict)
    """Those that make it a variant of its scenario."""
    extra: bool = False
    """Whether --targeted made it up. It may then turn out not to fly at all."""


class Sortie(NamedTuple):
    case: Case
    seed: int
    build: Path


class Suite(ABC):
    cases: list[Case]

    @property
    def targets(self) -> list[str]:
        return list(dict.fromkeys(each.target for each in self.cases))

    @abstractmethod
    def fly(self, orders: Sequence[Sortie], batch: Batch) -> list[Result]:
        """One result for each order. What was flown before is not flown again."""


def target_for(scenario: Scenario, targets: Sequence[str]) -> str | None:
    return next((each for each in targets if not scenario.requires.unmet(*CLASSES[each])), None)


class Scenarios(Suite):
    def __init__(self, request: Request, targets: Sequence[str], settings: Settings) -> None:
        self.request, self.library = request, load_library(settings)
        self.settings = evolve(settings, model=request.model)
        scenarios = list(
            {each.path: each for each in load_scenarios(request.scenarios or ["all"])}.values()
        )
        inputs_for(scenarios, request.inputs)
        self.cases = []
        for each in scenarios:
            self.library.reachable(each, VOCABULARY)
            if any(case.name == each.id for case in self.cases):
                raise InputError("has the name of another scenario", "Rename one.", each.path)
            if target := target_for(each, targets):
                self.cases.append(Case(each.id, target, each))
        if not self.cases:
            problem = f"none of these scenarios can fly on {' or '.join(targets)}"
            raise InputError(problem, "Check what they require, and --vehicle.")

    def plan(self, order: Sortie) -> Plan:
        case, request = order.case, self.request
        assert case.scenario
        return make_plan(
            case.scenario,
            evolve(self.settings, firmware=str(order.build)),
            self.library,
            order.seed,
            {name: v for name, v in request.inputs.items() if name in case.scenario.inputs},
            {**request.params, **case.params},
        )

    def fly(self, orders: Sequence[Sortie], batch: Batch) -> list[Result]:
        return batch.fly([self.plan(each) for each in orders])
