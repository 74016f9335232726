"""`exploration.json`: what was asked, what has been found, and all that it takes to go on."""

from __future__ import annotations

from enum import StrEnum, auto
from pathlib import Path

from attrs import Factory, asdict, define, frozen

from flightdeck.engine.exploration.judging.troubles import Gravity, gravity_of
from flightdeck.engine.exploration.trial import Trial
from flightdeck.engine.firmware.git import Commit
from flightdeck.engine.source.coverage import LineCoverage
from flightdeck.engine.spec.scenario.model import hash_of
from flightdeck.engine.studies.record import Budget, Study
from flightdeck.engine.studies.symptoms import Culprit, Symptom

_ALWAYS_IN_THE_ID = (
    "repo", "good", "bad", "vehicle", "model", "seed", "bad_only", "build_command", "binaries",
)  # fmt: skip


@frozen
class Subject:
    """What is explored: two commits of a repository, or one or two builds."""

    repo: str = ""
    good: str = ""
    bad: str = ""
    """Commits, or without a repository the names of firmware. No `good` means one build."""
    vehicle: str | None = None
    model: str = ""
    seed: int = 0
    bad_only: bool = False
    build_command: str = ""
    binaries: list[str] = Factory(list)
    """The hashes of named firmware, scripts and programs, as a name may come to mean another file."""

    params: dict[str, list[float | None]] = Factory(dict)
    """If the sides are two sets of parameters: each one's old and new value. None is the model's own."""
    files: list[str] = Factory(list)
    """The old and the new file, where those were named."""

    good_lua: list[str] = Factory(list)
    bad_lua: list[str] = Factory(list)
    good_program: list[str] = Factory(list)
    bad_program: list[str] = Factory(list)
    """If the sides are scripts or programs: the paths of the former, and the command of the latter."""

    @property
    def hash(self) -> str:
        return hash_of(
            [
                asdict(
                    self,
                    filter=lambda field, value: bool(value) or field.name in _ALWAYS_IN_THE_ID,
                )
            ]
        )

    @property
    def compares(self) -> bool:
        return bool(self.good) and not self.bad_only


@frozen
class Kept:
    """A trial that is worth varying."""

    trial: Trial
    nearness: dict[str, float] = Factory(dict)
    """To each changed function that it came near."""
    passed: dict[str, float] = Factory(dict)
    """The places on the way to the change that it was aimed at, each with its weight."""
    stopped_by: list[str] = Factory(list)
    """The conditions on that way that it did not pass, the nearest first."""


@define
class Approach:
    """How near one vehicle's flights have come to one change."""

    aimed: int = 0
    in_order: int = 0
    """How many of its combinations have been tried in order."""
    is_built: bool = True
    entered: int = 0
    ran: int = 0
    parted: int = 0
    """Flights that entered its function, that ran a changed line, and in which the builds took different branches."""
    nearest: float = 0.0
    stopped_by: str = ""
    """The condition that the nearest flight did not pass."""
    branches: list[str] = Factory(list)
    """The lines and branches of its function that have run, on either side."""


class Nearness(StrEnum):
    """How near any flight came to a change that has no finding, from the farthest to the nearest."""

    NOT_BUILT = auto()
    NOT_COUNTED = auto()
    NOT_ENTERED = auto()
    ENTERED = auto()
    RAN = auto()
    PARTED = auto()


@frozen
class Unshown:
    """A change that has no finding."""

    name: str
    file: str
    nearness: Nearness
    aimed: int
    flights: int
    """That came so near."""
    stopped_by: str


@frozen
class Shift:
    """A commit that changes ordinary flights, or the few of which one does."""

    commits: list[Commit]
    cut: list[str]
    """The ends of its piece."""
    model: str
    decides: bool = False
    """Whether it does more than change the arithmetic, so that even a slight difference is a finding."""


@define
class SearchState:
    """How far the search on one vehicle's firmware has come."""

    trials: int = 0
    grounded: int = 0
    """Trials that said nothing of the flying, as they were refused or could not start."""
    compared: int = 0
    incomparable: int = 0
    """Trials that the good build could not fly."""
    unconfirmed: int = 0
    """Suspects that wait to be flown again, which are the first of the `inherited`."""
    exact: dict[str, bool] = Factory(dict)
    """By model and piece: whether ordinary flights are the same on both builds, bit for bit."""
    strikes: dict[str, int] = Factory(dict)
    """How often in a row the firmware has refused each feature."""
    approaches: dict[str, Approach] = Factory(dict)
    """By the change's key."""
    outcomes: dict[str, dict[str, list[int]]] = Factory(dict)
    """Of the trials that were aimed at each change, by each feature and under "" in all.

    How many flew, and how many got there.
    """
    rules: dict[str, int] = Factory(dict)
    """The trials that tested each."""
    reached: dict[str, list[int]] = Factory(dict)
    seen: list[str] = Factory(list)
    corpus: list[Kept] = Factory(list)
    inherited: list[Trial] = Factory(list)
    """From earlier explorations or an earlier budget, and still to be flown."""

    @property
    def is_blind(self) -> bool:
        """Whether one side could fly none of the trials."""
        return bool(self.incomparable and not self.compared) or self.trials == self.grounded > 0

    def approach(self, change: str) -> Approach:
        return self.approaches.setdefault(change, Approach())


@define(kw_only=True)
class Discovery:
    """A difference between two builds, or something that went wrong in one."""

    scenario: str
    """The path of its file."""
    vehicle: str
    kind: str
    summary: str
    trial: Trial
    found_at: int
    """The flights that had been flown by then."""
    compared: bool
    clear: bool = True
    """False if the flights differ, but by less than anyone would notice."""
    exact: bool = False
    """Whether ordinary flights are the same on both sides, so that any difference counts."""
    cut: list[str] = Factory(list)
    """The ends of its commit's piece of the range."""
    only_at_its_commit: bool = False
    """True if the scenario tells that commit from its parent, but not the ends of the range."""
    shrunk: bool = False
    criterion: str = ""
    """What makes the scenario pass on the good build and fail on the bad, if anything does."""
    functions: list[str] = Factory(list)
    """The changed ones that it runs."""
    firmware_words: str = ""
    """What the firmware said as it died."""
    duplicates: int = 0
    runs: list[str] = Factory(list)
    """Of its scenario: on the good build if there is one, and on the bad."""
    parameter: str = ""
    """The changed one whose effect it shows."""
    symptom: Symptom | None = None
    culprit: str | None = None
    bisection: Culprit | None = None

    @property
    def rank(self) -> tuple[bool, Gravity]:
        """What means most for the aircraft is lowest."""
        return not self.clear, gravity_of(self.kind)

    @property
    def ends(self) -> tuple[str, str] | None:
        """Its commit's parent, and that commit."""
        culprit = self.bisection
        return (culprit.parent, culprit.candidates[-1].id) if culprit else None

    @property
    def is_grave(self) -> bool:
        return gravity_of(self.kind) == Gravity.WRECK


@define(kw_only=True)
class Exploration(Study):
    """The whole record, which is saved after each round of trials."""

    FOLDER = "explorations"
    FILE_NAME = "{id}/exploration.json"

    subject: Subject
    budget: Budget
    findings: list[Discovery] = Factory(list)
    coverage: list[LineCoverage] = Factory(list)
    progress: dict[str, SearchState] = Factory(dict)
    cuts: list[str] = Factory(list)
    """The commits at which the range is split."""
    taken_back: list[list[str]] = Factory(list)
    """The ends of pieces whose effect is gone again at the end of the range."""
    shifts: list[Shift] = Factory(list)
    changes: list[Unshown] = Factory(list)
    unshown: list[str] = Factory(list)
    """Changed parameters whose effect no flight showed."""

    def folder(self, runs_dir: Path) -> Path:
        """Absolute, as the findings' scenarios are named by it."""
        return super().folder(runs_dir.absolute())
