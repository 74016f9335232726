"""Places, and values for commands and messages, at the scale of one kind of vehicle."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from random import Random
from typing import Any

from flightdeck.engine.exploration.generating.definitions import (
    Slot,
    command_slots,
    message_slots,
)
from flightdeck.engine.exploration.generating.parameters import plain
from flightdeck.engine.geo import DEFAULT_HOME
from flightdeck.engine.link.dialect import COMMANDS, field_shapes, mav
from flightdeck.engine.spec.missions import PLACED_COMMANDS
from flightdeck.engine.vehicles.kinds import VehicleKind

_FILLED = ("target_system", "target_component", "time_boot_ms", "time_usec")
_TARGET_MASKS = (0xDF8, 0x9F8, 0xDC7, 0x5C7, 0xDC0, 0xC3F, 0xC00, 0x9FF, 0x5FF, 0x9C7, 0xDFB)
"""Position, velocity and acceleration, alone and together, with yaw, its rate or neither."""
_ATTITUDE_MASKS = (7, 3, 0, 128, 39, 163)
_LOCAL_FRAMES = (1, 1, 7, 8, 9)
_BY_UNITS: dict[str, tuple[float, ...]] = {
    "deg": (-90, -30, 15, 45, 90, 180, 270),
    "deg/s": (-20, 5, 20, 45),
    "cdeg": (0, 9000, 18000),
    "rad": (-1, -0.2, 0.1, 0.5, 2),
    "rad/s": (-0.5, 0.1, 0.5),
    "s": (1, 2, 5),
    "ms": (200, 1000),
    "us": (1100, 1500, 1900),
    "%": (20, 50, 100),
    "m/s/s": (-1, 0.5, 1),
    "cm": (100, 300, 1500),
    "cm/s": (100, 500),
    "Hz": (1, 5),
}


class Values:
    """Draws numbers that keep a flight short, and its parts near enough to meet."""

    def __init__(self, kind: VehicleKind, rng: Random, terrain: float) -> None:
        """`terrain` is the chance that a height counts from the ground."""
        self.kind, self.rng, self.terrain = kind, rng, terrain
        self.numbers: Sequence[float] = ()
        """Constants of the code that is aimed at."""
        self.leg = 200 if kind.winged else 20
        """Metres."""
        self.seconds = 15 if kind.winged else 8
        """For about one leg."""
        self.speeds = (14, 18, 26) if kind.winged else (1, 3, 8)
        self.heights: tuple[int, ...] = (0,)
        if kind.flies:
            self.heights = (20, 30, 50) if kind.winged else (4, 6, 12)

    def height(self) -> int:
        return self.rng.choice(self.heights)

    def point(self) -> dict[str, float]:
        """Mostly on one line north of home, where fences and obstacles are too."""
        north, east = self.rng.choice(
            ((2, 0), (2, 0), (2, 0), (1, 0), (1, 1), (0.3, 0), (0, 1), (-1, 0), (3, -1), (0, 0))
        )
        return {"north": plain(north * self.leg), "east": east * self.leg}

    def place(self) -> dict[str, Any]:
        place: dict[str, Any] = {**self.point(), "alt": self.height()}
        if self.rng.random() < 0.08:  # which often means "as it is"
            place["alt"] = 0
        if self.kind.flies and self.rng.random() < self.terrain:
            return place | {"above": "terrain"}
        if self.rng.random() < 0.1:
            return place | {"alt": place["alt"] + round(DEFAULT_HOME.alt), "above": "sea"}
        return place

    def arguments(self, command: str) -> dict[str, Any]:
        """The keys of a `command` step or item."""
        placed = COMMANDS[command] in PLACED_COMMANDS
        params = [self._number(slot) for slot in command_slots()[command][: 4 if placed else 7]]
        while params and not params[-1]:
            params.pop()
        keys: dict[str, Any] = {"params": params} if params else {}
        return keys | (self.place() if placed and self.rng.random() < 0.9 else {})

    def _number(self, slot: Slot) -> float:
        rng = self.rng
        if slot.choices:
            return rng.choice([0, *slot.choices] if slot.is_mask else slot.choices)
        if self.numbers and rng.random() < (0.2 if slot.name else 0.1):
            return plain(min(1e6, rng.choice(self.numbers) + rng.choice((0, 0, 1, -1))))
        if not slot.name or rng.random() < 0.25:
            return 0
        by_units = {
            **_BY_UNITS,
            "m": (2, 5, self.leg / 2, -self.leg / 2, self.height(), 200),
            "m/s": (*self.speeds, 2, -1),
        }
        if slot.low is not None and slot.high and not slot.units and slot.high - slot.low < 10:
            return rng.randint(math.ceil(slot.low), math.floor(slot.high))
        usual = (1100, 1900) if "PWM" in slot.name else (1, 1, 1, 2, 3, 9, -1, 0.5)
        low = -math.inf if slot.low is None else slot.low
        high = math.inf if slot.high is None else slot.high
        return plain(min(max(rng.choice(by_units.get(slot.units, usual)), low), high))

    def fields(self, message: str) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        place, shapes = self.place(), field_shapes(message)
        for slot in message_slots()[message]:
            kind, length = shapes[slot.name]
            if slot.name in _FILLED or kind == "char":
                continue
            value = self._field(message, slot, place)
            if kind not in ("float", "double"):
                most = 2 ** (int(re.findall(r"\d+", kind)[0]) - kind.startswith("int")) - 1
                value = min(round(abs(value) if kind.startswith("u") else value), most)
            if slot.name == "q":
                fields["q"] = self._attitude()
            elif value:
                fields[slot.name] = [value] * min(length, 8) if length else value
        return fields

    def _field(self, message: str, slot: Slot, place: dict[str, Any]) -> float:
        rng, name, above = self.rng, slot.name, place.get("above", "home")
        lat, lon = DEFAULT_HOME.coordinates(place["north"], place["east"])
        if name == "type_mask":
            return rng.choice(_ATTITUDE_MASKS if "ATTITUDE" in message else _TARGET_MASKS)
        if name == "coordinate_frame":
            frames = {
                "home": mav.MAV_FRAME_GLOBAL_RELATIVE_ALT_INT,
                "terrain": mav.MAV_FRAME_GLOBAL_TERRAIN_ALT_INT,
                "sea": mav.MAV_FRAME_GLOBAL_INT,
            }
            return rng.choice(_LOCAL_FRAMES) if "LOCAL" in message else int(frames[above])
        if slot.units == "degE7":
            return (lat if "lat" in name else lon) * 1e7
        if slot.units == "mm":
            return (self.height() + DEFAULT_HOME.alt * ("rel" not in name)) * 1000
        if slot.is_mask and rng.random() < 0.5:
            return sum(slot.choices)
        known = {
            "x": place["north"],
            "y": place["east"],
            "z": -self.height(),
            "alt": place["alt"],
            "vz": rng.choice((0, 0, -1, 1)),
            "thrust": rng.choice((0.4, 0.5, 0.7)),
            "min_distance": 0,
            "max_distance": 4000,
        }
        return float(known[name]) if name in known else self._number(slot)

    def _attitude(self) -> list[float]:
        half, axis = math.radians(self.rng.choice((-20, 5, 15, 40))) / 2, self.rng.randrange(3)
        return [
            round(math.cos(half), 5),
            *(round(math.sin(half) * (index == axis), 5) for index in range(3)),
        ]
