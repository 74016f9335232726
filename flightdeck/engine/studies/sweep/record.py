"""What a sweep keeps: its record, a line for each branch, and each branch's scenario."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from attrs import Factory, asdict, define, frozen

from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.errors import InputError
from flightdeck.engine.geo import Fence
from flightdeck.engine.outcomes import Verdict
from flightdeck.engine.serialization import as_record, with_messages
from flightdeck.engine.spec.scenario.model import TAKE_OVER
from flightdeck.engine.spec.scenario.writer import WrittenStep, number_or_text
from flightdeck.engine.studies.record import SCHEMA, Study

BRANCHES, SCENARIOS = "branches.jsonl", "branches"
FENCE = "fence"
EVERY = 1.5
"""Seconds between two moments, so that what shows for two seconds is met."""
CALM_SECONDS = 20


@frozen
class Strike:
    """One thing that goes wrong, and when."""

    fault: str
    """Its name and any arguments, as in `motor_failure motor=3`. Or `take_over`."""
    at: float

    @property
    def step(self) -> WrittenStep:
        name, *given = self.fault.split()
        if name == TAKE_OVER and not given:
            return {TAKE_OVER: self.at}
        arguments = {
            key: number_or_text(text) for key, _, text in (word.partition("=") for word in given)
        }
        return {"fault": name, **arguments, "clock": self.at}


Strikes = tuple[Strike, ...]


class Twig(NamedTuple):
    """A branch that is to be flown."""

    strikes: Strikes
    may_end_calm: bool

    @property
    def keys(self) -> dict[str, object]:
        """The `branch` of its scenario."""
        calm = {"calm": CALM_SECONDS} if self.may_end_calm else {}
        return {"steps": [strike.step for strike in self.strikes], **calm}


@frozen
class Margin:
    """How near a branch came to one limit, after its first fault. Negative beyond it."""

    of: str
    """A criterion's id, or `fence`."""
    value: float
    unit: str = ""
    held: bool = True
    text: str = ""
    """The criterion's. Only the flight without a fault keeps this, and its `requirements`."""
    requirements: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.of} {rounded(self.value)} {self.unit}".strip()


def rounded(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"


@frozen(kw_only=True)
class FlownBranch:
    """All that is kept of a branch beside its scenario."""

    schema: int = SCHEMA
    strikes: Strikes
    may_end_calm: bool
    verdict: Verdict
    reason: str
    cause: str = ""
    """Of a failure: the standing check, the criterion or the code."""
    detail: str = ""
    digest: str | None = None
    ended_calm: bool = False
    was_disturbed: bool = False
    """Whether a failsafe or the pilot changed its mode, or its estimate went wrong."""
    had_failsafe: bool = False
    was_aloft: bool = True
    failed_at: float | None = None
    end: float = 0.0
    margins: tuple[Margin, ...] = ()
    response: tuple[str, ...] = ()
    """The modes to which it changed without a step's asking."""
    responded_at: float | None = None
    track: tuple[tuple[int, int], ...] = ()
    """In whole metres north and east, from its last fault on."""

    @property
    def twig(self) -> Twig:
        return Twig(self.strikes, self.may_end_calm)

    @property
    def fault(self) -> str:
        return " + ".join(strike.fault for strike in self.strikes)

    @property
    def at(self) -> float:
        return self.strikes[0].at

    @property
    def outside(self) -> float:
        """The most metres outside its fence."""
        return max((-margin.value for margin in self.margins if margin.of == FENCE), default=0.0)


@frozen
class Phase:
    """What the vehicle does from a moment on, without a fault."""

    at: float
    label: str
    words: str
    """They follow a time in a sentence."""


@frozen(kw_only=True)
class SweepFinding:
    """The failures of one fault that have one cause."""

    fault: str
    cause: str
    spans: list[tuple[float, float]]
    """In each, every branch that proved its fault failed so."""
    branches: int
    summary: str
    scenario: str = ""
    """The file of its worst branch."""
    run: str = ""
    """That scenario, flown alone."""
    differs: bool = False
    """Whether that run is not the flight that the branch was."""


@define(kw_only=True)
class Sweep(Study):
    """The record of a sweep. Its branches are in a file of their own, which only grows."""

    FOLDER = "sweeps"
    FILE_NAME = "{id}/sweep.json"

    scenario: str
    scenario_file: str
    firmware: str
    model: str
    seed: int
    every: float
    faults: list[str] = Factory(list)
    pairs: bool = False
    to_the_end: bool = False
    for_the_gate: bool = False
    is_trainer: bool = False
    unjudged: list[str] = Factory(list)
    """The ids of the criteria that do not hold for a branch."""
    run: str = ""
    """The flight without a fault."""
    obstacle: str = ""
    """Why nothing could be swept."""
    span: tuple[float, float] = (0.0, 0.0)
    phases: list[Phase] = Factory(list)
    fences: list[tuple[list[tuple[float, float]], float, bool]] = Factory(list)
    track: tuple[tuple[int, int], ...] = ()
    margins: tuple[Margin, ...] = ()
    """Those of the flight without a fault."""
    lacking: list[str] = Factory(list)
    """The faults that this firmware and vehicle cannot have."""
    left: int = 0
    """Branches that were still to fly when the budget ended."""
    findings: list[SweepFinding] = Factory(list)

    @property
    def shapes(self) -> list[Fence]:
        return [Fence(*fence) for fence in self.fences]

    def scenario_path(self, runs_dir: Path, strikes: Sequence[Strike]) -> Path:
        told = "-".join(f"{strike.fault}@{strike.at:g}" for strike in strikes)
        plain = "".join(letter if letter.isalnum() or letter in "@=.-" else "_" for letter in told)
        return self.folder(runs_dir) / SCENARIOS / f"{Path(self.scenario_file).stem}-{plain}.yaml"

    def branches(self, runs_dir: Path) -> list[FlownBranch]:
        """Of the faults that were last asked for. Of one that was flown twice, the later."""
        flown = {branch.strikes: branch for branch in self.stored_branches(runs_dir)}
        return [
            branch
            for strikes, branch in flown.items()
            if all(strike.fault in self.faults for strike in strikes)
            and (self.pairs or not strikes[1:])
        ]

    def stored_branches(self, runs_dir: Path) -> Iterator[FlownBranch]:
        if (path := self.folder(runs_dir) / BRANCHES).is_file():
            with path.open("rb") as lines:
                for line in lines:
                    with passing_over(ValueError, InputError):  # a kill may have torn it
                        yield branch_of(line)


def line_of(branch: FlownBranch) -> bytes:
    return json.dumps(with_messages(asdict(branch)), separators=(",", ":")).encode() + b"\n"


def branch_of(line: bytes) -> FlownBranch:
    return as_record(json.loads(line), FlownBranch, BRANCHES)
