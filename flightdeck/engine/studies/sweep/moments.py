"""When to branch from a flight, and what the vehicle was doing then."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from flightdeck.engine.evidence.result import Result
from flightdeck.engine.link.dialect import mav
from flightdeck.engine.logs.recording import Span
from flightdeck.engine.logs.tlog import Tlog
from flightdeck.engine.messages import msg
from flightdeck.engine.spec.scenario.model import in_procedure
from flightdeck.engine.studies.sweep.record import Phase

AROUND = (-0.5, 0.0, 0.5)
"""Seconds from an event."""
MOST_TEXTS = 40
"""That count as events. An autopilot or a script that says more is only chatty."""
_STATES = ("EXTENDED_SYS_STATE.vtol_state", "EXTENDED_SYS_STATE.landed_state", "waypoint", "mode")
_TRANSITIONS = (mav.MAV_VTOL_STATE_TRANSITION_TO_FW, mav.MAV_VTOL_STATE_TRANSITION_TO_MC)


def within(moments: Iterable[float], armed: Sequence[Span]) -> list[float]:
    """Each once, to a round of telemetry."""
    rounded = {round(float(moment), 1) for moment in moments}
    return sorted(at for at in rounded if any(span.start < at < span.end for span in armed))


def regular(armed: Sequence[Span], every: float) -> list[float]:
    """Those of twice the interval are among them."""
    start = round(armed[0].start, 1) + 0.1
    return within(np.arange(start, armed[-1].end, every), armed)


def around_events(result: Result, telemetry: Tlog, armed: Sequence[Span]) -> list[float]:
    events = [entry.at for entry in result.account]
    events += [step.start for step in result.steps if step.start is not None]
    events += [at for name in _STATES for at, _ in telemetry.series(name).changes()]
    texts = within((said.at for said in telemetry.said), armed)
    events += texts[:: len(texts) // MOST_TEXTS + 1]
    return within((round(at, 1) + offset for at in events for offset in AROUND), armed)


def phases_of(result: Result, telemetry: Tlog, span: Span) -> Iterator[Phase]:
    changes = {span.start, *(at for name in _STATES for at, _ in telemetry.series(name).changes())}
    changes |= {step.start for step in result.steps if step.start is not None}
    before = ("", "")
    for at in sorted(at for at in changes if span.start <= at < span.end):
        if (phase := _phase_at(result, telemetry, at)) != before:
            before = phase
            yield Phase(round(at, 1), *phase)


def _phase_at(result: Result, telemetry: Tlog, at: float) -> tuple[str, str]:
    """Its label and its words."""
    vtol, landed, item, number = (float(telemetry.series(name).at(at)) for name in _STATES)
    modes = telemetry.mode_table
    mode = modes.name_of(number)
    if landed == mav.MAV_LANDED_STATE_ON_GROUND and telemetry.identity.kind.flies:
        return "", msg("on the ground")
    if vtol in _TRANSITIONS:
        return msg("transition"), msg("in a transition")
    if landed == mav.MAV_LANDED_STATE_TAKEOFF:
        return msg("takeoff"), msg("in the takeoff")
    if landed == mav.MAV_LANDED_STATE_LANDING:
        return msg("landing"), msg("in the landing")
    if modes.is_a(mode, "mission"):
        return f"{item:g}", msg("on the leg to item {item:g}", item=item)
    begun = [
        step for step in result.steps if not in_procedure(step.id) and (step.start or at + 1) <= at
    ]
    if begun and mode in modes.steered:
        return begun[-1].id, msg("in the step {id}", id=begun[-1].id)
    return mode, msg("in {mode}", mode=mode)
