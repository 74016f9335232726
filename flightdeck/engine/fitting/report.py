"""What `fit` found, and how its aircraft flew against the log, as a page and as JSON."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from attrs import asdict

from flightdeck.engine.fitting.fit import Fit, basis_of
from flightdeck.engine.fitting.trial import Curves, Trial
from flightdeck.engine.language import term
from flightdeck.engine.logs.recording import Span
from flightdeck.engine.messages import msg
from flightdeck.engine.reports.charts import Marks, time_chart
from flightdeck.engine.reports.document import Block, Document, Figure, Table, Text
from flightdeck.engine.spec.aircraft import QUANTITIES


def value_rows(fit: Fit) -> list[tuple[str, str, str]]:
    rows = []
    for estimate in fit.estimates:
        group, _, name = estimate.key.partition(".")
        quantity = QUANTITIES.get(name) or QUANTITIES.get(group)
        value = (
            ""
            if estimate.value is None
            else f"{estimate.value} {quantity.unit if quantity else ''}"
        )
        rows.append((estimate.key, value.strip(), basis_of(estimate)))
    return rows


def trial_sentence(trial: Trial) -> str:
    if not (trial.throttle and trial.lean):
        return msg("It was not flown against the log: {why}", why=trial.why_not)
    start, end = trial.lean.real.t[[0, -1]].tolist()
    (throttle, generic_throttle), (lean, generic_lean) = (
        trial.throttle.errors(),
        trial.lean.errors(),
    )
    return msg(
        "From {start:.0f} to {end:.0f} s of the log, which were not fitted, "
        "the throttle is {throttle:.1f} points from the real one and the lean {lean:.1f}°. "
        "The generic frame's are {generic_throttle:.1f} points and {generic_lean:.1f}° off.",
        start=start,
        end=end,
        throttle=throttle,
        lean=lean,
        generic_throttle=generic_throttle,
        generic_lean=generic_lean,
    )


def fit_document(fit: Fit, trial: Trial, out: Path) -> Document:
    values = Table(value_rows(fit), (msg("Key"), msg("Value"), msg("What it rests on")))
    caveat = msg(
        "An uncertainty is one standard deviation of the scatter in the logs. It leaves out a sensor's calibration."
    )
    sections: list[tuple[str, list[Block]]] = [(msg("The aircraft"), [values, Text(caveat)])]
    if trial.throttle and trial.lean:
        flown = msg(
            "Both simulated aircraft were told the logged velocity through the air, on {firmware}.",
            firmware=trial.firmware,
        )
        figures = [
            _figure(msg("Throttle (%)"), trial.throttle),
            _figure(msg("Lean (deg)"), trial.lean),
        ]
        sections.append((msg("Against the log"), [Text(flown), *figures]))
    title = msg("{name}, fitted to {seconds:.0f} s of flight", name=out.name, seconds=fit.seconds)
    return Document(title, "", trial_sentence(trial), sections)


def _figure(title: str, curves: Curves) -> Figure:
    lines = {
        term("real"): curves.real,
        term("fitted"): curves.fitted,
        term("generic"): curves.generic,
    }
    chart = time_chart(title, lines, Span(*curves.real.t[[0, -1]].tolist()), Marks())
    return Figure(msg("Against the log's seconds, smoothed over one."), chart)


def fit_facts(fit: Fit, trial: Trial) -> dict[str, Any]:
    errors = {
        name: dict(zip(("fitted", "generic"), curves.errors(), strict=True))
        for name, curves in (("throttle", trial.throttle), ("lean", trial.lean))
        if curves
    }
    return {
        "seconds": fit.seconds,
        "values": {
            estimate.key: asdict(estimate, filter=lambda field, _: field.name != "key")
            for estimate in fit.estimates
        },
        "check": errors or None,
        "not_checked": trial.why_not or None,
    }
