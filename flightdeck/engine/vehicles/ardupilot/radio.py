"""ArduPilot's RC calibration: how a stick's position and its channel's pulse correspond."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

_FUNCTIONS = ("ROLL", "PITCH", "THROTTLE", "YAW", "FORWARD", "LATERAL")
"""In the order of their channels, where no parameter says otherwise."""


class Channel(NamedTuple):
    """One RC channel's calibration, in microseconds."""

    number: int
    low: float
    middle: float
    high: float
    sign: int

    def pulse(self, stick: float) -> int:
        stick *= self.sign
        travel = self.high - self.middle if stick > 0 else self.middle - self.low
        return round(self.middle + stick * travel)


def channel_of(stick: str, params: Mapping[str, float]) -> Channel:
    """`stick` is a value of `VehicleKind.sticks`."""
    function = stick.removeprefix("-")
    mapped = params.get(f"RCMAP_{function}", 0)
    number = int(mapped) if 1 <= mapped < math.inf else _FUNCTIONS.index(function) + 1
    low, high = params.get(f"RC{number}_MIN", 1000), params.get(f"RC{number}_MAX", 2000)
    middle = (low + high) / 2 if function == "THROTTLE" else params.get(f"RC{number}_TRIM", 1500)
    backwards = params.get(f"RC{number}_REVERSED") == 1 or params.get(f"RC{number}_REV") == -1
    return Channel(number, low, middle, high, -1 if backwards == (stick == function) else 1)
