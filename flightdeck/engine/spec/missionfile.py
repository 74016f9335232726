"""Mission files: QGroundControl's `.plan` and `QGC WPL` text, told apart by content."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from attrs import evolve

from flightdeck.engine.errors import InputError
from flightdeck.engine.files import to_text
from flightdeck.engine.geo import Home
from flightdeck.engine.spec.missions import DO_JUMP, Item, Mission

WAYPOINT, FENCE_RETURN, INCLUSION_VERTEX, INCLUSION_CIRCLE, RALLY_POINT = 16, 5000, 5001, 5003, 5100
FENCE_COMMANDS = range(5000, 5005)
GLOBAL, RELATIVE = 0, 3
FRAMES = (0, 2, 3, 5, 6, 10, 11)
_HEADER = re.compile(r"[\"']?QGC\s+WPL\s+(\d+)")


def is_mission(data: bytes) -> bool:
    first = next((line for _, line in _lines(to_text(data))), "")
    return bool(_HEADER.match(first)) or (first.startswith("{") and '"fileType"' in to_text(data))


def parse_mission(data: bytes, path: Path, commands: Collection[int]) -> Mission:
    text = to_text(data)
    mission = _parse_plan(text, path) if text.lstrip().startswith("{") else _parse_wpl(text, path)
    everything = [
        each for each in (*mission.items, *mission.fence, *mission.rally) if isinstance(each, Item)
    ]
    if not everything:
        raise InputError(
            "holds no mission, fence or rally point", "Add one, and save it again.", path
        )
    for item in everything:
        if item.command not in commands:
            raise InputError(
                f"command {item.command} is not a MAVLink command",
                "Correct or remove it.",
                item.where,
            )
        if item.frame not in FRAMES:
            raise InputError(
                f"frame {item.frame} cannot be flown", "Use a global frame, such as 3.", item.where
            )
        if item.frame != 2 and (abs(item.lat) > 90 or abs(item.lon) > 180):
            raise InputError(
                f"{item.lat}, {item.lon} is not on the map", "Give degrees.", item.where
            )
        if any(abs(each) > 2e9 for each in (*item.params, item.lat, item.lon, item.alt)):
            raise InputError("a number is too large for MAVLink", "Correct it.", item.where)
    return evolve(mission, name=path.name)


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for number, raw in enumerate(text.split("\n"), 1):
        if line := raw.partition("#")[0].strip(" \t,;"):
            yield number, line


def _parse_wpl(text: str, path: Path) -> Mission:
    lines = _lines(text)
    number, first = next(lines, (1, ""))
    header = _HEADER.match(first)
    if not header or header[1] not in ("110", "120"):
        remedy = "Give a QGroundControl .plan, or a file that starts with `QGC WPL 110`."
        raise InputError("is not a mission file", remedy, f"{path}:{number}")
    rows: dict[int, Item] = {}
    for number, line in lines:
        where = f"{path}:{number}"
        decimal_commas = ";" in line or ("\t" in line and not re.search(r",\s|\s,", line))
        words = re.findall(r"[^\s,;\"]+", line.replace(",", ".") if decimal_commas else line)
        try:
            seq, _, frame, command, p1, p2, p3, p4, lat, lon, alt, _ = map(float, words)
            row, item = (
                int(seq),
                Item(int(command), int(frame), (p1, p2, p3, p4), lat, lon, alt, where),
            )
        except (ValueError, OverflowError):
            remedy = "A row has 12 numbers: index, current, frame, command, 7 values, autocontinue."
            raise InputError(f"cannot read '{line[:60]}'", remedy, where) from None
        if rows.setdefault(row, item) is not item:
            raise InputError(
                f"a second row has the index {row}", "Number the rows in order.", where
            )
    home = None
    if (first_row := rows.get(0)) and _is_home(first_row):
        del rows[0]
        home = _home(first_row.lat, first_row.lon, first_row.alt)
    others = {RALLY_POINT, *FENCE_COMMANDS}
    return Mission(
        _renumbered([(seq, each) for seq, each in rows.items() if each.command not in others]),
        tuple(each for each in rows.values() if each.command in FENCE_COMMANDS),
        tuple(each for each in rows.values() if each.command == RALLY_POINT),
        home,
    )


def _is_home(row: Item) -> bool:
    """Ground stations write ArduPilot's home as row 0. A file for PX4 starts with a real item."""
    return row.command in (0, WAYPOINT) and (row.frame in (GLOBAL, 5) or not (row.lat or row.lon))


def _home(lat: float, lon: float, alt: float | None) -> Home | None:
    on_the_map = (lat or lon) and abs(lat) < 90 and abs(lon) <= 180
    return Home(lat, lon, alt if alt and math.isfinite(alt) else 0.0) if on_the_map else None


def _renumbered(numbered: list[tuple[Any, Item]]) -> tuple[Item, ...]:
    places = {number: index for index, (number, _) in reversed(list(enumerate(numbered)))}
    items = []
    for _, item in numbered:
        target, *rest = item.params
        if item.command == DO_JUMP and target not in places:
            raise InputError(
                f"jumps to item {target:g}, which does not exist", "Correct it.", item.where
            )
        params = (float(places[target]), *rest) if item.command == DO_JUMP else item.params
        items.append(evolve(item, params=params))
    return tuple(items)


def _parse_plan(text: str, path: Path) -> Mission:
    section = "the file"
    try:
        plan = json.loads(text)
        if plan.get("fileType") != "Plan":
            raise InputError("is JSON, but not a QGroundControl plan", "Save it as a .plan.", path)
        known = {
            "fileType",
            "version",
            "groundStation",
            "mission",
            "geoFence",
            "rallyPoints",
            "UUID",
        }
        for name in sorted(plan.keys() - known):
            if isinstance(plan[name], dict | list) and plan[name]:
                raise InputError(f"the section '{name}' cannot be flown", "Remove it.", path)
        section, mission = "mission", plan.get("mission", {})
        items = _renumbered(list(_plan_items(mission.get("items", []), f"{path}: item")))
        home = _home(*mission["plannedHomePosition"]) if "plannedHomePosition" in mission else None
        section = "geoFence"
        fence = tuple(_fence_items(plan.get(section, {}), f"{path}: {section}"))
        section = "rallyPoints"
        points = plan.get(section, {}).get("points", [])
        rally = tuple(
            _point(RALLY_POINT, RELATIVE, 0, each, f"{path}: {section}") for each in points
        )
    except json.JSONDecodeError as error:
        raise InputError(
            f"is not valid JSON: {error.msg}", "Save it again.", f"{path}:{error.lineno}"
        ) from None
    except (
        KeyError,
        TypeError,
        ValueError,
        AttributeError,
        OverflowError,
        RecursionError,
    ) as error:
        problem = f"{section} is not as QGroundControl writes it ({type(error).__name__}: {error})"
        raise InputError(problem, "Open it in QGroundControl and save it again.", path) from None
    return Mission(items, fence, rally, home)


def _plan_items(entries: list[Any], prefix: str) -> Iterator[tuple[Any, Item]]:
    for number, entry in enumerate(entries, 1):
        where = f"{prefix} {number}"
        if entry["type"] == "SimpleItem":
            values = [*entry["params"], *entry.get("coordinate", ())]
            p1, p2, p3, p4, lat, lon, alt = (math.nan if v is None else float(v) for v in values)
            item = Item(
                int(entry["command"]), int(entry["frame"]), (p1, p2, p3, p4), lat, lon, alt, where
            )
            yield entry.get("doJumpId"), item
        elif stored := entry.get("TransectStyleComplexItem", {}).get("Items"):
            yield from _plan_items(stored, f"{where}, part")
        else:
            kind = entry.get("complexItemType", entry["type"])
            remedy = "Upload it with QGroundControl, download it, and save the plain waypoints."
            raise InputError(
                f"the {kind} item stores no waypoints, so it cannot be flown", remedy, where
            )


def _fence_items(fence: dict[str, Any], where: str) -> Iterator[Item]:
    old_style = [{"polygon": fence["polygon"]}] if fence.get("polygon") else []
    for each in [*old_style, *fence.get("polygons", [])]:
        command = INCLUSION_VERTEX + (not each.get("inclusion", True))
        for vertex in each["polygon"]:
            yield _point(command, GLOBAL, len(each["polygon"]), vertex, where)
    for each in fence.get("circles", []):
        command = INCLUSION_CIRCLE + (not each.get("inclusion", True))
        yield _point(command, GLOBAL, each["circle"]["radius"], each["circle"]["center"], where)
    if fence.get("breachReturn"):
        yield _point(FENCE_RETURN, RELATIVE, 0, fence["breachReturn"], where)


def _point(command: int, frame: int, first: float, place: list[float], where: str) -> Item:
    lat, lon, alt = map(float, [*place, 0][:3])
    return Item(command, frame, (float(first), 0.0, 0.0, 0.0), lat, lon, alt, where)
