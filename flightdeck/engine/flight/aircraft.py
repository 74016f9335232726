"""One vehicle of a flight: its simulator, its link, its pilot and its files."""

from __future__ import annotations

import shutil
from collections import deque
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from attrs import evolve

from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.errors import FATAL, Breakdown, Cause, FlightAborted
from flightdeck.engine.events import Event, Launched, Listener, Notice
from flightdeck.engine.evidence.fingerprint import Fact, identify
from flightdeck.engine.firmware.discovery import Firmware
from flightdeck.engine.flight.branching import Branching
from flightdeck.engine.flight.early_stop import EarlyStop
from flightdeck.engine.flight.endings import ending_of
from flightdeck.engine.flight.finishing import Flown
from flightdeck.engine.flight.peers.hub import Hub
from flightdeck.engine.flight.peers.programs import Programs
from flightdeck.engine.flight.pilot import Pilot
from flightdeck.engine.flight.piloting import FIRST_PILOTING
from flightdeck.engine.flight.radio import Station
from flightdeck.engine.flight.recorder import Recorder
from flightdeck.engine.flight.run_plan import RunPlan, world_of
from flightdeck.engine.flight.setup import boot_key
from flightdeck.engine.flight.sharing import beginnings_of
from flightdeck.engine.flight.startup import READY, SEED_TICKS, Startup
from flightdeck.engine.flight.steps.define import STEPS
from flightdeck.engine.flight.steps.program import start_agent
from flightdeck.engine.flight.wording import summary_of
from flightdeck.engine.judge.account.entry import REBOOT
from flightdeck.engine.judge.checks import CHECKS
from flightdeck.engine.judge.pack import OF_THE_PACK
from flightdeck.engine.judge.record import FlightRecord, Line, Reboot, StepRecord
from flightdeck.engine.link.frames import Message
from flightdeck.engine.link.link import Link, Task
from flightdeck.engine.logs.run import Telemetry, own_log_name, read_telemetry, vehicle_folder
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import Code, StepStatus
from flightdeck.engine.params.boot import defaults_of, layer, stacked
from flightdeck.engine.params.report import Origin
from flightdeck.engine.simulators import simulator_for
from flightdeck.engine.simulators.base import Launch
from flightdeck.engine.simulators.transport import GATE
from flightdeck.engine.spec.scenario.model import hash_of
from flightdeck.engine.vehicles.connect import connect
from flightdeck.engine.vehicles.families import Runtime

THREADED = {
    "SCR_ENABLE": msg("Lua scripting"),
    "FFT_ENABLE": msg("the gyro FFT"),
    "OA_TYPE": msg("object avoidance"),
}
"""What ArduPilot runs on threads that the gate does not hold, by the parameter that switches it on."""
REBOOT_SECONDS = 2.0
"""Within which a reboot follows its command."""


class Aircraft:
    """It may be a rover or a boat too. The flight gives it its turns."""

    def __init__(
        self,
        plan: RunPlan,
        run: Path,
        *,
        listener: Listener,
        waiting: Callable[[], None],
        computing: Callable[[], None],
        ended_by: Collection[str],
        terminal: int | None,
        checkpoints: Path | None,
        is_alone: bool,
    ) -> None:
        """`plan` is its own part of the flight's.

        `waiting` is called while its simulator keeps us waiting, and `computing` while a program does.
        If it `is_alone`, nobody but flightdeck will speak to it.
        """
        self.plan, self.name, self._listener, self._ended_by = plan, plan.name, listener, ended_by
        self.folder = vehicle_folder(run, plan.name)
        self.recorder = Recorder(self.folder)
        self._params = plan.boot_params()
        defaults = defaults_of(self._params, plan.renames)
        # PX4 spreads the messages of a round over it, and would be stopped after each.
        self._skips_stops = is_alone and plan.firmware.family.runtime is Runtime.PX4_SITL
        own_boot = boot_key(plan, defaults, self._skips_stops) if checkpoints else ""
        beginnings = beginnings_of(plan) if checkpoints and plan.shared_steps else []
        step_keys = {
            steps: hash_of([own_boot, key])[:16]
            for steps, key in enumerate(beginnings, 1)
            if steps in plan.shared_steps
        }
        self._partings = deque(step_keys)
        launch = Launch(
            firmware=plan.firmware,
            physics=plan.model.physics,
            params=defaults,
            home=plan.home,
            seed=plan.seed,
            folder=self.folder / "work",
            console=self.recorder.console,
            options=plan.scenario.simulator,
            link=plan.link,
            checkpoints=None if plan.uses_ros2 else checkpoints,  # a fork has another network
            boot_key=own_boot,
            step_keys=step_keys,
            terminal=terminal,
            world=world_of(plan),
            connect=plan.address,
            logs=plan.settings.connect_logs,
            alone=not plan.name,
            open_ports=plan.settings.open_ports,
            dds=plan.uses_ros2,
        )
        self.simulator = simulator = simulator_for(launch, waiting)
        simulator.progressing = computing
        steps = [
            StepRecord(
                step.id, step.kind, summary_of(step, STEPS[step.kind].kind, plan.scenario.inputs)
            )
            for step in plan.scenario.steps
        ]
        self.record = record = FlightRecord(
            autopilot=plan.firmware.autopilot.name,
            vehicle=plan.model.vehicle,
            home=simulator.home,
            steps=steps,
            pack=plan.model.pack,
            pack_params=[
                entry.name
                for entry in self._params
                if entry.is_users and entry.name in OF_THE_PACK and entry.flown_value is not None
            ],
            uncovered=[*plan.model.unhonoured, *plan.overridden_physics(self._params)],
            sim_params=[
                entry.name
                for entry in self._params
                if entry.is_users
                and entry.origin != Origin.DUMP
                and entry.name.startswith(("SIM_", "SIH_"))
            ],
        )
        self.link = Link(self.recorder.frames, self.emit)
        self.vehicle = connect(self.link, simulator.home, plan.kind)
        self.vehicle.terrain.map = plan.scenario.terrain
        self.link.wording = simulator.wording
        self.link.on_event_text = lambda at, text: record.event_texts.append(Line(at, text))
        self.hub = Hub(self.vehicle, run, plan.tape, plan.name, plan.piloting)
        self.programs = Programs(
            self.hub, record, simulator, plan.scenario.working_folder, self.folder, computing
        )
        self.pilot = Pilot(self.vehicle, plan.library, record, STEPS, self.programs, plan.piloting)
        self._startup = Startup(self.pilot, plan.scenario)
        self._early_stop = EarlyStop(plan, record, self.vehicle, self.telemetry, ended_by)
        branch = plan.scenario.branch
        self.branching = Branching(self.pilot, plan.scenario, branch) if branch else None
        self._own_logs: list[str] = []
        self.station: Station | None = None
        self.main: Task[None] | None = None
        """What it has yet to do."""
        self.interruption: FlightAborted | None = None
        """Thrown into the step under way at the next tick."""

    def emit(self, event: Event) -> None:
        self._listener(evolve(event, aircraft=self.name) if self.name else event)

    def telemetry(self) -> Telemetry:
        """The recording so far."""
        self.recorder.flush()
        record, terrain = self.record, self.plan.scenario.terrain
        return read_telemetry(self.folder, record.home, record.vehicle, terrain)

    def launch(self) -> None:
        simulator = self.simulator
        simulator.start()
        self.vehicle.air = simulator.world.wind if simulator.world else None
        self.vehicle.power_cycle = simulator.power_cycle
        self.emit(Launched(0.0, str(self.hub.folder), simulator.command))

    def go_on_in(self, folder: Path) -> None:
        """In a fork of this process, which must not have had a peer."""
        self.folder = folder
        self.recorder.go_on_in(folder)
        self.simulator.go_on_in(folder / "work", self.recorder.console)

    def start_up(self) -> Task[None]:
        plan = self.plan
        standing = layer(self.simulator.standing_params, Origin.HARNESS, "flightdeck")
        params = stacked([standing, self._params], plan.renames)
        skip_unknown = plan.skip_unknown_params
        yield from self._startup.run(params, skip_unknown, self.simulator)
        if plan.seed and plan.piloting > FIRST_PILOTING:
            self.simulator.reseed(plan.seed)
        if plan.uses_ros2:
            yield from start_agent(self.pilot)
        for _ in range(plan.seed % SEED_TICKS):  # a later start meets other noise
            yield

    @property
    def is_ready(self) -> bool:
        return READY in self.record.stages

    def read(self) -> list[Message] | None:
        messages = self.simulator.read()
        if messages and "process" not in self.record.stages:
            self.simulator.confirm_binary()
            self._startup.reach("process")
        return messages

    def decide(self) -> None:
        """After a round of telemetry. `main` is None once it is over."""
        self.vehicle.listen()
        if self.link.booted_at > max(self.record.reboot_times, default=0):
            self._rebooted()
        interruption, self.interruption = self.interruption, None
        if self.main:
            if not self.pilot.aborting:
                interruption = interruption or self._early_stop.look()
            try:
                self.pilot.advance(self.main, interruption)
            except StopIteration:
                self.main = None

    def offer_its_beginning(self) -> None:
        """After a round, to the flights that share the steps which have just ended."""
        while self._partings and not self.pilot.aborting:
            step = self.record.step(self.plan.scenario.steps[self._partings[0] - 1].id)
            if not step or step.status in (StepStatus.NOT_REACHED, StepStatus.RUNNING):
                return
            self.simulator.transport.note_progress(self._partings.popleft())

    def speak(self) -> None:
        self.vehicle.speak()
        self.hub.publish()
        if self.station:
            self.station.exchange()

    def send(self) -> None:
        if data := self.link.take_outbox():
            self.simulator.transport.send(data)
        if self._skips_stops:
            self.simulator.transport.cues = b"" if self.hub.peers else self.link.cues

    def let_peers_speak(self, written: list[Message], ends_round: bool) -> None:
        transport = self.simulator.transport
        try:
            transport.stop_in = self.hub.exchange(written, transport.stop, ends_round)
        except FlightAborted as stop:
            if stop.cause in FATAL:
                raise
            self.interruption = None if self.pilot.aborting else self.interruption or stop
        self.simulator.splitter.keeps_unknown = bool(self.link.to_programs)
        self.send()

    def _rebooted(self) -> None:
        link = self.link
        asked = link.reboot_asked_at > link.booted_at - REBOOT_SECONDS
        self.record.reboots.append(Reboot(link.booted_at, asked, off_at=link.switched_off_at))
        link.switched_off_at = None
        self.emit(
            Notice(
                link.now,
                msg("the autopilot rebooted at {booted_at:.1f} s", booted_at=link.booted_at),
            )
        )
        if asked or REBOOT in self.plan.scenario.allow or REBOOT not in self._ended_by:
            self.pilot.stand_by(self._startup.after_reboot(self.simulator))
        elif not self.pilot.aborting:
            reason = msg("the autopilot rebooted")
            self.interruption = FlightAborted(Cause.CRASH, CHECKS[REBOOT].code, reason)

    def end(self, stop: FlightAborted) -> None:
        """Notes why it stopped early. The first reason stands, unless nothing more can be flown."""
        if stop.code == Code.SIMULATOR_FROZEN:
            stall = self.simulator.transport.stall()
            stop.breakdown = None if stall.is_our_doing else Breakdown.HANG
            if stall.why:
                stop.reason = msg("{reason}: {why}", reason=stop.reason, why=stall.why)
        ending = ending_of(stop, self.record.stages, self.simulator)
        if not self.record.ending or ending.cause in FATAL:
            self.record.ending = ending

    def stop(self) -> None:
        """Ends its simulator, and keeps the autopilot's logs."""
        simulator, work = self.simulator, self.simulator.launch.folder
        try:
            simulator.stop()
        finally:
            self.recorder.close()
        with passing_over(OSError):
            for trace in sorted(work.glob("dumpstack*")):
                with (self.folder / "console.log").open("ab") as console:
                    console.write(trace.read_bytes())
            for index, log in enumerate(simulator.own_logs()):
                self._own_logs.append(own_log_name(simulator.log_name, index))
                log.rename(self.folder / self._own_logs[-1])
        shutil.rmtree(work, ignore_errors=True)

    def identify(self) -> Mapping[str, Fact]:
        firmware = self.plan.firmware
        if not self.plan.keeps_evidence:
            return {}
        if self.plan.address:  # whatever answers there is not the binary that we know
            firmware = Firmware(firmware.name, firmware.family_name)
        return self.plan.identity or identify(firmware)

    def flown(self, plan: RunPlan, firmware: Mapping[str, Fact]) -> Flown:
        simulator, vehicle = self.simulator, self.vehicle
        on = [what for name, what in THREADED.items() if vehicle.param(name, 0) > 0]
        is_loose = on and simulator.transport.name == GATE
        threads = (
            msg("{on} runs on a thread that the gate does not hold", on=on[0]) if is_loose else ""
        )
        return Flown(
            plan=plan,
            record=self.record,
            link=simulator.transport.name,
            link_reason=simulator.transport.reason,
            further_logs=self._own_logs[1:],
            unrepeatable=simulator.unrepeatable or threads,
            log_name=simulator.log_name,
            logs=simulator.logs,
            logs_when_armed=vehicle.attached or vehicle.param("LOG_DISARMED") == 0,
            firmware=firmware,
            params=vehicle.params.at_boot,
            account=self.pilot.account.entries,
            external=list(self.hub.took),
        )
