"""The table that every screen uses."""

from __future__ import annotations

from typing import Any

from rich.text import Text
from textual.widgets import DataTable
from textual.widgets.data_table import RowKey


class RowTable(DataTable[Text]):
    def add_row(self, *cells: Text, **options: Any) -> RowKey:
        # Textual measures columns when idle, and keeps whatever it painted before then.
        for column, cell in zip(self.ordered_columns, cells, strict=True):
            column.content_width = max(column.content_width, cell.cell_len)
        return super().add_row(*cells, **options)
