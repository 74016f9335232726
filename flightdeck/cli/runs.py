"""List the stored runs, newest first. `runs prune` frees disk, and `runs baseline RUN` marks a run that it spares."""

from __future__ import annotations

import shutil
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from flightdeck.cli.common.options import add_json, add_settings, settings_of
from flightdeck.cli.common.output import note, say, say_json, table
from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence import pruning
from flightdeck.engine.evidence.result import TRAINER_NOTE, read_result
from flightdeck.engine.evidence.runs import find_run, run_dirs


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=("list", "prune", "baseline"), default="list")
    parser.add_argument("run", nargs="?", metavar="RUN", help="With baseline: the run to mark.")
    parser.add_argument("--remove", action="store_true", help="With baseline: take the mark away.")
    parser.add_argument(
        "--older-than",
        metavar="AGE",
        help="With prune: remove runs older than this, such as 30d or 12h.",
    )
    parser.add_argument(
        "--max-size",
        metavar="SIZE",
        help="With prune: remove the oldest until the rest fit, such as 2G.",
    )
    parser.add_argument("--dry-run", action="store_true", help="With prune: only list them.")
    parser.add_argument("--limit", "-n", type=int, metavar="N", help="Only the newest N.")
    add_settings(parser, "runs_dir")
    add_json(parser)


def run(arguments: Namespace) -> int:
    runs_dir = settings_of(arguments).runs_dir
    if arguments.action == "prune":
        return _prune(runs_dir, arguments)
    if arguments.action == "baseline":
        folder = find_run(arguments.run or "latest", runs_dir)
        pruning.mark_baseline(folder, not arguments.remove)
        if arguments.json:
            say_json({"run_id": folder.name, "baseline": not arguments.remove})
        else:
            say(f"{folder.name} is {'no longer' if arguments.remove else 'now'} a baseline.")
        return 0
    listed = [_entry(folder) for folder in run_dirs(runs_dir)[: arguments.limit]]
    if arguments.json:
        say_json(listed)
    elif not listed:
        note(f"There are no runs in {runs_dir}. `flightdeck run hover` makes one.")
    else:
        columns = ("verdict", "run_id", "firmware", "model", "seed", "digest", "code")
        rows = [
            [
                str(each.get(key) if each.get(key) is not None else "")[
                    : 12 if key == "digest" else None
                ]
                for key in columns
            ]
            for each in listed
        ]
        table([[each.upper() for each in columns], *rows])
        if any(each.get("note") for each in listed):
            say(f"trainer: {TRAINER_NOTE}")
    return 0


def _prune(runs_dir: Path, arguments: Namespace) -> int:
    if arguments.run or not (arguments.older_than or arguments.max_size):
        raise InputError(
            "prune takes a limit, and no run", "Give --older-than 30d, --max-size 2G, or both."
        )
    age = (
        pruning.quantity(arguments.older_than, pruning.AGES, "30d or 12h")
        if arguments.older_than
        else None
    )
    size = (
        pruning.quantity(arguments.max_size, pruning.SIZES, "500M or 2G")
        if arguments.max_size
        else None
    )
    doomed = dict(pruning.prunable(runs_dir, age, size))
    for folder in () if arguments.dry_run else doomed:
        shutil.rmtree(folder)
    if arguments.json:
        say_json(
            {
                "dry_run": arguments.dry_run,
                "removed": [each.name for each in doomed],
                "bytes": sum(doomed.values()),
            }
        )
    else:
        verb = "Would remove" if arguments.dry_run else "Removed"
        table((each.name, f"{size / 1e6:.1f} MB") for each, size in doomed.items())
        say(f"{verb} {len(doomed)} run(s), {sum(doomed.values()) / 1e6:.1f} MB.")
    return 0


def _entry(folder: Path) -> dict[str, Any]:
    try:
        return read_result(folder).to_dict() | {"baseline": pruning.is_baseline(folder)}
    except InputError as error:
        state = "damaged" if (folder / "result.json").exists() else "interrupted"
        return {
            "run_id": folder.name,
            "path": str(folder.absolute()),
            "verdict": state,
            "reason": error.problem,
        }
