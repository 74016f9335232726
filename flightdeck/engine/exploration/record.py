"""`exploration.json`: what was asked, what has been found, and all that it takes to go on."""

from __future__ import annotations

from pathlib import Path

from attrs import Factory, asdict, define, frozen

from flightdeck.engine.exploration.judging.troubles import TROUBLES
from flightdeck.engine.exploration.trial import Trial
from flightdeck.engine.source.coverage import LineCoverage
from flightdeck.engine.spec.scenario.model import hash_of
from flightdeck.engine.studies.record import Budget, Study
from flightdeck.engine.studies.symptoms import Culprit, Symptom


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
    """The hashes of named firmware, as a name may come to mean another build."""

    params: dict[str, list[float | None]] = Factory(dict)
    """If the sides are two sets of parameters: each one's old and new value. None is the model's own."""
    files: list[str] = Factory(list)
    """The old and the new file, where those were named."""

    @property
    def hash(self) -> str:
        return hash_of(
            [
                asdict(
                    self,
                    filter=lambda field, value: (
                        bool(value) or field.name not in ("params", "files")
                    ),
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


@define
class SearchState:
    """How far the search on one vehicle's firmware has come."""

    trials: int = 0
    compared: int = 0
    incomparable: int = 0
    """Trials that the good build could not fly."""
    unconfirmed: int = 0
    """Suspects of the last round for which no flights were left."""
    exact: dict[str, bool] = Factory(dict)
    """By model: whether ordinary flights are the same on both builds, bit for bit."""
    strikes: dict[str, int] = Factory(dict)
    """How often in a row the firmware has refused each feature."""
    attempts: dict[str, int] = Factory(dict)
    """The trials that were aimed at each change."""
    outcomes: dict[str, dict[str, list[int]]] = Factory(dict)
    """Of those, by each feature and under "" in all: how many flew, and how many got there."""
    rules: dict[str, int] = Factory(dict)
    """The trials that tested each."""
    reached: dict[str, list[int]] = Factory(dict)
    seen: list[str] = Factory(list)
    corpus: list[Kept] = Factory(list)
    inherited: list[Trial] = Factory(list)
    """From earlier explorations or an earlier budget, and still to be flown."""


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
    def rank(self) -> tuple[bool, bool]:
        """What means most for the aircraft is lowest: a crash or a breakdown, then a clear difference."""
        return not (
            self.kind.endswith(("crash", "crashed", "ground_contact")) or self.kind in TROUBLES
        ), not self.clear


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
    unshown: list[str] = Factory(list)
    """Changed parameters whose effect no flight showed."""

    def folder(self, runs_dir: Path) -> Path:
        """Absolute, as the findings' scenarios are named by it."""
        return super().folder(runs_dir.absolute())
