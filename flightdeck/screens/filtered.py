"""A page with a list that `/` narrows."""

from __future__ import annotations

from textual.widget import Widget
from textual.widgets import Input

from flightdeck.engine.language import folded, translated
from flightdeck.screens import Page
from flightdeck.screens.dialogs import steady


class FilteredPage(Page):
    """Shows the rows that have every word typed."""

    listing: Widget

    def __init__(self, placeholder: str) -> None:
        super().__init__()
        self.filter = steady(Input(placeholder=translated(placeholder), classes="line"))

    @property
    def words(self) -> list[str]:
        return folded(self.filter.value).split()

    def action_filter(self) -> None:
        self.filter.focus()

    def on_input_submitted(self) -> None:
        self.listing.focus()

    def action_back(self) -> None:
        if self.filter.has_focus or self.filter.value:
            self.filter.value = ""
            self.listing.focus()
        else:
            self.leave()

    def leave(self) -> None:
        self.app.action_go("fly")
