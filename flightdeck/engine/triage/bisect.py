"""Narrows a range to the commit that brought a symptom, building as little as it can."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from flightdeck.engine.firmware.git import Commit
from flightdeck.engine.triage.lab import Lab
from flightdeck.engine.triage.probing import Prober
from flightdeck.engine.triage.record import Culprit, Probe, Symptom

MOST_DIFF_LINES = 400


def next_point(low: int, high: int, costs: dict[int, int]) -> int | None:
    """Of the points between two ends, by what each costs to build: one that is built, or else the
    cheapest of those that need no more halvings afterwards than the best does."""

    def halvings(point: int) -> int:
        return (max(point - low, high - point) - 1).bit_length()

    def rank(point: int) -> tuple[bool, int, int, int]:
        return costs[point] > 0, halvings(point), costs[point], abs(2 * point - low - high)

    return min(costs, key=rank, default=None)


class Bisection:
    def __init__(self, lab: Lab, symptom: Symptom) -> None:
        self.lab, self.symptom, self.prober = lab, symptom, Prober(lab, symptom)
        self.builder = lab.builder(self.prober.case.target)

    def run(self) -> None:
        lab, record = self.lab, self.lab.record
        parent, candidates, merges = self._narrow(record.good, record.bad)
        last = candidates[-1]
        culprit = next((each for each in record.culprits if each.candidates == candidates), None)
        if not culprit:
            files = [
                each for each in lab.repo.changed(parent.id, last.id) if self.builder.matters(each)
            ]
            diff = lab.repo.diff(parent.id, last.id, paths=tuple(files[:200])).decode(
                errors="replace"
            )
            lines = diff.splitlines()
            cut = [f"... and {len(lines) - MOST_DIFF_LINES} more lines"] * (
                len(lines) > MOST_DIFF_LINES
            )
            only = last.id if len(candidates) == 1 else None
            culprit = Culprit(
                only, candidates, parent.id, merges, files, "\n".join(lines[:MOST_DIFF_LINES] + cut)
            )
        culprit.blames.append(blame := self.prober.verify(parent.id, last.id))
        if len(culprit.blames) == 1:
            record.culprits.append(culprit)
            lab.say(f"{last.short} against its parent: {blame.why}")

    def _narrow(self, good: Commit, bad: Commit) -> tuple[Commit, list[Commit], list[Commit]]:
        """The last good commit, those that may be the culprit, and the merges that hold them."""
        line, key = self.lab.repo.line(good, bad), self.builder.key
        steps = [(old, new) for old, new in pairwise(line) if key(old.id) != key(new.id)]
        points = [good, *(new for _, new in steps)]
        low, high, skipped = 0, len(steps), set[int]()
        while (point := next_point(low, high, self._costs(points, low, high, skipped))) is not None:
            side, why = self.prober.side(points[point].id, good.id, bad.id)
            low, high = (point if side == "good" else low), (point if side == "bad" else high)
            skipped.add(point)
            self._note(points[point], side, why, high - low)
        parent, candidates = steps[low][0], points[low + 1 : high + 1]
        inside = len(candidates) == 1 and self._into_merge(parent, candidates[0])
        return inside or (parent, candidates, [])

    def _costs(
        self, points: Sequence[Commit], low: int, high: int, tried: set[int]
    ) -> dict[int, int]:
        open_ = [each for each in range(low + 1, high) if each not in tried]
        built = [each for each in open_ if self.builder.folder(points[each].id).is_dir()]
        central = sorted(open_, key=lambda each: abs(2 * each - low - high))[:9]
        return {each: self.builder.cost(points[each].id) for each in built or central}

    def _into_merge(
        self, parent: Commit, merge: Commit
    ) -> tuple[Commit, list[Commit], list[Commit]] | None:
        """None if no merged branch shows the symptom by itself. The merge is then the culprit."""
        repo, key = self.lab.repo, self.builder.key
        for tip in (repo.commit(each) for each in merge.parents if each != parent.id):
            if not (fork := repo.ask("merge-base", parent.id, tip.id)) or key(fork) == key(tip.id):
                continue
            count = len(repo.log(f"{fork}..{tip.id}"))
            for commit, wanted in ((repo.commit(fork), "good"), (tip, "bad")):
                side, why = self.prober.side(commit.id, fork)
                self._note(commit, side, f"{why}, in the branch that {merge.short} merged", count)
                if side != wanted:
                    break
            else:
                last_good, candidates, merges = self._narrow(repo.commit(fork), tip)
                return last_good, candidates, [merge, *merges]
        return None

    def _note(self, commit: Commit, side: str, why: str, left: int) -> None:
        trail = self.lab.record.trail
        seen = any(each.commit == commit and each.side == side for each in trail)
        trail.append(Probe(self.symptom.label, commit, side, why, left))
        if not seen:
            self.lab.say(f"{commit.short} is {side}: {why}. {left} left")
