"""The ports at which programs expect a vehicle, in the network that they share."""

from __future__ import annotations

import socket
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from attrs import Factory, define

from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.link.endpoint import Endpoint
from flightdeck.engine.link.forwarding import LOOPBACK
from flightdeck.engine.messages import msg
from flightdeck.engine.simulators.network import Network

FIRST_OWN_PORT = 25760
"""In a private network, the programs' own ports count from here, so that they are alike in each flight."""
_KINDS = {"tcp": socket.SOCK_STREAM, "udp": socket.SOCK_DGRAM}
_STOCK = [socket.SOCK_STREAM] * 4 + [socket.SOCK_DGRAM] * 3
_EPHEMERAL = 32768
_OF_DDS = range(7400, 7900)


class Port(NamedTuple):
    """A port on loopback."""

    protocol: str
    number: int

    def __str__(self) -> str:
        return f"{self.protocol.upper()} {self.number}"


SITL_PORTS = tuple(Port("tcp", number) for number in (5760, 5762, 5763))
_PX4_SENDS_FROM = {14540: 14580, 14550: 18570}
USUAL = (*SITL_PORTS, *(Port("udp", number) for number in (14550, 14551, 14540, 14580, 18570)))


@define(eq=False)
class Guest:
    """One program, as the ports know it."""

    endpoint: Endpoint
    served: Sequence[Port]
    """Where it finds the vehicle, beside its endpoint's own port."""
    elsewhere: list[str] = Factory(list)
    """What it has done at other ports, in words."""


class Ports:
    """Opens a port for a program when that needs it, and keeps off those that programs use among themselves."""

    def __init__(self, *, private: bool) -> None:
        self.network = Network(socket.SOCK_STREAM, spare=_STOCK) if private else None
        self.namespaces = self.network.namespaces if self.network else []
        self._listeners: dict[Port, tuple[socket.socket, Guest]] = {}
        """With the program that the next connection is from."""
        self._datagrams: dict[Port, tuple[socket.socket, Guest]] = {}
        """By the port at which the program listens, or which it calls."""
        self._to_call: dict[Port, Guest] = {}
        self._bound: dict[Port, Guest] = {}
        self._called: set[Port] = set()
        self._guests = 0
        self.expects_a_call = False
        """Whether `put_through` is known to have something to do."""

    def _socket(self, protocol: str, number: int) -> socket.socket:
        """Bound to that port. Raises OSError if it is taken."""
        kind = _KINDS[protocol]
        made = self.network.another(kind) if self.network else socket.socket(type=kind)
        try:
            made.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, protocol == "tcp")
            made.bind((LOOPBACK, number))
        except (OSError, OverflowError) as error:
            made.close()
            raise OSError(*error.args) from None
        return made

    def welcome(self, address: Port | None, *, usual: bool, is_told: bool) -> Guest:
        """`is_told` if its command holds its endpoint's address.

        The usual ports are served only in a private network. The machine's own may be another vehicle's.
        """
        own = FIRST_OWN_PORT + self._guests if self.namespaces else 0
        self._guests += 1
        served = [*([address] if address else []), *(USUAL if usual and self.namespaces else ())]
        guest = Guest(Endpoint(self._socket("tcp", own)), served)
        for port in served:  # at once, as one on wall time calls without warning
            if port.protocol == "tcp" and (port == address or not is_told):
                self._listen(port, guest)
        return guest

    def _listen(self, port: Port, guest: Guest) -> None:
        self.put_through()
        if port in self._listeners:
            self._listeners[port] = self._listeners[port][0], guest
        elif port not in self._bound:
            with passing_over(OSError):
                listener = self._socket(*port)
                listener.setblocking(False)
                listener.listen()
                self._listeners[port] = listener, guest

    def put_through(self) -> None:
        """Hands new connections to the endpoints of their programs."""
        for listener, guest in self._listeners.values():
            guest.endpoint.accept_from(listener)
        for port, guest in list(self._to_call.items()):
            caller = self._socket("tcp", 0)
            if caller.connect_ex((LOOPBACK, port.number)):
                caller.close()
            else:
                guest.endpoint.add_connection(caller)
                del self._to_call[port]
        self.expects_a_call = bool(self._to_call)

    def note_bind(self, guest: Guest, port: Port) -> None:
        self._bound[port] = guest
        if port.number in _OF_DDS and port not in guest.served:
            return
        if port in self._listeners:
            self._listeners.pop(port)[0].close()
        if port not in guest.served or (port.protocol == "tcp" and port != guest.served[0]):
            guest.elsewhere.append(msg("listens on {port}", port=port))
        elif port.protocol == "tcp":
            self._to_call[port], self.expects_a_call = guest, True
        elif port not in self._called:
            self._hang_up(port)
            try:
                sender = self._socket("udp", _PX4_SENDS_FROM.get(port.number, 0))
            except OSError:
                sender = self._socket("udp", 0)
            self._datagrams[port] = sender, guest
            guest.endpoint.add_datagrams(sender, (LOOPBACK, port.number))

    def note_call(self, guest: Guest, port: Port) -> None:
        ours = [Port("udp", door.getsockname()[1]) for door, _ in self._datagrams.values()]
        is_of_dds = port.number in _OF_DDS and port not in guest.served
        if is_of_dds or port in (*ours, Port("tcp", guest.endpoint.address.port)):
            return
        if self._bound.get(port, guest) is not guest:
            self._hang_up(port)  # it gets its MAVLink from the caller, which we must not bypass
        elif port in guest.served and port.protocol == "tcp":
            self._listen(port, guest)
            self.expects_a_call = True
        elif port in guest.served and port not in self._bound and not guest.endpoint.was_reached:
            with passing_over(OSError):
                self._datagrams[port] = self._socket(*port), guest
                guest.endpoint.add_datagrams(self._datagrams[port][0])
        else:
            self._called.add(port)
            guest.elsewhere.append(msg("calls {port}", port=port))

    def _hang_up(self, port: Port) -> None:
        if port in self._datagrams:
            door, guest = self._datagrams.pop(port)
            guest.endpoint.drop(door)

    def look_for(self, guest: Guest, processes: Sequence[int]) -> None:
        """Finds out what a program that cannot tell us has done with UDP."""
        for number in _udp_ports(processes):
            port = Port("udp", number)
            if number < _EPHEMERAL or port in guest.served:
                if port not in self._bound:
                    self.note_bind(guest, port)
            else:  # it calls, and we cannot see where
                for served in guest.served:
                    if served.protocol == "udp" and served not in self._called:
                        self.note_call(guest, served)

    def forget(self, guest: Guest) -> None:
        for port in [port for port, (_, owner) in self._datagrams.items() if owner is guest]:
            self._hang_up(port)
        for port in [port for port, (_, owner) in self._listeners.items() if owner is guest]:
            self._listeners.pop(port)[0].close()
        self._bound = {port: owner for port, owner in self._bound.items() if owner is not guest}
        self._to_call = {port: owner for port, owner in self._to_call.items() if owner is not guest}

    def close(self) -> None:
        for listener, _ in self._listeners.values():
            listener.close()
        if self.network:
            self.network.close()


def _udp_ports(processes: Sequence[int]) -> Iterator[int]:
    """Those that these processes have bound."""
    for process in processes:
        with passing_over(OSError):
            files = {str(file.readlink()) for file in Path(f"/proc/{process}/fd").iterdir()}
            for table in ("udp", "udp6"):
                for line in Path(f"/proc/{process}/net/{table}").read_text().splitlines()[1:]:
                    columns = line.split()
                    if f"socket:[{columns[9]}]" in files:
                        yield int(columns[1].partition(":")[2], 16)
