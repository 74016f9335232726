"""A culprit's flight laid over its parent's."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence.stored_run import StoredRun
from flightdeck.engine.language import term, translated
from flightdeck.engine.logs.plans import Plans
from flightdeck.engine.logs.recording import Series, Span
from flightdeck.engine.messages import msg
from flightdeck.engine.reports.charts import Marks, band_chart, time_chart, track_chart
from flightdeck.engine.reports.document import Block, Figure
from flightdeck.engine.signals import SIGNALS
from flightdeck.engine.studies.symptoms import Symptom

PARTED = 0.1
"""Flights have parted once they are this share of their greatest distance apart."""


class Overlay:
    """Two runs, drawn on the same axes."""

    def __init__(self, good: StoredRun, bad: StoredRun) -> None:
        self.good, self.bad = good, bad
        self.span = Span(min(good.span.start, bad.span.start), max(good.span.end, bad.span.end))
        times = np.arange(self.span.start, min(good.span.end, bad.span.end), 0.1)
        gaps = [
            np.subtract(*(series.at(times) for series in self.lines(name).values()))
            for name in ("north", "east", "alt")
        ]
        distance = np.nan_to_num(np.linalg.norm(gaps, axis=0))
        self.furthest = float(distance.max(initial=0))
        apart = np.flatnonzero(distance > min(1.0, PARTED * self.furthest))
        self.parting = float(times[apart[0]]) if len(apart) else None

    def lines(self, name: str) -> dict[str, Series]:
        """The truth, where the simulator gives it."""
        true = f"true.{name}"
        name = true if true in SIGNALS and len(self.good.telemetry.series(true)) else name
        sides = {"good": self.good, "bad": self.bad}
        return {side: run.telemetry.series(name).between(*self.span) for side, run in sides.items()}

    def map(self) -> Iterator[Block]:
        north, east = self.lines("north"), self.lines("east")
        if not all(len(series.known()) for series in north.values()):
            return
        points, said = [(0.0, 0.0, term("home"))], msg("They fly the same path.")
        if (moment := self.parting) is not None:
            place = float(north["good"].at(moment)), float(east["good"].at(moment))
            points.insert(0, (*place, translated(msg("they part, {moment:.1f} s", moment=moment))))
            said = msg(
                "They part at {moment:.1f} s, and are at most {furthest:.3g} m apart.",
                moment=moment,
                furthest=self.furthest,
            )
        tracks = {side: (north[side], east[side]) for side in north}
        yield Figure(
            msg("Good against bad, from above. {said}", said=said),
            track_chart(
                tracks, points, Marks(), Plans(self.bad.telemetry).at(self.span.end).fences
            ),
        )

    def plots(self, *names: str) -> Iterator[Block]:
        marks = Marks(self.bad.telemetry.modes)
        for name in names:
            if all(len(series.known()) for series in self.lines(name).values()):
                title = f"{name} ({SIGNALS[name].unit})"
                chart = time_chart(title, self.lines(name), self.span, marks, moment=self.parting)
                yield Figure(
                    msg(
                        "{value} against seconds, under the bad flight's modes.",
                        value=name,
                    ),
                    chart,
                )


def overlay_of(runs: Sequence[str], runs_dir: Path) -> Overlay | None:
    """None if the runs have been pruned."""
    try:
        return Overlay(*(StoredRun(runs_dir / run) for run in runs))
    except (InputError, OSError):
        return None


def band(symptom: Symptom) -> Figure:
    middle = sum(symptom.good) / len(symptom.good)
    title = f"{symptom.label} ({symptom.unit})" if symptom.unit else symptom.label
    limits = (middle - symptom.threshold, middle + symptom.threshold)
    chart = band_chart(title, {"good": symptom.good, "bad": symptom.bad}, limits)
    return Figure(
        msg("{name} in each flight at the two ends. The band is the threshold.", name=symptom.name),
        chart,
    )
