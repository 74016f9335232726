"""What the report of a run and the report of a log have in common."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from flightdeck.engine.judge.advisories import Advisory
from flightdeck.engine.judge.criteria import Finding
from flightdeck.engine.judge.metric import Measurement
from flightdeck.engine.logs.parameters import changed_params
from flightdeck.engine.logs.recording import Recording, Span
from flightdeck.engine.reports.charts import Limit, Marks, time_chart, track_chart
from flightdeck.engine.reports.document import Block, Figure, Heading, Table, Text

SECTIONS = (
    "Scope",
    "Configuration",
    "Procedure",
    "Verdict",
    "Failed criteria",
    "Metrics",
    "Evidence manifest",
    "Environment",
    "Regression",
    "Limitations and non-claims",
)
MAX_MESSAGES = 300


def seconds(value: float | None) -> str:
    return "" if value is None else f"{value:.1f}\xa0s"


def metrics_table(metrics: Mapping[str, Measurement]) -> Iterator[Block]:
    measured = [
        (name, each, seconds(each.at), each.source)
        for name, each in metrics.items()
        if each.value is not None
    ]
    yield Table(measured, ("Metric", "Value", "At", "Source"))
    if absent := [(name, each.reason) for name, each in metrics.items() if each.value is None]:
        yield Table(absent, ("Metric", "Why"), f"Not measured ({len(absent)})")


def advisories_table(advisories: Sequence[Advisory]) -> Iterator[Block]:
    yield Heading("Advisories")
    yield Text("They never change a verdict." if advisories else "None was raised.")
    yield Table(
        [(each.text, seconds(each.at), each.threshold, each.origin) for each in advisories],
        ("Finding", "At", "Threshold", "Its origin"),
    )


def parameter_tables(log: Recording | None) -> Iterator[Block]:
    if not (log and log.defaults):
        yield Text(
            "The log does not hold the parameters' defaults, so it cannot say which were changed."
        )
        return
    rows = [
        (name, f"{value:.9g}", f"{default:.9g}")
        for name, (value, default) in changed_params(log).items()
    ]
    yield Table(
        rows,
        ("Parameter", "Value", "Default"),
        f"Parameters that differ from the logged defaults ({len(rows)} of {len(log.params)})",
    )


def messages_table(log: Recording) -> Table:
    shown = log.said[:MAX_MESSAGES]
    count = f"first {len(shown)} of {len(log.said)}" if len(log.said) > len(shown) else len(shown)
    return Table(
        [(seconds(at), text) for at, text in shown], ("At", "Text"), f"Autopilot messages ({count})"
    )


def limits_on(findings: Sequence[Finding], *names: str, mirrored: str = "") -> list[Limit]:
    """The criteria's limits on these signals. A limit on `mirrored` holds on both sides of zero."""
    return [
        Limit(each.id if sign > 0 and index == len(each.limits) - 1 else "", Span(each.start, each.end), sign * value)
        for each in findings
        if each.limits and each.start is not None and each.end is not None
        and (signal := each.signals[0].removeprefix("true.")) in (*names, mirrored)
        for index, value in enumerate(each.limits)
        for sign in ((1, -1) if signal == mirrored else (1,))
    ]  # fmt: skip


def flight_plots(
    telemetry: Recording,
    own: Recording | None,
    span: Span,
    marks: Marks,
    findings: Sequence[Finding] = (),
    points: Sequence[tuple[float, float, str]] = (),
) -> Iterator[Block]:
    def present(log: Recording, **names: str) -> dict[str, str]:
        return {
            label: name
            for label, name in names.items()
            if len(log.series(name).between(*span).known())
        }

    if found := present(telemetry, estimate="north", truth="true.north"):
        tracks = {
            label: (
                telemetry.series(name).between(*span),
                telemetry.series(name.replace("north", "east")),
            )
            for label, name in found.items()
        }
        yield Figure(
            "The track, seen from above.", track_chart(tracks, [(0, 0, "home"), *points], marks)
        )
    if found := present(telemetry, estimate="alt", truth="true.alt"):
        lines = {label: telemetry.series(name) for label, name in found.items()}
        chart = time_chart("Height above home (m)", lines, span, marks, limits_on(findings, "alt"))
        yield Figure(
            "Height against seconds, with modes, fault windows (shaded) and limits (dotted).", chart
        )
    log = own or telemetry
    for axis in ("roll", "pitch"):
        if found := present(log, achieved=axis, demanded=f"{axis}_demand"):
            lines = {label: log.series(name) for label, name in found.items()}
            chart = time_chart(
                f"{axis.title()} (deg)",
                lines,
                span,
                marks,
                limits_on(findings, axis, mirrored="tilt"),
            )
            yield Figure(
                f"{' against '.join(reversed(found)).capitalize()} {axis}, from the {log.format}.",
                chart,
            )
