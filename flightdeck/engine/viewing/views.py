"""Sets of plots that answer a question, and the one with which a flight is opened."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.errors import InputError
from flightdeck.engine.judge.criteria import Finding
from flightdeck.engine.messages import join, own_word
from flightdeck.engine.outcomes import Code
from flightdeck.engine.spec.scenario.writer import number_or_text
from flightdeck.engine.spec.yaml_nodes import read_yaml
from flightdeck.engine.viewing.flight_log import Curve, FlightLog
from flightdeck.engine.viewing.timeline import TROUBLES, Happening

OVERVIEW = "overview"
Limit = tuple[float, float, float]
"""From, to, and the value."""


class Panel(NamedTuple):
    """One plot."""

    curves: Sequence[Curve]
    limits: Sequence[Limit] = ()


class PlotView(NamedTuple):
    """Plots on one time axis, with a sentence on how to read them."""

    name: str
    panels: Sequence[Panel]
    note: str = ""


@cache
def _views() -> dict[str, Any]:
    path = Path(__file__).with_name("views.yaml")
    return dict(read_yaml(path, ["views"], 1).get("views").plain(number_or_text))


def view_choices() -> dict[str, str]:
    return {name: view["about"] for name, view in sorted(_views().items())}


def _held(log: FlightLog, texts: Sequence[str]) -> Iterator[Curve]:
    for text in texts:
        is_absent = (
            re.fullmatch(r"[\w.\[\]]+", text) and text.removeprefix("log.") not in log.fields
        )
        with passing_over(InputError):
            if not is_absent and len((curve := log.curve(text)).series.known()):
                yield curve


def _for_vehicle(log: FlightLog, choices: Mapping[str, Any]) -> list[Any]:
    autopilot, vehicle, _ = log.main.identity
    return [choice for whose, choice in choices.items() if whose in ("", f"{autopilot} {vehicle}")]


def ready_view(log: FlightLog, name: str) -> PlotView:
    """Without the plots for which the log holds nothing."""
    panels = []
    for plot in _views()[name]["plots"]:
        curves = next(
            filter(None, (list(_held(log, expression)) for expression in plot["curves"])), []
        )
        if plot.get("skip_idle"):
            curves = [
                curve for curve in curves if (v := curve.series.known().v).min() < v.max()
            ] or curves[:1]
        limits = [(*log.span, limit) for limit in _for_vehicle(log, plot.get("limits", {}))]
        panels += [Panel(curves, limits)] if curves else []
    return PlotView(
        name, panels, join(" ", map(own_word, _for_vehicle(log, _views()[name].get("notes", {}))))
    )


def view_explaining(log: FlightLog, *clues: str) -> PlotView:
    """The first clue that fits a view decides."""
    for clue in clues:
        for name, written in _views().items():
            fits = "explains" in written and re.search(written["explains"], clue, re.IGNORECASE)
            if fits and (view := ready_view(log, name)).panels:
                return view
    return ready_view(log, OVERVIEW)


def view_of_criterion(log: FlightLog, finding: Finding) -> PlotView:
    """What it reads, with its limits, above what may explain that."""
    faults = log.run.result.faults if log.run else []
    view = view_explaining(log, *(fault.kind for fault in faults), finding.text)
    curves = list(_held(log, [signal for signal in finding.signals if signal != "mode"]))
    shown = {curve.text for panel in view.panels for curve in panel.curves}
    if not finding.limits and shown.issuperset(curve.text for curve in curves):
        return view
    limits = [(finding.start or 0, finding.end or 0, value) for value in finding.limits]
    own = {curve.text for curve in curves}
    others = [
        panel for panel in view.panels if not own.issuperset(curve.text for curve in panel.curves)
    ]
    return view._replace(panels=[Panel(curves, limits), *others] if curves else others)


def opening(log: FlightLog, story: Sequence[Happening]) -> tuple[PlotView, float]:
    """The view and the moment that show best what went wrong."""
    if not log.run and log.diagnosis.causes:
        cause = log.diagnosis.causes[0]
        return view_explaining(log, cause.code), cause.at
    troubles = sorted(
        (happening for happening in story if happening.kind in TROUBLES),
        key=lambda happening: (
            happening.kind != "failure",
            log.value("armed", happening.at) != 1,
            happening.at,
        ),
    )
    moment = troubles[0].at if troubles else log.span.end
    if log.run and troubles and log.run.result.code == Code.CRITERION_FAILED and log.run.worst:
        return view_of_criterion(log, log.run.worst), moment
    faults = [happening.text for happening in story if happening.kind == "fault"]
    view = view_explaining(log, *faults, *(happening.text for happening in troubles))
    return view._replace(panels=[*_separation(log, moment), *view.panels]), moment


def _separation(log: FlightLog, moment: float) -> list[Panel]:
    """Of several vehicles, the distance to the nearest other at that moment."""
    own = log.run.vehicle if log.run else ""
    curves = [log.curve(f"distance({own}, {member})") for member in log.fleet if member != own]
    return [
        Panel([curve])
        for curve in sorted(curves, key=lambda curve: float(curve.series.at(moment)))[:1]
    ]
