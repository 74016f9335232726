"""Plots of a stored run."""

from __future__ import annotations

from collections.abc import Sequence

from flightdeck.engine.evidence.result import Result, flown_on
from flightdeck.engine.evidence.stored_run import StoredRun
from flightdeck.engine.judge.criteria import Finding
from flightdeck.engine.signals import SIGNALS, signal_named
from flightdeck.widgets.line_view import Line, figure, mark
from flightdeck.widgets.plot import Plot
from flightdeck.widgets.plotter import Chart

SIGNAL_CHOICES = {name: each.doc for name, each in SIGNALS.items()}


def verdict_lines(result: Result) -> list[Line]:
    sign, role = mark(result.verdict)
    where = flown_on(result) + ("" if result.note else f" ({result.model})")
    return [
        [
            (f"{sign} {result.verdict.upper()} ", role),
            (result.scenario, "strong"),
            (f" on {where}", "soft"),
            (", with no criteria" if result.passed and not result.has_criteria else "", "soft"),
        ],
        [(result.reason, "")],
    ]


class SignalPlot(Plot):
    """One signal of a stored run, with its limits and a cursor."""

    def __init__(self, run: StoredRun, id: str) -> None:
        super().__init__("plot", id=id)
        self.run = run
        self.names: Sequence[str] = ()

    def choose(
        self, names: Sequence[str], bounds: Sequence[tuple[float, float, float]] = ()
    ) -> None:
        self.names = names[:2]
        self.plot(Chart([self.run.series(name) for name in self.names], self.run.span, 1, bounds))

    def explain(self, finding: Finding) -> None:
        """The signals that a criterion reads, with its limits. The height, if it reads none."""
        bounds = [(finding.start or 0, finding.end or 0, value) for value in finding.limits]
        self.choose(
            [name for name in finding.signals if name != "mode"] or finding.signals or ["alt"],
            bounds,
        )

    def seek(self, moment: float | None) -> None:
        def label(name: str) -> str:
            if moment is None:
                return name
            value = (
                self.run.mode(moment)
                if name == "mode"
                else figure(self.run.value(name, moment), ".2f")
            )
            return f"{name} {value} {signal_named(name).unit}".strip()

        self.entitle(", ".join(map(label, self.names)))
        self.point_at(moment)
