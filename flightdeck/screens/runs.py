"""The stored runs, in a table that typing narrows."""

from __future__ import annotations

import asyncio
from itertools import islice
from pathlib import Path
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.widgets import DataTable, Input

from flightdeck.engine.errors import FlightdeckError
from flightdeck.engine.evidence.index import Entry, read_index
from flightdeck.engine.evidence.opened import OpenedRun
from flightdeck.engine.evidence.result import TRAINER_NOTE
from flightdeck.keymap import bindings
from flightdeck.screens import Page
from flightdeck.screens.compare import CompareScreen
from flightdeck.screens.dialogs import steady
from flightdeck.screens.run import RunScreen, cell, status_cell
from flightdeck.widgets.bars import KeyBar, TitleBar
from flightdeck.widgets.ink import Ink, wrapped
from flightdeck.widgets.table import RowTable

MOST_ROWS = 100


class RunsScreen(Page):
    SCOPES = ("list", "runs")
    BINDINGS: ClassVar[list[BindingType]] = [*bindings("list", "runs"), ("escape", "back")]
    AUTO_FOCUS = "DataTable"
    _marked: OpenedRun | None = None

    def compose(self) -> ComposeResult:
        self.entries: list[Entry] = []
        self.shown: list[Entry] = []
        self.table = RowTable(
            classes="box", cursor_type="row", cursor_foreground_priority="renderable"
        )
        self.filter = steady(
            Input(placeholder="/ filters by any words, such as: fail hover", classes="line")
        )
        yield TitleBar("runs")
        yield self.filter
        yield self.table
        yield Ink("run", id="preview")
        yield KeyBar(
            enter="open", filter="filter", compare="compare", refresh="read again", quit="quit"
        )

    def on_screen_resume(self) -> None:
        self.action_reload()

    @work(exclusive=True)
    async def action_reload(self) -> None:
        self.entries = await asyncio.to_thread(read_index, self.deck.settings.runs_dir)
        self._fill()

    def on_resize(self) -> None:
        self.call_after_refresh(self._fill)

    def _fill(self) -> None:
        words, table, wide = self.filter.value.lower().split(), self.table, self.size.width >= 130
        matching = (each for each in self.entries if all(word in each.words for word in words))
        was = (
            self.shown[table.cursor_row].run_id
            if table.cursor_row < len(self.shown) and table.cursor_row
            else ""
        )
        self.shown = list(islice(matching, MOST_ROWS))
        table.clear(columns=True)
        table.add_columns(
            "verdict",
            "started (UTC)",
            "scenario",
            "firmware",
            "time",
            *(("model", "seed", "digest", "code") if wide else ()),
        )
        for each in self.shown:
            name = each.scenario[: 40 if wide else 22] + " ★" * each.baseline
            cells = [
                each.started,
                name,
                each.firmware.rpartition("/")[2][:12],
                f"{each.seconds:.0f} s",
            ]
            cells += [each.model, str(each.seed), each.digest[:12], each.code] if wide else []
            table.add_row(status_cell(self.deck, each.verdict), *map(cell, cells))
        table.move_cursor(
            row=next((row for row, each in enumerate(self.shown) if each.run_id == was), 0)
        )
        table.border_title = f"{len(self.shown)} of {len(self.entries)} runs"
        self.on_data_table_row_highlighted()

    def on_data_table_row_highlighted(self) -> None:
        preview = self.query_one("#preview", Ink)
        if self.table.cursor_row >= len(self.shown):
            empty = (
                "No run matches."
                if self.entries
                else f"There are no runs in {self.deck.settings.runs_dir} yet. Fly one from screen 1."
            )
            preview.entitle("run")
            preview.show(wrapped(empty, preview.size.width, "soft"))
            return
        entry = self.shown[self.table.cursor_row]
        preview.entitle(entry.run_id)
        preview.show(
            [
                *wrapped(entry.reason, preview.size.width)[:2],
                *wrapped(TRAINER_NOTE * (entry.tier == "trainer"), preview.size.width, "odd"),
            ]
        )

    def on_data_table_row_selected(self, event: DataTable.RowSelected) -> None:
        RunScreen.open(
            self.deck, Path(self.deck.settings.runs_dir / self.shown[event.cursor_row].run_id)
        )

    def action_compare(self) -> None:
        if self.table.cursor_row >= len(self.shown):
            return
        try:
            run = OpenedRun(self.deck.settings.runs_dir / self.shown[self.table.cursor_row].run_id)
        except (FlightdeckError, OSError) as error:
            self.deck.complain(error)
            return
        baseline, self._marked = self._marked, None if self._marked else run
        self.query_one(TitleBar).remark(
            "" if baseline else "now pick the run to compare with it", "one"
        )
        if baseline:
            self.app.push_screen(CompareScreen(baseline, run))

    def action_filter(self) -> None:
        self.filter.focus()

    def on_input_changed(self) -> None:
        self._fill()

    def on_input_submitted(self) -> None:
        self.table.focus()

    def action_back(self) -> None:
        if self.filter.has_focus or self.filter.value:
            self.filter.value = ""
            self.table.focus()
        else:
            self.deck.action_go("fly")
