"""List the stored runs, newest first.

`runs prune` frees disk, and `runs baseline RUN` marks a run that it must keep.
"""

from __future__ import annotations

import math
import re
import shutil
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from flightdeck.cli.common.options import add_json, add_settings, settings_for_looking
from flightdeck.cli.common.output import note, say, say_json, table
from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence import pruning
from flightdeck.engine.evidence.index import IndexEntry, read_index
from flightdeck.engine.evidence.naming import name_of
from flightdeck.engine.evidence.result import read_result, unread_state
from flightdeck.engine.evidence.runs import find_run, run_dirs
from flightdeck.engine.evidence.status import status_of
from flightdeck.engine.execution.restoring import with_logs
from flightdeck.engine.formatting import TRAINER_NOTE
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import Tier

COLUMNS = ("verdict", "run_id", "firmware", "model", "seed", "digest", "code", "name")
AGES = {"s": 1, "min": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_PREFIXES = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12}
SIZES = {prefix + unit: size for prefix, size in _PREFIXES.items() for unit in ("", "b")}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=("list", "prune", "baseline"), default="list")
    parser.add_argument(
        "run", nargs="?", metavar="RUN", help=msg("With baseline: the run to mark.")
    )
    parser.add_argument(
        "--remove", action="store_true", help=msg("With baseline: take the mark away.")
    )
    parser.add_argument(
        "--older-than",
        metavar="AGE",
        help=msg("With prune: remove runs older than this, such as 30d or 12h."),
    )
    parser.add_argument(
        "--max-size",
        metavar="SIZE",
        help=msg("With prune: remove the oldest until the rest fit, such as 2G."),
    )
    parser.add_argument("--dry-run", action="store_true", help=msg("With prune: only list them."))
    parser.add_argument("--limit", "-n", type=int, metavar="N", help=msg("Only the newest N."))
    add_settings(parser, "runs_dir")
    add_json(parser)


def run(arguments: Namespace) -> int:
    action = {"list": _list, "prune": _prune, "baseline": _baseline}[arguments.action]
    action(settings_for_looking(arguments).runs_dir, arguments)
    return 0


def _list(runs_dir: Path, arguments: Namespace) -> None:
    if arguments.json:
        say_json([_entry(folder) for folder in run_dirs(runs_dir)[: arguments.limit]])
    elif not (listed := read_index(runs_dir)[: arguments.limit]):
        note(
            msg(
                "There are no runs in {runs_dir}. `flightdeck run hover` makes one.",
                runs_dir=runs_dir,
            )
        )
    else:
        table(map(_row, listed), columns=[column.upper() for column in COLUMNS])
        if any(entry.tier == Tier.TRAINER for entry in listed):
            say(msg("trainer: {trainer_note}", trainer_note=TRAINER_NOTE))


def _row(entry: IndexEntry) -> list[object]:
    seed = entry.seed if entry.tier else ""  # a run without a result has none
    flown = [entry.firmware, entry.model, seed, entry.digest[:12]]
    return [entry.shown_as, entry.run_id, *flown, entry.code, entry.name]


def _baseline(runs_dir: Path, arguments: Namespace) -> None:
    folder = find_run(arguments.run or "latest", runs_dir)
    if not arguments.remove:  # a baseline outlives its firmware
        with_logs(folder)
    pruning.mark_baseline(folder, not arguments.remove)
    if arguments.json:
        say_json({"run_id": folder.name, "baseline": not arguments.remove})
    else:
        say(
            msg("{name} is no longer a baseline.", name=folder.name)
            if arguments.remove
            else msg("{name} is now a baseline.", name=folder.name)
        )


def _prune(runs_dir: Path, arguments: Namespace) -> None:
    if arguments.run or not (arguments.older_than or arguments.max_size):
        remedy = msg("Give --older-than 30d, --max-size 2G, or both.")
        raise InputError(msg("prune needs a limit, and cannot be given a run"), remedy)
    if re.fullmatch(r"[\d.]+ ?[mM]?", (arguments.older_than or "-").strip()):
        problem = msg("the age '{older_than}' is ambiguous", older_than=arguments.older_than)
        raise InputError(
            problem, msg("Give its unit: s, min, h, d or w, as in 180d."), "--older-than"
        )
    age = _limit(arguments.older_than, AGES, msg("30d or 12h"))
    doomed = dict(
        pruning.prunable(runs_dir, age, _limit(arguments.max_size, SIZES, msg("500M or 2G")))
    )
    if not arguments.dry_run:
        for folder in doomed:
            shutil.rmtree(folder)
    names, total = [path.name for path in doomed], sum(doomed.values())
    if arguments.json:
        say_json({"dry_run": arguments.dry_run, "removed": names, "bytes": total})
    else:
        what = msg("{count} run(s), {total:.1f} MB", count=len(doomed), total=total / 1000000.0)
        table((key.name, f"{size / 1e6:.1f} MB") for key, size in doomed.items())
        say(
            msg("Would remove {what}.", what=what)
            if arguments.dry_run
            else msg("Removed {what}.", what=what)
        )


def _limit(text: str | None, units: Mapping[str, int], example: str) -> float:
    if not text:
        return math.inf
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?([a-z]*)", text.strip().lower())
    if not found or found[2] not in units:
        raise InputError(
            msg("cannot read '{text}'", text=text), msg("Write it like {example}.", example=example)
        )
    return float(found[1]) * units[found[2]]


def _entry(folder: Path) -> dict[str, Any]:
    try:
        result, marked = read_result(folder), pruning.is_baseline(folder)
        shown = {"baseline": marked, "status": status_of(result).word, "name": name_of(folder)}
        return result.to_dict() | shown
    except InputError as error:
        return {
            "run_id": folder.name,
            "path": str(folder.absolute()),
            "verdict": unread_state(folder),
            "reason": error.problem,
        }
