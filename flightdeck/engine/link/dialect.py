"""pymavlink's dialect, with each message's wire layout in a form that decodes lazily."""

from __future__ import annotations

import re
import struct
from collections.abc import Mapping
from functools import cache, lru_cache
from types import SimpleNamespace
from typing import Any

from attrs import frozen
from pymavlink.dialects.v20 import ardupilotmega

from flightdeck.engine.messages import msg

mav: Any = ardupilotmega

MESSAGE_IDS: dict[str, int] = {kind.msgname: id_ for id_, kind in mav.mavlink_map.items()}
COMMANDS: dict[str, int] = {
    entry.name.removeprefix("MAV_CMD_"): number
    for number, entry in mav.enums["MAV_CMD"].items()
    if not entry.name.endswith("ENUM_END")
}
COMMAND_NAMES = {number: name for name, number in COMMANDS.items()}
INSTANCE_FIELDS: dict[str, str] = {
    kind.msgname: kind.instance_field
    for kind in mav.mavlink_map.values()
    if kind.instance_field not in (None, "name")
}
"""The number that tells one battery or sensor from another."""
EVENT_ID = 410
_EVENT = SimpleNamespace(
    msgname="EVENT",
    crc_extra=160,
    unpacker=struct.Struct("<IIHBBB40s"),
    ordered_fieldnames="id event_time_boot_ms sequence destination_component destination_system "  # noqa: SIM905
    "log_levels arguments".split(),
)
"""How PX4 sends most of what it has to say."""
AVAILABLE_MODES_ID = 435
_AVAILABLE_MODES = SimpleNamespace(
    msgname="AVAILABLE_MODES",
    crc_extra=134,
    unpacker=struct.Struct("<IIBBB35s"),
    ordered_fieldnames=[
        "custom_mode",
        "properties",
        "number_modes",
        "mode_index",
        "standard_mode",
        "mode_name",
    ],
)
_NOT_IN_PYMAVLINK = {EVENT_ID: _EVENT, AVAILABLE_MODES_ID: _AVAILABLE_MODES}
"""Those that its dialect for ArduPilot lacks."""
READABLE_IDS = MESSAGE_IDS | {kind.msgname: id_ for id_, kind in _NOT_IN_PYMAVLINK.items()}


@frozen
class Layout:
    """Arrays of numbers are flattened to `name[0]`, `name[1]` and so on."""

    name: str
    crc_extra: bytes
    wire: struct.Struct
    fields: tuple[str, ...]
    codes: tuple[str, ...]
    """The `struct` code of each field."""
    places: dict[str, int]
    """Each field's place among the values that `wire` unpacks."""


@cache
def layout_of(message_id: int) -> Layout | None:
    kind = mav.mavlink_map.get(message_id, _NOT_IN_PYMAVLINK.get(message_id))
    if kind is None:
        return None
    codes: dict[str, str] = {}
    parts = re.findall(r"(\d*)([a-zA-Z])", kind.unpacker.format)
    for name, (count, code) in zip(kind.ordered_fieldnames, parts, strict=True):
        if code in "sc":
            codes[name] = f"{count or 1}s"
        elif count:
            codes |= {f"{name}[{index}]": code for index in range(int(count))}
        else:
            codes[name] = code
    extra = bytes([kind.crc_extra])
    places = {name: place for place, name in enumerate(codes)}
    return Layout(kind.msgname, extra, kind.unpacker, tuple(codes), tuple(codes.values()), places)


def number_fields(message: str) -> list[str]:
    layout = layout_of(MESSAGE_IDS[message])
    assert layout
    pairs = zip(layout.fields, layout.codes, strict=True)
    return [name for name, code in pairs if not code.endswith("s")]


def field_units(message: str) -> dict[str, str]:
    """Of its numbers."""
    units = mav.mavlink_map[MESSAGE_IDS[message]].fieldunits_by_name
    return {name: units.get(name.partition("[")[0], "") for name in number_fields(message)}


@cache
def field_shapes(message: str) -> Mapping[str, tuple[str, int]]:
    """Each field's C type, and its length if it is an array."""
    kind = mav.mavlink_map[MESSAGE_IDS[message]]
    lengths = dict(zip(kind.ordered_fieldnames, kind.array_lengths, strict=True))
    return {
        fieldname: (fieldtype, lengths[fieldname])
        for fieldname, fieldtype in zip(kind.fieldnames, kind.fieldtypes, strict=True)
    }


@cache
def enum_values() -> dict[str, int]:
    entries = (pair for enum in mav.enums.values() for pair in enum.items())
    return {entry.name: number for number, entry in entries if not entry.name.endswith("ENUM_END")}


def command_number(word: str) -> int:
    return int(word) if word.isdecimal() else COMMANDS[word]


def command_name(number: int) -> str:
    return COMMAND_NAMES.get(number, msg("command {number}", number=number))


def enum_name(enum: str, number: int, prefix: str = "") -> str:
    """`enum_name("MAV_RESULT", 4)` is `FAILED`. One that is newer than pymavlink is its number."""
    entry = mav.enums[enum].get(number)
    if not entry or entry.name.endswith("ENUM_END"):  # pymavlink's marker after the last
        return str(number)
    return str(entry.name).removeprefix(prefix or f"{enum}_")


@lru_cache(maxsize=8192)
def text_of(raw: bytes) -> str:
    return raw.partition(b"\0")[0].decode(errors="replace")
