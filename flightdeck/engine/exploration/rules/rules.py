"""Reads the rules, and draws a flight that tests one."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

from attrs import Factory, frozen

from flightdeck.engine.exploration.trial import Trial
from flightdeck.engine.spec.scenario.writer import WrittenStep, flag_number_or_text
from flightdeck.engine.spec.yaml_nodes import read_yaml

FEWEST_ITEMS, MOST_ITEMS = 2, 7
"""That `some_of` draws."""


@frozen
class Rule:
    """One promise. Its values may hold `between`, `one_of` and `some_of`, which are drawn for each flight."""

    id: str
    autopilot: str
    vehicle: str
    promise: str
    situations: Sequence[Sequence[WrittenStep]]
    """The steps that come first, one of which is drawn."""
    steps: Sequence[WrittenStep]
    params: Mapping[str, Any] = Factory(dict)
    allow: Sequence[str] = ()
    shrinks: bool = False
    """Whether it still holds with any part of its steps left out."""
    weight: float = 1

    def trial(self, model: str, rng: Random) -> Trial:
        steps = _drawn([*rng.choice(self.situations), *self.steps], rng)
        return Trial(
            self.vehicle,
            model,
            [{step: {}} if isinstance(step, str) else step for step in steps],
            _drawn(self.params, rng),
            autopilot=self.autopilot,
            rule=self.id,
            allow=list(self.allow),
        )


@cache
def all_rules() -> dict[str, Rule]:
    found = {}
    for path in sorted(Path(__file__).parent.glob("*.yaml")):
        file = read_yaml(path, ["situations", "rules"], 1)
        situations, rules = (
            file.get(key).plain(flag_number_or_text) for key in ("situations", "rules")
        )
        for id_, written in rules.items():
            names = written.pop("from", [])
            vehicle = written.pop("vehicle", "") or names[0].split()[0]
            beginnings = [situations[name] for name in names] or [[]]
            found[id_] = Rule(id_, path.stem, vehicle, situations=beginnings, **written)
    return found


def rules_for(autopilot: str, vehicles: Collection[str]) -> list[Rule]:
    return [
        rule
        for rule in all_rules().values()
        if rule.autopilot == autopilot and rule.vehicle in vehicles
    ]


def _drawn(value: Any, rng: Random) -> Any:
    match value:
        case {"between": [low, high]}:
            return (
                rng.randint(low, high)
                if low % 1 == high % 1 == 0 and high - low > 2
                else round(rng.uniform(low, high), 2)
            )
        case {"one_of": choices}:
            return _drawn(rng.choice(choices), rng)
        case dict():
            return {key: _drawn(part, rng) for key, part in value.items()}
        case list():
            return [drawn for part in value for drawn in _drawn_items(part, rng)]
    return value


def _drawn_items(part: Any, rng: Random) -> list[Any]:
    if isinstance(part, dict) and "some_of" in part:
        count = rng.randint(FEWEST_ITEMS, MOST_ITEMS)
        return [_drawn(item, rng) for item in rng.choices(part["some_of"], k=count)]
    return [_drawn(part, rng)]
