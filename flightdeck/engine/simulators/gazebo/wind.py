"""Wind in a Gazebo world. Asking for it back only echoes the request, so the world's state is read."""

from __future__ import annotations

import math
import re
import threading
from collections.abc import Callable

Ask = Callable[..., str]


def component_id(name: str) -> int:
    """As Gazebo numbers its component types: the 64-bit FNV-1a hash of the name."""
    number = 0xCBF29CE484222325
    for byte in f"gz_sim_components.{name}".encode():
        number = (number ^ byte) * 0x100000001B3 % 2**64
    return number


def wind_in(state: str) -> complex:
    """North, and east as the imaginary part, of where the air goes. Gazebo's x is east."""

    def component(name: str) -> str:
        number = component_id(name)
        return rf"type: (?:{number}|{number - 2**64})\b"

    for entity in re.split(r"\n\s*entities \{", state):
        velocity = re.search(
            component("WorldLinearVelocity") + r'\s+component: "(\S+) (\S+) ', entity
        )
        if velocity and re.search(component("Wind"), entity):
            return complex(float(velocity[2]), float(velocity[1]))
    return complex(math.nan)


class Wind:
    """Each question takes Gazebo's tools a second or more, so a thread asks them."""

    def __init__(self, world: str, ask: Ask) -> None:
        self._world, self._ask = world, ask
        self.now = self._look()
        self._wanted: complex | None = None
        self._changed, self._over = threading.Event(), False
        self._thread = threading.Thread(target=self._tend, name="wind", daemon=True)
        self._thread.start()

    def blow(self, velocity: complex) -> None:
        self._wanted = velocity
        self._changed.set()

    def _look(self) -> complex:
        service = ("service", "-s", f"/world/{self._world}/state", "--timeout", "5000", "--req", "")
        return wind_in(
            self._ask(
                *service, "--reqtype", "gz.msgs.Empty", "--reptype", "gz.msgs.SerializedStepMap"
            )
        )

    def _tend(self) -> None:
        while self._changed.wait() and not self._over:
            self._changed.clear()
            wanted = self._wanted or 0j
            request = f"enable_wind: true, linear_velocity: {{x: {wanted.imag:.6f}, y: {wanted.real:.6f}}}"
            self._ask(
                "topic", "-t", f"/world/{self._world}/wind", "-m", "gz.msgs.Wind", "-p", request
            )
            self.now = self._look()
            if not abs(self.now - wanted) < 0.05:
                self._changed.set()

    def close(self) -> None:
        self._over = True
        self._changed.set()
        self._thread.join()
