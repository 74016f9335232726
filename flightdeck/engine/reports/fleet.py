"""What the report of a flight of several vehicles has in place of one vehicle's plots."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np

from flightdeck.engine.evidence.result import Result
from flightdeck.engine.evidence.stored_run import result_targets
from flightdeck.engine.geo import Fence
from flightdeck.engine.logs.plans import Plans
from flightdeck.engine.logs.recording import Series, Span
from flightdeck.engine.logs.run import RunLogs
from flightdeck.engine.logs.separation import separation
from flightdeck.engine.messages import msg, own_word
from flightdeck.engine.reports import parts
from flightdeck.engine.reports.charts import Marks, time_chart, track_chart
from flightdeck.engine.reports.document import Block, Figure, Fold, Table


def vehicles_table(result: Result) -> Table:
    rows = [
        (
            vehicle.name,
            vehicle.system_id,
            f"{vehicle.firmware}: {vehicle.firmware_version}",
            msg("{model}, a {vehicle}", model=vehicle.model, vehicle=own_word(vehicle.vehicle)),
        )
        for vehicle in result.vehicles
    ]
    return Table(rows, (msg("Vehicle"), msg("System id"), "Firmware", "Model"))


def fleet_plots(
    result: Result, fleet: Mapping[str, RunLogs], span: Span, marks: Marks
) -> Iterator[Block]:
    yield from _tracks(fleet, span)
    first, *others = fleet
    apart = {
        other: separation(fleet[first].telemetry, fleet[other].telemetry).between(*span)
        for other in others
    }
    if nearest := sorted(
        (other for other in others if len(apart[other])), key=lambda other: apart[other].v.min()
    )[:2]:
        chart = time_chart(
            msg("Distance from {first} (m)", first=first),
            {name: apart[name] for name in nearest},
            span,
            marks,
        )
        yield Figure(
            msg("The true distance from {first} to those that came nearest.", first=first), chart
        )
    for name, logs in fleet.items():
        own, targets = Marks(logs.telemetry.modes, marks.faults), result_targets(result, name)
        figures = list(parts.flight_plots(logs.telemetry, logs.own, span, own, (), targets))
        yield Fold(msg("The flight of {name}", name=name), figures)


def _tracks(fleet: Mapping[str, RunLogs], span: Span) -> Iterator[Figure]:
    origin, tracks, starts = next(iter(fleet.values())).telemetry.home, {}, []
    fences: list[Fence] = []
    for name, logs in fleet.items():
        home = origin.offset(logs.telemetry.home.lat, logs.telemetry.home.lon)
        fences += (
            fence._replace(
                places=[(north + home[0], east + home[1]) for north, east in fence.places]
            )
            for fence in Plans(logs.telemetry).at(span.end).fences
        )
        places = (logs.series(f"true.{axis}").between(*span) for axis in ("north", "east"))
        north, east = (
            Series(series.t, series.v + by) for series, by in zip(places, home, strict=True)
        )
        if np.isfinite(north.v).any():
            tracks[name] = (north, east)
            starts.append((*home, name))
    if tracks:
        caption = msg("The true tracks of all, seen from above.")
        yield Figure(caption, track_chart(tracks, starts, Marks(), fences))
