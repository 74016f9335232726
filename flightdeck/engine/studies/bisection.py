"""Narrows a range of commits to the first that a predicate calls bad, building as little as it can."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

from flightdeck.engine.firmware.building import Builder
from flightdeck.engine.firmware.git import Commit, Repo
from flightdeck.engine.messages import msg, own_word
from flightdeck.engine.studies.symptoms import CommitSide, Culprit

MOST_DIFF_LINES = 400
MOST_COSTED = 9

Predicate = Callable[[str, str, str | None], tuple[CommitSide, str]]
"""Says on which side a commit stands, and why.

It takes that commit, a good one that it descends from, and a bad one if any is known to fly.
"""
OnProbe = Callable[[Commit, CommitSide, str, int], None]
"""Hears of a commit that was tried, its side, why, and how many commits are left."""


class _Narrowed(NamedTuple):
    last_good: Commit
    candidates: list[Commit]
    merges: list[Commit]


def probe_in_words(commit: Commit, side: CommitSide, why: str, left: int) -> str:
    return msg(
        "{short} is {side}: {why}. {left} left",
        short=commit.short,
        side=own_word(side),
        why=why,
        left=left,
    )


def next_point(low: int, high: int, costs: dict[int, int]) -> int | None:
    """Chooses among the points between two ends, given what each costs to build.

    One that is built already comes first. If several would halve the range equally well, the
    quickest to build is tried.
    """

    def rank(point: int) -> tuple[bool, int, int, int]:
        halvings = (max(point - low, high - point) - 1).bit_length()
        return costs[point] > 0, halvings, costs[point], abs(2 * point - low - high)

    return min(costs, key=rank, default=None)


class Bisection:
    """Follows the first parents, and goes into a merged branch if the culprit is a merge.

    Commits that give the same firmware count as one, and are never built twice.
    """

    def __init__(self, repo: Repo, builder: Builder, side_of: Predicate, on_probe: OnProbe) -> None:
        self.repo, self.builder, self.side_of, self.on_probe = repo, builder, side_of, on_probe
        self._suspects: Collection[str] = ()

    def culprit(self, good: Commit, bad: Commit, suspects: Collection[str] = ()) -> Culprit:
        """It has no blames yet. The `suspects` and the commits before them are tried first."""
        self._suspects = suspects
        parent, candidates, merges = self._narrow(good, bad)
        ends = parent.id, candidates[-1].id
        files = list(filter(self.builder.matters, self.repo.changed(*ends)))
        diff = self.repo.diff(*ends, paths=tuple(files[:200])).decode(errors="replace").splitlines()
        if (more := len(diff) - MOST_DIFF_LINES) > 0:
            diff[MOST_DIFF_LINES:] = [msg("... and {more} more lines", more=more)]
        only = candidates[0].id if len(candidates) == 1 else None
        return Culprit(only, candidates, parent.id, merges, files, "\n".join(diff))

    def _narrow(self, good: Commit, bad: Commit, bad_flies: bool = True) -> _Narrowed:
        line, key = self.repo.line(good, bad), self.builder.key
        steps = [(old, new) for old, new in pairwise(line) if key(old.id) != key(new.id)]
        points = [good, *(new for _, new in steps)]
        low, high, tried = 0, len(steps), set[int]()
        while (point := next_point(low, high, self._costs(points, low, high, tried))) is not None:
            side, why = self.side_of(points[point].id, good.id, bad.id if bad_flies else None)
            if side == CommitSide.GOOD:
                low = point
            elif side == CommitSide.BAD:
                high = point
            tried.add(point)
            self.on_probe(points[point], side, why, high - low)
        parent, candidates = steps[low][0], points[low + 1 : high + 1]
        is_settled = len(candidates) == 1 and (bad_flies or high < len(steps))
        if is_settled and (inside := self._into_merge(parent, candidates[0])):
            return inside
        return _Narrowed(parent, candidates, [])

    def _costs(
        self, points: Sequence[Commit], low: int, high: int, tried: set[int]
    ) -> dict[int, int]:
        untried = [point for point in range(low + 1, high) if point not in tried]
        untried = [
            point
            for point in untried
            if any(commit.id in self._suspects for commit in points[point : point + 2])
        ] or untried
        built = [point for point in untried if self.builder.folder(points[point].id).is_dir()]
        central = sorted(untried, key=lambda point: abs(2 * point - low - high))[:MOST_COSTED]
        return {point: self.builder.cost(points[point].id) for point in built or central}

    def _into_merge(self, parent: Commit, merge: Commit) -> _Narrowed | None:
        """None if each merged branch is shown to be good. The merge is then the culprit."""
        repo, key = self.repo, self.builder.key
        for tip in [repo.commit(other) for other in merge.parents if other != parent.id]:
            base = repo.stdout_or_none("merge-base", parent.id, tip.id)
            if base and key(base) == key(tip.id):
                continue
            branch = repo.log("--reverse", f"{parent.id}..{tip.id}")
            fork = repo.commit(base) if base else None
            if not fork or self._in_branch(fork, fork, merge, len(branch)) != CommitSide.GOOD:
                return _Narrowed(parent, [*branch, merge], [])
            if (side := self._in_branch(tip, fork, merge, len(branch))) != CommitSide.GOOD:
                last_good, candidates, merges = self._narrow(fork, tip, side == CommitSide.BAD)
                none_seen_bad = side != CommitSide.BAD and key(candidates[-1].id) == key(tip.id)
                if none_seen_bad:
                    return _Narrowed(parent, [*candidates, merge], [])
                return _Narrowed(last_good, candidates, [merge, *merges])
        return None

    def _in_branch(self, commit: Commit, fork: Commit, merge: Commit, left: int) -> CommitSide:
        side, why = self.side_of(commit.id, fork.id, None)
        self.on_probe(
            commit,
            side,
            msg("{why}, in the branch that {short} merged", why=why, short=merge.short),
            left,
        )
        return side
