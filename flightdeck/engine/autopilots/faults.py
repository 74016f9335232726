"""Faults by intent, and the mechanisms that inject each on the firmware as probed."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from attrs import field, frozen

from flightdeck.engine.autopilots import proofs
from flightdeck.engine.autopilots.proofs import Proof, Values
from flightdeck.engine.autopilots.vehicle import Vehicle
from flightdeck.engine.errors import Cause, Stop
from flightdeck.engine.geo import METRES_PER_DEGREE
from flightdeck.engine.link.dialect import mav
from flightdeck.engine.link.uplink import Impairment
from flightdeck.engine.spec.vocabulary import Argument

CONTROL = "none"
"""The mechanism that does nothing: a control flight, in which the proof must fail."""


@frozen
class Mechanism:
    name: str
    autopilot: str
    doc: str
    proof: Proof
    needs: str = ""
    """A parameter that the firmware must have."""
    params: Callable[[Vehicle, Values], Values] = lambda vehicle, given: {}
    """Set while the fault lasts, as far as the firmware has them."""
    prepare: Values = field(factory=dict)
    """Set before the proof's first look."""
    impair: Callable[[Values], Impairment] | None = None
    failure_unit: int | None = None
    """For MAV_CMD_INJECT_FAILURE."""
    fits: Callable[[Vehicle], bool] = lambda vehicle: True
    blows: bool = False
    """Whether it moves a Gazebo world's air."""


@frozen
class Fault:
    name: str
    doc: str
    mechanisms: tuple[Mechanism, ...]
    own_arguments: tuple[Argument, ...] = ()

    @property
    def arguments(self) -> tuple[Argument, ...]:
        names = tuple(dict.fromkeys([*(each.name for each in self.mechanisms), CONTROL]))
        return (
            *self.own_arguments,
            Argument("mechanism", "choice", "How to inject it.", choices=names),
        )

    def available(self, vehicle: Vehicle) -> list[Mechanism]:
        return [
            each
            for each in self.mechanisms
            if each.autopilot in ("", vehicle.autopilot)
            and (not each.needs or any(map(vehicle.params.spelling, each.needs.split())))
            and each.fits(vehicle)
        ]

    def mechanism(self, vehicle: Vehicle, name: str | None) -> Mechanism:
        for each in self.available(vehicle):
            if name == CONTROL:
                return Mechanism(
                    CONTROL, "", "Nothing is injected.", each.proof, prepare=each.prepare
                )
            if name in (None, each.name):
                return each
        how = f" by the mechanism {name}" if name else ""
        reason = f"this firmware and model have no way to inject {self.name}{how}"
        raise Stop(Cause.UNMET, "no_mechanism", reason)


def _number(
    name: str,
    doc: str,
    unit: str,
    default: float,
    low: float | None = None,
    high: float | None = None,
) -> Argument:
    return Argument(name, "number", doc, unit, default, low=low, high=high)


def _setting(values: Values) -> Callable[[Vehicle, Values], Values]:
    return lambda vehicle, given: values


def _glitch(vehicle: Vehicle, given: Values) -> Values:
    east = given["east"] / vehicle.home.metres_per_degree_east
    return {"SIM_GPS1_GLTCH_X": given["north"] / METRES_PER_DEGREE, "SIM_GPS1_GLTCH_Y": east}


def _drained(vehicle: Vehicle, given: Values) -> Values:
    empty, full = 3.3, 4.2
    cell = empty + (full - empty) * given["to"] / 100
    return {"SIM_BATT_VOLTAGE": vehicle.param("SIM_BATT_VOLTAGE") * cell / full}


def _wind(vehicle: Vehicle, given: Values) -> Values:
    same_at_every_height = 1
    return {
        "SIM_WIND_SPD": given["speed"],
        "SIM_WIND_DIR": given["from"] % 360,
        "SIM_WIND_TURB": given["turbulence"],
        "SIM_WIND_T": same_at_every_height,
    }


def _motor(vehicle: Vehicle, given: Values) -> Values:
    # SIM_ENGINE_FAIL went from an index to a bitmask, and SIM_ENGINE_MUL's default from 1 to 0.
    index = int(given["motor"]) - 1
    is_mask = vehicle.param("SIM_ENGINE_MUL") == 0
    return {"SIM_ENGINE_FAIL": 1 << index if is_mask else index, "SIM_ENGINE_MUL": given["thrust"]}


def _no_sticks(given: Values) -> Impairment:
    return Impairment(only=("RC_CHANNELS_OVERRIDE", "MANUAL_CONTROL"))


def _px4_command(unit: str, proof: Proof) -> Mechanism:
    doc = "MAV_CMD_INJECT_FAILURE, which SIH may ignore."
    number = getattr(mav, f"FAILURE_UNIT_SENSOR_{unit}")
    return Mechanism(
        "failure_command",
        "px4",
        doc,
        proof,
        "SYS_FAILURE_EN",
        prepare={"SYS_FAILURE_EN": 1},
        failure_unit=number,
    )


_AP = "ardupilot"
# fmt: off
_CATALOGUE = [
    Fault("gps_loss", "The GPS loses its fix.", (
        Mechanism("receiver_off", _AP, "The simulated receiver finds no satellites.", proofs.NO_FIX,
                  "SIM_GPS1_ENABLE", _setting({"SIM_GPS1_ENABLE": 0})),
        Mechanism("no_satellites", "px4", "SIM_GPS_USED is set to 0.", proofs.NO_FIX,
                  "SIM_GPS_USED", _setting({"SIM_GPS_USED": 0})),
        _px4_command("GPS", proofs.NO_FIX),
    )),
    Fault("gps_degradation", "The GPS sees fewer satellites, and reports a worse accuracy.", (
        Mechanism("few_satellites", "", "The simulated receiver's count is lowered.", proofs.FEW_SATELLITES,
                  "SIM_GPS1_NUMSATS SIM_GPS_USED",
                  lambda vehicle, given: {"SIM_GPS_USED": round(given["satellites"]),
                                          "SIM_GPS1_NUMSATS": round(given["satellites"]),
                                          "SIM_GPS1_ACC": given["accuracy"]}),
    ), (
        _number("satellites", "How many remain.", "", 6, 0, 50),
        _number("accuracy", "The accuracy that it reports (ArduPilot).", "m", 3, 0),
    )),
    Fault("gps_glitch", "The GPS position jumps.", (
        Mechanism("offset", _AP, "An offset is added to the receiver's position.", proofs.GPS_OFFSET,
                  "SIM_GPS1_GLTCH_X", _glitch),
    ), (_number("north", "The jump to the north.", "m", 30), _number("east", "The jump to the east.", "m", 0))),
    Fault("link_loss", "Nothing from the ground station reaches the vehicle, sticks included.", (
        Mechanism("withhold", "", "Every packet is withheld. Recording goes on.", proofs.HEARTBEATS_WITHHELD,
                  impair=lambda given: Impairment()),
    )),
    Fault("link_degradation", "Packets to the vehicle are lost or late.", (
        Mechanism("withhold", "", "An even share is withheld, and the rest delayed.", proofs.HEARTBEATS_WITHHELD,
                  impair=lambda given: Impairment(given["loss"], given["delay"])),
    ), (_number("loss", "The share that is lost.", "", 0.5, 0, 1),
        _number("delay", "The delay of the rest.", "s", 0.3, 0))),
    Fault("rc_loss", "The pilot's transmitter is lost.", (
        Mechanism("low_throttle", _AP, "The receiver falls back to 950 µs of throttle.", proofs.LOW_THROTTLE_PULSE,
                  "SIM_RC_FAIL", _setting({"SIM_RC_FAIL": 2, "RC_OVERRIDE_TIME": 0}),
                  # SITL centres the mode switch as well, which would pass for a failsafe.
                  {"FLTMODE_CH": 0}, _no_sticks),
        Mechanism("no_pulses", _AP, "The receiver falls silent. Its health shows that only if the RC failsafe is on.",
                  proofs.RECEIVER_UNHEALTHY, "SIM_RC_FAIL", _setting({"SIM_RC_FAIL": 1, "RC_OVERRIDE_TIME": 0}),
                  impair=_no_sticks),
        Mechanism("withhold", "px4", "The stick packets are withheld.", proofs.STICKS_WITHHELD, impair=_no_sticks),
    )),
    Fault("battery_drain", "The battery runs low.", (
        Mechanism("voltage", _AP, "The simulated voltage drops, 4.2 V a cell being full and 3.3 V empty.",
                  proofs.LOW_VOLTAGE, "SIM_BATT_VOLTAGE", _drained, fits=lambda v: "battery" in v.capabilities),
        Mechanism("charge", "px4", "The simulated charge runs down within seconds.", proofs.LOW_CHARGE,
                  "SIM_BAT_MIN_PCT", lambda vehicle, given: {"SIM_BAT_MIN_PCT": given["to"], "SIM_BAT_DRAIN": 5}),
    ), (_number("to", "The charge that is left.", "%", 10, 0, 40),)),
    Fault("wind", "A steady wind, with turbulence if asked.", (
        Mechanism("world", "", "Gazebo's air moves, without turbulence.", proofs.WORLD_WIND,
                  fits=lambda vehicle: vehicle.air is not None, blows=True),
        Mechanism("air", _AP, "The simulator's air moves. The proof is the drag that it causes.", proofs.WIND,
                  "SIM_WIND_SPD", _wind, fits=lambda vehicle: vehicle.kind == "copter"),
        Mechanism("air", _AP, "The same on a plane, proven by airspeed against ground speed.", proofs.WIND_ON_WINGS,
                  "SIM_WIND_SPD", _wind, fits=lambda v: v.kind != "copter" and "airspeed" in v.capabilities),
    ), (
        _number("speed", "Its speed.", "m/s", 8, 0, 100),
        _number("from", "Where it comes from.", "deg", 270),
        _number("turbulence", "The strength of its gusts.", "m/s", 0, 0),
    )),
    Fault("motor_failure", "One motor loses power.", (
        # SITL reports a multicopter's rpm only when motor vibration is on, so that is scaled to nothing.
        Mechanism("output", _AP, "The motor's output is scaled down inside the simulator.", proofs.MOTOR_SLOWED,
                  "SIM_ENGINE_FAIL", _motor, {"SIM_ESC_TELEM": 1, "SIM_VIB_MOT_MAX": 200, "SIM_VIB_MOT_MULT": 0}),
    ), (
        _number("motor", "Its output channel; a plane's throttle is 3.", "", 1, 1, 8),
        _number("thrust", "The share of its output that is left.", "", 0, 0, 0.8),
    )),
    Fault("compass_failure", "Every compass stops.", (
        Mechanism("sensor_off", _AP, "The simulated compasses stop updating.", proofs.COMPASS_UNHEALTHY,
                  "SIM_MAG1_FAIL", _setting({f"SIM_MAG{n}_FAIL": 1 for n in (1, 2, 3)})),
    )),
    Fault("baro_failure", "Every barometer stops.", (
        Mechanism("sensor_off", _AP, "The simulated barometers stop updating.", proofs.BARO_UNHEALTHY,
                  "SIM_BARO_DISABLE", _setting({f"SIM_BAR{n}_DISABLE": 1 for n in "O23"})),
    )),
    Fault("airspeed_failure", "The pitot tube reads a fixed speed.", (
        Mechanism("stuck", _AP, "The simulated sensor's pressure is fixed.", proofs.PITOT_STUCK, "SIM_ARSPD_FAIL",
                  lambda vehicle, given: {"SIM_ARSPD_FAIL": given["reads"]},
                  fits=lambda v: "airspeed" in v.capabilities),
    ), (_number("reads", "The speed that it reads.", "m/s", 5, 0.1),)),
]
# fmt: on

FAULTS: Mapping[str, Fault] = {each.name: each for each in _CATALOGUE}
