"""What the runner did and when. With the logs, this is all that the judge sees."""

from __future__ import annotations

from collections.abc import Iterable

from attrs import Factory, define, frozen

from flightdeck.engine.errors import Breakdown, Cause
from flightdeck.engine.geo import DEFAULT_HOME, Home
from flightdeck.engine.messages import join, msg
from flightdeck.engine.outcomes import ProgramClock, StepStatus
from flightdeck.engine.spec.aircraft import Pack
from flightdeck.engine.vehicles.kinds import VehicleKind
from flightdeck.engine.vehicles.recognition import kind_named

SCHEMA = 1
ACCEPTED = "ACCEPTED"
RUNNING = -1.0
"""What `exit_code` gives for a program that has not exited."""


STOPPED = (StepStatus.FAILED, StepStatus.REFUSED, StepStatus.INTERRUPTED)
"""The statuses of a step that went wrong."""


@define
class StepRecord:
    """When a step ran, and how it ended."""

    id: str
    """A step inside a procedure is `takeoff-1/arm-1`."""
    kind: str
    summary: str
    start: float | None = None
    end: float | None = None
    status: StepStatus = StepStatus.NOT_REACHED
    detail: str = ""
    values: dict[str, float] = Factory(dict)
    """Its arguments as they were evaluated."""
    route: list[tuple[int, float, float]] = Factory(list)
    """A mission's waypoints: sequence number, north, east."""
    answer: str = ""
    """`ACCEPTED`, the MAV_RESULT with which it was refused, or `REFUSED`. Empty if it got none."""


@define
class Call:
    """A procedure that a step flew."""

    step: str
    procedure: str
    inputs: dict[str, float | bool | str]


@define
class FaultRecord:
    """When a fault was injected, proven and removed, with the evidence."""

    step: str
    kind: str
    mechanism: str
    how: str = ""
    arguments: str = ""
    """Those that its step gave, in words."""
    must_clear: bool = False
    injected_at: float | None = None
    activated: bool = False
    activated_at: float | None = None
    activation_evidence: str = msg("it was never injected")
    response: list[str] = Factory(list)
    removed_at: float | None = None
    cleared: bool = False
    cleared_at: float | None = None
    clearing_evidence: str = ""
    concluded: bool = False
    """Whether its proofs had all the time that they are given."""
    params: list[str] = Factory(list)
    """The parameters that it sets."""
    lapse: str = ""
    """How it stopped holding before it was removed, if it did."""


@frozen
class Line:
    """A line of text, and when it came."""

    at: float
    text: str


@define
class ProgramRecord:
    """A program that a step ran. One that flightdeck had to end has no exit code."""

    step: str
    command: list[str]
    started_at: float
    output: str
    """Its file in the run."""
    ended_at: float | None = None
    exit_code: int | None = None
    printed: list[Line] = Factory(list)
    must_connect: bool = False
    connected: bool = False
    clock: ProgramClock = ProgramClock.WALL
    caveat: str = ""
    """Why a new flight with it will differ."""
    ports: list[str] = Factory(list)
    """What it did at ports where the vehicle is not, in words."""
    processor_seconds: float | None = None
    """Of all its processes. None in a replay."""

    @property
    def port_advice(self) -> str:
        """A sentence to add, if it looked for the vehicle in the wrong place."""
        if self.connected or not self.ports:
            return ""
        return msg(
            ". The program of {step} {ports}, where the vehicle is not. Give that port as "
            "`address`, such as `address: udp:14560`",
            step=self.step,
            ports=join(msg(" and "), self.ports),
        )


@frozen
class Precondition:
    """Something that had to hold before the first step. `held` is None if it was waived."""

    name: str
    held: bool | None
    """None if the scenario waived it."""
    at: float
    evidence: str


@frozen
class Ending:
    """Why a flight stopped before its last step."""

    cause: Cause
    code: str
    reason: str
    breakdown: Breakdown | None = None
    firmware_words: str = ""
    """What the firmware said as it died."""


@define
class Reboot:
    """When the autopilot restarted, and when the steps went on."""

    at: float
    asked: bool
    """Whether a command came before it."""
    resumed_at: float | None = None
    off_at: float | None = None
    """When flightdeck switched it off, for one that cannot reboot itself."""


@define
class FlightRecord:
    """The vehicle as it was probed, and every step and fault as it was flown."""

    schema: int = SCHEMA
    autopilot: str = ""
    vehicle: str = ""
    version: str = ""
    capabilities: list[str] = Factory(list)
    has_unseen_scripts: bool = False
    """Whether it runs Lua scripts on a simulator that someone else started."""
    home: Home = DEFAULT_HOME
    stages: dict[str, float] = Factory(dict)
    preconditions: list[Precondition] = Factory(list)
    steps: list[StepRecord] = Factory(list)
    calls: list[Call] = Factory(list)
    faults: list[FaultRecord] = Factory(list)
    ending: Ending | None = None
    """Why it stopped early, if it did."""
    end: float = 0.0
    finished: bool = False
    """Whether every step ran and every criterion's window closed."""
    reboots: list[Reboot] = Factory(list)
    programs: list[ProgramRecord] = Factory(list)
    event_texts: list[Line] = Factory(list)
    """PX4's events. The telemetry holds only their numbers."""
    sim_params: list[str] = Factory(list)
    """The simulator's parameters that the user set at boot."""
    pack: Pack | None = None
    """The battery of its aircraft file, if the simulator drains it."""
    pack_params: list[str] = Factory(list)
    """The parameters of that battery and its monitor which the user set at boot."""
    unsettled: Line | None = None
    """When the wait for the aircraft to settle was given up, and what it was then doing."""
    struck_at: float | None = None
    """When the first fault or takeover of its branch came."""
    uncovered: list[str] = Factory(list)
    """What the flight was meant to include and did not, so that its verdict does not cover it."""

    @property
    def first_start(self) -> float | None:
        return first_start(self.steps)

    def program(self, step: str) -> ProgramRecord | None:
        return next((program for program in self.programs if program.step == step), None)

    @property
    def reboot_times(self) -> list[float]:
        return [reboot.at for reboot in self.reboots]

    @property
    def kind(self) -> VehicleKind:
        return kind_named(self.autopilot, self.vehicle)

    def step(self, id_: str) -> StepRecord | None:
        return next((step for step in self.steps if step.id == id_), None)

    def fault(self, step: str) -> FaultRecord | None:
        return next((fault for fault in self.faults if fault.step == step), None)


def first_start(steps: Iterable[StepRecord]) -> float | None:
    return min((step.start for step in steps if step.start is not None), default=None)
