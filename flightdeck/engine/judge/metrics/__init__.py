"""The catalogue of metrics. Importing a module here defines the metrics in it."""

from __future__ import annotations

from collections.abc import Iterable

from flightdeck.engine.judge.metric import FLIGHT, METRICS, STRETCH, Measurement, View
from flightdeck.engine.judge.metrics import energy, flight, rover_sub, steps, wings
from flightdeck.engine.judge.record import FlightRecord
from flightdeck.engine.logs.recording import Recording, Span
from flightdeck.engine.outcomes import StepStatus

__all__ = ["energy", "flight", "measure", "names_over", "rover_sub", "steps", "wings"]


def names_over(what: str) -> list[str]:
    return [name for name, metric in METRICS.items() if what in metric.over]


def measure(
    telemetry: Recording,
    log: Recording | None,
    record: FlightRecord | None,
    asked: Iterable[tuple[str, str, Span]] = (),
) -> dict[str, Measurement]:
    """The flight's metrics by name, and each step's as `step-id.name`.

    `asked` are the metrics that criteria under steps name, each with its step and stretch.
    """
    armed = telemetry.spans_of("armed")
    whole = Span(armed[0].start if armed else telemetry.span.start, telemetry.span.end)
    views = {"": (FLIGHT, View(telemetry, log, record, whole))}
    if record:
        for step in record.steps:
            if step.start is not None and step.end is not None and step.status == StepStatus.DONE:
                view = View(telemetry, log, record, Span(step.start, step.end), step)
                views[f"{step.id}."] = (step.kind, view)
    measured = {
        prefix + name: METRICS[name].measure(view)
        for prefix, (over, view) in views.items()
        for name in names_over(over)
        if METRICS[name].applies_to(view)
    }
    for step_id, name, span in asked:
        if name in measured and STRETCH in METRICS[name].over:
            view = View(telemetry, log, record, span, record.step(step_id) if record else None)
            measured[f"{step_id}.{name}"] = METRICS[name].measure(view)
    return measured
