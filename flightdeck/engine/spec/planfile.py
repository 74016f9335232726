"""QGroundControl's `.plan` files."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from flightdeck.engine.errors import InputError
from flightdeck.engine.spec.missions import (
    FENCE_RETURN,
    GLOBAL,
    INCLUSION_CIRCLE,
    INCLUSION_VERTEX,
    RALLY_POINT,
    RELATIVE,
    Item,
    Mission,
    planned_home,
    renumbered,
)

_SECTIONS = {"fileType", "version", "groundStation", "mission", "geoFence", "rallyPoints", "UUID"}
_MISSHAPEN = (KeyError, TypeError, ValueError, AttributeError, OverflowError, RecursionError)


def parse_plan(text: str, path: Path) -> Mission:
    section = "the file"
    try:
        plan = json.loads(text)
        if plan.get("fileType") != "Plan":
            raise InputError("is JSON, but not a QGroundControl plan", "Save it as a .plan.", path)
        for name in sorted(plan.keys() - _SECTIONS):
            if isinstance(plan[name], dict | list) and plan[name]:
                raise InputError(f"the section '{name}' cannot be flown", "Remove it.", path)
        section, mission = "mission", plan.get("mission", {})
        items = renumbered(list(_plan_items(mission.get("items", []), f"{path}: item")))
        home = (
            planned_home(*mission["plannedHomePosition"])
            if "plannedHomePosition" in mission
            else None
        )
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
    except _MISSHAPEN as error:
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
