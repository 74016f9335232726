"""What the report of a flight of several vehicles has in place of one vehicle's plots."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np

from flightdeck.engine.evidence.result import Result
from flightdeck.engine.evidence.stored_run import result_targets
from flightdeck.engine.logs.recording import Series, Span
from flightdeck.engine.logs.run import RunLogs
from flightdeck.engine.logs.separation import separation
from flightdeck.engine.reports import parts
from flightdeck.engine.reports.charts import Marks, time_chart, track_chart
from flightdeck.engine.reports.document import Block, Figure, Fold, Table


def vehicles_table(result: Result) -> Table:
    rows = [
        (e.name, e.system_id, f"{e.firmware}: {e.firmware_version}", f"{e.model}, a {e.vehicle}")
        for e in result.vehicles
    ]
    return Table(rows, ("Vehicle", "System id", "Firmware", "Model"))


def fleet_plots(
    result: Result, fleet: Mapping[str, RunLogs], span: Span, marks: Marks
) -> Iterator[Block]:
    yield from _tracks(fleet, span)
    first, *others = fleet
    apart = {
        e: separation(fleet[first].telemetry, fleet[e].telemetry).between(*span) for e in others
    }
    if nearest := sorted((e for e in others if len(apart[e])), key=lambda e: apart[e].v.min())[:2]:
        chart = time_chart(
            f"Distance from {first} (m)", {e: apart[e] for e in nearest}, span, marks
        )
        yield Figure(f"The true distance from {first} to those that came nearest.", chart)
    for name, logs in fleet.items():
        own, targets = Marks(logs.telemetry.modes, marks.faults), result_targets(result, name)
        figures = list(parts.flight_plots(logs.telemetry, logs.own, span, own, (), targets))
        yield Fold(f"The flight of {name}", figures)


def _tracks(fleet: Mapping[str, RunLogs], span: Span) -> Iterator[Figure]:
    origin, tracks, starts = next(iter(fleet.values())).telemetry.home, {}, []
    for name, logs in fleet.items():
        home = origin.offset(logs.telemetry.home.lat, logs.telemetry.home.lon)
        places = (logs.series(f"true.{each}").between(*span) for each in ("north", "east"))
        north, east = (Series(each.t, each.v + by) for each, by in zip(places, home, strict=True))
        if np.isfinite(north.v).any():
            tracks[name] = (north, east)
            starts.append((*home, name))
    if tracks:
        caption = "The true tracks of all, seen from above."
        yield Figure(caption, track_chart(tracks, starts, Marks()))
