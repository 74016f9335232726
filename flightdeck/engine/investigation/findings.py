"""What an investigation records around its culprit: impact, line coverage, fixes, explanations."""

from __future__ import annotations

from attrs import Factory, frozen


@frozen
class Parameter:
    """A parameter as the firmware's source documents it."""

    name: str
    title: str
    default: float | None
    values: dict[str, str] = Factory(dict)
    bits: dict[str, str] = Factory(dict)
    range: list[float] = Factory(list)
    how: str = ""
    """How the diff touches it."""


@frozen
class SuggestedFlight:
    """A flight that the suite lacks."""

    name: str
    scenario: str = ""
    mode: str = ""
    params: dict[str, float] = Factory(dict)


@frozen(kw_only=True)
class Impact:
    """What a diff touches, and what of that the suite does not exercise."""

    target: str
    files: list[str]
    classes: list[str]
    modes: list[str]
    parameters: list[Parameter]
    unflown_modes: list[str]
    default_parameters: list[str]
    plan: list[SuggestedFlight]
    left_out: int
    """Further flights that the plan has no room for."""


@frozen
class LineRange:
    """Changed lines of one file that share a fate."""

    file: str
    first: int
    last: int
    count: int
    status: str
    """`run`, `not run` or `not built`."""
    scenarios: list[str] = Factory(list)


@frozen
class LineCoverage:
    """Which of a target's changed lines the suite ran."""

    target: str
    stretches: list[LineRange]
    flown: int
    silent: list[str]
    """Scenarios that left no counts."""


@frozen
class Explored:
    """The exploration that followed the suite."""

    id: str
    answer: str
    flights: int
    scenarios: dict[str, str]
    """The files of its findings, each with the firmware that flies it."""


@frozen
class Fix:
    """What came of trying one candidate fix."""

    name: str
    outcome: str
    """`fixes`, `partial`, `no effect`, `side effects`, `does not build`, `does not apply` or `unjudged`."""
    why: str
    identical: bool = False
    """Whether every flight is again the good commit's, bit for bit."""
    patch: str = ""


@frozen
class Explanation:
    """A language model's account of a culprit. It decides nothing."""

    model: str
    text: str
    """With each quotation that is not in the evidence marked."""
    unverified: list[str]
    cut_off: bool
