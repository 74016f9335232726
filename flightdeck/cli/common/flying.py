"""What the commands that fly have in common."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from attrs import evolve

from flightdeck.cli.common.options import add_json, add_settings
from flightdeck.cli.common.progress import progress
from flightdeck.engine.errors import InputError
from flightdeck.engine.flight.controls import Controls
from flightdeck.engine.flight.plan import Plan
from flightdeck.engine.settings import Settings
from flightdeck.engine.spec.nodes import parse_number
from flightdeck.engine.spec.paramfile import read_params
from flightdeck.engine.studies.batch import RETRIES, Batch
from flightdeck.engine.studies.executor import cancelling_on_signals
from flightdeck.engine.studies.planning import plan_suite


def add_batch_options(
    parser: ArgumentParser,
    *,
    resumes: bool,
    retries: int = RETRIES,
    shards: bool = True,
    firmware: bool = True,
) -> None:
    add_settings(parser, *["firmware"] * firmware, "speed", "jobs", "runs_dir", "link")
    parser.add_argument("--cluster", metavar="ADDRESS", help="Fly on this Dask scheduler.")
    if shards:
        parser.add_argument("--shard", metavar="I/N", help="Fly only this part, counting from 1.")
    if resumes:
        parser.add_argument(
            "--fresh", dest="resume", action="store_false", help="Also fly what has been flown."
        )
    else:
        parser.add_argument(
            "--resume", action="store_true", help="Do not fly again what has been flown."
        )
    parser.add_argument(
        "--retries",
        type=int,
        default=retries,
        metavar="N",
        help=f"After an infrastructure error. Default: {retries}.",
    )
    add_json(parser)


def add_flight_options(parser: ArgumentParser, *, seed: bool = True) -> None:
    add_settings(parser, "model")
    parser.set_defaults(seed=0)
    if seed:
        parser.add_argument(
            "--seed",
            type=int,
            default=0,
            metavar="N",
            help="Which of the flight's noises to meet. Default: 0.",
        )
    parser.add_argument(
        "--heading", type=float, metavar="DEG", help="The heading at the start (ArduPilot)."
    )
    add_variations(parser)


def add_variations(parser: ArgumentParser) -> None:
    for flag, metavar, does in (
        ("--set", "INPUT=VALUE", "Give a scenario's input a value."),
        ("--param", "NAME=VALUE", "Set a parameter at boot."),
        ("--param-file", "FILE", "Set a file's parameters at boot."),
    ):
        parser.add_argument(flag, action="append", default=[], metavar=metavar, help=does)


def pairs(words: Sequence[str], flag: str) -> dict[str, str]:
    for word in words:
        if "=" not in word:
            raise InputError(f"'{word}' has no value", "Write NAME=VALUE.", flag)
    return {
        name.strip(): value.strip() for name, _, value in (word.partition("=") for word in words)
    }


def params_of(arguments: Namespace) -> dict[str, float]:
    params = {
        name: value
        for path in arguments.param_file
        for name, value in read_params(Path(path)).items()
    }
    for name, text in pairs(arguments.param, "--param").items():
        if (number := parse_number(text)) is None:
            raise InputError(f"{name} cannot be '{text}'", "Give a number.", "--param")
        params[name.upper()] = number
    return params


def plans_of(words: Sequence[str], arguments: Namespace, settings: Settings) -> list[Plan]:
    params = params_of(arguments)
    if not abs(arguments.heading or 0) <= 360:
        raise InputError(
            f"cannot be {arguments.heading}", "Give degrees from 0 to 360.", "--heading"
        )
    plans = plan_suite(words, settings, arguments.seed, pairs(arguments.set, "--set"), params)
    return [evolve(each, heading=arguments.heading) for each in plans]


def only_plan(arguments: Namespace, settings: Settings) -> Plan:
    first, *others = plans_of([arguments.scenario], arguments, settings)
    if others:
        raise InputError(f"'{arguments.scenario}' names {len(others) + 1} scenarios", "Name one.")
    return first


@contextmanager
def batch_of(arguments: Namespace, settings: Settings, *, steps: bool = True) -> Iterator[Batch]:
    controls = Controls(settings.speed)
    with cancelling_on_signals(controls), progress(steps=steps) as watcher:
        yield Batch(
            settings.jobs,
            arguments.cluster,
            arguments.resume,
            max(0, arguments.retries),
            watcher,
            controls,
        )


def prepare_output(path: Path | None) -> None:
    """A report that cannot be written is found out before the flights, not after."""
    try:
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(b"")
            path.unlink()
    except OSError as error:
        raise InputError(
            f"cannot be written: {error.strerror}", "Choose another path.", path
        ) from None
