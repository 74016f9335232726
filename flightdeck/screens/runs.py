"""The stored runs, in a table that typing narrows."""

from __future__ import annotations

import asyncio
from itertools import islice
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.widgets import DataTable

from flightdeck.actions import bindings
from flightdeck.engine.evidence.index import Entry, read_index
from flightdeck.engine.evidence.stored_run import StoredRun
from flightdeck.engine.formatting import TRAINER_NOTE
from flightdeck.engine.outcomes import Tier
from flightdeck.screens.compare import CompareScreen
from flightdeck.screens.filtered import FilteredPage
from flightdeck.screens.run import RunScreen
from flightdeck.widgets.bars import KeyBar, TitleBar
from flightdeck.widgets.line_view import LineView, wrapped
from flightdeck.widgets.table import RowTable

MOST_ROWS = 100

COLUMNS = ("verdict", "started (UTC)", "scenario", "firmware", "time")
WIDE_COLUMNS = (*COLUMNS, "model", "seed", "digest", "code")


class RunsScreen(FilteredPage):
    """The list of stored runs."""

    SCOPES = ("list", "runs")
    BINDINGS: ClassVar[list[BindingType]] = [*bindings("list", "runs"), ("escape", "back")]
    AUTO_FOCUS = "DataTable"
    _marked: StoredRun | None = None

    def __init__(self) -> None:
        super().__init__("/ filters by any words, such as: fail hover")

    def compose(self) -> ComposeResult:
        self.entries: list[Entry] = []
        self.shown: list[Entry] = []
        self.table = self.listing = RowTable()
        yield TitleBar("runs")
        yield self.filter
        yield self.table
        yield LineView("run", id="preview")
        yield KeyBar(
            enter="open", filter="filter", compare="compare", refresh="read again", quit="quit"
        )

    def on_screen_resume(self) -> None:
        self.action_reload()

    @work(exclusive=True)
    async def action_reload(self) -> None:
        self.entries = await asyncio.to_thread(read_index, self.app.settings.runs_dir)
        self._fill()

    def on_resize(self) -> None:
        self.call_after_refresh(self._fill)

    @property
    def chosen(self) -> Entry | None:
        row = self.table.cursor_row
        return self.shown[row] if row < len(self.shown) else None

    def _fill(self) -> None:
        words, wide = self.words, self.size.width >= 130
        was = self.chosen.run_id if self.chosen and self.table.cursor_row else ""
        matching = (each for each in self.entries if all(word in each.words for word in words))
        self.shown = list(islice(matching, MOST_ROWS))
        columns = WIDE_COLUMNS if wide else COLUMNS
        self.table.fill(columns, (_row(each, wide)[: len(columns)] for each in self.shown))
        ids = [each.run_id for each in self.shown]
        self.table.move_cursor(row=ids.index(was) if was in ids else 0)
        self.table.border_title = f"{len(self.shown)} of {len(self.entries)} runs"
        self.on_data_table_row_highlighted()

    def on_data_table_row_highlighted(self) -> None:
        preview, entry = self.query_one("#preview", LineView), self.chosen
        width = preview.size.width
        preview.entitle(entry.run_id if entry else "run")
        if entry:
            remark = wrapped(TRAINER_NOTE, width, "odd") if entry.tier == Tier.TRAINER else []
            preview.show([*wrapped(entry.reason, width)[:2], *remark])
        else:
            none = f"There are no runs in {self.app.settings.runs_dir} yet. Fly one from screen 1."
            preview.show(wrapped("No run matches." if self.entries else none, width, "soft"))

    def on_data_table_row_selected(self, event: DataTable.RowSelected) -> None:
        RunScreen.open(self.app, self.app.settings.runs_dir / self.shown[event.cursor_row].run_id)

    def action_compare(self) -> None:
        if not self.chosen:
            return
        with self.app.complaining():
            run = StoredRun(self.app.settings.runs_dir / self.chosen.run_id)
            baseline, self._marked = self._marked, None if self._marked else run
            hint = "" if baseline else "now pick the run to compare with it"
            self.query_one(TitleBar).remark(hint, "one")
            if baseline:
                self.app.push_screen(CompareScreen(baseline, run))

    def on_input_changed(self) -> None:
        self._fill()


def _row(entry: Entry, wide: bool) -> tuple[object, ...]:
    name = entry.scenario[: 40 if wide else 22] + (" ★" if entry.baseline else "")
    firmware, time = entry.firmware.rpartition("/")[2][:12], f"{entry.seconds:.0f} s"
    more = (entry.model, entry.seed, entry.digest[:12], entry.code)
    return entry.verdict, entry.started, name, firmware, time, *more
