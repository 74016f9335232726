"""How a step is declared."""

from __future__ import annotations

from collections.abc import Callable

from flightdeck.engine.flight.context import Context, StepDefinition
from flightdeck.engine.link.link import Task
from flightdeck.engine.spec.vocabulary import Argument, StepKind

Fly = Callable[[Context], Task[None]]
STEPS: dict[str, StepDefinition] = {}


def step(
    *arguments: Argument,
    timeout: float = 30,
    role: bool = False,
    one_of: str = "",
    allowance: Callable[[Context], float] | None = None,
) -> Callable[[Fly], Fly]:
    """The step's name and documentation are the function's. Its first argument is the main one."""

    def define(fly: Fly) -> Fly:
        name, doc = fly.__name__.rstrip("_"), " ".join((fly.__doc__ or "").split())
        kind = StepKind(name, doc, arguments, timeout, name if role else "", tuple(one_of.split()))
        STEPS[name] = (
            StepDefinition(kind, fly, allowance) if allowance else StepDefinition(kind, fly)
        )
        return fly

    return define


def lasting(doc: str, *, required: bool = False) -> Argument:
    return Argument("for", "number", doc, "s", required=required, low=0)
