"""Aircraft files: the mass, drag and battery of the user's own aircraft, for any simulator."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from attrs import field, frozen

from flightdeck.engine.files import read_input
from flightdeck.engine.messages import msg
from flightdeck.engine.spec.attachments import Attachments
from flightdeck.engine.spec.formats.paramfile import ParamFile, read_param_file
from flightdeck.engine.spec.yaml_nodes import Node, parse_yaml, read_yaml

SCHEMA = 1
KEYS = (
    "frame", "mass", "diagonal", "propeller", "hover", "cruise", "battery", "payload", "inertia",
    "altitude", "param_files",
)  # fmt: skip
SUFFIXES = (".yaml", ".yml", ".json")
FULL_CELL, MEAN_CELL, EMPTY_CELL = 4.2, 3.74, 3.3
"""Volts of a lithium cell at rest: charged, on average over a whole discharge, and spent."""
WATTS_PER_KG = (30.0, 2000.0)
"""Between which any rotorcraft hovers."""
MOST_SAG = 0.3
"""The share of its voltage that a pack may lose in a hover."""


class Quantity(NamedTuple):
    """The range in which a value makes sense, and the unit in which it is then likely given instead."""

    unit: str
    least: float
    most: float
    mistaken: str = ""


QUANTITIES = {
    "mass": Quantity("kg", 0.02, 200, msg("grams")),
    "payload": Quantity("kg", 0, 200, msg("grams")),
    "diagonal": Quantity("m", 0.05, 6, msg("millimetres or inches")),
    "propeller": Quantity("m", 0.02, 1.9, msg("inches")),
    "altitude": Quantity("m", -500, 6000, msg("feet")),
    "throttle": Quantity("", 0.03, 0.9, msg("per cent")),
    "current": Quantity("A", 0.1, 1000, msg("milliamperes")),
    "speed": Quantity("m/s", 1, 50, "km/h"),
    "lean": Quantity("deg", 1, 70, msg("radians")),
    "linear": Quantity("", 0, 1, msg("per cent")),
    "cells": Quantity("", 1, 30),
    "capacity": Quantity("mAh", 100, 1e6, "Ah"),
    "resistance": Quantity("ohm", 0, 0.9, msg("milliohms")),
    "inertia": Quantity("kg m²", 1e-6, 200, "g cm²"),
}


@frozen
class Pack:
    """A battery of lithium cells in series."""

    cells: int
    capacity: float
    """In mAh. Zero never empties."""
    resistance: float

    @property
    def full_volts(self) -> float:
        return self.cells * FULL_CELL

    @property
    def watt_hours(self) -> float:
        return self.cells * MEAN_CELL * self.capacity / 1000

    def volts_at(self, current: float) -> float:
        """Of the full pack, under this load."""
        return self.full_volts - current * self.resistance

    def current_for(self, watts: float, resting_volts: float) -> float:
        """What it must give for so much power at its terminals, sag included."""
        squared = max(0.0, resting_volts**2 - 4 * watts * self.resistance)
        return 2 * watts / (resting_volts + math.sqrt(squared))


class Cruise(NamedTuple):
    """How far the aircraft leans at one airspeed, which tells its drag."""

    speed: float
    lean: float
    linear: float | None = None
    """The share of that drag which grows in line with the speed. The rest grows with its square."""


@frozen(kw_only=True)
class AircraftFile:
    """What such a file says. None is what it leaves to a typical aircraft of its mass."""

    path: Path = field(eq=False)
    frame: str
    frame_where: str = field(eq=False)
    mass: float
    diagonal: float | None = None
    propeller: float | None = None
    hover_throttle: float | None = None
    hover_current: float | None = None
    cruise: Cruise | None = None
    altitude: float = 0.0
    """Above the sea, where `cruise` holds."""
    battery: Pack | None = None
    payload: float = 0.0
    inertia: tuple[float, ...] | None = None
    param_files: tuple[ParamFile, ...] = ()
    sitl_frame: Mapping[str, object] = field(factory=dict)
    """If the file is ArduPilot's own frame JSON: all that it holds."""
    source: bytes = field(default=b"", eq=False, repr=False)
    files: Mapping[str, bytes] = field(factory=dict, eq=False, repr=False)
    """Those that it names, as they are called beside a stored copy of it."""

    @property
    def name(self) -> str:
        return model_name(self.path.name)


def is_aircraft_file(word: str) -> bool:
    """Whether a model is named by its file."""
    return word.lower().endswith(SUFFIXES)


def model_name(word: str) -> str:
    """An aircraft goes by its file's name, wherever that lies."""
    return Path(unquote(unquote(word)).replace("\\", "/")).name if is_aircraft_file(word) else word


def read_aircraft(path: Path) -> AircraftFile:
    source = read_input(path)
    if path.suffix.lower() == ".json":
        return _read_sitl_frame(path, source)
    root = read_yaml(path, KEYS, SCHEMA, source)
    given, beside = _with_keys(root, ("frame", "mass")), Attachments(path.parent)
    hover = _numbers(root.get("hover"), optional=("throttle", "current"))
    aircraft = AircraftFile(
        path=path,
        frame=given["frame"].text(),
        frame_where=given["frame"].where,
        mass=checked_quantity("mass", given["mass"]),
        diagonal=_optional("diagonal", given),
        propeller=_optional("propeller", given),
        hover_throttle=hover.get("throttle"),
        hover_current=hover.get("current"),
        cruise=_read_cruise(given["cruise"]) if "cruise" in given else None,
        altitude=_optional("altitude", given) or 0.0,
        battery=_read_pack(given["battery"]) if "battery" in given else None,
        payload=_optional("payload", given) or 0.0,
        inertia=_read_inertia(given["inertia"]) if "inertia" in given else None,
        param_files=tuple(
            beside.params(node, read_param_file) for node in root.get("param_files").items()
        ),
        source=source,
        files=beside.files,
    )
    _require_agreement(aircraft, root)
    return aircraft


def _with_keys(node: Node, required: tuple[str, ...]) -> dict[str, Node]:
    given = node.mapping()
    for key in required:
        if key not in given:
            raise node.error(msg("`{key}` is missing", key=key), msg("Add it."))
    return given


def checked_quantity(name: str, node: Node) -> float:
    value, (unit, least, most, mistaken) = node.number(), QUANTITIES[name]
    if least <= value <= most:
        return value
    remedy = msg("Give {least:g} to {most:g} {unit}.", least=least, most=most, unit=unit)
    if mistaken and value > 0:
        remedy = msg("Is that in {mistaken}? {remedy}", mistaken=mistaken, remedy=remedy)
    raise node.error(msg("{name} cannot be {value:g}", name=name, value=value), remedy)


def _optional(name: str, given: Mapping[str, Node]) -> float | None:
    return checked_quantity(name, given[name]) if name in given else None


def _numbers(node: Node, *required: str, optional: tuple[str, ...]) -> dict[str, float]:
    node.mapping([*required, *optional])
    return {
        name: checked_quantity(name, value) for name, value in _with_keys(node, required).items()
    }


def _read_cruise(node: Node) -> Cruise:
    return Cruise(**_numbers(node, "speed", "lean", optional=("linear",)))


def _read_pack(node: Node) -> Pack:
    given = _numbers(node, "cells", optional=("capacity", "resistance"))
    cells, capacity = given["cells"], given.get("capacity", 0.0)
    if cells % 1:
        raise node.get("cells").error(
            msg("{name} cannot be {value:g}", name="cells", value=cells),
            msg("Is that in volts? Give the number of cells in series."),
        )
    return Pack(int(cells), capacity, given.get("resistance", usual_resistance(cells, capacity)))


def usual_resistance(cells: float, capacity: float) -> float:
    """In ohm, of a lithium polymer pack. Zero for one of unknown size."""
    return 0.0025 * cells * (22_000 / capacity) ** 0.75 if capacity else 0.0


def _read_inertia(node: Node) -> tuple[float, ...]:
    if len(node.items()) != 3:
        remedy = msg("Write it like [0.4, 0.4, 0.75], for roll, pitch and yaw.")
        raise node.error(msg("inertia needs three numbers"), remedy)
    return tuple(checked_quantity("inertia", item) for item in node.items())


def _require_agreement(aircraft: AircraftFile, root: Node) -> None:
    """Values that each make sense may still show a wrong unit together."""
    units = msg("Check the units: kg, m, A, mAh and ohm.")
    if aircraft.diagonal and (aircraft.propeller or 0) > aircraft.diagonal:
        raise root.get("propeller").error(msg("the propeller is longer than the diagonal"), units)
    if aircraft.diagonal and aircraft.mass > 300 * aircraft.diagonal**2:
        raise root.get("mass").error(msg("the mass is too great for this diagonal"), units)
    if (
        aircraft.payload
        and (aircraft.hover_throttle or 0) * (1 + aircraft.payload / aircraft.mass) > 1
    ):
        raise root.get("payload").error(msg("the motors cannot lift this payload"), units)
    pack, current = aircraft.battery, aircraft.hover_current
    if not (pack and current):
        return
    if current * pack.resistance > MOST_SAG * pack.full_volts:
        problem = msg(
            "the pack would sag by {volts:.0f} V in a hover", volts=current * pack.resistance
        )
        raise root.get("battery").error(problem, units)
    watts = current * pack.volts_at(current) / aircraft.mass
    if not WATTS_PER_KG[0] <= watts <= WATTS_PER_KG[1]:
        problem = msg("no aircraft hovers on {watts:.0f} W for each kg", watts=watts)
        raise root.get("hover").error(problem, units)


_SITL_DEFAULTS = {
    "mass": 3.0, "diagonal_size": 0.35, "refSpd": 15.08, "refAngle": 45.0, "refVoltage": 12.09,
    "refCurrent": 29.3, "refAlt": 593.0, "refBatRes": 0.01, "maxVoltage": 12.6, "battCapacityAh": 0.0,
    "hoverThrOut": 0.39, "num_motors": 4.0,
}  # fmt: skip
_SITL_QUANTITIES = {
    "mass": "mass", "diagonal_size": "diagonal", "hoverThrOut": "throttle", "refSpd": "speed",
    "refAngle": "lean", "refCurrent": "current", "refBatRes": "resistance",
}  # fmt: skip
FRAMES_BY_MOTORS = {3: "tri", 4: "X", 6: "hexax", 8: "octa", 10: "deca", 12: "dodeca-hexa"}
_WING_KEY = "c_lift_0"


def _read_sitl_frame(path: Path, source: bytes) -> AircraftFile:
    """With its comments, that is YAML rather than JSON."""
    root = parse_yaml(source, path)
    given = root.mapping()
    if not given.keys() & {*_SITL_DEFAULTS, _WING_KEY}:
        remedy = msg("Give one like those in ArduPilot's Tools/autotest/models.")
        raise root.error(msg("describes no frame of ArduPilot's"), remedy)
    for key in given.keys() & _SITL_QUANTITIES.keys():
        checked_quantity(_SITL_QUANTITIES[key], given[key])
    values = {
        key: given[key].number() if key in given else usual for key, usual in _SITL_DEFAULTS.items()
    }
    if not (frame := FRAMES_BY_MOTORS.get(int(values["num_motors"]))):
        choices = ", ".join(map(str, FRAMES_BY_MOTORS))
        raise given["num_motors"].error(
            msg("no simulated frame has so many motors"),
            msg("Give one of {choices}.", choices=choices),
        )
    cells = max(1, round(values["maxVoltage"] / FULL_CELL))
    return AircraftFile(
        path=path,
        frame="plane" if _WING_KEY in given else frame,
        frame_where=root.where,
        mass=values["mass"],
        diagonal=values["diagonal_size"],
        hover_throttle=values["hoverThrOut"],
        hover_current=values["refCurrent"] * values["refVoltage"] / (cells * FULL_CELL),
        cruise=Cruise(values["refSpd"], values["refAngle"]),
        altitude=values["refAlt"],
        battery=Pack(cells, values["battCapacityAh"] * 1000, values["refBatRes"]),
        sitl_frame={key: _json_value(node) for key, node in given.items()},
        source=source,
    )


def _json_value(node: Node) -> object:
    """ArduPilot takes numbers and lists of them, and ends on anything else."""
    return (
        [item.number() for item in node.items()] if isinstance(node.value, list) else node.number()
    )


def sitl_frame_text(frame: Mapping[str, object]) -> str:
    return json.dumps(frame, indent=1) + "\n"
