"""An aircraft as PX4's own simulator, SIH, takes it: as parameters."""

from __future__ import annotations

import math

from flightdeck.engine.firmware.aircraft.design import CRUISE_SPEED, GRAVITY, Design
from flightdeck.engine.spec.aircraft import Cruise

VTOL_MASS, VTOL_THRUST, VTOL_DRAG = 0.2, 2.0, 0.2
"""In kg, N and N s/m: those of SIH's own VTOL."""
LEAST_THROTTLE = 0.12
TORQUE_PER_THRUST = 0.07
"""A propeller's torque over its thrust, for each metre of arm."""
MOTOR_LAG = 0.05
"""Seconds, on an aircraft of half a metre."""


def battery_params(design: Design) -> dict[str, float]:
    """Its pack empties by the clock, so it is given the time that a hover would take."""
    pack = design.pack
    params: dict[str, float] = {"BAT1_N_CELLS": pack.cells, "BAT1_V_LOAD_DROP": 0}
    if not pack.capacity:
        return params | {"SIM_BAT_MIN_PCT": 100}
    return params | {
        "SIM_BAT_MIN_PCT": 0,
        "SIM_BAT_DRAIN": design.endurance,
        "BAT1_CAPACITY": pack.capacity,
    }


def multicopter_params(design: Design, cruise: Cruise | None, motors: int) -> dict[str, float]:
    """Its drag grows in line with the speed, so it is made right at that of `cruise`."""
    cruise = cruise or design.drag.cruise_at(CRUISE_SPEED)
    weight, arm = design.mass * GRAVITY, design.diagonal / 2
    thrust = weight / motors / design.hover_throttle
    lever = arm if motors == 6 else arm / math.sqrt(2)
    roll, pitch, yaw = design.inertia
    return {
        "SIH_MASS": design.mass + design.payload,
        "SIH_IXX": roll,
        "SIH_IYY": pitch,
        "SIH_IZZ": yaw,
        "SIH_T_MAX": thrust,
        "SIH_Q_MAX": thrust * arm * TORQUE_PER_THRUST,
        "SIH_L_ROLL": lever,
        "SIH_L_PITCH": lever,
        "SIH_KDV": weight * math.tan(math.radians(cruise.lean)) / cruise.speed,
        "SIH_KDW": roll,  # which damps a turn within a second, as on SIH's own frame
        "SIH_T_TAU": MOTOR_LAG * min(1.0, design.diagonal / 0.5),
        "MPC_THR_HOVER": _loaded_throttle(design),
        "MPC_THR_MIN": min(LEAST_THROTTLE, design.hover_throttle / 3),  # or it could not come down
    }


def vtol_params(design: Design) -> dict[str, float]:
    """The mass stays that of SIH's wing, and the motors are as strong for it as the aircraft's are.

    Its pusher is tied to them, so the drag goes along, which keeps its top speed.
    """
    throttle = _loaded_throttle(design)
    thrust = VTOL_MASS * GRAVITY / 4 / throttle
    drag = VTOL_DRAG * min(1.0, thrust / VTOL_THRUST) ** 2
    return {"SIH_T_MAX": thrust, "SIH_KDV": drag, "MPC_THR_HOVER": throttle}


def _loaded_throttle(design: Design) -> float:
    return design.hover_throttle * (1 + design.payload / design.mass)
