"""The beginnings that flights have in common, so that each is simulated once.

A key only says where to look. A flight takes over another's simulator only if it has sent that one
the very same bytes, so a key that is too coarse costs time and never changes a flight.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from attrs import evolve

from flightdeck.engine.flight.run_plan import RunPlan
from flightdeck.engine.spec.scenario.model import hash_of


def beginnings_of(plan: RunPlan) -> list[str]:
    """A key for its first step, one for its first two, and so on. A flight with peers has none."""
    scenario = plan.scenario
    if plan.fleet or plan.tape or plan.connect or scenario.branch or plan.starts_programs:
        return []
    firmware, model = plan.firmware.content_hash, plan.model.name
    key = hash_of([firmware, model, plan.seed, plan.overrides, scenario.record, scenario.card])
    keys = []
    for step in scenario.steps:
        steering = evolve(step, id="", expect=(), recovery=())
        written = repr(steering)
        inputs = {name: value for name, value in scenario.inputs.items() if name in written}
        keys.append(key := hash_of([key, steering, inputs]))
    return keys


def with_shared_steps(plans: Sequence[RunPlan], earlier: Collection[str] = ()) -> list[RunPlan]:
    """Each plan, told after which steps it parts from the others, or from `earlier` beginnings.

    Flights of one scenario with the same inputs share no steps, as they are flown to be compared.
    """
    keys = [beginnings_of(plan) for plan in plans]
    distinct = {
        (plan.scenario.hash, *own): own for plan, own in zip(plans, keys, strict=True) if own
    }
    sharers = Counter(key for own in distinct.values() for key in own)

    def partings(own: Sequence[str]) -> Iterator[int]:
        counts = [sharers[key] + (key in earlier) for key in own]
        for steps, (count, further) in enumerate(zip(counts, [*counts[1:], 0], strict=False), 1):
            if count > max(1, further):
                yield steps

    return [
        evolve(plan, shared_steps=tuple(partings(own))) if own and not plan.shared_steps else plan
        for plan, own in zip(plans, keys, strict=True)
    ]
