"""Turn a logged flight into a scenario: its modes, sticks, mission, and the parameters that shape how it flies."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from attrs import asdict

from flightdeck.cli.common import results as show
from flightdeck.cli.common.options import add_json, add_settings, settings_of
from flightdeck.cli.common.output import say, say_json
from flightdeck.cli.common.progress import progress
from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence.result import Result
from flightdeck.engine.files import write_atomically
from flightdeck.engine.flight.controls import Controls
from flightdeck.engine.settings import Settings
from flightdeck.engine.spec.paramfile import read_params
from flightdeck.engine.studies.executor import cancelling_on_signals, fly_all
from flightdeck.engine.studies.planning import plan_suite
from flightdeck.engine.tools.fromlog import Reconstruction, distance_between


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("log", type=Path, metavar="LOG")
    parser.add_argument(
        "--out",
        type=Path,
        metavar="FILE",
        help="Default: the log's name with .yaml, in this folder.",
    )
    parser.add_argument("--force", action="store_true", help="Replace the file if it exists.")
    parser.add_argument(
        "--check",
        action="store_true",
        help="Fly it, and report the distance between the two tracks.",
    )
    add_settings(parser, "firmware", "model", "runs_dir")
    add_json(parser)


def run(arguments: Namespace) -> int:
    out, settings = arguments.out or Path(f"{arguments.log.stem}.yaml"), settings_of(arguments)
    mission = out.with_suffix(".waypoints")
    reconstruction = Reconstruction(arguments.log, mission.name)
    if any(each.exists() and each.samefile(arguments.log) for each in (out, mission)):
        raise InputError("is the log itself", "Choose another file with --out.", out)
    for path, text in ((out, reconstruction.text), (mission, reconstruction.mission_text)):
        if text and path.exists() and path.read_bytes() != text.encode() and not arguments.force:
            raise InputError(
                "exists already", "Choose another with --out, or replace it with --force.", path
            )
    _write(reconstruction, out, mission)
    result = _fly(out, settings) if arguments.check else None
    if (
        result
        and result.code == "param_missing"
        and (known := Path(result.path) / "params.parm").exists()
    ):
        reconstruction = Reconstruction(
            arguments.log,
            mission.name,
            reconstruction.log.params.keys() - read_params(known).keys(),
        )
        _write(reconstruction, out, mission)
        result = _fly(out, settings)
    distance = distance_between(reconstruction, result) if result else None
    if arguments.json:
        say_json(
            {
                "scenario": str(out),
                "unrecovered": reconstruction.unrecovered,
                "distance": distance and asdict(distance),
                "result": result and result.to_dict(),
            }
        )
    else:
        say(
            f"Wrote {out}"
            + (f" and {mission}" if reconstruction.mission_text else "")
            + ". Not recovered:"
        )
        for line in reconstruction.unrecovered:
            say(f"  {line}")
        if result:
            show.headline(result)
            show.footer(result)
            apart = (
                distance
                and f"{distance.mean:.2f} m apart on average and {distance.largest:.2f} m at most"
            )
            say(f"The tracks are {apart}." if apart else "There are no two tracks to compare.")
            if result.note:
                say(result.note)
    return 0 if not result else result.exit_code or (0 if distance else 3)


def _write(reconstruction: Reconstruction, out: Path, mission: Path) -> None:
    out.parent.mkdir(parents=True, exist_ok=True)
    if reconstruction.mission_text:
        write_atomically(mission, reconstruction.mission_text)
    write_atomically(out, reconstruction.text)


def _fly(path: Path, settings: Settings) -> Result:
    controls = Controls(settings.speed)
    with cancelling_on_signals(controls), progress([path.stem]) as watcher:
        return fly_all(plan_suite([path], settings), 1, watcher, controls)[0]
