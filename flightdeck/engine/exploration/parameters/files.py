"""The exploration of what differs between two parameter files."""

from __future__ import annotations

from pathlib import Path

from flightdeck.engine.execution.batch import Batch
from flightdeck.engine.exploration.parameters.explore import ParameterExplorer
from flightdeck.engine.exploration.record import Subject
from flightdeck.engine.flight.run_plan import RunPlan, make_plan
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.logs.param_source import read_param_source
from flightdeck.engine.settings import Settings
from flightdeck.engine.spec.scenario.reader import read_scenario
from flightdeck.engine.spec.scenario.writer import scenario_text
from flightdeck.engine.studies.comparison.parameters import changes_between, users_values
from flightdeck.engine.studies.record import Budget


def between_files(
    old: Path | None, new: Path, subject: Subject, budget: Budget, settings: Settings, batch: Batch
) -> ParameterExplorer:
    """Without an old file, the new one is set against the model's own parameters."""
    keys = {"requires": subject.vehicle and {"vehicle": subject.vehicle}, "steps": [{"hold": 1}]}
    scenario = read_scenario(Path("parameters.yaml"), vocabulary(), scenario_text(keys).encode())

    def plan_with(path: Path | None) -> RunPlan:
        return make_plan(scenario, settings, param_files=[read_param_source(path)] if path else [])

    plan = plan_with(new)
    changes = changes_between(users_values(plan_with(old)), users_values(plan))
    return ParameterExplorer(plan, changes, budget, batch, [str(old or ""), str(new)])
