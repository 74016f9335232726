"""Fly scenarios, and judge them. Exit: 0 pass, 1 fail, 2 bad input, 3 invalid, 4 error, 5 skipped."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from flightdeck.cli.common import results as show
from flightdeck.cli.common.flying import (
    add_batch_options,
    add_flight_options,
    batch_of,
    plans_of,
    prepare_output,
)
from flightdeck.cli.common.options import add_settings, settings_of
from flightdeck.cli.common.output import note, say, say_json, table
from flightdeck.engine.errors import Cause
from flightdeck.engine.evidence.result import TRAINER_NOTE, Result
from flightdeck.engine.files import write_atomically
from flightdeck.engine.firmware.registry import GET_FIRMWARE
from flightdeck.engine.flight.environment import prepare_only
from flightdeck.engine.flight.plan import Plan
from flightdeck.engine.judge.verdict import EXIT_CODES, overall
from flightdeck.engine.studies.batch import shard_of
from flightdeck.engine.studies.planning import warnings_of


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "scenarios",
        nargs="*",
        metavar="SCENARIO",
        help="A bundled name, a file, a folder, a glob or `all`. Default: hover.",
    )
    add_flight_options(parser)
    add_batch_options(parser, resumes=False, retries=0)
    parser.add_argument("--junit", type=Path, metavar="FILE", help="Write JUnit XML.")
    add_settings(parser, "profile", "connect", "connect_logs")
    parser.add_argument("--gui", action="store_const", const=True, help="Open Gazebo's window.")
    parser.add_argument(
        "--prepare",
        action="store_true",
        help="Write the inputs and check the machine, without flying.",
    )


def run(arguments: Namespace) -> int:
    settings = settings_of(arguments)
    plans = shard_of(
        plans_of(arguments.scenarios or ["hover"], arguments, settings), arguments.shard
    )
    if arguments.prepare:
        return _prepare(plans, arguments.json)
    prepare_output(junit := arguments.junit)
    for warning in dict.fromkeys(each for plan in plans for each in warnings_of(plan.scenario)):
        note(f"warning: {warning}")
    with batch_of(arguments, settings) as batch:
        results = batch.fly(plans)
    if junit:
        from flightdeck.engine.reports.junit import junit_xml

        write_atomically(junit, junit_xml(results))
    if arguments.json:
        say_json([each.to_dict() for each in results])
    else:
        _summarise(results, len(plans))
    if any(each.note for each in results):
        (note if arguments.json else say)(
            TRAINER_NOTE + ("" if settings.firmware else f" {GET_FIRMWARE}")
        )
    return (
        130 if batch.controls.cancelled else EXIT_CODES[overall([each.verdict for each in results])]
    )


def _prepare(plans: Sequence[Plan], as_json: bool) -> int:
    found = []
    for plan in plans:
        folder, stop = prepare_only(plan)
        status = "ok" if not stop else "skipped" if stop.cause == Cause.UNMET else "error"
        found.append(
            {
                "status": status,
                "scenario": plan.scenario.id,
                "path": str(folder),
                "reason": stop and stop.reason,
            }
        )
    if as_json:
        say_json(found)
    else:
        table([cell or "" for cell in each.values()] for each in found)
    return EXIT_CODES[overall([str(each["status"]).replace("ok", "pass") for each in found])]


def _summarise(results: Sequence[Result], planned: int) -> None:
    for result in results:
        show.headline(result)
        if planned == 1:
            show.criteria(result)
        if result.verdict != "skipped":
            show.footer(result)
    if planned > 1:
        counts = Counter(each.verdict for each in results) + Counter(
            {"not started": planned - len(results)}
        )
        say(
            f"{planned} runs: "
            + ", ".join(f"{count} {verdict}" for verdict, count in counts.items())
        )
