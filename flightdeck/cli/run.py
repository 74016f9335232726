"""Fly scenarios, and judge them. Exit: 0 pass, 1 fail, 2 bad input, 3 invalid, 4 error, 5 skipped."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from flightdeck.cli import results as show
from flightdeck.cli.options import add_json, add_settings, settings_of
from flightdeck.cli.output import note, say, say_json
from flightdeck.cli.progress import progress
from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence.result import TRAINER_NOTE, Result
from flightdeck.engine.files import write_atomically
from flightdeck.engine.firmware.registry import GET_FIRMWARE
from flightdeck.engine.flight.controls import Controls
from flightdeck.engine.judge.verdict import EXIT_CODES, overall
from flightdeck.engine.spec.nodes import parse_number
from flightdeck.engine.spec.paramfile import read_params
from flightdeck.engine.studies.executor import cancelling_on_signals, fly_all
from flightdeck.engine.studies.planning import plan_suite, warnings_of


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "scenarios",
        nargs="*",
        metavar="SCENARIO",
        help="A bundled name, a file, a folder, a glob or `all`. Default: hover.",
    )
    add_flight_options(parser)
    parser.add_argument("--junit", type=Path, metavar="FILE", help="Write JUnit XML.")


def add_flight_options(parser: ArgumentParser) -> None:
    add_settings(parser, "firmware", "model", "speed", "jobs", "runs_dir", "link")
    parser.add_argument(
        "--seed",
        type=int,
        default=0,
        metavar="N",
        help="Which of the flight's noises to meet. Default: 0.",
    )
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="INPUT=VALUE",
        help="Give a scenario's input a value.",
    )
    parser.add_argument(
        "--param",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="Set a parameter at boot.",
    )
    parser.add_argument(
        "--param-file",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="Set a file's parameters at boot.",
    )
    add_json(parser)


def pairs(words: Sequence[str], flag: str) -> dict[str, str]:
    for word in words:
        if "=" not in word:
            raise InputError(f"'{word}' has no value", "Write NAME=VALUE.", flag)
    return {
        name.strip(): value.strip() for name, _, value in (word.partition("=") for word in words)
    }


def params_of(arguments: Namespace) -> dict[str, float]:
    values = {
        name: value for path in arguments.param_file for name, value in read_params(path).items()
    }
    for name, text in pairs(arguments.param, "--param").items():
        if (number := parse_number(text)) is None:
            raise InputError(f"{name} cannot be '{text}'", "Give a number.", "--param")
        values[name.upper()] = number
    return values


def run(arguments: Namespace) -> int:
    settings = settings_of(arguments)
    plans = plan_suite(
        arguments.scenarios or ["hover"],
        settings,
        arguments.seed,
        pairs(arguments.set, "--set"),
        params_of(arguments),
    )
    if junit := arguments.junit:
        _prepare(junit)
    for warning in dict.fromkeys(each for plan in plans for each in warnings_of(plan.scenario)):
        note(f"warning: {warning}")
    controls = Controls(settings.speed)
    with cancelling_on_signals(controls), progress([each.scenario.id for each in plans]) as watcher:
        results = fly_all(plans, settings.jobs, watcher, controls)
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
    return 130 if controls.cancelled else EXIT_CODES[overall([each.verdict for each in results])]


def _prepare(path: Path) -> None:
    """A report that cannot be written is found out before the flights, not after."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"")
        path.unlink()
    except OSError as error:
        raise InputError(
            f"cannot be written: {error.strerror}", "Choose another path for --junit.", path
        ) from None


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
