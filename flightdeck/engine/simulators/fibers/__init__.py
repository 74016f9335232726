"""SITL with its threads run as fibers in a fixed order, so that it repeats and can be forked."""

from pathlib import Path

SOURCES = Path(__file__).parent
