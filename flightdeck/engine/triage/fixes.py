"""Builds and flies candidate fixes on top of the bad commit, and has the oracle judge each."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from flightdeck.engine.errors import InputError
from flightdeck.engine.files import read_input, to_text
from flightdeck.engine.firmware.git import GitError
from flightdeck.engine.triage.around import Fix
from flightdeck.engine.triage.detect import detect
from flightdeck.engine.triage.lab import Lab
from flightdeck.engine.triage.oracle import failures
from flightdeck.engine.triage.probing import Prober
from flightdeck.engine.triage.record import CaseVerdict, Symptom

HELPS = 0.25
"""The share of a drift that must go for a fix to be partial."""
MOST_KEPT = 20_000
# Fixed, so that the same candidate is the same commit, and is built once.
_NOBODY = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (
        ("NAME", "flightdeck"),
        ("EMAIL", "flightdeck@localhost"),
        ("DATE", "2000-01-01T00:00:00Z"),
    )
}


class Candidate(NamedTuple):
    name: str
    patch: bytes


def reverts(lab: Lab) -> Iterator[Candidate]:
    """Of each culprit, and of all together if there are several."""
    found = [
        Candidate(
            f"revert of {each.candidates[-1].short}",
            lab.repo.diff(each.candidates[-1].id, each.parent, "--binary"),
        )
        for each in lab.record.culprits
        if each.verified
    ]
    yield from found
    if len(found) > 1:
        yield Candidate(f"revert of all {len(found)}", b"".join(each.patch for each in found))


def picked(lab: Lab, revision: str) -> Candidate:
    if not (commit := lab.repo.commit(revision, "--pick")).parents:
        raise InputError(
            f"{commit.short} has no parent, so it is no change", "Name another.", "--pick"
        )
    return Candidate(
        f"pick of {commit.short}", lab.repo.diff(commit.parents[0], commit.id, "--binary")
    )


def from_file(path: Path) -> Candidate:
    return Candidate(f"patch {path.name}", read_input(path))


def _commit(lab: Lab, patch: bytes) -> str:
    """The bad commit with this patch, made in our own tree."""
    tree, bad = lab.builder(lab.suite.cases[0].target).tree, lab.record.bad.id
    mended = (to_text(patch).rstrip("\n") + "\n").encode()
    # The last forgives what editors and language models do to counts, context and spaces.
    attempts = [
        (patch, ["--3way"]),
        (mended, ["--3way"]),
        (mended, ["--recount", "--unidiff-zero", "--ignore-whitespace"]),
    ]
    errors = []
    with tempfile.TemporaryDirectory() as scratch:
        environment = {"GIT_INDEX_FILE": f"{scratch}/index", **_NOBODY}
        for text, options in attempts:
            try:
                tree.run("read-tree", bad, environment=environment)
                tree.run(
                    "apply",
                    "--cached",
                    "--whitespace=nowarn",
                    *options,
                    given=text,
                    environment=environment,
                )
                files = (
                    tree.run("write-tree", "--missing-ok", environment=environment).decode().strip()
                )
                words = ("commit-tree", "--no-gpg-sign", files, "-p", bad, "-m", "Candidate")
                return tree.run(*words, environment=environment).decode().strip()
            except GitError as error:
                errors.append(error)
    raise errors[-1]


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
    record = lab.record
    try:
        commit = _commit(lab, patch)
    except GitError as error:
        return "does not apply", error.problem.rpartition("error: ")[2], False
    cases = lab.differing(lab.suite.cases, record.good.id, commit, record.bad.id)
    for target in dict.fromkeys(each.target for each in cases):
        if (build := lab.build(target, commit)).path is None:
            return "does not build", build.problem, False
    verdicts: list[CaseVerdict] = []
    detect(lab, cases, record.good.id, commit, verdicts)
    before = {each.label: each for each in record.symptoms if each.counts}
    after = [each for verdict in verdicts for each in verdict.symptoms if each.counts]
    if new := [each for each in after if each.label not in before and not _in_bad(lab, each)]:
        return "side effects", _listed(new), False
    # A symptom may need a seed that detection had no reason to fly.
    sides = {
        name: Prober(lab, each).side(commit, record.good.id, record.bad.id)
        for name, each in before.items()
    }
    for name, (side, why) in sides.items():
        if side == "unclear":
            return "unjudged", f"{name}: {why}", False
    left = {name: each for name, each in before.items() if sides[name][0] == "bad"}
    if not (left := left | {each.label: each for each in after}):
        identical = all(each.outcome in ("identical", "skipped") for each in verdicts)
        how = (
            "every flight is again the good commit's, bit for bit"
            if identical
            else "no symptom is left"
        )
        return "fixes", how, identical
    leaves = f"leaves {_listed(list(left.values()))}"
    if eased := [name for name, old in before.items() if _eased(old, left.get(name))]:
        return "partial", f"it eases {len(eased)} of {len(before)} symptoms, and {leaves}", False
    return "no effect", f"it {leaves}", False


def _in_bad(lab: Lab, symptom: Symptom) -> bool:
    """Whether the bad commit has it too, though it was not among that one's symptoms."""
    prober, bad = Prober(lab, symptom), lab.record.bad.id
    if symptom.kind != "drift":
        return any(symptom.name in failures(each) for each in prober.runs(bad))
    level = prober.measured(bad)
    return level is not None and (level - fmean(symptom.good)) / symptom.shift > 0.5


def _eased(old: Symptom, new: Symptom | None) -> bool:
    return new is None or (old.kind == "drift" and 0 < new.shift / old.shift < 1 - HELPS)


def _listed(symptoms: Sequence[Symptom]) -> str:
    more = f", and {len(symptoms) - 1} more" * (len(symptoms) > 1)
    return f"{symptoms[0].case}: {symptoms[0].detail}{more}"
