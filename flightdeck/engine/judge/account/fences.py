"""Accounts for leaving a fence: one that was uploaded, enforced or not, or one set by parameters."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from flightdeck.engine.faults.upsets import Upset
from flightdeck.engine.fences import PARAMETERS, Bounds
from flightdeck.engine.judge.account.causes import Causes
from flightdeck.engine.judge.account.course import FlownLeg
from flightdeck.engine.judge.account.entry import FENCE_EXIT, AccountEntry
from flightdeck.engine.judge.account.facts import Facts
from flightdeck.engine.judge.account.failsafes import Failsafe
from flightdeck.engine.logs.recording import Span, runs_of
from flightdeck.engine.messages import msg
from flightdeck.engine.scales import Array

TOLERANCE = 0.5
"""Metres outside, which is about what a healthy estimate cannot see."""
BREACH_SECONDS = 5.0
"""Between truly crossing a fence and the failsafe that answers it."""


def clearance(facts: Facts, at: float, places: Array, heights: Array) -> Array:
    """Metres from each point to the nearest edge of the fences of that moment. Negative outside."""
    home = facts.home_at(at), facts.home_height(at)
    bounds = Bounds(facts.plans.uploaded_fences(at), facts.params_at(at), *home, facts.kind.flies)
    return bounds.clearance(places, heights)


def fence_entries(
    facts: Facts, causes: Causes, failsafes: Sequence[Failsafe], legs: Sequence[FlownLeg]
) -> Iterator[AccountEntry]:
    track = facts.track
    changes = [
        *facts.plans.fence_changes,
        *(at for parameter in PARAMETERS for at in facts.param_changes(parameter)),
    ]
    margins = np.full(len(track), math.inf)
    for armed in facts.armed_spans:
        cuts = sorted(at for at in changes if armed.start < at < armed.end)
        for start, end in pairwise([armed.start, *cuts, armed.end]):
            rows = track.rows(Span(start, end))
            margins[rows] = clearance(facts, start, track.places[rows], track.height[rows])
    for first, end in runs_of(margins < 0):
        if (furthest := -margins[first:end].min()) > TOLERANCE:
            at = float(track.t[first])
            cause = _cause(facts, causes, failsafes, legs, at)
            detail = msg("it went {furthest:.1f} m beyond it", furthest=furthest)
            yield AccountEntry(at, FENCE_EXIT, msg("the vehicle left its fence"), detail, cause)


def _cause(
    facts: Facts, causes: Causes, failsafes: Sequence[Failsafe], legs: Sequence[FlownLeg], at: float
) -> str:
    switches = [order for order in facts.orders.named("DO_FENCE_ENABLE") if order.at <= at]
    if switches and not switches[-1].params[0]:
        return msg("{switches}, which switched it off", switches=facts.sender_of(switches[-1]))
    for failsafe in failsafes:
        is_its_own = failsafe.upset in (Upset.FENCE, None)
        if is_its_own and abs(failsafe.at - at) <= BREACH_SECONDS and failsafe.is_awaited:
            return failsafe.cause
    if facts.scenario.branch:  # which asks whether it stays inside in spite of the fault
        return ""
    for leg in legs:
        if leg.span.start <= at <= leg.span.end and leg.place:
            target = (np.array([leg.place]), np.array([leg.height or 0.0]))
            is_answered = any(abs(failsafe.at - at) <= BREACH_SECONDS for failsafe in failsafes)
            if clearance(facts, at, *target)[0] < 0 and not is_answered:
                return ""  # it was sent there, and would have left without any fault
    if cause := causes.of_motion(Upset.FENCE, at):
        return cause
    for failsafe in failsafes:
        if failsafe.upset == Upset.FENCE and abs(failsafe.at - at) <= BREACH_SECONDS:
            return failsafe.name
    return ""
