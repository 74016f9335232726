"""How a running ArduPilot is spoken to."""

from __future__ import annotations

import math
import re
from collections.abc import Collection
from typing import Any, ClassVar

from flightdeck.engine.events import Notice
from flightdeck.engine.link.commands import (
    answer_to,
    long_command,
    positioned_command,
    request,
    require,
    set_rates,
)
from flightdeck.engine.link.dialect import mav
from flightdeck.engine.link.link import Task
from flightdeck.engine.link.missions import UNSET, MissionItemInt
from flightdeck.engine.messages import join, msg
from flightdeck.engine.vehicles.ardupilot.autopilot import ARDUPILOT
from flightdeck.engine.vehicles.ardupilot.copter import HELICOPTER
from flightdeck.engine.vehicles.ardupilot.radio import channel_of
from flightdeck.engine.vehicles.ardupilot.sensors import OPTICAL_FLOW
from flightdeck.engine.vehicles.kinds import kind_for
from flightdeck.engine.vehicles.vehicle import COMMON_STREAMS, Vehicle

TELEMETRY_FROM = 12.0
"""Seconds after boot. A fixed moment, so that a commit which adds a parameter, and so lengthens
the download, still gives the same digest."""
MANY_MOTORS = (2, 3, 4, 5, 12, 14)
SIMPLE_ACCELEROMETER_CALIBRATION = 4
MOTOR_INTERLOCK = 32
UPLOADED_FENCE = 4
"""Its bit in FENCE_TYPE."""
_USUAL_STREAMS = (
    "RC_CHANNELS SERVO_OUTPUT_RAW RAW_IMU SCALED_IMU2 SCALED_PRESSURE POWER_STATUS MISSION_CURRENT "
    "NAV_CONTROLLER_OUTPUT POSITION_TARGET_GLOBAL_INT VIBRATION AHRS2 DISTANCE_SENSOR FENCE_STATUS"
)


class ArduPilotVehicle(Vehicle):
    """Any of ArduPilot's vehicles. Sticks are RC overrides, and row 0 of a mission is home."""

    autopilot = ARDUPILOT
    truth_message = "SIM_STATE"
    streams = (*COMMON_STREAMS, truth_message, "EKF_STATUS_REPORT")
    usual_streams: ClassVar = dict.fromkeys(_USUAL_STREAMS.split(), 4)
    bytewise = False
    input_interval = 1.0
    takes_switches = True
    takes_terrain = True
    transients = (
        "initialis", "not ready", "not started", "waiting for", "still initial", "need position",
        "need alt estimate", "gps and ahrs differ", "inconsistent", "not using configured ahrs",
        "ekf attitude is bad", "still configuring", "leaning", "home not set", "need 3d fix",
        "bad fix", "not healthy", "requires position",
    )  # fmt: skip

    _has_sticks = False
    _guided_mode_was = 0.0

    @property
    def fence_switch(self) -> str:
        if not (self.param("FENCE_ENABLE", 0) or self.param("FENCE_AUTOENABLE", 0)):
            return "FENCE_ENABLE"
        return "" if int(self.param("FENCE_TYPE", 0)) & UPLOADED_FENCE else "FENCE_TYPE"

    @property
    def awaits_fence(self) -> bool:
        return bool(self.param("FENCE_ENABLE", 0)) and self.param("FENCE_TYPE", 0) == UPLOADED_FENCE

    def settle(self) -> Task[None]:
        link = self.link
        while link.latest["HEARTBEAT"]["system_status"] < mav.MAV_STATE_STANDBY:
            yield
        link.send(mav.MAVLink_request_data_stream_message(*link.address, 0, 0, 0))
        if self.attached:  # its clock has been read from telemetry, and would stop without
            set_rates(link, dict.fromkeys(self.streams, 1.0))
        yield from self.params.download()
        yield from link.sleep(link.booted_at + TELEMETRY_FROM - link.now)
        set_rates(link, dict.fromkeys(self.streams, 1.0))

    def probe(self) -> None:
        def on(name: str) -> bool:
            return self.param(name, 0) > 0

        self.kind = kind = kind_for(self.kind.firmware, self.params.values)
        frame = self.param("FRAME_CLASS") if kind.can_hover else None
        found = {
            "gps": on("GPS1_TYPE"),
            "airspeed": on("ARSPD_TYPE") and on("ARSPD_USE"),
            "rangefinder": on("RNGFND1_TYPE"),
            "optical_flow": on("FLOW_TYPE"),
            "battery": on("BATT_MONITOR"),
            "helicopter": frame in HELICOPTER.frame_classes,
            "redundant_motors": frame in MANY_MOTORS,
            "hand_launch": on("TKOFF_THR_MINACC") or on("TKOFF_THR_MINSPD"),
            "takeoff_mode": kind.winged and "TKOFF_ALT" in self.params.values,
            "vtol": on("Q_ENABLE"),
            "scripting": on("SCR_ENABLE"),
        }
        self.capabilities = frozenset(name for name, present in found.items() if present)
        # SITL's own receiver has this switch up. A pilot starts with the rotor off.
        self.switches = {
            index: 1000
            for index in range(5, 17)
            if self.param(f"RC{index}_OPTION") == MOTOR_INTERLOCK
        }

    @property
    def navigates_by_flow(self) -> bool:
        return (self.param("EK3_SRC1_POSXY"), self.param("EK3_SRC1_VELXY")) == (0, OPTICAL_FLOW)

    def version(self) -> Task[str]:
        yield from ()  # it came with the parameters
        banners = (
            said.text for said in self.link.said if re.match(r"Ardu\w+ V|flightdeck", said.text)
        )
        return next(banners, "")

    def mode_params(self, number: int) -> tuple[float, ...]:
        return mav.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED, number

    def _channels(self) -> dict[int, int]:
        channels = {
            axis: channel_of(stick, self.params.values) for axis, stick in self.kind.sticks.items()
        }
        return self.switches | {
            channel.number: channel.pulse(self.stick(axis)) for axis, channel in channels.items()
        }

    def sticks_message(self) -> Any:
        # SITL's own receiver holds the throttle at zero, which in the air would mean "descend".
        self._has_sticks = self._has_sticks or self.armed or bool(self.sticks or self.switches)
        if not self._has_sticks:
            return None
        channels = self._channels()
        values = [channels.get(number, 0) for number in range(1, 17)]
        return mav.MAVLink_rc_channels_override_message(*self.link.address, *values)

    def sticks_arrived(self) -> Task[bool]:
        yield
        seen = yield from request(self.link, "RC_CHANNELS")
        wanted = self._channels().items()
        return seen is not None and all(seen[f"chan{n}_raw"] == pwm for n, pwm in wanted)

    def go_to(self, north: float, east: float, alt: float, speed: float) -> Task[None]:
        params = (speed, mav.MAV_DO_REPOSITION_FLAGS_CHANGE_MODE, 0.0, math.nan)
        place = (*self.home.coordinates(north, east), alt)
        frame = mav.MAV_FRAME_GLOBAL_RELATIVE_ALT
        yield from require(
            self.link, positioned_command(self.link, "DO_REPOSITION", frame, params, place)
        )
        if speed > 0:
            kind = 0 if self.kind.winged else 1  # airspeed, or speed over the ground
            yield from require(
                self.link, long_command(self.link, "DO_CHANGE_SPEED", kind, speed, -1)
            )

    def hover_to(self, north: float, east: float, alt: float, speed: float) -> Task[None]:
        # Otherwise GUIDED goes over to the wing, and circles the point.
        self._guided_mode_was = self.param("Q_GUIDED_MODE", 1)
        yield from self.params.write({"Q_GUIDED_MODE": 1})
        yield from self.go_to(north, east, alt, speed)

    def stay_hovering(self) -> Task[None]:
        if self.mode == self.modes.guided:
            yield from self.set_mode("hold")
        yield from self.params.write({"Q_GUIDED_MODE": self._guided_mode_was})

    def turn_to(self, heading: float) -> Task[None]:
        if not self.kind.turns_on_the_spot:
            raise self.unsupported(msg("turn on the spot"))
        yield from self.fly_at(0, 0, 0)
        yield
        self.setpoint = None
        yield from require(self.link, long_command(self.link, "CONDITION_YAW", heading % 360))

    def recover(self, refusals: Collection[str]) -> Task[bool]:
        link, words = self.link, join(" ", refusals).lower()
        mended = False
        if "not neutral" in words and not self._has_sticks:
            link.emit(
                Notice(link.now, msg("a stick is off its trim: holding the sticks at their trims"))
            )
            self._has_sticks = mended = True
        if "terrain" in words:
            self.serve_terrain()
        if "accel calibration needed" in words:
            link.emit(
                Notice(link.now, msg("the accelerometers are not calibrated: calibrating level"))
            )
            params = (0, 0, 0, 0, SIMPLE_ACCELEROMETER_CALIBRATION)
            result = yield from answer_to(
                link, long_command(link, "PREFLIGHT_CALIBRATION", *params)
            )
            mended = mended or result == mav.MAV_RESULT_ACCEPTED
        return mended

    def native_row(self, row: MissionItemInt) -> MissionItemInt:
        # It refuses NaN, and says "here" with 0.
        *params, z = (0.0 if math.isnan(value) else value for value in (*row.params, row.z))
        x, y = (0 if coordinate == UNSET else coordinate for coordinate in (row.x, row.y))
        return row._replace(params=tuple(params), x=x, y=y, z=z)
