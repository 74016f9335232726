"""`result.json`: the answer of a run."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from attrs import Factory, asdict, evolve, frozen

from flightdeck.engine.errors import InputError
from flightdeck.engine.files import read_json
from flightdeck.engine.judge import record
from flightdeck.engine.judge.advisories import Advisory
from flightdeck.engine.judge.criteria import Finding
from flightdeck.engine.judge.metric import Measurement
from flightdeck.engine.judge.record import FaultRecord, Precondition, StepRecord
from flightdeck.engine.judge.verdict import CANCELLED, EXIT_CODES

if TYPE_CHECKING:
    from cattrs import Converter

SCHEMA = 1
FILE_NAME = "result.json"
TRAINER_NOTE = "Flown on the built-in trainer, which proves nothing about firmware."
T = TypeVar("T")


@frozen(kw_only=True)
class Result:
    schema: int = SCHEMA
    run_id: str
    path: str
    scenario: str
    scenario_hash: str = ""
    intent: str = ""
    firmware: str
    firmware_version: str = ""
    autopilot: str = ""
    vehicle: str = ""
    model: str
    tier: str
    seed: int
    verdict: str
    category: str | None
    code: str | None
    reason: str
    digest: str | None = None
    deterministic: bool = False
    nondeterministic_reason: str | None = None
    link: str = ""
    note: str | None = None
    started: str = ""
    sim_seconds: float = 0.0
    wall_seconds: float = 0.0
    preconditions: list[Precondition] = Factory(list)
    steps: list[StepRecord] = Factory(list)
    criteria: list[Finding] = Factory(list)
    faults: list[FaultRecord] = Factory(list)
    metrics: dict[str, Measurement] = Factory(dict)
    advisories: list[Advisory] = Factory(list)
    reproduce: str = ""
    setup: dict[str, str | None] = Factory(dict)
    key: str = ""
    """The same for every run of one plan."""
    procedures: list[str] = Factory(list)

    @property
    def passed(self) -> bool:
        return self.verdict == "pass"

    @property
    def exit_code(self) -> int:
        return 130 if self.code == CANCELLED else EXIT_CODES[self.verdict]

    def to_dict(self) -> dict[str, Any]:
        return dict(json.loads(json.dumps(asdict(self))))


def read_result(folder: Path) -> Result:
    """The result, with `path` set to where the run is now."""
    path = folder / FILE_NAME
    if folder.is_dir() and not path.exists():
        raise InputError(
            "is an interrupted run: it has no result.json", "Fly it again, or remove it.", folder
        )
    result = read_record(path, Result, SCHEMA)
    if result.verdict not in EXIT_CODES:
        raise InputError(
            f"has the unknown verdict '{result.verdict}'", "Restore it from a copy.", path
        )
    return evolve(result, path=str(folder.absolute()))


def read_flight(folder: Path) -> record.FlightRecord:
    return read_record(folder / "flight.json", record.FlightRecord, record.SCHEMA)


def read_record(path: Path, kind: type[T], schema: int) -> T:
    from cattrs import BaseValidationError

    try:
        return _converter().structure(read_json(path, schema), kind)
    except BaseValidationError:
        raise InputError("is damaged", "Restore it from a copy, or remove it.", path) from None


@cache
def _converter() -> Converter:
    from cattrs.preconf.json import make_converter

    return make_converter()
