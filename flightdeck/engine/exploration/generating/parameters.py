"""The parameters that an exploration may set, and values for them."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from random import Random

from flightdeck.engine.params.hardware import FRAME, why_reserved
from flightdeck.engine.source.parameters import Declared, Parameter
from flightdeck.engine.spec.formats.paramfile import PARAMETER_NAME
from flightdeck.engine.spec.yaml_nodes import parse_number
from flightdeck.engine.vehicles.families import FirmwareFamily

_UNTOUCHED = re.compile(
    r"SIM_|SERIAL|SYSID|MAV\d*_|SR\d|LOG_|BRD_|NET_|CAN_|DDS_|SCR_|STAT_|SCHED_|FORMAT_|RCMAP_|FSTRATE_"
    r"|RC\d+_|RC_(OVERRIDE|PROTOCOLS)|SERVO\d+_(MIN|MAX|TRIM|REV|FUN)|TELEM_DELAY|ARMING_REQUIRE|ESC_CAL|Q_ESC_CAL"
    r"|SIH_|SYS_|SDLOG_|CAL_|PWM_|CA_ROTOR|RC_MAP_|RC_CHAN|UXRCE_|COM_RC_IN_MODE|IMU_(GYRO_RATEMAX|INTEG_RATE)"
    r"|(FLTMODE|MODE)_CH|.*(_TOTAL|_ID\d?|DEVID|_PIN|_BUS|_ADDR)$"
)
"""These would break the link, the recording or the simulator, and not exercise the firmware."""
_SWITCH = re.compile(r"(\w+?_)(ENABLED?|ENBL|TYPE|MONITOR)")
_NOT_TO_BE_SET = ("ReadOnly", "Volatile", "Calibration")
EXACT_BITS = 24
"""MAVLink carries a parameter as a float."""


class ParameterChoices:
    """A build's parameters, by what it reported and by what its source documents."""

    def __init__(
        self, family: FirmwareFamily, reported: Mapping[str, float], declared: Iterable[Declared]
    ) -> None:
        self.family, self.reported = family, reported
        # Of RNGFND1_, RNGFND2_ and so on, the first stands for all.
        firsts = {
            (one.file, one.lines.start, re.sub(r"\d", "", one.parameter.name)): one
            for one in reversed(list(declared))
        }
        self.declared = {
            declaration.parameter.name: declaration for declaration in reversed(firsts.values())
        }
        found = ((_SWITCH.fullmatch(name), value) for name, value in reported.items())
        self._off = {match[1]: match[0] for match, value in found if match and not value}
        """Switches that are off, by the start of the names that they govern."""

    def switches(self, name: str) -> list[str]:
        """Those that must be on for this parameter to act."""
        stems = (name[: match.end()] for match in re.finditer("_", name))
        return [self._off[stem] for stem in stems if self._off.get(stem, name) != name]

    @cached_property
    def names(self) -> list[str]:
        """Those that may be set. A switch hides the rest of its group until it is on."""

        def may_set(name: str) -> bool:
            tags = self.declared[name].tags if name in self.declared else {}
            is_ours = _UNTOUCHED.match(name) or FRAME.fullmatch(name) or why_reserved(name)
            exists = PARAMETER_NAME.fullmatch(name) and (
                name in self.reported or self.switches(name)
            )
            return bool(exists) and not (is_ours or any(tag in tags for tag in _NOT_TO_BE_SET))

        return list(filter(may_set, self.declared or self.reported))

    @cached_property
    def of_flying(self) -> list[str]:
        """Without those of hardware and calibration, which are set only when a diff asks for them."""
        why_left_out = self.family.autopilot.dump_rules.why_left_out
        return [name for name in self.names if not why_left_out([name], (), True)]

    def about(self, name: str) -> Parameter:
        return self.declared[name].parameter if name in self.declared else Parameter(name, "", None)

    def is_documented(self, name: str) -> bool:
        about = self.about(name)
        return bool(about.values or about.bits or about.range)

    def is_a_switch(self, name: str) -> bool:
        return bool(_SWITCH.fullmatch(name))

    def needs_boot(self, name: str) -> bool:
        tags = self.declared[name].tags if name in self.declared else {}
        return "RebootRequired" in tags or self.is_a_switch(name)

    def draw(
        self, name: str, usual: float | None, rng: Random, interest: Callable[[str], float]
    ) -> float:
        """Another value than the `usual` one. `interest` rates a value by its documented meaning."""
        about = self.about(name)
        usual = self.reported.get(name, about.default or 0) if usual is None else usual

        def chosen(meanings: Mapping[float, str]) -> float:
            simulated = [value for value, means in meanings.items() if "SITL" in means]
            weights = [0.1 + 3 * interest(meaning) for meaning in meanings.values()]
            return simulated[0] if simulated else rng.choices(list(meanings), weights)[0]

        if bits := {
            float(key): bit for key, bit in about.bits.items() if 0 <= float(key) < EXACT_BITS
        }:
            flipped = {1 << int(chosen(bits)) for _ in range(rng.choice((1, 1, 2)))}
            return (int(usual) ^ sum(flipped)) % (1 << EXACT_BITS)
        numbers = ((parse_number(value), means) for value, means in about.values.items())
        if listed := {value: means for value, means in numbers if value not in (None, usual)}:
            return plain(chosen({value or 0: means for value, means in listed.items()}))
        if self.is_a_switch(name) and not usual:
            return 1
        drawn = (self._number(name, usual, rng) for _ in range(4))
        return plain(next((number for number in drawn if number != usual), usual))

    def _number(self, name: str, usual: float, rng: Random) -> float:
        limits = self.about(name).range
        step = self.declared[name].tags.get("Increment", "1") if name in self.declared else "1"
        numbers = (usual, parse_number(step) or 1, *limits)
        whole = all(float(number).is_integer() for number in numbers)
        if limits and (not usual or rng.random() < 0.4):
            low, high = limits
            # A limit such as 32767 is that of the type, and the values that act are far smaller.
            small = math.copysign(min(high - low, 1000) ** rng.random(), rng.choice(limits) or 1)
            value = rng.choice((low, high, rng.uniform(low, high), small, small))
        elif usual:
            value = usual * rng.choice((0.2, 0.5, 0.5, 1.5, 2, 3))
        else:
            value = rng.choice((1, 1, 2, 10, 50))
        value = round(value) if whole else float(f"{value:.3g}")
        return min(max(value, limits[0]), limits[1]) if limits else value


def plain(value: float) -> float:
    """A whole number as an int, so that a file says 3 and not 3.0."""
    return int(value) if float(value).is_integer() else value
