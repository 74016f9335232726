"""The reader of a run's report."""

from __future__ import annotations

from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import VerticalScroll
from textual.widgets import Markdown

from flightdeck.engine.files import printable
from flightdeck.screens import Page
from flightdeck.widgets.bars import KeyBar, TitleBar

MOST_REPORT_CHARACTERS = 40_000


class ReportScreen(Page):
    BINDINGS: ClassVar[list[BindingType]] = [("escape", "app.pop_screen")]

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path

    def compose(self) -> ComposeResult:
        text = self.path.read_text("utf-8", errors="replace")[:MOST_REPORT_CHARACTERS]
        yield TitleBar("runs")
        yield VerticalScroll(
            Markdown("\n".join(map(printable, text.split("\n"))), open_links=False), classes="box"
        )
        yield KeyBar(**{"↑↓": "scroll", "esc": "back"})

    def on_mount(self) -> None:
        self.query_one(TitleBar).remark("its plots are in report.html")
