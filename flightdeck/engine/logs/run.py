"""The recordings of a run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import count, takewhile
from pathlib import Path

import numpy as np
from attrs import Factory, frozen

from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.errors import InputError
from flightdeck.engine.fences import DISTANCE
from flightdeck.engine.geo import Home
from flightdeck.engine.logs.ground import Ground, ground_beneath
from flightdeck.engine.logs.joined import Joined
from flightdeck.engine.logs.plans import Plans
from flightdeck.engine.logs.reading import read_log
from flightdeck.engine.logs.recording import Recording, Series
from flightdeck.engine.logs.separation import separation
from flightdeck.engine.logs.tlog import Tlog
from flightdeck.engine.logs.topics import FILE_NAME as TOPICS
from flightdeck.engine.logs.topics import TopicLog
from flightdeck.engine.messages import msg
from flightdeck.engine.signals import LOG, ROS, pair_of, split_owner
from flightdeck.engine.terrain import AGL, GROUND, STORED_SUFFIX, Terrain, read_stored_terrain
from flightdeck.engine.vehicles.families import AUTOPILOTS

SIH_AIRFRAMES = range(10040, 10050)
BEHAVIOUR = "behaviour.json"
"""In a thin run, what a comparison would have read of a vehicle's logs."""


class Telemetry(Tlog):
    """What flightdeck recorded of a flight. Its truth tells how near the fence and the ground were."""

    terrain: Terrain | None = None

    @cached_property
    def ground(self) -> Ground:
        return ground_beneath(self, self.terrain)

    @property
    def can_enter_the_ground(self) -> bool:
        """Simulators stop nothing at terrain that they lack, and SIH nothing that falls no faster each moment."""
        return bool(self.terrain) or self.params.get("SYS_AUTOSTART") in SIH_AIRFRAMES

    def height_over_ground(self) -> Series:
        """Above whatever it would meet, with or without terrain. Zero beneath the ground."""
        alt = self.series("true.alt")
        if not self.can_enter_the_ground:
            return alt
        return Series(alt.t, np.maximum(0, alt.v - self.ground.floor.v), alt.source)

    def read_series(self, name: str) -> Series:
        if self.terrain and name == GROUND:
            return self.ground.real
        if self.terrain and name == AGL:
            alt = self.series("true.alt")
            return Series(alt.t, alt.v - self.ground.real.v, alt.source)
        return Plans(self).fence_distance() if name == DISTANCE else super().read_series(name)


@frozen
class RunLogs:
    """The telemetry that we recorded, and the autopilot's own log if there is one."""

    telemetry: Telemetry
    own: Recording | None
    """The autopilot's own log, if it is there and can be read."""
    topics: TopicLog = Factory(TopicLog)
    """What passed between it and ROS 2 nodes."""

    def series(self, name: str) -> Series:
        """A signal, or a field of any of them."""
        if name.startswith(ROS):
            return self.topics.series(name, self.telemetry.span.end)
        return (self.own if self.own and name.startswith(LOG) else self.telemetry).series(name)


def series_among(fleet: Mapping[str, RunLogs], name: str) -> Series | None:
    """Of a name like `leader.alt` or `distance(a, b)`. None for any other."""
    if (pair := pair_of(name)) and all(member in fleet for member in pair):
        return separation(*(fleet[member].telemetry for member in pair))
    owner, own = split_owner(name, fleet)
    return fleet[owner].series(own) if owner else None


def vehicle_folder(run: Path, name: str) -> Path:
    """Where a vehicle's files are. Those of a single one, which has no name, are the run's own."""
    return run / "vehicles" / name if name else run


def read_telemetry(
    folder: Path, home: Home, vehicle: str, terrain: Terrain | None = None
) -> Telemetry:
    """Over the terrain that is given, or else over any that is among the run's inputs."""
    path = folder / "telemetry.tlog"
    if not path.exists() and (folder / BEHAVIOUR).exists():
        raise InputError(
            msg("is of a campaign, and keeps no logs"),
            msg("`flightdeck show RUN --logs` makes them again."),
            folder,
        )
    telemetry = Telemetry(path.read_bytes() if path.is_file() else b"", home, vehicle)
    run = folder.parent.parent if folder.parent.name == "vehicles" else folder
    stored = map(read_stored_terrain, run.glob(f"inputs/*{STORED_SUFFIX}"))
    telemetry.terrain = terrain or next(stored, None)
    return telemetry


def own_log_name(first: str, index: int) -> str:
    """`flight.bin`, then `flight.2.bin` and so on."""
    return first.replace(".", f".{index + 1}.") if index else first


def read_run_logs(
    folder: Path,
    home: Home,
    vehicle: str,
    reboots: Sequence[float] = (),
    terrain: Terrain | None = None,
) -> RunLogs:
    logs = []
    for first in {autopilot.own_log for autopilot in AUTOPILOTS.values()}:
        for path in takewhile(Path.is_file, (folder / own_log_name(first, n) for n in count())):
            with passing_over(InputError):
                logs.append(read_log(path, home))
    own = Joined(logs, reboots) if logs[1:] or (logs and reboots) else next(iter(logs), None)
    return RunLogs(read_telemetry(folder, home, vehicle, terrain), own, TopicLog(folder / TOPICS))
