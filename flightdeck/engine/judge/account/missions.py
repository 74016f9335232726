"""Accounts for mission items: those begun, and those skipped or dropped, judged on the true track."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from flightdeck.engine.formatting import some
from flightdeck.engine.judge.account.entry import SKIPPED_ITEMS, AccountEntry
from flightdeck.engine.judge.account.facts import A_SWITCH, Facts
from flightdeck.engine.judge.account.failsafes import Failsafe, failsafe_near
from flightdeck.engine.judge.account.ground import is_aloft
from flightdeck.engine.judge.record import StepRecord
from flightdeck.engine.link.dialect import command_name
from flightdeck.engine.link.missions import MissionItemInt
from flightdeck.engine.logs.recording import Span
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import StepStatus
from flightdeck.engine.spec.missions import LANDINGS, TAKEOFFS
from flightdeck.engine.vehicles.route import MissionEnd, Route, seconds_spent_at

SLACK = 5.0
"""Metres beyond its radius at which a waypoint that is reported as reached may truly be passed."""
WING_SLACK = 200.0
"""The same on the wing, which passes a waypoint that it cannot turn to."""
CORNER_SECONDS = 10.0
"""After the next item has begun, in which the vehicle may still come nearest to a waypoint."""
START_SECONDS = 0.3
"""After the order to start, in which the autopilot may still report an item of the mission before."""
MOST_NAMED = 8
_SETS_THE_ITEM = (
    "MISSION_START", "MISSION_SET_CURRENT", "DO_SET_MISSION_CURRENT", "DO_JUMP_TAG", "DO_LAND_START",
    "DO_RETURN_PATH_START", "DO_GO_AROUND", "DO_AUX_FUNCTION",
)  # fmt: skip


class Visit(NamedTuple):
    """The stretch in which one item that moves the vehicle was the current one."""

    span: Span
    seq: int
    item: MissionItemInt


class _Attempt(NamedTuple):
    """One mission, from its start until it is over or replaced. `step` is the one that started it."""

    span: Span
    step: StepRecord | None


def find_visits(facts: Facts) -> list[Visit]:
    visits = []
    current = facts.telemetry.series("waypoint")
    starts = [order.at for order in facts.orders.named("MISSION_START")]
    for span, mode in facts.armed_modes:
        if not facts.modes.is_a(mode, "mission"):
            continue
        cuts = [at for at in (*facts.plans.mission_changes, *starts) if span.start < at < span.end]
        for start, end in pairwise(sorted([span.start, *cuts, span.end])):
            rows = facts.plans.mission_at(start)
            if start in facts.plans.mission_changes and end in starts:
                continue  # it was still flying an item of the mission before
            changes = current.between(start + START_SECONDS, end - 0.05).changes()
            moves = [(at, int(seq)) for at, seq in changes if _is_move(facts, rows, int(seq))]
            moves[:1] = [(start, seq) for _, seq in moves[:1]]
            for (at, seq), (until, _) in pairwise([*moves, (end, 0)]):
                visits.append(Visit(Span(at, until), seq, rows[seq]))
    return visits


def _is_move(facts: Facts, rows: Sequence[MissionItemInt], seq: int) -> bool:
    is_item = facts.kind.firmware.autopilot.first_item <= seq < len(rows)
    return is_item and command_name(rows[seq].command).startswith("NAV_")


def mission_entries(
    facts: Facts, visits: Sequence[Visit], failsafes: Sequence[Failsafe]
) -> Iterator[AccountEntry]:
    for attempt in _attempts(facts):
        own = [
            visit for visit in visits if attempt.span.start <= visit.span.start < attempt.span.end
        ]
        if own or attempt.step:
            yield from _Progress(facts, attempt, failsafes).entries(own)


def _attempts(facts: Facts) -> Iterator[_Attempt]:
    started = {
        step.values["started"]: step for step in facts.record.steps if "started" in step.values
    }
    armings = [span.start for span in facts.armed_spans]
    beginnings = sorted({*started, *facts.plans.mission_changes, *armings})
    for start, end in pairwise([*beginnings, math.inf]):
        if facts.plans.mission_at(start):
            yield _Attempt(Span(start, end), started.get(start))


class _Progress:
    """Follows one attempt along its route, and notes each departure from that."""

    def __init__(self, facts: Facts, attempt: _Attempt, failsafes: Sequence[Failsafe]) -> None:
        self.facts, self.attempt, self.failsafes = facts, attempt, failsafes
        self.rows = facts.plans.mission_at(attempt.span.start)
        self.route = self._route_from(facts.kind.firmware.autopilot.first_item)
        self.ahead = self.route.moves
        """The items that are yet to be flown, the current one first."""
        self.since = attempt.span.start
        """When the current one began."""
        self.is_under_way = False

    def _route_from(self, seq: int) -> Route:
        facts, at = self.facts, self.attempt.span.start
        goes_on = facts.kind.firmware.autopilot.continues_after_landing(facts.params_at(at))
        return Route.of(self.rows, first=seq, continues_after_landing=goes_on)

    def entries(self, visits: Sequence[Visit]) -> Iterator[AccountEntry]:
        step = self.attempt.step
        for visit in visits:
            if self.is_under_way and self.ahead[:1] == [visit.seq]:
                continue
            yield from self._go_on_to(visit)
        if step and step.values.get("waited") and step.status == StepStatus.DONE:
            yield from self._check_the_end(step)
        elif visits and len(self.ahead) > 1 and not self.facts.in_flight:
            at = visits[-1].span.end
            cause = msg("the flight ended") if at >= self.facts.end else msg("it left the mission")
            detail = _not_flown(self.ahead)
            yield AccountEntry(at, SKIPPED_ITEMS, msg("the mission was dropped"), detail, cause)

    def _go_on_to(self, visit: Visit) -> Iterator[AccountEntry]:
        at, ahead = visit.span.start, self.ahead
        if self.route.ending == MissionEnd.LOOP and visit.seq not in ahead and ahead:
            ahead = [*ahead, *self._route_from(ahead[-1]).moves[1:]]
        if not (self.is_under_way or self.attempt.step):  # a mission may be resumed anywhere
            ahead = ahead[ahead.index(visit.seq) :] if visit.seq in ahead else []
        if visit.seq in ahead:
            passed = ahead[: ahead.index(visit.seq)]
            if skipped := self._unflown(passed, Span(self.since, at)):
                what = msg("the mission skipped to item {seq}", seq=visit.seq)
                yield AccountEntry(at, SKIPPED_ITEMS, what, _not_flown(skipped), self._cause(at))
            self.ahead = ahead[len(passed) :]
        else:
            ends_by_itself = self.route.ending == MissionEnd.LAST_ITEM
            is_last_flown = len(ahead) == 1 and not self._unflown(ahead, Span(self.since, at))
            is_over = not ahead or (
                is_last_flown and (ends_by_itself or not is_aloft(self.facts, at))
            )
            if is_over and self.is_under_way and visit.span.end - at < 1:
                return  # an autopilot reports the first item again once the last is done
            if not is_over:
                what = msg(
                    "the mission jumped from item {ahead} to item {seq}",
                    ahead=ahead[0],
                    seq=visit.seq,
                )
                yield AccountEntry(at, SKIPPED_ITEMS, what, cause=self._cause(at))
            self.route = self._route_from(visit.seq)
            self.ahead = self.route.moves
        self.since, self.is_under_way = at, True
        name = command_name(visit.item.command)
        yield AccountEntry(
            at, SKIPPED_ITEMS, msg("item {seq} began", seq=visit.seq), name, msg("the mission")
        )

    def _check_the_end(self, step: StepRecord) -> Iterator[AccountEntry]:
        end = step.end or self.facts.end
        if self.route.ending != MissionEnd.LOOP and (
            left := self._unflown(self.ahead, Span(self.since, end))
        ):
            yield AccountEntry(end, SKIPPED_ITEMS, msg("{id} ended", id=step.id), _not_flown(left))

    def _cause(self, at: float) -> str:
        """A step that waits for its mission claims every item, whoever may have skipped one."""
        facts, step = self.facts, self.attempt.step
        if step and step.values.get("waited") and at <= (step.end or math.inf):
            return ""
        if not self.is_under_way:
            return ""
        if order := facts.orders.latest(_SETS_THE_ITEM, at):
            return facts.sender_of(order)
        if failsafe := failsafe_near(self.failsafes, at):
            return failsafe.name
        if any(self.since < span.start <= at for span, _ in facts.armed_modes):
            return msg("the mission was entered anew")
        return A_SWITCH if facts.orders.switch_moved(at) else ""

    def _unflown(self, seqs: Sequence[int], span: Span) -> list[int]:
        return [seq for seq in seqs if not _was_flown(self.facts, seq, self.rows[seq], span)]


def _not_flown(seqs: Sequence[int]) -> str:
    return msg(
        "these items were not flown: {seqs}", seqs=some(list(dict.fromkeys(seqs)), MOST_NAMED)
    )


def _was_flown(facts: Facts, seq: int, item: MissionItemInt, span: Span) -> bool:
    """Whether the true track shows it, in the stretch that it had."""
    track = facts.track
    reports = facts.telemetry.series("MISSION_ITEM_REACHED.seq").between(span.start, span.end + 1)
    is_reported = seq in reports.v
    if is_reported and facts.in_flight:
        return True
    rows = track.rows(Span(span.start, span.end + CORNER_SECONDS))
    height = facts.height_of(item.frame, item.z, span.start)
    heights = track.heights_in(item.frame)
    if item.command in TAKEOFFS:
        is_needless = is_aloft(facts, span.start) or not facts.kind.flies
        return is_needless or not heights[track.rows(span)].max() < height - SLACK * (
            2 if is_reported else 0.4
        )
    waits = seconds_spent_at(item, speed=max(1.0, track.speed[rows].max()))
    if not is_reported and span.end - span.start < waits - 1.5:
        return False
    if not (place := facts.place_of(item)):
        return True
    across = np.hypot(*(track.places[rows] - place).T)
    if item.command in LANDINGS:
        return bool(across.min() <= facts.kind.landing_radius)
    on_the_wing = facts.is_on_the_wing(span)
    radius = item_radius(facts, item, span.start, on_the_wing=on_the_wing)
    is_endless = command_name(item.command) == "NAV_LOITER_UNLIM"
    if is_reported or is_endless:
        radius += WING_SLACK if on_the_wing else SLACK
    keeps_height = facts.kind.has_height and not on_the_wing and abs(item.z) > 0
    is_level = np.abs(heights[rows] - height) <= SLACK if keeps_height else True
    return bool(((across <= radius + 1) & is_level).any())


def item_radius(facts: Facts, item: MissionItemInt, at: float, *, on_the_wing: bool) -> float:
    """Metres from an item's place within which the autopilot takes it as reached, or circles it."""
    kind, name = facts.kind, command_name(item.command)
    _, second, third, _ = np.abs(np.nan_to_num(item.params)).tolist()
    usual = facts.param(kind.waypoint_radius_param, at, 2.0)
    if not name.startswith("NAV_LOITER"):
        return max(usual, second + third if name == "NAV_WAYPOINT" else 0.0)
    own = second if name == "NAV_LOITER_TO_ALT" else third
    circle = kind.arrival_radius(facts.params_at(at))
    return max(usual, own * 1.5, circle if on_the_wing else 0.0)
