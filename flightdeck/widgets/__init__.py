"""The cockpit's widgets."""

from __future__ import annotations

from textual import getters
from textual.widget import Widget

from flightdeck.base_app import BaseApp


class AppWidget(Widget):
    """A widget or screen whose `app` is known to be flightdeck's."""

    app = getters.app(BaseApp)
