"""The small file that a team commits for each scenario, and how a plan differs from it."""

from __future__ import annotations

import difflib
from collections.abc import Sequence
from pathlib import Path

from attrs import evolve, frozen

from flightdeck.engine.compare.sides import Side, StoredBehaviour, side_of, stored_side
from flightdeck.engine.compare.spread import Spread, metrics_of
from flightdeck.engine.evidence.result import Result
from flightdeck.engine.files import to_text
from flightdeck.engine.flight.run_plan import RunPlan
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import Tier
from flightdeck.engine.serialization import read_record
from flightdeck.engine.studies.comparison.parameters import (
    ParamChange,
    changes_between,
    users_values,
)

SCHEMA = 1


@frozen
class Setup:
    """What the user asked to be flown."""

    hash_without_params: str
    params: dict[str, float]
    """From the scenario, its files and the command line."""
    scenario: list[str]
    """Its lines."""


@frozen
class Baseline:
    """The accepted digests and metrics of one scenario."""

    schema: int
    scenario_hash: str
    firmware_version: str
    digests: list[str | None]
    """By seed. None where flights do not repeat."""
    metrics: dict[str, Spread]
    link: str
    """That its digests were flown on."""
    on_truth: bool
    """Whether all its metrics were measured on the simulator's truth."""
    setup: Setup | None = None
    behaviour: StoredBehaviour | None = None

    @property
    def side(self) -> Side:
        side = stored_side(len(self.digests), self.metrics, self.behaviour)
        return evolve(side, on_truth=self.on_truth)

    @property
    def uncovered(self) -> list[str]:
        """What it cannot be compared in."""
        lacking = [] if self.behaviour else [msg("behaviour, which its baseline does not hold")]
        if not self.on_truth:
            lacking.append(
                msg("tilt, height and flight time, which its baseline has from the estimate")
            )
        return lacking


@frozen
class InputChanges:
    """What has changed in the inputs since a baseline was accepted."""

    params: Sequence[ParamChange] = ()
    scenario: str = ""
    """A diff or a sentence, if more than its parameters changed."""


def baseline_path(folder: Path, plan: RunPlan) -> Path:
    kind = (
        "trainer"
        if plan.tier == Tier.TRAINER
        else f"{plan.firmware.autopilot.name}-{plan.model.name}"
    )
    return folder / f"{plan.scenario.id}.{kind}.json"


def read_baseline(path: Path) -> Baseline | None:
    return read_record(path, Baseline, SCHEMA) if path.exists() else None


def baseline_of(plan: RunPlan, runs: Sequence[Result]) -> Baseline:
    digests = [run.digest if run.repeats else None for run in runs]
    return Baseline(
        schema=SCHEMA,
        scenario_hash=plan.scenario.hash,
        firmware_version=runs[0].firmware_version,
        digests=digests,
        metrics=metrics_of(runs),
        link=runs[0].link,
        on_truth=True,
        setup=_setup(plan),
        behaviour=side_of(runs).stored_behaviour(),
    )


def _setup(plan: RunPlan) -> Setup:
    return Setup(
        evolve(plan.scenario, params=()).hash,
        users_values(plan),
        to_text(plan.scenario.source).splitlines(),
    )


def input_changes(baseline: Baseline, plan: RunPlan) -> InputChanges:
    old, new = baseline.setup, _setup(plan)
    if old is None:
        if baseline.scenario_hash == plan.scenario.hash:
            return InputChanges()
        return InputChanges(scenario=msg("The baseline does not hold the scenario's text."))
    params = changes_between(old.params, new.params)
    if old.hash_without_params == new.hash_without_params:
        return InputChanges(params)
    lines = difflib.unified_diff(old.scenario, new.scenario, "baseline", "now", n=1, lineterm="")
    unseen = msg(
        "Its text is the same. An input that --set gives differs, or a file that it names."
    )
    return InputChanges(params, "\n".join(lines) or unseen)
