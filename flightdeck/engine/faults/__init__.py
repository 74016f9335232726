"""The faults that a scenario can inject, how each is injected, and how that is proven."""

from flightdeck.engine.faults import catalogue
from flightdeck.engine.faults.injection import FAULTS

__all__ = ["FAULTS", "catalogue"]
