"""An aircraft in full: what its file says, and for the rest what is typical of its mass."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from attrs import frozen

from flightdeck.engine.firmware.aircraft.layouts import Layout
from flightdeck.engine.spec.aircraft import (
    FULL_CELL,
    MEAN_CELL,
    AircraftFile,
    Cruise,
    Pack,
)

GRAVITY, SEA_LEVEL_AIR = 9.80665, 1.225
DISC_LOADING = 10.0
"""kg for each m² that the propellers sweep."""
ROTOR_EFFICIENCY = 0.5
"""Of motors and propellers together, against an ideal rotor."""
ROTOR_DRAG = 0.2
"""ArduPilot's coefficient for the drag of the air that the rotors turn."""
PROPELLER_GAP = 1.1
HOVER_THROTTLE, CRUISE_SPEED = 0.35, 10.0


def air_density(amsl: Any) -> Any:
    """In the standard atmosphere, as a share of that at the sea."""
    return (1 - 2.25577e-5 * amsl) ** 4.2559


class Drag(NamedTuple):
    """It slows the aircraft by `linear * u + square * u²`, for an airspeed `u` along its body, at sea level."""

    linear: float
    square: float

    @classmethod
    def of(cls, cruise: Cruise, share: float, amsl: float) -> Drag:
        """`share` is the linear part of it at that speed."""
        lean, density = math.radians(cruise.lean), air_density(amsl)
        along, slowing = cruise.speed * math.cos(lean), GRAVITY * math.sin(lean)
        linear, square = share * slowing / along, (1 - share) * slowing / along**2
        return cls(linear / math.sqrt(density), square / density)

    def cruise_at(self, speed: float) -> Cruise:
        """How it flies level at this airspeed, at sea level."""
        from scipy.optimize import brentq

        def parts(lean: float) -> tuple[float, float]:
            along = speed * math.cos(lean)
            return self.linear * along, self.square * along**2

        lean = brentq(lambda lean: sum(parts(lean)) - GRAVITY * math.sin(lean), 0, math.pi / 2)
        linear, square = parts(lean)
        return Cruise(speed, math.degrees(lean), linear / (linear + square or 1))


@frozen(kw_only=True)
class Design:
    """All in the file's units. Nothing in it includes the payload."""

    layout: Layout
    mass: float
    payload: float
    diagonal: float
    disc_area: float
    inertia: tuple[float, ...]
    hover_throttle: float
    hover_current: float
    drag: Drag
    pack: Pack
    assumed: tuple[str, ...]
    """The keys that shape range and endurance, and that the file leaves out."""

    @property
    def hover_watts(self) -> float:
        return self.hover_current * self.pack.volts_at(self.hover_current)

    @property
    def endurance(self) -> float:
        """The seconds that a hover takes to empty its pack, with the payload."""
        watts, pack = self.hover_watts * (1 + self.payload / self.mass), self.pack
        return 3.6 * pack.capacity / pack.current_for(watts, pack.cells * MEAN_CELL)


def typical_diagonal(mass: float, layout: Layout) -> float:
    return _diagonals_per_propeller(layout) * math.sqrt(
        4 * mass / DISC_LOADING / layout.arms / math.pi
    )


def _diagonals_per_propeller(layout: Layout) -> float:
    return PROPELLER_GAP / math.sin(math.pi / max(2, layout.arms))


def design_of(file: AircraftFile, layout: Layout) -> Design:
    mass, spread = file.mass, _diagonals_per_propeller(layout)
    diagonal = file.diagonal or (file.propeller or 0) * spread or typical_diagonal(mass, layout)
    disc_area = layout.arms * math.pi / 4 * (file.propeller or diagonal / spread) ** 2
    weight, about_an_arm = mass * GRAVITY, mass * (diagonal / 2) ** 2 / 4
    watts = weight * math.sqrt(weight / (2 * SEA_LEVEL_AIR * disc_area)) / ROTOR_EFFICIENCY
    pack = file.battery or Pack(_likely_cells(file), 0.0, 0.0)
    given = {
        "hover.throttle": file.hover_throttle,
        "hover.current": file.hover_current,
        "cruise": file.cruise,
    }
    return Design(
        layout=layout,
        mass=mass,
        payload=file.payload,
        diagonal=diagonal,
        disc_area=disc_area,
        inertia=file.inertia or (about_an_arm, about_an_arm, 2 * about_an_arm),
        hover_throttle=file.hover_throttle or HOVER_THROTTLE,
        hover_current=file.hover_current or pack.current_for(watts, pack.full_volts),
        drag=_drag_of(file, disc_area),
        pack=pack,
        assumed=tuple(key for key, value in given.items() if not value),
    )


def cells_in(params: Mapping[str, float]) -> int:
    """Of the pack that an aircraft's parameters are set up for. Zero if they do not say."""
    volts = max(params.get("MOT_BAT_VOLT_MAX", 0), params.get("Q_M_BAT_VOLT_MAX", 0))
    return round(volts / FULL_CELL) or int(params.get("BAT1_N_CELLS", params.get("BAT_N_CELLS", 0)))


def _likely_cells(file: AircraftFile) -> int:
    for params in file.param_files:
        if cells := cells_in(params.values):
            return cells
    return 4 if file.mass < 3 else 6 if file.mass < 12 else 12


def _drag_of(file: AircraftFile, disc_area: float) -> Drag:
    of_rotors = ROTOR_DRAG * math.sqrt(SEA_LEVEL_AIR * disc_area * GRAVITY / file.mass)
    if not (cruise := file.cruise):
        front_area = 0.04 * file.mass ** (2 / 3)
        return Drag(of_rotors, SEA_LEVEL_AIR * front_area / 2 / file.mass)
    usual_share = min(1.0, of_rotors / Drag.of(cruise, 1.0, file.altitude).linear)
    return Drag.of(cruise, usual_share if cruise.linear is None else cruise.linear, file.altitude)
