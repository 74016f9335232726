"""What kind of aircraft a set of parameters describes, and how well a model stands for it."""

from __future__ import annotations

import re
from collections.abc import Mapping

Values = Mapping[str, float]
TAILSITTER_FRAME = 10
HELICOPTERS = (6, 11, 13)
X_FRAME = 1
ELEVON, VTAIL = 77, 79
_MARKS = {
    "rover": r"CRUISE_(SPEED|THROTTLE)|ATC_(STR|SPEED|BAL)_|SAIL_|TURN_|MODE[1-6]$",
    "sub": r"JS_|SURFACE_DEPTH|LEAK\d|BTN\d+_S?FUNCTION|FRAME_CONFIG",
    "px4": r"(MPC|MC|EKF2|COM|FW|CA|CAL|SENS)_|SYS_AUTOSTART",
    "plane": r"(TECS|Q|PTCH|RLL|PTCH2SRV|RLL2SRV|AIRSPEED|KFF|FBWB)_|ARSPD_FBW",
    "copter": r"FRAME_CLASS|ATC_(RAT|ANG)_|MOT_(THST|SPIN|BAT)|(PSC|LOIT|WPNAV|PHLD|H)_",
}
"""Names that only this firmware has. Sub has many of Copter's too."""
_OUTPUTS = {1: 4, 2: 6, 8: 6, 9: 6, 5: 6, 12: 12, 14: 10}
"""By FRAME_CLASS: the outputs that SITL's physics reads, where that is not 8."""
_FLIGHT_FUNCTIONS = {4, 19, 21, 31, *range(33, 42), 70, *range(73, 88), *range(160, 180)}
"""Values of SERVOn_FUNCTION for motors and control surfaces."""


def firmware_of(values: Values) -> str:
    """`copter`, `plane`, `px4`, `rover` or `sub`. Empty if the names do not say."""
    counts = {kind: sum(bool(re.match(marks, n)) for n in values) for kind, marks in _MARKS.items()}
    if counts["sub"] > 10:
        return "sub"
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] else ""


def plane_class(params: Values) -> str:
    """Of a vehicle that ArduPlane flies."""
    if not params.get("Q_ENABLE"):
        return "plane"
    on_its_tail = params.get("Q_TAILSIT_ENABLE") or params.get("Q_FRAME_CLASS") == TAILSITTER_FRAME
    return "tailsitter" if on_its_tail else "quadplane"


def described(values: Values) -> str:
    """The class of vehicle, or `helicopter`. Empty if the values leave that open."""
    kind = firmware_of(values)
    if kind == "px4" and "MAV_TYPE" in values:
        others = {1: "plane", 10: "rover", **dict.fromkeys(range(19, 26), "quadplane")}
        return others.get(int(values["MAV_TYPE"]), "copter")
    if kind == "plane" and "Q_ENABLE" in values:
        return plane_class(values)
    if kind == "copter" and "FRAME_CLASS" in values:
        return "helicopter" if values["FRAME_CLASS"] in HELICOPTERS else "copter"
    return kind if kind in ("rover", "sub") else ""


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
    return functions & {ELEVON, VTAIL}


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
