"""Scenarios and procedures as values, and the hash of their meaning."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from attrs import evolve, field, fields, frozen, has

from flightdeck.engine.errors import InputError
from flightdeck.engine.geo import DEFAULT_HOME, Home
from flightdeck.engine.messages import join, msg, own_word
from flightdeck.engine.spec.expressions.expression import Expression
from flightdeck.engine.spec.expressions.names import Input
from flightdeck.engine.spec.formats.paramfile import ParamFile
from flightdeck.engine.spec.missions import FAR_METRES, Mission
from flightdeck.engine.spec.scenario.ranges import Range
from flightdeck.engine.terrain import Terrain

SCHEMA = 1
SHAPES = ("eventually", "always", "never", "metric")
HANDOVER, TAKE_OVER = "handover", "take_over"
BRANCH = "branch/"
"""Begins the ids of a branch's steps."""


@frozen
class Criterion:
    """One entry of `expect` or `recovery`."""

    id: str
    shape: str
    condition: Expression
    window: Expression | None = None
    tolerate: Expression | None = None
    where: str = field(default="", eq=False)
    steady: Expression | None = None
    requirements: tuple[str, ...] = ()
    """The names of those that it tests."""

    def __str__(self) -> str:
        text = f"{self.shape} {self.condition}"
        if self.steady:
            text += msg(", steady for {steady} s,", steady=self.steady)
        if self.window:
            text += f" {'within' if self.shape == 'eventually' else 'for'} {self.window} s"
        return text.rstrip(",") + (
            msg(", tolerating {tolerate} s", tolerate=self.tolerate) if self.tolerate else ""
        )


@frozen
class Step:
    """One entry of `steps`."""

    id: str
    kind: str
    arguments: Mapping[str, Any]
    timeout: Expression | None = None
    when: Expression | None = None
    at: Expression | None = None
    abandon_after: Expression | None = None
    refused: str | None = None
    expect: tuple[Criterion, ...] = ()
    recovery: tuple[Criterion, ...] = ()
    where: str = field(default="", eq=False)
    optional: bool | None = None
    """True, or unset."""

    @property
    def criteria(self) -> tuple[Criterion, ...]:
        return self.expect + self.recovery

    def expressions(self) -> Iterator[Expression]:
        """Those that steer the flight, which leaves out the criteria."""
        yield from _expressions(
            [self.when, self.at, self.abandon_after, self.timeout, self.arguments]
        )


def _expressions(value: object) -> Iterator[Expression]:
    if isinstance(value, Expression):
        yield value
    elif isinstance(value, Mission):
        yield from _expressions([leg.arguments for leg in value.legs])
    elif isinstance(value, Mapping | list | tuple):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from _expressions(part)


@frozen
class Requires:
    """The autopilot, kinds of vehicle and capabilities that a script needs."""

    autopilot: tuple[str, ...] = ()
    vehicle: tuple[str, ...] = ()
    capabilities: tuple[str, ...] = ()
    since: tuple[tuple[str, tuple[int, ...]], ...] = ()
    """For an autopilot, its oldest version that will do."""
    why: str = field(default="", eq=False)
    """What the older ones lack."""

    def too_old(self, autopilot: str, banner: str) -> str | None:
        """Why a firmware that names itself so does not qualify. None if it does, or names no version."""
        oldest, found = dict(self.since).get(autopilot), re.search(r"[Vv](\d+(?:\.\d+)+)", banner)
        if not (oldest and found and tuple(map(int, found[1].split("."))) < oldest):
            return None
        reason = msg(
            "needs {autopilot} {listed} or newer, and this is {found}",
            autopilot=autopilot,
            listed=".".join(map(str, oldest)),
            found=found[1],
        )
        return msg("{reason}: {why}", reason=reason, why=self.why) if self.why else reason

    def unmet(
        self, autopilot: str, vehicles: Collection[str], capabilities: Collection[str] | None = None
    ) -> str | None:
        """Why a vehicle of one of these classes does not qualify. None if it does, or may."""
        if self.autopilot and autopilot not in self.autopilot:
            return msg(
                "needs {autopilot}, and this is {autopilot2}",
                autopilot=join(msg(" or "), self.autopilot),
                autopilot2=autopilot,
            )
        if self.vehicle and not set(vehicles) & set(self.vehicle):
            return msg(
                "needs a {vehicle}, and this is a {vehicles}",
                vehicle=join(msg(" or "), self.vehicle),
                vehicles=own_word(next(iter(vehicles))),
            )
        if capabilities is not None and (lacks := set(self.capabilities) - set(capabilities)):
            return msg("needs {listed}, which this vehicle lacks", listed=", ".join(sorted(lacks)))
        return None


@frozen
class Override:
    """A parameter that a file sets. An empty `autopilot` means every autopilot."""

    name: str
    value: Expression
    autopilot: str = ""
    why: str = field(default="", eq=False)
    where: str = field(default="", eq=False)
    from_file: bool = field(default=False, eq=False)


@frozen
class OwnMetric:
    """One entry of `metrics`. Without a step to be `over`, it is of the whole flight."""

    value: Expression
    over: str = ""
    unit: str = ""
    better: str = ""
    where: str = field(default="", eq=False)


@frozen
class Branch:
    """What goes wrong while a scenario's own steps are flown, which may then be given up."""

    steps: tuple[Step, ...]
    """Faults and takeovers, each with its `clock`."""
    calm: float | None = None
    """The seconds of undisturbed flight after which it ends."""
    folder: str = field(default="", eq=False)
    """Where its programs run, from the scenario's own."""


@frozen(kw_only=True)
class StepSequence:
    """What scenarios and procedures share. Fields with `eq=False` carry no meaning."""

    id: str = field(eq=False)
    path: Path = field(eq=False)
    source: bytes = field(default=b"", eq=False, repr=False)
    files: Mapping[str, bytes] = field(factory=dict, eq=False, repr=False)
    intent: str = field(default="", eq=False)
    requires: Requires = Requires()
    inputs: Mapping[str, Input] = field(factory=dict)
    params: tuple[Override, ...] = ()
    param_files: tuple[ParamFile, ...] = field(default=(), eq=False, repr=False)
    """Their values are among `params` too."""
    steps: tuple[Step, ...] = ()
    expect: tuple[Criterion, ...] = ()

    @property
    def hash(self) -> str:
        return hash_of(self)

    @property
    def criteria(self) -> list[Criterion]:
        return [*(criterion for step in self.steps for criterion in step.criteria), *self.expect]

    def expressions(self) -> Iterator[tuple[str, Expression]]:
        """Each one, after its place in the file."""
        yield from ((override.where, override.value) for override in self.params)
        yield from (
            (step.where, expression) for step in self.steps for expression in step.expressions()
        )
        yield from ((criterion.where, criterion.condition) for criterion in self.criteria)

    def params_for(self, autopilot: str) -> list[Override]:
        return [override for override in self.params if override.autopilot in ("", autopilot)]


@frozen(kw_only=True)
class Scenario(StepSequence):
    """A scenario file. The names of its fields enter its hash."""

    preconditions: Mapping[str, bool] = field(factory=dict)
    record: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    """The standing checks that it waives."""
    lua: Mapping[str, str] = field(factory=dict)
    """What stands for each file of `card` in the hash."""
    card: Mapping[str, bytes] = field(factory=dict, eq=False, repr=False)
    """The Lua scripts and their data files, by their paths on the autopilot's memory card."""
    unloadable_lua: InputError | None = field(default=None, eq=False, repr=False)
    """Why the autopilot would not load one of them. Such a file is not flown, but a run of it opens."""
    model: str = ""
    home: Home | None = None
    terrain: Terrain | None = None
    """The ground around the places that it names. None is flat."""
    unusable_terrain: InputError | None = field(default=None, eq=False, repr=False)
    """What is wrong with that, or with doing without. Such a file is read, and not flown."""
    vary: Mapping[str, Range] = field(factory=dict, eq=False)
    """For campaigns."""
    rates: Mapping[str, float] = field(factory=dict)
    """In Hz, of the messages in `record` that name one."""
    metrics: Mapping[str, OwnMetric] = field(factory=dict)
    simulator: tuple[str, ...] = ()
    """Further words for SITL's command line."""
    branch: Branch | None = None
    ros2: bool | None = None
    """True if the DDS client and the agent run even though none of its steps says so."""
    matrix: Mapping[str, tuple[Input, ...]] = field(factory=dict, eq=False)
    counts: frozenset[str] = field(default=frozenset(), eq=False)
    """The inputs that say how often steps are repeated."""
    vehicles: Mapping[str, Member] = field(factory=dict)
    """If it has several. Its `steps` are then all of theirs, and its `expect` is about them all."""

    @property
    def members(self) -> dict[str, Scenario]:
        """Each vehicle's part. A single vehicle has no name."""
        parts = {
            name: evolve(member.scenario, inputs=self.inputs)
            for name, member in self.vehicles.items()
        }
        return parts or {"": self}

    @property
    def working_folder(self) -> Path:
        """Where its programs run."""
        return self.path.parent / (self.branch.folder if self.branch else "")

    def require_usable_files(self) -> None:
        """Raises what is wrong with its terrain or its Lua scripts."""
        if self.unusable_terrain:
            raise self.unusable_terrain
        for member in self.members.values():
            if member.unloadable_lua:
                raise member.unloadable_lua

    @property
    def shared(self) -> Scenario:
        """Without its vehicles' parts."""
        return evolve(self, steps=(), vehicles={})

    @property
    def criteria(self) -> list[Criterion]:
        listed = (
            (name, criterion)
            for name, member in self.vehicles.items()
            for criterion in member.scenario.expect
        )
        return [
            *super().criteria,
            *(evolve(criterion, id=owned(name, criterion.id)) for name, criterion in listed),
        ]

    def expressions(self) -> Iterator[tuple[str, Expression]]:
        yield from super().expressions()
        yield from ((metric.where, metric.value) for metric in self.metrics.values())

    @property
    def missions(self) -> list[Mission]:
        return [
            mission
            for step in self.steps
            for mission in step.arguments.values()
            if isinstance(mission, Mission)
        ]

    @property
    def launch_point(self) -> Home:
        """Its own `home`, else its mission files' home or first place, else a far fence's middle."""
        missions = self.missions
        centres = filter(None, (mission.centre for mission in missions))
        far = (
            home for home in centres if DEFAULT_HOME.distance_to(home.lat, home.lon) > FAR_METRES
        )
        choices = (
            self.home,
            *(mission.home for mission in missions),
            *(mission.start for mission in missions),
            *far,
        )
        return next(filter(None, choices), DEFAULT_HOME)


@frozen
class Member:
    """One of a scenario's `vehicles`."""

    scenario: Scenario
    firmware: str = ""


@frozen(kw_only=True)
class Procedure(StepSequence):
    """Steps that scenarios share. One with a `role` is chosen by the vehicle that flies."""

    role: str = ""


def hash_of(value: object) -> str:
    return hashlib.sha256(json.dumps(_meaning(value), sort_keys=True).encode()).hexdigest()


def owned(vehicle: str, id_: str) -> str:
    """The id of a vehicle's step, criterion or metric among those of all: `leader:takeoff-1`."""
    return f"{vehicle}:{id_}" if vehicle else id_


def plain_metric(name: str) -> str:
    """Without its vehicle and its step."""
    return name.rpartition(":")[2].rpartition(".")[2]


def in_procedure(id_: str) -> bool:
    """Of a step, a criterion or a metric. Inside a procedure, ids read like `takeoff-1/arm-1`."""
    return "/" in id_


def _meaning(value: Any) -> object:
    if isinstance(value, Expression):
        return value.meaning
    if has(type(value)):
        # Leaving out what is unset keeps old hashes valid when the format gains a key.
        parts = {
            field_.name: getattr(value, field_.name) for field_ in fields(type(value)) if field_.eq
        }
        return {name: _meaning(part) for name, part in parts.items() if part not in _UNSET}
    if isinstance(value, Mapping) and any(isinstance(part, Member) for part in value.values()):
        return [[name, _meaning(part)] for name, part in value.items()]  # their order counts
    if isinstance(value, Mapping):
        return {name: _meaning(part) for name, part in value.items()}
    if isinstance(value, bytes):
        return hashlib.sha256(value).hexdigest()
    if isinstance(value, tuple | list):
        return [_meaning(part) for part in value]
    return value


_UNSET: tuple[object, ...] = (None, "", (), {})
