"""The kinds of frame that an aircraft file can name, and what each is called in each simulator."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from flightdeck.engine.spec.aircraft import FRAMES_BY_MOTORS


class Layout(NamedTuple):
    """How the lifting motors are arranged."""

    motors: int
    arms: int
    physics: str
    """In ArduPilot's simulator."""
    frame_class: int
    frame_type: int
    vehicle: str = "copter"

    @property
    def px4_model(self) -> str:
        """The nearest that SIH has."""
        multicopter = "hex" if self.motors > 4 else "quadx"
        return {"quadplane": "standard_vtol", "plane": "airplane"}.get(self.vehicle, multicopter)


LAYOUTS = {
    "quad": Layout(4, 4, "+", 1, 0),
    "X": Layout(4, 4, "x", 1, 1),
    "hexa": Layout(6, 6, "hexa", 2, 0),
    "hexax": Layout(6, 6, "hexax", 2, 1),
    "octa": Layout(8, 8, "octa", 3, 0),
    "octa-quad": Layout(8, 4, "octa-quad", 4, 1),
    "y6": Layout(6, 3, "y6", 5, 1),
    "tri": Layout(3, 3, "tri", 7, 0),
    "deca": Layout(10, 10, "deca", 14, 0),
    "dodeca-hexa": Layout(12, 6, "dodeca-hexa", 12, 1),
    "quadplane": Layout(4, 4, "quadplane", 1, 1, "quadplane"),
    "plane": Layout(1, 1, "plane", 0, 0, "plane"),
}
OTHER_NAMES = {
    "+": "quad", "x": "X", "quadx": "X", "hex": "hexax", "vtol": "quadplane",
    "standard_vtol": "quadplane", "airplane": "plane",
}  # fmt: skip


def layout_named(name: str) -> Layout | None:
    return LAYOUTS.get(OTHER_NAMES.get(name.lower(), name.lower()))


def frame_described(params: Mapping[str, float]) -> str:
    """The name of the multicopter's layout that these parameters set up. Empty if they do not say."""
    if "CA_ROTOR_COUNT" in params:
        return FRAMES_BY_MOTORS.get(int(params["CA_ROTOR_COUNT"]), "")
    is_plus = params.get("FRAME_TYPE") == 0
    alike = {
        (layout.frame_type == 0) == is_plus: name
        for name, layout in LAYOUTS.items()
        if layout.vehicle == "copter" and layout.frame_class == params.get("FRAME_CLASS")
    }
    return alike.get(True) or alike.get(False, "")
