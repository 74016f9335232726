"""Builds and flies candidate fixes on top of the bad commit, and has the oracle judge each."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from statistics import fmean

from flightdeck.engine.files import to_text
from flightdeck.engine.firmware.git import GitError
from flightdeck.engine.triage.around import Fix
from flightdeck.engine.triage.candidates import Candidate, commit_on
from flightdeck.engine.triage.cases import targets_among
from flightdeck.engine.triage.detect import detect
from flightdeck.engine.triage.lab import Lab
from flightdeck.engine.triage.oracle import shows
from flightdeck.engine.triage.probing import Prober
from flightdeck.engine.triage.record import Symptom
from flightdeck.engine.words import first_of

HELPS = 0.25
"""The share of a drift that must go for a fix to be partial."""
MOST_KEPT = 20_000


def try_fix(lab: Lab, candidate: Candidate) -> Fix:
    lab.say(f"trying the {candidate.name}")
    outcome, why, identical = _judged(lab, candidate.patch)
    fix = Fix(
        candidate.name, outcome, why, identical, to_text(candidate.patch)[:MOST_KEPT].rstrip("\n")
    )
    lab.record.fixes = [*(each for each in lab.record.fixes if each.name != fix.name), fix]
    lab.save()
    return fix


def _judged(lab: Lab, patch: bytes) -> tuple[str, str, bool]:
    """The outcome, why, and whether every flight is again the good commit's."""
    good, bad = lab.record.good.id, lab.record.bad.id
    try:
        commit = commit_on(lab.builder(lab.suite.cases[0].target).tree, bad, patch)
    except GitError as error:
        return "does not apply", error.problem.rpartition("error: ")[2], False
    cases = lab.differing(good, commit, bad)
    for target in targets_among(cases):
        if (build := lab.build(target, commit)).path is None:
            return "does not build", build.problem, False
    verdicts = list(detect(lab, cases, good, commit))
    after = [each for verdict in verdicts for each in verdict.symptoms if each.counts]
    if shortcoming := _shortcoming(lab, commit, after):
        return *shortcoming, False
    if all(each.outcome in ("identical", "skipped") for each in verdicts):
        return "fixes", "every flight is again the good commit's, bit for bit", True
    return "fixes", "no symptom is left", False


def _shortcoming(lab: Lab, commit: str, after: Sequence[Symptom]) -> tuple[str, str] | None:
    """An outcome other than `fixes`, and why. `after` is what detection found in the candidate."""
    record = lab.record
    before = {each.label: each for each in record.symptoms if each.counts}
    if new := [each for each in after if each.label not in before and not _in_bad(lab, each)]:
        return "side effects", _listed(new)
    left = {}
    for label, symptom in before.items():  # it may need a seed that detection had no reason to fly
        side, why = Prober(lab, symptom).side(commit, record.good.id, record.bad.id)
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


def _in_bad(lab: Lab, symptom: Symptom) -> bool:
    """Whether the bad commit has it too, though it was not among that one's symptoms."""
    prober, bad = Prober(lab, symptom), lab.record.bad.id
    if symptom.kind != "drift":
        return any(shows(each, symptom.name) for each in prober.runs(bad))
    level = prober.measured(bad)
    return level is not None and (level - fmean(symptom.good)) / symptom.shift > 0.5


def _eased(old: Symptom, new: Symptom | None) -> bool:
    return new is None or (old.kind == "drift" and 0 < new.shift / old.shift < 1 - HELPS)


def _listed(symptoms: Iterable[Symptom]) -> str:
    return first_of([f"{each.case}: {each.detail}" for each in symptoms])
