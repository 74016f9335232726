"""MAVProxy, which is an optional program on PATH."""

from __future__ import annotations

import shutil

from flightdeck.engine.link.forwarding import LOOPBACK

MAVPROXY_FIX = "pipx install MAVProxy"
MODULES = "mode,arm,param,rc,wp,fence,rally,cmdlong,misc,relay"


def find_mavproxy() -> str | None:
    return shutil.which("mavproxy.py") or shutil.which("mavproxy")


def mavproxy_command(port: int, state: str) -> list[str]:
    """Empty if it is not installed. Its defaults would listen everywhere, and download terrain."""
    if not (program := find_mavproxy()):
        return []
    return [
        program,
        f"--master=udpout:{LOOPBACK}:{port}",
        "--streamrate=-1",
        f"--default-modules={MODULES}",
        f"--state-basedir={state}",
    ]
