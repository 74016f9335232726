"""What each finished step claims about the vehicle, checked against the simulator's truth."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

from flightdeck.engine.geo import turn
from flightdeck.engine.judge.account.entry import MISSED_TARGET, AccountEntry
from flightdeck.engine.judge.account.estimate import WORTH_TELLING, estimate_error
from flightdeck.engine.judge.account.facts import Facts
from flightdeck.engine.judge.account.ground import is_aloft
from flightdeck.engine.judge.record import StepRecord
from flightdeck.engine.link.dialect import command_name
from flightdeck.engine.logs.recording import Span
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import StepStatus

SLACK = 3.0
"""Metres by which the truth may be further from a target than the step lets the estimate be."""
HEIGHT_SCALE = 0.05
"""The share of the height by which it may be off as well, for the barometer's scale."""
WING_HEIGHT = 5.0
SPEED_SLACK = 1.0
HEADING_SLACK = 20.0


def claim_entries(facts: Facts) -> Iterator[AccountEntry]:
    for written, step in facts.written_steps():
        claim = _CLAIMS.get(step.kind)
        if not claim or step.status != StepStatus.DONE or written.refused is not None:
            continue
        end = step.end or facts.end
        if miss := claim(facts, step, end):
            if (error := float(estimate_error(facts).at(end))) > WORTH_TELLING:
                miss += msg(", and its estimate was {error:.1f} m from the truth", error=error)
            yield AccountEntry(end, MISSED_TARGET, msg("{id} ended", id=step.id), miss)


def _height_miss(facts: Facts, wanted: float, tolerance: float, end: float) -> str:
    height = facts.track.height_at(end) - facts.home_height(end)
    if abs(height - wanted) > tolerance + SLACK + HEIGHT_SCALE * abs(wanted):
        return msg(
            "the true height was {height:.1f} m, not {wanted:.1f} m", height=height, wanted=wanted
        )
    return ""


def _takeoff(facts: Facts, step: StepRecord, end: float) -> str:
    if not facts.kind.flies:
        return ""
    wanted = step.values.get("takeoff_height", math.nan)
    if wanted > 1 and not is_aloft(facts, end):
        return msg("the aircraft was still on the ground")
    return _height_miss(facts, wanted, WING_HEIGHT if facts.kind.winged else 0.0, end)


def _goto(facts: Facts, step: StepRecord, end: float) -> str:
    values = step.values
    away = math.dist(facts.track.place_at(end), (values["north"], values["east"]))
    lag = facts.value("true.groundspeed", end) * 0.25
    if away > values["radius"] + SLACK + lag:
        return msg("the vehicle was truly {away:.1f} m from its target", away=away)
    if not facts.kind.has_height:
        return ""
    tolerance = WING_HEIGHT if facts.is_on_the_wing(Span(end - 1, end)) else values["radius"]
    return _height_miss(facts, values["alt"], tolerance, end)


def _velocity(facts: Facts, step: StepRecord, end: float) -> str:
    wanted = [step.values[axis] for axis in ("north", "east", "up")]
    true = [facts.value(f"true.{name}", end) for name in ("north_speed", "east_speed", "climb")]
    if (off := math.dist(wanted, true)) > SPEED_SLACK + math.hypot(*wanted) / 10:
        return msg("the true velocity was {off:.1f} m/s from the one asked for", off=off)
    return ""


def _yaw(facts: Facts, step: StepRecord, end: float) -> str:
    heading = facts.value("true.yaw", end)
    if abs(turn(heading - step.values["to"])) > HEADING_SLACK:
        return msg("the true heading was {heading:.0f}°", heading=heading)
    return ""


def _land(facts: Facts, step: StepRecord, end: float) -> str:
    if is_aloft(facts, end):
        return msg("the aircraft was truly {end:.1f} m up", end=facts.track.over_ground_at(end))
    return ""


def _return(facts: Facts, step: StepRecord, end: float) -> str:
    return _return_miss(facts, step.start or 0.0, end)


def _return_miss(facts: Facts, start: float, end: float) -> str:
    kind, here, param = facts.kind, facts.track.place_at(end), facts.params_at(start)
    away = min(math.dist(here, place) for place in facts.return_places(start))
    if away > max(
        kind.landing_radius, 0.0 if kind.can_hover else kind.arrival_radius(param) + SLACK
    ):
        return msg(
            "the vehicle was truly {away:.0f} m from where its parameters send it", away=away
        )
    if not kind.can_hover:
        return ""
    if final_height := kind.height_after_return(param):
        return _height_miss(facts, final_height, 0.0, end)
    if is_aloft(facts, end):
        return msg("the aircraft was truly {end:.1f} m up", end=facts.track.over_ground_at(end))
    return ""


def _mission(facts: Facts, step: StepRecord, end: float) -> str:
    """Its items are accounted for one by one. This is where one that ends disarmed has come down."""
    if not step.values.get("waited") or facts.value("armed", end) == 1:
        return ""
    last = facts.item_at(end - 1.5)
    if last and command_name(last.command) == "NAV_RETURN_TO_LAUNCH":
        items = facts.telemetry.series("waypoint").between(step.start or 0.0, end - 1.5).changes()
        return _return_miss(facts, max(at for at, _ in items), end)
    return _land(facts, step, end)


_CLAIMS: dict[str, Callable[[Facts, StepRecord, float], str]] = {
    "takeoff": _takeoff,
    "goto": _goto,
    "velocity": _velocity,
    "yaw": _yaw,
    "land": _land,
    "return": _return,
    "mission": _mission,
}
"""Each gives how the truth falls short of the claim, or nothing. `hold` is under ground contacts."""
