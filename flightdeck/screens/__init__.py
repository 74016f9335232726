"""The cockpit's screens."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, cast

from textual.screen import Screen

if TYPE_CHECKING:
    from flightdeck.app import Flightdeck


class Page(Screen[None]):
    SCOPES: ClassVar[tuple[str, ...]] = ()
    """The groups of the keymap that work here."""

    @property
    def deck(self) -> Flightdeck:
        return cast("Flightdeck", self.app)


def lazily(module: str, name: str) -> Callable[[], Screen[Any]]:
    """A screen whose module is imported when it is first shown."""

    def make() -> Screen[Any]:
        kind: type[Screen[Any]] = getattr(importlib.import_module(f"{__name__}.{module}"), name)
        return kind()

    return make
