"""Narrows a range to the commit that brought a symptom, building as little as it can."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from flightdeck.engine.firmware.git import Commit
from flightdeck.engine.investigation.bisection.probing import Prober
from flightdeck.engine.investigation.record import Culprit, Probe, Symptom
from flightdeck.engine.investigation.runner import Runner

MOST_DIFF_LINES = 400
Narrowed = tuple[Commit, list[Commit], list[Commit]]
"""The last good commit, those that may be the culprit, and the merges that hold them."""


def next_point(low: int, high: int, costs: dict[int, int]) -> int | None:
    """Of the points between two ends, by what each costs to build: one that is built, or else the
    cheapest of those that need no more halvings afterwards than the best does."""

    def halvings(point: int) -> int:
        return (max(point - low, high - point) - 1).bit_length()

    def rank(point: int) -> tuple[bool, int, int, int]:
        return costs[point] > 0, halvings(point), costs[point], abs(2 * point - low - high)

    return min(costs, key=rank, default=None)


class Bisection:
    """The search through a range of commits for each symptom's culprit."""

    def __init__(self, runner: Runner, symptom: Symptom) -> None:
        self.runner, self.symptom, self.prober = runner, symptom, Prober(runner, symptom)
        self.builder = runner.builder(self.prober.case.target)

    def run(self) -> None:
        runner, record = self.runner, self.runner.record
        parent, candidates, merges = self._narrow(record.good, record.bad)
        last = candidates[-1]
        culprit = next((each for each in record.culprits if each.candidates == candidates), None)
        culprit = culprit or self._described(parent, candidates, merges)
        culprit.blames.append(blame := self.prober.verify(parent.id, last.id))
        if len(culprit.blames) == 1:
            record.culprits.append(culprit)
            runner.say(f"{last.short} against its parent: {blame.why}")

    def _described(self, parent: Commit, candidates: list[Commit], merges: list[Commit]) -> Culprit:
        repo, ends = self.runner.repo, (parent.id, candidates[-1].id)
        files = list(filter(self.builder.matters, repo.changed(*ends)))
        lines = repo.diff(*ends, paths=tuple(files[:200])).decode(errors="replace").splitlines()
        if (more := len(lines) - MOST_DIFF_LINES) > 0:
            lines[MOST_DIFF_LINES:] = [f"... and {more} more lines"]
        only = candidates[0].id if len(candidates) == 1 else None
        return Culprit(only, candidates, parent.id, merges, files, "\n".join(lines))

    def _narrow(self, good: Commit, bad: Commit, bad_flies: bool = True) -> Narrowed:
        line, key = self.runner.repo.line(good, bad), self.builder.key
        steps = [(old, new) for old, new in pairwise(line) if key(old.id) != key(new.id)]
        points = [good, *(new for _, new in steps)]
        low, high, skipped = 0, len(steps), set[int]()
        while (point := next_point(low, high, self._costs(points, low, high, skipped))) is not None:
            side, why = self.prober.side(points[point].id, good.id, bad.id if bad_flies else None)
            low, high = (point if side == "good" else low), (point if side == "bad" else high)
            skipped.add(point)
            self._note(points[point], side, why, high - low)
        parent, candidates = steps[low][0], points[low + 1 : high + 1]
        settled = len(candidates) == 1 and (bad_flies or high < len(steps))
        inside = settled and self._into_merge(parent, candidates[0])
        return inside or (parent, candidates, [])

    def _costs(
        self, points: Sequence[Commit], low: int, high: int, tried: set[int]
    ) -> dict[int, int]:
        open_ = [each for each in range(low + 1, high) if each not in tried]
        built = [each for each in open_ if self.builder.folder(points[each].id).is_dir()]
        central = sorted(open_, key=lambda each: abs(2 * each - low - high))[:9]
        return {each: self.builder.cost(points[each].id) for each in built or central}

    def _into_merge(self, parent: Commit, merge: Commit) -> Narrowed | None:
        """None if each merged branch is shown to be good. The merge is then the culprit."""
        repo, key = self.runner.repo, self.builder.key
        for tip in (repo.commit(each) for each in merge.parents if each != parent.id):
            base = repo.ask("merge-base", parent.id, tip.id)
            if base and key(base) == key(tip.id):
                continue
            branch = repo.log("--reverse", f"{parent.id}..{tip.id}")
            fork = repo.commit(base) if base else None
            if not fork or self._in_branch(fork, fork, merge, len(branch)) != "good":
                return parent, [*branch, merge], []
            if (side := self._in_branch(tip, fork, merge, len(branch))) != "good":
                last_good, candidates, merges = self._narrow(fork, tip, side == "bad")
                none_seen_bad = side != "bad" and key(candidates[-1].id) == key(tip.id)
                if none_seen_bad:
                    return parent, [*candidates, merge], []
                return last_good, candidates, [merge, *merges]
        return None

    def _in_branch(self, commit: Commit, fork: Commit, merge: Commit, left: int) -> str:
        side, why = self.prober.side(commit.id, fork.id)
        self._note(commit, side, f"{why}, in the branch that {merge.short} merged", left)
        return side

    def _note(self, commit: Commit, side: str, why: str, left: int) -> None:
        trail = self.runner.record.trail
        seen = any(each.commit == commit and each.side == side for each in trail)
        trail.append(Probe(self.symptom.label, commit, side, why, left))
        if not seen:
            self.runner.say(f"{commit.short} is {side}: {why}. {left} left")
