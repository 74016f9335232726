"""Settings, resolved as flag, environment variable, project file, user file, default."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from attrs import field, fields, frozen

from flightdeck.engine.errors import InputError, nearest
from flightdeck.engine.folders import cache_dir, config_dir, expanded
from flightdeck.engine.language import LANGUAGES
from flightdeck.engine.messages import msg, own_word
from flightdeck.engine.plugin_loader import load_plugins
from flightdeck.engine.settings_files import FILE_NAME, settings_files
from flightdeck.engine.tomlfile import read_toml


def _positive(value: object) -> float:
    number = float(str(value))
    if not 0 < number < math.inf:
        raise ValueError
    return number


def _speed(value: object) -> float:
    return math.inf if value in ("max", math.inf) else _positive(str(value).removesuffix("x"))


def _count(value: object) -> int:
    if (count := int(str(value))) < 0:
        raise ValueError
    return count


def _text(value: object) -> str:
    if not isinstance(value, str | Path):
        raise ValueError
    return str(value)


def _path(value: object) -> Path:
    if value == "":
        raise ValueError
    return expanded(_text(value))


def _words(value: object) -> tuple[str, ...]:
    return tuple(map(_text, value) if isinstance(value, list) else _text(value).split())


def _paths(value: object) -> tuple[Path, ...]:
    return tuple(map(_path, value if isinstance(value, list) else _text(value).split(os.pathsep)))


def _flag(value: object) -> bool:
    return ["false", "0", "true", "1"].index(str(value).lower()) > 1


def _port(value: object) -> int:
    if (port := _count(value)) > 65535:
        raise ValueError
    return port


def _one_of(*words: str) -> Callable[[object], str]:
    return lambda value: words[words.index(str(value))]


def _setting(default: object, read: Callable[[object], object], wants: str, doc: str) -> Any:
    return field(default=default, metadata={"read": read, "wants": wants, "doc": doc})


@frozen
class Settings:
    """Every setting, with its default and its help."""

    firmware: str = _setting(
        "",
        _text,
        msg("a name or a path"),
        msg("Firmware to fly. Empty picks a registered one that fits."),
    )
    model: str = _setting(
        "", _text, msg("a name"), msg("Model or aircraft file to fly. Empty picks one that fits.")
    )
    runs_dir: Path = _setting(Path("runs"), _path, msg("a folder"), msg("Where runs are kept."))
    procedures_dir: Path | None = _setting(
        None, _path, msg("a folder"), msg("Your own procedures, which outrank the bundled ones.")
    )
    plugins: tuple[Path, ...] = _setting(
        (),
        _paths,
        msg("a list of Python files"),
        msg(
            "Files that add steps, metrics, signals, faults or vehicles. They run as code, with your rights."
        ),
    )
    speed: float = _setting(
        math.inf, _speed, msg("a number above 0, or max"), msg("Simulated seconds per real second.")
    )
    jobs: int = _setting(
        0, _count, msg("a whole number"), msg("Flights at once. 0 uses every core.")
    )
    link: str = _setting(
        "auto",
        _one_of("auto", "fibers", "gate", "tcp"),
        msg("auto, fibers, gate or tcp"),
        msg(
            "How to drive the simulator. `auto` takes the first that "
            "works. tcp never repeats; PX4 repeats only on fibers."
        ),
    )
    skip_unknown_params: bool = _setting(
        False,
        _flag,
        msg("true or false"),
        msg("Fly without the parameters that the firmware lacks."),
    )
    keep_logs: bool = _setting(
        False,
        _flag,
        msg("true or false"),
        msg("In a campaign or an experiment, keep the logs and reports of runs that pass, too."),
    )
    open_ports: bool = _setting(
        False,
        _flag,
        msg("true or false"),
        msg(
            "Where no network namespace is granted, fly Gazebo or PX4's own threads with their ports open."
        ),
    )
    watchdog: float = _setting(
        20.0,
        _positive,
        "seconds",
        msg("Real seconds of silence after which a simulator counts as frozen."),
    )
    px4_releases: str = _setting(
        "https://api.github.com/repos/PX4/PX4-Autopilot/releases?per_page=100",
        _text,
        "a URL",
        msg("Where `firmware get px4` finds the releases."),
    )
    firmware_manifest: str = _setting(
        "https://firmware.ardupilot.org/manifest.json.gz",
        _text,
        "a URL",
        msg("The list of official builds that `firmware get` reads."),
    )
    gazebo: Path | None = _setting(
        None,
        _path,
        msg("a folder"),
        msg("Gazebo's installation, which holds bin/gz. Default: `gz` on PATH."),
    )
    ardupilot_gazebo: Path | None = _setting(
        None, _path, msg("a folder"), msg("A built checkout of the ardupilot_gazebo plugin.")
    )
    sitl_models: Path | None = _setting(
        None, _path, msg("a folder"), msg("A checkout of SITL_Models.")
    )
    px4_models: Path | None = _setting(
        None, _path, msg("a folder"), msg("PX4's Gazebo models. Default: those in PX4's checkout.")
    )
    models_file: Path | None = _setting(
        None,
        _path,
        msg("a file"),
        msg("Your own Gazebo models. Default: `models.yaml` in your config folder."),
    )
    gui: bool = _setting(False, _flag, msg("true or false"), msg("Open Gazebo's window."))
    profile: Path | None = _setting(
        None,
        _path,
        msg("a file"),
        msg("Revisions that this machine must have before anything flies."),
    )
    connect: str = _setting(
        "",
        _text,
        msg("an address"),
        msg("Attach to a running simulator, such as tcp:127.0.0.1:5760."),
    )
    connect_logs: Path | None = _setting(
        None, _path, msg("a folder"), msg("Where that simulator writes its own logs.")
    )
    builds_dir: Path | None = _setting(
        None,
        _path,
        msg("a folder"),
        msg("Build trees and finished builds. Default: in your cache folder."),
    )
    build_command: str = _setting(
        "", _text, msg("a shell command"), msg("Builds your fork, in place of the usual command.")
    )
    build_inputs: tuple[str, ...] = _setting(
        (),
        _words,
        msg("a list of patterns"),
        msg("Further paths that can change your fork's binary."),
    )
    loose_submodules: tuple[str, ...] = _setting(
        (),
        _words,
        msg("a list of paths"),
        msg("Submodules to build as checked out, whatever a commit pins."),
    )
    assistant: str = _setting(
        "",
        _one_of("", "openai", "anthropic"),
        msg("openai or anthropic"),
        msg("The protocol of a language model. Empty is off."),
    )
    assistant_model: str = _setting("", _text, msg("a name"), msg("The model to ask."))
    assistant_url: str = _setting(
        "", _text, "a URL", msg("Its API's base, which ends in /v1. Default: the provider's.")
    )
    assistant_max_tokens: int = _setting(
        32000,
        _count,
        msg("a whole number"),
        msg("The most tokens for an answer and its thinking, with `anthropic`."),
    )
    scripts_dir: Path | None = _setting(
        None,
        _path,
        msg("a folder"),
        msg("Scripts for the cockpit's picker. Default: `scripts` in your config folder."),
    )
    lang: str = _setting(
        "",
        _one_of("", *LANGUAGES),
        msg("en or tr"),
        msg("The language of what is shown. Default: the locale's."),
    )
    theme: str = _setting("dark", _text, msg("a name"), msg("The cockpit's theme."))
    gcs_port: int = _setting(
        14550, _port, msg("a port"), msg("Telemetry goes to a ground station here. 0 is off.")
    )
    script_port: int = _setting(
        14551, _port, msg("a port"), msg("Scripts reach the vehicle here. 0 picks a free one.")
    )
    mavproxy_port: int = _setting(
        14552, _port, msg("a port"), msg("MAVProxy reaches it here. 0 picks a free one.")
    )
    plot_port: int = _setting(
        9870, _port, msg("a port"), msg("JSON goes to PlotJuggler here. 0 is off.")
    )
    sources: Mapping[str, str] = field(factory=dict, eq=False)


SETTINGS = {attribute.name: attribute for attribute in fields(Settings) if attribute.metadata}


def load_settings(**flags: object) -> Settings:
    """The settings in force, with their plug-ins loaded. For whatever plans or judges a flight."""
    settings = read_settings(**flags)
    load_plugins(settings.plugins)
    return settings


def read_settings(**flags: object) -> Settings:
    """The settings in force, without running any code that they name. For whatever only looks."""
    values: dict[str, Any] = {}
    sources: dict[str, str] = {}
    for name, raw, source, base in _candidates(flags):
        about = SETTINGS[name].metadata
        try:
            value = about["read"](raw)
        except ValueError:
            raise InputError(
                msg("{name} cannot be {raw}", name=name, raw=f"{raw!r}"),
                msg("Give {about}.", about=own_word(about["wants"])),
                source,
            ) from None
        if base and isinstance(value, Path):
            value = base / value
        elif base and about["read"] is _paths:
            value = tuple(base / path for path in value)
        elif base and name == "firmware" and os.sep in value:
            value = str(base / _path(value))
        values[name], sources[name] = value, source
    return Settings(**values, sources=sources)


def _candidates(flags: Mapping[str, object]) -> Iterator[tuple[str, object, str, Path | None]]:
    for path in settings_files():
        for name, value, where in read_toml(path):
            if name not in SETTINGS:
                raise InputError(
                    msg("unknown setting '{name}'", name=name), nearest(name, SETTINGS), where
                )
            if name.startswith(("assistant", "open_ports")) and path.parent != config_dir():
                # Or a folder that someone else wrote could have your key sent to them, or open ports.
                remedy = msg(
                    "Move it to {config_dir}, or export FLIGHTDECK_{name}.",
                    config_dir=config_dir() / FILE_NAME,
                    name=name.upper(),
                )
                raise InputError(
                    msg("{name} cannot be set in a project's file", name=name), remedy, where
                )
            yield name, value, where, path.parent
    for name in SETTINGS:
        variable = f"FLIGHTDECK_{name.upper()}"
        if os.environ.get(variable):
            yield name, os.environ[variable], variable, None
    for name, value in flags.items():
        if value is not None:
            yield name, value, f"--{name.replace('_', '-')}", None


def builds_dir(settings: Settings) -> Path:
    return (settings.builds_dir or cache_dir()).absolute()
