"""List the stored runs, newest first. `runs prune` frees disk."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from flightdeck.cli.options import add_json, add_settings, settings_of
from flightdeck.cli.output import note, say, say_json, table
from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence.result import TRAINER_NOTE, read_result
from flightdeck.engine.evidence.runs import run_dirs


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--limit", "-n", type=int, metavar="N", help="Only the newest N.")
    add_settings(parser, "runs_dir")
    add_json(parser)


def run(arguments: Namespace) -> int:
    runs_dir = settings_of(arguments).runs_dir
    listed = [_entry(folder) for folder in run_dirs(runs_dir)[: arguments.limit]]
    if arguments.json:
        say_json(listed)
    elif not listed:
        note(f"There are no runs in {runs_dir}. `flightdeck run hover` makes one.")
    else:
        columns = ("verdict", "run_id", "firmware", "model", "seed", "digest", "code")
        rows = [[str(each.get(key) if each.get(key) is not None else "")[: 12 if key == "digest" else None] for key in columns] for each in listed]
        table([[each.upper() for each in columns], *rows])
        if any(each.get("note") for each in listed):
            say(f"trainer: {TRAINER_NOTE}")
    return 0


def _entry(folder: Path) -> dict[str, Any]:
    try:
        return read_result(folder).to_dict()
    except InputError as error:
        state = "damaged" if (folder / "result.json").exists() else "interrupted"
        return {"run_id": folder.name, "path": str(folder.absolute()), "verdict": state, "reason": error.problem}
