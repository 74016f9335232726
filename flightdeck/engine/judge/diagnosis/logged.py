"""Every error and failsafe that an autopilot logged, by name, and what each is a sign of."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from flightdeck.engine.faults.upsets import Upset
from flightdeck.engine.judge.account.reasons import MODE_REASONS, PX4_FLAGS, Agent
from flightdeck.engine.judge.texts import is_warning
from flightdeck.engine.logs.recording import Recording
from flightdeck.engine.messages import msg

# fmt: off
_SUBSYSTEMS = {
    1: (msg("the main loop"), ""), 2: (msg("the radio"), ""), 3: (msg("the compass"), "compass"),
    4: (msg("optical flow"), ""), 5: (msg("radio failsafe"), "radio"), 6: (msg("battery failsafe"), "battery"),
    7: (msg("GPS failsafe"), ""), 8: (msg("ground station failsafe"), "link"), 9: (msg("fence breach"), ""),
    10: (msg("a change of mode"), ""), 11: (msg("the GPS"), "glitch"), 12: (msg("the crash check"), "crash"),
    13: (msg("a flip"), ""), 14: ("autotune", ""), 15: (msg("the parachute"), ""),
    16: (msg("the EKF check (bad variance)"), "estimator"), 17: (msg("EKF failsafe"), "estimator"),
    18: (msg("the barometer"), "baro"), 19: (msg("the processor"), ""), 20: (msg("ADS-B failsafe"), ""),
    21: (msg("terrain data"), ""), 22: ("navigation", ""), 23: (msg("terrain failsafe"), ""),
    24: (msg("a change of EKF lane"), ""), 25: (msg("the thrust loss check"), "thrust"),
    26: (msg("sensor failsafe"), ""), 27: (msg("leak failsafe"), ""), 28: (msg("pilot input"), ""),
    29: (msg("vibration failsafe"), ""), 30: (msg("an internal error"), ""),
    31: (msg("dead reckoning failsafe"), "estimator"),
}
"""ArduPilot's LogErrorSubsystem, in ERR records, and what an error of each is a sign of."""
_SIGNS_IN_TEXTS = {
    "crash": r"Crash: |Crash detected",
    "thrust": r"Potential (VTOL )?Thrust Loss",
    "battery": r"Battery \d* ?is (low|critical)|Low Battery|Battery Failsafe|(Low|Critical|Emergency) battery",
    "radio": r"Radio Failsafe(?! Cleared)|Throttle failsafe on|RC (Short|Long) Failsafe( On|:)|Manual control lost",
    "link": r"GCS Failsafe(?! (Cleared|Off))|Connection to ground (control )?station lost",
    "imu": r"(Accel|Gyro) #\d fail",
    "baro": r"BARO #\d fail",
    "compass": r"MAG #\d fail",
    "airspeed": r"Airspeed sensor (\d )?failure",
    "estimator": r"EKF variance|EKF Failsafe(?! Cleared)",
    "motors_stopped": r"Motor Emergency Stop HIGH|MotorEStop HIGH|Kill[- ](switch )?engaged",
}
# fmt: on
_SIGNS_OF_UPSETS = {Upset.RADIO: "radio", Upset.LINK: "link", Upset.BATTERY: "battery"}
_ALARMING = re.compile(
    r"(?i)^(?!.*(clear|recover|resolved)).*(fail|crash|glitch|variance|breach|error|unhealthy"
    r"|inconsistent|thrust loss|imbalance|\blost\b|\bbad\b|stopped aiding|lane switch|emergency"
    r"|is low|is critical)"
)
"""A dataflash log keeps a text without its severity."""
_EMERGENCY_STOP = 54
"""In EV records."""


class Logged(NamedTuple):
    """One complaint of the autopilot, or the end of one."""

    at: float
    text: str
    sign: str = ""
    """What it tells of, such as `battery`."""
    is_trouble: bool = True


def logged_troubles(log: Recording) -> list[Logged]:
    found = [*errors_in(log), *_failsafe_modes(log), *_px4_flags(log), *texts_in(log)]
    events = log.series("EV.Id")
    found += [
        Logged(at, msg("emergency stop of the motors"), "motors_stopped")
        for at in events.t[events.v == _EMERGENCY_STOP].tolist()
    ]
    return sorted((entry for entry in found if entry.is_trouble), key=lambda entry: entry.at)


def errors_in(log: Recording) -> Iterator[Logged]:
    subsystems, codes = log.series("ERR.Subsys").known(), log.series("ERR.ECode").known()
    for at, number, code in zip(subsystems.t.tolist(), subsystems.v, codes.v, strict=False):
        name, sign = _SUBSYSTEMS.get(number, (msg("subsystem {number:g}", number=number), ""))
        if code:
            yield Logged(
                at, msg("error logged by {name}, code {code:g}", name=name, code=code), sign
            )
        else:
            yield Logged(at, msg("error cleared: {name}", name=name), is_trouble=False)


def texts_in(log: Recording) -> Iterator[Logged]:
    for at, text, severity in log.said:
        is_grave = (
            _ALARMING.match(text) if log.format == "dataflash" else is_warning(severity, text)
        )
        is_a_check = re.search(r"PreArm|Preflight|^Arm:", text)
        signs = (
            sign for sign, words in _SIGNS_IN_TEXTS.items() if re.search(words, text, re.IGNORECASE)
        )
        sign = "" if is_a_check else next(signs, "")
        yield Logged(at, text, sign, bool(is_grave or sign))


def _failsafe_modes(log: Recording) -> Iterator[Logged]:
    codes, modes = log.series("MODE.Rsn"), log.series("MODE.Mode")
    for at, code, mode in zip(codes.t.tolist(), codes.v.tolist(), modes.v.tolist(), strict=False):
        if code in MODE_REASONS and (reason := MODE_REASONS[code]).agent == Agent.FAILSAFE:
            text = msg(
                "{reason}: mode {mode}", reason=reason.words, mode=log.mode_table.name_of(mode)
            )
            yield Logged(at, text, _SIGNS_OF_UPSETS.get(reason.upset, "") if reason.upset else "")


def _px4_flags(log: Recording) -> Iterator[Logged]:
    """Those that rose while it was armed. Many stand from the boot on, for what it does not have."""
    armed = log.series("armed")
    for upset, flags in PX4_FLAGS.items():
        for flag in flags:
            for at, value in list(log.series(f"failsafe_flags.{flag}").changes())[1:]:
                if value and armed.at(at) == 1:
                    sign = (
                        "estimator"
                        if upset == Upset.ESTIMATOR and flag.endswith("_invalid")
                        else ""
                    )
                    yield Logged(at, msg("failsafe flag {flag}", flag=flag), sign)
