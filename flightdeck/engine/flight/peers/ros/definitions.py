"""The `.msg` files of the px4_msgs that a node has loaded."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from flightdeck.engine.debug_log import passing_over

_LIBRARY = re.compile(r"(/.*)/libpx4_msgs__rosidl\w+\.so")
_FIELD = re.compile(r"(?m)^[ \t]*(?:\w+/)?(\w+)(?:\[(\d+)\])?[ \t]+([a-z]\w*)\b(?![ \t]*=)")
_IN_ULOG = {
    "bool": ("bool", 1), "char": ("uint8_t", 1), "byte": ("uint8_t", 1),
    "float32": ("float", 4), "float64": ("double", 8),
    **{f"{sign}int{bits}": (f"{sign}int{bits}_t", bits // 8) for sign in ("", "u") for bits in (8, 16, 32, 64)},
}  # fmt: skip
"""With their sizes."""


class Field(NamedTuple):
    """One of a message."""

    type: str
    length: str
    """Empty unless it is an array."""
    name: str

    @property
    def brackets(self) -> str:
        return f"[{self.length}]" if self.length else ""


def definitions_of(processes: Iterable[int]) -> Path | None:
    """The folder that holds them, in an installed package or in colcon's build folder."""
    for process in processes:
        with passing_over(OSError):
            if found := _LIBRARY.search(Path(f"/proc/{process}/maps").read_text(errors="replace")):
                library = Path(found[1])
                prefixes = [*library.parents[:4], library.parents[1] / "install/px4_msgs"]
                folders = (prefix / "share/px4_msgs/msg" for prefix in prefixes)
                return next(filter(Path.is_dir, folders), None)
    return None


def _fields(folder: Path, message: str) -> list[Field]:
    """Raises OSError if it has no file."""
    text = (folder / f"{message}.msg").read_text(errors="replace")
    return [Field(*found) for found in _FIELD.findall(text)]


def _listed(folder: Path, message: str) -> Iterator[str]:
    for field in _fields(folder, message):
        yield f"{field.type}{field.brackets} {field.name}\n"
        if field.type not in _IN_ULOG:
            yield from _listed(folder, field.type)


def message_hash(folder: Path, message: str) -> int:
    """The one that PX4 keeps for each of its topics: FNV-1a of the fields' types and names."""
    value = 0x811C_9DC5
    for byte in "".join(_listed(folder, message)).encode():
        value = (value ^ byte) * 0x0100_0193 % 2**32
    return value


def _flattened(folder: Path, message: str, prefix: str = "") -> Iterator[Field]:
    for field in _fields(folder, message):
        if field.type in _IN_ULOG:
            yield field._replace(name=prefix + field.name)
        else:
            places = [f"_{index}" for index in range(int(field.length))] if field.length else [""]
            for place in places:
                yield from _flattened(folder, field.type, f"{prefix}{field.name}{place}_")


def ulog_fields(folder: Path, message: str) -> tuple[str, int]:
    """A sample's layout in CDR, as the fields of a ULog format, and its size.

    Its `timestamp` is called `stamp`, as a ULog needs that name for the time of the record.
    """
    fields, offset = [], 0
    for field in _flattened(folder, message):
        kind, size = _IN_ULOG[field.type]
        if padding := -offset % size:
            fields.append(f"uint8_t[{padding}] _padding{offset};")
        fields.append(
            f"{kind}{field.brackets} {'stamp' if field.name == 'timestamp' else field.name};"
        )
        offset += padding + size * int(field.length or 1)
    return "".join(fields), offset
