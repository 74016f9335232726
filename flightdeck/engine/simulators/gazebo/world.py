"""A Gazebo server of one run: its own partition, port and workspace, and an end with the run."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import signal
import subprocess
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, BinaryIO

from flightdeck.engine.errors import Cause, Stop
from flightdeck.engine.firmware.airframes import Airframe, Installations
from flightdeck.engine.geo import Home
from flightdeck.engine.process import claim, signal_session, spawn, supervised
from flightdeck.engine.simulators.gazebo import install
from flightdeck.engine.simulators.gazebo.scene import WORLD, Scene
from flightdeck.engine.simulators.gazebo.wind import Wind

FIRST_PORT = 9102
SERVE_SECONDS = 90.0
_NOT_LOADED = re.compile(rb"Failed to load system plugin \[[^\]]*ArduPilot[^\n]*")


class World:
    def __init__(
        self, airframe: Airframe, installed: Installations, *, windy: bool, gui: bool
    ) -> None:
        self.airframe, self.installed, self.windy, self.gui = airframe, installed, windy, gui
        self.name, self.port, self.changes = "", FIRST_PORT, list[str]()
        named = map(installed.locate, [airframe.world, *airframe.param_files, *airframe.scripts])
        plugins = install.plugin_folder(installed) if airframe.firmware != "px4" else None
        self.sources = list(filter(None, [*named, plugins]))
        """Where all that it flies comes from."""
        self.wind: Wind | None = None
        self.server: subprocess.Popen[bytes] | None = None
        self.shared = {"GZ_IP": "127.0.0.1", "GZ_PARTITION": f"flightdeck-{uuid.uuid4().hex[:12]}"}
        """The environment of whatever talks to this world."""
        self._cleanup = ExitStack()

    def prepare(self, workspace: Path, evidence: Path, home: Home) -> None:
        if not (claimed := claim("gazebo", range(200))):
            raise Stop(Cause.SETUP, "no_instance", "every port for Gazebo is in use")
        self._cleanup.enter_context(claimed[1])
        self.port, self._workspace, self._folders = FIRST_PORT + 10 * claimed[0], workspace, []
        for script in filter(None, map(self.installed.locate, self.airframe.scripts)):
            for folder in (workspace / "scripts", evidence / "scripts"):
                folder.mkdir(parents=True, exist_ok=True)
                shutil.copy(script, folder)
        if self.airframe.world:
            scene = Scene(self.airframe, self.installed)
            scene.patch(home, self.port, windy=self.windy, gui=self.gui)
            scene.write(workspace, with_meshes=True)
            scene.write(evidence, with_meshes=False)
            self.sources += scene.documents
            self.name, self.changes, self._folders = scene.name, scene.changes, scene.folders

    def _environment(self) -> dict[str, str]:
        plugins = [
            install.plugin_folder(self.installed),
            os.environ.get("GZ_SIM_SYSTEM_PLUGIN_PATH"),
        ]
        return self.shared | {
            "PATH": install.search_path(self.installed),
            "GZ_SIM_RESOURCE_PATH": os.pathsep.join(
                map(str, [self._workspace / "models", *self._folders])
            ),
            "GZ_SIM_SYSTEM_PLUGIN_PATH": os.pathsep.join(map(str, filter(None, plugins))),
            **(
                {} if self.airframe.launch or self.gui else {"HOME": str(self._workspace)}
            ),  # for its logs
        }

    def serve(
        self, console: BinaryIO, enter: Callable[[], None], waiting: Callable[[], None]
    ) -> None:
        """Returns once Gazebo itself lists the world's clock."""
        self._enter, gz = enter, str(install.program(self.installed))
        places = {"world": self._workspace / WORLD, "port": self.port, "folder": self._workspace}
        words = self.airframe.launch or [gz, "sim", "-s", "-r", "-v", "2", "{world}"]
        command = [
            re.sub(r"\{(world|port|folder)\}", lambda at: str(places[at[1]]), each)
            for each in words
        ]
        self.server = self._start(command, console)
        deadline = time.monotonic() + SERVE_SECONDS
        while not (
            served := re.search(r"^/world/(.+)/clock$", self.ask("topic", "-l"), re.MULTILINE)
        ):
            waiting()
            if self.server.poll() is not None or time.monotonic() > deadline:
                how = (
                    f"within {SERVE_SECONDS:g} s"
                    if self.server.returncode is None
                    else "before it ended"
                )
                raise Stop(
                    Cause.SETUP,
                    "world_failed",
                    f"Gazebo served no world {how}; console.log has its words",
                )
        self.name = served[1]
        if failed := _NOT_LOADED.search(Path(console.name).read_bytes()):
            raise Stop(
                Cause.SETUP, "plugin_failed", f"Gazebo says: {failed[0].decode(errors='replace')}"
            )
        if self.gui:
            self._start([gz, "sim", "-g"], console)
        if self.windy:
            self.wind = Wind(self.name, self.ask)
            self._cleanup.callback(self.wind.close)

    def _start(self, command: Sequence[str], console: BinaryIO) -> subprocess.Popen[bytes]:
        partition = f"GZ_PARTITION={self.shared['GZ_PARTITION']}"
        console.write(f"$ {partition} {shlex.join(command)}\n".encode(errors="replace"))
        streams: dict[str, Any] = {
            "stdin": subprocess.DEVNULL,
            "stdout": console,
            "stderr": console,
        }
        process = spawn(command, self._workspace, self._environment(), self._enter, **streams)
        # Gazebo has nothing to save, and would wait for an autopilot that has gone.
        return self._cleanup.enter_context(
            supervised(process, 3.0 if self.airframe.launch else 0.0)
        )

    def ask(self, *words: str) -> str:
        """What one of Gazebo's tools prints. Its exit status means nothing."""
        command = [str(install.program(self.installed)), *words]
        streams: dict[str, Any] = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.DEVNULL,
        }
        tool = spawn(command, self._workspace, self._environment(), self._enter, **streams)
        with supervised(tool, 0.0), suppress(subprocess.TimeoutExpired):
            return tool.communicate(timeout=20)[0].decode(errors="replace")
        return ""

    def signal(self, sent: signal.Signals) -> None:
        if self.server and self.server.poll() is None:
            signal_session(self.server.pid, sent)

    def check_alive(self) -> None:
        if self.server and (status := self.server.poll()) is not None:
            raise Stop(Cause.BROKEN, "simulator_killed", f"Gazebo ended with status {status}")

    def close(self) -> None:
        self._cleanup.close()
