"""The functions behind `import flightdeck`. An argument left at None takes its setting's value."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path

from flightdeck.engine.errors import FlightdeckError as FlightdeckError
from flightdeck.engine.errors import InputError as InputError
from flightdeck.engine.evidence.result import Result as Result
from flightdeck.engine.evidence.result import read_result
from flightdeck.engine.evidence.runs import find_run
from flightdeck.engine.evidence.status import HAND_FLIGHT
from flightdeck.engine.execution import replay as replays
from flightdeck.engine.execution.executor import fly_all
from flightdeck.engine.execution.planning import plan_suite, the_only
from flightdeck.engine.execution.replay import Replay as Replay
from flightdeck.engine.execution.restoring import with_logs
from flightdeck.engine.execution.suite import find_one
from flightdeck.engine.flight.rejudging import judge_again
from flightdeck.engine.flight.run_plan import make_plan
from flightdeck.engine.live.hand_flight import hand_scenario
from flightdeck.engine.live.scripted import FlightEnded as FlightEnded
from flightdeck.engine.live.scripted import LiveVehicle as LiveVehicle
from flightdeck.engine.logs.param_source import read_param_source
from flightdeck.engine.settings import load_settings, read_settings
from flightdeck.engine.spec.formats.paramfile import ParamFile
from flightdeck.engine.tools.checking import check_file


def run(
    scenario: str | Path = "hover",
    *,
    firmware: str | Path | None = None,
    model: str | None = None,
    seed: int = 0,
    inputs: Mapping[str, float | bool | str] | None = None,
    params: Mapping[str, float] | None = None,
    param_files: Iterable[str | Path] = (),
    skip_unknown_params: bool | None = None,
    speed: float | str | None = None,
    runs_dir: str | Path | None = None,
) -> Result:
    """Fly one scenario. Bad input raises InputError; whatever happens in flight is a Result."""
    settings = load_settings(
        firmware=firmware,
        model=model,
        speed=speed,
        runs_dir=runs_dir,
        skip_unknown_params=skip_unknown_params,
    )
    plans = plan_suite([find_one(scenario)], settings, seed, inputs, params, _read(param_files))
    return fly_all([the_only(plans)])[0]


def run_suite(
    scenarios: Iterable[str | Path],
    *,
    firmware: str | Path | None = None,
    model: str | None = None,
    seed: int = 0,
    inputs: Mapping[str, float | bool | str] | None = None,
    params: Mapping[str, float] | None = None,
    param_files: Iterable[str | Path] = (),
    skip_unknown_params: bool | None = None,
    speed: float | str | None = None,
    runs_dir: str | Path | None = None,
    jobs: int | None = None,
) -> list[Result]:
    """Fly names, files, folders and globs, several at a time."""
    settings = load_settings(
        firmware=firmware,
        model=model,
        speed=speed,
        runs_dir=runs_dir,
        skip_unknown_params=skip_unknown_params,
        jobs=jobs,
    )
    words = [scenarios] if isinstance(scenarios, str | Path) else scenarios
    return fly_all(
        plan_suite(words, settings, seed, inputs, params, _read(param_files)), settings.jobs
    )


def launch(
    *,
    name: str = HAND_FLIGHT,
    allow: Iterable[str] = (),
    firmware: str | Path | None = None,
    model: str | None = None,
    seed: int = 0,
    params: Mapping[str, float] | None = None,
    param_files: Iterable[str | Path] = (),
    skip_unknown_params: bool | None = None,
    speed: float | str | None = None,
    runs_dir: str | Path | None = None,
    ros2: bool = False,
) -> LiveVehicle:
    """Start a vehicle, and return it once it is ready. Use it in a `with`, or close it."""
    settings = load_settings(
        firmware=firmware,
        model=model,
        speed=speed,
        runs_dir=runs_dir,
        skip_unknown_params=skip_unknown_params,
    )
    keys = {"allow": [allow] if isinstance(allow, str) else list(allow), "ros2": ros2}
    return LiveVehicle(
        make_plan(
            hand_scenario([], name, keys),
            settings,
            seed=seed,
            params=params,
            param_files=_read(param_files),
        )
    )


def check(file: str | Path) -> str:
    """Validate a scenario, procedure, mission or parameter file, and return the hash of its meaning."""
    return check_file(find_one(file), load_settings()).hash


def load_run(run: Result | str | Path = "latest", *, runs_dir: str | Path | None = None) -> Result:
    """The stored result of a run, named by its folder, its id or `latest`."""
    return read_result(_folder(run, runs_dir))


def judge(
    run: Result | str | Path,
    scenario: str | Path | None = None,
    *,
    runs_dir: str | Path | None = None,
) -> Result:
    """Judge a stored run again, by its own scenario or by one with other criteria."""
    settings = load_settings()
    return judge_again(
        with_logs(_folder(run, runs_dir), settings), find_one(scenario) if scenario else None
    )


def replay(
    run: Result | str | Path,
    *,
    firmware: str | Path | None = None,
    runs_dir: str | Path | None = None,
) -> Replay:
    """Fly a run's stored inputs again, and compare the digests. The new run goes beside the old."""
    folder = _folder(run, runs_dir)
    return replays.replay(
        folder,
        load_settings(runs_dir=runs_dir or folder.parent),
        str(firmware) if firmware else None,
    )


def _read(paths: Iterable[str | Path]) -> list[ParamFile]:
    listed = [paths] if isinstance(paths, str | Path) else paths
    return [read_param_source(Path(path)) for path in listed]


def _folder(run: Result | str | Path, runs_dir: str | Path | None) -> Path:
    return find_run(
        run.path if isinstance(run, Result) else run, read_settings(runs_dir=runs_dir).runs_dir
    )
