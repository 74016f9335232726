"""Tells the failsafes that a scenario provoked or expects from those that spoil it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from flightdeck.engine.judge.record import STOPPED, FlightRecord, StepRecord
from flightdeck.engine.judge.uncommanded import Change, mode_changes
from flightdeck.engine.logs.recording import Recording
from flightdeck.engine.spec.scenario.model import Scenario, in_procedure

AFTERMATH = 30.0
"""Seconds after a fault's removal in which a failsafe still counts as its doing."""


class Kind(NamedTuple):
    """A kind of failsafe. Each field is a regular expression."""

    words: str
    """In the autopilot's reason."""
    faults: str
    parameters: str
    """Those that provoke it when a step sets them."""


_KINDS = (
    Kind("batt", "battery", "(SIM_)?BAT"),
    Kind(
        r"radio|throttle|\brc\b|manual control",
        "rc_|link_|program_link",
        "SIM_RC|RC_|FS_THR|THR_F|COM_RC|NAV_RCL",
    ),
    Kind(
        "gcs|ground station|data ?link|offboard",
        "link_|program_link",
        "FS_GCS|MAV_GCS|SYSID_MY|COM_DL|NAV_DLL",
    ),
    Kind(
        "fence",
        "wind|gps_|compass|baro|motor|imu_|vibration|servo_",
        "FENCE_|GF_|SIM_(WIND|GPS|BAR|MAG|ENGINE|SHOVE)",
    ),
    Kind(
        "ekf|gps|position|reckon",
        "gps_|compass|baro|airspeed|motor|imu_|vibration|optical_flow|rangefinder",
        "SIM_(?!WIND|BAT)|EK|GPS|FS_EKF",
    ),
)
_ANY = Kind("", "", "")
"""For a failsafe whose kind the autopilot did not say."""


def unprovoked(
    scenario: Scenario, record: FlightRecord, telemetry: Recording, log: Recording | None
) -> Iterator[tuple[Change, StepRecord]]:
    """Each failsafe that the scenario neither caused nor awaits, with the step that it ended."""
    provoked_before = False
    for change in mode_changes(telemetry, log, record):
        if not change.is_failsafe:
            continue
        kinds = [each for each in _KINDS if re.search(each.words, change.reason, re.IGNORECASE)]
        meant = any(_is_provoked(each, change.at, record) for each in kinds or [_ANY])
        step = _step_at(change.at, record)
        meant = meant or bool(step and _is_awaited(change, step, scenario, telemetry))
        # A failsafe may come in stages, and name its cause only in the first.
        provoked_before = meant or (provoked_before and not kinds)
        if step and not provoked_before and (step.kind != "wait" or step.status in STOPPED):
            yield change, step


def _step_at(at: float, record: FlightRecord) -> StepRecord | None:
    own = (each for each in reversed(record.steps) if not in_procedure(each.id))
    return next((s for s in own if s.start is not None and s.start < at <= (s.end or at)), None)


def _is_provoked(kind: Kind, at: float, record: FlightRecord) -> bool:
    for fault in record.faults:
        lasted = fault.injected_at is not None and fault.injected_at <= at
        if (
            lasted
            and at <= (fault.removed_at or at) + AFTERMATH
            and re.match(kind.faults, fault.kind)
        ):
            return True
    earlier = [each for each in record.steps if each.start is not None and each.start <= at]
    names = (n for s in earlier if s.kind == "set_param" for n in re.findall(r"(\w+)=", s.summary))
    injected = any(each.kind == "command" and "INJECT_FAILURE" in each.summary for each in earlier)
    return injected or any(re.match(kind.parameters, name) for name in names)


def _is_awaited(
    change: Change, flown: StepRecord, scenario: Scenario, telemetry: Recording
) -> bool:
    """Whether that step, one beside it or a criterion of the whole flight names the new mode."""
    index = next((i for i, each in enumerate(scenario.steps) if each.id == flown.id), None)
    near = () if index is None else scenario.steps[max(0, index - 1) : index + 2]
    conditions = [
        each.condition for each in (*scenario.expect, *(c for s in near for c in s.criteria))
    ]
    conditions += [each for step in near for each in step.expressions()]
    modes = telemetry.mode_table
    for each in (each for each in conditions if "mode" in each.signals):
        named = [*each.texts, *(str(scenario.inputs[n]) for n in each.inputs)]
        if modes.numbers.get(change.mode, -1) in {
            n for name in named for n in modes.matching(name)
        }:
            return True
    return False
