"""What happened in a flight and when, and the part of that which went wrong."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from flightdeck.engine.evidence.stored_run import StoredRun
from flightdeck.engine.judge.account.reasons import Agent, Reason, arming_reason, mode_reason
from flightdeck.engine.judge.advisories import advise
from flightdeck.engine.judge.diagnosis.logged import errors_in, texts_in
from flightdeck.engine.logs.recording import Recording
from flightdeck.engine.messages import msg, own_word
from flightdeck.engine.viewing.flight_log import FlightLog

MOST_IN_A_STORY = 40
TROUBLES = ("warning", "failure")


class Happening(NamedTuple):
    """One line of a flight's timeline."""

    at: float
    kind: str
    """`mode`, `arming`, `step`, `said`, `fault`, `warning` or `failure`."""
    text: str


def events_of(log: FlightLog) -> list[Happening]:
    found = [
        *_states(log),
        *_contacts(log.recordings[-1]),
        *_logged(log.recordings),
    ]
    found += _of_run(log.run) if log.run else _diagnosed(log)
    return sorted(found, key=lambda happening: happening.at)


def story_of(log: FlightLog, events: Sequence[Happening]) -> list[Happening]:
    """A run's own, or a file's troubles, each once. They stand among the modes and armings."""
    around = [happening for happening in events if happening.kind in ("mode", "arming")][
        -MOST_IN_A_STORY:
    ]
    if log.run:
        own = [Happening(moment.at, moment.kind, moment.text) for moment in log.run.result.story]
        began = log.armed[0].start if log.armed else math.inf
        untold = (
            happening
            for happening in around
            if happening.at >= began and all(abs(happening.at - o.at) > 0.2 for o in own)
        )
        return sorted([*own, *untold], key=lambda happening: happening.at) if own else []
    counts = Counter(happening.text for happening in events if happening.kind in TROUBLES)
    firsts = {
        happening.text: happening for happening in reversed(events) if happening.kind in TROUBLES
    }
    troubles = [
        happening._replace(
            text=text + (msg(" ({counts} times)", counts=counts[text]) if counts[text] > 1 else "")
        )
        for text, happening in firsts.items()
    ]
    told = sorted(troubles, key=lambda happening: (happening.kind != "failure", happening.at))[
        :MOST_IN_A_STORY
    ]
    return sorted([*told, *around], key=lambda happening: happening.at) if told else []


def _states(log: FlightLog) -> Iterator[Happening]:
    own = log.recordings[-1]
    for at, name in log.main.modes:
        yield Happening(
            at, "mode", _with_reason(msg("mode {name}", name=name), mode_reason(own, log.main, at))
        )
    for start, end in log.armed:
        yield Happening(start, "arming", "armed")
        if log.value("armed", end) == 0:
            reason = arming_reason(own, end, armed=False)
            yield Happening(end, "arming", _with_reason("disarmed", reason))


def _with_reason(change: str, reason: Reason | None) -> str:
    is_telling = reason and reason.agent not in (Agent.COMMAND, Agent.UNKNOWN)
    return f"{change} ({reason.words})" if reason and is_telling else change


def _contacts(log: Recording) -> Iterator[Happening]:
    """What the autopilot's land detector decided."""
    for start, end in log.spans_of("airborne"):
        yield Happening(start, "arming", msg("it counts itself as flying"))
        if end < log.span.end:
            yield Happening(end, "arming", msg("it counts itself as landed"))


def _logged(recordings: Sequence[Recording]) -> Iterator[Happening]:
    """Only its ULog has the wording of PX4's events."""
    speaker = recordings[-1] if recordings[-1].format == "ulog" else recordings[0]
    for entry in (*texts_in(speaker), *errors_in(recordings[-1])):
        yield Happening(entry.at, "warning" if entry.is_trouble else "said", entry.text)


def _diagnosed(log: FlightLog) -> Iterator[Happening]:
    """A log has no criteria, so its diagnosis stands in for its failure."""
    for diagnosis in (log.diagnosis, *log.diagnosis.others):
        if diagnosis.ending.is_bad:
            yield Happening(diagnosis.ending.at, "failure", diagnosis.ending.how)
        yield from (Happening(cause.at, "failure", cause.told) for cause in diagnosis.causes)
        yield from (Happening(cause.at, "warning", cause.told) for cause in diagnosis.consequences)
    for advisory in advise(log.main):
        if advisory.at is not None:
            yield Happening(advisory.at, "warning", advisory.text)


def _of_run(run: StoredRun) -> Iterator[Happening]:
    result = run.result
    for step in result.steps:
        if step.start is not None and "/" not in step.id:
            yield Happening(
                step.start, "step", msg("{id}: {summary}", id=step.id, summary=step.summary)
            )
    for fault in result.faults:
        for at, what in ((fault.injected_at, "injected"), (fault.removed_at, "removed")):
            if at is not None:
                yield Happening(
                    at,
                    "fault",
                    msg("the fault {kind} was {what}", kind=fault.kind, what=own_word(what)),
                )
    yield from (
        Happening(moment.at, moment.kind, moment.text)
        for moment in result.story
        if moment.kind == "failure"
    )
    yield from (
        Happening(advisory.at, "warning", advisory.text)
        for advisory in result.advisories
        if advisory.at is not None
    )


def mode_stretches(log: FlightLog) -> list[tuple[float, float, str]]:
    changes = pairwise([*log.main.modes, (log.span.end, "")])
    return [(start, end, name) for (start, name), (end, _) in changes]
