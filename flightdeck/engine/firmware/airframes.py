"""The registry of Gazebo airframes: the bundled ones, those that were scanned, and the user's."""

from __future__ import annotations

from collections.abc import Iterator
from os.path import expanduser
from pathlib import Path

from attrs import Factory, frozen

from flightdeck.engine.files import bundled, read_input
from flightdeck.engine.firmware.builds import Firmware
from flightdeck.engine.settings import Settings, config_dir, data_dir
from flightdeck.engine.spec.expression import PARAMETER_NAME
from flightdeck.engine.spec.nodes import Node, parse_yaml

SCHEMA = 1
FILE_NAME = "models.yaml"
ROOTS = ("ardupilot_gazebo", "sitl_models", "px4_models")
"""The settings that a path may begin with, as in `sitl_models:Gazebo/worlds/a.sdf`."""
CLASSES = {"copter": ("copter",), "px4": ("copter",), "plane": ("plane", "quadplane", "tailsitter")}
KEYS = (
    "doc", "firmware", "vehicle", "world", "spawn", "replace", "frame", "param_files", "params",
    "scripts", "procedures", "launch", "connect", "unclassified",
)  # fmt: skip


@frozen
class Airframe:
    name: str
    firmware: str
    vehicle: str
    world: str
    doc: str = ""
    spawn: str = ""
    """A model to add to the world."""
    replace: dict[str, str] = Factory(dict)
    frame: str = ""
    """A SITL frame whose parameters come first. For PX4, its autostart number."""
    param_files: list[str] = Factory(list)
    params: dict[str, float] = Factory(dict)
    scripts: list[str] = Factory(list)
    procedures: dict[str, str] = Factory(dict)
    launch: list[str] = Factory(list)
    connect: str = ""
    unclassified: str = ""
    """Why a scan could not tell what it is."""


@frozen
class Installations:
    """Where the user keeps Gazebo and the trees that models come from."""

    gazebo: Path | None
    roots: dict[str, Path | None]

    def locate(self, reference: str) -> Path | None:
        """None if it is under a setting that has no value."""
        root, _, inside = reference.partition(":")
        if root not in ROOTS:
            return Path(reference)
        return folder / inside if (folder := self.roots[root]) else None


def installations(settings: Settings, firmware: Firmware | None = None) -> Installations:
    roots: dict[str, Path | None] = {name: getattr(settings, name) for name in ROOTS}
    if not settings.px4_models and firmware and firmware.family == "px4" and firmware.checkout:
        roots["px4_models"] = firmware.checkout / "Tools/simulation/gz"
    absolute = {name: each and each.absolute() for name, each in roots.items()}
    return Installations(settings.gazebo and settings.gazebo.absolute(), absolute)


def scanned_path() -> Path:
    return data_dir() / "scanned-models.yaml"


def own_path(settings: Settings) -> Path:
    return settings.models_file or config_dir() / FILE_NAME


def airframes(settings: Settings) -> dict[str, Airframe]:
    """A later file outranks an earlier one. A file that a setting names must exist."""
    paths = [bundled("scenarios") / "models/gazebo.yaml", scanned_path(), own_path(settings)]
    present = [each for each in paths if each.exists() or each == settings.models_file]
    return {each.name: each for path in present for each in read_airframes(path)}


def read_airframes(path: Path) -> Iterator[Airframe]:
    top = parse_yaml(read_input(path), path).mapping(["schema", "models"])
    if "schema" in top and top["schema"].number() != SCHEMA:
        raise top["schema"].error("has another schema", f"This flightdeck reads schema {SCHEMA}.")
    for name, node in (top["models"].mapping() if "models" in top else {}).items():
        yield _airframe(name, node, path.absolute().parent)


def _airframe(name: str, node: Node, folder: Path) -> Airframe:
    given, nothing = node.mapping(KEYS), Node(None, node.where)
    for key in ("firmware", "vehicle", "world"):
        if key not in given and not (key == "world" and "launch" in given):
            raise node.key_error(f"the model {name} has no {key}", f"Add `{key}:`.")

    def text(key: str) -> str:
        return given[key].text() if key in given else ""

    def paths(key: str) -> list[str]:
        named = (each.text("a path") for each in given.get(key, nothing).items())
        return [
            each if each.partition(":")[0] in ROOTS else str(folder / expanduser(each))  # noqa: PTH111 - leaves an unknown ~user as it is
            for each in named
        ]

    def names(key: str) -> dict[str, str]:
        return {old: new.text() for old, new in given.get(key, nothing).mapping().items()}

    params = given.get("params", nothing).mapping()
    for key in (key for key in params if not PARAMETER_NAME.fullmatch(key)):
        raise params[key].key_error(f"'{key}' is no parameter's name", "Write it in capitals.")
    if "launch" in given and not isinstance(given["launch"].value, list):
        raise given["launch"].error(
            "launch is not run by a shell", "Write a list of words: [gz, sim, ...]."
        )
    if "connect" in given and "launch" not in given:
        raise given["connect"].error(
            "connect needs a launch command", "Add `launch:`, or use --connect."
        )
    firmware = given["firmware"].choice("firmware", CLASSES)
    return Airframe(
        name, firmware, given["vehicle"].choice("vehicle", CLASSES[firmware]), "".join(paths("world")[:1]),
        text("doc"), text("spawn"), names("replace"), text("frame"), paths("param_files"),
        {key: each.number() for key, each in params.items()}, paths("scripts"), names("procedures"),
        [each.text() for each in given.get("launch", nothing).items()], text("connect"), text("unclassified"),
    )  # fmt: skip
