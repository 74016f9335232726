"""Autopilots, firmware families and kinds of vehicle. Importing a module here defines those in it."""

from flightdeck.engine.vehicles.ardupilot import copter, plane, rover, sub
from flightdeck.engine.vehicles.px4 import kinds as px4_kinds

__all__ = ["copter", "plane", "px4_kinds", "rover", "sub"]
