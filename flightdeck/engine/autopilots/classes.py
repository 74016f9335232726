"""Vehicle classes, and which of them a firmware flies."""

from __future__ import annotations

CLASSES = {
    "copter": ("copter",),
    "heli": ("copter",),
    "plane": ("plane", "quadplane", "tailsitter"),
    "px4": ("copter",),
    "trainer": ("copter",),
}
"""By the family of firmware."""


def autopilot_of(family: str) -> str:
    return "px4" if family == "px4" else "ardupilot"
