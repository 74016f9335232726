"""Simulators as processes that carry MAVLink: SITL in lockstep or on TCP, SIH, the trainer."""

from __future__ import annotations

from collections.abc import Callable

from flightdeck.engine.simulators.base import Launch, Simulator


def simulator_for(launch: Launch, waiting: Callable[[], None]) -> Simulator:
    """`waiting` is called whenever the simulator keeps us waiting, and raises to give up."""
    if launch.firmware.family == "trainer":
        from flightdeck.engine.simulators.trainer.simulator import Trainer

        return Trainer(launch)
    if launch.firmware.family == "px4":
        from flightdeck.engine.simulators.sih import Sih

        return Sih(launch)
    from flightdeck.engine.simulators.sitl import Sitl

    return Sitl(launch, waiting)
