"""A step in words, with the values of its inputs and with units."""

from __future__ import annotations

import re
from collections.abc import Mapping

from flightdeck.engine.faults import FAULTS
from flightdeck.engine.messages import join, msg, own_word, with_values
from flightdeck.engine.spec.expressions.evaluate import Scope, number
from flightdeck.engine.spec.expressions.expression import Expression
from flightdeck.engine.spec.expressions.names import Input
from flightdeck.engine.spec.scenario.model import Step
from flightdeck.engine.spec.vocabulary import Argument, StepKind

_UNNAMED = ("name", "set", "items", "file", "message", "args")
_LEADS = {("takeoff", "alt"): "to", ("handover", "clock"): "at"}
_SHORT_FORMS = {
    ("takeoff", "alt"): msg("takeoff to {value}", value=""),
    ("hold", "for"): msg("hold for {value}", value=""),
    ("wait", "until"): msg("wait until {value}", value=""),
}
"""The commonest steps, whole, so that they can be translated. The others read as they are written."""
_FLAGS = {
    ("background", True): msg("in the background"),
    ("force", True): msg("by force"),
    ("run", False): msg("only uploaded"),
    ("wait", False): msg("without waiting"),
}


def summary_of(step: Step, kind: StepKind, inputs: Mapping[str, Input]) -> str:
    """Such as `takeoff to 10 m`, or `fault wind, speed 8 m/s, in the background`."""
    if len(step.arguments) == 1:
        ((name, value),) = step.arguments.items()
        if form := _SHORT_FORMS.get((step.kind, name)):
            return with_values(form, value=_value(_declared(step, kind)[name], value, inputs))
    return (own_word(step.kind) + " " + join(", ", arguments_of(step, kind, inputs))).strip()


def arguments_of(step: Step, kind: StepKind, inputs: Mapping[str, Input]) -> list[str]:
    """Each in words, in the order in which they were written, but with the flags last."""
    declared = _declared(step, kind)
    flags_last = sorted(step.arguments.items(), key=lambda pair: isinstance(pair[1], bool))
    told = (_argument(step.kind, declared[name], value, inputs) for name, value in flags_last)
    return list(filter(None, told))


def _declared(step: Step, kind: StepKind) -> dict[str, Argument]:
    fault = FAULTS.get(step.arguments["name"]) if step.kind == "fault" else None
    arguments = (*kind.arguments, *(fault.arguments if fault else ()))
    return {argument.name: argument for argument in arguments}


def _argument(kind: str, argument: Argument, value: object, inputs: Mapping[str, Input]) -> str:
    if isinstance(value, bool):
        said = _FLAGS.get((argument.name, value), f"{argument.name} {str(value).lower()}")
        return "" if value == argument.default else said
    if (kind, argument.name) == ("fault", "name"):  # an input may be called `wind` too
        return str(value)
    lead = "" if argument.name in _UNNAMED else _LEADS.get((kind, argument.name), argument.name)
    return (own_word(lead) + " " + _value(argument, value, inputs)).strip()


def _value(argument: Argument, value: object, inputs: Mapping[str, Input]) -> str:
    if argument.type == "number" and isinstance(value, Expression) and value.is_static:
        return f"{number(value, Scope(inputs)):.10g} {argument.unit}".strip()
    return _shown(value, inputs)


def _shown(value: object, inputs: Mapping[str, Input]) -> str:
    def given(name: str, otherwise: str = "") -> str:
        value = inputs.get(name, otherwise or name)
        return f"{value:.10g}" if isinstance(value, float) else str(value)

    if isinstance(value, Mapping):
        return " ".join(f"{name}={_shown(part, inputs)}" for name, part in value.items())
    if isinstance(value, tuple):
        return f"[{', '.join(_shown(part, inputs) for part in value)}]"
    if isinstance(value, Expression) and value.inputs:
        return re.sub(r'"[^"]*"|[\w.]+', lambda word: given(word[0]), value.text)
    if isinstance(value, str):
        return re.sub(r"\{(\w+)\}", lambda word: given(word[1], word[0]), given(value))
    return str(value)
