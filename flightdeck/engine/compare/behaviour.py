"""What one flight did, as facts and numbers that can be held against another's."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from attrs import Factory, asdict, define

from flightdeck.engine.compare.differences import Aspect, Key
from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence.flight_json import is_thin, logs_of, read_flight, vehicle_folders
from flightdeck.engine.evidence.manifest import discrepancies
from flightdeck.engine.evidence.result import Result
from flightdeck.engine.files import write_json
from flightdeck.engine.judge.record import STOPPED, FlightRecord, StepRecord
from flightdeck.engine.link.dialect import command_name, enum_name, mav
from flightdeck.engine.logs.recording import BANNER, Recording, Series
from flightdeck.engine.logs.run import BEHAVIOUR, RunLogs
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import CheckOutcome
from flightdeck.engine.serialization import read_record, with_messages
from flightdeck.engine.spec.scenario.model import in_procedure, owned
from flightdeck.engine.vehicles.families import AUTOPILOTS

STATES = {
    "mode": Aspect.MODES,
    "armed": Aspect.ARMING,
    "waypoint": Aspect.ITEMS,
    "EXTENDED_SYS_STATE.vtol_state": Aspect.STATES,
    "EXTENDED_SYS_STATE.landed_state": Aspect.STATES,
}
"""The signals whose values are compared in the order in which they came."""
CLEAR_GAPS = {
    "true.alt": 1.0, "true.north": 1.5, "true.east": 1.5, "true.groundspeed": 0.8, "true.climb": 0.8,
    "true.roll": 6.0, "true.pitch": 6.0, "true.yaw": 20.0, "true.rate": 30.0,
    "alt": 1.5, "roll": 7.0, "pitch": 7.0, "throttle": 15.0,
}  # fmt: skip
"""By signal, a difference that anyone would call one."""
CLEAR_PULSE = 150.0
IDLE_PULSE = 900.0
"""An output that never exceeds it is not in use."""
SHORTEST_WINDOW = 0.6
TIMING = 1.0
"""Seconds. Being this much earlier or later at a place is no other track. Metrics tell the time."""
UNDER_WAY = 1.0
"""The speed from which a vehicle has a direction of travel."""
FINAL_HEADING = "last(true.yaw)"
KEPT_SCHEMA = 1
SAID, WARNED = "said", "warned"
_OUR_OWN_COMMANDS = ("SET_MESSAGE_INTERVAL", "REQUEST_MESSAGE", "RUN_PREARM_CHECKS")


class Number(NamedTuple):
    """A measure of one flight."""

    value: float
    unit: str
    clear_gap: float
    """By how much another must differ for anyone to call it different."""


@define
class Behaviour:
    """A fact that is missing is unknown, except that a missing text was not said."""

    facts: dict[Key, str] = Factory(dict)
    numbers: dict[Key, Number] = Factory(dict)


@define
class KeptBehaviour:
    """A vehicle's behaviour as a thin run stores it."""

    schema: int
    facts: list[tuple[Aspect, str, str, str]]
    """Each is the parts of a `Key`, and the fact."""
    numbers: list[tuple[Aspect, str, str, float, str, float]]
    """Each is the parts of a `Key`, and those of a `Number`."""


def failures(run: Result) -> list[str]:
    """Checks, criteria and steps by their ids, so that an old failure cannot hide a new one. Else the code."""
    failed = [check.id for check in run.checks if check.outcome == CheckOutcome.FAILED]
    failed += [finding.id for finding in run.criteria if finding.outcome == CheckOutcome.FAILED]
    failed += [
        step.id for step in run.steps if step.status in STOPPED and not in_procedure(step.id)
    ]
    return failed or ([] if run.passed else [run.code or run.verdict])


def behaviour_of(run: Result) -> Behaviour:
    """Empty for a run that has no recording, such as one of autotest."""
    return _read(Path(run.path), run.digest, bool(run.external)) if run.digest else Behaviour()


@lru_cache(maxsize=512)
def _read(run: Path, _digest: str, has_programs: bool) -> Behaviour:
    whole, is_kept = Behaviour(), is_thin(run)
    if is_kept:
        _require_kept_intact(run)
    for name, folder in vehicle_folders(run).items():
        if is_kept:
            kept = read_record(folder / BEHAVIOUR, KeptBehaviour, KEPT_SCHEMA)
            own = Behaviour(
                {Key(*row[:3]): row[3] for row in kept.facts},
                {Key(*row[:3]): Number(*row[3:]) for row in kept.numbers},
            )
        elif (folder / "flight.json").exists():
            own = read_behaviour(read_flight(folder), logs_of(folder), has_programs)
        else:
            continue
        whole.facts |= {_of_vehicle(name, key): fact for key, fact in own.facts.items()}
        whole.numbers |= {_of_vehicle(name, key): value for key, value in own.numbers.items()}
    return whole


def _require_kept_intact(run: Path) -> None:
    for artefact, how in discrepancies(run):
        if artefact.path.endswith(BEHAVIOUR):
            raise InputError(how, msg("Fly it again, or remove it."), run / artefact.path)


def keep_behaviour(folder: Path, behaviour: Behaviour) -> None:
    """In a vehicle's folder, in place of its logs."""
    kept = KeptBehaviour(
        KEPT_SCHEMA,
        [(*key, fact) for key, fact in behaviour.facts.items()],
        [(*key, *n) for key, n in behaviour.numbers.items() if math.isfinite(n.value)],
    )
    write_json(folder / BEHAVIOUR, with_messages(asdict(kept)), indent=None)


def _of_vehicle(name: str, key: Key) -> Key:
    return key._replace(step=owned(name, key.step) if key.step else name)


def read_behaviour(record: FlightRecord, logs: RunLogs, has_programs: bool = False) -> Behaviour:
    """Of one vehicle, from its first step on."""
    if (began := record.first_start) is None:
        return Behaviour()
    telemetry, behaviour = logs.telemetry, Behaviour()
    steps = [step for step in record.steps if not in_procedure(step.id)]
    for step in steps:
        if step.answer:
            behaviour.facts[Key(Aspect.ANSWER, "answer", step.id)] = step.answer
    if has_programs:
        behaviour.facts |= _answers_to_commands(telemetry, began)
    for name, aspect in STATES.items():
        changes = telemetry.series(name).between(began, np.inf).changes()
        words = (state_word(telemetry, name, value) for _, value in changes)
        behaviour.facts[Key(aspect, name)] = " ".join(words)
    for text, (_, how) in texts_of(telemetry, began).items():
        behaviour.facts[Key(Aspect.TEXT, text)] = how
    outputs = _outputs(record, logs)
    if logs.own:
        behaviour.facts[Key(Aspect.OUTPUTS, "the list of outputs in use")] = " ".join(outputs)
    for step in steps:
        if (window := window_of(step)) is not None:
            behaviour.numbers |= _motion(telemetry, step.id, *window)
            for number, series in outputs.items():
                if len(pulses := series.between(*window).v):
                    mean = Number(float(pulses.mean()), "µs", CLEAR_PULSE)
                    behaviour.numbers[Key(Aspect.OUTPUTS, f"mean(output{number})", step.id)] = mean
                    swing = Number(float(pulses.std()), "µs", CLEAR_PULSE)
                    behaviour.numbers[Key(Aspect.OUTPUTS, f"std(output{number})", step.id)] = swing
    return behaviour


def window_of(step: StepRecord) -> tuple[float, float] | None:
    """When a step ran. None if that was too short to measure anything in."""
    if step.start is None or step.end is None or step.end - step.start < SHORTEST_WINDOW:
        return None
    return step.start, step.end


def state_word(telemetry: Recording, name: str, value: float) -> str:
    """A value of one of the `STATES`, as a single word."""
    if name == "mode":
        return telemetry.mode_table.name_of(value).replace(" ", "_")
    if name == "armed":
        return "armed" if value else "disarmed"
    _, _, field = name.partition(".")
    return enum_name(f"MAV_{field.upper()}", int(value)) if field else f"{value:.0f}"


def texts_of(telemetry: Recording, began: float) -> dict[str, tuple[float, str]]:
    """When and how each of the autopilot's texts first came, by its longest part without a number."""
    texts: dict[str, tuple[float, str]] = {}
    for at, text, severity in telemetry.said:
        part = max(re.split(r"""\S*[\d"'\\]\S*""", text), key=len).strip(" :,")
        if at >= began and len(part) > 3 and not BANNER.match(text):
            texts.setdefault(part, (at, WARNED if severity <= mav.MAV_SEVERITY_WARNING else SAID))
    return texts


def _answers_to_commands(telemetry: Recording, began: float) -> dict[Key, str]:
    """The answers that each command got, which for a program's commands no step records."""
    if not (acks := telemetry.table("COMMAND_ACK")):
        return {}
    answers: dict[str, set[str]] = {}
    for at, command, result in zip(
        acks.t, acks.column("command"), acks.column("result"), strict=True
    ):
        name = command_name(int(command))
        if at >= began and name not in _OUR_OWN_COMMANDS and result != mav.MAV_RESULT_IN_PROGRESS:
            answers.setdefault(name, set()).add(enum_name("MAV_RESULT", int(result)))
    return {Key(Aspect.ANSWER, name): "+".join(sorted(got)) for name, got in answers.items()}


def _outputs(record: FlightRecord, logs: RunLogs) -> dict[str, Series]:
    """The pulses of the motors and servos that are in use, by their numbers."""
    names = AUTOPILOTS[record.autopilot].logged_outputs if logs.own else ()
    outputs = {str(number): logs.series(name).known() for number, name in enumerate(names, 1)}
    return {
        number: series for number, series in outputs.items() if series.v.max(initial=0) > IDLE_PULSE
    }


def _motion(
    telemetry: Recording, step: str, start: float, end: float
) -> Iterator[tuple[Key, Number]]:
    """The track and the heading during one step."""

    def during(name: str) -> Series:
        return telemetry.series(f"true.{name}").between(start, end).known()

    speed, yaw = during("groundspeed"), during("yaw")
    if not (len(speed) and len(yaw)):
        return
    for axis, rate in (("north", speed), ("east", speed), ("alt", during("climb"))):
        if len(place := during(axis).v) and len(rate):
            gap = CLEAR_GAPS[f"true.{axis}"]
            last = Number(float(place[-1]), "m", gap + TIMING * abs(float(rate.v[-1])))
            mean = Number(float(place.mean()), "m", gap + TIMING * float(np.abs(rate.v).mean()))
            yield Key(Aspect.TRACK, f"last(true.{axis})", step), last
            yield Key(Aspect.TRACK, f"mean(true.{axis})", step), mean
            swing = Number(float(place.std()), "m", mean.clear_gap)
            yield Key(Aspect.TRACK, f"std(true.{axis})", step), swing
    gap = CLEAR_GAPS["true.yaw"]
    turned = abs(_wrapped(yaw.v[-1] - yaw.between(end - TIMING, end).v[:1].sum()))
    yield Key(Aspect.HEADING, FINAL_HEADING, step), Number(float(yaw.v[-1]), "deg", gap + turned)
    moving = speed.t[speed.v > UNDER_WAY]
    course = np.degrees(
        np.arctan2(during("east_speed").at(moving), during("north_speed").at(moving))
    )
    angles = np.abs(_wrapped(yaw.at(moving) - course))
    if len(angles := angles[np.isfinite(angles)]) > len(speed) / 4:
        yield Key(Aspect.HEADING, "nose_to_track", step), Number(float(angles.mean()), "deg", gap)


def _wrapped(degrees: Any) -> Any:
    return (degrees + 180) % 360 - 180


def near(key: Key, value: float, other: float) -> float:
    """A heading as the turn of it that lies nearest to another, so that 359 and 1 are 2 apart."""
    return other + float(_wrapped(value - other)) if key.name == FINAL_HEADING else value
