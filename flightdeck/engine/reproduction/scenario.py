"""Writes the files that fly a log's flight again."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from flightdeck.engine.errors import InputError
from flightdeck.engine.faults import FAULTS
from flightdeck.engine.files import printable
from flightdeck.engine.flight.runner import Flight
from flightdeck.engine.judge.account.entry import CRASH
from flightdeck.engine.judge.diagnosis.cause import Cause
from flightdeck.engine.judge.diagnosis.diagnose import diagnose
from flightdeck.engine.judge.diagnosis.ending import Outcome
from flightdeck.engine.judge.diagnosis.readings import usual
from flightdeck.engine.logs.inputs import LISTING
from flightdeck.engine.logs.param_source import aircraft_params_in
from flightdeck.engine.logs.plans import Plans
from flightdeck.engine.logs.reading import read_log
from flightdeck.engine.messages import msg, own_word
from flightdeck.engine.reproduction.aircraft import (
    LEAST_PARAMETERS,
    airframe_of,
    wind_params,
)
from flightdeck.engine.reproduction.orders import LEAD, Orders, Timed
from flightdeck.engine.spec.aircraft import checked_quantity
from flightdeck.engine.spec.formats.paramfile import params_text
from flightdeck.engine.spec.scenario.writer import WrittenStep, scenario_text
from flightdeck.engine.spec.yaml_nodes import Node
from flightdeck.engine.vehicles.kinds import KINDS

AFTER_A_CRASH = 5.0
"""Seconds for which the scenario flies on, as its own crash may come later."""
MOST_SUSPECTS = 3
_IN_THE_COMMANDS = ("pilot", "collision", "stall", "oscillation", "false_landing")
"""Causes that the commands, the parameters and the wind bring about, without a fault."""


class Reconstruction:
    """A log's worst flight as a scenario, which is to be saved at `out`."""

    def __init__(self, path: Path, out: Path, mass: float | None = None) -> None:
        if mass is not None:
            checked_quantity("mass", Node(str(mass), "--mass"))
        self.path, self.out, self.log = path, out, read_log(path)
        self._require_a_known_vehicle()
        self.diagnosis = diagnosis = diagnose(self.log)
        if not diagnosis.flight:
            raise InputError(msg("holds no armed flight"), msg("Give the log of a flight."), path)
        if not self.log.modes:
            raise InputError(msg("holds no flight mode"), msg("Give a log that has them."), path)
        self.flight = flight = diagnosis.flight
        self.orders = Orders(diagnosis, flight, out.stem)
        acute = [cause.at for cause in diagnosis.causes if cause.at > flight.armed.start + 15]
        self.airframe = airframe_of(flight, path, min([diagnosis.ending.at, *acute]) - 1, mass)
        self.params = aircraft_params_in(self.log, until=flight.armed.start)
        self.home = self._home()
        self.unrecovered = list(dict.fromkeys(self._unrecovered()))

    def _require_a_known_vehicle(self) -> None:
        autopilot, vehicle, _ = self.log.identity
        if self.log.identity.kind not in KINDS.values():
            what = msg(
                "a {vehicle} on {autopilot}",
                vehicle=own_word(vehicle or "vehicle"),
                autopilot=autopilot or msg("an unknown autopilot"),
            )
            problem = msg("is of {what}, which flightdeck cannot fly", what=what)
            raise InputError(problem, msg("Give another log."), self.path)

    @property
    def suspects(self) -> list[Sequence[Cause]]:
        """The causes to fly, the likeliest first: each alone, and then together."""
        causes = self.diagnosis.causes[:MOST_SUSPECTS]
        alone: list[Sequence[Cause]] = [[cause] for cause in causes]
        is_several = sum(map(self.can_inject, causes)) > 1
        return [*alone, causes] if is_several else alone or [[]]

    def can_inject(self, cause: Cause) -> bool:
        """Whether the scenario gets a step that brings it about."""
        return any(self._injected(cause))

    def files(self, causes: Sequence[Cause]) -> dict[Path, str]:
        """The scenario first."""
        texts = {self.out.name: self.text(causes), **self.orders.missions}
        texts[self._aircraft_name] = self.airframe.text
        texts[self._params_name] = params_text(self.params) if self._has_all_params else ""
        return {self.out.with_name(name): text for name, text in texts.items() if text}

    @property
    def _aircraft_name(self) -> str:
        return f"{self.out.stem}-aircraft.yaml"

    @property
    def _params_name(self) -> str:
        return f"{self.out.stem}.param"

    @property
    def _has_all_params(self) -> bool:
        return len(self.params) >= LEAST_PARAMETERS

    def text(self, causes: Sequence[Cause], to_the_end: bool = False) -> str:
        """With `to_the_end`, or if the log's flight crashed, nothing but a crash ends it early."""
        autopilot, vehicle, _ = self.log.identity
        has_crashed = self.diagnosis.ending.outcome == Outcome.CRASH
        keys = {
            "intent": msg("The flight in {name} is flown again.", name=printable(self.path.name)),
            "requires": {"autopilot": autopilot, "vehicle": vehicle},
            "aircraft": self.airframe.text and self._aircraft_name,
            "param_files": self._has_all_params and self._params_name,
            "home": self.home,
            "params": self._own_params(),
            "allow": [
                check for check in Flight.ended_by if check != CRASH and (to_the_end or has_crashed)
            ],
            "steps": list(self._steps(causes)),
        }
        comments = ["Made from a log. Add criteria under `expect:`.", self.diagnosis.summary]
        if has_crashed:
            comments.append(
                msg(
                    "`allow` waives the checks that would end the flight before its crash. "
                    "Delete that line before you use this as a test of a fix."
                )
            )
        comments += [msg("Not recovered:"), *(f"- {line}" for line in self.unrecovered)]
        return scenario_text(keys, comments)

    def _own_params(self) -> dict[str, float]:
        if self.log.identity.autopilot == "px4":  # a ULog's mission breaks off where the flight did
            return (
                {"MIS_TKO_LAND_REQ": 0}
                if self.orders.missions and "MIS_TKO_LAND_REQ" in self.params
                else {}
            )
        return wind_params(self.airframe.wind) if self._has_all_params else {}

    def _home(self) -> dict[str, float]:
        def first(name: str) -> float:
            known = self.log.series(name).known()
            return (
                float(known.at(max(self.flight.armed.start, known.t[0]))) if len(known) else np.nan
            )

        names = {"lat": "lat", "lon": "lon", "alt": "amsl", "heading": "yaw"}
        home = {
            key: round(first(name), 7 if key in ("lat", "lon") else 2)
            for key, name in names.items()
        }
        return home if math.isfinite(sum(home.values())) else {}

    def _unrecovered(self) -> Iterator[str]:
        yield from filter(None, [self.airframe.doubt])
        if others := self.diagnosis.others:
            yield msg(
                "{count} other flight(s) in the log: this is the worst, or else the longest.",
                count=len(others),
            )
        if not self._has_all_params:
            yield msg("Parameters: the log does not hold them all, so none is used.")
        if not self.home:
            yield msg("Where it flew: the log has no position.")
        if self.flight.height[0] > 3:
            yield msg("The start: the log begins in the air, and the scenario on the ground.")
        if self.log.format == "ulog":
            yield msg(
                "The wind, and any uploaded fence or rally point, which a ULog does not hold."
            )
        yield from self.orders.unrecovered
        for cause in self.diagnosis.causes[:MOST_SUSPECTS]:
            if cause.code not in _IN_THE_COMMANDS and not list(self._injected(cause)):
                yield msg(
                    "{title}: no fault does that on this autopilot.", title=cause.trouble.title
                )

    def _fences(self) -> Iterator[Timed]:
        """Those on board, and each change. A log lists them at its start, which may be just after the arming."""
        plans, (start, end) = self.orders.plans, self.flight.armed
        changes = sorted(
            {
                at
                for at in (*plans.fence_changes, *plans.rally_changes)
                if start + LISTING < at < end
            }
        )
        held: list[WrittenStep] = []
        for at in [start, *changes] if self.home else []:
            if (items := self._fence_items(plans, at + LISTING)) and items != held:
                yield Timed(at, {"mission": (held := items), "run": False})

    def _fence_items(self, plans: Plans, moment: float) -> list[WrittenStep]:
        origin = self.log.home.offset(self.home["lat"], self.home["lon"])

        def placed(north: float, east: float) -> dict[str, float]:
            return {"north": round(north - origin[0], 2), "east": round(east - origin[1], 2)}

        items: list[WrittenStep] = []
        for fence in plans.uploaded_fences(moment):
            corners = [list(placed(*place).values()) for place in fence.places]
            shape: dict[str, Any] = (
                {"radius": fence.radius, **placed(*fence.places[0])}
                if fence.radius
                else {"polygon": corners}
            )
            items.append({"fence": shape | {"exclude": fence.excludes}})
        for place, alt in zip(plans.rally_at(moment), plans.rally_heights(moment), strict=True):
            items.append({"rally": {**placed(*place), "alt": alt}})
        return items

    def _steps(self, causes: Sequence[Cause]) -> Iterator[WrittenStep]:
        start, ending = self.flight.armed.start, self.diagnosis.ending
        end = (
            ending.at + AFTER_A_CRASH if ending.outcome == Outcome.CRASH else self.flight.armed.end
        )
        faults = [timed for cause in causes for timed in self._injected(cause)]
        timed = sorted(
            [*self._fences(), *self.orders.timed, *faults], key=lambda timed: max(timed.at, start)
        )
        timed = [*(each for each in timed if each.at < end), Timed(end, {"hold": 0})]
        is_armed = False
        for (at, step), (following, _) in zip(timed, [*timed[1:], timed[-1]], strict=True):
            limit = step.get("abandon_after", 0)
            cut_short = {"abandon_after": round(max(1.0, min(limit, following - at)), 1)}
            yield (
                step
                | (cut_short if limit and following > at else {})
                | ({"at": round(max(0.0, at - start - LEAD), 1)} if is_armed else {})
            )
            is_armed = is_armed or (
                not {"arm", "takeoff", "mission"}.isdisjoint(step) and step.get("run", True)
            )

    def _injected(self, cause: Cause) -> Iterator[Timed]:
        """The step that makes it happen, if the simulator of this autopilot has one."""
        flight, autopilot = self.flight, self.log.identity.autopilot
        is_sudden = cause.at > flight.armed.start + 15
        if cause.code == "low_thrust" and autopilot == "ardupilot" and flight.motors and is_sudden:
            hover = usual(flight.throttle[flight.is_flying & (flight.t < cause.at - 3)])
            sinking = usual(
                np.gradient(flight.climb, flight.t)[flight.rows(cause.at, cause.at + 1)]
            )
            left = float(np.nan_to_num(hover * max(0.0, 1 + sinking / 9.81), nan=0.3)) ** 0.6
            every_motor = sum(1 << channel - 1 for channel in flight.motors)
            yield Timed(
                cause.at - 1,
                {"set_param": {"SIM_ENGINE_FAIL": every_motor, "SIM_ENGINE_MUL": round(left, 2)}},
            )
        mechanisms = FAULTS[cause.code].mechanisms if cause.code in FAULTS else ()
        own = [
            mechanism for mechanism in mechanisms if mechanism.autopilot in ("", None, autopilot)
        ]
        if not own:
            return
        size = {
            name: float(value) if value % 1 else int(value) for name, value in cause.size.items()
        }
        size |= {"thrust": 0} if autopilot == "px4" and "thrust" in size else {}
        step = {"fault": cause.code, **size, "background": True}
        lasted = cause.span.end - cause.at
        if (
            cause.code in _PASSING
            and lasted > 0
            and cause.span.end < min(self.diagnosis.ending.at, flight.armed.end) - 3
        ):
            step["for"] = round(lasted, 1)
        preparing = 1.0 if own[0].proof.streams or own[0].prepare else 0.0
        yield Timed(max(cause.at - preparing, flight.armed.start + LEAD), step)


_PASSING = (
    "gps_loss", "gps_degradation", "gps_glitch", "gps_stuck", "baro_glitch", "baro_failure", "compass_failure",
    "compass_interference", "imu_failure", "rc_loss", "link_loss",
)  # fmt: skip
"""Causes whose end a log shows."""
