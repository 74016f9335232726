"""What the runner needs of any simulator."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import signal
import socket
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, ClassVar, Protocol

from attrs import Factory, evolve, frozen

from flightdeck.engine.debug_log import log, passing_over
from flightdeck.engine.errors import Breakdown, Cause, FlightAborted
from flightdeck.engine.exec_wrapper import can_withhold_ports
from flightdeck.engine.files import printable
from flightdeck.engine.firmware.discovery import COUNTS, Firmware
from flightdeck.engine.geo import Home
from flightdeck.engine.link.dialect import mav, text_of
from flightdeck.engine.link.events import EventWording, Wording
from flightdeck.engine.link.frames import Message, Splitter
from flightdeck.engine.link.link import OURSELVES
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import Code
from flightdeck.engine.process import claim, end_session, spawn
from flightdeck.engine.simulators.network import Network
from flightdeck.engine.simulators.transport import FIBERS, Transport, UnsuitableError

if TYPE_CHECKING:
    from flightdeck.engine.simulators.gazebo.world import World

CRASHES = (signal.SIGSEGV, signal.SIGABRT, signal.SIGFPE, signal.SIGBUS, signal.SIGILL)
_READ_BY_SIMULATORS = ("PX4_", "SITL_")
"""Variables that would change a flight without being among its inputs."""
_DYING = re.compile(
    rb"(?m)(PANIC:|^flightdeck: .* did not start|^.*[Aa]ssertion.* failed|ERROR: (Floating|segm|abort)).*"
)


@frozen(kw_only=True)
class Launch:
    """All that a simulator is started with."""

    firmware: Firmware
    physics: str
    params: Mapping[str, float]
    """Set at boot. The firmware ignores the names that it lacks."""
    home: Home
    seed: int
    folder: Path
    """Empty, and the simulator's alone."""
    console: BinaryIO
    options: Sequence[str] = ()
    """The scenario's further words for SITL's command line."""
    link: str = "auto"
    """As the setting has it."""
    checkpoints: Path | None = None
    """Where flights that boot alike share that boot."""
    boot_key: str = ""
    """The same for those."""
    step_keys: Mapping[int, str] = Factory(dict)
    """By a number of steps: the same for those that also begin with the same steps."""
    terminal: int | None = None
    """A pty for the simulator's own shell, if it has one."""
    world: World | None = None
    connect: str = ""
    """The address of an autopilot that we do not start."""
    logs: Path | None = None
    """Where that one writes its logs."""
    alone: bool = True
    """Whether it is the flight's only simulator."""
    open_ports: bool = False
    """Whether it may open ports beyond loopback, where it gets no network of its own."""
    dds: bool = False
    """Whether its DDS client is wanted."""


def greeting() -> bytes:
    """A heartbeat, for an autopilot that speaks only once it is spoken to."""
    beat = mav.MAVLink_heartbeat_message(mav.MAV_TYPE_GCS, mav.MAV_AUTOPILOT_INVALID, 0, 0, 0, 3)
    return bytes(beat.pack(mav.MAVLink(None, *OURSELVES)))


class Process(Protocol):
    """A running simulator, whether it is our child or a fork of another."""

    @property
    def pid(self) -> int: ...

    def poll(self) -> int | None: ...

    def wait(self) -> int | None: ...


TransportMaker = Callable[[str], Transport]
"""Takes the reason why the transport before it could not be used, which is empty for the first."""


class Simulator(ABC):
    """A vehicle's process, with its folder and its logs. Its `transport` carries its MAVLink."""

    standing_params: ClassVar[Mapping[str, float]] = {}
    """What flightdeck itself needs set. A model or a user may set them otherwise."""

    def __init__(self, launch: Launch, waiting: Callable[[], None]) -> None:
        self.launch, self.world, self.waiting = launch, launch.world, waiting
        self.log_name = launch.firmware.autopilot.own_log
        self.splitter = Splitter(launch.console.write)
        self.process: Process | None = None
        self.command = ""
        self.power_cycle: Callable[[Mapping[str, float]], None] | None = None
        """Restarts an autopilot that cannot reboot itself, given its parameters."""
        self.progressing: Callable[[], None] = lambda: None
        """Is called while it works without the flight hearing of it."""
        self.cleanup = ExitStack()
        self._is_kept_from_ports = False
        first, *self._fallbacks = self.transports()
        self.transport = first("")

    @abstractmethod
    def transports(self) -> list[TransportMaker]:
        """Those that the flight may use, the best first."""

    def start(self) -> None:
        try:
            self.transport.start()
        except UnsuitableError as error:
            self._fall_back(error.why)

    def read(self) -> list[Message] | None:
        """What it wrote since the last read. None after a moment of silence."""
        try:
            return self.transport.read()
        except UnsuitableError as error:
            self.stop()
            self.splitter.pending = b""
            shutil.rmtree(self.launch.folder / "logs", ignore_errors=True)
            self._fall_back(error.why)
            return []

    def _fall_back(self, why: str) -> None:
        if self.launch.link == FIBERS:
            reason = msg(
                "the fibers link was asked for, but {why}. Use --link auto or --link gate", why=why
            )
            raise FlightAborted(Cause.SETUP, Code.NO_FIBERS, reason)
        log.debug("%s cannot be used, as %s", self.transport.name, why)
        self.transport = self._fallbacks.pop(0)(why)
        self.start()

    @property
    def unrepeatable(self) -> str:
        """Why this flight will not repeat bit for bit, if it will not."""
        if self.world:
            return msg("Gazebo runs its sensors on threads of their own")
        return self.transport.unrepeatable

    @property
    def home(self) -> Home:
        """Where the aircraft will really stand."""
        return self.launch.home

    @property
    def logs(self) -> bool:
        return True

    def serve_world(self, network: Network) -> None:
        if self.world:
            self.cleanup.callback(self.world.close)
            self.world.serve(self.launch.console, network.namespaces, self.waiting)

    def note_ready(self) -> None:
        """Is told once, when the vehicle is ready for its first step and before that is sent."""
        self.transport.note_progress(0)

    def reseed(self, seed: int) -> None:
        """Gives the sensors other noise from now on, where a later start would not."""

    def why_no_dds(self) -> str:
        """Empty if its DDS client runs."""
        return msg("flightdeck serves it only on PX4")

    def dds_door(self) -> socket.socket:
        """The socket that its DDS client takes for the agent. It does not block."""
        raise NotImplementedError

    @property
    def wording(self) -> Wording:
        """For an autopilot that sends events by number."""
        binary = self.launch.firmware.binary
        build = binary.resolve().parent.parent if binary else self.launch.folder
        return EventWording(build / "etc/extras/all_events.json.xz")

    @abstractmethod
    def own_logs(self) -> list[Path]:
        """The autopilot's, oldest first."""

    def log_reaches(self, moment: float) -> bool:
        """`moment` counts from the latest boot."""
        return True

    def drain(self, moment: float, seconds: float) -> None:
        """Let the autopilot's logger catch up. It writes from a thread, and SITL quits unflushed."""
        with passing_over(FlightAborted, OSError):
            self.transport.ensure_process()  # a flight that ended early is owed a log all the same
            deadline = time.monotonic() + seconds
            while self.process and not self.log_reaches(moment) and time.monotonic() < deadline:
                self.transport.release()
                if self.read() is None:
                    self.check_alive()

    @property
    def booted(self) -> bool:
        return True

    def run(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        namespaces: Sequence[int] = (),
        inherited: Collection[str] | None = None,
        **streams: Any,
    ) -> int:
        """Starts its process, and returns that one's id.

        `inherited` are the only ones of our variables that it gets, if they are given. Its output
        goes to the console, unless `streams` names other places.
        """
        settings = [f"{name}={shlex.quote(value)}" for name, value in environment.items()]
        self.command = " ".join([*settings, shlex.join(command)])
        console = self.launch.console
        console.write(f"$ {self.command}\n".encode(errors="replace"))
        # A build with gcov would otherwise add its counts to those of other flights.
        # The path is relative, so that a fork leaves them in its own run.
        counting = {"GCOV_PREFIX": f"../{COUNTS}"}
        unset = dict.fromkeys(name for name in os.environ if name.startswith(_READ_BY_SIMULATORS))
        if inherited is not None:
            unset = dict.fromkeys(os.environ.keys() - set(inherited))
        streams = {"stdout": console, "stderr": console, **streams}
        self.process = spawn(
            command,
            self.launch.folder,
            {**unset, **environment, **counting},
            namespaces,
            without_ports=not namespaces and self._is_kept_from_ports,
            **streams,
        )
        return self.process.pid

    def go_on_in(self, folder: Path, console: BinaryIO) -> None:
        """In a fork of this process, with a fork of the simulator and a copy of its folder."""
        shutil.copytree(self.launch.folder, folder, symlinks=True)
        self.launch, self.splitter.noise = (
            evolve(self.launch, folder=folder, console=console),
            console.write,
        )
        self._of_the_parent, self.cleanup = (
            self.cleanup,
            ExitStack(),
        )  # kept, so that it is not tidied
        self.transport.go_on_with_a_fork()
        self.share_a_core()

    def share_a_core(self) -> None:
        """We take turns, and waking another core is slow. On the gate it also costs a 1 ms sleep."""
        assert self.process
        allowed = os.sched_getaffinity(0)
        if self.launch.alone and (claimed := claim("cpu", sorted(allowed, reverse=True))):
            core, holder = claimed
            self.cleanup.enter_context(holder)
            with passing_over(OSError):
                os.sched_setaffinity(self.process.pid, {core})
                os.sched_setaffinity(0, {core})
                self.cleanup.callback(os.sched_setaffinity, 0, allowed)

    def private_network(self, kind: socket.SocketKind, *, needs_ports: bool = False) -> Network:
        """A network of its own, in which its Gazebo world is served if it has one.

        Where the system grants none, the simulator is kept from opening ports, or is not started.
        """
        network = Network(kind)
        self.cleanup.callback(network.close)
        if not (network.private or self.launch.open_ports):
            if needs_ports or self.world or not can_withhold_ports():
                reason = msg(
                    "this simulator would open ports to the whole network, as the "
                    "system grants it no network namespace. Allow user namespaces, "
                    "or accept that with the setting open_ports"
                )
                raise FlightAborted(Cause.SETUP, Code.NO_PRIVATE_NETWORK, reason)
            self._is_kept_from_ports = True
        self.serve_world(network)
        return network

    def confirm_binary(self) -> None:
        """Once it has spoken: that it is the binary whose hash the run will carry."""
        if (firmware := self.launch.firmware).pin not in (None, firmware.hash_now()):
            reason = msg("{binary} was rebuilt while it was being started", binary=firmware.binary)
            raise FlightAborted(Cause.BROKEN, Code.FIRMWARE_CHANGED, reason)

    @contextmanager
    def standing_still(self) -> Iterator[None]:
        """Keeps the clock of a simulator that does not wait for us."""
        self._signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._signal(signal.SIGCONT)

    def _signal(self, sent: signal.Signals) -> None:
        if not self.transport.holds_clock and self.process and self.process.poll() is None:
            with passing_over(ProcessLookupError):
                os.kill(self.process.pid, sent)
            if self.world:
                self.world.signal(sent)

    def check_alive(self) -> None:
        if self.world and self.command:
            self.world.check_alive()
        if self.process is None or (status := self.process.poll()) is None:
            return
        how = msg("exited with {status}", status=status)
        if status < 0:
            how = msg(
                "ended on signal {status} ({status2})",
                status=-status,
                status2=signal.strsignal(-status),
            )
        if status > 0 or -status in CRASHES:
            raise self._crash(how)
        raise FlightAborted(
            Cause.BROKEN, Code.SIMULATOR_KILLED, msg("the simulator {how}", how=how)
        )

    def _crash(self, how: str) -> FlightAborted:
        dying = None
        with passing_over(OSError):
            dying = _DYING.search(Path(self.launch.console.name).read_bytes())
        words = printable(text_of(dying[0])).strip()[:300] if dying else ""
        saying = msg(', saying "{words}"', words=words) if words else ""
        reason = msg(
            "the firmware {how}{saying}; console.log has any stack trace", how=how, saying=saying
        )
        crash = FlightAborted(Cause.CRASH, Code.FIRMWARE_CRASHED, reason)
        assert self.process
        is_arithmetic = self.process.poll() == -signal.SIGFPE or "Floating point" in words
        crash.breakdown = Breakdown.ARITHMETIC if is_arithmetic else Breakdown.CRASH
        crash.firmware_words = words
        return crash

    def end_process(self) -> None:
        if process := self.process:
            end_session(process.pid, lambda: process.poll() is not None)
            process.wait()

    def stop(self) -> None:
        self.transport.disconnect()
        self.end_process()
        self.cleanup.close()
        if self.world:
            self.world.close()
