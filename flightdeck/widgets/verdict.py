"""How a run ended, at the top of its screens."""

from __future__ import annotations

from flightdeck.engine.evidence.result import Result, flown_on
from flightdeck.engine.evidence.status import status_of
from flightdeck.engine.outcomes import Verdict
from flightdeck.widgets.line_view import Line, mark


def badge(word: str) -> tuple[str, str]:
    sign, role = mark(word)
    return f"{sign} {word.upper()} ", "strong" if role == "soft" else role


def verdict_lines(result: Result) -> list[Line]:
    word, reason = status_of(result)
    where = flown_on(result) + ("" if result.note else f" ({result.model})")
    lacking = ", with no criteria" if word == Verdict.PASS and not result.has_criteria else ""
    return [
        [badge(word), (result.scenario, "strong"), (f" on {where}{lacking}", "soft")],
        [(reason, "")],
    ]
