"""Options that several commands share."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence.runs import find_run
from flightdeck.engine.messages import msg
from flightdeck.engine.settings import SETTINGS, Settings, load_settings, read_settings

_METAVARS = {
    "firmware": "NAME|PATH",
    "model": "NAME|FILE",
    "speed": "X|max",
    "jobs": "N",
    "runs_dir": "DIR",
    "link": "auto|fibers|gate|tcp",
    "build_command": "COMMAND",
    "profile": "FILE",
    "connect": "ADDRESS",
    "connect_logs": "DIR",
}
_OTHER_FLAGS = {"jobs": ["-j"], "model": ["--aircraft"]}


def add_settings(parser: ArgumentParser, *names: str) -> None:
    for name in names:
        flag, doc = f"--{name.replace('_', '-')}", SETTINGS[name].metadata["doc"]
        if isinstance(SETTINGS[name].default, bool):
            parser.add_argument(flag, action="store_const", const=True, help=doc)
        else:
            parser.add_argument(
                flag, *_OTHER_FLAGS.get(name, ()), metavar=_METAVARS[name], help=doc
            )


def add_repo(parser: ArgumentParser, *, required: bool, builds: bool = True) -> None:
    parser.add_argument(
        "--repo",
        type=Path,
        required=required,
        metavar="DIR",
        help=msg("Your checkout. It is only read."),
    )
    parser.add_argument(
        "--vehicle",
        metavar="NAME",
        help=msg("Such as copter, plane, rover or px4. Default: the usual ones that it holds."),
    )
    if builds:
        add_settings(parser, "build_command")


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help=msg("Print JSON."))


def add_scenarios(parser: ArgumentParser, default: Sequence[str], doc: str) -> None:
    parser.add_argument("scenarios", nargs="*", default=list(default), metavar="SCENARIO", help=doc)


def add_repeated(parser: ArgumentParser, flag: str, metavar: str, doc: str) -> None:
    parser.add_argument(flag, action="append", default=[], metavar=metavar, help=doc)


def add_file(parser: ArgumentParser, flag: str, doc: str, default: Path | None = None) -> None:
    parser.add_argument(flag, type=Path, default=default, metavar="FILE", help=doc)


def add_tolerance(parser: ArgumentParser) -> None:
    doc = msg("How far a metric, or `all`, may move: 0.2, or 10%%.")
    add_repeated(parser, "--tolerance", "METRIC=X", doc)


def add_run(parser: ArgumentParser) -> None:
    parser.add_argument(
        "run",
        nargs="?",
        default="latest",
        metavar="RUN",
        help=msg("A run's folder, its id or part of that, or `latest`."),
    )
    add_settings(parser, "runs_dir")
    add_json(parser)


def flags_of(arguments: Namespace) -> dict[str, object]:
    return {name: value for name, value in vars(arguments).items() if name in SETTINGS}


def settings_of(arguments: Namespace) -> Settings:
    return load_settings(**flags_of(arguments))


def settings_for_looking(arguments: Namespace) -> Settings:
    """For a command that only looks, and so loads no plug-in."""
    return read_settings(**flags_of(arguments))


def run_of(arguments: Namespace) -> Path:
    return find_run(arguments.run, settings_for_looking(arguments).runs_dir)


def pairs(words: Sequence[str], flag: str) -> dict[str, str]:
    for word in words:
        if "=" not in word:
            raise InputError(
                msg("'{word}' has no value", word=word), msg("Write NAME=VALUE."), flag
            )
    return {
        name.strip(): value.strip() for name, _, value in (word.partition("=") for word in words)
    }


def add_sweep_options(parser: ArgumentParser, every: float) -> None:
    add_repeated(
        parser,
        "--fault",
        "NAME",
        msg(
            "Try only this, such as gps_loss, take_over or 'wind speed=12'. Default: all that it can have."
        ),
    )
    parser.add_argument(
        "--every",
        type=float,
        default=every,
        metavar="SECONDS",
        help=msg("Between two moments. Default: {every:g}.", every=every),
    )
