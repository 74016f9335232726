"""How well a simulator's model stands for the aircraft that a set of parameters describes."""

from __future__ import annotations

import re
from collections.abc import Mapping

Values = Mapping[str, float]
X_FRAME = 1
SKID_STEERING, ELEVON, VTAIL = 73, 77, 79
_OUTPUTS = {1: 4, 2: 6, 8: 6, 9: 6, 5: 6, 12: 12, 14: 10}
"""By FRAME_CLASS: the outputs that SITL's physics reads, where that is not 8."""
_FLIGHT_FUNCTIONS = {4, 19, 21, 26, 31, *range(33, 42), 70, *range(73, 88), *range(160, 180)}
"""Values of SERVOn_FUNCTION for motors and control surfaces."""


SCRIPTED_FRAMES = (15, 16, 17)
"""Their motors are laid out by a script, which a parameter file does not bring."""


def likeness(aircraft: Values, model: Values) -> tuple[bool, ...]:
    """How alike their frames are. A greater tuple is more alike."""

    def agree(name: str, default: float) -> bool:
        return aircraft.get(name, default) == model.get(name, default)

    hovers = aircraft.get("Q_ENABLE", any(name.startswith("Q_") for name in aircraft))
    return (
        not (model.get("SCR_ENABLE") or model.get("FRAME_CLASS") in SCRIPTED_FRAMES),
        bool(hovers) == bool(model.get("Q_ENABLE")),
        agree("FRAME_CLASS", 1),
        "FRAME_TYPE" not in aircraft or agree("FRAME_TYPE", X_FRAME),
        aircraft.get("FRAME_TYPE", 0) > 0 and model.get("FRAME_TYPE", X_FRAME) == X_FRAME,
        bool(aircraft.get("Q_TILT_MASK")) == bool(model.get("Q_TILT_MASK")),
        agree("Q_FRAME_CLASS", 1),
        _is_thrown(aircraft) == _is_thrown(model),
        _surfaces(aircraft) == _surfaces(model),
    )


def _is_thrown(values: Values) -> bool:
    return any(values.get(name, 0) > 0 for name in ("TKOFF_THR_MINACC", "TKOFF_THR_MINSPD"))


def _surfaces(values: Values) -> set[float]:
    functions = {v for name, v in values.items() if re.fullmatch(r"SERVO\d+_FUNCTION", name)}
    return functions & {SKID_STEERING, ELEVON, VTAIL}


def is_spare_output(name: str, aircraft: Values, model: Values) -> bool:
    """Whether it sets up an output that neither flies with, such as a parachute's."""
    if not (output := re.match(r"SERVO(\d+)_", name)):
        return False
    function = f"{output[0]}FUNCTION"
    fixed_wing = not (model.get("FRAME_CLASS") or model.get("Q_ENABLE"))
    used = 7 if fixed_wing else _OUTPUTS.get(int(model.get("FRAME_CLASS", 0)), 8)
    return (
        int(output[1]) > used
        and function not in model
        and aircraft.get(function, 0) not in _FLIGHT_FUNCTIONS
    )
