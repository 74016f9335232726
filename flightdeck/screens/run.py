"""One run: its tables, and its flight played back under a time cursor."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.color import Color
from textual.containers import Horizontal
from textual.widgets import DataTable

from flightdeck.engine.errors import FlightdeckError
from flightdeck.engine.evidence import pruning
from flightdeck.engine.evidence.opened import OpenedRun
from flightdeck.engine.files import printable
from flightdeck.engine.flight.stored import stored_plan
from flightdeck.engine.live.saving import save_scenario
from flightdeck.engine.logs.run import OWN_LOGS
from flightdeck.keymap import bindings
from flightdeck.screens import Page
from flightdeck.screens.dialogs import Ask
from flightdeck.widgets.bars import KeyBar, TitleBar
from flightdeck.widgets.checklist import margin_of
from flightdeck.widgets.horizon import figure
from flightdeck.widgets.ink import Ink, mark
from flightdeck.widgets.playback import SignalPlot, verdict_lines
from flightdeck.widgets.table import RowTable
from flightdeck.widgets.track import TrackMap

if TYPE_CHECKING:
    from flightdeck.app import Flightdeck

TABLES = ("criteria", "steps", "metrics", "events", "files")
PLAY_SECONDS, PLAY_SPEED = 0.1, 5.0

Row = tuple[float | None, Sequence[str]]
"""A moment to jump to, and the cells, of which the first may be a status."""


def cell(text: object) -> Text:
    return Text(printable(str(text)))


def status_cell(app: Flightdeck, status: str) -> Text:
    sign, role = mark(status)
    theme = app.current_theme
    colour = {"good": theme.success, "bad": theme.error, "odd": theme.warning}.get(role)
    style = Color.parse(colour).rich_color.name if colour else ""
    return Text(f"{sign} {printable(status).replace('_', ' ')}", style)


def ask_to_save(app: Flightdeck, folder: Path) -> None:
    def use(text: str) -> None:
        app.say(
            f"Saved. Fly it with: flightdeck run {shlex.quote(str(save_scenario(folder, text or usual)))}"
        )

    usual = f"{folder.name[17:-7] or 'scenario'}.yaml"
    app.push_screen(Ask("Save as a scenario", "File", usual, use))


class RunScreen(Page):
    SCOPES = ("run",)
    BINDINGS: ClassVar[list[BindingType]] = [*bindings("run"), ("escape", "app.pop_screen")]

    @classmethod
    def open(cls, app: Flightdeck, folder: Path) -> None:
        try:
            app.push_screen(cls(OpenedRun(folder)))
        except (FlightdeckError, OSError) as error:
            app.complain(error)

    def __init__(self, run: OpenedRun) -> None:
        super().__init__()
        self.run, self.moment, self.showing, self.playing = (
            run,
            run.span.end,
            TABLES[0] if run.result.criteria else TABLES[1],
            False,
        )
        self._rows: list[Row] = []

    def compose(self) -> ComposeResult:
        self.table = RowTable(
            classes="box", cursor_type="row", cursor_foreground_priority="renderable"
        )
        self.signal, self.attitude = (
            SignalPlot(self.run, id="signal"),
            SignalPlot(self.run, id="attitude"),
        )
        self.map, self.readout = TrackMap("track", id="track"), Ink(classes="bar")
        yield TitleBar("runs")
        yield Ink(id="verdict")
        yield Horizontal(self.signal, self.attitude, self.map, classes="row")
        yield self.readout
        yield self.table
        yield KeyBar(
            next_table="table", worst="worst", play="play", save="save", again="fly again", copy="copy", trace="trace",
            report="report", explore="MAVExplorer", baseline="baseline", **{"←→": "time", "esc": "back"},
        )  # fmt: skip

    def on_mount(self) -> None:
        self.query_one(TitleBar).remark(self.run.result.run_id)
        self._player = self.set_interval(PLAY_SECONDS, self._advance, pause=True)
        self.signal.choose(["alt"])
        self.attitude.choose(["roll", "pitch"])
        self._fill()
        for problem in self.run.problems:
            self.deck.complain(problem)

    def on_resize(self) -> None:
        self.query_one("#verdict", Ink).show(verdict_lines(self.run.result))
        self.call_after_refresh(lambda: self.seek(self.moment))

    def _table(self) -> tuple[str, list[Row]]:
        result = self.run.result
        match self.showing:
            case "criteria":
                return "outcome criterion margin at requires", [
                    (
                        each.at,
                        (
                            each.outcome,
                            each.id,
                            margin_of(each),
                            _seconds(each.at),
                            each.text if each.outcome != "not_judged" else each.detail,
                        ),
                    )
                    for each in result.criteria
                ]
            case "steps":
                return "status at step action detail", [
                    (
                        each.start,
                        (each.status, _seconds(each.start), each.id, each.summary, each.detail),
                    )
                    for each in result.steps
                ]
            case "metrics":
                metrics = sorted(result.metrics.items(), key=lambda pair: pair[1].value is None)
                return "metric value source", [
                    (
                        each.at,
                        (name, "none", each.reason or "")
                        if each.value is None
                        else (name, str(each), each.source),
                    )
                    for name, each in metrics
                ]
            case "events":
                return "at event", [(at, (_seconds(at), text)) for at, text in self.run.events()]
        return "file bytes check", [(None, each) for each in self.run.files()]

    def _fill(self) -> None:
        columns, self._rows = self._table()
        table = self.table.clear(columns=True)
        table.add_columns(*columns.split())
        has_status = self.showing in ("criteria", "steps")
        for _, (first, *rest) in self._rows:
            table.add_row(
                status_cell(self.deck, first) if has_status else cell(first), *map(cell, rest)
            )
        table.border_title = "  ".join(
            f"[b reverse] {name} [/]" if name == self.showing else name for name in TABLES
        )

    def action_next_table(self) -> None:
        self.showing = TABLES[(TABLES.index(self.showing) + 1) % len(TABLES)]
        self._fill()

    def on_data_table_row_selected(self, event: DataTable.RowSelected) -> None:
        if self.showing == "criteria":
            self.signal.explain(self.run.result.criteria[event.cursor_row])
        if (moment := self._rows[event.cursor_row][0]) is not None:
            self.seek(moment)

    def action_worst(self) -> None:
        if worst := self.run.worst:
            self.showing = "criteria"
            self._fill()
            self.table.move_cursor(row=self.run.result.criteria.index(worst))
            self.signal.explain(worst)
            self.seek(worst.at or 0.0)
        else:
            self.deck.say("No criterion of this run has a moment.")

    def seek(self, moment: float) -> None:
        run = self.run
        self.moment = moment = min(max(moment, run.span.start), run.span.end)
        for plot in (self.signal, self.attitude):
            plot.seek(moment)
        self.map.draw(
            run.track_until(moment),
            (run.value("north", moment), run.value("east", moment)),
            run.value("yaw", moment),
            run.targets,
        )
        numbers = "  ".join(
            f"{name} {figure(run.value(name, moment), '.1f')}"
            for name in ("alt", "groundspeed", "roll", "pitch")
        )
        armed = "ARMED" if run.value("armed", moment) == 1 else "disarmed"
        self.readout.show(
            [
                [
                    (f" {'▶' if self.playing else '■'} {moment:.1f} s ", "strong"),
                    (f" {run.mode(moment)} ", "one"),
                    (f"{armed}  {numbers}", ""),
                ]
            ]
        )

    def action_move(self, direction: int) -> None:
        self.seek(
            self.moment
            + direction * max(0.1, round((self.run.span.end - self.run.span.start) / 60, 1))
        )

    def action_play(self) -> None:
        self.playing = not self.playing
        (self._player.resume if self.playing else self._player.pause)()
        self.seek(
            self.run.span.start
            if self.playing and self.moment >= self.run.span.end
            else self.moment
        )

    def _advance(self) -> None:
        self.seek(self.moment + PLAY_SECONDS * PLAY_SPEED)
        if self.moment >= self.run.span.end and self.playing:
            self.action_play()

    def action_again(self) -> None:
        try:
            plan = stored_plan(self.run.folder, self.deck.settings)
        except FlightdeckError as error:
            self.deck.complain(error)
        else:
            self.app.pop_screen()
            self.deck.launch(plan, by_hand=False)

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(self.run.result.reproduce)
        self.deck.say(f"Copied: {self.run.result.reproduce}")

    def action_save(self) -> None:
        ask_to_save(self.deck, self.run.folder)

    def action_baseline(self) -> None:
        marked = not pruning.is_baseline(self.run.folder)
        try:
            pruning.mark_baseline(self.run.folder, marked)
        except OSError as error:
            self.deck.complain(error)
        else:
            self.deck.say(
                "It is a baseline, which pruning spares."
                if marked
                else "It is no longer a baseline."
            )

    def action_trace(self) -> None:
        from flightdeck.screens.trace import TraceScreen

        try:
            self.app.push_screen(TraceScreen(self.run))
        except FlightdeckError as error:
            self.deck.complain(error)

    def action_report(self) -> None:
        from flightdeck.screens.manual import ReportScreen

        if (path := self.run.folder / "report.md").is_file():
            self.app.push_screen(ReportScreen(path))
        else:
            self.deck.complain(f"{path} is missing. `flightdeck report` makes it again.")

    def action_explore(self) -> None:
        """MAVExplorer opens windows, so over SSH the command is all that we can give."""
        folder = self.run.folder.absolute()
        log = folder / (OWN_LOGS[0] if (folder / OWN_LOGS[0]).exists() else "telemetry.tlog")
        command = ["MAVExplorer.py", str(log)]
        self.app.copy_to_clipboard(shlex.join(command))
        self.deck.say(f"Copied: {shlex.join(command)}")


def _seconds(moment: float | None) -> str:
    return "" if moment is None else f"{moment:.1f} s"
