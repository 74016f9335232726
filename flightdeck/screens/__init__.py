"""The cockpit's screens."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from textual.screen import Screen

from flightdeck.widgets import AppWidget


class Page(Screen[None], AppWidget):
    """A full screen, with a title bar and a line of keys."""

    ABOUT: ClassVar[str] = ""
    """What the help says of it, above its keys."""
    SCOPES: ClassVar[tuple[str, ...]] = ()
    """The groups of actions that work here."""


def stepped(names: Sequence[str], current: str, by: int) -> str:
    """The name that lies so many places on, around the end. An unknown one counts as the first."""
    return names[((names.index(current) if current in names else 0) + by) % len(names)]


def lazily(module: str, name: str) -> Callable[[], Screen[Any]]:
    """A screen whose module is imported when it is first shown."""

    def make() -> Screen[Any]:
        kind: type[Screen[Any]] = getattr(importlib.import_module(f"{__name__}.{module}"), name)
        return kind()

    return make
