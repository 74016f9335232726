"""Flight modes by firmware. MAV_TYPE cannot choose the table: a BiCopter reports a plane."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

from attrs import frozen


@frozen
class Modes:
    numbers: Mapping[str, int]
    portable: Mapping[str, str]
    """The modes that a portable name matches, of which it commands the first."""
    guided: str
    """The mode that follows setpoints."""
    piloted: str
    """The modes that follow the sticks."""

    @property
    def names(self) -> list[str]:
        return [*self.numbers, *self.portable]

    def matching(self, name: str) -> list[int]:
        own = self.portable.get(name, name).split()
        return [self.numbers[each] for each in own if each in self.numbers]

    def name_of(self, number: float) -> str:
        return self._names.get(number) or f"MODE_{number:.0f}"

    @cached_property
    def _names(self) -> dict[float, str]:
        return {number: name for name, number in self.numbers.items()}


def _numbered(names: str) -> dict[str, int]:
    return {name: number for number, name in enumerate(names.split()) if name != "-"}


def _px4(main: int, sub: int = 0) -> int:
    return main << 16 | sub << 24


COPTER = Modes(
    _numbered(
        "STABILIZE ACRO ALT_HOLD AUTO GUIDED LOITER RTL CIRCLE POSITION LAND OF_LOITER DRIFT - "
        "SPORT FLIP AUTOTUNE POSHOLD BRAKE THROW AVOID_ADSB GUIDED_NOGPS SMART_RTL FLOWHOLD FOLLOW "
        "ZIGZAG SYSTEMID AUTOROTATE AUTO_RTL TURTLE"
    ),
    {
        "hold": "BRAKE GUIDED",
        "position": "LOITER POSHOLD",
        "altitude": "ALT_HOLD",
        "mission": "AUTO",
        "return": "RTL SMART_RTL AUTO_RTL",
        "land": "LAND",
    },
    guided="GUIDED",
    piloted="STABILIZE ACRO ALT_HOLD LOITER DRIFT SPORT POSHOLD FLOWHOLD",
)

PLANE = Modes(
    _numbered(
        "MANUAL CIRCLE STABILIZE TRAINING ACRO FBWA FBWB CRUISE AUTOTUNE - AUTO RTL LOITER TAKEOFF "
        "AVOID_ADSB GUIDED INITIALISING QSTABILIZE QHOVER QLOITER QLAND QRTL QAUTOTUNE QACRO "
        "THERMAL LOITER_ALT_QLAND AUTOLAND"
    ),
    {
        "hold": "LOITER",
        "position": "CRUISE",
        "altitude": "FBWB",
        "mission": "AUTO",
        "return": "RTL",
        "land": "AUTOLAND",
    },
    guided="GUIDED",
    piloted="MANUAL STABILIZE TRAINING ACRO FBWA FBWB CRUISE QSTABILIZE QHOVER QLOITER QACRO",
)

VTOL = Modes(
    PLANE.numbers,
    {
        "hold": "QLOITER LOITER",
        "position": "QLOITER",
        "altitude": "QHOVER",
        "mission": "AUTO",
        "return": "QRTL RTL",
        "land": "QLAND",
    },
    PLANE.guided,
    PLANE.piloted,
)

ROVER = Modes(
    _numbered(
        "MANUAL ACRO - STEERING HOLD LOITER FOLLOW SIMPLE DOCK CIRCLE AUTO RTL SMART_RTL - - GUIDED "
        "INITIALISING"
    ),
    {},
    guided="GUIDED",
    piloted="MANUAL ACRO STEERING",
)

SUB = Modes(
    _numbered(
        "STABILIZE ACRO ALT_HOLD AUTO GUIDED - - CIRCLE - SURFACE - - - - - - POSHOLD - - MANUAL "
        "MOTOR_DETECT SURFTRAK"
    ),
    {},
    guided="GUIDED",
    piloted="STABILIZE ACRO ALT_HOLD POSHOLD MANUAL SURFTRAK",
)
BLIMP = Modes(
    _numbered("LAND MANUAL VELOCITY LOITER RTL AUTO HOLD"),
    {},
    guided="",
    piloted="MANUAL VELOCITY LOITER",
)
UNNAMED = Modes({}, {}, guided="", piloted="")
PX4 = Modes(
    {
        "MANUAL": _px4(1),
        "ALTCTL": _px4(2),
        "POSCTL": _px4(3),
        "ORBIT": _px4(3, 1),
        "POSITION_SLOW": _px4(3, 2),
        "TAKEOFF": _px4(4, 2),
        "LOITER": _px4(4, 3),
        "MISSION": _px4(4, 4),
        "RTL": _px4(4, 5),
        "LAND": _px4(4, 6),
        "FOLLOWME": _px4(4, 8),
        "PRECLAND": _px4(4, 9),
        "ACRO": _px4(5),
        "OFFBOARD": _px4(6),
        "STABILIZED": _px4(7),
        "TERMINATION": _px4(10),
        "ALTITUDE_CRUISE": _px4(11),
    },
    {
        "hold": "LOITER",
        "position": "POSCTL",
        "altitude": "ALTCTL",
        "mission": "MISSION",
        "return": "RTL",
        "land": "LAND",
    },
    guided="OFFBOARD",
    piloted="MANUAL ALTCTL POSCTL POSITION_SLOW ALTITUDE_CRUISE ACRO STABILIZED",
)

MODES = {
    ("ardupilot", "copter"): COPTER,
    ("ardupilot", "plane"): PLANE,
    ("ardupilot", "quadplane"): VTOL,
    ("ardupilot", "tailsitter"): VTOL,
    ("px4", "copter"): PX4,
}


def modes_in_log(autopilot: str, vehicle: str) -> Modes:
    """Also of the vehicles that flightdeck does not fly. An unknown one's modes are numbers."""
    if autopilot == "px4":
        return PX4
    others = {"rover": ROVER, "sub": SUB, "blimp": BLIMP}
    return MODES.get((autopilot, vehicle)) or others.get(vehicle, UNNAMED)
