"""The table that every screen uses. Text in it is never markup."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from rich.text import Text
from textual.app import App
from textual.color import Color
from textual.widgets import DataTable

from flightdeck.engine.files import printable
from flightdeck.widgets.line_view import mark


def status_text(app: App[Any], status: str) -> Text:
    sign, role = mark(status)
    theme = app.current_theme
    colour = {"good": theme.success, "bad": theme.error, "odd": theme.warning}.get(role)
    style = Color.parse(colour).rich_color.name if colour else ""
    return Text(f"{sign} {printable(status).replace('_', ' ')}", style)


class RowTable(DataTable[Text]):
    """A table with a row cursor."""

    def __init__(self) -> None:
        super().__init__(classes="box", cursor_type="row", cursor_foreground_priority="renderable")

    def fill(
        self, columns: Sequence[str], rows: Iterable[Sequence[object]], *, statuses: bool = True
    ) -> None:
        """With `statuses`, the first cell of each row is one."""
        self.clear(columns=True).add_columns(*(Text(printable(each)) for each in columns))
        for row in rows:
            cells = [Text(printable(str(each))) for each in row]
            if statuses:
                cells[0] = status_text(self.app, str(row[0]))
            # Textual measures columns when idle, and keeps whatever it painted before then.
            for column, cell in zip(self.ordered_columns, cells, strict=True):
                column.content_width = max(column.content_width, cell.cell_len)
            self.add_row(*cells)
