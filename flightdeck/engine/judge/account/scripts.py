"""What a flight's Lua scripts can do to the vehicle, by the calls that their text names.

A script can reach the autopilot only by such names. One that names none of them explains nothing.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from enum import Enum

_NO_CODE = re.compile(
    rb"""(?s)"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|(?:--)?\[(=*)\[.*?\]\1\]|--[^\n]*"""
)
"""Lua's strings and comments."""


class Power(Enum):
    """Something that a script may do unrecorded, as a pattern of the calls that do it."""

    STEER = (
        rb"(set|update)_target_|start_takeoff|set_steering_and_throttle|set_desired_turn_rate"
        rb"|set_velocity_match|set_posvelaccel_offset|nav_scripting_enable|run_command_int"
    )
    DRIVE_THE_MOTORS = rb"set_output_(pwm|scaled|norm)|set_override"
    CHANGE_THE_MODE = rb"set_mode|set_override|run_aux_function|run_command_int"
    ARM = rb"arming\s*:\s*(dis)?arm|set_override|run_aux_function|run_command_int"
    MOVE_A_SWITCH = rb"set_override|run_aux_function|run_command_int"
    SET_HOME = rb"set_home|run_command_int"


def powers_of(card: Mapping[str, bytes]) -> set[Power]:
    """Of the scripts and modules among the files on the autopilot's memory card."""
    code = b"\n".join(
        _NO_CODE.sub(b" ", text) for place, text in card.items() if place.endswith(".lua")
    )
    return {power for power in Power if re.search(power.value, code)}
