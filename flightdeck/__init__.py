"""flightdeck's Python API. Every other module is internal."""

from __future__ import annotations

from flightdeck.engine import __version__ as __version__

TYPE_CHECKING = False  # importing `typing` would slow `flightdeck --help`
if TYPE_CHECKING:
    from flightdeck.api import (
        FlightdeckError,
        FlightEnded,
        InputError,
        LiveVehicle,
        Replay,
        Result,
        check,
        judge,
        launch,
        load_run,
        replay,
        run,
        run_suite,
    )

__all__ = [
    "FlightEnded",
    "FlightdeckError",
    "InputError",
    "LiveVehicle",
    "Replay",
    "Result",
    "check",
    "judge",
    "launch",
    "load_run",
    "replay",
    "run",
    "run_suite",
]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'flightdeck' has no attribute '{name}'")
    from flightdeck import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
