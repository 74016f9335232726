"""Turns what a flight left into a finished run directory. `result.json` comes last."""

from __future__ import annotations

import json
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from attrs import asdict, evolve, frozen

from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.evidence import fingerprint, manifest
from flightdeck.engine.evidence.result import FILE_NAME, FlownProgram, FlownVehicle, Result
from flightdeck.engine.files import write_atomically, write_json
from flightdeck.engine.flight import environment
from flightdeck.engine.flight.endings import unwritable
from flightdeck.engine.flight.run_plan import RunPlan
from flightdeck.engine.flight.setup import Setup, key_of, setup_of
from flightdeck.engine.flight.stored_inputs import replay_command, reproduce_command
from flightdeck.engine.flight.thinning import thin_out
from flightdeck.engine.formatting import TRAINER_NOTE
from flightdeck.engine.judge.advisories import Advisory, advise
from flightdeck.engine.judge.fleet import Participant, said_of
from flightdeck.engine.judge.judgement import judge_flight
from flightdeck.engine.judge.record import Ending, FlightRecord, first_start
from flightdeck.engine.judge.verdict import Decision
from flightdeck.engine.logs.run import RunLogs, read_run_logs, read_telemetry, vehicle_folder
from flightdeck.engine.logs.topics import FILE_NAME as TOPICS
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import Category, Code, Tier, Verdict
from flightdeck.engine.params.report import (
    ParamEntry,
    changed_text,
    joined_account,
    summary,
    write_account,
)
from flightdeck.engine.reports.document import Document, html, markdown
from flightdeck.engine.reports.run_report import run_report
from flightdeck.engine.serialization import with_messages, write_record
from flightdeck.engine.spec.formats.paramfile import params_text
from flightdeck.engine.spec.scenario.model import hash_of, owned

LOG_SLACK = 2.0
"""Seconds. A disarmed vehicle logs slowly, so its last record may be this old."""
LEAST_TIMED = 1.0
"""Simulated seconds. A program that ran for less has done little but start."""


@frozen(kw_only=True)
class Flown:
    """What only the runner knows of one vehicle's flight."""

    plan: RunPlan
    record: FlightRecord
    link: str
    link_reason: str
    unrepeatable: str
    log_name: str
    further_logs: Sequence[str]
    """The names of those that followed it, as after a reboot."""
    logs: bool
    """False for an attached simulator whose logs we cannot reach."""
    logs_when_armed: bool
    """As autopilots do by default, and not from boot."""
    firmware: Mapping[str, fingerprint.Fact]
    params: Mapping[str, float]
    account: Sequence[ParamEntry]
    external: list[str]


class FlownFlight(NamedTuple):
    """What only the runner knows of a whole flight: its times, and each of its vehicles."""

    started: float
    began: float
    """On the monotonic clock."""
    vehicles: Sequence[Flown]
    unrepeatable: str
    by_hand: bool


def finish(plan: RunPlan, folder: Path, flight: FlownFlight) -> Result:
    vehicles, setup = flight.vehicles, setup_of(plan)
    participants = []
    for vehicle in vehicles:
        name, record = vehicle.plan.name, vehicle.record
        own = vehicle_folder(folder, name)
        if plan.keeps_evidence or _has_criteria(plan):
            logs = read_run_logs(own, record.home, record.vehicle, record.reboot_times)
        else:
            logs = RunLogs(read_telemetry(own, record.home, record.vehicle), None)
        participants.append(Participant(name, vehicle.plan.scenario, record, logs))
    if plan.keeps_evidence:
        artefacts, advisories, prints = _gather_evidence(folder, vehicles, participants, setup)
    else:
        artefacts, advisories, prints = [], [], {}
        for name, _, record, _ in participants:
            write_record(vehicle_folder(folder, name) / "flight.json", record)
    judgement = judge_flight(plan.scenario, plan.library.procedures, participants)
    main = next(
        (vehicle for vehicle in vehicles if vehicle.plan.firmware is plan.firmware), vehicles[0]
    )
    entries = joined_account({vehicle.plan.name: vehicle.account for vehicle in vehicles})
    external = list(dict.fromkeys(name for vehicle in vehicles for name in vehicle.external))
    programs = [found for vehicle in vehicles for found in _programs_of(vehicle)]
    digests = {
        participant.name: participant.logs.telemetry.digest() for participant in participants
    }
    digest = digests.get("", hash_of(list(digests.items())) if all(digests.values()) else None)
    reasons = (said_of(vehicle.plan.name, vehicle.unrepeatable) for vehicle in vehicles)
    unrepeatable = next(filter(None, reasons), flight.unrepeatable)
    result = Result(
        run_id=folder.name,
        path=str(folder),
        scenario=plan.scenario.id,
        scenario_hash=plan.scenario.hash,
        scenario_file=str(plan.scenario.path),
        intent=plan.scenario.intent,
        firmware=plan.connect or plan.firmware.name,
        firmware_version=main.record.version,
        autopilot=main.record.autopilot,
        vehicle=main.record.vehicle,
        model=plan.model.name,
        tier=plan.tier,
        seed=plan.seed,
        **judgement.conclusion(manifest.lacking(artefacts), entries),
        digest=digest,
        deterministic=bool(digest) and not unrepeatable,
        nondeterministic_reason=unrepeatable or (None if digest else msg("nothing flew")),
        link=main.link,
        link_reason=main.link_reason,
        note=TRAINER_NOTE if plan.tier == Tier.TRAINER else None,
        started=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(flight.started)),
        sim_seconds=max(vehicle.record.end for vehicle in vehicles),
        wall_seconds=round(time.monotonic() - flight.began, 3),
        advisories=advisories,
        setup=setup,
        key=key_of(plan),
        procedures=sorted({call.procedure for call in judgement.record.calls}),
        reproduce=(replay_command if external else reproduce_command)(plan, folder),
        external=external,
        programs=programs,
        cell=dict(plan.cell),
        param_notes=[
            said_of(vehicle.plan.name, line)
            for vehicle in vehicles
            for line in summary(vehicle.account)
        ],
        by_hand=flight.by_hand,
        ended_airborne=any(map(_ended_airborne, participants)),
        vehicles=[
            _listed(vehicle, digests[vehicle.plan.name])
            for vehicle in vehicles
            if vehicle.plan.name
        ],
    )
    if not plan.keeps_evidence:
        write_record(folder / FILE_NAME, result)  # by which a cluster brings it back
        return result
    if not plan.keeps_logs and result.passed and result.repeats:
        with passing_over(OSError):  # a full disk is reported below
            return _seal(folder, result, thin_out(folder, result, participants, artefacts))
    fleet = {participant.name: participant.logs for participant in participants}
    problems = write_reports(
        folder, lambda: run_report(result, fleet, artefacts, prints[main.plan.name], entries)
    )
    return _seal(folder, result, artefacts + manifest.surveyed(folder, manifest.REPORTS, problems))


def _has_criteria(plan: RunPlan) -> bool:
    return bool(plan.scenario.expect) or any(step.criteria for step in plan.scenario.steps)


def _gather_evidence(
    folder: Path, vehicles: Sequence[Flown], participants: Sequence[Participant], setup: Setup
) -> tuple[list[manifest.Artefact], list[Advisory], dict[str, dict[str, Any]]]:
    """Writes each vehicle's files. Returns all artefacts, the advisories and each vehicle's fingerprint."""
    inputs = manifest.surveyed(folder, manifest.inputs_of(folder), {})
    artefacts = inputs + manifest.surveyed(folder, [manifest.EVENTS], {})
    advisories, prints = [], {}
    for vehicle, (name, _, record, logs) in zip(vehicles, participants, strict=True):
        own = vehicle_folder(folder, name)
        patches, prints[name] = _fingerprint(vehicle, folder, inputs, setup)
        artefacts += [
            evolve(artefact, path=(own / artefact.path).relative_to(folder).as_posix())
            for artefact in _write_evidence(own, record, vehicle, logs, prints[name])
        ]
        found = (
            *(advise(logs.own) if logs.own else ()),
            *fingerprint.mismatches(prints[name]),
            *patches,
        )
        advisories += [evolve(advisory, text=said_of(name, advisory.text)) for advisory in found]
    return artefacts, advisories, prints


def _fingerprint(
    flown: Flown, folder: Path, inputs: Sequence[manifest.Artefact], setup: Setup
) -> tuple[list[Advisory], dict[str, Any]]:
    """With what was patched in a Gazebo model."""
    plan = flown.plan
    patches, gazebo = environment.noted(folder) if plan.model.airframe else ([], None)
    physics = plan.model.name if plan.model.airframe else plan.model.physics
    hashes = {artefact.path: artefact.sha256 for artefact in inputs}
    prints = fingerprint.fingerprint(
        plan.firmware, flown.firmware, flown.record.version, physics, hashes, gazebo
    )
    plugins = {plugin.name: plugin.content_hash for plugin in plan.plugins}
    return patches, prints | {"plugins": plugins, "setup": setup}


def _programs_of(flown: Flown) -> Iterator[FlownProgram]:
    for program in flown.record.programs:
        seconds, share = (program.ended_at or flown.record.end) - program.started_at, None
        if program.processor_seconds is not None and seconds >= LEAST_TIMED:
            share = round(program.processor_seconds / seconds, 4)
        step = owned(flown.plan.name, program.step)
        yield FlownProgram(step, program.clock, program.caveat, share)


def _ended_airborne(participant: Participant) -> bool:
    states = (participant.logs.telemetry.series(name) for name in ("armed", "airborne"))
    return all(state.at(participant.record.end) == 1 for state in states)


def _listed(flown: Flown, digest: str | None) -> FlownVehicle:
    plan, record = flown.plan, flown.record
    return FlownVehicle(
        plan.name,
        plan.system_id,
        plan.firmware.name,
        record.version,
        plan.model.name,
        record.vehicle,
        digest,
    )


def _write_evidence(
    folder: Path, record: FlightRecord, flown: Flown, logs: RunLogs, prints: Mapping[str, object]
) -> list[manifest.Artefact]:
    """Returns all that the flight should have left, each with what is wrong with it."""
    problems = log_problems(record, logs, flown.log_name, flown.logs_when_armed)
    try:
        write_record(folder / "flight.json", record)
        write_json(folder / fingerprint.FILE_NAME, with_messages(prints))
        _write_params(folder, flown)
    except OSError as error:
        stop = unwritable(error)
        record.ending = Ending(stop.cause, stop.code, stop.reason)
    owed = flown.logs and (not flown.logs_when_armed or bool(logs.telemetry.spans_of("armed")))
    expected = manifest.expected([flown.log_name, *flown.further_logs], owed)
    expected += [
        manifest.Artefact(program.output, program.step, "text") for program in record.programs
    ]
    if (folder / TOPICS).exists():
        expected.append(manifest.Artefact(TOPICS, msg("the link"), "ULog"))
    found = manifest.surveyed(folder, expected, problems)
    if "process" in record.stages:
        return found
    absent = msg("is absent, as nothing flew")
    return [
        artefact if artefact.sha256 else evolve(artefact, required=False, problem=absent)
        for artefact in found
    ]


def write_reports(folder: Path, report: Callable[[], Document]) -> dict[str, str]:
    """Returns, by file name, why one could not be written."""
    try:
        document = report()
        write_atomically(folder / "report.md", markdown(document))
        write_atomically(folder / "report.html", html(document))
    except Exception as error:  # noqa: BLE001 - a report is not worth the run's result
        return {
            artefact.path: msg("could not be written: {error}", error=f"{error!r}")
            for artefact in manifest.REPORTS
            if not (folder / artefact.path).exists()
        }
    return {}


def log_problems(
    record: FlightRecord, logs: RunLogs, log_name: str, logs_when_armed: bool
) -> dict[str, str]:
    """By file name: how a log falls short of the flight."""
    problems = {}
    if logs.telemetry.lost_bytes or logs.telemetry.span.end < record.end - 0.01:
        problems["telemetry.tlog"] = msg(
            "is truncated at {end:.1f} s of {record:.1f} s",
            end=logs.telemetry.span.end,
            record=record.end,
        )
    began, ended = record.end if (first := first_start(record.steps)) is None else first, record.end
    if logs_when_armed:
        armed = logs.telemetry.spans_of("armed")
        began, ended = armed[-1] if armed else (math.inf, 0.0)  # each arming starts a new log
    if logs.own is None:
        problems[log_name] = msg("is missing or unreadable")
    elif logs.own.span.end < ended - LOG_SLACK or logs.own.span.start > began + LOG_SLACK:
        start, end = logs.own.span
        problems[log_name] = msg(
            "is truncated: it covers {start:.1f} to {end:.1f} s of {record:.1f} s",
            start=start,
            end=end,
            record=record.end,
        )
    return problems


def _write_params(folder: Path, flown: Flown) -> None:
    if flown.params:
        write_atomically(folder / "params.parm", params_text(dict(sorted(flown.params.items()))))
        write_atomically(folder / "params_changed.parm", changed_text(flown.account))
        write_account(folder, flown.account)


def _seal(folder: Path, result: Result, artefacts: list[manifest.Artefact]) -> Result:
    try:
        text = json.dumps(with_messages(asdict(result)), indent=2, allow_nan=False) + "\n"
        manifest.write_manifest(folder, artefacts, text)
        write_atomically(folder / FILE_NAME, text)
    except OSError as error:
        verdict = Decision(
            Verdict.ERROR, Category.INFRASTRUCTURE, Code.DISK_FULL, unwritable(error).reason
        )
        result = evolve(result, **verdict._asdict())
        with passing_over(OSError):
            write_record(folder / FILE_NAME, evolve(result, steps=[], criteria=[], metrics={}))
    return result


def without_result(plan: RunPlan, folder: str, code: str, reason: str) -> Result:
    """Stands for a flight that could not be judged, for a reason that is not the aircraft's."""
    return Result(
        run_id=folder.rpartition("/")[2],
        path=folder,
        scenario=plan.scenario.id,
        scenario_file=str(plan.scenario.path),
        firmware=plan.firmware.name,
        model=plan.model.name,
        tier=plan.tier,
        seed=plan.seed,
        verdict=Verdict.ERROR,
        category=Category.INFRASTRUCTURE,
        code=code,
        reason=reason,
    )
