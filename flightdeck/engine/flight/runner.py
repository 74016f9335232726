"""One flight: the loop between simulator and pilot, and an orderly end however it ends."""

from __future__ import annotations

import errno
import math
import os
import shutil
import time
import traceback
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from attrs import evolve

from flightdeck.engine.errors import FATAL, Cause, FlightAborted, FlightdeckError
from flightdeck.engine.events import Event, Launched, Listener, Notice, ignore
from flightdeck.engine.evidence.fingerprint import Fact, identify
from flightdeck.engine.evidence.result import FILE_NAME, Result
from flightdeck.engine.evidence.runs import flying, new_run_dir
from flightdeck.engine.firmware.discovery import Firmware
from flightdeck.engine.flight.controls import Controls
from flightdeck.engine.flight.early_stop import EarlyStop
from flightdeck.engine.flight.endings import INTERNAL_ERROR, broken, ending_of, unwritable
from flightdeck.engine.flight.environment import prepare
from flightdeck.engine.flight.finishing import Flown, finish, without_result
from flightdeck.engine.flight.peers.hub import Hub
from flightdeck.engine.flight.peers.programs import Programs
from flightdeck.engine.flight.pilot import Pilot
from flightdeck.engine.flight.recorder import Recorder
from flightdeck.engine.flight.run_key import boot_key
from flightdeck.engine.flight.run_plan import RunPlan, world_of
from flightdeck.engine.flight.startup import READY, Startup
from flightdeck.engine.flight.steps.define import STEPS
from flightdeck.engine.flight.watchdog import FROZEN, Watchdog
from flightdeck.engine.flight.wording import summary_of
from flightdeck.engine.judge.checks import CHECKS, CRASH, FAILSAFE, REBOOT
from flightdeck.engine.judge.record import FlightRecord, Line, Reboot, StepRecord
from flightdeck.engine.judge.verdict import CANCELLED
from flightdeck.engine.judge.windows import place_criteria
from flightdeck.engine.link.frames import Message
from flightdeck.engine.link.link import Link, Task
from flightdeck.engine.logs.run import own_log_name, read_telemetry
from flightdeck.engine.logs.tlog import Tlog
from flightdeck.engine.params.boot import defaults_of, layer, stacked
from flightdeck.engine.params.report import Origin
from flightdeck.engine.plugin_loader import require_plugins
from flightdeck.engine.reports.document import page_template
from flightdeck.engine.serialization import write_record
from flightdeck.engine.simulators import simulator_for
from flightdeck.engine.simulators.base import Launch
from flightdeck.engine.simulators.sitl import GATE
from flightdeck.engine.vehicles.connect import connect

DRAIN_SECONDS = 10.0
GAZEBO_PATIENCE = 3
"""A heavy model on a busy machine can take 20 s for the second between two messages."""
THREADED = {
    "SCR_ENABLE": "Lua scripting",
    "FFT_ENABLE": "the gyro FFT",
    "OA_TYPE": "object avoidance",
}
"""What ArduPilot runs on threads that the gate does not hold, by the parameter that switches it on."""
REBOOT_SECONDS = 2.0
"""Within which a reboot follows its command."""


class Observer:
    """Something that rides along, such as the cockpit's instruments or a forwarded link."""

    def tick(self, flight: Flight) -> None:
        """After each tick's decisions."""

    def idle(self, flight: Flight) -> None:
        """While the flight is paused or ahead of its pace."""

    def close(self) -> None:
        """The simulator has stopped."""


class Flight:
    """Flies one plan, and leaves one run."""

    ended_by: ClassVar[tuple[str, ...]] = (CRASH, FAILSAFE, REBOOT)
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
        plan = evolve(plan, firmware=plan.firmware.pinned())
        self.plan, self.listener, self.observers = plan, listener, observers
        self.controls = controls or Controls(plan.settings.speed)
        self.folder = new_run_dir(plan.settings.runs_dir, plan.scenario.id)
        self.recorder = Recorder(self.folder)
        self._params = plan.boot_params()
        defaults = defaults_of(self._params, plan.renames)
        launch = Launch(
            firmware=plan.firmware,
            physics=plan.model.physics,
            params=defaults,
            home=plan.home,
            seed=plan.seed,
            folder=self.folder / "work",
            console=self.recorder.console,
            options=plan.scenario.simulator,
            link=plan.settings.link,
            # At a set speed, the others would wait long for the one that boots.
            checkpoints=checkpoints if self.controls.speed == math.inf else None,
            boot_key=boot_key(plan, defaults) if checkpoints else "",
            terminal=terminal,
            world=world_of(plan),
            connect=plan.address,
            logs=plan.settings.connect_logs,
        )
        self.simulator = simulator_for(launch, self._keep_waiting)
        self._watchdog = Watchdog(plan.settings.watchdog * (GAZEBO_PATIENCE if launch.world else 1))
        home = self.simulator.home
        inputs = plan.scenario.inputs
        steps = [
            StepRecord(each.id, each.kind, summary_of(each, STEPS[each.kind].kind, inputs))
            for each in plan.scenario.steps
        ]
        self.record = FlightRecord(
            autopilot=plan.firmware.autopilot.name,
            vehicle=plan.model.vehicle,
            home=home,
            steps=steps,
        )
        self.link = Link(self.recorder.frames, self._emit)
        self.vehicle = connect(self.link, home, plan.kind)
        self.link.wording = self.simulator.wording
        self.link.on_event_text = lambda at, text: self.record.event_texts.append(Line(at, text))
        self.hub = Hub(self.vehicle, self.folder, plan.tape)
        self.programs = Programs(self.hub, self.record, plan.scenario.path.parent)
        self.pilot = Pilot(self.vehicle, plan.library, self.record, STEPS, self.programs)
        self._startup = Startup(self.pilot, plan.scenario)
        self._early_stop = EarlyStop(
            plan.scenario, self.record, self.vehicle, self.telemetry, self.ended_by
        )
        self._own_logs: list[str] = []
        self.unrepeatable = ""
        """Why what was done to the flight keeps it from repeating, if it does."""
        self.interruption: FlightAborted | None = None
        """Thrown into the step under way at the next tick."""

    def fly(self) -> Result:
        with flying(self.folder):
            flown = self._fly_out()
            try:
                return finish(self.plan, self.folder, self.record, flown)
            except Exception as error:  # noqa: BLE001 - one run must not cost a suite the others
                return self._unjudged(error)

    def _unjudged(self, error: Exception) -> Result:
        stop = broken(error)
        result = without_result(self.plan, str(self.folder), stop.code, stop.reason)
        with suppress(OSError):
            with (self.folder / "console.log").open("a", encoding="utf-8") as console:
                traceback.print_exc(file=console)
            write_record(self.folder / FILE_NAME, result)
        return result

    def telemetry(self) -> Tlog:
        """The recording so far."""
        self.recorder.flush()
        return read_telemetry(self.folder, self.record.home, self.record.vehicle)

    def _fly_out(self) -> Flown:
        began, started = time.monotonic(), time.time()
        with ThreadPoolExecutor(1) as beside:
            identified = beside.submit(self._identify)
            beside.submit(page_template)
            try:
                self._attempt()
            finally:
                self.record.end = self.link.now
                self._shut_down()
        self.conclude()
        return Flown(
            started=started,
            began=began,
            link=self.simulator.transport,
            link_reason=self.simulator.link_reason,
            further_logs=self._own_logs[1:],
            unrepeatable=self._why_unrepeatable(),
            log_name=self.simulator.log_name,
            logs=self.simulator.logs,
            logs_when_armed=self.vehicle.attached or self.vehicle.param("LOG_DISARMED") == 0,
            firmware=identified.result(),
            params=self.vehicle.params.at_boot,
            account=self.pilot.account.entries,
            external=list(self.hub.took),
            by_hand=self.by_hand,
        )

    def _identify(self) -> Mapping[str, Fact]:
        firmware = self.plan.firmware
        if self.plan.address:  # whatever answers there is not the binary that we know
            firmware = Firmware(firmware.name, firmware.family_name)
        return self.plan.identity or identify(firmware)

    def _why_unrepeatable(self) -> str:
        on = [what for name, what in THREADED.items() if self.vehicle.param(name, 0) > 0]
        is_loose = on and self.simulator.transport == GATE
        threads = f"{on[0]} runs on a thread that the gate does not hold" if is_loose else ""
        return self.simulator.unrepeatable or self.unrepeatable or threads

    def _attempt(self) -> None:
        main = self._main()
        try:
            self.recorder.begin()
            prepare(self.plan, self.folder, world := self.simulator.world)
            self.controls.check()
            self.simulator.start()
            self._watchdog.feed()
            self.vehicle.air = world.wind if world else None
            self.vehicle.power_cycle = self.simulator.power_cycle
            self._emit(Launched(0.0, str(self.folder), self.simulator.command))
            self._loop(main)
        except FlightAborted as stop:
            self._end(stop)
        except KeyboardInterrupt:
            self._end(FlightAborted(Cause.BROKEN, CANCELLED, "cancelled by the user"))
        except Exception as error:  # noqa: BLE001 - whatever broke, the evidence so far is kept
            self.recorder.note_error()
            self._end(broken(error))
        finally:
            with suppress(OSError):
                main.close()

    def _end(self, stop: FlightAborted) -> None:
        if stop.cause == Cause.NOT_READY and self.recorder.disk_is_full:
            # The autopilot's logger may meet it first, and then refuses to arm.
            stop = unwritable(OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)))
        if stop.code == FROZEN and (why := self.simulator.why_frozen()):
            stop.reason += f": {why}"
        ending = ending_of(stop, self.record.stages, self.simulator)
        if not self.record.ending or ending.cause in FATAL:
            self.record.ending = ending

    def _loop(self, main: Task[None]) -> None:
        link, simulator, vehicle = self.link, self.simulator, self.vehicle
        while True:
            before, rounds, was_ready = link.now, link.rounds, READY in self.record.stages
            for _ in link.feed(self._read()):
                vehicle.listen()
                if link.booted_at > max(self.record.reboot_times, default=0):
                    self._rebooted()
                interruption, self.interruption = self.interruption, None
                if not self.pilot.aborting:
                    interruption = interruption or self._early_stop.look()
                try:
                    self.pilot.advance(main, interruption)
                except StopIteration:
                    return
                vehicle.speak()
                self.hub.publish()
                for observer in self.observers:
                    observer.tick(self)
            if link.now > before:
                self._watchdog.feed()
            if not was_ready and READY in self.record.stages:
                simulator.note_ready()
            if data := link.take_outbox():
                simulator.send(data)
            with self._watchdog.excusing():
                self.controls.pace(link.now, self._idle, self.hub.speed)
            if link.rounds > rounds:
                self._let_peers_speak()
            simulator.release()

    def _let_peers_speak(self) -> None:
        """After the pause, so that they can answer this round before the next."""
        try:
            self.hub.collect()
        except FlightAborted as stop:
            self.interruption = None if self.pilot.aborting else stop
        self.simulator.splitter.keeps_unknown = bool(self.link.to_programs)
        if data := self.link.take_outbox():
            self.simulator.send(data)

    def _rebooted(self) -> None:
        link = self.link
        asked = link.reboot_asked_at > link.booted_at - REBOOT_SECONDS
        self.record.reboots.append(Reboot(link.booted_at, asked))
        self._emit(Notice(link.now, f"the autopilot rebooted at {link.booted_at:.1f} s"))
        if asked or REBOOT in self.plan.scenario.allow or REBOOT not in self.ended_by:
            self.pilot.stand_by(self._startup.after_reboot(self.simulator))
        elif not self.pilot.aborting:
            reason = "the autopilot rebooted"
            self.interruption = FlightAborted(Cause.CRASH, CHECKS[REBOOT].code, reason)

    def _read(self) -> list[Message]:
        self.controls.check()
        self._watchdog.look()
        while (messages := self.simulator.read()) is None:
            self._keep_waiting()
        if "process" not in self.record.stages and messages:
            self.simulator.confirm_binary()
            self._startup.reach("process")
        return messages

    def _idle(self, seconds: float) -> None:
        self.simulator.idle(seconds)
        self.simulator.check_alive()
        for observer in self.observers:
            observer.idle(self)

    def _keep_waiting(self) -> None:
        self.simulator.check_alive()
        self.controls.check()
        self._watchdog.look()

    def _emit(self, event: Event) -> None:
        self.recorder.event(event)
        self.listener(event)

    def steps(self) -> Task[None]:
        """What is flown once the vehicle is ready."""
        return self.pilot.fly_script(self.plan.scenario, self.plan.scenario.inputs)

    def conclude(self) -> None:
        """The simulator has stopped, and the run is about to be judged."""

    def _main(self) -> Task[None]:
        plan, pilot = self.plan, self.pilot
        try:
            standing = layer(self.simulator.standing_params, Origin.HARNESS, "flightdeck")
            params = stacked([standing, self._params], plan.renames)
            skip_unknown = plan.settings.skip_unknown_params
            yield from self._startup.run(params, skip_unknown, plan.seed, self.simulator)
            yield from self.steps()
            yield from self._linger()
            self.record.finished = True
        except FlightAborted as stop:
            self._end(stop)
            pilot.closing = pilot.aborting = True
            yield from self.link.until(lambda: not pilot.background, 10.0)

    def _linger(self) -> Task[None]:
        """Until every window has closed, and every fault has run its course and is cleared."""
        pilot, link, plan = self.pilot, self.link, self.plan

        def open_until() -> float:
            placed = place_criteria(
                plan.scenario, plan.library.procedures, self.record, self.vehicle.armed_at
            )
            return max((each.own_end or 0.0 for each in placed), default=0.0)

        for _ in range(2):  # clearing a fault may open the window of its recovery
            yield from link.sleep(open_until() - link.now)
            pilot.closing = True
            while pilot.background:
                yield

    def _shut_down(self) -> None:
        simulator, work = self.simulator, self.simulator.launch.folder
        self.recorder.open = False
        ending = self.record.ending
        try:
            self.programs.close()
            if not ending or ending.code == CANCELLED or ending.cause not in FATAL:
                seconds = 1.0 if self.controls.cancelled else DRAIN_SECONDS
                simulator.drain(self.record.end - self.link.booted_at, seconds)
        finally:
            simulator.stop()
            for observer in self.observers:
                observer.close()
            self.recorder.close()
        with suppress(OSError):
            for trace in sorted(work.glob("dumpstack*")):
                with (self.folder / "console.log").open("ab") as console:
                    console.write(trace.read_bytes())
            for index, log in enumerate(simulator.own_logs()):
                self._own_logs.append(own_log_name(simulator.log_name, index))
                log.rename(self.folder / self._own_logs[-1])
        shutil.rmtree(work, ignore_errors=True)


def fly(
    plan: RunPlan,
    listener: Listener = ignore,
    controls: Controls | None = None,
    checkpoints: Path | None = None,
) -> Result:
    """Flights that are given one folder of `checkpoints` boot once, if they boot alike."""
    require_plugins(plan.plugins)
    try:
        flight = Flight(plan, listener, controls, checkpoints=checkpoints)
    except (FlightdeckError, OSError):  # such as a runs folder that no flight can write
        raise
    except Exception as error:  # noqa: BLE001 - one run must not cost a suite the others
        return without_result(plan, "", INTERNAL_ERROR, f"flightdeck broke: {error!r}")
    return flight.fly()
