"""The report of a run."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import evolve

from flightdeck.engine.evidence.fingerprint import read_fingerprint
from flightdeck.engine.evidence.flight_json import (
    logs_of,
    vehicle_folders,
    whole_account,
)
from flightdeck.engine.evidence.manifest import Artefact, discrepancies, read_manifest
from flightdeck.engine.evidence.result import Result, flown_on, own_metrics, read_result
from flightdeck.engine.evidence.status import status_of
from flightdeck.engine.evidence.stored_run import result_span, result_targets
from flightdeck.engine.formatting import TRAINER_NOTE
from flightdeck.engine.judge.account.entry import COLLISION
from flightdeck.engine.judge.checks import CHECKS
from flightdeck.engine.judge.fleet import account_row
from flightdeck.engine.judge.record import FaultRecord
from flightdeck.engine.language import looked_up, term, translated
from flightdeck.engine.logs.recording import Series, Span
from flightdeck.engine.logs.run import RunLogs, series_among, vehicle_folder
from flightdeck.engine.messages import msg, own_word, with_values
from flightdeck.engine.outcomes import CheckOutcome, Code, ProgramClock, Tier, Verdict
from flightdeck.engine.params.report import COLUMNS, Origin, ParamEntry, ParamOutcome
from flightdeck.engine.reports import parts
from flightdeck.engine.reports.charts import Marks, time_chart
from flightdeck.engine.reports.document import (
    Block,
    Bullets,
    Command,
    Document,
    Figure,
    Heading,
    Table,
    Text,
)
from flightdeck.engine.reports.fleet import fleet_plots, vehicles_table
from flightdeck.engine.reports.parts import seconds
from flightdeck.engine.signals import SIGNALS, signal_named
from flightdeck.engine.spec.aircraft import is_aircraft_file

CLAIMS = {
    Tier.TRAINER: msg("That flightdeck and this scenario run. Nothing about firmware."),
    Tier.SITL: msg("That this firmware behaves so on a generic frame."),
    Tier.GAZEBO: msg("That this model was verified."),
}
_OUTCOMES: dict[str, str] = {
    Verdict.PASS: msg("{scenario} passed on {where}", scenario="", where=""),
    Verdict.FAIL: msg("{scenario} failed on {where}", scenario="", where=""),
    Verdict.INVALID: msg("{scenario} was not a valid test on {where}", scenario="", where=""),
    Verdict.ERROR: msg("{scenario} ended in an error on {where}", scenario="", where=""),
    Verdict.SKIPPED: msg("{scenario} was skipped on {where}", scenario="", where=""),
    "crashed": msg("{scenario} crashed on {where}", scenario="", where=""),
    "cancelled": msg("{scenario} was cancelled on {where}", scenario="", where=""),
    "interrupted": msg("{scenario} was interrupted on {where}", scenario="", where=""),
    "flown": msg("{scenario} was flown on {where}", scenario="", where=""),
}


def stored_report(folder: Path) -> Document:
    result, folders = read_result(folder), vehicle_folders(folder)
    fleet = {name: logs_of(path) for name, path in folders.items()}
    changed = [
        msg("{path} {how}", path=artefact.path, how=how) for artefact, how in discrepancies(folder)
    ]
    main = next((each.name for each in result.vehicles if each.firmware == result.firmware), "")
    artefacts, prints = (
        read_manifest(folder).artefacts,
        read_fingerprint(vehicle_folder(folder, main)),
    )
    return run_report(result, fleet, artefacts, prints, whole_account(folder), changed)


def run_report(
    result: Result,
    fleet: Mapping[str, RunLogs],
    artefacts: Sequence[Artefact],
    prints: Mapping[str, Any],
    account: Sequence[ParamEntry] | None,
    changed: Sequence[str] = (),
) -> Document:
    """`fleet` has the logs of each vehicle by its name, which for a single one is empty."""

    def series(name: str) -> Series:
        found = series_among(fleet, name)
        return logs.series(name) if found is None else found

    status, logs = status_of(result), next(iter(fleet.values()))
    outcome = with_values(_OUTCOMES[status.word], scenario=result.scenario, where=flown_on(result))
    answer = msg("{outcome}: {reason}.", outcome=outcome, reason=status.reason.rstrip("."))
    if status.word == Verdict.PASS and not result.has_criteria:
        answer += msg(" The scenario has no criteria, so little was tested.")
    if changed:
        answer = msg(
            "Its evidence has changed ({changed}), but as recorded {answer}",
            changed=changed[0],
            answer=answer,
        )
    span = result_span(result)
    windows = [
        (Span(fault.activated_at, fault.cleared_at or fault.removed_at or span.end), fault.kind)
        for fault in result.faults
        if fault.activated_at is not None
    ]
    marks = Marks(logs.telemetry.modes, windows)
    plots: Iterable[Block] = (
        fleet_plots(result, fleet, span, marks)
        if result.vehicles
        else parts.flight_plots(
            logs.telemetry, logs.own, span, marks, result.criteria, result_targets(result)
        )
    )
    messages = (parts.messages_table(run_logs.telemetry, name) for name, run_logs in fleet.items())
    sections = parts.sections(
        _scope(result),
        [*_configuration(result), *_parameters(result, account, logs)],
        [*_procedure(result), *messages],
        [*_verdict(result), *parts.advisories_table(result.advisories)],
        _failed(result, series, span, marks),
        [*plots, *parts.metrics_table(own_metrics(result))],
        _manifest(artefacts, changed),
        [_environment(prints)],
        _regression(result),
        [Bullets(list(_limitations(result)))],
    )
    title = f"{result.scenario}: {term(status.word.upper())}"
    return Document(
        title,
        Verdict.INVALID if changed else status.word,
        answer,
        sections,
        list(_story(result, series, marks)),
    )


def _story(result: Result, series: Callable[[str], Series], marks: Marks) -> Iterator[Block]:
    """The timeline, and one plot of the signal that it is about, with each moment's number."""
    if not (story := result.story):
        return
    rows = [(number, seconds(moment.at), moment.text) for number, moment in enumerate(story, 1)]
    yield Table(rows, ("", msg("At"), msg("What led to it")))
    times = [moment.at for moment in story if moment.kind != "params"]
    span = Span(max(0.0, min(times) - 10), min(result.sim_seconds, max(times) + 5))
    failed = [finding for finding in result.criteria if finding.outcome == CheckOutcome.FAILED]
    by_criterion = failed[0].signals if result.code == Code.CRITERION_FAILED and failed else ()
    name = next((signal for signal in by_criterion if signal_named(signal).kind == "number"), "alt")
    if not by_criterion and re.search("(?i)(circle|polygon) fence|geofence", result.reason):
        name = "home_distance"
    if pair := next(
        (check.vehicle for check in result.checks if check.id == result.code == COLLISION), ""
    ):
        name = f"distance({pair})"
    plain = name.removeprefix("true.")
    named = (
        {"estimate": plain, "truth": f"true.{plain}"}
        if f"true.{plain}" in SIGNALS
        else {name: name}
    )
    lines = {label: series(signal) for label, signal in named.items()}
    numbered = [
        (moment.at, str(number))
        for number, moment in enumerate(story, 1)
        if moment.at >= span.start
    ]
    title = msg("{plain} ({unit})", plain=plain, unit=signal_named(name).unit or msg("no unit"))
    chart = time_chart(
        title, lines, span, evolve(marks, moments=numbered), parts.limits_on(failed, plain)
    )
    yield Figure(
        msg("{plain} against seconds. The numbers are those of the table above.", plain=plain),
        chart,
    )


def _scope(result: Result) -> Iterator[Block]:
    claim = CLAIMS.get(result.tier, "")
    if is_aircraft_file(result.model):
        claim = msg(
            "That this firmware behaves so on the simulator's version of {name}.", name=result.model
        )
    took = msg(
        "{sim_seconds:.1f} simulated s in {wall_seconds:.1f} s",
        sim_seconds=result.sim_seconds,
        wall_seconds=result.wall_seconds,
    )
    rows = [
        (msg("Intent"), looked_up(result.intent or msg("The scenario states none."))),
        (msg("Run"), result.run_id),
        (msg("Flown"), msg("{started}, {took}", started=result.started, took=took)),
        (msg("What a pass shows"), claim),
    ]
    yield Table(rows)


def _configuration(result: Result) -> Iterator[Block]:
    rows = [
        (
            "Firmware",
            msg(
                "{firmware}: {firmware_version}",
                firmware=result.firmware,
                firmware_version=result.firmware_version or msg("it reported no version"),
            ),
        ),
        (
            "Model",
            msg("{model}, a {vehicle}", model=result.model, vehicle=own_word(result.vehicle)),
        ),
        (msg("Seed"), result.seed),
        (msg("Link"), result.link_told if result.link_reason else result.link or "none"),
        (msg("Scenario hash"), result.scenario_hash),
    ]
    yield Table(rows[2:] if result.vehicles else rows)
    yield from [vehicles_table(result)] if result.vehicles else ()
    yield Command(result.reproduce)


def _parameters(
    result: Result, account: Sequence[ParamEntry] | None, logs: RunLogs
) -> Iterator[Block]:
    if account is None:  # the run's only record of them is its log
        yield from parts.parameter_tables(logs.own)
        return
    yield Heading(term("Parameters"))
    named = [entry.row() for entry in account if entry.is_users and entry.origin != Origin.DUMP]
    dumped = [entry for entry in account if entry.origin == Origin.DUMP]
    if dumped:
        yield Bullets(result.param_notes)
    elif not named:
        yield Text(msg("The scenario and the command line set none."))
    yield Table(named, COLUMNS)
    for outcome in ParamOutcome:
        if rows := [entry.row() for entry in dumped if entry.outcome == outcome]:
            yield Table(
                rows,
                COLUMNS,
                msg(
                    "From the aircraft's dump: {rows} ({count})",
                    rows=own_word(rows[0][0]),
                    count=len(rows),
                ),
            )
    if rows := [entry.row() for entry in account if not entry.is_users]:
        yield Table(
            rows, COLUMNS, msg("Set by the model and by flightdeck ({count})", count=len(rows))
        )


def _procedure(result: Result) -> Iterator[Block]:
    rows = [
        (step.id, step.summary, seconds(step.start), seconds(step.end), step.status, step.detail)
        for step in result.steps
    ]
    yield Table(
        rows, (msg("Step"), msg("Action"), msg("Start"), msg("End"), msg("Status"), msg("Detail"))
    )
    held = {True: "held", False: msg("never held"), None: "waived"}
    proofs = [
        (
            precondition.name,
            held[precondition.held],
            seconds(precondition.at),
            precondition.evidence,
        )
        for precondition in result.preconditions
    ]
    yield Table(
        proofs,
        (msg("Precondition"), msg("Status"), msg("At"), msg("Evidence")),
        msg("Preconditions"),
    )
    for fault in result.faults:
        yield Heading(msg("Fault: {kind} ({step})", kind=fault.kind, step=fault.step))
        yield _fault(fault)


def _fault(fault: FaultRecord) -> Table:
    activated = seconds(fault.activated_at) if fault.activated else msg("not proven")
    clearing = fault.clearing_evidence or msg("it lasted until the flight ended")
    if fault.cleared or fault.must_clear:
        clearing = (
            msg("{cleared_at}: {clearing}", cleared_at=seconds(fault.cleared_at), clearing=clearing)
            if fault.cleared
            else msg("not proven: {clearing}", clearing=clearing)
        )
    rows = [
        (msg("Mechanism"), msg("{mechanism}. {how}", mechanism=fault.mechanism, how=fault.how)),
        (
            msg("Activation"),
            msg(
                "{activated}: {activation_evidence}",
                activated=activated,
                activation_evidence=fault.activation_evidence,
            ),
        ),
        (
            msg("Response"),
            "; ".join(map(translated, fault.response))
            or msg("The autopilot said nothing and kept its mode."),
        ),
        (msg("Clearing"), clearing),
    ]
    return Table(rows)


def _verdict(result: Result) -> Iterator[Block]:
    kind = f" ({result.category}, {result.code})" if result.category else ""
    yield Text(
        msg(
            "{verdict}{kind}: {reason}",
            verdict=term(result.verdict.upper()),
            kind=kind,
            reason=result.reason,
        )
    )
    rows = [
        (finding.outcome, finding.id, finding.text, finding.describe())
        for finding in result.criteria
    ]
    yield Table(
        rows, (msg("Outcome"), msg("Criterion"), msg("Requires"), msg("Margin and worst moment"))
    )
    checks = [
        (check.outcome, check.id, CHECKS[check.id].doc, check.detail)
        for check in result.checks
        if check.id in CHECKS
    ]
    yield Table(
        list(dict.fromkeys(checks)),
        (msg("Outcome"), msg("Standing check"), msg("Requires"), msg("Found")),
    )
    entries = [(seconds(entry.at), *account_row(entry)) for entry in result.account]
    yield Table(
        entries,
        (msg("At"), msg("What happened"), msg("Explained by")),
        msg("The account of the flight"),
    )


def _failed(
    result: Result, series: Callable[[str], Series], span: Span, marks: Marks
) -> Iterator[Block]:
    failed = [finding for finding in result.criteria if finding.outcome == CheckOutcome.FAILED]
    if not failed:
        unjudged = sum(not finding.judged for finding in result.criteria)
        yield Text(
            msg("None failed.")
            + (msg(" {unjudged} could not be judged.", unjudged=unjudged) if unjudged else "")
        )
    for finding in failed:
        yield Heading(finding.id)
        yield Text(
            msg(
                "It requires {text}, and {describe}.",
                text=finding.text,
                describe=own_word(finding.describe()),
            )
        )
        for name in [name for name in finding.signals if name != "mode"][:2]:
            title = msg(
                "{name} ({unit})", name=name, unit=signal_named(name).unit or msg("no unit")
            )
            bounds = parts.limits_on([finding], name.removeprefix("true."))
            lines = {name: series(name)}
            chart = time_chart(title, lines, span, marks, bounds, finding.at)
            yield Figure(
                msg("{name}, with the moment that decided {id}.", name=name, id=finding.id), chart
            )


def _manifest(artefacts: Sequence[Artefact], changed: Sequence[str]) -> Iterator[Block]:
    if changed:
        yield Text(msg("The run's files are not as its manifest says:"))
        yield Bullets(changed)
    rows = [
        (
            artefact.path,
            own_word(artefact.producer),
            artefact.schema,
            artefact.size or "",
            artefact.problem or (artefact.sha256 or "")[:16],
        )
        for artefact in artefacts
    ]
    yield Table(rows, (msg("File"), msg("Producer"), msg("Format"), msg("Bytes"), "SHA-256"))
    yield Text(
        msg(
            "manifest.json has the whole hashes, also of the reports "
            "and the result. flightdeck verify checks them."
        )
    )


def _environment(prints: Mapping[str, Any]) -> Table:
    rows = []
    for name, fact in prints.items():
        if isinstance(fact, dict) and "value" in fact:
            shown = (
                msg("unknown: {fact}", fact=fact.get("reason"))
                if fact["value"] is None
                else fact["value"]
            )
            shown = term("yes" if shown else "no") if isinstance(shown, bool) else shown
            rows.append((name.replace("_", " "), shown))
    return Table(rows)


def _regression(result: Result) -> Iterator[Block]:
    yield Text(
        msg(
            "This run was not compared with a baseline, so it shows neither a regression nor the lack of one."
        )
    )
    if result.deterministic:
        yield Text(
            msg(
                "Its digest is {digest}. A flight with the same digest "
                "is the same flight. To try other firmware:",
                digest=result.digest,
            )
        )
        yield Command(f"flightdeck replay {result.run_id} --firmware NAME")
    else:
        yield Text(
            msg(
                "Its digest cannot be compared: {nondeterministic_reason}.",
                nondeterministic_reason=result.nondeterministic_reason,
            )
        )


def _limitations(result: Result) -> Iterator[str]:
    if result.note:
        yield TRAINER_NOTE
    yield from (msg("Not covered: {note}.", note=note) for note in result.uncovered)
    frame = result.model if is_aircraft_file(result.model) else msg("a generic frame")
    yield msg(
        "This was a simulation of {frame}. It does not show that any real aircraft is safe to fly.",
        frame=frame,
    )
    yield msg(
        "It is one flight, with seed {seed}. It does not say how often the outcome holds.",
        seed=result.seed,
    )
    yield msg(
        "Only the criteria and checks above were judged. A metric "
        "decides nothing unless a criterion names it."
    )
    yield msg(
        "Criteria over time can miss what happens between two samples. Telemetry usually comes at 10 Hz."
    )
    for program in result.programs:
        yield msg("{line}.", line=program.describe())
    if any(program.clock is ProgramClock.VEHICLE for program in result.programs):
        yield msg(
            "On the vehicle's clock, computing takes no time. The fault program_stall tests a slow computer."
        )
    if not result.faults:
        yield msg("No fault was injected, so no failsafe was tested.")
    yield from (
        msg("The check {name} was waived.", name=name) for name in result.waived if name in CHECKS
    )
    yield from (
        msg("The precondition {name} was waived.", name=precondition.name)
        for precondition in result.preconditions
        if precondition.held is None
    )
    yield from (
        msg("{id} proves nothing: {detail}.", id=finding.id, detail=finding.detail)
        for finding in result.criteria
        if not finding.judged
    )
    if not result.deterministic:
        yield msg(
            "It cannot be repeated bit for bit: {nondeterministic_reason}.",
            nondeterministic_reason=result.nondeterministic_reason,
        )
