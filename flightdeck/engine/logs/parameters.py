"""Which parameters differ from the defaults that the firmware logged."""

from __future__ import annotations

from flightdeck.engine.link.parameters import same
from flightdeck.engine.logs.recording import Recording


def changed_params(log: Recording) -> dict[str, tuple[float, float]]:
    """Each one's first value, and its default."""
    defaults = log.defaults
    return {
        name: (value, defaults[name])
        for name, value in sorted(log.params.items())
        if name in defaults and not same(value, defaults[name])
    }
