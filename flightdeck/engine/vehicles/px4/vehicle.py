"""How a running PX4 is spoken to."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import Any, ClassVar

from flightdeck.engine.errors import Cause, FlightAborted, Refused
from flightdeck.engine.geo import Home
from flightdeck.engine.link.commands import (
    long_command,
    positioned_command,
    request,
    require,
    set_rates,
)
from flightdeck.engine.link.dialect import AVAILABLE_MODES_ID, COMMANDS, mav
from flightdeck.engine.link.frames import Message
from flightdeck.engine.link.link import Link, Task
from flightdeck.engine.link.missions import MissionItemInt
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import Code
from flightdeck.engine.signals import USUAL_RATE
from flightdeck.engine.spec.missions import GLOBAL, NO_PLACE, PLACED_COMMANDS, RELATIVE
from flightdeck.engine.vehicles.kinds import VehicleKind, kind_for
from flightdeck.engine.vehicles.px4.autopilot import PX4
from flightdeck.engine.vehicles.vehicle import COMMON_STREAMS, Vehicle

MODES_OF_SOME_VERSIONS = ("ALTITUDE_CRUISE", "GUIDED_COURSE", "DESCEND")
UNPLACED = (COMMANDS["DO_LAND_START"], COMMANDS["DO_SET_HOME"])
_USUAL_STREAMS = {
    "HIGHRES_IMU": USUAL_RATE, "ODOMETRY": USUAL_RATE, "RC_CHANNELS": 5, "ATTITUDE_TARGET": 2,
    "POSITION_TARGET_LOCAL_NED": 2, "POSITION_TARGET_GLOBAL_INT": 1, "SERVO_OUTPUT_RAW": 1,
    "NAV_CONTROLLER_OUTPUT": 1, "DISTANCE_SENSOR": 1, "SCALED_PRESSURE": 1, "VIBRATION": 0.5,
}  # fmt: skip


class Px4Vehicle(Vehicle):
    """Any of PX4's vehicles. Sticks are MANUAL_CONTROL, and integer parameters travel as bytes."""

    autopilot = PX4
    truth_message = "HIL_STATE_QUATERNION"
    streams = (*COMMON_STREAMS, truth_message, "ESTIMATOR_STATUS")
    companion_streams: ClassVar = {**Vehicle.companion_streams, "ALTITUDE": USUAL_RATE}
    usual_streams: ClassVar = _USUAL_STREAMS
    bytewise = True
    input_interval = 0.1
    takes_switches = False
    transients = (
        "ekf2 missing data",
        "not stable",
        "initializing",
        "resolve system health",
        "temporarily",
    )

    _ground = math.nan

    def __init__(self, link: Link, home: Home, kind: VehicleKind) -> None:
        super().__init__(link, home, kind)
        self._has_asked_for_modes = False
        self._listed_modes: dict[int, Message] = {}

    def _ask_for_modes(self) -> None:
        """Only when there is a doubt, as the answer shifts its other messages, and so the digest."""
        self._has_asked_for_modes = True
        self.link.send(long_command(self.link, "REQUEST_MESSAGE", AVAILABLE_MODES_ID), harness=True)

    def set_mode(self, name: str) -> Task[None]:
        try:
            yield from super().set_mode(name)
        except Refused:
            if name in MODES_OF_SOME_VERSIONS and not self._has_asked_for_modes:
                self._ask_for_modes()
                yield from self.link.until(lambda: self._reported_modes, 2.0)
            if not self.modes.matching(name) and self.kind.modes.matching(name):
                raise FlightAborted(
                    Cause.UNMET,
                    Code.NO_MODE,
                    msg("{subject} has no mode {name}", subject=self, name=name),
                ) from None
            raise

    def listen(self) -> None:
        for message in self.link.arrived("AVAILABLE_MODES"):
            self._listed_modes[message["mode_index"]] = message
            if len(listed := self._listed_modes.values()) == message["number_modes"]:
                names = {mode["custom_mode"]: mode.text("mode_name") for mode in listed}
                self._reported_modes = self.kind.modes.as_reported(names)
        super().listen()
        if self.mode and self.mode not in self.modes.numbers and not self._has_asked_for_modes:
            self._ask_for_modes()
        if self.armed and math.isnan(self._ground):
            self._ground = self.value("amsl") - self.value("alt")

    def value(self, name: str) -> float:
        # PX4 moves home's altitude in flight whenever GPS and barometer disagree, by over a metre.
        if name == "alt" and not math.isnan(self._ground):
            return self.value("amsl") - self._ground
        return super().value(name)

    @property
    def fence_switch(self) -> str:
        return "" if self.param("GF_ACTION", 0) else "GF_ACTION"

    def settle(self) -> Task[None]:
        set_rates(self.link, dict.fromkeys(self.streams, USUAL_RATE))
        yield from self.params.download()

    def probe(self) -> None:
        self.kind = kind = kind_for(self.kind.firmware, self.params.values)
        found = {
            "airspeed": kind.winged and self.param("SYS_HAS_NUM_ASPD", 1) > 0,
            "vtol": kind.winged and kind.can_hover,
            "gps": self.param("SYS_HAS_GPS", 0) > 0,
            "battery": True,
            "redundant_motors": not kind.winged and self.param("CA_ROTOR_COUNT", 0) >= 6,
        }
        self.capabilities = frozenset(name for name, present in found.items() if present)

    def line_up(self) -> Task[None]:
        if self.kind.winged and not self.kind.can_hover and not self.armed:
            # Its height controller starts from sea level at boot, and would take minutes to climb
            # from there to the runway. A pause in MANUAL makes it start again.
            yield from self.set_mode("MANUAL")
            yield from self.link.sleep(2.0)
            yield from self.set_mode("LOITER")  # in a piloted mode it rolls off as it arms

    def version(self) -> Task[str]:
        if not (about := (yield from request(self.link, "AUTOPILOT_VERSION"))):
            return ""
        number = ".".join(map(str, about["flight_sw_version"].to_bytes(4, "big")[:3]))
        commit = bytes(about[f"flight_custom_version[{index}]"] for index in range(7, 2, -1))
        return f"PX4 v{number} ({commit.hex()})"

    def mode_params(self, number: int) -> tuple[float, ...]:
        return mav.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED, number >> 16 & 0xFF, number >> 24

    def _axes(self) -> dict[str, int]:
        sticks = (
            -self.stick("pitch"),
            self.stick("roll"),
            (self.stick("throttle") + 1) / 2,
            self.stick("yaw"),
        )
        return {axis: round(stick * 1000) for axis, stick in zip("xyzr", sticks, strict=True)}

    def stick(self, axis: str) -> float:
        # Always centred: a throttle that jumps at lift-off reads as the pilot taking over.
        return self.sticks.get(axis, 0.0)

    def sticks_message(self) -> Any:
        return mav.MAVLink_manual_control_message(self.link.address[0], *self._axes().values(), 0)

    def sticks_arrived(self) -> Task[bool]:
        yield
        seen = yield from request(self.link, "MANUAL_CONTROL")
        return seen is not None and all(abs(seen[axis] - self._axes()[axis]) < 3 for axis in "xyr")

    def _reposition(
        self, north: float, east: float, alt: float, speed: float, heading: float
    ) -> Task[None]:
        params = (speed, mav.MAV_DO_REPOSITION_FLAGS_CHANGE_MODE, 0.0, math.radians(heading))
        frame, amsl = self.native_height(RELATIVE, alt)
        place = (*self.home.coordinates(north, east), amsl)
        return require(
            self.link, positioned_command(self.link, "DO_REPOSITION", frame, params, place)
        )

    def native_height(self, frame: int, alt: float) -> tuple[int, float]:
        if frame not in (GLOBAL, RELATIVE):
            raise self.unsupported(msg("take a height above terrain in a command"))
        ground = self.value("amsl") - self.value("alt") if frame == RELATIVE else 0.0
        return mav.MAV_FRAME_GLOBAL_INT, alt + ground

    def go_to(self, north: float, east: float, alt: float, speed: float) -> Task[None]:
        return self._reposition(north, east, alt, speed, math.nan)

    def turn_to(self, heading: float) -> Task[None]:
        if not self.hovers:
            raise self.unsupported(msg("turn on the spot"))
        return self._reposition(
            self.value("north"), self.value("east"), self.value("alt"), -1, heading
        )

    def native_row(self, row: MissionItemInt) -> MissionItemInt:
        # PX4 tells a place by the frame, and ArduPilot by the command.
        placed = row.command in PLACED_COMMANDS and row.command not in UNPLACED
        return row if placed else row._replace(frame=NO_PLACE)

    def recover(self, refusals: Collection[str]) -> Task[bool]:
        yield from ()
        return False
