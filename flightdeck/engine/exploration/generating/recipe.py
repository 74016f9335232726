"""What a flight must set and do, and in which order, to get to some code."""

from __future__ import annotations

from attrs import Factory, define

ON_THE_GROUND = "set:ground"
"""The move that has the others done before the takeoff."""


@define
class Recipe:
    """Whatever it leaves open is drawn."""

    params: dict[str, float | None] = Factory(dict)
    """None is any other value than the usual one."""
    moves: list[str] = Factory(list)
    """Features, such as `mode:LOITER`, `item:DO_WINCH` or `equipment:rangefinder`."""
    numbers: list[float] = Factory(list)
    """Constants that the code compares with, which are worth trying in commands and messages."""

    def add(self, move: str) -> None:
        if move not in self.moves[-2:] and self.moves.count(move) < 2:
            self.moves.append(move)

    @property
    def key(self) -> tuple[object, ...]:
        """The same for recipes that differ only in what will be drawn anyway."""
        return *sorted(self.params.items(), key=str), *self.moves
