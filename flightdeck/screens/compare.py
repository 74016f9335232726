"""Two runs side by side."""

from __future__ import annotations

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal

from flightdeck.engine.evidence.opened import OpenedRun
from flightdeck.engine.flight.setup import ASPECTS
from flightdeck.engine.signals import SIGNALS
from flightdeck.engine.studies.changes import COLUMNS, cells_of
from flightdeck.engine.studies.compare import Comparison
from flightdeck.screens import Page
from flightdeck.screens.dialogs import Pick
from flightdeck.screens.run import cell, status_cell
from flightdeck.widgets.bars import KeyBar, TitleBar
from flightdeck.widgets.ink import Ink, mark
from flightdeck.widgets.plot import Plot
from flightdeck.widgets.plotter import Chart
from flightdeck.widgets.table import RowTable


class CompareScreen(Page):
    BINDINGS: ClassVar[list[BindingType]] = [("escape", "app.pop_screen"), ("p", "pick")]

    def __init__(self, baseline: OpenedRun, run: OpenedRun) -> None:
        """Whoever picks two runs means their differences, so these are named and not refused."""
        super().__init__()
        self.sides = {"baseline": baseline, "run": run}
        self.comparison = Comparison([run.result], [baseline.result], ASPECTS)

    def compose(self) -> ComposeResult:
        self.table = RowTable(
            classes="box", cursor_type="row", cursor_foreground_priority="renderable"
        )
        yield TitleBar("runs")
        yield Ink(id="answer")
        yield Horizontal(*(Plot(name, id=name) for name in self.sides), classes="row")
        yield self.table
        yield KeyBar(p="plot another signal", esc="back")

    def on_mount(self) -> None:
        comparison = self.comparison
        sign, role = mark(comparison.outcome)
        differing = (
            f"They differ in {', '.join(comparison.differing)}."
            if comparison.differing
            else "Their setup is the same."
        )
        note = " The trainer proves nothing about firmware." if comparison.runs[0].note else ""
        divergence = f"As flights, {comparison.divergence}." if comparison.divergence else ""
        self.query_one("#answer", Ink).show(
            [
                [(f"{sign} {comparison.answer}", role)],
                [(differing + note, "")],
                [(divergence, "soft")],
            ]
        )
        self.table.add_columns(*(each.lower() for each in COLUMNS))
        for change in sorted(
            comparison.changes,
            key=lambda each: (not each.bad, each.outcome in ("identical", "unchanged")),
        ):
            outcome, *rest = cells_of(change)
            self.table.add_row(status_cell(self.deck, outcome), *map(cell, rest))
        self._plot("alt")

    def _plot(self, name: str) -> None:
        span = (
            min(each.span.start for each in self.sides.values()),
            max(each.span.end for each in self.sides.values()),
        )
        for id_, side in self.sides.items():
            plot = self.query_one(f"#{id_}", Plot)
            plot.entitle(f"{id_} {side.result.run_id[-6:]}, {side.result.verdict}: {name}")
            plot.plot(Chart([side.telemetry.series(name)], span))

    def action_pick(self) -> None:
        self.app.push_screen(
            Pick("Plot", {name: each.doc for name, each in SIGNALS.items()}, self._plot)
        )
