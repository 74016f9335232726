"""An expression as a value: its tree, and the names that it uses."""

from __future__ import annotations

import ast

from attrs import field, frozen

from flightdeck.engine.signals import is_logged

AGGREGATES = ("min", "max", "mean", "median", "rms", "first", "last", "count", "time_where")
TEXTS = ("said", "printed")
EXIT_CODE = "exit_code"


@frozen
class Expression:
    """A parsed expression, with the names that it uses."""

    text: str = field(eq=False)
    tree: ast.expr = field(eq=False, repr=False)
    meaning: str
    """The same for every spelling of the same expression."""
    signals: frozenset[str] = frozenset()
    inputs: frozenset[str] = frozenset()
    params: frozenset[str] = frozenset()
    metrics: frozenset[str] = frozenset()
    asks: frozenset[str] = frozenset()
    """Which of `said`, `printed` and `exit_code` it calls."""
    aggregates: tuple[Aggregate, ...] = ()

    @property
    def is_static(self) -> bool:
        """Whether it can be computed before the flight."""
        return not (self.signals or self.params or self.metrics or self.asks or self.aggregates)

    @property
    def logged(self) -> list[str]:
        """Its fields of the autopilot's log, and of topics."""
        return sorted(filter(is_logged, self.signals))

    def __str__(self) -> str:
        return self.text

    @property
    def texts(self) -> list[str]:
        """What it has in quotes: the names of modes, parameters and metrics."""
        constants = (node.value for node in ast.walk(self.tree) if isinstance(node, ast.Constant))
        return [constant for constant in constants if isinstance(constant, str)]


@frozen
class Aggregate:
    """One number for a stretch of the flight, such as `mean(alt)`."""

    name: str
    function: str
    of: Expression
    is_condition: bool


def constant(value: float) -> Expression:
    return Expression(f"{value:.10g}", ast.Constant(float(value)), repr(float(value)))
