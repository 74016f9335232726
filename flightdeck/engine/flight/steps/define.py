"""How a step is declared."""

from __future__ import annotations

from collections.abc import Callable

from flightdeck.engine.catalogue import Catalogue
from flightdeck.engine.flight.context import Context, StepDefinition
from flightdeck.engine.link.link import Task
from flightdeck.engine.spec.vocabulary import Argument, StepKind

Fly = Callable[[Context], Task[None]]
STEPS: Catalogue[StepDefinition] = Catalogue("step")


def step(
    *arguments: Argument,
    timeout: float = 30,
    role: bool = False,
    one_of: str = "",
    allowance: Callable[[Context], float] | None = None,
) -> Callable[[Fly], Fly]:
    """Defines a step. Its name and documentation are the function's.

    The function is a generator, which yields to wait for the next round of telemetry. Its first
    argument is the main one, and `timeout` is in seconds of the vehicle's clock.
    """

    def define(fly: Fly) -> Fly:
        name, doc = fly.__name__.rstrip("_"), " ".join((fly.__doc__ or "").split())
        kind = StepKind(name, doc, arguments, timeout, name if role else "", tuple(one_of.split()))
        STEPS.add(
            name, StepDefinition(kind, fly, allowance) if allowance else StepDefinition(kind, fly)
        )
        return fly

    return define


def lasting(doc: str, *, required: bool = False) -> Argument:
    """The argument `for`, whose seconds are added to the step's timeout."""
    return Argument("for", "number", doc, "s", required=required, low=0)
