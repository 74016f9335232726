"""The sockets on loopback by which one program reaches the vehicle."""

from __future__ import annotations

import select
import socket
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress

from attrs import Factory, define, frozen

from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.link.forwarding import LOOPBACK
from flightdeck.engine.link.frames import Message, Splitter

MOST_CLIENTS = 8
MOST_UNREAD = 1 << 18
"""Bytes kept for a program that does not read. After that it misses messages."""
ROUND_BYTES = 1 << 14
"""Read from it at one time. The rest waits, as it would on a serial line."""


@frozen
class Address:
    """Where a program connects, in the spelling of each library."""

    port: int

    @property
    def mavlink(self) -> str:
        """For pymavlink, DroneKit and MAVProxy."""
        return f"tcp:{LOOPBACK}:{self.port}"

    @property
    def mavsdk(self) -> str:
        return f"tcpout://{LOOPBACK}:{self.port}"


@define(eq=False)
class _Client:
    socket: socket.socket
    splitter: Splitter = Factory(lambda: Splitter(keeps_unknown=True))
    unsent: bytes = b""
    partners: dict[tuple[str, int], None] | None = None
    """Of a UDP socket: the addresses to which it sends."""


class Endpoint:
    """Its own port is TCP, so that a program which only listens is known to be there."""

    def __init__(self, listener: socket.socket) -> None:
        """Takes a bound socket, and closes it in the end."""
        self._listener, self._clients = listener, dict[int, _Client]()
        listener.setblocking(False)
        listener.listen()
        self._readable = select.poll()
        self._readable.register(listener, select.POLLIN)
        self.address = Address(listener.getsockname()[1])
        self.was_reached = False

    def accept_from(self, listener: socket.socket) -> None:
        with suppress(OSError):  # nobody is calling
            while len(self._clients) < MOST_CLIENTS:
                self.add_connection(listener.accept()[0])

    def add_connection(self, connection: socket.socket) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if sys.platform == "linux":
            with passing_over(OSError):  # others pace their packets by wall time
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_CONGESTION, b"reno")
        self._add(_Client(connection))
        self.was_reached = True

    def add_datagrams(self, door: socket.socket, to: tuple[str, int] | None = None) -> None:
        """It also sends to all who write to it."""
        self._add(_Client(door, partners={to: None} if to else {}))
        self.was_reached |= bool(to)

    def _add(self, client: _Client) -> None:
        client.socket.setblocking(False)
        self._clients[client.socket.fileno()] = client
        self._readable.register(client.socket, select.POLLIN)

    def drop(self, socket_: socket.socket) -> None:
        self._readable.unregister(socket_)
        del self._clients[socket_.fileno()]
        socket_.close()

    def receive(self) -> Iterator[Message]:
        readable = {descriptor for descriptor, _ in self._readable.poll(0)}
        if not readable:
            return
        if self._listener.fileno() in readable:
            self.accept_from(self._listener)
        for client in list(self._clients.values()):
            yield from client.splitter.feed(self._read(client))

    def _read(self, client: _Client) -> bytes:
        data = b""
        try:
            while len(data) < ROUND_BYTES:
                if client.partners is not None:
                    part, sender = client.socket.recvfrom(ROUND_BYTES)
                    self.was_reached = True
                    if len(client.partners) < MOST_CLIENTS:
                        client.partners[sender] = None
                elif not (part := client.socket.recv(ROUND_BYTES)):
                    raise ConnectionResetError
                elif sys.platform == "linux":  # or TCP would hold its next bytes back, by wall time
                    client.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
                data += part
        except BlockingIOError:
            pass  # that was all
        except OSError:
            if client.partners is None:
                self.drop(client.socket)
        return data

    def send(self, frames: Sequence[bytes]) -> bool:
        """Returns whether anything went out. Nobody may hold the flight up by not reading."""
        went_out = False
        for client in self._clients.values():
            with suppress(OSError):
                for partner in client.partners or ():
                    for frame in frames:  # some libraries take only one from a datagram
                        went_out = True
                        client.socket.sendto(frame, partner)
                if client.partners is None and (frames or client.unsent):
                    client.unsent += b"".join(frames) if len(client.unsent) < MOST_UNREAD else b""
                    client.unsent = client.unsent[client.socket.send(client.unsent) :]
                    went_out = True
        return went_out

    def close(self) -> None:
        for socket_ in (self._listener, *(client.socket for client in self._clients.values())):
            socket_.close()
