"""Show one run: its steps, criteria, faults, metrics and advisories."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from attrs import asdict

from flightdeck.cli.common.options import add_run, run_of
from flightdeck.cli.common.output import note, say, say_json, table
from flightdeck.cli.common.results import say_criteria, say_footer, say_headline, say_note
from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence.flight_json import whole_account
from flightdeck.engine.evidence.manifest import discrepancies, read_manifest
from flightdeck.engine.evidence.result import Result, own_metrics, read_result
from flightdeck.engine.execution.restoring import with_logs
from flightdeck.engine.judge.fleet import account_row
from flightdeck.engine.judge.record import FaultRecord, StepRecord
from flightdeck.engine.language import looked_up, term
from flightdeck.engine.messages import msg
from flightdeck.engine.params.report import COLUMNS


def add_arguments(parser: ArgumentParser) -> None:
    add_run(parser)
    parser.add_argument(
        "--params", action="store_true", help=msg("List what became of each parameter.")
    )

    parser.add_argument(
        "--logs",
        action="store_true",
        help=msg("List its logs. A run of a campaign that kept none is flown again for them."),
    )
    parser.add_argument(
        "--firmware", metavar="NAME|PATH", help=msg("Default: the one that the run names.")
    )


def run(arguments: Namespace) -> int:
    result = read_result(folder := run_of(arguments))
    for artefact, how in discrepancies(folder):
        note(msg("warning: {path} {how}", path=artefact.path, how=how))
    if arguments.logs:
        _say_logs(folder, arguments)
    elif arguments.params:
        _say_params(folder, arguments.json)
    elif arguments.json:
        say_json(result.to_dict())
    else:
        _say_all(result)
    return 0


def _say_logs(folder: Path, arguments: Namespace) -> None:
    artefacts = read_manifest(with_logs(folder, firmware=arguments.firmware)).artefacts
    logs = [str(folder / artefact.path) for artefact in artefacts if artefact.is_a_log]
    if arguments.json:
        say_json(logs)
    else:
        for log in logs:
            say(log)


def _say_params(folder: Path, as_json: bool) -> None:
    if (account := whole_account(folder)) is None:
        raise InputError(
            msg("does not record where its parameters came from"), msg("Fly it again."), folder
        )
    if as_json:
        say_json([asdict(entry) for entry in account])
    else:
        own_first = sorted(account, key=lambda entry: not entry.is_users)
        table((entry.row() for entry in own_first), columns=COLUMNS)


def _say_all(result: Result) -> None:
    say_headline(result)
    if result.intent:
        say(f"  {looked_up(result.intent)}")
    if result.vehicles:
        _say_title(msg("Vehicles"))
        table(
            (
                (
                    vehicle.name,
                    msg("system {system_id}", system_id=vehicle.system_id),
                    vehicle.firmware,
                    vehicle.model,
                )
                for vehicle in result.vehicles
            ),
            "  ",
        )
    _say_title(msg("Steps"))
    table(map(_step_row, result.steps), "  ", statuses=True)
    if result.criteria:
        _say_title(msg("Criteria"))
        say_criteria(result)
    if result.account:
        _say_title(msg("What happened, and what explains it"))
        table(((f"{entry.at:6.1f} s", *account_row(entry)) for entry in result.account), "  ")
    for fault in result.faults:
        _say_fault(fault)
    _say_title(msg("Metrics"))
    metrics = own_metrics(result).items()
    table(
        (
            (name, measurement, measurement.source)
            for name, measurement in metrics
            if measurement.value is not None
        ),
        "  ",
    )
    table(((name, measurement) for name, measurement in metrics if measurement.value is None), "  ")
    for advisory in result.advisories:
        _say_title(
            msg(
                "Advisory: {text} Threshold: {threshold} ({origin}).",
                text=advisory.text,
                threshold=advisory.threshold,
                origin=advisory.origin,
            )
        )
    say()
    say_footer(result)
    say(msg("  reproduce: {reproduce}", reproduce=result.reproduce))
    say_note(result)


def _say_title(title: str) -> None:
    say()
    say(term(title))


def _step_row(step: StepRecord) -> tuple[str, ...]:
    start = "" if step.start is None else f"{step.start:6.1f} s"
    return step.status, start, step.id, step.summary, step.detail


def _say_fault(fault: FaultRecord) -> None:
    _say_title(
        msg(
            "Fault {kind} ({step}), by {mechanism}: {how}",
            kind=fault.kind,
            step=fault.step,
            mechanism=fault.mechanism,
            how=fault.how,
        )
    )
    say(
        msg("  activated: {activation_evidence}", activation_evidence=fault.activation_evidence)
        if fault.activated
        else msg(
            "  not proven: {activation_evidence}", activation_evidence=fault.activation_evidence
        )
    )
    for line in fault.response:
        say(msg("  response at {line}", line=line))
    if fault.clearing_evidence:
        say(
            msg("  cleared: {clearing_evidence}", clearing_evidence=fault.clearing_evidence)
            if fault.cleared
            else msg(
                "  not cleared: {clearing_evidence}", clearing_evidence=fault.clearing_evidence
            )
        )
