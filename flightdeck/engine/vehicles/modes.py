"""Tables of flight modes. MAV_TYPE cannot choose one: a BiCopter reports a plane."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

from attrs import frozen


@frozen
class Modes:
    """A vehicle's modes: the firmware's own names, and the portable ones that stand for them."""

    numbers: Mapping[str, int]
    portable: Mapping[str, str]
    """The modes that a portable name matches, of which it commands the first."""
    guided: str
    """The mode that follows setpoints."""
    piloted: str
    """The modes that follow the sticks."""
    repositioning: str = ""
    """The mode in which it goes to a point, if that is not `guided`."""

    @property
    def names(self) -> list[str]:
        return [*self.numbers, *self.portable]

    def matching(self, name: str) -> list[int]:
        own = self.portable.get(name, name).split()
        return [self.numbers[each] for each in own if each in self.numbers]

    def name_of(self, number: float) -> str:
        return self._names.get(number) or f"MODE_{number:.0f}"

    @cached_property
    def _names(self) -> dict[float, str]:
        return {number: name for name, number in self.numbers.items()}


def numbered(names: str) -> dict[str, int]:
    """From names in the order of their numbers, with `-` for a gap."""
    return {name: number for number, name in enumerate(names.split()) if name != "-"}


UNNAMED = Modes({}, {}, guided="", piloted="")
