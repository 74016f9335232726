"""The mission, fence and rally points that a vehicle held, as a log shows them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np

from flightdeck.engine.fences import PARAMETERS, Bounds
from flightdeck.engine.geo import Fence, Place
from flightdeck.engine.link.dialect import COMMANDS, command_name, mav
from flightdeck.engine.link.missions import KINDS, UNSET, MissionItemInt
from flightdeck.engine.logs.recording import EMPTY, Recording, Series
from flightdeck.engine.logs.tlog import Tlog
from flightdeck.engine.spec.missions import PLACED_COMMANDS
from flightdeck.engine.vehicles.missions import shapes_of

TRANSFER = ("MISSION_COUNT", "MISSION_ITEM", "MISSION_ITEM_INT", "MISSION_ACK", "MISSION_CLEAR_ALL")
_FENCE_TYPES = {
    98: "POLYGON_VERTEX_INCLUSION", 97: "POLYGON_VERTEX_EXCLUSION", 96: "CIRCLE_EXCLUSION",
    94: "CIRCLE_INCLUSION", 93: "CIRCLE_EXCLUSION", 92: "CIRCLE_INCLUSION",
}  # fmt: skip
"""ArduPilot's AC_PolyFenceType, in FNCE records."""
_CIRCLE_FENCE = 2
"""The bit of FENCE_TYPE."""


class ItemRow(NamedTuple):
    """One item of a mission, a fence or the rally points."""

    seq: int
    command: int
    lat: float
    lon: float
    size: float = 0.0
    """A circle's radius, the number of a polygon's corners, or a rally point's height."""
    item: MissionItemInt | None = None
    """The whole of it, where the log shows its transfer."""


class ItemListing(NamedTuple):
    """All the rows of one of the protocol's KINDS, from a moment on."""

    at: float
    kind: int
    rows: Sequence[ItemRow]
    is_read_back: bool = False


class Plan(NamedTuple):
    """What the vehicle held at one moment."""

    waypoints: Mapping[int, Place] = {}
    """By the autopilot's own numbers."""
    fences: Sequence[Fence] = ()
    rally: Sequence[Place] = ()


class Plans:
    """Each change of them in one log."""

    def __init__(self, log: Recording) -> None:
        self.log = log
        read = _transferred(log) if isinstance(log, Tlog) else _logged(log)
        self._listings = list(read)
        self._missions = self._changes_of("mission")
        self.mission_changes = [listing.at for listing in self._missions]
        """When the vehicle was given a mission."""
        self.rally_changes = [listing.at for listing in self._changes_of("rally")]
        self.fence_changes = [listing.at for listing in self._changes_of("fence")]

    def _changes_of(self, kind: str) -> list[ItemListing]:
        """Reading a list back changes nothing, though the vehicle may have rounded its numbers."""
        listings = [listing for listing in self._listings if listing.kind == KINDS[kind]]
        return listings[:1] + [listing for listing in listings[1:] if not listing.is_read_back]

    @cached_property
    def _limits(self) -> dict[str, Series]:
        names = ("FENCE_ENABLE", "FENCE_TYPE", "FENCE_RADIUS", "GF_MAX_HOR_DIST")
        return {name: self.log.param(name) for name in names}

    def mission_at(self, moment: float) -> list[MissionItemInt]:
        """As it was sent to the vehicle. Empty if the log does not show that."""
        held = [listing.rows for listing in self._missions if listing.at <= moment]
        return [row.item for row in held[-1] if row.item] if held else []

    def uploaded_fences(self, moment: float) -> list[Fence]:
        rows = self._held(moment, "fence")
        return list(shapes_of((row.command, self._place(row), row.size) for row in rows))

    def fence_distance(self) -> Series:
        """Of the true track. Unknown while there is no fence."""
        log = self.log
        north, east, height = (log.series(f"true.{axis}") for axis in ("north", "east", "alt"))
        places, heights = np.column_stack([north.v, east.at(north.t)]), height.at(north.t)
        params = cache(log.param)
        armings = [span.start for span in log.spans_of("armed")]
        changes = [at for name in PARAMETERS for at, _ in params(name).changes()]
        values = np.full(len(north), math.inf)
        for start, end in pairwise([*sorted({*self.fence_changes, *changes, *armings}), math.inf]):
            armed_at = max((at for at in armings if at <= start), default=start)
            home = np.nan_to_num([north.at(armed_at), east.at(armed_at), height.at(armed_at)])

            def param(name: str, default: float, at: float = start) -> float:
                return float(np.nan_to_num(params(name).at(at), nan=default))

            fences, rows = self.uploaded_fences(start), (north.t >= start) & (north.t < end)
            bounds = Bounds(fences, param, (home[0], home[1]), home[2], log.identity.kind.flies)
            values[rows] = bounds.clearance(places[rows], heights[rows])
        return Series(north.t, np.where(np.isinf(values), np.nan, values), north.source)

    def rally_at(self, moment: float) -> list[Place]:
        return list(map(self._place, self._held(moment, "rally")))

    def rally_heights(self, moment: float) -> list[float]:
        return [row.item.z if row.item else row.size for row in self._held(moment, "rally")]

    def _held(self, moment: float, kind: str) -> Sequence[ItemRow]:
        held = {listing.kind: listing.rows for listing in self._listings if listing.at <= moment}
        return held.get(KINDS[kind], ())

    @property
    def active_items(self) -> Series:
        names = ("waypoint", "MISE.CNum", "navigator_mission_item.sequence_current")
        return next(filter(len, map(self.log.series, names)), EMPTY)

    def at(self, moment: float) -> Plan:
        is_ardupilot = self.log.identity.autopilot == "ardupilot"  # whose row 0 is home
        waypoints = {
            row.seq: self._place(row)
            for row in self._held(moment, "mission")
            if row.command in PLACED_COMMANDS
            and command_name(row.command).startswith("NAV_")
            and 0 < abs(row.lat) <= 90
            and (row.seq or not is_ardupilot)
        }
        fences = [*self.uploaded_fences(moment), *self._around_home(moment)]
        return Plan(waypoints, fences, self.rally_at(moment))

    def _place(self, row: ItemRow) -> Place:
        return self.log.home.offset(row.lat, row.lon)

    def _around_home(self, moment: float) -> Iterator[Fence]:
        on, kinds, radius, px4 = (float(series.at(moment)) for series in self._limits.values())
        if on > 0 and kinds // _CIRCLE_FENCE % 2 == 1 and radius > 0:
            yield Fence([(0, 0)], radius)
        if px4 > 0:
            yield Fence([(0, 0)], px4)


def _transferred(log: Tlog) -> Iterator[ItemListing]:
    """What the vehicle sent when it was asked, and what it accepted from anyone."""
    transfers: dict[tuple[int, bool], tuple[int, dict[int, ItemRow]]] = {}
    for at, name, by_vehicle, fields, _ in log.exchange(TRANSFER):
        kind = int(fields["mission_type"])
        if name in ("MISSION_COUNT", "MISSION_CLEAR_ALL"):
            count = int(fields["count"]) if name == "MISSION_COUNT" else 0
            transfers[kind, by_vehicle] = (count, {})
        elif name != "MISSION_ACK" and (kind, by_vehicle) in transfers:
            transfers[kind, by_vehicle][1][int(fields["seq"])] = _row(name, fields)
        is_accepted = name == "MISSION_ACK" and fields["type"] == mav.MAV_MISSION_ACCEPTED
        count, rows = transfers.get(key := (kind, name != "MISSION_ACK"), (-1, {}))
        if by_vehicle and (is_accepted or key[1]) and len(rows) == count:
            del transfers[key]
            kinds = KINDS.values() if kind == mav.MAV_MISSION_TYPE_ALL else [kind]
            yield from (
                ItemListing(at, listed_kind, [rows[seq] for seq in sorted(rows)], key[1])
                for listed_kind in kinds
            )


def _row(name: str, fields: Any) -> ItemRow:
    scale = 1e-7 if name == "MISSION_ITEM_INT" else 1
    lat, lon = (0.0 if fields[axis] == UNSET else float(fields[axis]) * scale for axis in "xy")
    params = tuple(float(fields[f"param{n}"]) for n in (1, 2, 3, 4))
    x, y = (round(degrees * 1e7) if math.isfinite(degrees) else 0 for degrees in (lat, lon))
    item = MissionItemInt(
        int(fields["frame"]), int(fields["command"]), params, x, y, float(fields["z"])
    )
    return ItemRow(int(fields["seq"]), item.command, lat, lon, params[0], item)


def _records(log: Recording, message: str, fields: str) -> list[tuple[Any, ...]]:
    columns = [log.series(f"{message}.{word}") for word in fields.split()]
    if not all(map(len, columns)):
        return []
    rows = zip(columns[0].t.tolist(), *(series.v.tolist() for series in columns), strict=True)
    return [row for row in rows if abs(sum(row)) < 1e12]


def _logged(log: Recording) -> Iterator[ItemListing]:
    """ArduPilot lists each of the three when it changes. PX4 logs an item only as it flies it."""
    mission = [
        (at, total, ItemRow(int(seq), int(command), lat, lon))
        for at, total, seq, command, lat, lon in _records(log, "CMD", "CTot CNum CId Lat Lng")
    ]
    flown = _records(log, "navigator_mission_item", "sequence_current nav_cmd latitude longitude")
    mission += [(0, 1 << 16, ItemRow(int(n), int(c), lat, lon)) for _, n, c, lat, lon in flown]
    fence = [
        (
            at,
            total,
            ItemRow(int(seq), COMMANDS.get(f"NAV_FENCE_{_FENCE_TYPES.get(kind)}", 0), *rest),
        )
        for at, total, seq, kind, lat, lon, corners, radius in _records(
            log, "FNCE", "Tot Seq Type Lat Lng Count Radius"
        )
        for rest in [(lat, lon, corners if kind in (97, 98) else radius)]
    ]
    rally = [
        (at, total, ItemRow(int(seq), 0, lat, lon, alt))
        for at, total, seq, lat, lon, alt in _records(log, "RALY", "Tot Seq Lat Lng Alt")
    ]
    for kind, records in zip(KINDS.values(), (mission, fence, rally), strict=True):
        rows: dict[int, ItemRow] = {}
        for _, second in groupby(records, key=lambda record: record[0] // 1):
            written = list(second)
            rows |= {row.seq: row for _, _, row in written}
            at, total, _ = written[-1]
            yield ItemListing(at, kind, sorted(row for row in rows.values() if row.seq < total))
