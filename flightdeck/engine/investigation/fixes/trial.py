"""Builds and flies candidate fixes on top of the bad commit, and has the oracle judge each."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from statistics import fmean

from flightdeck.engine.files import to_text
from flightdeck.engine.firmware.git import GitError
from flightdeck.engine.formatting import first_of
from flightdeck.engine.investigation.bisection.probing import Prober
from flightdeck.engine.investigation.cases import targets_among
from flightdeck.engine.investigation.detection.detect import detect
from flightdeck.engine.investigation.detection.oracle import shows
from flightdeck.engine.investigation.findings import Fix
from flightdeck.engine.investigation.fixes.candidates import Candidate, commit_on
from flightdeck.engine.investigation.record import Symptom
from flightdeck.engine.investigation.runner import Runner

HELPS = 0.25
"""The share of a drift that must go for a fix to be partial."""
MOST_KEPT = 20_000


def try_fix(runner: Runner, candidate: Candidate) -> Fix:
    runner.say(f"trying the {candidate.name}")
    outcome, why, identical = _judged(runner, candidate.patch)
    fix = Fix(
        candidate.name, outcome, why, identical, to_text(candidate.patch)[:MOST_KEPT].rstrip("\n")
    )
    runner.record.fixes = [*(each for each in runner.record.fixes if each.name != fix.name), fix]
    runner.save()
    return fix


def _judged(runner: Runner, patch: bytes) -> tuple[str, str, bool]:
    """The outcome, why, and whether every flight is again the good commit's."""
    good, bad = runner.record.good.id, runner.record.bad.id
    try:
        commit = commit_on(runner.builder(runner.suite.cases[0].target).tree, bad, patch)
    except GitError as error:
        return "does not apply", error.problem.rpartition("error: ")[2], False
    cases = runner.differing(good, commit, bad)
    for target in targets_among(cases):
        if (build := runner.build(target, commit)).path is None:
            return "does not build", build.problem, False
    verdicts = list(detect(runner, cases, good, commit))
    after = [each for verdict in verdicts for each in verdict.symptoms if each.counts]
    if shortcoming := _shortcoming(runner, commit, after):
        return *shortcoming, False
    if all(each.outcome in ("identical", "skipped") for each in verdicts):
        return "fixes", "every flight is again the good commit's, bit for bit", True
    return "fixes", "no symptom is left", False


def _shortcoming(runner: Runner, commit: str, after: Sequence[Symptom]) -> tuple[str, str] | None:
    """An outcome other than `fixes`, and why. `after` is what detection found in the candidate."""
    record = runner.record
    before = {each.label: each for each in record.symptoms if each.counts}
    if new := [each for each in after if each.label not in before and not _in_bad(runner, each)]:
        return "side effects", _listed(new)
    left = {}
    for label, symptom in before.items():  # it may need a seed that detection had no reason to fly
        side, why = Prober(runner, symptom).side(commit, record.good.id, record.bad.id)
        if side == "unclear":
            return "unjudged", f"{label}: {why}"
        if side == "bad":
            left[label] = symptom
    if not (left := left | {each.label: each for each in after}):
        return None
    leaves = f"leaves {_listed(left.values())}"
    if eased := sum(_eased(old, left.get(label)) for label, old in before.items()):
        return "partial", f"it eases {eased} of {len(before)} symptoms, and {leaves}"
    return "no effect", f"it {leaves}"


def _in_bad(runner: Runner, symptom: Symptom) -> bool:
    """Whether the bad commit has it too, though it was not among that one's symptoms."""
    prober, bad = Prober(runner, symptom), runner.record.bad.id
    if symptom.kind != "drift":
        return any(shows(each, symptom.name) for each in prober.runs(bad))
    level = prober.measured(bad)
    return level is not None and (level - fmean(symptom.good)) / symptom.shift > 0.5


def _eased(old: Symptom, new: Symptom | None) -> bool:
    return new is None or (old.kind == "drift" and 0 < new.shift / old.shift < 1 - HELPS)


def _listed(symptoms: Iterable[Symptom]) -> str:
    return first_of([f"{each.case}: {each.detail}" for each in symptoms])
