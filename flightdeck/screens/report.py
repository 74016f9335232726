"""The reader of a run's report."""

from __future__ import annotations

from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from flightdeck.screens import Page
from flightdeck.widgets.bars import KeyBar, TitleBar
from flightdeck.widgets.reader import Reader, sections_of

MOST_REPORT_CHARACTERS = 40_000


class ReportScreen(Page):
    """Shows `report.md`."""

    BINDINGS: ClassVar[list[BindingType]] = [("escape", "app.pop_screen")]

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.text = path.read_text("utf-8", errors="replace")[:MOST_REPORT_CHARACTERS]

    def compose(self) -> ComposeResult:
        yield TitleBar("runs")
        yield Reader()
        yield KeyBar(**{"↑↓": "scroll", "esc": "back"})

    def on_mount(self) -> None:
        self.query_one(TitleBar).remark("its plots are in report.html")
        self.query_one(Reader).show(sections_of(self.text))
