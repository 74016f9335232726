"""An investigation in words: its answer, what to check next, and the command that repeats it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from attrs import asdict

from flightdeck.engine.formatting import command_line, counted
from flightdeck.engine.investigation.record import SEEDS, Blame, Culprit, Investigation


def who(culprit: Culprit) -> str:
    if culprit.commit:
        return f"Commit {culprit.candidates[0]}"
    return f"One of {len(culprit.candidates)} commits ({', '.join(c.short for c in culprit.candidates[:6])})"


def what(blame: Blame) -> str:
    symptom = blame.symptom
    if symptom.kind == "digest":
        return f"changed the flight of {symptom.case}: {blame.why}"
    if symptom.kind == "fail":
        pinned = symptom.triage == "intermittent" and symptom.seed is not None
        seed = f" on seed {symptom.seed}" if pinned else ""
        return f"made {symptom.name} fail in {symptom.case}{seed}"
    if blame.before is None or blame.after is None:
        return f"changed {symptom.name} in {symptom.case}"
    unit = f" {symptom.unit}".rstrip()
    return (
        f"{'raised' if blame.after > blame.before else 'lowered'} {symptom.name} in {symptom.case} "
        f"by {abs(blame.after - blame.before):.3g}{unit}, from {blame.before:.4g} to {blame.after:.4g}{unit}"
    )


def leading(culprit: Culprit) -> Blame:
    return next((each for each in culprit.blames if each.verified), culprit.blames[0])


def headline(record: Investigation) -> str:
    ends = f"{record.good.short} and {record.bad.short}"
    outcomes = [each.outcome for each in record.verdicts if each.runs and each.outcome != "skipped"]
    if record.outcome == "unfinished" or (record.outcome == "inconclusive" and not outcomes):
        stopped = record.doing.partition("\n")[0]
        return f"No answer between {ends}: {stopped or 'no scenario could fly the firmware that changed'}."
    if named := [each for each in record.culprits if each.verified]:
        few = {1: "", 2: "; there is one more culprit"}
        others = few.get(len(named), f"; there are {len(named) - 1} more culprits")
        return f"{who(named[0])} {what(leading(named[0]))}{others}."
    if record.culprits:
        symptom = record.culprits[0].blames[0].symptom
        return f"Between {ends}, in {symptom.case}, {symptom.detail}; no single commit was shown to cause it."
    if record.outcome == "no_difference":
        return f"Nothing that goes into the firmware differs between {ends}, so nothing was flown."
    counts = counted(outcomes)
    if record.outcome == "inconclusive":
        return f"No regression was found between {ends}, but not all could be judged: {counts}."
    return f"No regression between {ends} in the scenarios flown: {counts}."


def next_checks(record: Investigation) -> Iterator[str]:
    for culprit in record.culprits:
        last, blame = culprit.candidates[-1], leading(culprit)
        if not culprit.verified:
            yield f"{last.short} was not verified ({blame.why}): several commits may each add a part."
            continue
        yield f"Read what {last.short} does in {', '.join(culprit.files[:4])}, and whether {last.author} meant this."
        if not culprit.commit:
            yield "The others could not be built or judged, so each of them may be the cause."
        elif len(last.parents) > 1:
            yield f"{last.short} is a merge whose branch did not show this by itself: look at how the two sides meet."
        before, after = blame.runs
        if record.request.suite != "autotest":
            yield f"See every metric: flightdeck compare {after} --baseline {before} --intended firmware"
    if any(each.verified for each in record.culprits):
        yield f"Try the revert: flightdeck fix {record.id}"
    for each in record.symptoms:
        if not each.counts:
            yield f"{each.case} has a finding that is {each.triage}, and was not bisected: {each.detail}"
    if record.outcome == "clean":
        yield "This speaks only for code that ran. --coverage shows which changed lines did, and --explore flies more."


def command(record: Investigation) -> str:
    request = record.request
    return command_line(
        "investigate",
        *request.scenarios,
        repo=request.repo,
        good=record.good.short,
        bad=record.bad.short,
        vehicle=request.vehicle,
        model=request.model or None,
        seeds=None if request.seeds == SEEDS else request.seeds,
        build_command=request.build_command or None,
        suite=None if request.suite == "scenarios" else request.suite,
        set=request.inputs,
        param=request.params,
        param_file=[each.path for each in request.param_files],
        skip_unknown_params=request.skip_unknown_params,
        tolerance=request.tolerances,
        exact=request.exact,
        targeted=request.targeted,
        coverage=request.coverage,
        explore=bool(request.explore),
        flights=request.explore and request.explore.flights,
        minutes=request.explore and request.explore.minutes,
        floors="floors.json" if request.floors else None,
    )


def facts(record: Investigation) -> dict[str, Any]:
    """For `--json`. A culprit is a commit, or a set of them, that was verified against its parent."""
    described = [
        {**asdict(each), "verified": each.verified, "summary": what(leading(each))}
        for each in record.culprits
    ]
    return asdict(record) | {
        "answer": headline(record),
        "culprits": [each for each in described if each["verified"]],
        "unverified": [each for each in described if not each["verified"]],
        "flights": len(record.runs) + (record.explored.flights if record.explored else 0),
        "builds": len(record.built),
        "reproduce": command(record),
    }
