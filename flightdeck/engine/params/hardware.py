"""The parameters of a real aircraft that belong to its hardware, or to flightdeck's own link."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import NamedTuple

WIRING = "output wiring"
FRAME = re.compile(
    r"(Q_)?FRAME_(CLASS|TYPE)|Q_ENABLE|Q_TILT_(ENABLE|MASK|TYPE)|Q_TAILSIT_(ENABLE|MOTMX)"
)
"""What must agree with the model's physics."""
RESERVED = {
    "SIM_SPEEDUP": "simulation speed, which --speed sets",
    "SERIAL0_PROTOCOL": "flightdeck's own link",
}
"""Left out however they are asked for."""


class Rule(NamedTuple):
    why: str
    names: str
    """Regular expressions, separated by spaces. Each matches the start of a name."""
    simulated_by: str = ""
    """A short file that sets a parameter which starts so was written for the simulator."""
    only_in_dumps: bool = False


# fmt: off
_KEPT = {
    "ardupilot": r"""
        INS_(GYRO|ACCEL)_FILTER INS_HNTC COMPASS_(ENABLE|USE) GPS_HDOP_GOOD (GPS1|FLOW|ARSPD|MNT1|CAM1|RPM1)_TYPE
        BATT_(MONITOR|CAPACITY|LOW_|CRT_|FS_|ARM_|WATT_MAX) RNGFND._(TYPE|MIN|MAX|ORIENT) RNGFND_(LANDING|FILT|LND)
        ARSPD_(USE|ENABLE|OPTIONS|WIND_|FBW_) MNT1_(PITCH|ROLL|YAW|DEFLT|RETRACT|NEUTRAL) CAM1_(TRIGG_DIST|INTRVAL)
        CAM_(MAX_ROLL|AUTO_ONLY) BARO_(ALT_OFFSET|ALTERR_MAX) RC\d+_DZ RC_(FS_TIMEOUT|OPTIONS) MAV_SYSID
        SERVO_AUTO_TRIM
    """,
    "px4": r"BAT_(LOW|CRIT|EMERGEN)_THR CBRK_FLIGHTTERM SYS_FAILURE_EN",
}
_RULES = {
    "ardupilot": (
        Rule("counters", r"STAT_ FORMAT_VERSION SYSID_SW_ SYS_NUM_RESETS (MIS|FENCE|RALLY)_TOTAL"),
        Rule("sensor ids", r"\w+_DEV_?ID COMPASS_PRIO INS\d?_(ACC|GYR)\d?_ID"),
        Rule("stream rates", r"SR\d+_ MAV\d+_"),
        Rule("flightdeck's own link", r"MAV_ RC_OVERRIDE_TIME GCS_PID_MASK"),
        Rule("logging", r"LOG_ INS_LOG_ INS_RAW_LOG EK[23]_LOG_"),
        Rule("the simulator's own set-up", r"SIM_(RATE_HZ|OPOS_|FLOAT_EXCEPT|ESC_TELEM)", only_in_dumps=True),
        Rule("serial ports and networks", r"SERIAL CAN_ NET_ DDS_ FRSKY_ MSP_"),
        Rule("board options", r"BRD_ SCHED_ FSTRATE_ NTF_ SERVO_[A-Z] RC_(PROTOCOLS|SPEED) Q_RC_SPEED ESC_ BTN_"),
        Rule("calibration", r"COMPASS_", "SIM_MAG"),
        Rule("calibration", r"INS\d?_ AHRS_(TRIM|ORIENT|CUSTOM) CUST_ROT", "SIM_IMU"),
        Rule("sensor ids", r"EK[23]_(IMU_MASK|PRIMARY|AFFINITY)", "SIM_IMU"),
        Rule("calibration", r"BARO GND_(ABS_PRESS|TEMP|ALT_OFFSET|PRIMARY|EXT_BUS|FLTR|PROBE|BARO)", "SIM_BAR"),
        Rule("calibration", r"ARSPD", "SIM_ARSPD"),
        Rule("calibration", r"BATT", "SIM_BATT"),
        Rule("calibration", r"RNGFND", "SIM_SONAR"),
        Rule("calibration", r"FLOW_", "SIM_FLOW"),
        Rule("radio set-up", r"RC\d+_ RCMAP_ RSSI_ TUNE"),
        Rule("radio set-up", r"THR_FS_VALUE FS_THR_VALUE", only_in_dumps=True),  # pulses of that radio
        Rule("arming at power-on, as flightdeck arms it", r"ARMING_REQUIRE"),
        Rule("GPS set-up", r"GPS", "SIM_GPS"),
        Rule(WIRING, r"""SERVO\d+_ (MOT|Q_M)_PWM_ Q_THR_(MIN|MAX)_PWM Q_ESC_CAL MIXING_ DSPOILER_
             Q_TILT_(YAW_ANGLE|FIX_) H_(SW|COL|RSC|TAIL|FLYBAR|GYR|DUAL|DCP|CYC_MAX|SV_|YAW|DDFP|OPTIONS)"""),
        Rule("devices that are not simulated", r"PLND_(TYPE|BUS|CAM_|YAW_|ORIENT|LAG)", "SIM_PLD"),
        Rule("devices that are not simulated", r"""OSD VTX_ MNT CAM DID_ EFI GEN_ KDE_ EAHRS_ VISO_ BCN_ PRX RPM TEMP
             WENC ICE_ NMEA_ ADSB_ AIS_"""),
        Rule("devices that are not simulated", r"RELAY GRIP_ WINCH_ SPRAY_ LGR_", only_in_dumps=True),
        Rule("scripts, which stay on the aircraft", r"SCR_", only_in_dumps=True),
    ),
    "px4": (
        Rule("counters", r"COM_FLIGHT_UUID LND_FLIGHT_T_"),
        Rule("flightdeck's own link", r"MAV_ COM_RC_IN_MODE"),
        Rule("logging", r"SDLOG_ EKF2_LOG_"),
        Rule("serial ports and networks", r"SER_ \w+_(CONFIG|CFG)$ UAVCAN_ UXRCE_ ZENOH_ CYPHAL_ TEL_ MSP_ ISBD_"),
        Rule("calibration", r"""CAL_ TC_ BAT ASPD_SCALE THR_MDL_FAC EKF2_\w+_(POS_[XYZ]|DELAY)$ EKF2_MAG_DECL
             EKF2_MULTI_ EKF2_GPS_YAW"""),
        Rule("radio set-up", r"RC"),
        Rule("GPS set-up", r"GPS_ SEP_"),
        Rule(WIRING, r"CA_ PWM_ DSHOT_ HIL_ACT_ PCA9685_ VOXL_ MOT_ SIM_GZ_"),
        Rule("board options", r"""SYS_ SENS_ ADC_ CBRK_ IMU_(GYRO_RATEMAX|INTEG_RATE|GYRO_FFT|GYRO_DNF)
             COM_(CPU|RAM)_MAX COM_POWER_COUNT COM_ARM_(CHK_ESCS|SDCARD|HFLT_CHK|ODID|AUTH_REQ)
             FD_ESCS_EN (EKF2|LPE|ATT)_EN$"""),
        Rule("the simulator's own set-up", r"SIH_LOC_ SIM_BAT_", only_in_dumps=True),
        Rule("devices that are not simulated", r"MNT_ TRIG_ CAM_ OSD_ PD_GRIPPER ADSB_ UWB_ ICE_", only_in_dumps=True),
    ),
}
# fmt: on


def _matches(patterns: str, names: Collection[str]) -> bool:
    return any(map(re.compile("|".join(patterns.split())).match, names))


def why_left_out(
    autopilot: str, spellings: Collection[str], file: Collection[str], whole: bool
) -> str:
    """Empty if this parameter of a file shapes the flight. `file` has the file's names."""
    if _matches(_KEPT[autopilot], spellings):
        return ""
    for rule in _RULES[autopilot]:
        if _matches(rule.names, spellings):
            for_the_simulator = rule.simulated_by and _matches(rule.simulated_by, file)
            return rule.why if whole or not (rule.only_in_dumps or for_the_simulator) else ""
    return ""
