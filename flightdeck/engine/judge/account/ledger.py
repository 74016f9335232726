"""Draws up the account of one vehicle's flight."""

from __future__ import annotations

from collections.abc import Iterator

from attrs import evolve

from flightdeck.engine.judge.account.aims import find_aims
from flightdeck.engine.judge.account.arming import arming_entries
from flightdeck.engine.judge.account.causes import Causes
from flightdeck.engine.judge.account.claims import claim_entries
from flightdeck.engine.judge.account.course import course_entries, find_legs
from flightdeck.engine.judge.account.entry import (
    CRASH,
    INTERNAL_ERROR,
    REBOOT,
    SCRIPT_ERROR,
    SKIPPED_ITEMS,
    UNSETTLED,
    AccountEntry,
)
from flightdeck.engine.judge.account.estimate import find_partings, parting_entries
from flightdeck.engine.judge.account.facts import Facts
from flightdeck.engine.judge.account.failsafes import failsafe_entries, find_failsafes
from flightdeck.engine.judge.account.fences import fence_entries
from flightdeck.engine.judge.account.firmware import firmware_entries
from flightdeck.engine.judge.account.ground import ground_entries, is_aloft
from flightdeck.engine.judge.account.missions import find_visits, mission_entries
from flightdeck.engine.judge.account.modes import mode_entries
from flightdeck.engine.judge.crash import first_crash
from flightdeck.engine.judge.pack import emptied_at
from flightdeck.engine.messages import msg

FALLING = 5.0
"""m/s of sinking."""
_NOT_OF_A_CRASH = (CRASH, INTERNAL_ERROR, SCRIPT_ERROR, REBOOT)


def draw_up_account(facts: Facts) -> list[AccountEntry]:
    """All that happened from boot to the end, in its order. Nothing of a flight with no telemetry."""
    if not len(facts.telemetry.series("mode")):
        return []
    entries = list(firmware_entries(facts))
    if len(facts.track):
        entries += _flight_entries(facts)
    if facts.scenario.branch and (struck := facts.record.struck_at) is not None:
        for index, entry in enumerate(entries):
            if entry.check == SKIPPED_ITEMS and entry.at >= struck and not entry.cause:
                entries[index] = evolve(entry, cause=msg("giving up the mission"))
    if crash := first_crash(facts.telemetry, facts.log, facts.kind):
        armings = (span.start for span in facts.armed_spans if span.start > crash.at)
        over = min(armings, default=facts.end)
        for index, entry in enumerate(entries):
            follows = crash.at - 0.5 <= entry.at <= over and entry.check not in _NOT_OF_A_CRASH
            if follows and not entry.cause:
                entries[index] = evolve(entry, cause=msg("the crash"))
        entries.append(AccountEntry(crash.at, CRASH, msg("the aircraft crashed"), crash.how))
    empty_at = emptied_at(facts.telemetry, facts.record)
    if empty_at is not None and not (crash and crash.at < empty_at):
        entries.append(AccountEntry(empty_at, CRASH, msg("the battery was empty in the air")))
    return sorted(entries, key=lambda entry: entry.at)


def _flight_entries(facts: Facts) -> Iterator[AccountEntry]:
    causes, aims, visits = Causes(facts), find_aims(facts), find_visits(facts)
    failsafes, partings = find_failsafes(facts, causes), find_partings(facts, causes)
    legs = find_legs(facts, aims, visits)
    yield from failsafe_entries(facts, failsafes)
    yield from mode_entries(facts, causes, failsafes)
    yield from arming_entries(facts, failsafes)
    yield from parting_entries(partings)
    yield from ground_entries(facts, causes, aims)
    yield from mission_entries(facts, visits, failsafes)
    yield from fence_entries(facts, causes, failsafes, legs)
    yield from claim_entries(facts)
    if not facts.in_flight:
        yield from course_entries(facts, causes, legs, partings)
        yield from _unsettled(facts)


def _unsettled(facts: Facts) -> Iterator[AccountEntry]:
    record, end = facts.record, facts.end
    if record.unsettled:
        what = msg("the aircraft was neither steady nor down")
        yield AccountEntry(record.unsettled.at, UNSETTLED, what, record.unsettled.text)
    elif record.finished and is_aloft(facts, end):
        # A vehicle that has settled flies on for as long as the others of its flight do.
        sink = -facts.value("true.climb", end)
        if (
            facts.value("armed", end) == 0
            or sink > FALLING + facts.value("true.groundspeed", end) / 10
        ):
            detail = msg(
                "it was {end:.0f} m up, and sinking at {sink:.1f} m/s",
                end=facts.track.over_ground_at(end),
                sink=sink,
            )
            yield AccountEntry(end, UNSETTLED, msg("the flight ended in a fall"), detail)
