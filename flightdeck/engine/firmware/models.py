"""Models: the frames that a firmware can fly, each with its physics and default parameters."""

from __future__ import annotations

import ast
import json
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from attrs import field, frozen

from flightdeck.engine.catalogue import Catalogue
from flightdeck.engine.firmware.discovery import Firmware
from flightdeck.engine.firmware.gazebo_airframes import (
    SCHEMA,
    Airframe,
    Installations,
    airframes,
    installations,
)
from flightdeck.engine.folders import bundled
from flightdeck.engine.messages import msg
from flightdeck.engine.settings import Settings
from flightdeck.engine.spec.aircraft import AircraftFile, Pack
from flightdeck.engine.spec.expressions.parser import PARSING
from flightdeck.engine.spec.formats.paramfile import ParamFile, read_defaults, read_params
from flightdeck.engine.spec.yaml_nodes import parse_yaml, read_yaml
from flightdeck.engine.vehicles.families import FirmwareFamily
from flightdeck.engine.vehicles.kinds import kind_of_frame

AUTOTEST = "Tools/autotest"
FRAME_FILE = "frame.json"
_PHYSICAL = ("SIH_", "SIM_BAT", "BATT_AMP_PERVLT", "GRIP_", "SIM_GRPS_", "SERVO13_")
EXTERNAL_PHYSICS = "JSON"
"""ArduPilot's name for physics that another program computes."""


@frozen
class Model:
    """What `--model` names: the simulator's physics, and the parameters that go with it."""

    name: str
    vehicle: str
    """The kind that it is expected to be. The vehicle is probed once it has booted."""
    physics: str
    params: Mapping[str, float] = field(factory=dict)
    files: tuple[Path, ...] = ()
    doc: str = ""
    airframe: Airframe | None = None
    """If it flies in Gazebo."""
    base: Model | None = None
    """The frame whose parameters come before its own."""
    frame_file: Path | None = None
    """The JSON file that its physics names, if that is not built into the firmware."""
    frame: str = ""
    """That file's text, once it has been read."""
    aircraft: AircraftFile | None = None
    """If it was made from the user's own."""
    kept_as: str = ""
    """The name of that file beside a stored copy of the scenario."""
    param_files: tuple[ParamFile, ...] = ()
    """Those of the aircraft, which any others outrank."""
    pack: Pack | None = None
    """The aircraft's battery, if the simulator drains it."""
    unhonoured: tuple[str, ...] = ()
    """How the simulator falls short of the aircraft."""

    @property
    def own_files(self) -> dict[str, bytes]:
        """The aircraft's, by their names beside a stored copy of the scenario."""
        return {**self.aircraft.files, self.kept_as: self.aircraft.source} if self.aircraft else {}

    @property
    def physical_params(self) -> dict[str, float]:
        """An aircraft's physics, which parameters that were saved from it or from a simulation do not change."""
        params = self.params if self.aircraft else {}
        return {name: value for name, value in params.items() if name.startswith(_PHYSICAL)}

    @property
    def word(self) -> str:
        """What names it in a scenario that lies beside `own_files`."""
        return self.kept_as or self.name

    def defaults(self) -> dict[str, float]:
        from_files = (
            item
            for path in self.files
            for item in (read_params if self.airframe else read_defaults)(path).items()
        )
        return (self.base.defaults() if self.base else {}) | dict(from_files) | dict(self.params)


def battery_of_frame(frame: str) -> dict[str, float]:
    """The parameters whose defaults a frame's JSON gives."""
    names = {"maxVoltage": "SIM_BATT_VOLTAGE", "battCapacityAh": "SIM_BATT_CAP_AH"}
    given = parse_yaml(frame.encode(), Path(FRAME_FILE)).mapping() if frame else {}
    return {name: given[key].number() for key, name in names.items() if key in given}


def models_of(firmware: Firmware, settings: Settings) -> dict[str, Model]:
    """The usual model of each vehicle class comes before the others of that class."""
    frames, installed = frames_of(firmware), installations(settings, firmware)
    fitting = [
        airframe for airframe in airframes(settings).values() if airframe.family is firmware.family
    ]
    return frames | {
        airframe.name: _gazebo_model(airframe, frames, installed) for airframe in fitting
    }


def _gazebo_model(
    airframe: Airframe, frames: Mapping[str, Model], installed: Installations
) -> Model:
    """The model that flies this airframe in Gazebo.

    A parameter file that is missing is left out here, and named when the flight is prepared.
    """
    base = frames.get(airframe.frame)
    located = filter(None, map(installed.locate, airframe.param_files))
    files = tuple(path for path in located if path.is_file())
    bridged = airframe.family.autopilot.has_gazebo_bridge
    physics = f"{airframe.frame}:gz_{airframe.spawn}" if bridged else EXTERNAL_PHYSICS
    return Model(
        airframe.name,
        airframe.vehicle,
        physics,
        airframe.params,
        files,
        doc=airframe.doc,
        airframe=airframe,
        base=base,
    )


def frames_of(firmware: Firmware) -> dict[str, Model]:
    """The models that need no Gazebo."""
    bundled_frames = _bundled_models().get(firmware.family_name, {})
    own = {name: model for name, model in bundled_frames.items() if not _lacks(firmware, model)}
    if not firmware.checkout or not firmware.family.frames_section:
        return own
    return own | _checkout_models(firmware.checkout, firmware.family, Catalogue.version)


_MISWIRED = b"PWM_MAIN_FUNC5 203\nparam set-default PWM_MAIN_FUNC6 101"
"""In 1.15 the airplane's script puts its rudder and its motor on outputs that SIH does not read."""


def _lacks(firmware: Firmware, model: Model) -> bool:
    """Whether this is a build of PX4 that lists its airframes, and has none of this kind that flies."""
    if not (firmware.binary and firmware.family.airframe_scripts):
        return False
    folder = firmware.binary.resolve().parent / firmware.family.airframe_scripts
    scripts = folder.glob(f"{model.physics.partition(':')[0]}_*")
    return folder.is_dir() and all(_MISWIRED in script.read_bytes() for script in scripts)


@cache
def _bundled_models() -> dict[str, dict[str, Model]]:
    path = bundled("scenarios") / "models" / "frames.yaml"
    families: dict[str, dict[str, Model]] = {}
    for name, node in read_yaml(path, ["models"], SCHEMA).get("models").mapping().items():
        keys = node.mapping()
        params = {key: value.number() for key, value in keys["params"].mapping().items()}
        model = Model(
            name, keys["vehicle"].text(), keys["physics"].text(), params, (), keys["doc"].text()
        )
        families.setdefault(keys["firmware"].text(), {})[name] = model
    return families


@lru_cache(maxsize=64)
def _checkout_models(checkout: Path, family: FirmwareFamily, plugins: int) -> dict[str, Model]:
    models = {}
    frames = _vehicle_info(checkout).get(family.frames_section, {}).get("frames", {})
    for name, frame in frames.items():
        listed = frame.get("default_params_filename", [])
        files = tuple(
            checkout / AUTOTEST / name for name in ([listed] if isinstance(listed, str) else listed)
        )
        elsewhere = frame.get("external") or name.startswith(
            ("gazebo", "airsim", "scrimmage", "jsbsim")
        )
        other_binary = not family.binary.endswith(frame.get("waf_target", ""))
        if not (elsewhere or other_binary) and all(file.is_file() for file in files):
            kind, physics = kind_of_frame(family, name), frame.get("model", name)
            models[name] = Model(
                name,
                kind.name,
                physics,
                kind.frame_params,
                files,
                msg("The firmware's checkout defines it."),
                frame_file=_frame_file(checkout, physics),
            )
    return models


def _frame_file(checkout: Path, physics: str) -> Path | None:
    name = physics.partition(":")[2]
    if not name.endswith(".json") or name.startswith("@"):
        return None
    return next(filter(Path.is_file, (checkout / name, checkout / AUTOTEST / name)), None)


def _vehicle_info(checkout: Path) -> dict[str, Any]:
    """The checkout's list of frames. Its Python is read as data, never run."""
    path = checkout / AUTOTEST / "pysim" / "vehicleinfo.json"
    try:
        if path.is_file():
            return dict(json.loads(path.read_bytes()))
        with PARSING:
            tree = ast.parse(path.with_suffix(".py").read_bytes())
        for node in ast.walk(tree):
            if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "self.options":
                return dict(ast.literal_eval(node.value))
    except (OSError, ValueError, SyntaxError):
        pass  # the bundled frames remain
    return {}
