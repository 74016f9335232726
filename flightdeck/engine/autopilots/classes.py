"""Vehicle classes: which of them a firmware flies, and which one a set of parameters makes."""

from __future__ import annotations

from collections.abc import Mapping

CLASSES = {
    "copter": ("copter",),
    "heli": ("copter",),
    "plane": ("plane", "quadplane", "tailsitter"),
    "px4": ("copter",),
    "trainer": ("copter",),
}
"""By the family of firmware."""
TAILSITTER_FRAME = 10


def autopilot_of(family: str) -> str:
    return "px4" if family == "px4" else "ardupilot"


def plane_class(params: Mapping[str, float]) -> str:
    """Of a vehicle that ArduPlane flies."""
    if not params.get("Q_ENABLE"):
        return "plane"
    on_its_tail = params.get("Q_TAILSIT_ENABLE") or params.get("Q_FRAME_CLASS") == TAILSITTER_FRAME
    return "tailsitter" if on_its_tail else "quadplane"
