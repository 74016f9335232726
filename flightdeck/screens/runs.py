"""The stored runs, in a table that typing narrows."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import BindingType

from flightdeck.actions import bindings
from flightdeck.engine.evidence.flight_json import is_thin
from flightdeck.engine.evidence.index import IndexEntry, read_index
from flightdeck.engine.evidence.naming import give_name
from flightdeck.engine.evidence.runs import delete_run
from flightdeck.engine.evidence.stored_run import StoredRun
from flightdeck.engine.execution.restoring import with_logs
from flightdeck.engine.formatting import TRAINER_NOTE
from flightdeck.engine.language import term
from flightdeck.engine.messages import msg, own_word
from flightdeck.engine.outcomes import Tier, Verdict
from flightdeck.screens.compare import CompareScreen
from flightdeck.screens.dialogs import Ask, Confirm, Pick
from flightdeck.screens.filtered import FilteredPage
from flightdeck.screens.run import open_flight
from flightdeck.widgets.bars import KeyBar, TitleBar
from flightdeck.widgets.line_view import LineView, fitted, wrapped
from flightdeck.widgets.table import RowTable

ORDERS: dict[str, tuple[str, Callable[[IndexEntry], Any]]] = {
    "started": (msg("Newest first"), lambda each: 0),
    "verdict": (msg("Passes last"), lambda entry: (entry.verdict == Verdict.PASS, entry.shown_as)),
    "name": (
        msg("Named runs first, then by scenario"),
        lambda entry: (not entry.name, entry.name, entry.scenario),
    ),
    "firmware": (msg("By name"), lambda entry: entry.firmware),
    "time": (msg("Longest flight first"), lambda entry: -entry.seconds),
}
COLUMNS = ("verdict", msg("started (UTC)"), msg("name or scenario"), "firmware", "time")
WIDE_COLUMNS = (*COLUMNS, "model", "seed", "digest", "code")


class RunsScreen(FilteredPage):
    """The list of stored runs."""

    SCOPES = ("list", "runs")
    BINDINGS: ClassVar[list[BindingType]] = [*bindings("list", "runs"), ("escape", "back")]
    ABOUT = msg("The stored runs. Enter opens one in the viewer.")
    AUTO_FOCUS = "RowTable"
    order = "started"
    _marked: StoredRun | None = None

    def __init__(self) -> None:
        super().__init__(msg("/ filters by any words, such as: fail hover"))

    def compose(self) -> ComposeResult:
        self.entries: list[IndexEntry] = []
        self.shown: list[IndexEntry] = []
        self.table = self.listing = RowTable()
        yield TitleBar("runs")
        yield self.filter
        yield self.table
        yield LineView("run", id="preview")
        yield KeyBar(
            enter="open", filter="filter", name_run="name", sort_runs="sort", delete_run="delete",
            compare="compare", open_log=msg("open a log"), refresh=msg("read again"), quit="quit",
        )  # fmt: skip

    def on_screen_resume(self) -> None:
        self.action_reload()

    @work(exclusive=True)
    async def action_reload(self) -> None:
        self.entries = await asyncio.to_thread(read_index, self.app.settings.runs_dir)
        self._fill()

    def on_resize(self) -> None:
        self.call_after_refresh(self._fill)

    @property
    def chosen(self) -> IndexEntry | None:
        row = self.table.cursor_row
        return self.shown[row] if row < len(self.shown) else None

    def _fill(self, *, stays: bool = False) -> None:
        """The cursor keeps its run. On the top row it waits for new ones, unless it `stays`."""
        words, wide = self.words, self.size.width >= 130
        was = self.chosen.run_id if self.chosen and (stays or self.table.cursor_row) else ""
        matching = (entry for entry in self.entries if all(word in entry.words for word in words))
        self.shown = sorted(matching, key=ORDERS[self.order][1])
        columns = WIDE_COLUMNS if wide else COLUMNS
        self.table.fill(columns, (_row(entry)[: len(columns)] for entry in self.shown))
        ids = [entry.run_id for entry in self.shown]
        self.table.move_cursor(ids.index(was) if was in ids else self.table.cursor_row)
        self.table.entitle(
            msg(
                "{count} of {count2} runs, by {order}",
                count=len(self.shown),
                count2=len(self.entries),
                order=own_word(self.order),
            )
        )
        self.on_row_table_highlighted()

    def on_row_table_highlighted(self) -> None:
        preview, entry = self.query_one("#preview", LineView), self.chosen
        width = preview.size.width
        preview.entitle(entry.run_id if entry else term("run"))
        if entry:
            remark = wrapped(TRAINER_NOTE, width, "odd") if entry.tier == Tier.TRAINER else []
            preview.show([*fitted(entry.reason, width, 4 - len(remark)), *remark])
        else:
            none = msg(
                "There are no runs in {runs_dir} yet. Fly one from screen 1.",
                runs_dir=self.app.settings.runs_dir,
            )
            preview.show(wrapped(msg("No run matches.") if self.entries else none, width, "soft"))

    def on_row_table_selected(self, event: RowTable.Selected) -> None:
        open_flight(self.app, self.app.settings.runs_dir / self.shown[event.row].run_id)

    def action_name_run(self) -> None:
        if entry := self.chosen:
            use = partial(give_name, self.app.settings.runs_dir / entry.run_id)
            question = msg("Commands take it in place of the run's id. Leave it empty for none.")
            self.app.push_screen(Ask(msg("Name the run"), question, entry.name, use))

    def action_sort_runs(self) -> None:
        def chosen(order: str) -> None:
            self.order = order
            self._fill(stays=True)

        choices = {name: about for name, (about, _) in ORDERS.items()}
        self.app.push_screen(Pick(msg("Sort by"), choices, chosen))

    def action_delete_run(self) -> None:
        def delete(run_id: str) -> None:
            with self.app.complaining():
                delete_run(self.app.settings.runs_dir / run_id)
            self.action_reload()

        if entry := self.chosen:
            question = msg(
                "Delete {name} and all its files, for good?", name=entry.name or entry.run_id
            )
            question += msg(" It is marked as a baseline.") * entry.baseline
            self.app.push_screen(Confirm(msg("Delete"), question, partial(delete, entry.run_id)))

    @work(exclusive=True, group="opening")
    async def action_compare(self) -> None:
        if not self.chosen:
            return
        with self.app.complaining():
            folder = self.app.settings.runs_dir / self.chosen.run_id
            if is_thin(folder):
                await asyncio.to_thread(with_logs, folder, self.app.settings)
            run = StoredRun(folder)
            baseline, self._marked = self._marked, None if self._marked else run
            hint = "" if baseline else msg("now pick the other run")
            self.query_one(TitleBar).remark(hint, "one")
            if baseline:
                self.app.push_screen(CompareScreen(baseline, run))

    def on_input_changed(self) -> None:
        self.table.cursor_row = 0
        self._fill()


def _row(entry: IndexEntry) -> tuple[object, ...]:
    name = (entry.name or entry.scenario) + (" ★" if entry.baseline else "")
    firmware, time = entry.firmware.rpartition("/")[2], f"{entry.seconds:.0f} s"
    more = (entry.model, entry.seed, entry.digest[:12], entry.code)
    return entry.shown_as, entry.started, name, firmware, time, *more
