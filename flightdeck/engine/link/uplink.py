"""The way to the vehicle, on which faults can withhold or delay packets."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Sequence

from attrs import define

RECENT = 1.1
"""Seconds. A little over the interval of our heartbeat, so that it always holds a packet."""


@define(eq=False)
class Impairment:
    """Losses are evenly spread for each kind of message, so they are the same in every flight."""

    loss: float = 1.0
    delay: float = 0.0
    only: Collection[str] = ()
    every: float = 0.0
    """Of a stall: it lasts for `delay` seconds in each so many. Zero is for all the time."""

    def holds_at(self, now: float) -> bool:
        return not self.every or now % self.every < self.delay


class Uplink:
    """Decides for each outgoing packet whether and when it is delivered."""

    def __init__(self, *shared: Sequence[Impairment]) -> None:
        """It also suffers what others put into the `shared` lists."""
        self.impairments: list[Impairment] = []
        self._lists = (self.impairments, *shared)
        self._owed: dict[tuple[Impairment, str], float] = {}
        self._queue: list[tuple[float, bytes]] = []
        self._affected: deque[tuple[float, str]] = deque(maxlen=500)

    def passes(self, name: str, frame: bytes, now: float) -> bool:
        """False if the packet is withheld, for good or until it is `due`."""
        if not any(self._lists):
            return True
        active = [
            impairment
            for listed in self._lists
            for impairment in listed
            if not impairment.only or name in impairment.only
        ]
        dropped = any(self._drops(impairment, name) for impairment in active)
        delay = sum(impairment.delay for impairment in active)
        if delay and not dropped:
            self._queue.append((now + delay, frame))
        if name and (dropped or delay):  # one without a name is nobody's loss
            self._affected.append((now, name))
        return not (dropped or delay)

    def _drops(self, impairment: Impairment, name: str) -> bool:
        owed = self._owed.get((impairment, name), 1 - 1e-9) + impairment.loss
        self._owed[impairment, name] = owed % 1
        return owed >= 1

    def due(self, now: float) -> list[bytes]:
        if not self._queue:
            return []
        ready = [frame for at, frame in self._queue if at <= now]
        self._queue = [queued for queued in self._queue if queued[0] > now]
        return ready

    def withheld(self, now: float, name: str = "") -> int:
        """Lately, of this kind or of any."""
        return sum(now - at < RECENT and name in ("", affected) for at, affected in self._affected)
