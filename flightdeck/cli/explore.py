"""Write and fly scenarios, to find what no one wrote one for. Exit: 0 nothing found, 1 a finding, 3 inconclusive."""

from __future__ import annotations

import shlex
import shutil
from argparse import ArgumentParser, Namespace
from pathlib import Path

from attrs import evolve

from flightdeck.cli.common.commits import add_budget, add_ends, budget_of
from flightdeck.cli.common.documents import conclude
from flightdeck.cli.common.flying import add_batch_options, batch_of
from flightdeck.cli.common.options import add_file, add_settings, settings_of
from flightdeck.engine.errors import InputError
from flightdeck.engine.exploration.explore import Explorer
from flightdeck.engine.exploration.parameters.files import between_files
from flightdeck.engine.exploration.record import Subject
from flightdeck.engine.exploration.report import exploration_report
from flightdeck.engine.folders import expanded
from flightdeck.engine.messages import msg
from flightdeck.engine.settings import Settings

USAGE = msg("Give --repo with --good and --bad, or --firmware with or without --against.")


def add_arguments(parser: ArgumentParser) -> None:
    add_ends(parser, required=False)
    parser.add_argument(
        "--against",
        metavar="NAME|PATH",
        help=msg("The good build that --firmware is compared with."),
    )
    add_file(
        parser,
        "--param-file",
        msg("New parameters, whose changes from --against-param-file are explored."),
    )
    add_file(parser, "--against-param-file", msg("The old parameters. Default: the model's own."))
    for flag, told in (
        ("--lua", msg("A new Lua script, or a file that it reads. Can be repeated.")),
        ("--against-lua", msg("The old ones. Default: none.")),
    ):
        parser.add_argument(flag, action="append", default=[], type=Path, metavar="FILE", help=told)
    for flag, told in (
        ("--program", msg("The command of a new program, which runs beside each flight.")),
        ("--against-program", msg("The old one. Default: none.")),
    ):
        parser.add_argument(flag, default="", metavar="COMMAND", help=told)
    add_budget(parser)
    parser.add_argument("--first", action="store_true", help=msg("Stop at the first finding."))
    parser.add_argument(
        "--seed",
        type=int,
        default=0,
        metavar="N",
        help=msg("The same seed writes the same scenarios. Default: 0."),
    )
    parser.add_argument(
        "--bad-only",
        action="store_true",
        help=msg("Aim at the range's changes, but look only for crashes, and do not build --good."),
    )
    add_settings(parser, "model")
    add_batch_options(parser, resumes=True, shards=False)


def _subject(arguments: Namespace, settings: Settings) -> Subject:
    ends = arguments.good, arguments.bad
    if arguments.repo and (arguments.firmware or arguments.against):
        raise InputError(msg("--repo builds its own firmware"), USAGE)
    if arguments.repo and not all(ends):
        raise InputError(msg("--repo needs both ends of a range"), USAGE)
    if not arguments.repo:
        if any(ends) or arguments.bad_only:
            raise InputError(msg("--good, --bad and --bad-only need --repo"), USAGE)
        if not settings.firmware:
            raise InputError(msg("there is nothing to explore"), USAGE)
        ends = arguments.against or "", settings.firmware
    repo = str(arguments.repo or "")
    subject = Subject(
        repo, *ends, arguments.vehicle, settings.model, arguments.seed, arguments.bad_only
    )
    return _with_software(subject, arguments)


def _with_software(subject: Subject, arguments: Namespace) -> Subject:
    software = {
        "good_lua": [_script(path) for path in arguments.against_lua],
        "bad_lua": [_script(path) for path in arguments.lua],
        "good_program": _command(arguments.against_program, "--against-program"),
        "bad_program": _command(arguments.program, "--program"),
    }
    if not any(software.values()):
        return subject
    if subject.repo or arguments.param_file or not (arguments.lua or arguments.program):
        raise InputError(
            msg("scripts and programs are explored on a named build"),
            msg(
                "Give --firmware, with --lua and --against-lua or with --program and --against-program."
            ),
        )
    return evolve(subject, good=subject.good or subject.bad, **software)  # type: ignore[arg-type]


def _script(path: Path) -> str:
    if not expanded(path).is_file():
        raise InputError(msg("there is no such file"), msg("Check the path."), path)
    return str(expanded(path).absolute())


def _command(written: str, flag: str) -> list[str]:
    """With the files that it names by their whole paths, as its scenario will lie elsewhere."""
    try:
        words = shlex.split(written)
    except ValueError:
        raise InputError(msg("has a quote that is not closed"), msg("Close it."), flag) from None
    if words and not shutil.which(words[0]):
        raise InputError(msg("{tool} is not on PATH", tool=words[0]), msg("Check the path."), flag)
    return [str(Path(word).absolute()) if Path(word).is_file() else word for word in words]


def run(arguments: Namespace) -> int:
    settings = settings_of(arguments)
    subject, budget = _subject(arguments, settings), budget_of(arguments)
    new, old = arguments.param_file, arguments.against_param_file
    if (old and not new) or (new and subject.good):
        raise InputError(
            msg("parameters are explored on one build"),
            msg("Give --firmware, --param-file and --against-param-file."),
        )
    with batch_of(arguments, settings, steps=False) as batch:
        explorer = (
            between_files(old, new, subject, budget, settings, batch)
            if new
            else Explorer(subject, budget, settings, batch)
        )
        record = explorer.explore()
    return conclude(exploration_report(record, settings.runs_dir), arguments.json)
