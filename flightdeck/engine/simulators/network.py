"""A network of a simulator's own, holding only loopback.

SITL's RC input and PX4's MAVLink bind every interface, and neither can be told not to. Where the
system grants a network namespace they get one, and we keep a single socket inside it.
"""

from __future__ import annotations

import ctypes
import fcntl
import os
import socket
import struct
import sys
from pathlib import Path
from typing import NoReturn

from flightdeck.engine.process import LIBC

NEW_USER, NEW_NETWORK = 0x1000_0000, 0x4000_0000
SET_INTERFACE_FLAGS, UP = 0x8914, 0x1


class Network:
    def __init__(self, kind: socket.SocketKind, *, bound: bool = True) -> None:
        descriptors = _ask_a_child(kind) if sys.platform == "linux" else []
        self.private = bool(descriptors)
        self.socket = (
            socket.socket(fileno=descriptors[0]) if descriptors else socket.socket(type=kind)
        )
        self._namespaces = descriptors[1:]
        if bound:
            self.socket.bind(("127.0.0.1", 0))

    def enter(self) -> None:
        """Called in the simulator's process, before it becomes the simulator."""
        for descriptor in self._namespaces:
            if LIBC.setns(descriptor, 0):
                raise OSError(ctypes.get_errno(), "cannot enter the private network")

    def close(self) -> None:
        self.socket.close()
        while self._namespaces:
            os.close(self._namespaces.pop())


def _ask_a_child(kind: socket.SocketKind) -> list[int]:
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            if (pid := os.fork()) == 0:
                _make_namespace(theirs, kind)
        os.waitpid(pid, 0)
        ours.setblocking(False)
        try:
            descriptors = socket.recv_fds(ours, 1, 3)[1]
        except BlockingIOError:
            return []
    for descriptor in descriptors:
        os.set_inheritable(descriptor, False)
    return descriptors


def _make_namespace(parent: socket.socket, kind: socket.SocketKind) -> NoReturn:
    try:
        names = ["net"]
        if LIBC.unshare(NEW_NETWORK):
            user, group = os.getuid(), os.getgid()
            if LIBC.unshare(NEW_USER | NEW_NETWORK):
                os._exit(1)
            Path("/proc/self/setgroups").write_text("deny")
            Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
            Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
            names.insert(0, "user")
        inside = socket.socket(type=kind)
        fcntl.ioctl(inside, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))
        namespaces = [os.open(f"/proc/self/ns/{name}", os.O_RDONLY) for name in names]
        socket.send_fds(parent, [b"."], [inside.fileno(), *namespaces])
    finally:
        os._exit(0)
