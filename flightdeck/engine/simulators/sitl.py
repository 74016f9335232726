"""ArduPilot SITL: on fibers where that works, else on the gate, else on TCP."""

from __future__ import annotations

import re
import socket
import statistics
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from flightdeck.engine.logs.tlog import EPOCH
from flightdeck.engine.messages import msg
from flightdeck.engine.simulators.base import Simulator, TransportMaker
from flightdeck.engine.simulators.fibers.library import (
    check_firmware,
    compiled,
    marks_of,
    patched_copy,
    preloading,
)
from flightdeck.engine.simulators.fibers.link import FiberLink
from flightdeck.engine.simulators.fibers.transport import Fibers
from flightdeck.engine.simulators.gate import Gate
from flightdeck.engine.simulators.network import Network
from flightdeck.engine.simulators.tcp import Tcp
from flightdeck.engine.spec.formats.paramfile import params_text

TOP_SPEED = 1000
PHYSICS_RATE = 1200
"""SIM_RATE_HZ, unless that is set."""
STANDING_PARAMS = {
    # Otherwise arming waits for the logger's thread, which takes wall time.
    "LOG_DISARMED": 1,
    # At full speed the logger's thread falls behind. A limit on the rate in flight would help, but
    # which records it keeps depends on when the log was opened, and metrics would then vary.
    "LOG_FILE_BUFSIZE": 16000,
    "LOG_DARM_RATEMAX": 2,
    # It costs a tenth of the simulator's time, and reads zero rpm unless motor vibration is on.
    "SIM_ESC_TELEM": 0,
}
_LOGGED_TIME = re.compile(rb"\xa3\x95.(.{5})\0\0\0", re.DOTALL)


class Sitl(Simulator):
    """One ArduPilot SITL process."""

    standing_params = STANDING_PARAMS

    def transports(self) -> list[TransportMaker]:
        def fibers(_reason: str) -> Fibers:
            return Fibers(self, self._build_for_fibers, self._start_on_fibers)

        def tcp(reason: str) -> Tcp:
            return Tcp(self, self._start_process, reason or msg("the TCP link was asked for"))

        gate = partial(Gate, self, self._start_on_console)
        named: dict[str, list[TransportMaker]] = {"tcp": [tcp], "gate": [gate, tcp]}
        return named.get(self.launch.link, [fibers, gate, tcp])

    def _build_for_fibers(self) -> Path:
        """The library to preload, or for a static binary the patched copy that runs in its place."""
        firmware = self.launch.firmware
        assert firmware.binary
        check_firmware(firmware, self.launch.params)
        return compiled() if "loader" in marks_of(firmware.binary) else patched_copy(firmware)

    def _start_on_fibers(self, built: Path, link: FiberLink) -> None:
        launch = self.launch
        assert launch.firmware.binary
        marks = marks_of(launch.firmware.binary)
        step = int(1e6 / max(1, launch.params.get("SIM_RATE_HZ", PHYSICS_RATE))) * 1000
        variables = [f"FLIGHTDECK_STEP_NS={step}"]
        if "loader" in marks:
            variables.insert(0, preloading(built, launch.folder))
        program = ["env", *variables, str(launch.firmware.binary if "loader" in marks else built)]
        network = self.private_network(socket.SOCK_STREAM)
        self._start_on_console(
            network, link.their_control.fileno(), link.their_serial.fileno(), program
        )
        if not launch.checkpoints:  # a checkpoint's forks would inherit the core
            self.share_a_core()

    def _start_on_console(
        self, network: Network, stdin: int, stdout: int, program: Sequence[str] = ()
    ) -> int:
        return self._start_process(
            ["--console"], TOP_SPEED, network, program, stdin=stdin, stdout=stdout
        )

    def _start_process(
        self,
        serial: Sequence[str],
        speed: int,
        network: Network,
        program: Sequence[str] = (),
        **streams: int,
    ) -> int:
        """`serial` are the options for serial 0, and `program` stands in for its binary. Returns its process id."""
        launch, home = self.launch, self.launch.home
        (launch.folder / "defaults.parm").write_text(
            params_text({**self.standing_params, **launch.params})
        )
        physics = ["--sim-port-out", str(self.world.port)] if self.world else []
        # A reboot leaves out `-w`, but would repeat `--wipe`.
        command = [
            *(program or [str(launch.firmware.binary)]), *serial, "-w", "--model", launch.physics, *physics,
            "--speedup", str(speed),
            "--home", f"{home.lat},{home.lon},{home.alt},{home.heading:.2f}",
            "--start-time", str(EPOCH), "--defaults", "defaults.parm", "--rc-in-port", "0",
            *(word for port in (1, 2, 5, 6, 7, 8) for word in (f"--serial{port}", "none")),
            *launch.options,  # last, as a port's last mention counts
        ]  # fmt: skip
        environment = {"SITL_PANIC_EXIT": "1"}
        if launch.firmware.checkout:
            environment["AP_SCRIPTS_DIR_PATH"] = str(launch.firmware.checkout / "Tools/scripts")
        return self.run(command, environment, network.namespaces, None, **streams)

    def own_logs(self) -> list[Path]:
        return sorted(self.launch.folder.glob("logs/*.BIN"))

    def log_reaches(self, moment: float) -> bool:
        if not (path := max(self.own_logs(), default=None)):
            return True
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - 2048))
            stamps = _LOGGED_TIME.findall(file.read())
        times = [int.from_bytes(stamp, "little") / 1e6 for stamp in stamps]
        return bool(times) and statistics.median(times) >= moment
