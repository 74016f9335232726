"""All that decides a flight, as one value. It is what is hashed, stored, replayed and sent to workers.

Its key is taken from every field, so that no list has to be kept by hand. What is not in it must not
reach the simulator: a new setting, file or variable that can change a flight becomes a field here.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from attrs import field, fields, frozen

from flightdeck.engine import __version__
from flightdeck.engine.firmware.discovery import Firmware
from flightdeck.engine.firmware.models import Model
from flightdeck.engine.flight.choosing import Berth
from flightdeck.engine.flight.peers.tape import Tape
from flightdeck.engine.flight.piloting import PILOTING, RecordedStop
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.params.report import ParamEntry
from flightdeck.engine.plugin_loader import Plugin, loaded
from flightdeck.engine.spec.expressions.names import Input
from flightdeck.engine.spec.formats.paramfile import ParamFile
from flightdeck.engine.spec.scenario.library import Library
from flightdeck.engine.spec.scenario.model import Procedure, Scenario, hash_of
from flightdeck.engine.upgrades import IDENTITY


@frozen(kw_only=True)
class FlightInputs:
    """A scenario with its firmware, model, parameters and seed."""

    scenario: Scenario
    library: Library
    firmware: Firmware
    model: Model
    """With its default parameters and its frame's file read."""
    seed: int = 0
    inputs: Mapping[str, Input] = field(factory=dict)
    """Those that were given, and that `scenario` now has."""
    params: Mapping[str, float] = field(factory=dict)
    heading: float | None = None
    param_files: tuple[ParamFile, ...] = ()
    """Those that were given beside the scenario's own."""
    environment_params: Mapping[str, float] = field(factory=dict)
    """Those that PX4 would take from variables named `PX4_PARAM_*`."""
    skip_unknown_params: bool = False
    link: str = "auto"
    connect: str = ""
    """The address of a running simulator to attach to."""
    profile: Path | None = None
    plugins: tuple[Plugin, ...] = field(factory=loaded)
    cell: Mapping[str, str] = field(factory=dict)
    """Its place in the scenario's `matrix`."""
    tape: Tape | None = None
    """In a replay, what stands in for programs and ground stations."""
    fleet: tuple[Berth, ...] = ()
    """For a scenario with `vehicles`."""
    piloting: int = PILOTING
    stops: Mapping[str, RecordedStop] = field(factory=dict)
    """In the replay of a run of an earlier piloting: where each vehicle's flight was cut short."""
    recorded_params: Mapping[str, Sequence[ParamEntry]] = field(factory=dict)
    """In such a replay too: what became of each vehicle's parameter files under the rules of that time."""

    @property
    def procedures(self) -> list[Procedure]:
        """Those of the library that its steps can reach, on any vehicle."""
        return list(self.library.reachable(self.scenario, vocabulary()))

    def key(self, *outside: object) -> str:
        """The same for inputs that give the same flight and verdict, wherever their files lie."""
        values = {
            attribute.name: getattr(self, attribute.name) for attribute in fields(FlightInputs)
        }
        values["library"] = [procedure.hash for procedure in self.procedures]
        values["inputs"] = values["cell"] = None  # they are in the scenario's own values
        values["cards"] = [member.card for member in self.scenario.members.values()]
        return hash_of([IDENTITY, __version__, _content(values), *outside])[:24]


def _content(value: object) -> object:
    """What a value holds, in place of where it is kept, and with numbers as they are stored."""
    match value:
        case Firmware():
            return [value.family_name, value.content_hash]
        case Model():
            parts = [value.vehicle, value.physics, value.params, value.frame, value.airframe]
            own = [value.param_files, value.pack] if value.aircraft else []
            return [value.name, *map(_content, [*parts, *own])]
        case Path():
            return value.read_text(errors="replace") if value.is_file() else str(value)
        case float():
            return f"{value:.10g}"
        case Mapping():
            return {str(name): _content(part) for name, part in value.items()} or None
        case tuple() | list():
            return [_content(part) for part in value]
    return value
