"""Reads steps and their criteria."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable

from attrs import evolve

from flightdeck.engine.errors import InputError, nearest
from flightdeck.engine.messages import join, msg, own_word
from flightdeck.engine.spec.expressions.evaluate import Scope, number
from flightdeck.engine.spec.expressions.expression import Expression
from flightdeck.engine.spec.expressions.names import Names
from flightdeck.engine.spec.scenario.arguments import (
    SECONDS,
    argument_nodes,
    named_by_input,
    read_arguments,
    read_condition,
    read_number,
)
from flightdeck.engine.spec.scenario.model import BRANCH, SHAPES, TAKE_OVER, Branch, Criterion, Step
from flightdeck.engine.spec.scenario.repeats import REPEAT, StepEntry
from flightdeck.engine.spec.vocabulary import StepKind
from flightdeck.engine.spec.yaml_nodes import Node

COMMON_KEYS = ("id", "timeout", "when", "at", "abandon_after", "refused", "optional", "expect")
CRITERION_KEYS = {
    "eventually": ("within", "steady"),
    "always": ("for", "tolerate"),
    "never": ("for", "tolerate"),
    "metric": (),
}
ID = re.compile(r"\w[\w-]*")


def read_steps(entries: list[StepEntry], names: Names) -> tuple[tuple[Step, ...], Names]:
    """The steps, and `names` with each step's metrics added."""
    counts: Counter[str] = Counter()
    outlines: list[tuple[str, StepKind, dict[str, Node], StepEntry]] = []
    for entry in entries:
        kind, keys = _split(entry.node, names)
        counts[kind.name] += 1
        id_ = _id(keys.pop("id", None), f"{kind.name}-{counts[kind.name]}", entry.lap)
        outlines.append((id_, kind, keys, entry))
    refuse_duplicates("step", ((id_, entry.node.where) for id_, _, _, entry in outlines))
    built_in = names.vocabulary.step_metrics
    names = evolve(
        names,
        step_metrics={
            id_: [*built_in.get(kind.name, ()), *names.own_metrics] for id_, kind, _, _ in outlines
        },
        programs=[id_ for id_, kind, _, _ in outlines if kind.name == "program"],
    )
    return tuple(
        _read_step(*outline, evolve(names, bound=outline[3].bound)) for outline in outlines
    ), names


def _split(node: Node, names: Names) -> tuple[StepKind, dict[str, Node]]:
    kinds = names.vocabulary.steps
    if isinstance(node.value, str):
        word = node.choice("step", kinds)
        return kinds[word], {word: Node(None, node.where)}
    keys = node.mapping()
    found = [key for key in keys if key in kinds]
    # Some words are both: `yaw` is a step, and an argument of `sticks`.
    own = [key for key in found if not any(_takes(kinds[o], key) for o in found if o != key)]
    if len(own) == 1:
        return kinds[own[0]], keys
    if found:
        raise node.error(
            msg("one step cannot be both {found}", found=join(msg(" and "), found)),
            msg("Start each step with its own dash."),
        )
    word = next((key for key in keys if key not in COMMON_KEYS), "")
    if not word:
        raise node.error(msg("this step does nothing"), nearest("", kinds))
    raise keys[word].key_error(
        msg("unknown step '{word}'", word=word), nearest(word, [*kinds, REPEAT])
    )


def _takes(kind: StepKind, key: str) -> bool:
    return any(argument.name == key for argument in kind.arguments)


def _read_step(
    id_: str, kind: StepKind, keys: dict[str, Node], entry: StepEntry, names: Names
) -> Step:
    node = entry.node
    given = argument_nodes(kind, keys.pop(kind.name))
    for key, argument in keys.items():
        if key in given:
            raise argument.key_error(msg("duplicate key '{key}'", key=key), msg("Keep one."))
    given |= keys
    others: tuple[str, ...] = COMMON_KEYS[1:]
    if kind.name == "fault" and "name" in given:
        faults, given["name"] = names.vocabulary.faults, named_by_input(given["name"], names)
        kind = evolve(
            kind, arguments=kind.arguments + faults[given["name"].choice("fault", faults)]
        )
        others = (*others, "recovery")
        if "recovery" in given and "for" not in given:
            raise given["recovery"].key_error(
                msg("a fault without `for` never clears"), msg("Add `for:`.")
            )
    arguments = read_arguments(kind, given, node, names, others)
    if "refused" in given and not given["refused"].text(msg("the refusal's text")):
        raise given["refused"].error(
            msg("an empty text matches any refusal"), msg("Quote a part of it.")
        )
    optional = "optional" in given and given["optional"].flag()
    if optional and "refused" in given:
        raise given["optional"].key_error(
            msg("a step that must be refused is not optional"), msg("Keep one.")
        )
    if optional and kind.name == "program":
        remedy = msg("List the codes that pass, as in `exit: [0, 3]`.")
        raise given["optional"].key_error(msg("a program cannot be optional"), remedy)
    own_metrics = names.step_metrics[id_]
    return Step(
        id_,
        kind.name,
        arguments,
        timeout=read_number(given["timeout"], names, SECONDS) if "timeout" in given else None,
        when=read_condition(given["when"], names) if "when" in given else None,
        at=_seconds(given.get("at"), names),
        abandon_after=_seconds(given.get("abandon_after"), names),
        refused=given["refused"].text(msg("the refusal's text")) if "refused" in given else None,
        expect=read_criteria(given.get("expect"), names, f"{id_}.", own_metrics, entry.lap),
        recovery=read_criteria(
            given.get("recovery"), names, f"{id_}.recovery-", own_metrics, entry.lap
        ),
        where=node.where,
        optional=optional or None,
    )


def read_criteria(
    node: Node | None,
    names: Names,
    prefix: str = "",
    own_metrics: Collection[str] = (),
    lap: str = "",
) -> tuple[Criterion, ...]:
    counts: Counter[str] = Counter()
    criteria = []
    if node:
        for item in node.items():
            keys = item.mapping(
                ["id", *SHAPES, "within", "steady", "for", "tolerate", "requirement"],
                msg("criterion key"),
            )
            shapes = [key for key in keys if key in SHAPES]
            if len(shapes) != 1:
                raise item.error(
                    msg("a criterion has exactly one shape"),
                    msg("Use one of {shapes}.", shapes=", ".join(SHAPES)),
                )
            shape = shapes[0]
            for key in sorted(keys.keys() - {"id", "requirement", shape, *CRITERION_KEYS[shape]}):
                takes = join(msg(" and "), CRITERION_KEYS[shape]) or msg("no time")
                raise keys[key].key_error(
                    msg("'{key}' does not go with {shape}", key=key, shape=shape),
                    msg("It takes {takes}.", takes=takes),
                )
            counts[shape] += 1
            scope = evolve(names, logged=True)
            if shape == "metric":
                built_in = names.vocabulary.metrics if names.has_vehicle else ()
                metrics = [*built_in, *names.own_metrics, *own_metrics]
                scope = evolve(names, signals=False, aggregates=True, metrics=metrics)
            criteria.append(
                Criterion(
                    _id(keys.get("id"), f"{prefix}{shape}-{counts[shape]}", lap),
                    shape,
                    _measuring(read_condition(keys[shape], scope), keys[shape]),
                    _seconds(keys.get("within") or keys.get("for"), names),
                    _seconds(keys.get("tolerate"), names),
                    item.where,
                    _seconds(keys.get("steady"), names),
                    tuple(
                        name.text(msg("a requirement's name"))
                        for name in item.get("requirement").items()
                    ),
                )
            )
    return tuple(criteria)


def _measuring(condition: Expression, node: Node) -> Expression:
    if condition.is_static:
        raise node.error(
            msg("'{condition}' measures nothing", condition=condition),
            msg("Name a signal or a metric in it."),
        )
    return condition


def _seconds(node: Node | None, names: Names) -> Expression | None:
    return read_number(node, evolve(names, signals=False), SECONDS) if node else None


def _id(node: Node | None, default: str, lap: str) -> str:
    if node is None:
        return default
    if not ID.fullmatch(word := node.text(msg("an id"))):
        raise node.error(
            msg("'{word}' is not an id", word=word), msg("Use letters, digits, - and _.")
        )
    return word + lap


def refuse_duplicates(what: str, ids: Iterable[tuple[str, str]]) -> None:
    seen: dict[str, str] = {}
    for id_, where in ids:
        if id_ in seen:
            line = seen[id_].rpartition(":")[2]
            raise InputError(
                msg("duplicate {what} id '{id}'", what=own_word(what), id=id_),
                msg("It is also on line {line}. Rename one.", line=line),
                where,
            )
        seen[id_] = where


def read_branch(node: Node, names: Names) -> Branch:
    keys = node.mapping(["steps", "calm", "folder"], msg("branch key"))
    entries = [StepEntry(item, {}, "") for item in node.get("steps").items()]
    steps = read_steps(entries, names)[0]
    for step in steps:
        clock = step.arguments.get("clock")
        is_plain = not (step.when or step.at or step.criteria or "start" in step.arguments)
        if step.kind not in ("fault", TAKE_OVER) or not (clock and clock.is_static and is_plain):
            remedy = msg("Write it like {{fault: gps_loss, clock: 41.2}} or {{take_over: 41.2}}.")
            raise InputError(
                msg("a branch has only faults and takeovers, each at a time"), remedy, step.where
            )
    if not steps:
        raise node.error(msg("there are no steps"), msg("Add a list under `steps:`."))
    calm = _seconds(keys.get("calm"), names)
    return Branch(
        tuple(evolve(step, id=f"{BRANCH}{step.id}") for step in steps),
        number(calm, Scope(names.inputs)) if calm else None,
        node.optional("folder"),
    )
