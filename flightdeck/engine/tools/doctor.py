"""Checks the machine. It changes nothing on it, unless it is asked to build."""

from __future__ import annotations

import importlib.metadata
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from attrs import frozen

from flightdeck.engine.errors import FlightdeckError
from flightdeck.engine.firmware import registry
from flightdeck.engine.firmware.building import Builder, Progress
from flightdeck.engine.firmware.discovery import Firmware, builds_at
from flightdeck.engine.firmware.gazebo_airframes import installations
from flightdeck.engine.firmware.git import open_repo
from flightdeck.engine.firmware.pins import State, agreements, pinnable_parts, read_profile
from flightdeck.engine.firmware.recipes import targets_of
from flightdeck.engine.flight.choosing import firmware_choices
from flightdeck.engine.flight.environment import machine_state
from flightdeck.engine.folders import data_dir
from flightdeck.engine.formatting import command_line
from flightdeck.engine.link.mavproxy import MAVPROXY_FIX, find_mavproxy
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import Tier
from flightdeck.engine.settings import Settings, read_settings
from flightdeck.engine.simulators.fibers.library import compiled
from flightdeck.engine.simulators.gazebo import install
from flightdeck.engine.simulators.lockstep import why_no_gate
from flightdeck.engine.simulators.transport import UnsuitableError

OK, WARNING, PROBLEM = "ok", "warning", "problem"
ENOUGH_BYTES = 500e6
FLOWN_ON = msg(
    "ArduCopter 4.5, ArduPilot 4.6 and 4.8-dev (June 2026), and PX4 1.15 and of March and August 2026"
)


@frozen
class Diagnosis:
    """One line of `doctor`, with its remedy."""

    name: str
    status: str
    detail: str
    fix: str = ""
    """A command that works when pasted."""


def examine(**flags: object) -> list[Diagnosis]:
    try:
        settings, checks = read_settings(**flags), []
    except FlightdeckError as error:
        settings, checks = Settings(), [Diagnosis("settings", PROBLEM, str(error))]
    return [
        Diagnosis(
            "python",
            OK,
            msg("{split} at {executable}", split=sys.version.split()[0], executable=sys.executable),
        ),
        *_packages(),
        *checks,
        _folder(
            msg("runs folder"),
            settings.runs_dir,
            'export FLIGHTDECK_RUNS_DIR="$HOME/flightdeck-runs"',
        ),
        _folder(msg("data folder"), data_dir(), 'export XDG_DATA_HOME="$HOME/flightdeck-data"'),
        _fibers(),
        _lockstep(),
        *_firmware(settings),
        Diagnosis("versions", OK, msg("flightdeck was flown on {flown_on}", flown_on=FLOWN_ON)),
        *_gazebo(settings),
        *_profile(settings),
        _mavproxy(),
    ]


def _fibers() -> Diagnosis:
    try:
        with tempfile.TemporaryDirectory() as folder:
            compiled(Path(folder))
    except UnsuitableError as error:
        return Diagnosis(
            "fibers",
            WARNING,
            msg("{error}; neither PX4 nor flights with Lua will repeat", error=error),
        )
    return Diagnosis("fibers", OK, msg("the library compiles"))


def _lockstep() -> Diagnosis:
    if why := why_no_gate():
        return Diagnosis(
            msg("lockstep gate"),
            WARNING,
            msg("{why}; ArduPilot flies on TCP, and does not repeat", why=why),
        )
    return Diagnosis(msg("lockstep gate"), OK, msg("this kernel lets flightdeck step SITL's clock"))


def _mavproxy() -> Diagnosis:
    if found := find_mavproxy():
        return Diagnosis("mavproxy", OK, found)
    detail = msg("not on PATH; only the cockpit's MAVProxy pane needs it")
    return Diagnosis("mavproxy", WARNING, detail, MAVPROXY_FIX)


def this_machine(settings: Settings) -> dict[str, State]:
    builds = [
        firmware for choice in reversed(firmware_choices(settings)) for firmware in choice.values()
    ]
    bridged = next((firmware for firmware in builds if firmware.autopilot.has_gazebo_bridge), None)
    return machine_state(builds, installations(settings, bridged), pinnable_parts())


def _profile(settings: Settings) -> Iterator[Diagnosis]:
    if settings.profile:
        profile = read_profile(settings.profile)
        for status in agreements(profile, this_machine(settings), profile.pins):
            allowed = msg(", with changes that it allows") if status.dirty else ""
            detail = status.problem or msg("{found}{allowed}", found=status.found, allowed=allowed)
            yield Diagnosis(
                msg("profile {part}", part=status.part), PROBLEM if status.problem else OK, detail
            )


def _gazebo(settings: Settings) -> Iterator[Diagnosis]:
    """Gazebo is optional, so only a part that a setting names can be a problem."""
    installed, models = installations(settings), settings.sitl_models
    version = install.version(installed)
    found = {
        "gazebo": version and f"Gazebo Sim {version}",
        "ardupilot_gazebo": (folder := install.plugin_folder(installed))
        and folder / install.PLUGIN,
        "sitl_models": models and (models / "Gazebo/worlds").is_dir() and models,
    }
    for name, there in found.items():
        if there:
            yield Diagnosis(name, OK, str(there))
        elif named := getattr(settings, name):
            wanted = {
                "gazebo": msg("working bin/gz"),
                "ardupilot_gazebo": f"build/{install.PLUGIN}",
            }
            yield Diagnosis(
                name,
                PROBLEM,
                msg(
                    "{named} has no {wanted}", named=named, wanted=wanted.get(name, "Gazebo/worlds")
                ),
            )
        elif version or name == "gazebo":
            yield Diagnosis(name, WARNING, msg("not set; only Gazebo models need it"))
    if version and not version.startswith("8."):
        yield Diagnosis(
            "gazebo", WARNING, msg("the models are made for Harmonic, which is version 8")
        )


def examine_checkout(
    path: Path, vehicle: str | None, settings: Settings, build: Progress | None
) -> Iterator[Diagnosis]:
    """Whether it can be investigated. With `build`, its HEAD is built in our tree, and run."""
    try:
        repo = open_repo(path)
        head = repo.commit("HEAD")
        if repo.shallow:
            yield Diagnosis(
                "history", WARNING, msg("the clone is shallow"), repo.command("fetch --unshallow")
            )
        if not shutil.which("ccache"):
            yield Diagnosis(
                "ccache", WARNING, msg("not on PATH, so each bisect step compiles more")
            )
        for target in targets_of(repo, head.id, vehicle):
            builder = Builder(repo, target, settings)
            lacking = [
                Diagnosis(msg("build {target}", target=target), PROBLEM, *lack)
                for lack in builder.lacking()
            ]
            yield from lacking or [
                Diagnosis(
                    msg("build {target}", target=target),
                    OK,
                    msg(
                        "{short} can be built, by: {command}",
                        short=head.short,
                        command=builder.command,
                    ),
                )
            ]
            if build and not lacking:
                folder = builder.build(head.id, build).required("HEAD")
                built = builds_at(
                    folder, msg("{target} at {short}", target=target, short=head.short)
                )[target]
                if built.tier != Tier.TRAINER:
                    yield _runs(built, "")
    except FlightdeckError as error:
        yield Diagnosis("checkout", PROBLEM, error.headline, error.remedy)


def _packages() -> Iterator[Diagnosis]:
    try:
        wanted = [
            requirement
            for requirement in importlib.metadata.requires("flightdeck") or ()
            if "extra ==" not in requirement
        ]
    except importlib.metadata.PackageNotFoundError:
        yield Diagnosis(
            "packages",
            WARNING,
            msg("flightdeck runs from a folder, so its requirements are unknown"),
        )
        return
    found = []
    for requirement in wanted:
        name = re.split(r"[^\w.-]", requirement)[0]
        try:
            found.append(f"{name} {importlib.metadata.version(name)}")
        except importlib.metadata.PackageNotFoundError:
            yield Diagnosis(
                msg("package {name}", name=name),
                PROBLEM,
                msg("not installed"),
                shlex.join([sys.executable, "-m", "pip", "install", requirement]),
            )
    yield Diagnosis("packages", OK, ", ".join(found))


def _folder(name: str, path: Path, fix: str) -> Diagnosis:
    existing = next(file for file in (path.absolute(), *path.absolute().parents) if file.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK | os.X_OK)):
        return Diagnosis(
            name,
            PROBLEM,
            msg("{existing} is not a folder that can be written", existing=existing),
            fix,
        )
    free = shutil.disk_usage(existing).free
    if free < ENOUGH_BYTES:
        return Diagnosis(
            name,
            WARNING,
            msg("{path} has only {free:.0f} MB free", path=path, free=free / 1000000.0),
            fix,
        )
    return Diagnosis(
        name, OK, msg("{path}, {free:.1f} GB free", path=path, free=free / 1000000000.0)
    )


def _firmware(settings: Settings) -> Iterator[Diagnosis]:
    try:
        known = registry.registered()
    except FlightdeckError as error:
        file = str(registry.registry_path())
        yield Diagnosis(
            "firmware", PROBLEM, str(error), shlex.join(["mv", file, f"{file}.damaged"])
        )
        return
    if not known and not settings.firmware:
        yield Diagnosis(
            "firmware",
            WARNING,
            msg("none is registered, so only the trainer flies"),
            "flightdeck firmware get copter",
        )
    for name in dict.fromkeys([*known, *filter(None, [settings.firmware])]):
        remove = command_line("firmware", "remove", name) if name in known else ""
        try:
            yield from (
                _runs(firmware, remove)
                for firmware in registry.resolve(name).values()
                if firmware.tier != Tier.TRAINER
            )
        except FlightdeckError as error:
            path = known.get(name, Path(name))
            inert = path.is_file() and not os.access(path, os.X_OK)
            fix = shlex.join(["chmod", "+x", str(path)]) if inert else remove
            yield Diagnosis(f"firmware {name}", PROBLEM, error.headline, fix)


def _runs(firmware: Firmware, fix: str) -> Diagnosis:
    name, flag = f"firmware {firmware.name}", firmware.family.help_flag
    with tempfile.TemporaryDirectory() as scratch:
        try:
            done = subprocess.run(
                [str(firmware.binary), flag],
                cwd=scratch,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=10,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            return Diagnosis(
                name,
                PROBLEM,
                msg("{binary} does not run: {error}", binary=firmware.binary, error=error),
                fix,
            )
    said = (done.stdout + done.stderr).decode(errors="replace")
    if not re.search("--speedup|-i <instance>", said):
        last = said.strip().rpartition("\n")[2] or msg(
            "exit status {returncode}", returncode=done.returncode
        )
        return Diagnosis(
            name,
            PROBLEM,
            msg("{binary} does not answer like SITL: {last}", binary=firmware.binary, last=last),
            fix,
        )
    return Diagnosis(
        name,
        OK,
        msg(
            "{family_name} works: {binary}",
            family_name=firmware.family_name,
            binary=firmware.binary,
        ),
    )
