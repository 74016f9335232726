"""The part of a log's report that tells how the flight ended, and why."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from flightdeck.engine.judge.diagnosis.cause import Cause
from flightdeck.engine.judge.diagnosis.diagnose import Diagnosis
from flightdeck.engine.logs.recording import Span
from flightdeck.engine.messages import msg, own_word
from flightdeck.engine.reports.charts import Marks, time_chart
from flightdeck.engine.reports.document import Block, Bullets, Figure, Heading, Table, Text
from flightdeck.engine.reports.parts import seconds

BEFORE, AFTER = 12.0, 20.0
"""Seconds around a cause's beginning that its plot shows."""


def diagnosis_blocks(diagnosis: Diagnosis) -> Iterator[Block]:
    for number, cause in enumerate(diagnosis.causes, 1):
        yield Heading(
            msg(
                "Cause {number}: {title} ({code})",
                number=number,
                title=cause.trouble.title,
                code=cause.code,
            )
        )
        yield Text(cause.evidence + " " + cause.trouble.check)
        yield from _plot(diagnosis, cause)
    if diagnosis.consequences:
        yield Heading(msg("What followed from that"))
        yield Bullets([cause.told for cause in diagnosis.consequences])
    if diagnosis.logged:
        counts = Counter(entry.text for entry in diagnosis.logged)
        firsts = {entry.text: entry.at for entry in reversed(diagnosis.logged)}
        yield Heading(msg("Errors and failsafes that the autopilot logged"))
        rows = [(seconds(firsts[text]), count, text) for text, count in counts.items()]
        yield Table(rows, (msg("First at"), msg("Times"), msg("Text")))
    if diagnosis.unlogged:
        yield Heading(msg("What this log cannot show"))
        yield Bullets(diagnosis.unlogged)
    if diagnosis.others:
        yield Heading(msg("Its other flights"))
        flights = sorted(
            (other.flight.armed.start, other.summary, other.ending.outcome)
            for other in diagnosis.others
            if other.flight
        )
        yield Table(
            [
                (seconds(start), own_word(outcome.value), summary)
                for start, summary, outcome in flights
            ],
            (msg("Armed from"), msg("Outcome"), msg("Finding")),
        )


def _plot(diagnosis: Diagnosis, cause: Cause) -> Iterator[Figure]:
    if not (flight := diagnosis.flight):
        return
    span = Span(
        max(flight.armed.start, cause.at - BEFORE), min(float(flight.t[-1]), cause.at + AFTER)
    )
    lines = {name: line for name, line in cause.lines.items() if len(line.between(*span)) > 1}
    moments = [(cause.at, cause.code)]
    if diagnosis.ending.is_bad and span.start <= diagnosis.ending.at <= span.end:
        moments.append((diagnosis.ending.at, diagnosis.ending.outcome.value))
    if lines:
        yield Figure(
            cause.plot,
            time_chart(cause.plot, lines, span, Marks(flight.log.modes, moments=moments)),
        )
