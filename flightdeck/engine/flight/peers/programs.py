"""Starts the programs and opens the endpoints of one flight. In a replay, their recordings."""

from __future__ import annotations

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
from flightdeck.engine.flight.peers.running import Clocked, Command, Running
from flightdeck.engine.flight.peers.sources import Listening, bound_socket
from flightdeck.engine.judge.record import FlightRecord, ProgramRecord
from flightdeck.engine.link.endpoint import Address, Endpoint
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import Code, ProgramClock
from flightdeck.engine.simulators.base import Simulator
from flightdeck.engine.simulators.fibers.library import marks_of
from flightdeck.engine.simulators.transport import UnsuitableError
from flightdeck.engine.spec.expressions.names import Input
from flightdeck.engine.spec.scenario.arguments import filled


@frozen(kw_only=True)
class Terms:
    """How a step wants its program run."""

    speed: float
    clock: ProgramClock
    patience: float
    private: bool
    mavlink: bool
    address: Port | None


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
        hub, name = self.hub, f"programs/{plain_name(step)}.log"
        (output := self.folder / name).parent.mkdir(exist_ok=True)
        program = ProgramRecord(step, [filled(word, inputs) for word in words], hub.link.now, name)
        if hub.recorded is not None:
            peer = hub.replay(step, output, program)
        else:
            peer = hub.join(step, self._run(program, output, terms), terms.speed, program)
        self.record.programs.append(program)
        return peer

    def _run(self, program: ProgramRecord, output: Path, terms: Terms) -> Running:
        if not self.scenario_folder.is_dir():
            reason = msg(
                "its folder, {scenario_folder}, is not on this machine",
                scenario_folder=self.scenario_folder,
            )
            raise FlightAborted(Cause.SETUP, Code.PROCESS_FAILED, reason)
        if terms.private not in self._ports:
            self._ports[terms.private] = Ports(private=terms.private)
            self._cleanup.callback(self._ports[terms.private].close)
        ports, text = self._ports[terms.private], " ".join(program.command)
        is_told = any(place in text for place in ("{mavlink}", "{mavsdk}", "{port}"))
        guest = ports.welcome(terms.address, usual=terms.mavlink, is_told=is_told)
        command = self._command(program, guest.endpoint.address)
        source = self._source(program, command, ports, guest, output, terms)
        with ExitStack() as on_failure:
            on_failure.callback(source.close)
            source.start(command)
            on_failure.pop_all()
        return source

    def _command(self, program: ProgramRecord, address: Address) -> Command:
        places = {"mavlink": address.mavlink, "mavsdk": address.mavsdk, "port": str(address.port)}
        words = [filled(word, places | {"python": sys.executable}) for word in program.command]
        environment = {
            "FLIGHTDECK_MAVLINK": address.mavlink,
            "FLIGHTDECK_MAVSDK": address.mavsdk,
            "PYTHONUNBUFFERED": "1",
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
