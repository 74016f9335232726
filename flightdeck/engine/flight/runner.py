"""One flight: the loop between simulator and pilot, and an orderly end however it ends."""

from __future__ import annotations

import errno
import os
import shutil
import time
import traceback
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from flightdeck.engine.errors import Cause, Stop
from flightdeck.engine.events import Event, Launched, Listener, ignore
from flightdeck.engine.evidence.fingerprint import identify
from flightdeck.engine.evidence.result import Result
from flightdeck.engine.evidence.runs import new_run_dir
from flightdeck.engine.firmware.builds import Firmware
from flightdeck.engine.flight.controls import Controls
from flightdeck.engine.flight.environment import prepare, world_of
from flightdeck.engine.flight.finishing import Flown, finish
from flightdeck.engine.flight.pilot import Pilot
from flightdeck.engine.flight.plan import Plan
from flightdeck.engine.flight.recorder import Recorder
from flightdeck.engine.flight.startup import STAGES, VEHICLES, Startup
from flightdeck.engine.flight.steps.define import STEPS
from flightdeck.engine.judge.placing import place_criteria
from flightdeck.engine.judge.record import Ending, FlightRecord, StepRecord
from flightdeck.engine.link.frames import Message
from flightdeck.engine.link.link import Link, Task
from flightdeck.engine.reports.document import page_template
from flightdeck.engine.simulators import simulator_for
from flightdeck.engine.simulators.base import Launch, Simulator

DRAIN_SECONDS = 10.0
GAZEBO_PATIENCE = 3
"""A heavy model on a busy machine can take 20 s for the second between two messages."""


class Attendant:
    """Something that rides along, such as the cockpit's instruments or a forwarded link."""

    def tick(self, flight: Flight) -> None:
        """After each tick's decisions."""

    def idle(self, flight: Flight) -> None:
        """While the flight is paused or ahead of its pace."""

    def close(self) -> None:
        """The simulator has stopped."""


class Flight:
    def __init__(
        self,
        plan: Plan,
        listener: Listener = ignore,
        controls: Controls | None = None,
        attendants: Sequence[Attendant] = (),
        terminal: int | None = None,
    ) -> None:
        self.plan, self.listener, self.attendants = plan, listener, attendants
        self.controls = controls or Controls(plan.settings.speed)
        self.folder = new_run_dir(plan.settings.runs_dir, plan.scenario.id)
        self.recorder = Recorder(self.folder)
        airframe = plan.model.airframe
        launch = Launch(
            plan.firmware, plan.model.physics, {**plan.model.params, **plan.overrides}, plan.home, plan.seed,
            self.folder / "work", self.recorder.console, plan.settings.link != "tcp", terminal, world_of(plan),
            airframe.connect if airframe else plan.settings.connect, plan.settings.connect_logs,
        )  # fmt: skip
        self.simulator: Simulator = simulator_for(launch, self._keep_waiting)
        home = self.simulator.home
        steps = [StepRecord(each.id, each.kind, each.summary) for each in plan.scenario.steps]
        self.record = FlightRecord(
            autopilot=plan.firmware.autopilot, vehicle=plan.model.vehicle, home=home, steps=steps
        )
        self.link = Link(self.recorder.frame, self._emit)
        self.vehicle = VEHICLES[plan.firmware.autopilot](self.link, home, plan.model.vehicle)
        self.pilot = Pilot(self.vehicle, plan.library, self.record, STEPS)
        self.unrepeatable = ""
        self.outsiders: list[Message] = []
        """What other programs sent to the vehicle since the last tick."""
        self.interruption: Stop | None = None
        """Thrown into the step under way at the next tick."""
        self._silence, self._looked = 0.0, time.monotonic()

    def fly(self) -> Result:
        began, started = time.monotonic(), time.time()
        with ThreadPoolExecutor(1) as beside:
            firmware = self.plan.firmware
            if (
                self.simulator.launch.connect
            ):  # whatever answers there is not the binary that we know
                firmware = Firmware(firmware.name, firmware.family)
            identified = beside.submit(lambda: self.plan.identity or identify(firmware))
            beside.submit(page_template)
            try:
                self._attempt()
            finally:
                self.record.end = self.link.now
                self._shut_down()
        self.conclude()
        simulator = self.simulator
        unrepeatable = simulator.unrepeatable or self.unrepeatable or self._threads_of_its_own()
        flown = Flown(
            started,
            began,
            simulator.transport,
            unrepeatable,
            simulator.log_name,
            identified.result(),
            simulator.logs,
        )
        return finish(self.plan, self.folder, self.record, self.vehicle.params.at_boot, flown)

    def _threads_of_its_own(self) -> str:
        threaded = {
            "SCR_ENABLE": "Lua scripting",
            "FFT_ENABLE": "the gyro FFT",
            "OA_TYPE": "object avoidance",
        }
        on = [what for name, what in threaded.items() if self.vehicle.param(name, 0) > 0]
        return f"{on[0]} runs on a thread outside the lockstep" if on else ""

    def _attempt(self) -> None:
        main = self._main()
        try:
            self.recorder.begin()
            prepare(self.plan, self.folder, world := self.simulator.world)
            self.controls.check()
            self.simulator.start()
            self._silence, self.vehicle.air = 0.0, world.wind if world else None
            self._emit(Launched(0.0, str(self.folder), self.simulator.command))
            self._loop(main)
        except Stop as stop:
            self._end(stop)
        except KeyboardInterrupt:
            self._end(Stop(Cause.BROKEN, "cancelled", "cancelled by the user"))
        except Exception as error:  # noqa: BLE001 - whatever broke, the evidence so far is kept
            self._end(self._broken(error))
        finally:
            with suppress(OSError):
                main.close()

    def _broken(self, error: Exception) -> Stop:
        self.recorder.free_reserve()
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            reason = (
                f"the run cannot be written: {error.strerror}. Free some space, or use --runs-dir"
            )
            return Stop(Cause.BROKEN, "disk_full", reason)
        with suppress(OSError):
            self.recorder.console.write(traceback.format_exc().encode())
        return Stop(
            Cause.BROKEN,
            "internal_error",
            f"flightdeck broke: {error!r}; console.log has the trace",
        )

    def _end(self, stop: Stop) -> None:
        if stop.cause == Cause.NOT_READY and self.recorder.disk_is_full:
            # The autopilot's logger may meet it first, and then refuses to arm.
            stop = self._broken(OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)))
        cause, code, reason = stop.cause, stop.code, stop.reason
        stage = next((each for each in STAGES if each not in self.record.stages), None)
        if (
            stage
            and cause != Cause.UNMET
            and code not in ("cancelled", "disk_full", "internal_error")
            and (self.simulator.command or code == "process_failed")
        ):
            reason = f"stage {stage}: {reason}"
            if cause in (Cause.CRASH, Cause.STEP) or (cause == Cause.BROKEN and stage == "process"):
                cause, code = Cause.SETUP, f"{stage.replace('-', '')}_failed"
            if self.simulator.world and stop.code == "simulator_frozen" and stage == "process":
                code, reason = (
                    "sitl_not_connected",
                    "Gazebo serves its world, but the autopilot gets no physics from it",
                )
        if not self.record.ending or cause in (Cause.CRASH, Cause.BROKEN):
            self.record.ending = Ending(cause, code, reason)

    def _loop(self, main: Task[None]) -> None:
        link, simulator, vehicle = self.link, self.simulator, self.vehicle
        while True:
            before = link.now
            for _ in link.feed(self._read()):
                vehicle.listen()
                interruption, self.interruption = self.interruption, None
                try:
                    self.pilot.advance(main, interruption)
                except StopIteration:
                    return
                vehicle.speak()
                self.outsiders.clear()
                for attendant in self.attendants:
                    attendant.tick(self)
            if link.now > before:
                self._silence = 0.0
            if data := link.take_outbox():
                simulator.send(data)
            self.controls.pace(link.now, self._idle)
            self._looked = time.monotonic()
            simulator.release()

    def _read(self) -> list[Message]:
        self._count_silence()
        while (messages := self.simulator.read()) is None:
            self._keep_waiting()
        if "process" not in self.record.stages and messages:
            Startup(self.pilot, self.plan.scenario).reach("process")
        return messages

    def _idle(self, seconds: float) -> None:
        self.simulator.idle(seconds)
        self.simulator.check_alive()
        for attendant in self.attendants:
            attendant.idle(self)

    def _keep_waiting(self) -> None:
        self.simulator.check_alive()
        self._count_silence()

    def _count_silence(self) -> None:
        self.controls.check()
        now = time.monotonic()
        # A long gap between two looks means that we were suspended, which is not its fault.
        self._silence, self._looked = self._silence + min(now - self._looked, 0.5), now
        limit = self.plan.settings.watchdog * (GAZEBO_PATIENCE if self.simulator.world else 1)
        if self._silence > limit and self.simulator.command:
            raise Stop(
                Cause.BROKEN,
                "simulator_frozen",
                f"the simulator's clock stood still for {limit:g} s of wall time",
            )

    def _emit(self, event: Event) -> None:
        self.recorder.event(event)
        self.listener(event)

    def program(self) -> Task[None]:
        """What is flown once the vehicle is ready."""
        return self.pilot.fly_script(self.plan.scenario, self.plan.scenario.inputs)

    def conclude(self) -> None:
        """The simulator has stopped, and the run is about to be judged."""

    def _main(self) -> Task[None]:
        plan, pilot = self.plan, self.pilot
        try:
            yield from Startup(pilot, plan.scenario).run(plan.overrides, plan.seed, self.simulator)
            yield from self.program()
            yield from self._linger()
            self.record.finished = True
        except Stop as stop:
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
        try:
            self._drain()
        finally:
            simulator.stop()
            for attendant in self.attendants:
                attendant.close()
            self.recorder.close()
        with suppress(OSError):
            for trace in sorted(work.glob("dumpstack*")):
                with (self.folder / "console.log").open("ab") as console:
                    console.write(trace.read_bytes())
            if log := simulator.own_log():
                log.rename(self.folder / simulator.log_name)
        shutil.rmtree(work, ignore_errors=True)

    def _drain(self) -> None:
        """Let the autopilot's logger catch up. It writes from a thread, and SITL quits unflushed."""
        simulator, ending = self.simulator, self.record.ending
        if not simulator.process or (
            ending and ending.code != "cancelled" and ending.cause in (Cause.CRASH, Cause.BROKEN)
        ):
            return
        deadline = time.monotonic() + (1.0 if self.controls.cancelled else DRAIN_SECONDS)
        with suppress(Stop, OSError):
            while not simulator.log_reaches(self.record.end) and time.monotonic() < deadline:
                simulator.release()
                if simulator.read() is None:
                    simulator.check_alive()


def fly(plan: Plan, listener: Listener = ignore, controls: Controls | None = None) -> Result:
    return Flight(plan, listener, controls).fly()
