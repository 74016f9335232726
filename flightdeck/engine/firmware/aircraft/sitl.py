"""An aircraft as ArduPilot's simulator takes it: a frame's JSON, and parameters.

That simulator fixes two masses in its code: a gripper's load, and a QuadPlane's wing. So the aircraft
is simulated at the scale at which these are right. Mass, forces, currents and capacity all shrink by
one factor, which changes no motion and no voltage, and the battery monitor multiplies by it again.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from flightdeck.engine.firmware.aircraft.design import GRAVITY, SEA_LEVEL_AIR, Design
from flightdeck.engine.spec.aircraft import EMPTY_CELL, Pack
from flightdeck.engine.vehicles.ardupilot.sensors import SIM_AMP_PERVLT

LEARNT_SAG = 0.35
ANALOG_MONITOR = 4
GRIPPERS_LOAD = 1.0
QUADPLANE_FRAME_MASS, WITH_ITS_WING = 3.0, 1.5
"""The kg that the simulated wing is made for, and the factor by which the wing adds to that."""
GRIPPER = {
    "GRIP_ENABLE": 1, "GRIP_TYPE": 1, "GRIP_GRAB": 1900, "GRIP_NEUTRAL": 1900, "GRIP_RELEASE": 1100,
    "SERVO13_FUNCTION": 28, "SIM_GRPS_ENABLE": 1, "SIM_GRPS_PIN": 13,
}  # fmt: skip
"""A servo gripper that is closed from the start, on an output that no frame uses."""


class MotorCurve(NamedTuple):
    """How the autopilot turns a throttle into its motors' commands."""

    expo: float
    spin_min: float
    spin_max: float
    least_volts: float
    most_volts: float
    """It makes up for the pack's voltage between these two."""

    @classmethod
    def of(cls, params: Mapping[str, float], prefix: str) -> MotorCurve:
        usual = {
            "THST_EXPO": 0.65,
            "SPIN_MIN": 0.15,
            "SPIN_MAX": 0.95,
            "BAT_VOLT_MIN": 0,
            "BAT_VOLT_MAX": 0,
        }
        return cls(*(params.get(prefix + name, value) for name, value in usual.items()))

    def simulated_share(self, throttle: Any, volts: Any, believed: Any, pack: Pack) -> Any:
        """Of the greatest thrust on a full pack at rest, what the simulator gives for a logged throttle.

        `believed` are the volts by which the autopilot makes up for the pack.
        """
        expo = self.expo
        command = (
            2
            * throttle
            / (1 - expo + np.sqrt(np.abs((1 - expo) ** 2 + 4 * expo * throttle)) + 1e-9)
        )
        if 0 <= self.least_volts < self.most_volts:
            command = (
                command * self.most_volts / np.clip(believed, self.least_volts, self.most_volts)
            )
        return (volts / pack.full_volts) ** 2 * ((1 - expo) * command + expo * command**2)

    def share_on_a_full_pack(self, throttle: float, amps: float, pack: Pack) -> float:
        volts = pack.volts_at(amps)
        return float(self.simulated_share(throttle, volts, believed_volts(volts, amps, pack), pack))


def believed_volts(volts: Any, amps: Any, pack: Pack) -> Any:
    """The autopilot's estimate of the voltage at rest. It learns only a part of the sag in a short flight."""
    return volts + LEARNT_SAG * amps * pack.resistance


def motors_prefix(vehicle: str) -> str:
    return "MOT_" if vehicle == "copter" else "Q_M_"


def battery_params(pack: Pack, scale: float = 1.0) -> dict[str, float]:
    params = {
        "BATT_MONITOR": ANALOG_MONITOR,
        "SIM_BATT_VOLTAGE": pack.full_volts,
        "SIM_BATT_CAP_AH": pack.capacity / 1000 / scale,
    }
    if scale != 1:
        params["BATT_AMP_PERVLT"] = SIM_AMP_PERVLT * scale
    return params | ({"BATT_CAPACITY": round(pack.capacity)} if pack.capacity else {})


def voltage_range(pack: Pack, vehicle: str) -> dict[str, float]:
    prefix = motors_prefix(vehicle)
    return {
        f"{prefix}BAT_VOLT_MIN": pack.cells * EMPTY_CELL,
        f"{prefix}BAT_VOLT_MAX": pack.full_volts,
    }


def motor_params(design: Design) -> dict[str, float]:
    vehicle = design.layout.vehicle
    hover = {f"{motors_prefix(vehicle)}THST_HOVER": design.hover_throttle}
    return hover | voltage_range(design.pack, vehicle)


def for_sitl(
    design: Design, own: Mapping[str, float]
) -> tuple[dict[str, object], dict[str, float]]:
    """The frame and the parameters. `own` are those that come with the aircraft, and describe its motors."""
    layout, pack, current = design.layout, design.pack, design.hover_current
    is_copter = layout.vehicle == "copter"
    if is_copter:
        scale, burden = design.payload / GRIPPERS_LOAD or 1.0, 1.0
    else:  # its payload stays aboard
        scale = (design.mass + design.payload) / (QUADPLANE_FRAME_MASS * WITH_ITS_WING)
        burden = QUADPLANE_FRAME_MASS * scale / design.mass
    mass = design.mass * burden / scale
    params = motor_params(design) | battery_params(pack, scale)
    curve = MotorCurve.of(params | dict(own), motors_prefix(layout.vehicle))
    share = curve.share_on_a_full_pack(design.hover_throttle, current, pack)
    frame: dict[str, object] = {
        "mass": mass,
        "num_motors": layout.motors,
        "diagonal_size": design.diagonal / 2,  # it puts the motors this far from the middle
        "moment_inertia": [moment / scale for moment in design.inertia],
        "disc_area": design.disc_area / scale,
        "hoverThrOut": share * burden,
        "refAlt": 0,
        "refVoltage": pack.volts_at(current),
        "refCurrent": current * burden / scale,
        "maxVoltage": pack.full_volts,
        "battCapacityAh": params["SIM_BATT_CAP_AH"],
        "refBatRes": pack.resistance * scale,
        "propExpo": curve.expo,
        "spin_min": curve.spin_min,
        "spin_max": curve.spin_max,
        **_drag(design),
    }
    return frame, params | (GRIPPER if is_copter and design.payload else {})


def _drag(design: Design) -> dict[str, float]:
    """The simulator takes the rotors' drag, and gives the body whatever else a test flight's lean implies.

    It neglects that lean in part, so it is given a test at 1 m/s, where there is hardly any.
    """
    linear, square = design.drag
    lean = 0.0
    for _ in range(3):
        lean = math.atan((linear * math.cos(lean) ** 1.5 + square) / GRAVITY)
    of_rotors = linear * math.sqrt(design.mass / (SEA_LEVEL_AIR * design.disc_area * GRAVITY))
    return {"refSpd": 1, "refAngle": math.degrees(lean), "mdrag_coef": of_rotors}
