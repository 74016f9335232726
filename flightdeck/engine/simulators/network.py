"""A network of a simulator's own, holding only loopback.

SITL's RC input and PX4's MAVLink bind every interface, and neither can be told not to. Where the
system grants a network namespace they get one, and we keep sockets inside it.
"""

from __future__ import annotations

import os
import socket
import subprocess
import sys
from collections.abc import Sequence

from flightdeck.engine.errors import Cause, FlightAborted
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import Code
from flightdeck.engine.process import LAUNCHER

ANSWER_SECONDS = 10.0


class Network:
    """`socket` is inside it, and a process that is spawned with `namespaces` joins it."""

    def __init__(
        self,
        kind: socket.SocketKind,
        *,
        bound: bool = True,
        spare: Sequence[socket.SocketKind] = (),
    ) -> None:
        """`spare` are the kinds of socket that `another` will be asked for, which it then has at hand."""
        kinds = [kind, *spare]
        descriptors = _ask_the_launcher(kinds, ()) if sys.platform == "linux" else []
        self.private = bool(descriptors)
        self.namespaces = descriptors[len(kinds) :]
        self._spare = [socket.socket(fileno=descriptor) for descriptor in descriptors[: len(kinds)]]
        self.socket = self.another(kind)
        if bound:
            self.socket.bind(("127.0.0.1", 0))

    def another(self, kind: socket.SocketKind) -> socket.socket:
        """A further socket inside it, which the caller closes."""
        if not self.private:
            return socket.socket(type=kind)
        if all(spare.type != kind for spare in self._spare):
            made, *namespaces = _ask_the_launcher([kind], self.namespaces)
            for namespace in namespaces:
                os.close(namespace)
            return socket.socket(fileno=made)
        found = next(spare for spare in self._spare if spare.type == kind)
        self._spare.remove(found)
        return found

    def close(self) -> None:
        for socket_ in (self.socket, *self._spare):
            socket_.close()
        while self.namespaces:
            os.close(self.namespaces.pop())


def _ask_the_launcher(kinds: Sequence[socket.SocketKind], within: Sequence[int]) -> list[int]:
    """The descriptors of these sockets, and then those of the namespaces."""
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            command = [
                *LAUNCHER,
                "network",
                str(theirs.fileno()),
                ",".join(str(kind.value) for kind in kinds),
                *map(str, within),
            ]
            try:
                done = subprocess.run(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,  # whose end tells at once that it is done
                    stderr=subprocess.DEVNULL,
                    pass_fds=[theirs.fileno(), *within],
                    timeout=ANSWER_SECONDS,
                    start_new_session=True,
                    check=False,
                )
                killed = done.returncode < 0
            except subprocess.TimeoutExpired:
                killed = True
        if killed:  # which is no reason to fly without a private network
            reason = msg("the process that makes the simulator's network was killed or suspended")
            raise FlightAborted(Cause.BROKEN, Code.SIMULATOR_KILLED, reason)
        descriptors = socket.recv_fds(ours, 1, len(kinds) + 2)[1]
    for descriptor in descriptors:
        os.set_inheritable(descriptor, False)
    return descriptors
