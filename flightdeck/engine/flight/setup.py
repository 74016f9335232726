"""A flight's inputs by aspect, to tell how two runs differ, and the keys by which flights are found."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from flightdeck.engine import __version__
from flightdeck.engine.firmware.models import Model
from flightdeck.engine.flight.run_plan import PX4_PARAM, RunPlan, world_of
from flightdeck.engine.messages import join, msg
from flightdeck.engine.spec.scenario.model import hash_of

Setup = dict[str, str | None]
ASPECTS = ("firmware", "scenario", "model", "params", "seed", "flightdeck", "plugins")
DETAILS = {"firmware": "firmware_files", "scenario": "procedures", "model": "model_files"}
"""What tells more of an aspect. It is compared only if all the runs have it."""


def setup_of(plan: RunPlan) -> Setup:
    """By aspect, and by detail. None is unknown. `plugins` is left out where there are none."""
    flown = [(own.firmware.autopilot.name, [own.model.vehicle]) for own in plan.of_each_vehicle()]
    procedures = [
        procedure.hash
        for procedure in plan.procedures
        if any(not procedure.requires.unmet(*vehicle) for vehicle in flown)
    ]
    model = _described(plan.model)
    # Other vehicles' firmware is part of the scenery, and stays when the plan's own is compared.
    for berth in plan.fleet:
        model.append([_described(berth.model), berth.firmware and berth.firmware.hash])
    if world := world_of(plan):
        model += [world.airframe, world.scene.hash if world.scene else ""]
    binary = plan.firmware.hash if plan.firmware.binary else "trainer"
    setup = {
        "firmware": None if plan.connect else binary,
        "scenario": plan.scenario.hash,
        "procedures": hash_of(sorted(procedures))[:16],
        "model": plan.model.name,
        "model_files": hash_of(model)[:16],
        "params": join(" ", _params(plan)),
        "seed": f"{plan.seed}"
        if plan.heading is None
        else f"{plan.seed}, heading {plan.heading:g}",
        "flightdeck": __version__,
    }
    if plan.plugins:
        hashes = (f"{plugin.name}:{plugin.content_hash[:16]}" for plugin in plan.plugins)
        setup["plugins"] = " ".join(hashes)
    if plan.firmware.content_hash != plan.firmware.hash:
        setup["firmware_files"] = plan.firmware.content_hash
    return setup


def _described(model: Model) -> list[object]:
    """Its defaults as they are stored, so that a replay has the same setup as its run."""
    params = {name: f"{value:.10g}" for name, value in model.params.items()}
    return [model.physics, params, *filter(None, [model.frame, model.param_files])]


def _params(plan: RunPlan) -> Iterator[str]:
    yield from (f"file:{hash_of(file)[:16]}" for file in plan.param_files)
    yield from (f"{name}={value:.10g}" for name, value in sorted(plan.params.items()))
    yield from (
        f"{PX4_PARAM}{name}={param:.10g}" for name, param in plan.environment_params.items()
    )
    if plan.skip_unknown_params:
        yield msg("skipping unknown names")


def key_of(plan: RunPlan) -> str:
    """That of its inputs, and in Gazebo of the world's and the model's files on this machine."""
    world = world_of(plan)
    return plan.key(world.scene.hash if world and world.scene else "")


def boot_key(plan: RunPlan, defaults: Mapping[str, float], skips_stops: bool = False) -> str:
    """The same for flights whose start-up is. `defaults` are the parameters set at boot."""
    scenario = plan.scenario
    model, firmware = plan.model, plan.firmware.content_hash
    launched = [firmware, model.physics, model.frame, repr(plan.home), list(defaults.items())]
    started = [scenario.simulator, scenario.card, scenario.preconditions]
    return hash_of([launched, started, scenario.record, scenario.rates, skips_stops])[:16]
