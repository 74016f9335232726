"""The words that a scenario may use. Higher layers define them and hand them to the reader."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, Literal

from attrs import field, frozen

from flightdeck.engine.messages import msg

ArgumentType = Literal[
    "number",
    "numbers",
    "condition",
    "flag",
    "choice",
    "mode",
    "command",
    "parameter",
    "parameters",
    "procedure",
    "inputs",
    "mission",
    "message",
    "fields",
    "text",
    "words",
    "points",
    "address",
]


@frozen
class Argument:
    """One argument of a step or a fault, from which validation and the reference follow."""

    name: str
    type: ArgumentType
    doc: str
    unit: str = ""
    default: float | bool | str | None = None
    required: bool = False
    low: float | None = None
    high: float | None = None
    choices: Collection[str] = ()

    def fits(self, value: float) -> bool:
        return (self.low is None or value >= self.low) and (self.high is None or value <= self.high)

    @property
    def range(self) -> str:
        if self.high is None:
            return (
                msg("at least {low:g}", low=self.low) if self.low is not None else msg("a number")
            )
        return msg("between {low:g} and {high:g}", low=self.low, high=self.high)


@frozen
class StepKind:
    """The first argument is the main one: `hold: 10s` is short for `hold: {for: 10s}`."""

    name: str
    doc: str
    arguments: tuple[Argument, ...]
    timeout: float
    """Seconds allowed on top of the step's own `for`."""
    role: str = ""
    """Set if the step flies whichever procedure fills this role."""
    needs_one_of: tuple[str, ...] = ()


@frozen
class Vocabulary:
    """The names of all steps, metrics, modes, faults and messages."""

    steps: Mapping[str, StepKind]
    metrics: Collection[str]
    step_metrics: Mapping[str, Collection[str]]
    """Metric names by kind of step."""
    modes: Mapping[tuple[str, str], Collection[str]]
    """Mode names by autopilot and vehicle class."""
    capabilities: Collection[str]
    preconditions: Collection[str]
    commands: Mapping[str, int]
    messages: Collection[str]
    fields_of: Callable[[str], Collection[str]]
    instanced: Collection[str]
    """The messages that several sensors share."""
    field_shapes: Callable[[str], Mapping[str, tuple[str, int]]]
    enums: Callable[[], Mapping[str, int]]
    diving: Collection[str] = ()
    """The kinds of vehicle that go below home."""
    faults: Mapping[str, tuple[Argument, ...]] = field(factory=dict)
    """The arguments that each fault adds to the `fault` step."""
    streamed: Collection[str] = field(factory=frozenset)
    checks: Collection[str] = ()
    """The standing checks that `allow` can name."""
    read_params: Callable[[Path, int], Any] | None = None
    """Reads an entry of `param_files`, given how deep it may include others. Without it, only text is read."""

    @property
    def autopilots(self) -> list[str]:
        return sorted({autopilot for autopilot, _ in self.modes})

    @property
    def vehicles(self) -> list[str]:
        return sorted({vehicle for _, vehicle in self.modes})
