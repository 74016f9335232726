"""`investigation.json`: what was asked, and what has been found so far."""

from __future__ import annotations

from pathlib import Path

from attrs import Factory, asdict, define, frozen

from flightdeck.engine.errors import InputError, nearest
from flightdeck.engine.firmware.building import Build
from flightdeck.engine.firmware.git import Commit
from flightdeck.engine.investigation.findings import (
    Explanation,
    Explored,
    Fix,
    Impact,
    LineCoverage,
)
from flightdeck.engine.serialization import read_record, write_record
from flightdeck.engine.spec.formats.paramfile import ParamFile
from flightdeck.engine.spec.scenario.model import hash_of

SCHEMA = 1
FOLDER, EXPLORATIONS = "investigations", "explorations"
FILE_NAME = "investigation.json"
SEEDS = 6
USUAL_FLIGHTS = 300
EXIT_CODES = {
    "clean": 0,
    "no_difference": 0,
    "regression": 1,
    "changed": 1,
    "inconclusive": 3,
    "unfinished": 3,
}


@frozen
class Budget:
    """When an exploration stops. It is no part of its id, so a larger one goes on from a smaller."""

    flights: int | None = USUAL_FLIGHTS
    minutes: float | None = None
    first: bool = False
    """Whether one finding is enough."""


@frozen
class Request:
    """What the user asked to have investigated."""

    repo: str
    good: str
    bad: str
    scenarios: list[str] = Factory(list)
    vehicle: str | None = None
    model: str = ""
    inputs: dict[str, str] = Factory(dict)
    params: dict[str, float] = Factory(dict)
    seeds: int = SEEDS
    exact: bool = False
    tolerances: dict[str, str] = Factory(dict)
    floors: dict[str, dict[str, float]] = Factory(dict)
    """By scenario and metric, as `calibrate` measured them."""
    suite: str = "scenarios"
    targeted: bool = False
    coverage: bool = False
    build_command: str = ""
    param_files: list[ParamFile] = Factory(list)
    skip_unknown_params: bool = False
    explore: Budget | None = None

    @property
    def hash(self) -> str:
        """A key that older requests lack counts only when it is used, so that those still resume."""
        later = ("param_files", "skip_unknown_params", "explore")
        return hash_of([{key: v for key, v in asdict(self).items() if v or key not in later}])


@frozen
class Symptom:
    """One way in which a case differs between the good and the bad commit."""

    case: str
    kind: str
    """`fail`, `drift`, or `digest` for any change at all."""
    name: str
    """The metric, or what fails: a criterion's id or a code."""
    triage: str
    seed: int | None = None
    """The one that shows it, where flights repeat."""
    detail: str = ""
    unit: str = ""
    good: list[float] = Factory(list)
    bad: list[float] = Factory(list)
    threshold: float = 0.0
    p: float | None = None

    @property
    def counts(self) -> bool:
        """Whether the range is to blame for it."""
        return self.triage in ("consistent", "intermittent")

    @property
    def shift(self) -> float:
        return sum(self.bad) / len(self.bad) - sum(self.good) / len(self.good)

    @property
    def label(self) -> str:
        return f"{self.case}: {self.name}"


@frozen
class CaseVerdict:
    """How one case compares between the good and the bad commit."""

    case: str
    outcome: str
    """`identical`, `pass`, `drift` or `fail`; `changed` under --exact; `unjudged` or `skipped`."""
    reason: str
    symptoms: list[Symptom] = Factory(list)
    runs: list[str] = Factory(list)


@frozen
class Probe:
    """One commit that a bisection tried, and the side that it fell on."""

    symptom: str
    commit: Commit
    side: str
    """`good`, `bad`, `unbuildable` or `unclear`."""
    why: str
    left: int
    """The commits that could still be the culprit."""


@frozen
class Blame:
    """A symptom, as measured between a culprit and its parent."""

    symptom: Symptom
    verified: bool
    why: str
    before: float | None = None
    after: float | None = None
    runs: list[str] = Factory(list)
    """Of the parent, and of the culprit."""


@define
class Culprit:
    """The commit that brought symptoms, or the few that may have."""

    commit: str | None
    """None if it is only known to be one of the `candidates`."""
    candidates: list[Commit]
    parent: str
    """The last commit known to be good."""
    merges: list[Commit]
    """Those that brought it in, outermost first."""
    files: list[str]
    diff: str
    blames: list[Blame] = Factory(list)

    @property
    def verified(self) -> bool:
        return any(each.verified for each in self.blames)


@define
class Investigation:
    """The whole record, which is saved after each thing that is done."""

    schema: int
    id: str
    request: Request
    good: Commit
    bad: Commit
    commits: int
    outcome: str = "unfinished"
    doing: str = ""
    verdicts: list[CaseVerdict] = Factory(list)
    trail: list[Probe] = Factory(list)
    culprits: list[Culprit] = Factory(list)
    built: list[Build] = Factory(list)
    runs: dict[str, str] = Factory(dict)
    """Each run's scenario, by the run's id."""
    impacts: list[Impact] = Factory(list)
    coverage: list[LineCoverage] = Factory(list)
    fixes: list[Fix] = Factory(list)
    explanation: Explanation | None = None
    explored: Explored | None = None

    @property
    def symptoms(self) -> list[Symptom]:
        return [each for verdict in self.verdicts for each in verdict.symptoms]

    @property
    def exit_code(self) -> int:
        return EXIT_CODES.get(self.outcome, 3)

    def folder(self, runs_dir: Path) -> Path:
        return runs_dir / FOLDER / self.id

    def save(self, runs_dir: Path) -> None:
        self.folder(runs_dir).mkdir(parents=True, exist_ok=True)
        write_record(self.folder(runs_dir) / FILE_NAME, self)


def investigation_files(runs_dir: Path) -> list[Path]:
    """Newest first."""
    return sorted((runs_dir / FOLDER).glob(f"*/{FILE_NAME}"), key=lambda p: -p.stat().st_mtime)


def read_investigation(path: Path) -> Investigation:
    return read_record(path, Investigation, SCHEMA)


def find_investigation(word: str, runs_dir: Path) -> tuple[Investigation, Path]:
    """By its folder, its id or a part of that, or `latest`. With the runs folder that holds it."""
    files = investigation_files(runs_dir)
    matching = files[:1] if word == "latest" else [p for p in files if word in p.parent.name]
    matching = [own] if (own := Path(word) / FILE_NAME).is_file() else matching
    if len(matching) != 1:
        names = [each.parent.name for each in matching or files]
        problem = f"'{word}' matches {len(matching) or 'no'} investigations in {runs_dir}"
        raise InputError(problem, nearest(word, names) if names else "Check --runs-dir.")
    return read_investigation(matching[0]), matching[0].absolute().parents[2]
