"""What the report of a run and the report of a log have in common."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from flightdeck.engine.judge.advisories import Advisory
from flightdeck.engine.judge.criteria import Finding
from flightdeck.engine.judge.metric import Measurement
from flightdeck.engine.language import term
from flightdeck.engine.logs.parameters import changed_params
from flightdeck.engine.logs.plans import Plans
from flightdeck.engine.logs.recording import Recording, Series, Span
from flightdeck.engine.messages import msg, own_word
from flightdeck.engine.reports.charts import Limit, Marks, time_chart, track_chart
from flightdeck.engine.reports.document import Block, Figure, Heading, Section, Table, Text

SECTIONS = (
    msg("Scope"),
    msg("Configuration"),
    msg("Procedure"),
    msg("Verdict"),
    msg("Failed criteria"),
    msg("Metrics"),
    msg("Evidence manifest"),
    msg("Environment"),
    msg("Regression"),
    msg("Limitations and non-claims"),
)
MAX_MESSAGES = 300


def sections(*contents: Iterable[Block]) -> list[Section]:
    """One content for each of SECTIONS."""
    return list(zip(SECTIONS, map(list, contents), strict=True))


def seconds(value: float | None) -> str:
    return "" if value is None else f"{value:.1f}\xa0s"


def metrics_table(metrics: Mapping[str, Measurement]) -> Iterator[Block]:
    measured = [
        (name, measurement, seconds(measurement.at), measurement.source)
        for name, measurement in metrics.items()
        if measurement.value is not None
    ]
    yield Table(measured, (msg("Metric"), msg("Value"), msg("At"), msg("Source")))
    if absent := [
        (name, measurement.reason)
        for name, measurement in metrics.items()
        if measurement.value is None
    ]:
        yield Table(
            absent, (msg("Metric"), msg("Why")), msg("Not measured ({count})", count=len(absent))
        )


def advisories_table(advisories: Sequence[Advisory]) -> Iterator[Block]:
    yield Heading(term("Advisories"))
    yield Text(msg("They never change a verdict.") if advisories else msg("None was raised."))
    yield Table(
        [
            (advisory.text, seconds(advisory.at), advisory.threshold, advisory.origin)
            for advisory in advisories
        ],
        (msg("Finding"), msg("At"), msg("Threshold"), msg("Its origin")),
    )


def parameter_tables(log: Recording | None) -> Iterator[Block]:
    if not (log and log.defaults):
        yield Text(
            msg(
                "The log does not hold the parameters' defaults, so it cannot say which were changed."
            )
        )
        return
    rows = [
        (name, f"{value:.9g}", f"{default:.9g}")
        for name, (value, default) in changed_params(log).items()
    ]
    yield Table(
        rows,
        (msg("Parameter"), msg("Value"), msg("Default")),
        msg(
            "Parameters that differ from the logged defaults ({count} of {count2})",
            count=len(rows),
            count2=len(log.params),
        ),
    )


def messages_table(log: Recording, vehicle: str = "") -> Table:
    shown = log.said[:MAX_MESSAGES]
    count = (
        msg("first {count} of {count2}", count=len(shown), count2=len(log.said))
        if len(log.said) > len(shown)
        else len(shown)
    )
    return Table(
        [(seconds(at), text) for at, text, _ in shown],
        (msg("At"), msg("Text")),
        msg("Autopilot messages of {vehicle} ({count})", vehicle=vehicle, count=count)
        if vehicle
        else msg("Autopilot messages ({count})", count=count),
    )


def limits_on(findings: Sequence[Finding], name: str, mirrored: str = "") -> list[Limit]:
    """The criteria's limits on a signal. A limit on `mirrored` holds on both sides of zero."""
    found = []
    for finding in findings:
        if not finding.limits or finding.start is None or finding.end is None:
            continue
        signal, span = finding.signals[0].removeprefix("true."), Span(finding.start, finding.end)
        if signal in (name, mirrored):
            for value in finding.limits:
                found.append(Limit(finding.id if value == finding.limits[-1] else "", span, value))
                if signal == mirrored:
                    found.append(Limit("", span, -value))
    return found


def flight_plots(
    telemetry: Recording,
    own: Recording | None,
    span: Span,
    marks: Marks,
    findings: Sequence[Finding] = (),
    points: Sequence[tuple[float, float, str]] = (),
) -> Iterator[Figure]:
    def present(log: Recording, **names: str) -> dict[str, Series]:
        named = {label: log.series(name) for label, name in names.items()}
        return {
            label: series for label, series in named.items() if len(series.between(*span).known())
        }

    if norths := present(telemetry, estimate="north", truth="true.north"):
        easts = {"estimate": telemetry.series("east"), "truth": telemetry.series("true.east")}
        tracks = {label: (north.between(*span), easts[label]) for label, north in norths.items()}
        chart = track_chart(
            tracks, [(0, 0, term("home")), *points], marks, Plans(telemetry).at(span.end).fences
        )
        yield Figure(msg("The track, seen from above."), chart)
    if lines := present(telemetry, estimate="alt", truth="true.alt", ground="true.ground"):
        chart = time_chart(
            msg("Height above home (m)"), lines, span, marks, limits_on(findings, "alt")
        )
        caption = msg(
            "Height against seconds, with modes, fault windows (shaded) and limits (dotted)."
        )
        yield Figure(caption, chart)
    if lines := present(telemetry, truth="true.agl"):
        limits = limits_on(findings, "agl")
        chart = time_chart(msg("Height above the ground (m)"), lines, span, marks, limits)
        yield Figure(msg("The clearance over the terrain."), chart)
    log = own or telemetry
    for axis in ("roll", "pitch"):
        if lines := present(log, achieved=axis, demanded=f"{axis}_demand"):
            bounds = limits_on(findings, axis, mirrored="tilt")
            caption = (
                msg(
                    "Demanded against achieved {axis}, from the {format}.",
                    axis=own_word(axis),
                    format=own_word(log.format),
                )
                if len(lines) > 1
                else msg(
                    "{lines} {axis}, from the {format}.",
                    lines=own_word(next(iter(lines)).capitalize()),
                    axis=own_word(axis),
                    format=own_word(log.format),
                )
            )
            yield Figure(
                caption, time_chart(f"{term(axis.title())} (deg)", lines, span, marks, bounds)
            )
