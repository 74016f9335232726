"""Fly scenarios, and judge them. Exit: 0 pass, 1 fail, 2 bad input, 3 invalid, 4 error, 5 skipped."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from functools import partial

from attrs import evolve

from flightdeck.cli.common.flying import (
    add_allow_skips,
    add_batch_options,
    add_flight_options,
    batch_of,
    minding_skips,
    plans_of,
)
from flightdeck.cli.common.options import add_file, add_scenarios, add_settings, settings_of
from flightdeck.cli.common.output import complain, note, say, say_json, table
from flightdeck.cli.common.outputs import JUNIT, prepare_output
from flightdeck.cli.common.progress import progress
from flightdeck.cli.common.results import say_criteria, say_footer, say_headline, say_matrices
from flightdeck.engine.errors import Cause, InputError
from flightdeck.engine.evidence.result import Result
from flightdeck.engine.execution.batch import Batch, shard_of
from flightdeck.engine.files import write_atomically
from flightdeck.engine.firmware.registry import GET_FIRMWARE
from flightdeck.engine.flight.controls import Controls, cancelling_on_signals
from flightdeck.engine.flight.environment import prepare_only
from flightdeck.engine.flight.run_plan import RunPlan
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.formatting import TRAINER_NOTE, counted
from flightdeck.engine.judge.verdict import CANCELLED_EXIT_CODE, exit_code_of
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import StepStatus, Verdict
from flightdeck.engine.settings import Settings
from flightdeck.engine.simulators.fibers.checkpoints import checkpoint_folder
from flightdeck.engine.spec.scenario.warnings import scenario_warnings


def add_arguments(parser: ArgumentParser) -> None:
    add_scenarios(
        parser, ["hover"], msg("A bundled name, a file, a folder, a glob or `all`. Default: hover.")
    )
    add_flight_options(parser)
    parser.set_defaults(repeatable=["model"])
    add_batch_options(parser, resumes=False, retries=0)
    add_file(parser, "--junit", msg("Write JUnit XML."))
    add_allow_skips(parser)
    add_settings(parser, "profile", "connect", "connect_logs")
    parser.add_argument(
        "--gui", action="store_const", const=True, help=msg("Open Gazebo's window.")
    )
    parser.add_argument(
        "--watch",
        action="store_true",
        help=msg("Fly again whenever one of its files is saved, from the first step that changed."),
    )
    parser.add_argument(
        "--prepare",
        action="store_true",
        help=msg("Write the inputs and check the machine, without flying."),
    )


def run(arguments: Namespace) -> int:
    settings = settings_of(arguments)
    if arguments.watch:
        return _watch(arguments, settings)
    plans = _plans(arguments, settings)
    if arguments.prepare:
        return _prepare(plans, arguments.json)
    prepare_output(arguments.junit, JUNIT)
    _warn(plans)
    with batch_of(arguments, settings) as batch:
        results = (batch if plans[1:] else evolve(batch, checkpoints=None)).fly(plans)
    _tell(results, len(plans), arguments, settings)
    if batch.controls.cancelled:
        return CANCELLED_EXIT_CODE
    return minding_skips(exit_code_of(result.verdict for result in results), results, arguments)


def _plans(arguments: Namespace, settings: Settings) -> list[RunPlan]:
    models = dict.fromkeys(getattr(arguments, "given", {}).get("model", [settings.model]))
    by_model = (
        plans_of(arguments.scenarios, arguments, evolve(settings, model=model)) for model in models
    )
    return shard_of([plan for of_model in by_model for plan in of_model], arguments.shard)


def _warn(plans: Sequence[RunPlan]) -> None:
    warnings = (
        warning for plan in plans for warning in scenario_warnings(plan.scenario, vocabulary())
    )
    for warning in dict.fromkeys(warnings):
        note(msg("warning: {warning}", warning=warning))


def _watch(arguments: Namespace, settings: Settings) -> int:
    from flightdeck.engine.execution.watching import saves

    if arguments.prepare or arguments.cluster or settings.connect:
        raise InputError(
            msg("--watch starts its own simulators, on this machine"),
            msg("Leave out --prepare, --cluster and --connect."),
        )
    prepare_output(arguments.junit, JUNIT)
    controls = Controls(settings.speed)
    with cancelling_on_signals(controls), checkpoint_folder() as checkpoints:
        for plans in saves(partial(_plans, arguments, settings), controls):
            if isinstance(plans, InputError):
                complain(plans)
            else:
                _warn(plans)
                with progress((), steps=False) as watcher:
                    batch = Batch(
                        settings.jobs,
                        None,
                        arguments.resume,
                        arguments.retries,
                        watcher,
                        controls,
                        checkpoints,
                    )
                    results = batch.fly(plans)
                _tell(results, len(plans), arguments, settings)
            sys.stdout.flush()
            if not controls.cancelled:
                note(msg("Waiting for a file to be saved. Ctrl-C ends it."))
    return CANCELLED_EXIT_CODE


def _tell(
    results: Sequence[Result], planned: int, arguments: Namespace, settings: Settings
) -> None:
    if arguments.junit:
        from flightdeck.engine.reports.junit import junit_xml

        write_atomically(arguments.junit, junit_xml(results))
    if arguments.json:
        say_json([result.to_dict() for result in results])
    else:
        _summarise(results, planned)
    if any(result.note for result in results):
        tell = note if arguments.json else say
        tell(
            TRAINER_NOTE
            if settings.firmware
            else msg(
                "{trainer_note} {get_firmware}",
                trainer_note=TRAINER_NOTE,
                get_firmware=GET_FIRMWARE,
            )
        )


def _prepare(plans: Sequence[RunPlan], as_json: bool) -> int:
    found = []
    for plan in plans:
        folder, stop = prepare_only(plan)
        status, reason = "ok", None
        if stop:
            status, reason = (
                StepStatus.SKIPPED if stop.cause == Cause.UNMET else "error",
                stop.reason,
            )
        found.append(
            {"status": status, "scenario": plan.scenario.id, "path": str(folder), "reason": reason}
        )
    if as_json:
        say_json(found)
    else:
        table(([cell or "" for cell in row.values()] for row in found), statuses=True)
    return exit_code_of(str(row["status"]).replace("ok", "pass") for row in found)


def _summarise(results: Sequence[Result], planned: int) -> None:
    for result in (run for run in results if not (run.cell and run.passed)):
        say_headline(result)
        if planned == 1:
            say_criteria(result)
        if result.verdict != Verdict.SKIPPED:
            say_footer(result)
    say_matrices(results)
    if not planned:
        say(msg("This shard has no scenario."))
    elif planned > 1:
        unstarted = [msg("not started")] * (planned - len(results))
        say(
            msg(
                "{planned} runs: {value}",
                planned=planned,
                value=counted([*(result.verdict for result in results), *unstarted]),
            )
        )
