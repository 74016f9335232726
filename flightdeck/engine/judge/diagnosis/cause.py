"""What a diagnosis can name, what to check on the aircraft for each, and what each can lead to."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from attrs import Factory, frozen

from flightdeck.engine.judge.diagnosis.ending import Ending
from flightdeck.engine.judge.diagnosis.logged import Logged
from flightdeck.engine.judge.diagnosis.readings import Mask, Readings
from flightdeck.engine.logs.recording import Series, Span
from flightdeck.engine.messages import msg


class Trouble(NamedTuple):
    """A kind of cause."""

    title: str
    check: str
    leads_to: str = ""
    """The codes of what is only its consequence, if that begins no sooner."""
    brings_down: bool = False
    """Whether it takes away thrust or control, and is so a likelier cause of a crash than a sensor."""


_OF_SENSORS = "estimator wind collision"
_OF_A_FALL = (
    "low_thrust oscillation vibration imu_noise imu_bias servo_stuck stall false_landing compass_interference "
    + _OF_SENSORS
)
# fmt: off
TROUBLES = {
    "motor_failure": Trouble(
        msg("A motor or propeller lost thrust"), msg("Check that motor, its propeller, its ESC and their wires."),
        _OF_A_FALL, brings_down=True),
    "low_thrust": Trouble(
        msg("Too little thrust"), msg("Weigh the aircraft, and check the battery and the size of the propellers."),
        f"false_landing {_OF_SENSORS}"),
    "battery_drain": Trouble(
        msg("The battery ran low"), msg("Check the pack's cells under load, its charge, and the failsafe's limits."),
        f"{_OF_A_FALL} motor_failure", brings_down=True),
    "brownout": Trouble(
        msg("The autopilot lost power, or stopped logging"),
        msg("Check the power module, its connectors, what else it feeds, and the SD card.")),
    "gps_loss": Trouble(
        msg("The GPS lost its fix"), msg("Check the GPS's cable and its view of the sky, and look for jamming."),
        f"gps_glitch gps_drift gps_degradation gps_stuck {_OF_SENSORS}"),
    "gps_degradation": Trouble(
        msg("The GPS got poor"), msg("Move the GPS away from cameras and transmitters, and check its view of the sky."),
        f"gps_glitch gps_drift {_OF_SENSORS}"),
    "gps_glitch": Trouble(
        msg("The GPS position jumped"), msg("Look for reflections from buildings, and for interference or spoofing."),
        f"gps_drift compass_interference {_OF_SENSORS}"),
    "gps_drift": Trouble(
        msg("The GPS position crept away"),
        msg("Look for reflections from buildings, and for interference or spoofing."),
        _OF_SENSORS),
    "gps_stuck": Trouble(
        msg("The GPS repeated one position"), msg("Check the receiver, its firmware and its cable."),
        f"gps_glitch gps_drift {_OF_SENSORS}"),
    "compass_failure": Trouble(
        msg("The compass stopped"),
        msg("Check the compass's cable and its bus."), f"compass_interference {_OF_SENSORS}"),
    "compass_interference": Trouble(
        msg("The compass was disturbed"),
        msg("Move the compass away from power wires and magnets, and calibrate it again."), _OF_SENSORS),
    "baro_failure": Trouble(
        msg("The barometer stopped"), msg("Check the barometer and its bus."), f"baro_glitch {_OF_SENSORS}"),
    "baro_glitch": Trouble(
        msg("The barometer's height jumped"), msg("Shield the barometer from light and from the propellers' wash."),
        _OF_SENSORS),
    "imu_failure": Trouble(
        msg("An IMU stopped"), msg("Check the autopilot's board and its supply."), _OF_A_FALL),
    "imu_bias": Trouble(
        msg("The IMUs disagreed"), msg("Calibrate the accelerometers and gyros, also for temperature."),
        f"motor_failure {_OF_A_FALL}"),
    "imu_noise": Trouble(
        msg("A gyro got noisy"), msg("Check the autopilot's mounting, and the gyro's filters."), _OF_A_FALL),
    "vibration": Trouble(
        msg("Strong vibration"),
        msg("Balance the propellers, and check the bearings, the arms and the autopilot's mounting."),
        f"imu_bias imu_noise compass_interference {_OF_SENSORS}"),
    "airspeed_failure": Trouble(
        msg("The airspeed sensor failed"), msg("Check the pitot tube and its hoses for water, dirt and kinks."),
        f"motor_failure {_OF_A_FALL}", brings_down=True),
    "estimator": Trouble(
        msg("The estimator lost track"),
        msg("No sensor stood out. Compare the GPS, the compass and the IMUs, and calibrate them."), "wind collision"),
    "not_a_number": Trouble(
        msg("A value was not a number"), msg("Set that parameter again, or report it to the firmware's makers."),
        f"motor_failure {_OF_A_FALL}", brings_down=True),
    "slow_loop": Trouble(
        msg("The processor was overloaded"), msg("Log less, switch features off, or lower the loop's rate.")),
    "rc_loss": Trouble(
        msg("The pilot's radio was lost"),
        msg("Check the receiver, its antennas and supply, and the failsafe's action."),
        "pilot collision"),
    "link_loss": Trouble(
        msg("The link to the ground station was lost"), msg("Check both radios and their antennas, and the range."),
        "rc_loss collision"),
    "oscillation": Trouble(
        msg("The tune oscillated"),
        msg("Lower the gains of that axis, and check its filters and any play in the frame."),
        f"motor_failure {_OF_A_FALL}", brings_down=True),
    "stall": Trouble(
        msg("The wing stalled"),
        msg("Raise the least airspeed, lower the pitch and bank limits, and check the balance."),
        f"pilot motor_failure airspeed_failure {_OF_A_FALL}", brings_down=True),
    "servo_stuck": Trouble(
        msg("A control surface did not respond"), msg("Check that surface's servo, linkage and hinges."),
        f"motor_failure {_OF_A_FALL}", brings_down=True),
    "false_landing": Trouble(
        msg("It counted itself as landed in the air"),
        msg("Check the hover throttle, the least throttle and the land detector's limits."),
        _OF_A_FALL, brings_down=True),
    "wind": Trouble(
        msg("The wind was too strong"), msg("Compare the wind with the aircraft's top speed and its lean limit.")),
    "pilot": Trouble(
        msg("It did what the pilot commanded"), msg("Go through the sticks, switches and modes with the pilot."),
        f"motor_failure {_OF_A_FALL}", brings_down=True),
    "collision": Trouble(
        msg("It was flown into the ground or an obstacle"),
        msg("Compare the route and its heights with the terrain and what stands on it.")),
}
# fmt: on


@frozen(eq=False)
class Cause:
    """A trouble that a log shows. `code` is one of TROUBLES."""

    code: str
    span: Span
    evidence: str
    plot: str
    """The title of a plot of the `lines`."""
    lines: Mapping[str, Series]
    size: Mapping[str, float] = Factory(dict)
    """What the fault of the same name needs to do it again, such as the `motor`."""

    @property
    def at(self) -> float:
        return self.span.start

    @property
    def told(self) -> str:
        return msg("{title}. {evidence}", title=self.trouble.title, evidence=self.evidence)

    @property
    def trouble(self) -> Trouble:
        return TROUBLES[self.code]


class Case(NamedTuple):
    """What each search for a cause is given."""

    flight: Readings
    ending: Ending
    logged: Sequence[Logged]
    """In this flight, up to any crash."""
    in_flight: Mask
    """The rows in which it flew, before any crash."""

    def told(self, sign: str) -> Logged | None:
        """The autopilot's first complaint of that kind."""
        return next((entry for entry in self.logged if entry.sign == sign), None)

    def lines(self, *names: str) -> dict[str, Series]:
        """Those of these channels that were logged."""
        return {name: series for name in names if len(series := self.flight.logged(name))}

    def complaint(self, code: str, sign: str, plot: str, *channels: str) -> list[Cause]:
        """A cause that rests on the autopilot's own word, if it gave that."""
        if not (entry := self.told(sign)):
            return []
        evidence = msg("At {at:.1f} s the autopilot logged: {text}.", at=entry.at, text=entry.text)
        return [Cause(code, Span(entry.at, entry.at), evidence, plot, self.lines(*channels))]
