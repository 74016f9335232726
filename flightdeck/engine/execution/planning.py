"""Plans for the scenarios that a user names."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from flightdeck.engine.errors import refuse_unknown
from flightdeck.engine.execution.suite import load_scenarios
from flightdeck.engine.flight.run_plan import RunPlan, load_library, make_plan
from flightdeck.engine.settings import Settings
from flightdeck.engine.spec.expressions.parser import Input
from flightdeck.engine.spec.formats.paramfile import ParamFile
from flightdeck.engine.spec.scenario.model import Scenario


def plan_suite(
    words: Iterable[str | Path],
    settings: Settings,
    seed: int = 0,
    inputs: Mapping[str, Input] | None = None,
    params: Mapping[str, float] | None = None,
    param_files: Sequence[ParamFile] = (),
) -> list[RunPlan]:
    """Everything is checked before anything flies. An input goes to the scenarios that have it."""
    scenarios, library = load_scenarios(words), load_library(settings)
    return [
        make_plan(each, settings, library, seed, own, params, param_files)
        for each, own in zip(scenarios, inputs_for(scenarios, inputs or {}), strict=True)
    ]


def inputs_for(
    scenarios: Sequence[Scenario], inputs: Mapping[str, Input]
) -> list[dict[str, Input]]:
    declared = {name for each in scenarios for name in each.inputs}
    refuse_unknown(inputs, declared, "no scenario has the input '{}'")
    return [{n: v for n, v in inputs.items() if n in each.inputs} for each in scenarios]
