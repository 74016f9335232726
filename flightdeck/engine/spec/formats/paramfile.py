"""Parameter files, as Mission Planner, MAVProxy, QGroundControl and ArduPilot's tree write them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from attrs import field, frozen

from flightdeck.engine.errors import InputError
from flightdeck.engine.files import read_input, to_text
from flightdeck.engine.messages import msg
from flightdeck.engine.spec.yaml_nodes import parse_number

PARAMETER_NAME = re.compile(r"[A-Z][A-Z0-9_]{0,15}")
MAX_INCLUDES = 8
AUTOPILOT_COMPONENT = 1
_WRITTEN_BY_THE_VEHICLE = re.compile(
    r"FORMAT_VERSION|SYSID_SW_\w+|STAT_\w+|\w+_DEV_?ID\d?|INS_(ACC|GYR)\d?_ID"
    r"|CAL_\w+_ID|COM_FLIGHT_UUID|LND_FLIGHT_T_\w+"
)
"""Counters and sensors' ids, which nobody sets by hand."""
_PX4S_CHECKSUM = "_HASH_CHECK"
"""PX4 sends it among its parameters, and MAVProxy saves it."""
_HEADINGS = ("name", "param", "parameter", "sep")
_MAY_BE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")


@frozen
class ParamFile:
    """The autopilot's parameters in one file."""

    path: str = field(eq=False)
    values: Mapping[str, float]
    others: tuple[tuple[int, str, float], ...] = ()
    """The component, name and value of the rows for a gimbal, a camera or the like."""
    where: Mapping[str, str] = field(factory=dict, eq=False)
    is_of_a_log: bool = field(default=False, eq=False)
    """A run then keeps its `text`, and not the log."""

    @property
    def name(self) -> str:
        return Path(self.path).name

    @property
    def whole(self) -> bool:
        """Whether it was saved from a vehicle, rather than written as a list of changes."""
        channels = {name.partition("_")[0] for name in self.values}
        has_whole_radio = channels.issuperset(f"RC{channel}" for channel in range(1, 9))
        return has_whole_radio or any(map(_WRITTEN_BY_THE_VEHICLE.fullmatch, self.values))

    @property
    def text(self) -> str:
        """A file that reads the same, and includes no other."""
        others = (f"1\t{part}\t{name}\t{value:.10g}\t9\n" for part, name, value in self.others)
        return params_text(self.values) + "".join(others)


class _Row(NamedTuple):
    component: int
    name: str
    number: str
    usual_mark: str
    """The decimal mark that goes with the row's separator."""
    where: str

    @property
    def mark(self) -> str:
        return "".join(mark for mark in ".," if mark in self.number)


def read_param_file(path: Path, includes: int = MAX_INCLUDES) -> ParamFile:
    """A later line overrides an earlier one, as it does for the firmware."""
    rows = list(_rows(path, includes))
    _refuse_thousands(rows)
    components = [row.component for row in rows] or [AUTOPILOT_COMPONENT]
    own = AUTOPILOT_COMPONENT if AUTOPILOT_COMPONENT in components else components[0]
    numbered = [(row, parse_number(row.number.replace(",", ".")) or 0.0) for row in rows]
    return ParamFile(
        str(path),
        {row.name: value for row, value in numbered if row.component == own},
        tuple((row.component, row.name, v) for row, v in numbered if row.component != own),
        {row.name: row.where for row in rows if row.component == own},
    )


def read_params(path: Path, includes: int = MAX_INCLUDES) -> dict[str, float]:
    return dict(read_param_file(path, includes).values)


def read_defaults(path: Path) -> dict[str, float]:
    """One of a checkout's files for a frame. As SITL does, this passes over a line without a value."""
    rows = _rows(path, MAX_INCLUDES, needs_values=False)
    return {row.name: parse_number(row.number.replace(",", ".")) or 0.0 for row in rows}


def _rows(path: Path, includes: int, needs_values: bool = True) -> Iterator[_Row]:
    begun = False
    for number, raw in enumerate(to_text(read_input(path)).split("\n"), 1):
        line, where = raw.partition("#")[0].strip(), f"{path}:{number}"
        if line.startswith("@include"):
            if not includes:
                raise InputError(
                    msg("@include cannot be followed here"),
                    msg("List that file beside this one."),
                    where,
                )
            yield from _rows(path.parent / line.split(None, 1)[-1], includes - 1, needs_values)
            continue
        words = _words(re.sub(r"^param set(-default)? ", "", line))
        if len(words) < (1 if needs_values else 2) or (not begun and words[0].lower() in _HEADINGS):
            continue
        begun, component = True, AUTOPILOT_COMPONENT
        if len(words) == 5 and f"{words[0]}{words[1]}".isdecimal() and len(words[1]) < 4:
            component, words = int(words[1]), words[2:4]  # QGroundControl's five columns
        name, rest = words[0].upper(), [word for word in words[1:] if not word.startswith("@")]
        if name == _PX4S_CHECKSUM:
            continue
        named = PARAMETER_NAME.fullmatch(name) or component != AUTOPILOT_COMPONENT
        if not named or len(rest) != 1 or parse_number(rest[0].replace(",", ".")) is None:
            remedy = msg("Write a parameter's name and one number, with a decimal point.")
            raise InputError(msg("cannot read '{raw}'", raw=raw.strip()[:60]), remedy, where)
        yield _Row(component, name, rest[0], "," if ";" in line else ".", where)


def _words(line: str) -> list[str]:
    """A comma is a decimal mark where something else separates the columns."""
    separates = re.match(r"[\"']?\w*[\"']?\s*,", line)
    return re.findall(r"[^\s,;=\"']+" if separates else r"(?:[^\s,;=\"']|(?<=\d),(?=\d))+", line)


def _refuse_thousands(rows: Sequence[_Row]) -> None:
    doubtful = [row for row in rows if _MAY_BE_THOUSANDS.fullmatch(row.number)]
    marks = {row.mark for row in rows if not _MAY_BE_THOUSANDS.fullmatch(row.number)} - {""}
    for row in doubtful:
        if (marks or {row.usual_mark}) != {row.mark}:
            whole, decimal = (re.sub("[.,]", mark, row.number) for mark in ("", "."))
            raise InputError(
                msg(
                    "{name} is ambiguous: {number} can mean {whole} or {decimal:g}",
                    name=row.name,
                    number=row.number,
                    whole=whole,
                    decimal=float(decimal),
                ),
                msg(
                    "Write numbers without a thousands separator, and use one decimal mark in the file."
                ),
                row.where,
            )


def params_text(values: Mapping[str, float], notes: Mapping[str, str] | None = None) -> str:
    lines = (
        f"{name:16} {value:.10g}" + (f"  # {notes[name]}" if notes and name in notes else "")
        for name, value in values.items()
    )
    return "".join(f"{line}\n" for line in lines)
