"""Warns of expressions on messages that a flight will not stream."""

from __future__ import annotations

from collections.abc import Iterator

from flightdeck.engine.signals import SIGNALS
from flightdeck.engine.spec.model import Scenario
from flightdeck.engine.spec.vocabulary import Vocabulary


def stream_warnings(scenario: Scenario, vocabulary: Vocabulary) -> Iterator[str]:
    streamed = {*vocabulary.streamed, *scenario.record}
    uses = [(each.where, each.condition) for each in scenario.criteria]
    uses += [(step.where, each) for step in scenario.steps for each in step.expressions()]
    for where, expression in uses:
        for name in sorted(expression.signals - SIGNALS.keys()):
            if (message := name.partition(".")[0]) not in streamed:
                remedy = f"Add `record: [{message}]`."
                yield f"{where}: {message} is not streamed, so {name} may have no data. {remedy}"
