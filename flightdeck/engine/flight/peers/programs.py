"""Starts the programs and opens the endpoints of one flight. In a replay, their recordings."""

from __future__ import annotations

import math
import os
import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from attrs import frozen

from flightdeck.engine.errors import Cause, FlightAborted
from flightdeck.engine.evidence.runs import plain_name
from flightdeck.engine.flight.peers.clock.keeper import Keeper
from flightdeck.engine.flight.peers.hub import Hub, Peer
from flightdeck.engine.flight.peers.ports import Guest, Port, Ports
from flightdeck.engine.flight.peers.ros import agent
from flightdeck.engine.flight.peers.ros.topics import Topics
from flightdeck.engine.flight.peers.running import Clocked, Command, Running
from flightdeck.engine.flight.peers.sources import Listening, PeerSource, bound_socket
from flightdeck.engine.judge.record import FlightRecord, ProgramRecord
from flightdeck.engine.link.endpoint import Address, Endpoint
from flightdeck.engine.logs.topics import FILE_NAME as TOPICS
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import Code, ProgramClock
from flightdeck.engine.simulators.base import Simulator
from flightdeck.engine.simulators.fibers.library import marks_of
from flightdeck.engine.simulators.transport import UnsuitableError
from flightdeck.engine.spec.expressions.names import Input
from flightdeck.engine.spec.scenario.arguments import filled

AGENT = "ros2-agent"


@frozen(kw_only=True)
class Terms:
    """How a step wants its program run."""

    speed: float
    clock: ProgramClock
    patience: float
    private: bool
    mavlink: bool
    address: Port | None = None
    ros2: bool = False


class Programs:
    """They run in the scenario's folder, and share a clock and a network that holds only loopback."""

    def __init__(
        self,
        hub: Hub,
        record: FlightRecord,
        simulator: Simulator,
        scenario_folder: Path,
        folder: Path,
        waiting: Callable[[], None],
    ) -> None:
        """Their output goes into `folder`, and `waiting` is called while one computes."""
        self.folder, self._simulator, self._waiting = folder, simulator, waiting
        self.hub, self.record, self.scenario_folder = hub, record, scenario_folder.absolute()
        self.address: Address | None = None
        """Of the latest endpoint that has no program."""
        self._cores = os.sched_getaffinity(0) if sys.platform == "linux" else set()
        self._ports: dict[bool, Ports] = {}
        """By whether they are in the private network."""
        self._keeper: Keeper | None = None
        self.topics: Topics | None = None
        """Once the agent has been started."""
        self._cleanup = ExitStack()

    def listen(self, step: str, port: int, speed: float) -> Peer:
        if self.hub.recorded is not None:
            return self.hub.replay(step)
        source = Listening(Endpoint(bound_socket(port)))
        self.address = source.endpoint.address
        return self.hub.join(step, source, speed)

    def start(
        self, step: str, words: Sequence[str], inputs: Mapping[str, Input], terms: Terms
    ) -> Peer:
        return self._start(step, [filled(word, inputs) for word in words], terms, self._run)

    def start_agent(self) -> Peer:
        """Raises FlightAborted if this flight cannot have one."""
        simulator = self._simulator
        if why := simulator.why_no_dds():
            raise _no_ros(why)
        terms = Terms(
            speed=math.inf,
            clock=ProgramClock.VEHICLE,
            patience=60,
            private=True,
            mavlink=False,
            ros2=True,
        )
        peer = self._start(AGENT, list(agent.COMMAND), terms, self._run_agent)
        peer.topics = self.topics = Topics(self.hub.link, simulator.dds_door, self.folder / TOPICS)
        self._cleanup.callback(self.topics.close)
        return peer

    def _start(
        self,
        step: str,
        words: list[str],
        terms: Terms,
        run: Callable[[ProgramRecord, Path, Terms], PeerSource],
    ) -> Peer:
        hub, name = self.hub, f"programs/{plain_name(step)}.log"
        (output := self.folder / name).parent.mkdir(exist_ok=True)
        program = ProgramRecord(step, words, hub.link.now, name)
        if hub.recorded is not None:
            peer = hub.replay(step, output, program)
        else:
            peer = hub.join(step, run(program, output, terms), terms.speed, program)
        self.record.programs.append(program)
        return peer

    def _run_agent(self, program: ProgramRecord, output: Path, terms: Terms) -> agent.Agent:
        if not shutil.which(program.command[0]):
            raise _no_ros(msg("{name} is not on PATH", name=program.command[0]))
        network, binary = self._ports_of(terms).network, self._simulator.launch.firmware.binary
        if not (network and network.private):
            raise _no_ros(msg("the system grants no network namespace"))
        process = self._run(program, output, terms)
        assert isinstance(process, Clocked) and self._keeper and binary
        return agent.Agent(process, network, binary, self._keeper.processes)

    def _ports_of(self, terms: Terms) -> Ports:
        if terms.private not in self._ports:
            self._ports[terms.private] = Ports(private=terms.private)
            self._cleanup.callback(self._ports[terms.private].close)
        return self._ports[terms.private]

    def _run(self, program: ProgramRecord, output: Path, terms: Terms) -> Running:
        if not self.scenario_folder.is_dir():
            reason = msg(
                "its folder, {scenario_folder}, is not on this machine",
                scenario_folder=self.scenario_folder,
            )
            raise FlightAborted(Cause.SETUP, Code.PROCESS_FAILED, reason)
        ports, text = self._ports_of(terms), " ".join(program.command)
        is_told = any(place in text for place in ("{mavlink}", "{mavsdk}", "{port}"))
        guest = ports.welcome(terms.address, usual=terms.mavlink, is_told=is_told)
        command = self._command(program, guest.endpoint.address, terms)
        source = self._source(program, command, ports, guest, output, terms)
        with ExitStack() as on_failure:
            on_failure.callback(source.close)
            source.start(command)
            on_failure.pop_all()
        return source

    def _command(self, program: ProgramRecord, address: Address, terms: Terms) -> Command:
        places = {"mavlink": address.mavlink, "mavsdk": address.mavsdk, "port": str(address.port)}
        words = [filled(word, places | {"python": sys.executable}) for word in program.command]
        environment = {
            "FLIGHTDECK_MAVLINK": address.mavlink,
            "FLIGHTDECK_MAVSDK": address.mavsdk,
            "PYTHONUNBUFFERED": "1",
            **(agent.ENVIRONMENT if terms.ros2 else {}),
        }
        return Command(words, self.scenario_folder, environment, self._cores)

    def _source(
        self,
        program: ProgramRecord,
        command: Command,
        ports: Ports,
        guest: Guest,
        output: Path,
        terms: Terms,
    ) -> Running:
        try:
            keeper = self._keeper_for(command, terms)
        except UnsuitableError as error:
            if terms.ros2:
                guest.endpoint.close()
                raise _no_ros(error.why) from None
            on_wall_time = Running(program, ports, guest, output)
            on_wall_time.note_caveat(error.why)
            return on_wall_time
        return Clocked(program, ports, guest, output, keeper, terms.patience)

    def _keeper_for(self, command: Command, terms: Terms) -> Keeper:
        """Raises UnsuitableError for a program that must keep to wall time."""
        if terms.clock is ProgramClock.WALL:
            raise UnsuitableError(msg("its step says `clock: wall`"))
        if not terms.private:
            raise UnsuitableError(
                msg("with `network: host` it deals with what is outside the flight")
            )
        if not self._simulator.transport.holds_clock:
            raise UnsuitableError(msg("this simulator's clock cannot be held"))
        _require_preloadable(command)
        if not self._keeper:
            self._keeper = Keeper(self._simulator.launch.seed, self._waiting)
            self._cleanup.callback(self._keeper.close)
        return self._keeper

    def close(self) -> None:
        with self._cleanup:
            self.hub.close()


def _no_ros(why: str) -> FlightAborted:
    return FlightAborted(
        Cause.SETUP, Code.NO_ROS2, msg("`ros2: true` cannot be had, as {why}", why=why)
    )


def _require_preloadable(command: Command) -> None:
    """Its children, and the interpreter of a script, are found out when they run."""
    name = command.words[0]
    found = shutil.which(command.folder / name if os.sep in name else name)
    marks = marks_of(Path(found)) if found and os.access(found, os.R_OK) else frozenset()
    if "elf" in marks and "loader" not in marks:
        raise UnsuitableError(
            msg("{name} is linked statically, and cannot be preloaded", name=name)
        )
    if "go" in marks:
        raise UnsuitableError(
            msg("{name} is written in Go, which bypasses the C library", name=name)
        )
    if "sanitizer" in marks:
        raise UnsuitableError(
            msg("{name} is built with a sanitizer, and cannot be preloaded", name=name)
        )
