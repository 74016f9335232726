"""ArduPilot, and a module for each of its firmware families."""
