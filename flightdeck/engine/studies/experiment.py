"""Experiment files: a question, one model, arms that are flown as campaigns, and limits."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from attrs import evolve, frozen

from flightdeck.engine.errors import InputError, nearest
from flightdeck.engine.files import bundled, read_input
from flightdeck.engine.flight.plan import Plan, make_plan, varied
from flightdeck.engine.flight.vocabulary import VOCABULARY
from flightdeck.engine.settings import Settings
from flightdeck.engine.spec.arguments import parameter_name
from flightdeck.engine.spec.model import SCHEMA, Scenario
from flightdeck.engine.spec.nodes import Node, parse_yaml
from flightdeck.engine.spec.ranges import Range, read_ranges
from flightdeck.engine.spec.steps import refuse_duplicates
from flightdeck.engine.studies.changes import Tolerances
from flightdeck.engine.studies.conclusions import STANDING_LIMITS
from flightdeck.engine.studies.study import (
    GroupCriterion,
    Question,
    Study,
    plan_study,
    preset_ranges,
)
from flightdeck.engine.studies.suite import load_scenarios

NEEDED = ("question", "scenario", "model", "arms")
KEYS = (*NEEDED, "schema", "runs", "preset", "vary", "compare", "expect", "limits")
STATS = ("mean", "min", "max", "difference")
RUNS = 5


@frozen
class Experiment:
    name: str
    scenario: Scenario
    model: str
    runs: int
    preset: str | None
    ranges: Mapping[str, Range]
    arms: Mapping[str, tuple[dict[str, str], dict[str, float]]]
    """Each one's inputs and parameters."""
    question: Question

    def plan(self, settings: Settings, runs: int | None = None) -> tuple[Study, list[Plan]]:
        on_trainer = settings.firmware == "trainer"
        base = make_plan(self.scenario, evolve(settings, model="" if on_trainer else self.model))
        arms = {
            name: varied(base, 0, inputs, params) for name, (inputs, params) in self.arms.items()
        }
        ranges = {**preset_ranges(self.preset, base), **self.scenario.vary, **self.ranges}
        return plan_study(self.name, arms, ranges, runs or self.runs, self.question)


def experiment_files() -> dict[str, Path]:
    """Bundled ones, and those under `scenarios/experiments` in the current folder."""
    folders = (bundled("scenarios") / "experiments", Path("scenarios/experiments"))
    return {each.stem: each for folder in folders for each in sorted(folder.glob("*.y*ml"))}


def find_experiment(word: str) -> Path:
    if not (path := Path(word) if Path(word).is_file() else experiment_files().get(word)):
        raise InputError(f"there is no experiment '{word}'", nearest(word, experiment_files()))
    return path


def read_experiment(path: Path) -> Experiment:
    root = parse_yaml(read_input(path), path)
    keys = root.mapping(KEYS)
    absent = Node(None, root.where)
    for key in NEEDED:
        if keys.get(key, absent).value is None:
            raise root.error(f"an experiment needs '{key}'", "Add it.")
    if "schema" in keys and keys["schema"].number() != SCHEMA:
        raise keys["schema"].error(
            "this schema is unknown", f"This flightdeck reads schema {SCHEMA}."
        )
    scenario = _scenario(keys["scenario"], path.parent)
    arms = {name: _arm(node, scenario) for name, node in keys["arms"].mapping().items()}
    if len(arms) < 2:
        raise keys["arms"].error(
            "an experiment compares two arms or more", "Add one, or use `campaign`."
        )
    metrics = [
        *VOCABULARY.metrics,
        *(f"{s.id}.{name}" for s in scenario.steps for name in VOCABULARY.step_metrics[s.kind]),
    ]
    policy = keys.get("compare", absent).mapping(["baseline", "metrics", "tolerances"])
    tolerances = {
        name: each.text()
        for name, each in policy.get("tolerances", absent)
        .mapping([*metrics, "all"], "metric")
        .items()
    }
    Tolerances(tolerances)
    items = keys.get("expect", absent).items()
    expect = [_criterion(each, number, list(arms), metrics) for number, each in enumerate(items, 1)]
    refuse_duplicates(
        "criterion", ((each.id, node.where) for each, node in zip(expect, items, strict=True))
    )
    limits = keys.get("limits", absent).mapping(STANDING_LIMITS, "kind of limit")
    question = Question(
        keys["question"].text(),
        policy["baseline"].choice("arm", arms) if "baseline" in policy else next(iter(arms)),
        [each.choice("metric", metrics) for each in policy.get("metrics", absent).items()],
        tolerances,
        expect,
        {kind: [each.text() for each in node.items()] for kind, node in limits.items()},
    )
    runs, preset = (
        int(keys["runs"].number()) if "runs" in keys else RUNS,
        keys["preset"].text() if "preset" in keys else None,
    )
    if preset and (path.parent / preset).is_file():
        preset = str(path.parent / preset)
    return Experiment(
        path.stem,
        scenario,
        keys["model"].text(),
        runs,
        preset,
        read_ranges(keys.get("vary", absent)),
        arms,
        question,
    )


def _scenario(node: Node, folder: Path) -> Scenario:
    word = node.text("a scenario")
    try:
        return load_scenarios([folder / word if (folder / word).is_file() else word])[0]
    except InputError as error:
        raise error if error.where else node.error(error.problem, error.remedy) from None


def _arm(node: Node, scenario: Scenario) -> tuple[dict[str, str], dict[str, float]]:
    keys, absent = node.mapping(["set", "params"]), Node(None, node.where)
    inputs = {
        name: each.text()
        for name, each in keys.get("set", absent).mapping(scenario.inputs, "input").items()
    }
    return inputs, {
        parameter_name(name, each): each.number()
        for name, each in keys.get("params", absent).mapping().items()
    }


def _criterion(node: Node, number: int, arms: list[str], metrics: list[str]) -> GroupCriterion:
    keys = node.mapping(["id", "arm", "of", "stat", "at_least", "at_most"])
    if not ({"arm", "of"} <= keys.keys() and keys.keys() & {"at_least", "at_most"}):
        raise node.error(
            "this criterion is incomplete", "Give `arm`, `of`, and `at_least` or `at_most`."
        )
    above, below = (keys[key].number() if key in keys else None for key in ("at_least", "at_most"))
    of = keys["of"].choice("metric", [*metrics, "pass_rate"])
    return GroupCriterion(
        keys["id"].text() if "id" in keys else f"criterion-{number}",
        keys["arm"].choice("arm", arms),
        of,
        keys["stat"].choice("statistic", STATS[:1] if of == "pass_rate" else STATS)
        if "stat" in keys
        else "mean",
        above,
        below,
    )
