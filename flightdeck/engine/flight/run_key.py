"""What two flights must share to be comparable, and the key by which a finished one is found."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from flightdeck.engine import __version__
from flightdeck.engine.firmware.models import Model
from flightdeck.engine.firmware.pins import read_profile
from flightdeck.engine.flight.run_plan import RunPlan, world_of
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.spec.scenario.model import hash_of

Setup = dict[str, str | None]
ASPECTS = ("firmware", "scenario", "model", "params", "seed", "flightdeck", "plugins")
_ALWAYS_KEYED = (
    ("ardupilot", ["copter", "plane", "quadplane", "tailsitter"]),
    ("px4", ["copter"]),
)
"""Stored runs' keys cover these vehicles' procedures. Another's count only when it is flown."""


def setup_of(plan: RunPlan) -> Setup:
    """By aspect. None is unknown. `plugins` is left out where there are none."""
    flown = (
        (each.firmware.autopilot.name, [each.model.vehicle]) for each in plan.of_each_vehicle()
    )
    keyed = (*_ALWAYS_KEYED, *flown)
    procedures = [
        each
        for each in plan.library.reachable(plan.scenario, vocabulary())
        if any(not each.requires.unmet(*vehicles) for vehicles in keyed)
    ]
    plugins = " ".join(f"{each.name}:{each.sha256[:16]}" for each in plan.plugins)
    model = _described(plan.model)
    # Other vehicles' firmware is part of the scenery, and stays when the plan's own is compared.
    model += [[_described(e.model), e.firmware and e.firmware.hash] for e in plan.fleet]
    if world := world_of(plan):
        model += [repr(world.airframe), world.scene.hash if world.scene else ""]
    binary = plan.firmware.hash if plan.firmware.binary else "trainer"
    return {
        "firmware": None if plan.settings.connect else binary,
        "scenario": hash_of([plan.scenario, sorted(each.hash for each in procedures)]),
        "model": f"{plan.model.name} {hash_of(model)[:16]}",
        "params": " ".join(_params(plan)),
        "seed": f"{plan.seed}" + ("" if plan.heading is None else f", heading {plan.heading:g}"),
        "flightdeck": __version__,
        **({"plugins": plugins} if plugins else {}),
    }


def _described(model: Model) -> list[object]:
    """Its defaults as they are stored, so that a replay has the same setup as its run."""
    return [model.physics, {name: f"{value:.10g}" for name, value in model.params.items()}]


def _params(plan: RunPlan) -> Iterator[str]:
    yield from (f"file:{hash_of(each)[:16]}" for each in plan.param_files)
    yield from (f"{name}={value:.10g}" for name, value in sorted(plan.params.items()))
    if plan.settings.skip_unknown_params:
        yield "skipping unknown names"


def key_of(plan: RunPlan, setup: Setup | None = None) -> str:
    pins = [repr(read_profile(plan.settings.profile))] if plan.settings.profile else []
    return hash_of([setup or setup_of(plan), plan.settings.link, *pins])[:24]


def boot_key(plan: RunPlan, defaults: Mapping[str, float]) -> str:
    """The same for flights whose start-up is. `defaults` are the parameters set at boot."""
    scenario = plan.scenario
    launched = [plan.firmware.hash, plan.model.physics, repr(plan.home), list(defaults.items())]
    streams = [scenario.record, scenario.rates]
    return hash_of([launched, scenario.simulator, scenario.lua, streams, scenario.preconditions])[
        :16
    ]
