"""Turn a logged flight into a scenario: its aircraft, parameters, mission and commands, and its cause as a fault."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import asdict

from flightdeck.cli.common.flying import watched
from flightdeck.cli.common.options import add_file, add_json, add_settings, settings_of
from flightdeck.cli.common.output import say, say_json
from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence.result import Result
from flightdeck.engine.execution.executor import fly_all
from flightdeck.engine.faults import FAULTS
from flightdeck.engine.files import write_atomically, writing
from flightdeck.engine.flight.run_plan import RunPlan
from flightdeck.engine.judge.diagnosis.cause import Cause
from flightdeck.engine.messages import join, msg
from flightdeck.engine.reproduction.check import fly_suspects
from flightdeck.engine.reproduction.likeness import Likeness
from flightdeck.engine.reproduction.scenario import Reconstruction
from flightdeck.engine.spec.scenario.library import is_yaml


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("log", type=Path, metavar="LOG")
    add_file(parser, "--out", msg("Default: the log's name with .yaml, in this folder."))
    parser.add_argument("--force", action="store_true", help=msg("Replace the file if it exists."))
    parser.add_argument(
        "--mass", type=float, metavar="KG", help=msg("As it flew. No log tells it.")
    )
    parser.add_argument(
        "--check",
        action="store_true",
        help=msg("Fly each likely cause. Exit with 1 if none reproduces the flight."),
    )
    add_settings(parser, "firmware", "model", "runs_dir")
    add_json(parser)


def run(arguments: Namespace) -> int:
    out, settings = arguments.out or Path(f"{arguments.log.stem}.yaml"), settings_of(arguments)
    if not is_yaml(out):
        raise InputError(msg("cannot hold a scenario"), msg("Name a .yaml file."), out)
    made = Reconstruction(arguments.log, out, arguments.mass)
    files = made.files(made.suspects[0])
    if any(path.exists() and path.samefile(arguments.log) for path in files):
        raise InputError(
            msg("is the log itself"), msg("Choose another file with --out."), arguments.log
        )
    if not arguments.force:
        _refuse_to_replace(files)
    _write(files)

    def fly(plans: Sequence[RunPlan]) -> list[Result]:
        with watched(settings, steps=False) as (_, controls):
            return fly_all(plans, settings.jobs, controls=controls)

    matches = fly_suspects(made, settings, fly) if arguments.check else []
    if matches and matches[0].is_reproduced:
        _write(made.files(matches[0].causes))
    if arguments.json:
        say_json(_facts(made, files, matches))
    else:
        _say(made, files, matches)
    if not matches or matches[0].is_reproduced:
        return 0
    return 1 if matches[0].was_flown else matches[0].result.exit_code or 3


def _refuse_to_replace(files: Mapping[Path, str]) -> None:
    for path, text in files.items():
        if path.exists() and path.read_bytes() != text.encode():
            remedy = msg("Choose another with --out, or replace it with --force.")
            raise InputError(msg("exists already"), remedy, path)


def _write(files: Mapping[Path, str]) -> None:
    for path, text in files.items():
        with writing(path):
            write_atomically(path, text)


def _facts(
    made: Reconstruction, files: Mapping[Path, str], matches: Sequence[Likeness]
) -> dict[str, Any]:
    trials = [
        {
            "causes": [cause.code for cause in match.causes],
            "sizes": [
                {name: float(value) for name, value in cause.size.items()} for cause in match.causes
            ],
            "injected": [cause.code for cause in match.causes if made.can_inject(cause)],
            "reproduced": match.is_reproduced,
            "differences": match.differences,
            "distance": match.distance and asdict(match.distance),
            "run": match.result.path,
        }
        for match in matches
    ]
    diagnosis = made.diagnosis.to_dict()
    return {
        "scenario": str(made.out),
        "files": list(map(str, files)),
        "outcome": diagnosis["outcome"],
        "causes": diagnosis["causes"],
        "unrecovered": made.unrecovered,
        "reproduced": trials[0]["reproduced"] if trials else None,
        "distance": trials[0]["distance"] if trials else None,
        "trials": trials,
        "result": matches[0].result.to_dict() if matches else None,
    }


def _with_its_size(cause: Cause) -> str:
    size = ", ".join(f"{name} {value:g}" for name, value in cause.size.items())
    return f"{cause.code} ({size})" if size and cause.code in FAULTS else cause.code


def _say(made: Reconstruction, files: Mapping[Path, str], matches: Sequence[Likeness]) -> None:
    say(made.diagnosis.summary)
    say(msg("Wrote {listed}. Not recovered:", listed=", ".join(map(str, files))))
    for line in made.unrecovered:
        say(msg("  {line}", line=line))
    for match in matches:
        flown = join(msg(" and "), map(_with_its_size, match.causes)) or msg("no cause")
        verdict = msg("reproduced") if match.is_reproduced else msg("not reproduced")
        if match.is_reproduced or not match.causes or any(map(made.can_inject, match.causes)):
            say(msg("{verdict}, with {flown}", verdict=verdict, flown=flown))
        else:
            say(
                msg(
                    "not tested: this simulator has no fault for {causes}. Without one, the flight differs:",
                    causes=", ".join(cause.code for cause in match.causes),
                )
            )
        if distance := match.distance:
            apart = msg(
                "The tracks are {mean:.2f} m apart on average and {largest:.2f} m at most.",
                mean=distance.mean,
                largest=distance.largest,
            )
            say(msg("  {line}", line=apart))
        for line in [*match.differences, match.result.path]:
            say(msg("  {line}", line=line))
