"""Judges a stored run again, from its files alone."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from attrs import evolve

from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence import manifest
from flightdeck.engine.evidence.flight_json import (
    logs_of,
    read_flight,
    vehicle_folders,
    whole_account,
)
from flightdeck.engine.evidence.result import Result, read_result
from flightdeck.engine.evidence.trace import Trace, trace_run
from flightdeck.engine.flight.stored_inputs import read_stored
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.flight.wording import summary_of
from flightdeck.engine.judge.fleet import Participant
from flightdeck.engine.judge.judgement import judge_flight
from flightdeck.engine.judge.record import FlightRecord
from flightdeck.engine.messages import msg
from flightdeck.engine.spec.scenario.matrix import MODEL, cell_id
from flightdeck.engine.spec.scenario.model import Scenario, Step, hash_of
from flightdeck.engine.spec.scenario.reader import read_scenario, with_inputs
from flightdeck.engine.spec.scenario.values import check_values


def judge_again(folder: Path, scenario_path: Path | None = None) -> Result:
    """The run's result under its own scenario, or under one with other criteria. Writes nothing."""
    result = read_result(folder)
    stored, scenario, library = read_stored(folder)
    folders = vehicle_folders(folder)
    records = {name: read_flight(path) for name, path in folders.items()}
    if scenario_path:
        other = read_scenario(scenario_path, vocabulary())
        other = with_inputs(
            other,
            {name: v for name, v in stored.inputs.items() if name in other.inputs},
            vocabulary(),
        )
        other = evolve(
            other, id=cell_id(other.id, stored.cell), model=stored.cell.get(MODEL, other.model)
        )
        check_values(other, vocabulary())
        if other.unusable_terrain:
            raise other.unusable_terrain
        if list(other.members) != list(scenario.members):
            raise InputError(
                msg("has other vehicles than the run"), msg("Use `flightdeck run`."), other.path
            )
        for name, own in other.members.items():
            flown = scenario.members[name]
            _require_same_flight(flown, own, records[name])
            ids = {a.id: step.id for a, step in zip(flown.steps, own.steps, strict=True)}
            _rename_steps(records[name], ids)
        scenario = other
    participants = [
        Participant(name, own, records[name], logs_of(folders[name]))
        for name, own in scenario.members.items()
    ]
    judgement = judge_flight(scenario, library.procedures, participants)
    lacking = [
        msg("{path} {how}", path=artefact.path, how=how)
        for artefact, how in manifest.discrepancies(folder)
        if artefact.required
    ]
    return evolve(
        result,
        **judgement.conclusion(lacking, whole_account(folder) or ()),
        scenario=scenario.id,
        scenario_hash=scenario.hash,
        intent=scenario.intent,
    )


def trace_of(folder: Path) -> Trace:
    try:
        declared = [criterion.id for criterion in read_stored(folder)[1].criteria]
    except InputError:
        declared = []  # the trace names the input that is missing
    return trace_run(folder, declared)


def _require_same_flight(flown: Scenario, other: Scenario, record: FlightRecord) -> None:
    def flying(scenario: Scenario, step: Step) -> str:
        inputs = {
            name: scenario.inputs[name]
            for expression in step.expressions()
            for name in expression.inputs
        }
        return hash_of([evolve(step, id="", expect=(), recovery=()), inputs])

    remedy = msg(
        "Only criteria can change without flying again. Use `flightdeck run` for this file."
    )
    for was, step in zip(flown.steps, other.steps, strict=False):
        if flying(flown, was) != flying(other, step):
            raise InputError(
                msg(
                    "the run flew '{was}' here",
                    was=summary_of(was, vocabulary().steps[was.kind], flown.inputs),
                ),
                remedy,
                step.where,
            )
    if len(flown.steps) != len(other.steps):
        raise InputError(
            msg(
                "has {count} steps, and the run flew {count2}",
                count=len(other.steps),
                count2=len(flown.steps),
            ),
            remedy,
            other.path,
        )
    for key in ("params", "preconditions", "launch_point", "lua", "simulator", "rates", "terrain"):
        if hash_of(getattr(flown, key)) != hash_of(getattr(other, key)):
            raise InputError(
                msg("differs from the run in its {key}", key=key.replace("_", " ")),
                remedy,
                other.path,
            )
    if why := other.requires.unmet(record.autopilot, [record.vehicle], record.capabilities):
        raise InputError(why, remedy, other.path)
    if other.model not in ("", flown.model):
        raise InputError(msg("needs the model {model}", model=other.model), remedy, other.path)


def _rename_steps(record: FlightRecord, names: Mapping[str, str]) -> None:
    def renamed(id_: str) -> str:
        head, slash, rest = id_.partition("/")
        return names.get(head, head) + slash + rest

    for step in record.steps:
        step.id = renamed(step.id)
    for call in record.calls:
        call.step = renamed(call.step)
    for fault in record.faults:
        fault.step = renamed(fault.step)
