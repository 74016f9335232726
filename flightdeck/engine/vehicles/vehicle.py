"""A live vehicle: its measured state, and the commands whose form differs by autopilot."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar, Protocol

import numpy as np

from flightdeck.engine.errors import Cause, FlightAborted, Refused
from flightdeck.engine.events import ArmingChanged, ModeChanged
from flightdeck.engine.fences import DISTANCE, Bounds
from flightdeck.engine.geo import Fence, Home, Place
from flightdeck.engine.link.commands import long_command, request, require
from flightdeck.engine.link.dialect import mav
from flightdeck.engine.link.frames import Message
from flightdeck.engine.link.link import Link, Task
from flightdeck.engine.link.missions import MissionItemInt
from flightdeck.engine.link.parameters import Parameters
from flightdeck.engine.link.terrain import TerrainServer
from flightdeck.engine.messages import msg, own_word
from flightdeck.engine.outcomes import Code
from flightdeck.engine.signals import STALE_AFTER, USUAL_RATE, Convert, Source, signal_named
from flightdeck.engine.terrain import AGL, GROUND
from flightdeck.engine.vehicles.families import Autopilot
from flightdeck.engine.vehicles.kinds import VehicleKind
from flightdeck.engine.vehicles.modes import Modes

AXES = ("roll", "pitch", "throttle", "yaw")
COMMON_STREAMS = (
    "HEARTBEAT",
    "ATTITUDE",
    "GLOBAL_POSITION_INT",
    "SYS_STATUS",
    "GPS_RAW_INT",
    "VFR_HUD",
    "MISSION_CURRENT",
    "EXTENDED_SYS_STATE",
)
CAPABILITIES = {
    "gps": msg("A GPS is configured."),
    "airspeed": msg("An airspeed sensor is in use."),
    "rangefinder": msg("A rangefinder is configured."),
    "optical_flow": msg("An optical flow sensor is configured."),
    "battery": msg("A battery monitor is configured."),
    "helicopter": msg("A traditional helicopter, whose rotor must be run up."),
    "redundant_motors": msg("A multicopter of six or more motors."),
    "hand_launch": msg("A plane that waits for a throw (TKOFF_THR_MINACC or TKOFF_THR_MINSPD)."),
    "takeoff_mode": msg("A plane whose firmware has the TAKEOFF mode."),
    "vtol": msg("A plane that can hover."),
    "scripting": msg("Lua scripts are enabled."),
}


class Air(Protocol):
    """The air of a simulated world. Velocities are north, with east as the imaginary part."""

    now: complex

    def blow(self, velocity: complex) -> None: ...


class Vehicle(ABC):
    """A running vehicle: its signals, parameters and modes, and the commands that it takes."""

    autopilot: ClassVar[Autopilot]
    streams: ClassVar[tuple[str, ...]]
    companion_streams: ClassVar[Mapping[str, float]] = {
        "HOME_POSITION": 1,
        "BATTERY_STATUS": 1,
        "SYSTEM_TIME": 1,
        "LOCAL_POSITION_NED": USUAL_RATE,
        "ATTITUDE_QUATERNION": USUAL_RATE,
    }
    """What a program gets beside `streams` without asking, in Hz."""
    usual_streams: ClassVar[Mapping[str, float]] = {}
    """And those that this autopilot's link usually carries as well."""
    truth_message: ClassVar[str]
    """The message that carries its simulator's ground truth."""
    bytewise: ClassVar[bool]
    input_interval: ClassVar[float]
    """Seconds between repeats of sticks and setpoints that have not changed."""
    takes_switches: ClassVar[bool]
    """Whether RC switches can be moved over MAVLink."""
    takes_terrain: ClassVar[bool] = False
    """Whether it asks a ground station for a map of the terrain."""
    transients: ClassVar[tuple[str, ...]]
    """Refusals to arm that pass by themselves after start-up, in lower case."""

    def __init__(self, link: Link, home: Home, kind: VehicleKind) -> None:
        self.link, self.home = link, home
        self.kind = kind
        """As the model suggests at first, then as probed."""
        self.capabilities: frozenset[str] = frozenset()
        self.attached = False
        """Whether it was running before we came."""
        self.air: Air | None = None
        """In Gazebo, if the scenario has wind."""
        self.power_cycle: Callable[[Mapping[str, float]], None] | None = None
        """Restarts it, given its parameters, if it cannot reboot itself."""
        self.params = Parameters(link, self.bytewise, kind.firmware.renames)
        self.terrain = TerrainServer(link)
        self.sticks: dict[str, float] = {}
        self.switches: dict[int, int] = {}
        self.setpoint: Any = None
        self.transmitter_on = True
        self.others_steer = False
        """True while a program or a ground station sends sticks of its own."""
        self.mode = self.asked_mode = ""
        self.armed = False
        self.armed_at: float | None = None
        """When it first armed."""
        self.own_home: Place = (0.0, 0.0)
        """Where the autopilot has its home now. It moves that to wherever it is armed."""
        self.fences: list[Fence] = []
        """Those that a step has uploaded."""
        self.rally: list[Place] = []
        """The rally points that a step gave it."""
        self.true_start: tuple[float, float] | None = None
        """How far from `home` its first truth was, and how far it could have moved by then, in metres."""
        self._readers: dict[str, Callable[[], float]] = {
            DISTANCE: self._fence_distance,
            GROUND: self._ground_beneath,
            AGL: lambda: self.value("true.alt") - self._ground_beneath(),
        }
        self._reported_modes: Modes | None = None
        self._truth_before: Message | None = None
        self._truth: Message | None = None
        self._ground_at, self._ground_height = -math.inf, math.nan
        self._beat_at = -math.inf
        self._sent_sticks: object = None
        self._sent_setpoint: object = None

    def __str__(self) -> str:
        return str(self.kind)

    @property
    def modes(self) -> Modes:
        return self._reported_modes or self.kind.modes

    @property
    def hovers(self) -> bool:
        """Whether it can stop where it is, as it flies now."""
        return not self.kind.winged or self.value("hovering") == 1

    def value(self, name: str) -> float:
        """A signal, or a field such as `VFR_HUD.climb`. NaN if it is unknown."""
        return (self._readers.get(name) or self._new_reader(name))()

    def _new_reader(self, name: str) -> Callable[[], float]:
        signal = signal_named(name)
        if signal.derive:
            reader = partial(self._derived, signal.derive, signal.inputs)
        else:
            reader = partial(self._measured, signal.sources)
        return self._readers.setdefault(name, reader)

    def _derived(self, derive: Convert, inputs: Sequence[str]) -> float:
        return float(derive(self.home, *map(self.value, inputs)))

    def _measured(self, sources: Sequence[Source]) -> float:
        link = self.link
        for source in sources:
            message = link.latest.get(source.message)
            if message and link.now - message.at <= STALE_AFTER:
                return float(source.convert(*map(message.__getitem__, source.fields)))
        return math.nan

    def _ground_beneath(self) -> float:
        """Its height above home, beneath the vehicle. It is looked up once a round."""
        if self.terrain.map and self._ground_at != self.link.now:
            amsl = self.terrain.map.height(self.value("true.lat"), self.value("true.lon"))
            self._ground_at, self._ground_height = self.link.now, float(amsl) - self.home.alt
        return self._ground_height

    @property
    def height_over_ground(self) -> float:
        """The true one, with or without terrain."""
        return self.value(AGL if self.terrain.map else "true.alt")

    def _fence_distance(self) -> float:
        north, east, height = (self.value(f"true.{axis}") for axis in ("north", "east", "alt"))
        bounds = Bounds(self.fences, self.param, self.own_home, flies=self.kind.flies)
        (distance,) = bounds.clearance(np.array([[north, east]]), np.array([height]))
        return float(distance) if math.isfinite(distance) else math.nan

    def param(self, name: str, default: float = math.nan) -> float:
        return self.params.get(name, default)

    def listen(self) -> None:
        """Before each tick's decisions."""
        link = self.link
        self.params.listen()
        self._truth_before, self._truth = self._truth, link.latest.get(self.truth_message)
        if self._truth and not self.true_start and self.value("true.lat"):
            up = self.value("true.amsl") - self.home.alt
            away = math.hypot(self.value("true.north"), self.value("true.east"), up)
            self.true_start = (away, 2 * self.value("true.groundspeed") * link.now)
        for beat in link.arrived("HEARTBEAT"):
            mode = self.modes.name_of(beat["custom_mode"])
            armed = bool(beat["base_mode"] & mav.MAV_MODE_FLAG_SAFETY_ARMED)
            if mode != self.mode:
                if self.mode == self.modes.guided:
                    self.setpoint = None
                link.emit(ModeChanged(link.now, mode))
            if armed != self.armed:
                link.emit(ArmingChanged(link.now, armed))
            if armed and self.armed_at is None:
                self.armed_at = link.now
            if armed and not self.armed and not math.isnan(self.value("north")):
                self.own_home = (self.value("north"), self.value("east"))
            self.mode, self.armed = mode, armed
        for home in link.arrived("HOME_POSITION"):
            self.own_home = self.home.offset(home["latitude"] / 1e7, home["longitude"] / 1e7)

    def true_change(self, name: str) -> float:
        """By how much a true speed, such as `climb`, changed in the last round of telemetry, in m/s²."""
        before, now = self._truth_before, self._truth
        if not (before and now and now.at > before.at):
            return 0.0
        (source,) = (s for s in signal_named(f"true.{name}").sources if s.message == now.name)
        speeds = [source.convert(message[source.fields[0]]) for message in (before, now)]
        return float((speeds[1] - speeds[0]) / (now.at - before.at))

    @property
    def return_place(self) -> Place:
        """Where its parameters would send it, if it were to return now."""
        here = (self.value("north"), self.value("east"))
        places = self.kind.return_places(
            self.param, here=here, home=self.own_home, rally=self.rally, landings=()
        )
        return places[0]

    def speak(self) -> None:
        """After them: the heartbeat, the sticks and the setpoint."""
        link = self.link
        self.terrain.answer()
        beat = link.now - self._beat_at > 0.95
        if beat:
            self._beat_at = link.now
            gcs = (mav.MAV_TYPE_GCS, mav.MAV_AUTOPILOT_INVALID, 0, 0, mav.MAV_STATE_ACTIVE, 3)
            link.send(mav.MAVLink_heartbeat_message(*gcs))
        repeat = beat or self.input_interval < 1
        sticks = (self.armed, *map(self.stick, AXES), *self.switches.items())
        due = (
            self.transmitter_on
            and not self.others_steer
            and (repeat or sticks != self._sent_sticks)
        )
        if due and (message := self.sticks_message()):
            link.send(message)
        if self.setpoint and (repeat or self.setpoint is not self._sent_setpoint):
            link.send(self.setpoint)
        self._sent_sticks, self._sent_setpoint = sticks, self.setpoint

    def stick(self, axis: str) -> float:
        """Where a stick stands. At rest the throttle is centred in the air, and low on the ground."""
        grounded = self.kind.flies and not (self.armed and self.value("airborne") == 1)
        low = axis == "throttle" and grounded
        return self.sticks.get(axis, -1.0 if low else 0.0)

    def set_mode(self, name: str) -> Task[None]:
        if not (numbers := self.modes.matching(name)):
            raise Refused(msg("{subject} has no mode {name}", subject=self, name=name))
        wanted, link = self.modes.name_of(numbers[0]), self.link
        since, self.asked_mode = link.now, wanted
        # Plane overwrites a mode that was set just after its RC input became valid.
        for _ in range(3):
            yield from require(
                link, long_command(link, "DO_SET_MODE", *self.mode_params(numbers[0]))
            )
            if (yield from link.until(lambda: self.mode == wanted, 2.0)):
                return
        words = "; ".join(link.said_since(since))
        raise Refused(
            msg("the mode is {mode}, not {wanted}", mode=self.mode, wanted=wanted)
            + (f": {words}" if words else "")
        )

    def fly_at(self, north: float, east: float, up: float) -> Task[None]:
        only_velocity = 0x0DC7
        self.setpoint = mav.MAVLink_set_position_target_local_ned_message(
            0, *self.link.address, mav.MAV_FRAME_LOCAL_NED, only_velocity,
            0, 0, 0, north, east, -up, 0, 0, 0, 0, 0,
        )  # fmt: skip
        if self.mode != self.modes.guided:
            yield from self.link.sleep(0.5)  # PX4 wants the input before the switch
            yield from self.set_mode(self.modes.guided)
            self._sent_setpoint = None

    @property
    def navigates_by_flow(self) -> bool:
        """Such an estimator knows how far it has moved, and has to be told from where."""
        return False

    def set_origin(self) -> Task[None]:
        link, home = self.link, self.home
        place = (round(home.lat * 1e7), round(home.lon * 1e7), round(home.alt * 1000))
        while True:
            link.send(mav.MAVLink_set_gps_global_origin_message(link.address[0], *place))
            if (yield from request(link, "GPS_GLOBAL_ORIGIN", attempts=1)):
                return

    def native_height(self, frame: int, alt: float) -> tuple[int, float]:
        """A frame and a height in it, as this autopilot takes them in a command."""
        return frame, alt

    def line_up(self) -> Task[None]:
        """What it needs once it knows where it is, before its first step."""
        yield from ()

    @property
    def fence_switch(self) -> str:
        """The parameter that keeps an uploaded fence from being enforced, if there is one."""
        return ""

    @property
    def awaits_fence(self) -> bool:
        """Whether it cannot arm until a fence is uploaded."""
        return False

    def serve_terrain(self) -> None:
        if self.takes_terrain:
            self.terrain.serve(self.home.alt, USUAL_RATE)

    def start_mission(self) -> Task[None]:
        yield from require(self.link, long_command(self.link, "MISSION_START"))
        yield from self.set_mode("mission")

    def unsupported(self, what: str) -> FlightAborted:
        """To raise, so that the scenario is skipped."""
        return FlightAborted(
            Cause.UNMET,
            Code.UNSUPPORTED,
            msg("{subject} cannot {what}", subject=self, what=own_word(what)),
        )

    @abstractmethod
    def settle(self) -> Task[None]:
        """From the first heartbeat until the parameters are known and telemetry flows."""

    @abstractmethod
    def probe(self) -> None:
        """Set `kind` and `capabilities` from the parameters."""

    @abstractmethod
    def version(self) -> Task[str]:
        """The firmware's name and version, with its commit in brackets."""

    @abstractmethod
    def mode_params(self, number: int) -> tuple[float, ...]: ...

    @abstractmethod
    def sticks_message(self) -> Any: ...

    @abstractmethod
    def sticks_arrived(self) -> Task[bool]:
        """Whether the autopilot reports the sticks where we hold them."""

    @abstractmethod
    def go_to(self, north: float, east: float, alt: float, speed: float) -> Task[None]: ...

    def hover_to(self, north: float, east: float, alt: float, speed: float) -> Task[None]:
        """Like `go_to`, for a VTOL that is to stay on its rotors."""
        return self.go_to(north, east, alt, speed)

    def stay_hovering(self) -> Task[None]:
        """Once `hover_to` has brought it there, or has been given up."""
        yield from ()

    @abstractmethod
    def turn_to(self, heading: float) -> Task[None]: ...

    @abstractmethod
    def recover(self, refusals: Collection[str]) -> Task[bool]:
        """Mend a refusal to arm that a pilot would mend. True if anything was done."""

    @abstractmethod
    def native_row(self, row: MissionItemInt) -> MissionItemInt:
        """A mission's row as this autopilot wants it written."""

    @property
    def mission_speeds(self) -> tuple[float, float, float]:
        """Along, up and down, in m/s. One that is unset counts as slow."""
        along, up, down = (
            v if (v := self.param(param)) > 0 else 0.5 for param in self.kind.speed_params
        )
        return along, up, down

    @property
    def arrival_radius(self) -> float:
        return self.kind.arrival_radius(self.param)
