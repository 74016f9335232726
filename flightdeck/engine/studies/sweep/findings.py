"""Sums the branches that failed up as findings, and says where their edges are still to be found."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise

import numpy as np

from flightdeck.engine.fences import DISTANCE
from flightdeck.engine.judge.account.entry import CRASH, FENCE_EXIT
from flightdeck.engine.judge.account.fences import TOLERANCE
from flightdeck.engine.judge.checks import CHECKS
from flightdeck.engine.messages import join, msg
from flightdeck.engine.outcomes import Verdict
from flightdeck.engine.scales import Array
from flightdeck.engine.studies.sweep.record import FlownBranch, Strike, Sweep, SweepFinding, rounded

SHADES = ("unproven", "ample", "less", "narrow", "failing")
"""From the least to the most telling."""
MOST_EDGES = 6
"""That are narrowed for one fault. With more, passing and failing is a matter of chance."""
MOST_SPANS = 3
"""That a sentence lists."""


def by_fault(branches: Iterable[FlownBranch]) -> dict[str, list[FlownBranch]]:
    """Each list in the order of its times."""
    rows = defaultdict(list)
    for branch in sorted(branches, key=lambda branch: [strike.at for strike in branch.strikes]):
        rows[branch.fault].append(branch)
    return rows


def _judged(branches: Iterable[FlownBranch]) -> list[FlownBranch]:
    return [branch for branch in branches if branch.verdict in (Verdict.PASS, Verdict.FAIL)]


def between_edges(branches: Iterable[FlownBranch]) -> Iterator[Strike]:
    """Up to three moments between each that passes and a next one that fails, or the other way round."""
    for fault, row in by_fault(branch for branch in branches if not branch.strikes[1:]).items():
        edges = [
            pair
            for pair in pairwise(row)
            if {b.verdict for b in pair} == {Verdict.PASS, Verdict.FAIL}
        ]
        half = MOST_EDGES // 2
        for before, after in edges if len(edges) <= MOST_EDGES else [*edges[:half], *edges[-half:]]:
            inner = {round(at, 1) for at in np.linspace(before.at, after.at, 5).tolist()}
            yield from (Strike(fault, at) for at in sorted(inner - {before.at, after.at}))


def at_near_misses(branches: Iterable[FlownBranch]) -> Iterator[Strike]:
    """The moment between two that pass, where a margin falls and rises so steeply that it may reach zero."""
    for fault, row in by_fault(branch for branch in branches if not branch.strikes[1:]).items():
        for four in zip(row, row[1:], row[2:], row[3:], strict=False):
            if any(branch.verdict != Verdict.PASS for branch in four):
                continue
            times, middle = (
                np.array([branch.at for branch in four]),
                round((four[1].at + four[2].at) / 2, 1),
            )
            margins = [{margin.of: margin.value for margin in branch.margins} for branch in four]
            dips = (
                _may_reach_zero(times, np.array([own.get(name, np.nan) for own in margins]))
                for name in margins[1]
            )
            if middle not in times and any(dips):
                yield Strike(fault, middle)


def _may_reach_zero(times: Array, margins: Array) -> bool:
    """Between the inner two of four moments, if it is as steep there as on either side."""
    before, _, after = np.diff(margins) / np.diff(times)
    is_a_dip = before <= 0 <= after
    return bool(is_a_dip and margins[1] + margins[2] < max(-before, after) * (times[2] - times[1]))


def _cause(branch: FlownBranch) -> str:
    """Empty of one that passed. Leaving the fence is one cause, whichever limit it broke first."""
    if branch.verdict != Verdict.FAIL:
        return ""
    if branch.cause != CRASH and DISTANCE in branch.detail and branch.outside > 0:
        return FENCE_EXIT
    return branch.cause


def _badness(branch: FlownBranch) -> tuple[float, float]:
    own = (margin.value for margin in branch.margins if margin.of == branch.cause)
    return max(0.0, branch.outside), -min(own, default=0.0)


def findings_of(
    sweep: Sweep, branches: Iterable[FlownBranch]
) -> list[tuple[SweepFinding, FlownBranch]]:
    """Each with its worst branch. The gravest come first."""
    found = []
    for fault, row in by_fault(branches).items():
        stretches = defaultdict(list)
        for cause, alike in groupby(_judged(row), _cause):
            stretches[cause].append(list(alike))
        stretches.pop("", None)
        for cause, own in stretches.items():
            failed = [branch for stretch in own for branch in stretch]
            spans, worst = (
                [(stretch[0].at, stretch[-1].at) for stretch in own],
                max(failed, key=_badness),
            )
            summary = msg(
                "{fault} {when}, {phase}: {what}",
                fault=fault,
                when=_when(spans),
                phase=_phases(sweep, spans[0][0], spans[-1][1]),
                what=_what(cause, worst),
            )
            finding = SweepFinding(
                fault=fault, cause=cause, spans=spans, branches=len(failed), summary=summary
            )
            found.append((finding, worst))
    return sorted(
        found, key=lambda pair: (-_badness(pair[1])[0], pair[0].cause != CRASH, pair[0].fault)
    )


def passing_times(branches: Iterable[FlownBranch]) -> Iterator[str]:
    """Of each single fault that both passed and failed. A moment that proved nothing ends a stretch."""
    for fault, row in by_fault(branch for branch in branches if not branch.strikes[1:]).items():
        stretches = [list(alike) for _, alike in groupby(row, lambda branch: branch.verdict)]
        spans = [(own[0].at, own[-1].at) for own in stretches if own[0].verdict == Verdict.PASS]
        if spans and any(branch.verdict == Verdict.FAIL for branch in row):
            yield msg("{fault} passed at the moments tried {when}.", fault=fault, when=_when(spans))


def _when(spans: Sequence[tuple[float, float]]) -> str:
    if len(spans) > MOST_SPANS:
        return msg(
            "in {count} stretches between {start:.1f} and {end:.1f} s",
            count=len(spans),
            start=spans[0][0],
            end=spans[-1][1],
        )
    told = (
        msg("at {at:.1f} s", at=start)
        if start == end
        else msg("between {start:.1f} and {end:.1f} s", start=start, end=end)
        for start, end in spans
    )
    return join(msg(" and "), told)


def phase_at(sweep: Sweep, moment: float) -> str:
    return [sweep.phases[0], *(phase for phase in sweep.phases if phase.at <= moment)][-1].words


def _phases(sweep: Sweep, start: float, end: float) -> str:
    first, last = phase_at(sweep, start), phase_at(sweep, end)
    if not any(start < phase.at <= end for phase in sweep.phases):
        return first
    return msg("first {first} and last {last}", first=first, last=last)


def _what(cause: str, worst: FlownBranch) -> str:
    if cause == FENCE_EXIT:
        return msg("it goes up to {metres} m outside the fence", metres=rounded(worst.outside))
    margin = next((margin for margin in worst.margins if margin.of == cause), None)
    if cause == CRASH:
        what = msg("it crashes, as {detail}", detail=worst.detail)
    elif margin and cause not in CHECKS:
        amount = msg(" by up to {value} {unit}", value=rounded(-margin.value), unit=margin.unit)
        what = msg(
            "{id} ({text}) fails{amount}",
            id=cause,
            text=worst.detail,
            amount=amount if margin.unit else "",
        )
    else:
        what = worst.reason
    if worst.outside > TOLERANCE:
        return msg(
            "{what}, up to {metres} m outside the fence", what=what, metres=rounded(worst.outside)
        )
    return what


def shade_of(sweep: Sweep, branch: FlownBranch) -> str:
    """`failing`, `unproven`, or by how much is left of the margins without a fault: `narrow`, `less`, `ample`."""
    if branch.verdict != Verdict.PASS:
        return "failing" if branch.verdict == Verdict.FAIL else "unproven"
    usual = {margin.of: margin.value for margin in sweep.margins if margin.value > 0}
    shares = (margin.value / usual[margin.of] for margin in branch.margins if margin.of in usual)
    least = min(shares, default=1.0)
    return "narrow" if least < 1 / 3 else "less" if least < 0.8 else "ample"
