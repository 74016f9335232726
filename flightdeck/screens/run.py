"""One run: its tables, and its flight played back under a time cursor."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal
from textual.widgets import DataTable

from flightdeck.actions import bindings
from flightdeck.base_app import BaseApp
from flightdeck.engine.evidence import pruning
from flightdeck.engine.evidence.runs import scenario_in
from flightdeck.engine.evidence.stored_run import StoredRun
from flightdeck.engine.flight.stored_inputs import stored_plan
from flightdeck.engine.formatting import command_line
from flightdeck.engine.live.saving import save_scenario
from flightdeck.engine.vehicles.ardupilot.autopilot import ARDUPILOT
from flightdeck.screens import Page, stepped
from flightdeck.screens.dialogs import Ask
from flightdeck.screens.run_tables import TABLES, Row
from flightdeck.widgets.bars import KeyBar, TitleBar
from flightdeck.widgets.line_view import LineView, figure
from flightdeck.widgets.playback import SignalPlot, verdict_lines
from flightdeck.widgets.table import RowTable
from flightdeck.widgets.track import TrackMap

PLAY_SECONDS, PLAY_SPEED = 0.1, 5.0


def ask_to_save(app: BaseApp, folder: Path) -> None:
    def use(text: str) -> None:
        saved = save_scenario(folder, text or usual)
        app.say(f"Saved. Fly it with: {command_line('run', str(saved))}")

    usual = f"{scenario_in(folder.name) or 'scenario'}.yaml"
    app.push_screen(Ask("Save as a scenario", "File", usual, use))


class RunScreen(Page):
    """A stored run."""

    SCOPES = ("run",)
    BINDINGS: ClassVar[list[BindingType]] = [*bindings("run"), ("escape", "app.pop_screen")]

    @classmethod
    def open(cls, app: BaseApp, folder: Path) -> None:
        with app.complaining():
            app.push_screen(cls(StoredRun(folder)))

    def __init__(self, run: StoredRun) -> None:
        super().__init__()
        self.run, self.moment, self.playing = run, run.span.end, False
        self.tables = [name for name in TABLES if name != "story" or run.result.story]
        self.showing = (
            "story" if run.result.story else "criteria" if run.result.criteria else "steps"
        )
        self._rows: list[Row] = []

    def compose(self) -> ComposeResult:
        self.table = RowTable()
        self.signal = SignalPlot(self.run, id="signal")
        self.attitude = SignalPlot(self.run, id="attitude")
        self.map, self.readout = TrackMap("track", id="track"), LineView(classes="bar")
        yield TitleBar("runs")
        yield LineView(id="verdict")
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
            self.app.complain(problem)

    def on_resize(self) -> None:
        self.query_one("#verdict", LineView).show(verdict_lines(self.run.result))
        self.call_after_refresh(lambda: self.seek(self.moment))

    def _fill(self) -> None:
        listing = TABLES[self.showing]
        self._rows = list(listing.rows(self.run))
        cells = (each for _, each in self._rows)
        self.table.fill(listing.columns.split(), cells, statuses=listing.statuses)
        tabs = (f"[b reverse] {name} [/]" if name == self.showing else name for name in self.tables)
        self.table.border_title = "  ".join(tabs)

    def action_next_table(self) -> None:
        self.showing = stepped(self.tables, self.showing, 1)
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
            self.app.say("No criterion of this run has a moment.")

    def seek(self, moment: float) -> None:
        run = self.run
        self.moment = moment = min(max(moment, run.span.start), run.span.end)
        for plot in (self.signal, self.attitude):
            plot.seek(moment)
        here = run.value("north", moment), run.value("east", moment)
        self.map.draw(run.track_until(moment), here, run.value("yaw", moment), run.targets)
        numbers = "  ".join(
            f"{name} {figure(run.value(name, moment), '.1f')}"
            for name in ("alt", "groundspeed", "roll", "pitch")
        )
        armed = "ARMED" if run.value("armed", moment) == 1 else "disarmed"
        clock = (f" {'▶' if self.playing else '■'} {moment:.1f} s ", "strong")
        self.readout.show([[clock, (f" {run.mode(moment)} ", "one"), (f"{armed}  {numbers}", "")]])

    def action_move(self, direction: int) -> None:
        start, end = self.run.span
        self.seek(self.moment + direction * max(0.1, round((end - start) / 60, 1)))

    def action_play(self) -> None:
        self.playing = not self.playing
        (self._player.resume if self.playing else self._player.pause)()
        start, end = self.run.span
        self.seek(start if self.playing and self.moment >= end else self.moment)

    def _advance(self) -> None:
        self.seek(self.moment + PLAY_SECONDS * PLAY_SPEED)
        if self.moment >= self.run.span.end and self.playing:
            self.action_play()

    def action_again(self) -> None:
        with self.app.complaining():
            plan = stored_plan(self.run.folder, self.app.settings)
            self.app.pop_screen()
            self.app.launch(plan, by_hand=False)

    def action_copy(self) -> None:
        self._copy(self.run.result.reproduce)

    def _copy(self, command: str) -> None:
        self.app.copy_to_clipboard(command)
        self.app.say(f"Copied: {command}")

    def action_save(self) -> None:
        ask_to_save(self.app, self.run.folder)

    def action_baseline(self) -> None:
        marked = not pruning.is_baseline(self.run.folder)
        with self.app.complaining():
            pruning.mark_baseline(self.run.folder, marked)
            now = "a baseline, which pruning spares" if marked else "no longer a baseline"
            self.app.say(f"It is {now}.")

    def action_trace(self) -> None:
        from flightdeck.screens.trace import TraceScreen

        with self.app.complaining():
            self.app.push_screen(TraceScreen(self.run))

    def action_report(self) -> None:
        from flightdeck.screens.report import ReportScreen

        if (path := self.run.folder / "report.md").is_file():
            with self.app.complaining():
                self.app.push_screen(ReportScreen(path))
        else:
            self.app.complain(f"{path} is missing. `flightdeck report` makes it again.")

    def action_explore(self) -> None:
        """MAVExplorer opens windows, so over SSH the command is all that we can give."""
        folder = self.run.folder.absolute()
        own = folder / ARDUPILOT.own_log
        log = own if own.exists() else folder / "telemetry.tlog"
        self._copy(shlex.join(["MAVExplorer.py", str(log)]))
