"""A node's commands and setpoints as MAVLink, which is how a flight's recording holds all orders."""

from __future__ import annotations

import math
import struct
from typing import Any

from flightdeck.engine.link.dialect import mav

_COMMAND = struct.Struct("<8x4f2dfI2B")
"""Seven parameters, the command, and its target."""
_TRAJECTORY = struct.Struct("<8x9f12x2f")
"""Position, velocity, acceleration, yaw and its rate."""
_MASK_BITS = (0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 11)


def as_mavlink(topic: str, sample: bytes, vehicle: tuple[int, int]) -> bytes:
    """The frame, or nothing if the sample is no order. `topic` is its short name."""
    if topic.startswith("vehicle_command") and len(sample) >= _COMMAND.size:
        *params, command, system, component = _COMMAND.unpack_from(sample)
        params = [value if abs(value) < 1e38 else math.nan for value in params]
        order = mav.MAVLink_command_long_message(system, component, command % 2**16, 0, *params)
    elif topic == "trajectory_setpoint" and len(sample) >= _TRAJECTORY.size:
        order = _position_target(vehicle, list(_TRAJECTORY.unpack_from(sample)))
    elif topic.endswith("_setpoint") or topic.startswith("actuator_"):
        order = _position_target(vehicle, [math.nan] * 11)  # it steers, to no place that is known
    else:
        return b""
    return bytes(order.pack(mav.MAVLink(None, vehicle[0], mav.MAV_COMP_ID_ONBOARD_COMPUTER)))


def _position_target(vehicle: tuple[int, int], values: list[float]) -> Any:
    """Beside a position, zeros are no demands: they are what a node sends unless it says otherwise."""
    for rates in (slice(6, 9), slice(3, 6)):
        if not any(values[rates]) and not all(map(math.isnan, values[: rates.start])):
            values[rates] = [math.nan] * 3
    ignored = sum(math.isnan(value) << bit for value, bit in zip(values, _MASK_BITS, strict=True))
    return mav.MAVLink_set_position_target_local_ned_message(
        0, *vehicle, mav.MAV_FRAME_LOCAL_NED, ignored, *values
    )
