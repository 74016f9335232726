"""Plans for a suite, and the warnings that `check` gives."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from flightdeck.engine.errors import InputError, nearest
from flightdeck.engine.flight.plan import Plan, load_library, make_plan
from flightdeck.engine.flight.vocabulary import VOCABULARY
from flightdeck.engine.settings import Settings
from flightdeck.engine.signals import SIGNALS
from flightdeck.engine.spec.expression import Input
from flightdeck.engine.spec.model import Scenario
from flightdeck.engine.studies.suite import load_scenarios


def plan_suite(
    words: Iterable[str | Path],
    settings: Settings,
    seed: int = 0,
    inputs: Mapping[str, Input] | None = None,
    params: Mapping[str, float] | None = None,
) -> list[Plan]:
    """Everything is checked before anything flies. An input goes to the scenarios that have it."""
    scenarios, library = load_scenarios(words), load_library(settings)
    return [
        make_plan(each, settings, library, seed, own, params)
        for each, own in zip(scenarios, inputs_for(scenarios, inputs or {}), strict=True)
    ]


def inputs_for(
    scenarios: Sequence[Scenario], inputs: Mapping[str, Input]
) -> list[dict[str, Input]]:
    declared = {name for each in scenarios for name in each.inputs}
    for name in sorted(inputs.keys() - declared):
        raise InputError(f"no scenario has the input '{name}'", nearest(name, declared))
    return [{n: v for n, v in inputs.items() if n in each.inputs} for each in scenarios]


def warnings_of(scenario: Scenario) -> Iterator[str]:
    streamed = {*VOCABULARY.streamed, *scenario.record}
    uses = [(each.where, each.condition) for each in scenario.criteria]
    uses += [(step.where, each) for step in scenario.steps for each in step.expressions()]
    for where, expression in uses:
        for name in sorted(expression.signals - SIGNALS.keys()):
            if (message := name.partition(".")[0]) not in streamed:
                yield f"{where}: {message} is not streamed, so {name} may have no data. Add `record: [{message}]`."
