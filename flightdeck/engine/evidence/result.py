"""`result.json`: the answer of a run."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from attrs import Factory, asdict, evolve, frozen

from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence.runs import is_flying
from flightdeck.engine.formatting import THE_TRAINER
from flightdeck.engine.judge.account.entry import AccountEntry
from flightdeck.engine.judge.advisories import Advisory
from flightdeck.engine.judge.checks import Check
from flightdeck.engine.judge.criteria import Finding
from flightdeck.engine.judge.metric import Measurement
from flightdeck.engine.judge.record import FaultRecord, Precondition, StepRecord
from flightdeck.engine.judge.story import Moment
from flightdeck.engine.judge.verdict import CANCELLED_EXIT_CODE, EXIT_CODES
from flightdeck.engine.messages import msg, own_word
from flightdeck.engine.outcomes import Category, Code, ProgramClock, StepStatus, Tier, Verdict
from flightdeck.engine.serialization import read_record
from flightdeck.engine.spec.scenario.model import in_procedure
from flightdeck.engine.upgrades import IDENTITY

SCHEMA = 1
FILE_NAME = "result.json"


@frozen
class FlownVehicle:
    """One of a scenario's `vehicles`, as it flew."""

    name: str
    system_id: int
    firmware: str
    firmware_version: str
    model: str
    vehicle: str
    digest: str | None


@frozen
class FlownProgram:
    """A user's program, as it ran."""

    step: str
    clock: ProgramClock
    caveat: str
    """Why a new flight with it will differ. Empty if it will not."""
    processor_share: float | None
    """Its real processor seconds for each simulated second. None in a replay."""

    @property
    def repeats(self) -> bool:
        return self.clock is ProgramClock.VEHICLE and not self.caveat

    def describe(self) -> str:
        text = msg("{step} ran on the vehicle's clock", step=self.step)
        if self.caveat:
            text = msg("{step} ran at real time, as {why}", step=self.step, why=self.caveat)
        elif self.clock is ProgramClock.WALL:
            text = msg("{step} ran on wall time", step=self.step)
        if self.processor_share is None:
            return text
        share = self.processor_share
        text = msg(
            "{text}; it computed for {share:.2g} s in each simulated second",
            text=text,
            share=share,
        )
        if share > 1 and self.clock is ProgramClock.VEHICLE:
            return msg(
                "{text}: one core of this machine could not keep up in a real flight", text=text
            )
        return text


@frozen(kw_only=True)
class Result:
    """A run's verdict, with the criteria, metrics and steps behind it."""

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
    tier: Tier
    seed: int
    verdict: Verdict
    category: Category | None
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
    identity: int = IDENTITY
    """The version of the rules by which `setup` and `key` were made."""
    on_truth: bool = True
    """Whether all its metrics were measured on the simulator's truth."""
    procedures: list[str] = Factory(list)
    checks: list[Check] = Factory(list)
    waived: list[str] = Factory(list)
    """The preconditions and standing checks that its scenario switched off, needed or not."""
    story: list[Moment] = Factory(list)
    """What led to a verdict other than a pass."""
    scenario_file: str = ""
    param_notes: list[str] = Factory(list)
    """Which parameters were translated, replaced or left out."""
    link_reason: str = ""
    """Why ArduPilot flew on this link."""

    external: list[str] = Factory(list)
    """The programs and ground stations that took part."""
    programs: list[FlownProgram] = Factory(list)
    cell: dict[str, str] = Factory(dict)
    """Its place in the scenario's `matrix`."""
    by_hand: bool = False
    """Whether it was flown from the cockpit's keyboard."""
    ended_airborne: bool = False
    vehicles: list[FlownVehicle] = Factory(list)
    """If there were several. `firmware` and `model` are then those of the first that flew the firmware asked for."""
    account: list[AccountEntry] = Factory(list)
    """All that happened, each thing with what explains it."""
    uncovered: list[str] = Factory(list)
    """What the flight was meant to include and did not, so that the verdict does not cover it."""

    @property
    def repeats(self) -> bool:
        """Whether flying its plan anew gives the same digest."""
        exact = (program.step for program in self.programs if program.repeats)
        return self.deterministic and set(self.external) <= set(exact)

    @property
    def link_told(self) -> str:
        """Its link and the reason for it, in words."""
        return link_words(self.link, self.link_reason)

    @property
    def passed(self) -> bool:
        return self.verdict == Verdict.PASS

    @property
    def lacked_a_fault(self) -> bool:
        """Whether it was skipped as a fault could not be injected, which leaves that fault untested."""
        in_a_fault = any(
            step.kind == "fault" and step.status == StepStatus.FAILED for step in self.steps
        )
        return self.verdict == Verdict.SKIPPED and (self.code == Code.NO_MECHANISM or in_a_fault)

    @property
    def has_criteria(self) -> bool:
        return any(finding.applies and not in_procedure(finding.id) for finding in self.criteria)

    @property
    def exit_code(self) -> int:
        return CANCELLED_EXIT_CODE if self.code == Code.CANCELLED else EXIT_CODES[self.verdict]

    def to_dict(self) -> dict[str, Any]:
        return dict(json.loads(json.dumps(asdict(self))))


def link_words(link: str, reason: str = "") -> str:
    name = {"lockstep": msg("the gate"), "tcp": "TCP", "udp": "UDP"}.get(link, link)
    return msg("{name}, as {reason}", name=own_word(name), reason=reason) if reason else name


def link_change(baseline: str, run: Result) -> str:
    """Why a repeatable run may have another digest than a baseline on that link, if it is for that."""
    if run.link == baseline or not (run.deterministic and run.link_reason):
        return ""
    return msg(
        "the baseline flew on {baseline} and this on {link}; threads run in another "
        "order there, so digests can differ and metrics are compared",
        baseline=link_words(baseline),
        link=link_words(run.link),
    )


def read_result(folder: Path) -> Result:
    """The result, with `path` set to where the run is now."""
    path = folder / FILE_NAME
    if folder.is_dir() and not path.exists():
        if is_flying(folder):
            raise InputError(msg("is still flying"), msg("Wait for it to end."), folder)
        raise InputError(
            msg("is an interrupted run: it has no result.json"),
            msg("Fly it again, or remove it."),
            folder,
        )
    result = read_record(path, Result, SCHEMA)
    return evolve(result, path=str(folder.absolute()))


def unread_state(folder: Path) -> str:
    """What stands for the verdict of a run whose result cannot be read."""
    if is_flying(folder):
        return "flying"
    return "damaged" if (folder / FILE_NAME).exists() else "interrupted"


def flown_on(result: Result) -> str:
    return THE_TRAINER if result.note else result.firmware_version or result.firmware


def own_metrics(result: Result) -> dict[str, Measurement]:
    """Without those of the steps inside procedures."""
    return {
        name: measurement for name, measurement in result.metrics.items() if not in_procedure(name)
    }
