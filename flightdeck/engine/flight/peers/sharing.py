"""One source for several vehicles, as a program has one endpoint for them all."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from flightdeck.engine.flight.peers.sources import PeerSource
from flightdeck.engine.flight.peers.tape import Arrival, Moment
from flightdeck.engine.link.frames import Message
from flightdeck.engine.link.link import Link


class Branch(PeerSource):
    """What a vehicle gets of a source that another vehicle asks."""

    def __init__(self, source: PeerSource, link: Link) -> None:
        self.source, self.link = source, link
        self.waiting: list[Arrival] = []
        self.is_prompt = source.is_prompt

    def arrivals(self, moment: Moment) -> Iterable[Arrival]:
        found, self.waiting = self.waiting, []
        return found

    def send(self, frames: Sequence[bytes]) -> None:
        self.source.send(frames)


class Trunk(Branch):
    """Asks the source, and gives each message to the vehicle that it is for, or to all."""

    def __init__(self, source: PeerSource, link: Link, others: Sequence[Link]) -> None:
        super().__init__(source, link)
        self.branches = [Branch(source, other) for other in others]

    def arrivals(self, moment: Moment) -> Iterable[Arrival]:
        for arrival in self.source.arrivals(moment):
            target = (
                Message.of(bytes.fromhex(arrival.data)).target if arrival.kind == "mavlink" else 0
            )
            is_for_all = arrival.kind in ("connected", "mavlink") and not target
            takers = [
                branch for branch in self.branches if is_for_all or branch.link.address[0] == target
            ]
            for branch in [self, *takers] if is_for_all or not takers else takers:
                branch.waiting.append(arrival)
        return super().arrivals(moment)

    @property
    def most_speed(self) -> float:
        return self.source.most_speed

    def run_until(self, clock: int) -> None:
        self.source.run_until(clock)

    def next_stop(self, moment: Moment, clock: int) -> int:
        return self.source.next_stop(moment, clock)

    def stall(self, is_stalled: bool) -> None:
        self.source.stall(is_stalled)

    def close(self) -> None:
        self.source.close()
