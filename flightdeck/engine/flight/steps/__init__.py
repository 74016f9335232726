"""The catalogue of steps. Each is one function, declared with its arguments."""

from flightdeck.engine.flight.steps import basic, fault, messages, mission, motion, program, reboot
from flightdeck.engine.flight.steps.define import STEPS

__all__ = ["STEPS", "basic", "fault", "messages", "mission", "motion", "program", "reboot"]
