"""The command line. Only the module of the command that was named is imported."""

from __future__ import annotations

import argparse
import importlib
import io
import os
import sys

from flightdeck.cli.common.catalogue import COMMANDS as COMMANDS
from flightdeck.cli.common.catalogue import EXAMPLES, GROUPS
from flightdeck.cli.common.parser import Parser
from flightdeck.cli.common.startup import choose_language, command_first, importing
from flightdeck.engine import __version__
from flightdeck.engine.language import looked_up, term, translated
from flightdeck.engine.messages import msg

SWITCH_SECONDS = 0.0005
"""How long one thread may keep another waiting for the interpreter: a flight's round, or a key."""


class _Once(argparse.Action):
    """Stores an option's value, and says so when that replaces another."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        value: object,
        flag: str | None = None,
    ) -> None:
        given = vars(namespace).setdefault("given", {}).setdefault(self.dest, [])
        if (
            flag
            and given
            and value != given[-1]
            and self.dest not in getattr(namespace, "repeatable", ())
        ):
            warning = msg(
                "warning: {flag} is given twice; {value} replaces {given}",
                flag=flag,
                value=f"{value!r}",
                given=f"{given[-1]!r}",
            )
            sys.stderr.write(f"{translated(warning)}\n")
        given.append(value)
        setattr(namespace, self.dest, value)


def _overview() -> argparse.ArgumentParser:
    listing = "".join(
        f"{term(job)}:\n"
        + "".join(f"  {name:11}  {translated(COMMANDS[name])}\n" for name in names)
        + "\n"
        for job, names in GROUPS.items()
    )
    parser = Parser(
        prog="flightdeck",
        usage="flightdeck [COMMAND | FILE] ...",
        description=msg(
            "Fly, record and judge ArduPilot and PX4 in simulation.\nWith no command, the cockpit opens."
        ),
        epilog=listing + msg("`flightdeck COMMAND --help` describes each, with an example."),
    )
    parser.add_argument(
        "file", nargs="?", metavar="FILE", help=msg("a log or a run, for the viewer")
    )
    parser.add_argument("--version", action="version", version=f"flightdeck {__version__}")
    parser.add_argument(
        "--headless", action="store_true", help=msg("the same as `run`; with no scenario, `hover`")
    )
    parser.add_argument(
        "--firmware", metavar="NAME|PATH", help=msg("the firmware that the cockpit offers first")
    )
    parser.add_argument(
        "--model",
        "--aircraft",
        metavar="NAME|FILE",
        help=msg("the model or aircraft that the cockpit offers first"),
    )
    parser.add_argument("--runs-dir", metavar="DIR", help=msg("where runs are kept"))
    return parser


def main(argv: list[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    # numpy's threads would only be in the way of a fork, and of the simulator.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.setswitchinterval(SWITCH_SECONDS)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    choose_language(words)
    words = command_first(words)
    if "--headless" in words:
        words = ["run", *(word for word in words if word != "--headless")]
        words[1:2] = [word for word in words[1:2] if word != "run"]
    # pathlib would slow `--help`.
    is_path = words and words[0] not in COMMANDS and os.path.exists(words[0])  # noqa: PTH110
    if not words or words[0].startswith("-") or is_path:
        name, arguments = "cockpit", _overview().parse_args(words)
    else:
        name, arguments = words[0], None
    from flightdeck.cli.common.output import guarded

    return guarded(lambda: _dispatch(name, arguments, words[1:]))


def _dispatch(name: str, arguments: argparse.Namespace | None, words: list[str]) -> int:
    from flightdeck.engine.errors import InputError, nearest

    if arguments is None and name not in COMMANDS:
        if os.sep in name or "." in name:
            raise InputError(msg("is neither a command nor a file"), msg("Check the path."), name)
        raise InputError(msg("unknown command '{name}'", name=name), nearest(name, COMMANDS))
    with importing():
        command = importlib.import_module(f"{__name__}.{name}")
    if arguments is None:
        parser = Parser(
            prog=f"flightdeck {name}",
            description=looked_up(" ".join(str(command.__doc__).split())),
            epilog=msg("Example: {examples}", examples=EXAMPLES[name]),
        )
        parser.register("action", None, _Once)
        command.add_arguments(parser)
        nested = getattr(command, "HAS_SUBCOMMANDS", False)
        arguments = parser.parse_args(words) if nested else parser.parse_intermixed_args(words)
    if "verbose" in arguments:
        _log_verbosely(to_a_file=name == "cockpit")
    return int(command.run(arguments))


def _log_verbosely(*, to_a_file: bool) -> None:
    from flightdeck.engine.debug_log import start_debug_log
    from flightdeck.engine.folders import cache_dir

    if to_a_file:
        cache_dir().mkdir(parents=True, exist_ok=True)
    start_debug_log(cache_dir() / "debug.log" if to_a_file else None)
