"""PX4's one firmware, and the kinds of aircraft that it flies."""

from __future__ import annotations

from flightdeck.engine.vehicles.families import FirmwareFamily, Runtime, firmware_family
from flightdeck.engine.vehicles.kinds import (
    FixedWing,
    Multicopter,
    Param,
    VehicleKind,
    Vtol,
    vehicle_kind,
)
from flightdeck.engine.vehicles.modes import Modes
from flightdeck.engine.vehicles.px4.autopilot import PX4


def _mode(main: int, sub: int = 0) -> int:
    return main << 16 | sub << 24


MODES = Modes(
    {
        "MANUAL": _mode(1),
        "ALTCTL": _mode(2),
        "POSCTL": _mode(3),
        "ORBIT": _mode(3, 1),
        "POSITION_SLOW": _mode(3, 2),
        "TAKEOFF": _mode(4, 2),
        "LOITER": _mode(4, 3),
        "MISSION": _mode(4, 4),
        "RTL": _mode(4, 5),
        "LAND": _mode(4, 6),
        "FOLLOWME": _mode(4, 8),
        "PRECLAND": _mode(4, 9),
        "VTOL_TAKEOFF": _mode(4, 10),
        "ACRO": _mode(5),
        "OFFBOARD": _mode(6),
        "STABILIZED": _mode(7),
        "TERMINATION": _mode(10),
        "ALTITUDE_CRUISE": _mode(11),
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
    repositioning="LOITER",
    piloted="MANUAL ALTCTL POSCTL POSITION_SLOW ALTITUDE_CRUISE ACRO STABILIZED",
)

_MODE_CLASSES = {
    "FlightTaskManualPosition": "POSCTL", "FlightTaskManualAcceleration": "POSCTL", "FlightTaskOrbit": "ORBIT",
    "FlightTaskManualAltitude": "ALTCTL", "FlightTaskManualAltitudeSmoothVel": "ALTCTL", "Mission": "MISSION",
    "MissionBase": "MISSION", "Loiter": "LOITER", "Land": "LAND", "Takeoff": "TAKEOFF", "RTL": "RTL",
    "RtlDirect": "RTL", "PrecLand": "PRECLAND", "FlightTaskAutoFollowTarget": "FOLLOWME",
}  # fmt: skip

PX4_FIRMWARE = firmware_family(
    FirmwareFamily(
        name="px4",
        title="PX4",
        autopilot=PX4,
        binary="build/px4_sitl_default/bin/px4",
        source="boards/px4",
        runtime=Runtime.PX4_SITL,
        mark=b"pxh> ",
        airframe_scripts="../etc/init.d-posix/airframes",
        own_params=r"(MPC|MC|EKF2|COM|FW|CA|CAL|SENS)_|SYS_AUTOSTART",
        mode_classes=_MODE_CLASSES,
        simulator="PX4 SIH",
        help_flag="-h",
        runs_lua=False,
        has_shell=True,
        needs_beside=("etc",),
        cores=2,
    )
)


@vehicle_kind
class Px4Copter(Multicopter):
    """PX4's multicopters."""

    firmware = PX4_FIRMWARE
    modes = MODES
    speed_params = ("MPC_XY_CRUISE", "MPC_Z_V_AUTO_UP", "MPC_LAND_SPEED")


class _Px4Winged(VehicleKind):
    firmware = PX4_FIRMWARE
    modes = MODES
    top_speed_param = "FW_AIRSPD_MAX"

    def arrival_radius(self, param: Param) -> float:
        return abs(param("NAV_LOITER_RAD", 80)) * 1.5


@vehicle_kind
class Px4Plane(_Px4Winged, FixedWing):
    """PX4's fixed wings."""

    speed_params = ("FW_AIRSPD_TRIM", "FW_T_CLMB_R_SP", "FW_T_SINK_R_SP")


@vehicle_kind
class Px4Vtol(_Px4Winged, Vtol):
    """PX4's VTOLs. They are `quadplane`s, so that one scenario flies on both autopilots."""

    speed_params = ("FW_AIRSPD_TRIM", "MPC_Z_V_AUTO_UP", "MPC_LAND_SPEED")
    lands_after_return = True
    own_modes = "^VTOL_"
