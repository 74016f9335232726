"""The cockpit's widgets."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from textual.widget import Widget

if TYPE_CHECKING:
    from flightdeck.app import Flightdeck


class OnDeck(Widget):
    """A widget or screen that uses the application's own state."""

    @property
    def deck(self) -> Flightdeck:
        return cast("Flightdeck", self.app)
