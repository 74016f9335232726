"""The catalogue of steps. Each is one function, declared with its arguments."""

from flightdeck.engine.flight.steps import basic, fault, mission, motion
from flightdeck.engine.flight.steps.define import ACTIONS

__all__ = ["ACTIONS", "basic", "fault", "mission", "motion"]
