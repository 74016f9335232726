"""Which parameters have changed between two sets, and which of them a flight felt."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from attrs import evolve, frozen

from flightdeck.engine.compare.comparison import compare
from flightdeck.engine.compare.policies import AnyGap
from flightdeck.engine.compare.sides import side_of
from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence.result import Result
from flightdeck.engine.execution.batch import Batch
from flightdeck.engine.execution.executor import Watcher
from flightdeck.engine.flight.run_plan import RunPlan, varied
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.formatting import some
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import Verdict
from flightdeck.engine.params.report import ParamOutcome
from flightdeck.engine.spec.formats.paramfile import read_params
from flightdeck.engine.spec.scenario.reader import read_scenario

_FLOWN = (Verdict.PASS, Verdict.FAIL)
"""An old value may not go with the other new ones, so that the aircraft does not even arm."""
MOST_TRIED_ALONE = 40
NOTICEABLE = 0.02
"""The share by which a metric must move to be named."""


class ParamChange(NamedTuple):
    """None is the model's own value."""

    name: str
    old: float | None
    new: float | None

    @property
    def told(self) -> str:
        old, new = (
            msg("the default") if value is None else f"{value:.9g}"
            for value in (self.old, self.new)
        )
        return msg("{name} from {params} to {params2}", name=self.name, params=old, params2=new)


@frozen
class Attribution:
    """What each changed parameter did to one flight. One that is in neither could not be tried."""

    unexercised: Sequence[str] = ()
    moved: Mapping[str, str] = {}
    """By its name, a sentence."""


def users_values(plan: RunPlan) -> dict[str, float]:
    """From the scenario, its files and the command line."""
    kept = (
        entry
        for entry in plan.boot_params()
        if entry.is_users and entry.outcome != ParamOutcome.LEFT_OUT
    )
    return dict(
        sorted({entry.name: entry.value for entry in kept if entry.value is not None}.items())
    )


def changes_between(old: Mapping[str, float], new: Mapping[str, float]) -> list[ParamChange]:
    return [
        ParamChange(name, old.get(name), new.get(name))
        for name in sorted({*old, *new})
        if old.get(name) != new.get(name)
    ]


def with_defaults_known(
    changes: Sequence[ParamChange], plan: RunPlan, batch: Batch
) -> list[ParamChange]:
    """With the model's own value for None, which takes one boot. One that the firmware lacks stays None."""
    if all(None not in change for change in changes):
        return list(changes)
    text = b"preconditions: {position: false, prearm: false}\nsteps: [{hold: 1}]"
    bare = evolve(
        read_scenario(Path("defaults.yaml"), vocabulary(), text), model=plan.scenario.model
    )
    with tempfile.TemporaryDirectory() as folder:
        (run,) = _fly_in(
            [evolve(plan, scenario=bare, params={}, param_files=(), inputs={})], Path(folder), batch
        )
        reported = Path(run.path, "params.parm")
        defaults = read_params(reported) if reported.exists() else {}

    def known(name: str, value: float | None) -> float | None:
        is_there = plan.renames.among(name, defaults)
        return plan.renames.get(defaults, name, 0) if value is None and is_there else value

    return [ParamChange(name, known(name, old), known(name, new)) for name, old, new in changes]


def attribute(
    plan: RunPlan, changes: Sequence[ParamChange], run: Result, batch: Batch
) -> Attribution:
    """Flies the plan again with each parameter put back in turn, and sets that against its `run`."""
    if not run.repeats or plan.fleet or len(changes) > MOST_TRIED_ALONE:
        return Attribution()
    plans = {}
    for name, old, _ in with_defaults_known(changes, plan, batch):
        if old is not None:
            with passing_over(InputError):  # such as a parameter that the firmware no longer has
                plans[name] = varied(plan, 0, params={name: old})
    with tempfile.TemporaryDirectory() as folder:
        flown = zip(plans, _fly_in(list(plans.values()), Path(folder), batch), strict=True)
        effects = {
            name: _effect(before, run)
            for name, before in flown
            if before.repeats and before.verdict in _FLOWN
        }
    return Attribution(
        [name for name, effect in effects.items() if not effect],
        {name: effect for name, effect in effects.items() if effect},
    )


def _fly_in(plans: Sequence[RunPlan], folder: Path, batch: Batch) -> list[Result]:
    moved = [evolve(plan, settings=evolve(plan.settings, runs_dir=folder)) for plan in plans]
    results = evolve(batch, watcher=Watcher(), resume=False).fly(moved)
    batch.controls.raise_if_cancelled()
    return results


def _effect(before: Result, after: Result) -> str:
    """Empty if no behaviour differs and no metric moves, as a slight difference shows nothing of a failsafe."""
    behaviour = compare(
        side_of([before]), side_of([after]), AnyGap(other_firmware=False)
    ).leading_behaviour
    if before.digest == after.digest and not behaviour:
        return ""
    moves = []
    for name, metric in after.metrics.items():
        old, new = before.metrics[name].value if name in before.metrics else None, metric.value
        if old is not None and new is not None:
            moves.append((abs(new - old) / max(abs(old), abs(new), 1), name, old, new))
    told = [
        msg(
            "{name} from {params} to {params2}",
            name=name,
            params=f"{old:.3g}",
            params2=f"{new:.3g}",
        )
        for share, name, old, new in sorted(moves, reverse=True)
        if share > NOTICEABLE
    ]
    if before.verdict != after.verdict:
        told.insert(
            0, msg("the verdict from {old} to {new}", old=before.verdict, new=after.verdict)
        )
    if told:
        return msg("moved {metrics}", metrics=some(told, 5))
    return behaviour[0].sentence if behaviour else ""
