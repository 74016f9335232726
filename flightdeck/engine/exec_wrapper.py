"""Becomes a program, after setting up what a child of ours needs.

It runs as a script in an interpreter of its own, so that flightdeck never runs Python between a
fork and an exec, where another thread's lock could hang it. It imports nothing of flightdeck.

    exec_wrapper.py run PARENT_PID [--guard=FD] [--enter=FD]... [--preload=PATH] [--terminal] [--no-ports] -- COMMAND...
    exec_wrapper.py network SOCKET_FD SOCKET_TYPE[,SOCKET_TYPE]... [NAMESPACE_FD]...
"""

import _signal  # type: ignore[import-not-found]  # `signal` would double the time to start
import ctypes
import fcntl
import os
import sys

LIBC = ctypes.CDLL(None, use_errno=True)
SET_PARENT_DEATH_SIGNAL, SET_TRACER = 1, 0x5961_6D61
NEW_USER, NEW_NETWORK = 0x1000_0000, 0x4000_0000
SET_INTERFACE_FLAGS, UP = 0x8914, 0x1
DID_NOT_START = 126
FIXED_ADDRESSES = 0x4_0000
NO_NEW_PRIVILEGES, SET_SECCOMP, SECCOMP_FILTER = 38, 22, 2
_SOCKET_CALLS = {"x86_64": (49, 44, 50), "aarch64": (200, 206, 201)}
"""The numbers of bind, sendto and listen."""


def die_with_parent(sent: int) -> None:
    if sys.platform == "linux":
        LIBC.prctl(SET_PARENT_DEATH_SIGNAL, int(sent))


def can_withhold_ports() -> bool:
    return sys.platform == "linux" and os.uname().machine in _SOCKET_CALLS


def _withhold_ports() -> None:
    """From now on, listening, and binding or sending to an internet address, do nothing.

    SITL ends if its RC input cannot bind, so the calls seem to succeed. A filter cannot read an
    address, but its length tells IPv4 and IPv6 from a Unix socket.
    """
    import struct

    load, jump, jump_if_equal, answer = 0x20, 0x05, 0x15, 0x06
    allow, return_zero = 0x7FFF_0000, 0x0005_0000
    bind, sendto, listen = _SOCKET_CALLS[os.uname().machine]
    number, third_argument, sixth_argument = 0, 32, 56
    program = [
        (load, 0, 0, number),
        (jump_if_equal, 7, 0, listen),  # which would bind by itself
        (jump_if_equal, 0, 2, bind),
        (load, 0, 0, third_argument),
        (jump, 0, 0, 2),  # to the test of the length
        (jump_if_equal, 0, 4, sendto),
        (load, 0, 0, sixth_argument),
        (jump_if_equal, 1, 0, 16),
        (jump_if_equal, 0, 1, 28),
        (answer, 0, 0, return_zero),
        (answer, 0, 0, allow),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *line) for line in program))
    header = struct.pack("HP", len(program), ctypes.addressof(code))
    if LIBC.prctl(NO_NEW_PRIVILEGES, 1, 0, 0, 0) or LIBC.prctl(SET_SECCOMP, SECCOMP_FILTER, header):
        raise OSError(ctypes.get_errno(), "cannot be kept from opening ports")


def _apply(option: str) -> None:
    name, _, value = option.partition("=")
    if name == "--no-ports":
        _withhold_ports()
    elif name == "--terminal":
        import termios

        fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    elif name == "--preload":
        os.environ["LD_PRELOAD"] = f"{value} {os.environ.get('LD_PRELOAD', '')}".strip()
        LIBC.personality(FIXED_ADDRESSES)  # as they decide the order of many a set
    elif name == "--guard":
        os.write(int(value), b"%d\n" % os.getpid())
        os.close(int(value))
    elif LIBC.setns(int(value), 0):
        raise OSError(ctypes.get_errno(), "cannot enter the private network")
    else:
        os.close(int(value))


def _run(parent: str, *words: str) -> None:
    command = words[words.index("--") + 1 :]
    try:
        for option in words[: words.index("--")]:
            _apply(option)
        die_with_parent(_signal.SIGKILL)  # only now, as entering a user namespace clears it
        if os.getppid() != int(parent):
            return
        if sys.platform == "linux":  # so that a gdb which flightdeck starts may attach
            LIBC.prctl(SET_TRACER, ctypes.c_ulong(int(parent)))
        # An exec keeps what is ignored: the first two by Python, Ctrl+C by a script's `&`.
        for ignored in (_signal.SIGPIPE, _signal.SIGXFSZ, _signal.SIGINT):
            _signal.signal(ignored, _signal.SIG_DFL)
        os.execvp(command[0], command)
    except OSError as error:
        sys.stderr.write(f"flightdeck: {command[0]} did not start: {error.strerror}\n")
        sys.exit(DID_NOT_START)


def _network(descriptor: str, kinds: str, *existing: str) -> None:
    """Makes or enters a network namespace, and hands back sockets inside it and the way in."""
    import _socket
    import struct

    names = ["net"]
    if existing:
        names = ["user", "net"][-len(existing) :]
        for namespace in existing:
            _apply(f"--enter={namespace}")
    elif LIBC.unshare(NEW_NETWORK):
        user, group = os.getuid(), os.getgid()
        if LIBC.unshare(NEW_USER | NEW_NETWORK):
            return
        maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
        for name, text in maps.items():
            os.write(os.open(f"/proc/self/{name}", os.O_WRONLY), text.encode())
        names.insert(0, "user")
    inside = [
        _socket.socket(_socket.AF_INET, kind, _socket.IPPROTO_UDP * (kind == _socket.SOCK_RAW))
        for kind in map(int, kinds.split(","))
    ]
    fcntl.ioctl(inside[0], SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))
    handed = [made.fileno() for made in inside]
    handed += [os.open(f"/proc/self/ns/{name}", os.O_RDONLY) for name in names]
    rights = (_socket.SOL_SOCKET, _socket.SCM_RIGHTS, struct.pack(f"{len(handed)}i", *handed))
    _socket.socket(fileno=int(descriptor)).sendmsg([b"."], [rights])


if __name__ == "__main__":
    (_run if sys.argv[1] == "run" else _network)(*sys.argv[2:])
