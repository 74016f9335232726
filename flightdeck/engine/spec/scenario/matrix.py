"""`matrix`: the models, inputs and parameters of which every combination is flown."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from itertools import product

from flightdeck.engine.errors import nearest
from flightdeck.engine.messages import msg
from flightdeck.engine.spec.expressions.names import Input
from flightdeck.engine.spec.formats.paramfile import PARAMETER_NAME
from flightdeck.engine.spec.scenario.arguments import filled
from flightdeck.engine.spec.scenario.inputs import read_value
from flightdeck.engine.spec.scenario.model import Scenario
from flightdeck.engine.spec.vocabulary import Vocabulary
from flightdeck.engine.spec.yaml_nodes import Node

MODEL = "model"
MOST_CELLS = 1000
Cell = Mapping[str, Input]


def named_axes(node: Node, inputs: Collection[str], vocabulary: Vocabulary) -> dict[str, Input]:
    """An axis of faults, modes or commands is an input without being declared. Its first is its default."""
    modes = {mode for table in vocabulary.modes.values() for mode in table}
    known = {*vocabulary.faults, *vocabulary.commands, *modes}
    defaults: dict[str, Input] = {}
    for name, axis in node.mapping().items():
        words = [item.value for item in axis.items() if isinstance(item.value, str)]
        if name != MODEL and name not in inputs and name.islower() and known.intersection(words):
            defaults[name] = words[0]
    return defaults


def read_matrix(node: Node, inputs: Mapping[str, Input]) -> dict[str, tuple[Input, ...]]:
    axes = {name: _read_axis(name, axis, inputs) for name, axis in node.mapping().items()}
    if (size := math.prod(map(len, axes.values()))) > MOST_CELLS:
        raise node.error(
            msg("the matrix has {size} cells", size=size),
            msg("Keep it to {most_cells}.", most_cells=MOST_CELLS),
        )
    return axes


def _read_axis(name: str, node: Node, inputs: Mapping[str, Input]) -> tuple[Input, ...]:
    if name != MODEL and name not in inputs and not PARAMETER_NAME.fullmatch(name):
        remedy = msg(
            "{name} An input is declared under `inputs:`.", name=nearest(name, [MODEL, *inputs])
        )
        raise node.key_error(
            msg("'{name}' is not an input, a parameter or `model`", name=name), remedy
        )
    values: dict[Input, None] = {}
    for item in node.items():
        value = item.text() if name == MODEL else read_value(item)
        if name != MODEL and type(value) is not type(like := inputs.get(name, 1.0)):
            raise item.error(
                msg("{name} cannot be '{text}'", name=name, text=item.text()),
                msg("Give a value like {like}.", like=like),
            )
        if value in values:
            raise item.error(
                msg("{name} has '{text}' twice", name=name, text=item.text()), msg("Keep one.")
            )
        values[value] = None
    if not values:
        raise node.error(
            msg("{name} has no values", name=name), msg("Give a list, such as [0, 5, 10].")
        )
    return tuple(values)


def cells_of(scenario: Scenario, pinned: Collection[str] = ()) -> list[Cell]:
    """Without the axes that are given a value otherwise. With none left, one empty cell."""
    axes = {name: values for name, values in scenario.matrix.items() if name not in pinned}
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def cell_words(cell: Cell) -> dict[str, str]:
    return {name: filled("{value}", {"value": value}) for name, value in cell.items()}


def cell_id(scenario: str, cell: Cell) -> str:
    """Such as `hover[model=hexa,wind=5]`. It is part of the names of files."""
    listed = ",".join(f"{name}={word}" for name, word in cell_words(cell).items())
    return f"{scenario}[{listed.replace('/', '-')}]" if cell else scenario
