"""Reads `vehicles`, each of which is a scenario of its own, and joins their steps for the whole."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Mapping
from itertools import combinations

from attrs import evolve

from flightdeck.engine.messages import msg
from flightdeck.engine.spec.scenario.inputs import new_name
from flightdeck.engine.spec.scenario.model import Criterion, Member, Scenario, Step, owned
from flightdeck.engine.spec.yaml_nodes import Node

MOST_VEHICLES = 32
LEAST_APART = 2.0
"""Metres between two starting places."""
FURTHEST = 50_000
_INHERITED = (
    "requires", "params", "param_files", "preconditions", "record", "home", "allow", "lua",
    "simulator",
)  # fmt: skip
"""At the top of the file, they hold for each vehicle that does not say otherwise."""
MEMBER_KEYS = (*_INHERITED, "firmware", "model", "aircraft", "north", "east", "steps", "expect")


def vehicle_names(root: Node) -> list[str]:
    listed = root.get("vehicles").mapping()
    if "vehicles" not in root.mapping():
        return []
    if not 2 <= len(listed) <= MOST_VEHICLES:
        remedy = msg(
            "Give 2 to {most_vehicles}. For one, write `steps` at the top of the file.",
            most_vehicles=MOST_VEHICLES,
        )
        raise root.get("vehicles").key_error(
            msg("`vehicles` lists {count}", count=len(listed)), remedy
        )
    if steps := root.mapping().get("steps"):
        raise steps.key_error(
            msg("with `vehicles`, each has its own steps"), msg("Move these under one.")
        )
    taken = [*root.get("inputs").mapping(), *root.get("metrics").mapping(), "log", "distance"]
    for name, node in listed.items():
        if not re.fullmatch("[a-z][a-z0-9_]{0,23}", new_name("vehicle", name, node, taken)):
            remedy = msg("Use up to 24 small letters, digits and _, such as copter_2.")
            raise node.key_error(msg("'{name}' cannot name a vehicle", name=name), remedy)
    return list(listed)


def read_members(root: Node, read: Callable[[Node], Scenario]) -> dict[str, Member]:
    """`read` makes a scenario of the keys that one vehicle has and inherits."""
    top, listed, members = root.mapping(), root.get("vehicles").mapping(), {}
    for name, node in listed.items():
        own = node.mapping(MEMBER_KEYS, msg("key of a vehicle"))
        keys = {key: top[key] for key in (*_INHERITED, "inputs") if key in top} | own
        for key in own.keys() & top.keys() & {"params", "preconditions"}:
            keys[key] = evolve(own[key], value=top[key].mapping() | own[key].mapping())
        scenario = read(evolve(node, value=keys))
        north, east = (own[key].number() if key in own else 0.0 for key in ("north", "east"))
        if math.hypot(north, east) > FURTHEST:
            raise node.key_error(
                msg("{name} starts over {furthest} m away", name=name, furthest=FURTHEST),
                msg("Give it a `home`."),
            )
        base = scenario.launch_point
        lat, lon = (round(coordinate, 7) for coordinate in base.coordinates(north, east))
        home = evolve(base, lat=lat, lon=lon) if north or east else base
        members[name] = Member(evolve(scenario, home=home), node.optional("firmware"))
    for (first, a), (second, member) in combinations(members.items(), 2):
        there = member.scenario.launch_point
        if math.hypot(*a.scenario.launch_point.offset(there.lat, there.lon)) < LEAST_APART - 0.05:
            remedy = msg(
                "Put them {least_apart:g} m apart or more, as with `east: 10`.",
                least_apart=LEAST_APART,
            )
            raise listed[second].key_error(
                msg("{second} starts where {first} does", second=second, first=first), remedy
            )
    return members


def steps_of(members: Mapping[str, Member]) -> tuple[Step, ...]:
    """All of them, under the ids that a result gives them."""
    return tuple(
        evolve(
            step,
            id=owned(name, step.id),
            expect=_owned(name, step.expect),
            recovery=_owned(name, step.recovery),
        )
        for name, member in members.items()
        for step in member.scenario.steps
    )


def _owned(name: str, criteria: Iterable[Criterion]) -> tuple[Criterion, ...]:
    return tuple(evolve(criterion, id=owned(name, criterion.id)) for criterion in criteria)
