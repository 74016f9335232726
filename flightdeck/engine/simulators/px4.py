"""PX4 with its own physics, SIH, or with Gazebo's. It runs on fibers where that works, else on UDP."""

from __future__ import annotations

import fcntl
import lzma
import os
import re
import shlex
import socket
import tempfile
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
from attrs import evolve

from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.errors import Cause, FlightAborted
from flightdeck.engine.geo import Home
from flightdeck.engine.link.frames import Message
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import Code
from flightdeck.engine.process import claim
from flightdeck.engine.simulators.base import Simulator, TransportMaker
from flightdeck.engine.simulators.fibers.library import (
    check_firmware,
    compiled,
    marks_of,
    preloading,
)
from flightdeck.engine.simulators.fibers.link import FiberLink
from flightdeck.engine.simulators.fibers.transport import Fibers
from flightdeck.engine.simulators.network import Network
from flightdeck.engine.simulators.transport import UnsuitableError
from flightdeck.engine.simulators.udp import Udp

TOP_SPEED = 8
BASE_PORT = 18570
INSTANCES = range(64)
LOCK = "/tmp/px4_lock-{}"
BOOTED = b"Startup script returned successfully"
STANDING_PARAMS = {
    # The start-up script multiplies these by the speed. We keep to the vehicle's clock, so they
    # go back, with some room for the jitter of a link that is not in lockstep.
    "COM_DL_LOSS_T": 10,
    "COM_RC_LOSS_T": 2,
    "COM_OF_LOSS_T": 2,
    "COM_OBC_LOSS_T": 5,
    "MAV_SYS_ID": 1,  # or it would depend on how many others are running
    # Log from boot to shutdown, without the topics that only an estimator replay needs.
    "SDLOG_MODE": 2,
    "SDLOG_PROFILE": 1,
    "SYS_FAILURE_EN": 1,  # lets a motor be stopped, and is read only at boot
}
PREFLIGHT_DISARM = "COM_DISARM_PRFLT"
"""Some versions multiply this too. It goes back to the airframe's own, as a plane must have it off."""
LOG_LAG = 2.5
"""Seconds of flight after which the logger has written a moment out."""
NO_DDS = "alias uxrce_dds_client=true"
"""On fibers. Its script would name the topics after the instance, which depends on what else runs."""
DDS_PORT = 8888
START_DDS = (
    "param set UXRCE_DDS_KEY 1",
    "param set UXRCE_DDS_PTCFG 1",  # the agent then keeps to UDP on loopback
    f"px4-uxrce_dds_client --instance $px4_instance start -t udp -p {DDS_PORT}",
)
INHERITED = ("PATH", "LD_LIBRARY_PATH", "HOME", "TMPDIR")
"""All that it gets of our environment on fibers. Its script pipes `env`, and would block on a long one."""


class Px4Sitl(Simulator):
    """One PX4 process."""

    standing_params = STANDING_PARAMS
    _instance: int | None = None
    _params_before_restart: Mapping[str, float] = {}
    _booted = False
    _clock = 0.0
    _dds_door: socket.socket | None = None

    def transports(self) -> list[TransportMaker]:
        def fibers(_reason: str) -> Fibers:
            return Fibers(self, self._build_for_fibers, self._start_on_fibers)

        udp = partial(Udp, self, self._start_on_udp)
        return [udp] if self.launch.link in ("gate", "tcp") else [fibers, udp]

    @property
    def home(self) -> Home:
        """SIH keeps its place in 32-bit parameters. As floats, they move it by up to a metre."""
        home = self.launch.home
        if self.world or _has_integer_place(self._build):
            return home
        return evolve(home, lat=float(np.float32(home.lat)), lon=float(np.float32(home.lon)))

    def start(self) -> None:
        super().start()
        if not self.world:
            self.power_cycle = self._restart

    def _build_for_fibers(self) -> Path:
        firmware = self.launch.firmware
        assert firmware.binary
        check_firmware(firmware, {})
        marks = marks_of(firmware.binary)
        if "loader" not in marks:
            raise UnsuitableError(msg("the firmware is not a dynamically linked program"))
        if "gcov" in marks:
            from flightdeck.engine.simulators.fibers.symbols import exports_of

            if "__gcov_dump" not in exports_of(firmware.binary):
                raise UnsuitableError(msg("a build with gcov writes its counts as its threads end"))
        return compiled(autopilot="px4")

    def _start_on_fibers(self, library: Path, link: FiberLink) -> None:
        # With or without a network of its own, the library keeps MAVLink off it.
        network = Network(socket.SOCK_DGRAM, bound=False)
        self.cleanup.callback(network.close)
        if self.launch.dds and network.private:
            self._dds_door = network.socket
            network.socket.bind(("127.0.0.1", DDS_PORT))
            network.socket.setblocking(False)
        # With a partner's address, it speaks before it is spoken to.
        command = ["env", preloading(library, self.launch.folder)]
        command += self._prepare("-t 127.0.0.1", [NO_DDS])
        streams = {"stdin": link.their_control.fileno(), "stdout": link.their_serial.fileno()}
        if self.launch.terminal is not None:
            streams["stderr"] = self.launch.terminal
        self.run(command, self._environment(speed=1), network.namespaces, INHERITED, **streams)

    def why_no_dds(self) -> str:
        assert self.launch.firmware.binary
        if "xrce" not in marks_of(self.launch.firmware.binary):
            return msg("this PX4 was built without uxrce_dds_client")
        if not self.transport.takes_turns:
            return msg("it needs fibers, and {why}", why=self.transport.reason)
        if not self.launch.dds:
            return msg("the vehicle was launched without `ros2=True`")
        return "" if self._dds_door else msg("the system grants no network namespace")

    def dds_door(self) -> socket.socket:
        assert self._dds_door
        return self._dds_door

    def _start_on_udp(self, network: Network) -> int:
        """Returns the port on which it listens."""
        command = self._prepare(f"-o {network.socket.getsockname()[1]}")
        terminal = self.launch.terminal
        streams = {} if terminal is None else dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
        self.run(command, self._environment(TOP_SPEED), network.namespaces, None, **streams)
        return self._port

    def _prepare(self, partner: str, lines: Sequence[str] = ()) -> list[str]:
        """Returns its command. `partner` holds options for its MAVLink, and `lines` go into its start-up."""
        launch = self.launch
        assert launch.firmware.binary
        self._instance = self._claim_instance() if self._instance is None else self._instance
        # Its scripts do not quote paths, so it gets a plain one to work in.
        plain = Path(self.cleanup.enter_context(tempfile.TemporaryDirectory(prefix="flightdeck-")))
        (plain / "work").symlink_to(launch.folder)
        (plain / "build").symlink_to(self._build)
        self._write_hooks(partner, lines)
        return [
            str(launch.firmware.binary), *(["-d"] if launch.terminal is None else []),
            "-i", str(self._instance), "-w", str(plain / "work"), "-s", "start.sh", str(plain / "build/etc"),
        ]  # fmt: skip

    @property
    def _build(self) -> Path:
        assert self.launch.firmware.binary
        return self.launch.firmware.binary.resolve().parents[1]

    def note_ready(self) -> None:
        if self.launch.checkpoints and self.transport.takes_turns and self._instance is not None:
            # Forks of this process outlive it, so they must need nothing of its own.
            Path(LOCK.format(self._instance)).unlink(missing_ok=True)
            (etc := self.launch.folder / "etc").unlink(missing_ok=True)
            etc.symlink_to(self._build / "etc")
        elif self.transport.takes_turns and self.process:
            self.share_a_core()
        super().note_ready()

    def reseed(self, seed: int) -> None:
        """Steps wait for its heartbeat, which comes once a second, and so would undo a delay."""
        self.transport.reseed(seed)

    def _restart(self, params: Mapping[str, float]) -> None:
        """PX4's SITL refuses to reboot. Its parameters and mission stay in its folder."""
        folder = self.launch.folder
        self.transport.ensure_process()
        self.transport.disconnect()
        self.end_process()
        (folder / "booted").unlink()
        with passing_over(FileNotFoundError):  # the next log may get the same name
            (folder / "log").rename(folder / f"boot{len(list(folder.glob('boot*'))):04}")
        self._booted, self._clock, self._params_before_restart = False, 0.0, params
        self.transport.restart()

    def _environment(self, speed: int) -> dict[str, str]:
        autostart, _, model = self.launch.physics.partition(":")
        environment = {
            "PX4_SYS_AUTOSTART": autostart,
            "PX4_SIMULATOR": "sihsim",
            "PX4_SIM_MODEL": model,
            "PX4_SIM_SPEED_FACTOR": str(speed),
            "PX4_HOME_LAT": str(self.home.lat),
            "PX4_HOME_LON": str(self.home.lon),
            "PX4_HOME_ALT": str(self.home.alt),
        }
        if not self.world and _has_integer_place(self._build):
            environment["PX4_HOME_LAT"] = str(round(self.home.lat * 1e7))
            environment["PX4_HOME_LON"] = str(round(self.home.lon * 1e7))
        if not self.world:
            return environment
        return {
            **environment,
            **self.world.shared,
            "PATH": self.world.search_path,  # its start-up script asks `gz` about the world
            "PX4_SIMULATOR": "gz",
            "PX4_GZ_STANDALONE": "1",
            "PX4_SIM_SPEED_FACTOR": "1",
            "PX4_GZ_WORLD": self.world.name,
            "PX4_GZ_MODEL_NAME": self.world.airframe.spawn,
        }

    def _claim_instance(self) -> int:
        """PX4 names its ports, its lock and its shell's socket by this number."""
        for number in INSTANCES:
            if not _held_by_another_px4(number) and (claimed := claim("px4", [number])):
                self.cleanup.enter_context(claimed[1])
                return number
        raise FlightAborted(
            Cause.SETUP,
            Code.NO_INSTANCE,
            msg("all {count} PX4 instances are in use", count=len(INSTANCES)),
        )

    @property
    def _port(self) -> int:
        return BASE_PORT + (self._instance or 0)

    def _write_hooks(self, partner: str, first: Sequence[str]) -> None:
        """The start-up script finds these two by PATH, which is how PX4 means them to be replaced."""
        folder = self.launch.folder
        params = {**self.standing_params, **self.launch.params}
        if _has_integer_place(self._build):  # and its script passes over PX4_HOME_ALT
            params = {"SIH_LOC_H0": self.home.alt, **params}
        if PREFLIGHT_DISARM in self._params_before_restart:
            params[PREFLIGHT_DISARM] = self._params_before_restart[PREFLIGHT_DISARM]
        params = {
            name: self._params_before_restart.get(name, value) for name, value in params.items()
        }
        files = {
            "start.sh": [
                'PATH="$PWD:$PATH"',
                ". etc/init.d-posix/rcS",
                *(START_DDS if self._dds_door else ()),
                f"echo {shlex.quote(BOOTED.decode())} > booted",
            ],
            # Every version runs this one after the airframe's defaults, and before any module.
            "px4-rc.simulator": [
                f"param reset {PREFLIGHT_DISARM}",
                *(f"param set {name} {value:.10g}" for name, value in params.items()),
                *first,
                ". etc/init.d-posix/px4-rc.simulator",
            ],
            "px4-rc.mavlink": [f"mavlink start -x -u {self._port} {partner} -r 4000000 -m custom"],
        }
        for name, lines in files.items():
            (folder / name).write_text("\n".join(lines) + "\n")

    @property
    def booted(self) -> bool:
        """At speed it can arm before its logger has started, so we wait for the script's end."""
        if not (self._booted or self.transport.takes_turns):
            self._booted = (self.launch.folder / "booted").exists()
        return self._booted

    def read(self) -> list[Message] | None:
        messages = super().read()
        if messages is not None and self.transport.takes_turns:
            self._booted = True
        for message in messages or ():
            if message.name == "ATTITUDE":
                self._clock = message["time_boot_ms"] / 1000
        return messages

    def own_logs(self) -> list[Path]:
        folder = self.launch.folder
        return [*sorted(folder.glob("boot*/*/*.ulg")), *sorted(folder.glob("log/*/*.ulg"))]

    def log_reaches(self, moment: float) -> bool:
        return not self._clock or self._clock > moment + LOG_LAG


@lru_cache(maxsize=8)
def _has_integer_place(build: Path) -> bool:
    """Whether SIH takes its latitude and longitude in 1e-7 degrees, as up to v1.15."""
    with passing_over(OSError, lzma.LZMAError):
        described = lzma.decompress((build / "etc/extras/parameters.json.xz").read_bytes())
        return bool(re.search(rb'"name": *"SIH_LOC_LAT0",[^}]*"type": *"Int32"', described))
    return False


def _held_by_another_px4(instance: int) -> bool:
    try:
        descriptor = os.open(LOCK.format(instance), os.O_RDWR)
    except FileNotFoundError:
        return False
    except OSError:
        return True
    try:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return True
    finally:
        os.close(descriptor)
    return False
