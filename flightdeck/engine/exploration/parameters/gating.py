"""`gate --explore`: a flight for each changed parameter that the gate's own flights did not exercise."""

from __future__ import annotations

from collections.abc import Sequence

from attrs import evolve

from flightdeck.engine.evidence.result import read_result
from flightdeck.engine.execution.batch import Batch
from flightdeck.engine.exploration.parameters.explore import ParameterExplorer
from flightdeck.engine.flight.run_plan import RunPlan
from flightdeck.engine.messages import msg
from flightdeck.engine.studies.comparison.gate import Gated, GateOutcome, unexercised
from flightdeck.engine.studies.comparison.parameters import Attribution, ParamChange
from flightdeck.engine.studies.record import UNLIMITED


def explore_unexercised(
    plans: Sequence[RunPlan], outcomes: Sequence[Gated], batch: Batch
) -> list[Gated]:
    """A regression for each effect that was shown. `outcomes` are those of the `plans`."""
    wanted, tried, found = set(unexercised(outcomes)), set[tuple[object, ParamChange]](), []
    for plan, gated in zip(plans, outcomes, strict=True):
        changes = gated.inputs.params
        aircraft = (plan.firmware.name, plan.model.name)
        names = {
            change.name
            for change in changes
            if change.name in wanted and (aircraft, change) not in tried
        }
        if not names or plan.fleet or not plan.kind.flies:
            continue
        tried |= {(aircraft, change) for change in changes}
        for finding in ParameterExplorer(plan, changes, UNLIMITED, batch).explore(names).findings:
            wanted.remove(finding.parameter)
            run = read_result(plan.settings.runs_dir / finding.runs[-1])
            reason = msg(
                "{summary} Its flight is {path}", summary=finding.summary, path=finding.scenario
            )
            attribution = Attribution(moved={finding.parameter: finding.summary})
            found.append(
                evolve(Gated(GateOutcome.REGRESSION, reason, [run]), attribution=attribution)
            )
    return found
