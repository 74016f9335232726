"""The words in which a run and its parts end. Each is stored, and compares, as its text."""

from __future__ import annotations

from enum import StrEnum, auto


class _Word(StrEnum):
    def __repr__(self) -> str:
        return repr(self.value)


class Verdict(_Word):
    """Of a run. Only a pass and a fail say something about the aircraft."""

    PASS = auto()
    FAIL = auto()
    INVALID = auto()
    ERROR = auto()
    SKIPPED = auto()


class Category(_Word):
    """Where a verdict other than a pass comes from."""

    ACCEPTANCE = auto()
    PROCEDURE = auto()
    VEHICLE_READINESS = auto()
    ENVIRONMENT = auto()
    EVIDENCE = auto()
    INFRASTRUCTURE = auto()
    REGRESSION = auto()
    """Only `gate` gives it."""


class StepStatus(_Word):
    """How far a step came."""

    NOT_REACHED = auto()
    RUNNING = auto()
    DONE = auto()
    FAILED = auto()
    REFUSED = auto()
    ABANDONED = auto()
    SKIPPED = auto()
    INTERRUPTED = auto()


class CheckOutcome(_Word):
    """The outcome of a criterion or a standing check."""

    PASSED = auto()
    FAILED = auto()
    NOT_JUDGED = auto()
    ALLOWED = auto()
    """A standing check that the scenario waives."""


class FaultState(_Word):
    """How far a fault has come."""

    INJECTED = auto()
    ACTIVATED = auto()
    UNPROVEN = auto()
    CLEARED = auto()
    NOT_CLEARED = "not cleared"


class Tier(_Word):
    """How much a flight can prove, by what simulated it."""

    TRAINER = auto()
    SITL = auto()
    GAZEBO = auto()
