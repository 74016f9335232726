"""The vehicle's parameters: a full download, then reads and writes that are read back."""

from __future__ import annotations

import math
import struct
from collections.abc import Mapping

from flightdeck.engine.errors import Cause, Stop, nearest
from flightdeck.engine.link.dialect import mav
from flightdeck.engine.link.link import Link, Task

ATTEMPTS = 4
ANSWER_SECONDS = 1.5
QUIET_SECONDS = 3.0


def same(a: float, b: float) -> bool:
    """Equal, as far as a 32-bit float can tell."""
    return math.isclose(a, b, rel_tol=2e-7, abs_tol=1e-30)


def decoded(payload: bytes, kind: int, bytewise: bool) -> float:
    """PX4 packs an integer's bytes into the float field. ArduPilot converts it."""
    integer = bytewise and kind != mav.MAV_PARAM_TYPE_REAL32
    value = float(struct.unpack_from("<i" if integer else "<f", payload)[0])
    short = float(f"{value:.7g}")
    return short if not value.is_integer() and same(short, value) else value


class Parameters:
    def __init__(self, link: Link, bytewise: bool) -> None:
        self.link, self.bytewise = link, bytewise
        self.values: dict[str, float] = {}
        self.at_boot: dict[str, float] = {}
        self._kinds: dict[str, int] = {}
        self._heard: dict[str, float] = {}
        self._indexes: set[int] = set()
        self._count = 0

    def listen(self) -> None:
        for message in self.link.arrived("PARAM_VALUE"):
            name, kind = message.text("param_id"), message["param_type"]
            if not name.startswith("_"):
                self.values[name] = decoded(message.payload, kind, self.bytewise)
                self._kinds[name], self._heard[name] = kind, self.link.now
                self.at_boot.setdefault(name, self.values[name])
                self._count = message["param_count"]
                self._indexes.add(message["param_index"])

    def download(self) -> Task[None]:
        link = self.link
        for _ in range(ATTEMPTS * 2):
            missing = set(range(self._count)) - self._indexes
            if self._count and not missing:
                return
            if not self._count or len(missing) > 100:
                link.send(mav.MAVLink_param_request_list_message(*link.address))
            else:
                for index in sorted(missing)[:20]:
                    link.send(mav.MAVLink_param_request_read_message(*link.address, b"", index))
            quiet_at = link.now + QUIET_SECONDS
            while link.now < quiet_at and not (self._count and self._complete()):
                known = len(self._indexes)
                yield
                if len(self._indexes) > known:
                    quiet_at = link.now + QUIET_SECONDS
        if not self.values:
            raise Stop(Cause.SETUP, "no_parameters", "the vehicle did not send its parameters")

    def _complete(self) -> bool:
        return self._indexes.issuperset(range(self._count))

    def read(self, name: str) -> Task[float]:
        """A fresh value. Hidden parameters are found too, which a download leaves out."""
        link = self.link
        for _ in range(ATTEMPTS):
            since = link.now
            message = mav.MAVLink_param_request_read_message(*link.address, name.encode(), -1)
            link.send(message, harness=True)
            if (yield from self._answer(name, since)) and not math.isnan(self.values[name]):
                return self.values[name]
        hint = nearest(name, self.values.keys() - {name})
        raise Stop(Cause.SETUP, "param_missing", f"this firmware has no parameter {name}. {hint}")

    def _answer(self, name: str, since: float) -> Task[bool]:
        return self.link.until(lambda: self._heard.get(name, -1) > since, ANSWER_SECONDS)

    def write(self, wanted: Mapping[str, float]) -> Task[None]:
        """Set these at once, and wait until the vehicle reports each value as its own."""
        link = self.link
        for name in sorted(wanted.keys() - self.values.keys()):
            yield from self.read(name)
        for _ in range(ATTEMPTS):
            if not (pending := self._differing(wanted)):
                return
            for name in pending:
                value, kind = wanted[name], self._kinds[name]
                if self.bytewise and kind != mav.MAV_PARAM_TYPE_REAL32:
                    value = struct.unpack("<f", struct.pack("<I", round(value) % 2**32))[0]
                elif abs(value) > 3e38:
                    continue
                message = mav.MAVLink_param_set_message(*link.address, name.encode(), value, kind)
                link.send(message, harness=True)
            yield from link.until(lambda: not self._differing(wanted), ANSWER_SECONDS)
        self._insist(wanted)

    def verify(self, wanted: Mapping[str, float]) -> Task[None]:
        """Check what was set at boot, naming every parameter that is missing or did not take."""
        missing = []
        for name in wanted:
            try:
                if name not in self.values:
                    yield from self.read(name)
            except Stop as stop:
                missing.append(stop.reason)
        if missing:
            raise Stop(Cause.SETUP, "param_missing", " ".join(missing))
        self._insist(wanted)

    def _differing(self, wanted: Mapping[str, float]) -> list[str]:
        return [name for name, value in wanted.items() if not same(self.values[name], value)]

    def _insist(self, wanted: Mapping[str, float]) -> None:
        if names := self._differing(wanted):
            listed = ", ".join(f"{n} is {self.values[n]:.9g}, not {wanted[n]:.9g}" for n in names)
            raise Stop(Cause.SETUP, "param_not_set", f"parameters did not take: {listed}")
