"""From the first heartbeat to a vehicle whose preconditions are proven."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Sequence

from flightdeck.engine.errors import Cause, FlightAborted
from flightdeck.engine.events import Identified, Notice, StageReached
from flightdeck.engine.faults import FAULTS
from flightdeck.engine.flight.pilot import Pilot
from flightdeck.engine.flight.piloting import FIRST_PILOTING
from flightdeck.engine.flight.suitability import why_for_another_autopilot
from flightdeck.engine.geo import Home
from flightdeck.engine.judge.record import Precondition
from flightdeck.engine.link.commands import request, set_rates
from flightdeck.engine.link.dialect import mav
from flightdeck.engine.link.link import Task
from flightdeck.engine.messages import msg, own_word
from flightdeck.engine.outcomes import Code
from flightdeck.engine.params.hardware import why_reserved
from flightdeck.engine.params.report import Origin, ParamEntry
from flightdeck.engine.signals import USUAL_RATE
from flightdeck.engine.simulators.base import Simulator
from flightdeck.engine.spec.scenario.model import Scenario, Step, StepSequence
from flightdeck.engine.vehicles.arming import become_ready

READY = "pre-arm"
STAGES = ("process", "link", "position", READY)
LINK_SECONDS = 90.0
POSITION_SECONDS = 120.0
SCRIPT_SECONDS = 60.0
"""After boot, in which a script may add its parameters."""
SCRIPTS_FOLDER = 2
"""Its bit in SCR_DIR_DISABLE."""
SEED_TICKS = 256
"""A seed delays the start by up to this many ticks."""
PRECONDITIONS = {
    "position": msg(
        "The estimator has a position, by GPS or by optical flow. Waiving it waives `home` and `prearm` too."
    ),
    "home": msg("The autopilot has set its home."),
    "prearm": msg("The pre-arm checks pass."),
    "sensors": msg(
        "The gyro and accelerometer are healthy, and so are the compass and barometer if enabled."
    ),
    "disarmed": msg("The motors are disarmed."),
    "on_ground": msg(
        "The autopilot reports that it is on the ground. This applies only to aircraft."
    ),
}
_SETS_THE_FIRST_MODE = re.compile(r"(FLT)?MODE(\d|_CH)|INITIAL_MODE")
MOST_START_ERROR = 10.0
"""Metres between `home` and where the simulator truly puts the vehicle."""
_SENSORS = ("3D_GYRO", "3D_ACCEL", "3D_MAG", "ABSOLUTE_PRESSURE")

Observation = Callable[[], tuple[bool, str]]
"""Whether a precondition holds now, and the evidence."""


class Startup:
    """Takes a booting vehicle through the stages before the first step."""

    def __init__(self, pilot: Pilot, scenario: Scenario) -> None:
        self.pilot, self.scenario = pilot, scenario
        self.vehicle, self.link, self.record = pilot.vehicle, pilot.link, pilot.record
        self.wanted = dict.fromkeys(PRECONDITIONS, True)
        if not scenario.preconditions.get("position", True):
            self.wanted |= {"home": False, "prearm": False}
        self.wanted |= scenario.preconditions
        self._file_sets_modes = False

    def reach(self, stage: str) -> None:
        self.record.stages[stage] = self.link.now
        self.link.emit(StageReached(self.link.now, stage))

    def run(
        self, params: Sequence[ParamEntry], skip_unknown: bool, simulator: Simulator
    ) -> Task[None]:
        vehicle, link = self.vehicle, self.link
        vehicle.attached = bool(simulator.launch.connect)
        if vehicle.attached:  # its clock may be anywhere, and a deadline needs to know
            set_rates(link, {"ATTITUDE": USUAL_RATE})
            while not link.latest.get("ATTITUDE"):
                yield
        with self.pilot.deadline(LINK_SECONDS, self._no_link):
            while not simulator.booted:
                yield
            yield from vehicle.settle()
            if vehicle.attached:
                yield from self._take_over()
        if why := why_for_another_autopilot(self.scenario, vehicle):
            raise FlightAborted(
                Cause.UNMET, Code.REQUIREMENTS_UNMET, msg("the scenario {why}", why=why)
            )
        if self.scenario.lua:
            vehicle.params.added_until = SCRIPT_SECONDS
        yield from self.pilot.account.verify_boot(
            params, skip_unknown=skip_unknown, restarts_scripts=self.pilot.piloting > FIRST_PILOTING
        )
        yield from self._identify()
        if self.scenario.lua:
            self._require_scripting()
        self.reach("link")
        if self.scenario.terrain:
            vehicle.serve_terrain()
        yield from self._check_script()
        if self.wanted["position"] and vehicle.navigates_by_flow:
            with self.pilot.deadline(POSITION_SECONDS, self._no_origin):
                yield from vehicle.set_origin()
        yield from self._prove("position", self._position, POSITION_SECONDS)
        if not (vehicle.attached or simulator.world):
            self._require_the_start_at_home()
        self.reach("position")
        usual = dict.fromkeys((*vehicle.streams, *self.scenario.record), USUAL_RATE)
        set_rates(link, {**usual, **self.scenario.rates})
        yield from link.sleep(1.0)
        self._file_sets_modes = self.pilot.piloting > FIRST_PILOTING and any(
            entry.origin in (Origin.FILE, Origin.DUMP)
            and _SETS_THE_FIRST_MODE.fullmatch(entry.name)
            for entry in params
        )
        yield from self._leave_the_switches_mode()
        yield from self._pass_prearm()
        if self.wanted["home"]:
            yield from request(link, "HOME_POSITION", attempts=20)
        yield from self._prove("home", self._home)
        yield from self._prove("sensors", self._sensors, 30)
        yield from self._prove("disarmed", lambda: self._is("armed", 0))
        if vehicle.kind.flies:
            yield from self._prove("on_ground", lambda: self._is("airborne", 0), 10)
        self.reach(READY)

    def _leave_the_switches_mode(self) -> Task[None]:
        """SITL's mode switch rests at its last position, where aircraft keep a mode that cannot arm."""
        vehicle, link = self.vehicle, self.link
        piloted = vehicle.modes.piloted.split()
        if self._file_sets_modes and vehicle.mode not in piloted and not vehicle.armed:
            link.emit(
                Notice(
                    link.now,
                    msg(
                        "the mode switch rests on {mode}: starting in {piloted}",
                        mode=vehicle.mode,
                        piloted=piloted[0],
                    ),
                )
            )
            yield from vehicle.set_mode(piloted[0])

    def _require_the_start_at_home(self) -> None:
        """Every place and height of a scenario counts from there."""
        off, drift = self.vehicle.true_start or (0.0, 0.0)
        if off > MOST_START_ERROR + drift:
            reason = msg(
                "the simulator put the vehicle {off:.0f} m from `home`. Remove any "
                "parameter that places it, or else this version of the firmware takes "
                "its start in a way that flightdeck does not know",
                off=off,
            )
            raise FlightAborted(Cause.SETUP, Code.WRONG_START, reason)

    def _require_scripting(self) -> None:
        vehicle, why = self.vehicle, ""
        if vehicle.param("SCR_ENABLE", 0) < 1:
            why = (
                msg("SCR_ENABLE is 0")
                if "SCR_ENABLE" in vehicle.params.values
                else msg("it has no scripting")
            )
        elif int(vehicle.param("SCR_DIR_DISABLE", 0)) & SCRIPTS_FOLDER:
            why = msg("SCR_DIR_DISABLE switches their folder off")
        if why:
            reason = msg(
                "the autopilot does not load the scenario's Lua scripts, as {why}", why=why
            )
            raise FlightAborted(Cause.SETUP, Code.SCRIPTS_NOT_LOADED, reason)

    def _pass_prearm(self) -> Task[None]:
        vehicle, wanted = self.vehicle, self.wanted["prearm"]
        if (
            wanted
            and vehicle.awaits_fence
            and any(mission.fence for mission in self.scenario.missions)
        ):
            why = msg("left to the arming, as the checks need the scenario's fence")
            self.record.preconditions.append(Precondition("prearm", None, self.link.now, why))
            yield from vehicle.line_up()
            return
        if wanted:
            yield from become_ready(vehicle, is_precondition=True)
            yield from vehicle.line_up()
        yield from self._prove("prearm", lambda: (True, msg("the pre-arm health bit is set")))

    def after_reboot(self, simulator: Simulator) -> Task[None]:
        """Brings a vehicle that has just rebooted back to where the first step found it."""
        vehicle, link, rates = self.vehicle, self.link, dict(self.link.rates)
        reboot = self.record.reboots[-1]
        vehicle.setpoint = None
        if self.scenario.lua:
            vehicle.params.added_until = link.booted_at + SCRIPT_SECONDS
        with self.pilot.deadline(LINK_SECONDS, self._no_link):
            while not simulator.booted:
                yield
            yield from vehicle.settle()
        vehicle.probe()
        if self.wanted["position"]:
            if vehicle.navigates_by_flow:
                with self.pilot.deadline(POSITION_SECONDS, self._no_origin):
                    yield from vehicle.set_origin()
            # A reboot may be meant to take the position away. Arming then says so.
            yield from link.until(lambda: self._position()[0], POSITION_SECONDS)
        set_rates(link, rates)
        yield from link.sleep(1.0)
        yield from self._leave_the_switches_mode()
        if self.wanted["prearm"] and self._position()[0]:
            yield from vehicle.line_up()
        reboot.resumed_at = link.now

    def _take_over(self) -> Task[None]:
        """A port on this machine may lead to a real aircraft, which sends no ground truth."""
        vehicle = self.vehicle
        yield from self.link.until(lambda: not math.isnan(vehicle.value("true.amsl")), 5)
        if math.isnan(vehicle.value("true.amsl")):
            raise FlightAborted(
                Cause.SETUP, Code.NOT_A_SIMULATOR, msg("this vehicle sends no ground truth")
            )
        place = (vehicle.value(f"true.{axis}") for axis in ("lat", "lon", "amsl", "yaw"))
        vehicle.home = self.record.home = Home(*place)

    def _no_link(self) -> FlightAborted:
        words = "; ".join(self.link.said_since(-1)[-3:])
        return FlightAborted(
            Cause.SETUP,
            Code.LINK_FAILED,
            msg("the autopilot did not finish booting. {words}", words=words).strip(),
        )

    def _no_origin(self) -> FlightAborted:
        reason = msg(
            "the aircraft navigates by optical flow, and its estimator did not take an origin"
        )
        return FlightAborted(Cause.NOT_READY, Code.POSITION_UNPROVEN, reason)

    def _identify(self) -> Task[None]:
        vehicle, record = self.vehicle, self.record
        vehicle.probe()
        record.autopilot, record.vehicle = vehicle.autopilot.name, vehicle.kind.name
        record.capabilities = sorted(vehicle.capabilities)
        record.has_unseen_scripts = vehicle.attached and "scripting" in vehicle.capabilities
        record.version = yield from vehicle.version()
        faults = tuple(name for name, fault in FAULTS.items() if fault.available(vehicle))
        facts = (tuple(record.capabilities), tuple(vehicle.modes.numbers), faults)
        self.link.emit(
            Identified(self.link.now, record.autopilot, record.vehicle, record.version, *facts)
        )

    def _check_script(self) -> Task[None]:
        """Whatever would stop the flight later for want of something stops it now."""
        vehicle = self.vehicle
        requires, autopilot = self.scenario.requires, vehicle.autopilot.name
        unmet = requires.unmet(autopilot, [vehicle.kind.name], vehicle.capabilities)
        if why := unmet or requires.too_old(autopilot, self.record.version):
            raise FlightAborted(
                Cause.UNMET, Code.REQUIREMENTS_UNMET, msg("the scenario {why}", why=why)
            )
        yield from self.pilot.account.require(sorted(set(self._parameters_of(self.scenario))))

    def _parameters_of(self, script: StepSequence) -> Iterator[str]:
        """Those that its steps and its procedures need. Raises if anything else is lacking."""
        if script is not self.scenario:
            yield from (
                override.name for override in script.params_for(self.vehicle.autopilot.name)
            )
        yield from (name for criterion in script.expect for name in criterion.condition.params)
        for step in script.steps:
            if step.when:  # it may be skipped, so nothing else of it is needed for sure
                yield from step.when.params
                continue
            used = [*step.expressions(), *(criterion.condition for criterion in step.criteria)]
            yield from (name for expression in used for name in expression.params)
            yield from self._parameters_of_step(step, script)

    def _parameters_of_step(self, step: Step, script: StepSequence) -> Iterator[str]:
        vehicle, name = self.vehicle, step.arguments.get("name", "")
        if step.kind == "set_param":
            yield from (name for name in step.arguments["set"] if not why_reserved(name))
        elif step.kind == "get_param":
            yield name
        elif step.kind == "fault":
            FAULTS[name].mechanism(vehicle, step.arguments.get("mechanism"))
        elif step.kind == "mode":
            if not vehicle.modes.matching(mode := str(script.inputs.get(name, name))):
                raise FlightAborted(
                    Cause.UNMET,
                    Code.NO_MODE,
                    msg("{vehicle} has no mode {mode}", vehicle=vehicle, mode=mode),
                )
        elif called := (name if step.kind == "do" else self.pilot.definitions[step.kind].kind.role):
            yield from self._parameters_of(self.pilot.procedure(called))

    def _prove(self, name: str, check: Observation, seconds: float = 0.0) -> Task[None]:
        link = self.link
        if not self.wanted[name]:
            self.record.preconditions.append(
                Precondition(name, None, link.now, msg("waived by the scenario"))
            )
            return
        since = link.now
        yield from link.until(lambda: check()[0], seconds)
        held, evidence = check()
        self.record.preconditions.append(Precondition(name, held, link.now, evidence))
        if not held:
            words = "".join(f"; {text}" for text in link.said_since(since)[-3:])
            reason = msg(
                "the precondition {name} never held: {evidence}{words}",
                name=name,
                evidence=evidence,
                words=words,
            )
            remedy = msg("To go on without it, write `preconditions: {{{name}: false}}`", name=name)
            raise FlightAborted(
                Cause.NOT_READY,
                Code(f"{name}_unproven"),
                msg("{reason}. {remedy}", reason=reason, remedy=remedy),
            )

    def _is(self, name: str, wanted: float) -> tuple[bool, str]:
        value = self.vehicle.value(name)
        word = {0.0: "false", 1.0: "true"}.get(value, "unknown")
        return value == wanted, msg("{name} is {word}", name=name, word=own_word(word))

    def _position(self) -> tuple[bool, str]:
        if self.vehicle.navigates_by_flow:
            relative = mav.EKF_POS_HORIZ_REL | mav.EKF_PRED_POS_HORIZ_REL
            status = self.link.latest.get("EKF_STATUS_REPORT")
            tracks = bool(status and status["flags"] & relative)
            return tracks, (
                msg("the estimator has a position from optical flow")
                if tracks
                else msg("the estimator has no position from optical flow")
            )
        located, text = self._is("located", 1)
        return located, msg(
            "{text}, with GPS fix type {value:g}", text=text, value=self.vehicle.value("gps_fix")
        )

    def _home(self) -> tuple[bool, str]:
        if not (home := self.link.latest.get("HOME_POSITION")):
            return False, msg("the autopilot sends no HOME_POSITION")
        return True, msg(
            "home is {home:.7f}, {home2:.7f}",
            home=home["latitude"] / 10000000.0,
            home2=home["longitude"] / 10000000.0,
        )

    def _sensors(self) -> tuple[bool, str]:
        if not (status := self.link.latest.get("SYS_STATUS")):
            return False, msg("the autopilot sends no SYS_STATUS")
        sick = status["onboard_control_sensors_enabled"] & ~status["onboard_control_sensors_health"]
        names = [name for name in _SENSORS if sick & getattr(mav, f"MAV_SYS_STATUS_SENSOR_{name}")]
        return (
            not names,
            msg("unhealthy: {names}", names=", ".join(names))
            if names
            else msg("SYS_STATUS shows them healthy"),
        )
