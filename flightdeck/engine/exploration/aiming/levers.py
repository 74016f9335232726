"""What a scenario can do about a name in the source: set a parameter, send a command, choose a mode."""

from __future__ import annotations

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cache
from operator import eq, ge, gt, le, lt, ne
from random import Random
from typing import NamedTuple

from flightdeck.engine.exploration.aiming.codebase import Function, stem
from flightdeck.engine.exploration.aiming.words import words_of
from flightdeck.engine.exploration.generating.parameters import EXACT_BITS, plain
from flightdeck.engine.exploration.generating.recipe import ON_THE_GROUND, Recipe
from flightdeck.engine.exploration.generating.repertoire import Repertoire
from flightdeck.engine.params.hardware import FRAME
from flightdeck.engine.source.parameters import Declared
from flightdeck.engine.vehicles.kinds import kinds_of

CUES = {
    "step:sticks": ("stick", "pilot", "control_in", "norm_input", "rc input", "get roll", "get pitch"),
    "step:fence": ("fence", "breach", "geofence", "bendy", "dijkstra", "oa", "avoid"),
    "step:disarm": ("disarm",),
    "step:reboot": ("reboot", "convert parameter", "storage"),
    "step:velocity": ("guided vel",),
    "step:goto": ("guided destination", "reposition"),
    "step:transition": ("transition",),
    "set:rally": ("rally", "safe point"),
    "set:terrain": ("terrain",),
    "step:takeoff": ("takeoff",),
    "set:landing": ("land", "flare"),
    ON_THE_GROUND: ("prearm", "pre_arm", "arming", "calibration", "motor_test", "save trim"),
    "fault:rc_loss": ("radio", "manual signal lost", "failsafe"),
    "fault:link_loss": ("gcs connection", "offboard", "failsafe"),
    "fault:battery_drain": ("battery", "failsafe"),
    "fault:gps_loss": ("failsafe", "dead reckoning", "position invalid"),
    "fault:gps_glitch": ("glitch",),
    "fault:baro_glitch": ("baro", "pos estimate", "hgt", "height"),
    "fault:rangefinder_glitch": ("rangefinder", "surface", "offset vel"),
    "fault:airspeed_failure": ("airspeed",),
    "fault:compass_interference": ("compass", "mag"),
    "fault:imu_bias": ("accel bias", "gyro bias"),
    "fault:motor_failure": ("thrust boost", "thrust loss", "motor lost", "motor failure"),
    "fault:vibration": ("vibration", "vibe"),
}  # fmt: skip
"""Phrases by which the source speaks of each."""
_CUES_OF_A_LACK = {
    ON_THE_GROUND: ("armed",),
    "fault:rc_loss": ("valid input",),
    "fault:gps_loss": ("position ok", "position valid"),
}
"""The same for a term that is to be false."""
_OPPOSITES = {"==": "!=", "<": ">=", ">": "<=", "has": "lacks"}
_OPPOSITES |= {opposite: relation for relation, opposite in _OPPOSITES.items()}
_COMPARISONS = {"==": eq, "!=": ne, "<": lt, "<=": le, ">": gt, ">=": ge}
_REMOTE = re.compile(r"Scripting|lua|DDS|ExternalControl|toy_mode|/examples/|[Tt]est")
_PX4_STATES = {"STAB": "STABILIZED", "FOLLOW_TARGET": "FOLLOWME"}


class Want(NamedTuple):
    """What a value should be."""

    relation: str
    """A comparison, or whether it `has` or `lacks` some bits."""
    value: float | None
    """None where that is not known."""
    name: str = ""
    """Of the constant that the source gives."""

    @property
    def opposite(self) -> Want:
        return self._replace(relation=_OPPOSITES[self.relation])

    def is_met_by(self, number: float) -> bool:
        """False where that cannot be told."""
        if (value := self.value) is None:
            return self.relation == "lacks" and not number
        if self.relation in ("has", "lacks"):
            return bool(int(number) & int(value)) == (self.relation == "has")
        return bool(_COMPARISONS[self.relation](number, value))

    def allows(self, number: float | None) -> bool:
        return number is None or self.value is None or self.is_met_by(number)


TRUE, FALSE = Want("!=", 0), Want("==", 0)
UNUSUAL = Want("!=", None)


class Levers:
    """Knows how one firmware's source spells each thing in its repertoire."""

    def __init__(
        self, repertoire: Repertoire, modes: Mapping[str, str], switch_header: str
    ) -> None:
        """`modes` are by their C++ class, and the header has the enum of the switches' functions."""
        self.repertoire, self.modes, self._choices = repertoire, modes, repertoire.parameters
        enum = switch_header.partition("enum class AUX_FUNC")[2].partition("}")[0]
        self.switches = {name: int(n) for name, n in re.findall(r"(\w+)\s*=\s*(\d+)", enum)}
        kinds = kinds_of(repertoire.family)
        self._mode_names = {name for kind in kinds for name in kind.modes.numbers}
        self._members = {f"mode_{owner[4:].lower()}": mode for owner, mode in modes.items()}
        self._by_variable: dict[str, list[Declared]] = defaultdict(list)
        governed: dict[str, Counter[str]] = defaultdict(Counter)
        for name in filter(self._choices.declared.__contains__, self._choices.names):
            declared = self._choices.declared[name]
            self._by_variable[declared.variable].append(declared)
            governed[stem(declared.file)].update(["", *self._choices.switches(name)])
        self._switches_by_file = {
            file: [
                switch
                for switch, count in counts.items()
                if switch and count > counts[""] * 0.6 and not FRAME.fullmatch(switch)
            ]
            for file, counts in governed.items()
        }
        self._of_equipment = {equipment.switch for equipment in repertoire.equipment.values()}
        self.cues = CUES | {
            f"equipment:{name}": tuple(equipment.cues)
            for name, equipment in repertoire.equipment.items()
        }
        self.cued, self.mode_of = cache(self._cued), cache(self._mode_of)

    def spelled(self, constant: str, path: str) -> str:
        """The command, item, message, switch function or mode that a constant names, if any."""
        scope, _, name = constant.removeprefix("&").rpartition("::")
        name = name.rpartition(".")[2]
        if found := re.fullmatch(r"(MAV|VEHICLE|NAV)_CMD_(\w+)", name):
            is_sent = found[1] == "VEHICLE" or posixpath.basename(path).startswith("GCS")
            known = self.repertoire.commands if is_sent else self.repertoire.items
            names = [spelling for spelling in (found[2], f"NAV_{found[2]}") if spelling in known]
            return f"{'command' if is_sent else 'item'}:{names[0]}" if names else ""
        if (message := name.removeprefix("MAVLINK_MSG_ID_")) != name:
            return f"message:{message}" if message in self.repertoire.messages else ""
        if scope.endswith("AUX_FUNC") and name in self.switches:
            return f"aux:{self.switches[name]}"
        if state := re.fullmatch(r"NAVIGATION_STATE_(?:AUTO_)?(\w+)", name):
            name = _PX4_STATES.get(state[1], state[1])
        elif not scope.endswith("Number"):
            name = self._members.get(name, "")
        name = name.replace("FLY_BY_WIRE_", "FBW")
        return f"mode:{name}" if name in self._mode_names else ""

    def _mode_of(self, function: Function) -> str:
        """Of its class, or of the class whose name that one's begins with."""
        owners = [owner for owner in self.modes if function.owner.lower().startswith(owner.lower())]
        return f"mode:{self.modes[max(owners, key=len)]}" if owners else ""

    def is_remote(self, function: Function) -> bool:
        return bool(_REMOTE.search(function.path))

    def _cued(self, code: str, *, holds: bool) -> list[str]:
        said = set(words_of(code))
        return [
            move
            for move, phrases in (self.cues if holds else _CUES_OF_A_LACK).items()
            if any(said.issuperset(words_of(phrase)) for phrase in phrases)
        ]

    def equipment_for(self, function: Function) -> list[str]:
        """The simulated device of a driver."""
        return [
            f"equipment:{name}"
            for name, equipment in self.repertoire.equipment.items()
            if equipment.files and re.search(equipment.files, function.path, re.IGNORECASE)
        ]

    def switches_for(self, function: Function) -> list[str]:
        """The parameters that switch its library on, and are off."""
        folder = posixpath.dirname(function.path)
        of_its_library = f"{folder}/{posixpath.basename(folder)}"
        switches = self._switches_by_file
        return switches.get(stem(function.path)) or switches.get(of_its_library, [])[:1]

    def parameter(self, variable: str, function: Function, rng: Random, method: str = "") -> str:
        """The one that a function means by a variable such as `g2.options`. Empty if there is none.

        Of a member that has several, it is mostly one whose name is in that of the `method`.
        """
        *holders, name = re.findall(r"\w+", variable)
        declared = self._by_variable.get(name, [])
        is_global = name.startswith("_param_") or holders[-1:] in (["g"], ["g2"], ["aparm"])
        folder, said = (
            posixpath.dirname(function.path),
            set(words_of(" ".join(holders))) - {"param"},
        )
        candidates = (
            [one for one in declared if one.everywhere and is_global]
            or [one for one in declared if said & set(words_of(posixpath.basename(one.file)))]
            or [one for one in declared if stem(one.file) == stem(function.path)]
            or [
                one
                for one in declared
                if posixpath.dirname(one.file) == folder
                and not one.everywhere
                and (holders or method or len(name) > 7)
            ]
        )
        names, spoken = [one.parameter.name for one in candidates], words_of(method)
        endings = (
            (name.lower().split("_")[-1], "".join(name.lower().split("_")[-2:])) for name in names
        )
        weights = [1 if set(ending).isdisjoint(spoken) else 15 for ending in endings]
        return rng.choices(names, weights)[0] if names else ""

    def set(self, recipe: Recipe, name: str, want: Want, rng: Random) -> None:
        """Leaves a parameter alone whose value will do."""
        about, value = self._choices.about(name), want.value
        usual = recipe.params.get(name)
        usual = self._choices.reported.get(name, about.default or 0) if usual is None else usual
        if want.is_met_by(usual):
            return
        if name in self._of_equipment:  # any other kind of it would have no device behind it
            recipe.params.setdefault(name, None)
            return
        if value is None:
            if want.relation in ("!=", "has") or rng.random() < 0.4:
                recipe.params.setdefault(name, None)
        elif want.relation in ("has", "lacks"):
            recipe.params[name] = (int(usual) ^ int(value)) % (1 << EXACT_BITS)
        elif want.relation == "==":
            recipe.params[name] = plain(value)
        else:
            drawn = (self._choices.draw(name, usual, rng, lambda _: 0) for _ in range(6))
            beyond = plain(value + {"<": -1, ">": 1, "!=": 1}.get(want.relation, 0))
            recipe.params[name] = next(filter(want.is_met_by, drawn), beyond)
