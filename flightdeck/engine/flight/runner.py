"""One flight: its vehicles' turns on one clock, and an orderly end however it ends."""

from __future__ import annotations

import errno
import math
import os
import time
import traceback
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from operator import attrgetter
from pathlib import Path
from typing import ClassVar

from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.errors import FATAL, Cause, FlightAborted, FlightdeckError
from flightdeck.engine.events import Event, Listener, ignore
from flightdeck.engine.evidence.result import FILE_NAME, Result
from flightdeck.engine.evidence.runs import flying, new_run_dir
from flightdeck.engine.flight.aircraft import Aircraft
from flightdeck.engine.flight.controls import Controls
from flightdeck.engine.flight.endings import broken, unwritable
from flightdeck.engine.flight.environment import prepare
from flightdeck.engine.flight.finishing import FlownFlight, finish, without_result
from flightdeck.engine.flight.piloting import FIRST_PILOTING
from flightdeck.engine.flight.radio import Radio
from flightdeck.engine.flight.recorder import EventLog
from flightdeck.engine.flight.run_plan import RunPlan
from flightdeck.engine.flight.settling import settle
from flightdeck.engine.flight.stored_inputs import store
from flightdeck.engine.flight.watchdog import Watchdog
from flightdeck.engine.judge.account.entry import (
    ARMING,
    CRASH,
    FAILSAFE,
    FALSE_POSITION,
    FENCE_EXIT,
    GROUND_CONTACT,
    LIFT_OFF,
    MISSED_TARGET,
    MODE_CHANGE,
    REBOOT,
    SCRIPT_ERROR,
    SKIPPED_ITEMS,
)
from flightdeck.engine.judge.fleet import joined
from flightdeck.engine.judge.judgement import place_shared
from flightdeck.engine.judge.windows import place_criteria
from flightdeck.engine.link.frames import Message
from flightdeck.engine.link.link import Task
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import Code
from flightdeck.engine.plugin_loader import require_plugins
from flightdeck.engine.reports.document import page_template
from flightdeck.engine.serialization import write_record

DRAIN_SECONDS = 10.0
GAZEBO_PATIENCE = 3
"""A heavy model on a busy machine can take 20 s for the second between two messages."""
_CLOCK = attrgetter("hub.now")


class Observer:
    """Something that rides along, such as the cockpit's instruments or a forwarded link."""

    def tick(self, flight: Flight) -> None:
        """After each round of the vehicle that is `watched`."""

    def idle(self, flight: Flight) -> None:
        """While the flight is paused or ahead of its pace."""

    def close(self) -> None:
        """The simulators have stopped."""


class Flight:
    """Flies one plan, and leaves one run."""

    ended_by: ClassVar[tuple[str, ...]] = (
        CRASH, REBOOT, SCRIPT_ERROR, FAILSAFE, MODE_CHANGE, ARMING, GROUND_CONTACT, LIFT_OFF,
        FENCE_EXIT, SKIPPED_ITEMS, FALSE_POSITION, MISSED_TARGET,
    )  # fmt: skip
    """The standing checks that end it as soon as they fail."""
    by_hand: ClassVar[bool] = False

    def __init__(
        self,
        plan: RunPlan,
        listener: Listener = ignore,
        controls: Controls | None = None,
        observers: Sequence[Observer] = (),
        terminal: int | None = None,
        checkpoints: Path | None = None,
    ) -> None:
        self.plan = plan = plan.pinned()
        self.listener, self.observers = listener, observers
        self.controls = controls or Controls(plan.settings.speed)
        self.folder = new_run_dir(plan.settings.runs_dir, plan.scenario.id)
        self.events = EventLog(self.folder)
        # At a set speed, other flights would wait long for the one that boots.
        if plan.fleet or self.controls.speed != math.inf:
            checkpoints = None
        self.aircraft = [
            Aircraft(
                own,
                self.folder,
                listener=self._emit,
                waiting=self._keep_waiting,
                computing=self._wait_for_a_program,
                ended_by=self.ended_by,
                terminal=None if plan.fleet else terminal,
                checkpoints=checkpoints,
                is_alone=not (plan.may_have_peers or observers or self.by_hand),
            )
            for own in plan.of_each_vehicle()
        ]
        for aircraft in self.aircraft:
            aircraft.pilot.fleet = {
                other.name: other.pilot for other in self.aircraft if other.name
            }
            aircraft.hub.others = [other.hub for other in self.aircraft if other is not aircraft]
        self.watched = self._current = self.aircraft[0]
        patience = GAZEBO_PATIENCE if self.watched.simulator.world else 1
        self._watchdog = Watchdog(plan.settings.watchdog * patience)
        self._radio = Radio()
        self._arrived: dict[str, set[Aircraft]] = {"ready": set(), "done": set()}
        self.unrepeatable = ""
        """Why what was done to the flight keeps it from repeating, if it does."""

    def fly(self) -> Result:
        with flying(self.folder):
            flown = self._fly_out()
            try:
                return finish(self.plan, self.folder, flown)
            except Exception as error:  # noqa: BLE001 - one run must not cost a suite the others
                return self._unjudged(error)

    def _unjudged(self, error: Exception) -> Result:
        stop = broken(error)
        result = without_result(self.plan, str(self.folder), stop.code, stop.reason)
        with passing_over(OSError):
            with (self.aircraft[0].folder / "console.log").open("a", encoding="utf-8") as console:
                traceback.print_exc(file=console)
            write_record(self.folder / FILE_NAME, result)
        return result

    def _fly_out(self) -> FlownFlight:
        began, started = time.monotonic(), time.time()
        with ThreadPoolExecutor(1) as beside:
            one_of_each = {aircraft.plan.firmware: aircraft for aircraft in self.aircraft}
            identities = {
                firmware: beside.submit(aircraft.identify)
                for firmware, aircraft in one_of_each.items()
            }
            beside.submit(page_template)
            self.fly_to_the_end()
        self.conclude()
        flown = [
            aircraft.flown(plan, identities[aircraft.plan.firmware].result())
            for aircraft, plan in zip(self.aircraft, self.plan.of_each_vehicle(), strict=True)
        ]
        return FlownFlight(started, began, flown, self.unrepeatable, self.by_hand)

    def fly_to_the_end(self) -> None:
        """Leaves the logs and each vehicle's record, and judges nothing."""
        try:
            self._attempt()
        finally:
            for aircraft in self.aircraft:
                aircraft.record.end = aircraft.link.now
            self._shut_down()

    def _attempt(self) -> None:
        for aircraft in self.aircraft:
            aircraft.main = self._main(aircraft)
        try:
            self.events.begin()
            if self.plan.keeps_evidence:
                store(self.plan, self.folder)
            else:
                (self.folder / "inputs").mkdir()  # for what its programs send
            for aircraft in self._in_turn():
                prepare(aircraft.plan, aircraft.folder, aircraft.simulator.world)
            for aircraft in self._in_turn():
                self.controls.check()
                aircraft.launch()
                self._watchdog.feed()
            self._loop()
        except FlightAborted as stop:
            self.end(self._current, stop)
        except KeyboardInterrupt:
            self.end(
                self._current,
                FlightAborted(Cause.BROKEN, Code.CANCELLED, msg("cancelled by the user")),
            )
        except Exception as error:  # noqa: BLE001 - whatever broke, the evidence so far is kept
            self.events.free_reserve()
            self._current.recorder.note_error()
            self.end(self._current, broken(error))
        finally:
            for aircraft in self.aircraft:
                with passing_over(OSError):
                    if aircraft.main:
                        aircraft.main.close()

    def _in_turn(self) -> Iterator[Aircraft]:
        """Each vehicle, so that what goes wrong meanwhile is put down to it."""
        for aircraft in self.aircraft:
            self._current = aircraft
            yield aircraft

    def end(self, aircraft: Aircraft, stop: FlightAborted) -> None:
        """When one vehicle cannot go on, the others stop too."""
        if stop.cause == Cause.NOT_READY and self.events.disk_is_full:
            # The autopilot's logger may meet it first, and then refuses to arm.
            stop = unwritable(OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)))
        aircraft.end(stop)
        if stop.code != Code.ANOTHER_VEHICLE:
            for other in self.aircraft:
                if not other.record.ending:
                    reason = msg("{name} could not go on", name=aircraft.name)
                    other.interruption = FlightAborted(Cause.STEP, Code.ANOTHER_VEHICLE, reason)

    def _loop(self) -> None:
        """The vehicle whose clock is furthest behind goes next, and of two such the earlier."""
        while True:
            self._current = aircraft = min(self.aircraft, key=_CLOCK)
            link, simulator = aircraft.link, aircraft.simulator
            before, rounds, was_ready = link.now, link.rounds, aircraft.is_ready
            written = self._read(aircraft)
            for _ in link.feed(written):
                aircraft.decide()
                if not (aircraft.main or any(other.main for other in self.aircraft)):
                    return
                aircraft.speak()
                if aircraft is self.watched:
                    for observer in self.observers:
                        observer.tick(self)
            if link.now > before:
                self._watchdog.feed()
            if not was_ready and aircraft.is_ready:
                simulator.note_ready()
            aircraft.offer_its_beginning()
            aircraft.send()
            if aircraft is self.aircraft[0] and link.rounds > rounds:
                self._watchdog.look()
                self.controls.pace(link.now, self.idle, aircraft.hub.speed)
                self._watchdog.excuse()
            if aircraft.hub.peers or (aircraft.hub.took and link.rounds > rounds):
                # After the pause, so that they can answer. One that has gone leaves things to undo.
                aircraft.let_peers_speak(written, link.rounds > rounds)
            if link.rounds > rounds:
                self.after_a_round()
            simulator.transport.release()

    def after_a_round(self) -> None:
        """All has been decided and sent, and the simulator still stands."""

    def _read(self, aircraft: Aircraft) -> list[Message]:
        self.controls.check()
        self._watchdog.look()
        while (messages := aircraft.read()) is None:
            self._keep_waiting()
        return messages

    def idle(self, seconds: float) -> None:
        with ExitStack() as stack:
            for aircraft in self.aircraft:
                stack.enter_context(aircraft.simulator.standing_still())
            time.sleep(seconds)
        waiting = self._current
        for aircraft in self._in_turn():
            aircraft.simulator.check_alive()
        self._current = waiting
        for observer in self.observers:
            observer.idle(self)

    def _keep_waiting(self) -> None:
        self._current.simulator.check_alive()
        self.controls.check()
        self._watchdog.look()

    def _wait_for_a_program(self) -> None:
        self.controls.check()
        self._watchdog.feed()

    def _emit(self, event: Event) -> None:
        self.events.write(event)
        self.listener(event)

    def steps(self, aircraft: Aircraft) -> Task[None]:
        """What a vehicle flies once all are ready."""
        scenario = aircraft.plan.scenario
        steps = aircraft.pilot.fly_script(scenario, scenario.inputs)
        return aircraft.branching.fly(steps) if aircraft.branching else steps

    def conclude(self) -> None:
        """The simulators have stopped, and the run is about to be judged."""

    def _main(self, aircraft: Aircraft) -> Task[None]:
        pilot = aircraft.pilot
        try:
            yield from aircraft.start_up()
            if aircraft.name:
                aircraft.station = self._radio.join(aircraft.link, aircraft.plan.scenario.record)
            yield from self._await_all("ready", aircraft)
            yield from self.steps(aircraft)
            yield from self._await_all("done", aircraft)
            yield from self._linger(aircraft)
            aircraft.record.finished = True
        except FlightAborted as stop:
            self.end(aircraft, stop)
            pilot.closing = pilot.aborting = True
            yield from aircraft.link.until(lambda: not pilot.background, 10.0)

    def _await_all(self, stage: str, aircraft: Aircraft) -> Task[None]:
        self._arrived[stage].add(aircraft)
        while len(self._arrived[stage]) < len(self.aircraft):
            yield

    def _linger(self, aircraft: Aircraft) -> Task[None]:
        """Until every window has closed, the aircraft has settled, and every fault is cleared."""
        for _ in range(2):  # clearing a fault may open the window of its recovery
            yield from aircraft.link.sleep(self._open_until(aircraft) - aircraft.link.now)
            if aircraft.plan.piloting > FIRST_PILOTING and not aircraft.record.unsettled:
                aircraft.record.unsettled = yield from settle(aircraft.vehicle)
            aircraft.pilot.closing = True
            while aircraft.pilot.background:
                yield

    def _open_until(self, aircraft: Aircraft) -> float:
        plan, record = aircraft.plan, aircraft.record
        procedures = plan.library.procedures
        placed = place_criteria(plan.scenario, procedures, record, aircraft.vehicle.armed_at)
        if any(criterion.window for criterion in self.plan.scenario.expect) and self.plan.fleet:
            whole = joined({member.name: member.record for member in self.aircraft})
            armings = [member.vehicle.armed_at for member in self.aircraft]
            placed += place_shared(self.plan.scenario, whole, armings)
        return max((criterion.own_end or 0.0 for criterion in placed), default=0.0)

    def _shut_down(self) -> None:
        self.events.open = False
        with ExitStack() as stack:
            stack.callback(self.events.close)
            for observer in self.observers:
                stack.callback(observer.close)
            for aircraft in self.aircraft:
                aircraft.recorder.open = False
                stack.callback(aircraft.stop)
            for aircraft in self.aircraft:
                aircraft.programs.close()
                aircraft.simulator.transport.stop_in = 0
                aircraft.simulator.transport.cues = b""
            for aircraft in self.aircraft:
                ending = aircraft.record.ending
                if not ending or ending.code == Code.CANCELLED or ending.cause not in FATAL:
                    seconds = 1.0 if self.controls.cancelled else DRAIN_SECONDS
                    aircraft.simulator.drain(aircraft.record.end - aircraft.link.booted_at, seconds)


def fly(
    plan: RunPlan,
    listener: Listener = ignore,
    controls: Controls | None = None,
    checkpoints: Path | None = None,
) -> Result:
    """Flights that are given one folder of `checkpoints` simulate once what they have in common."""
    require_plugins(plan.plugins)
    try:
        flight = Flight(plan, listener, controls, checkpoints=checkpoints)
    except (FlightdeckError, OSError):  # such as a runs folder that no flight can write
        raise
    except Exception as error:  # noqa: BLE001 - one run must not cost a suite the others
        return without_result(
            plan, "", Code.INTERNAL_ERROR, msg("flightdeck broke: {error}", error=f"{error!r}")
        )
    return flight.fly()
