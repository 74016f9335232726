"""The built-in faults."""

from __future__ import annotations

import math
from collections.abc import Callable

from attrs import evolve

from flightdeck.engine.faults import proofs, sensor_proofs
from flightdeck.engine.faults.injection import (
    CutTopic,
    FailureCommand,
    ImpairLink,
    Mechanism,
    MoveAir,
    OffsetParameters,
    RampParameters,
    SetParameters,
    StopMotor,
    fault,
)
from flightdeck.engine.faults.proofs import Proof, Values
from flightdeck.engine.faults.upsets import (
    BAD_SENSOR,
    LOST_CONTROL,
    LOST_LINK,
    LOST_RADIO,
    PUSHED,
    Upset,
)
from flightdeck.engine.geo import METRES_PER_DEGREE
from flightdeck.engine.link.dialect import mav
from flightdeck.engine.link.uplink import Impairment
from flightdeck.engine.messages import msg
from flightdeck.engine.spec.vocabulary import Argument
from flightdeck.engine.vehicles.vehicle import Vehicle


def _number(
    name: str,
    doc: str,
    unit: str,
    default: float,
    low: float | None = None,
    high: float | None = None,
) -> Argument:
    return Argument(name, "number", doc, unit, default, low=low, high=high)


def _glitch(vehicle: Vehicle, given: Values) -> Values:
    east = given["east"] / vehicle.home.metres_per_degree_east
    return {"SIM_GPS1_GLTCH_X": given["north"] / METRES_PER_DEGREE, "SIM_GPS1_GLTCH_Y": east}


def _drained(vehicle: Vehicle, given: Values) -> Values:
    empty, full = 3.3, 4.2
    cell = empty + (full - empty) * given["to"] / 100
    return {"SIM_BATT_VOLTAGE": vehicle.param("SIM_BATT_VOLTAGE") * cell / full}


def _run_down(vehicle: Vehicle, given: Values) -> Values:
    """PX4 1.15 adds back a sag under load, which SIH's pack does not have, and would read 11% too much."""
    return {"SIM_BAT_MIN_PCT": given["to"], "SIM_BAT_DRAIN": 5, "BAT1_V_LOAD_DROP": 0}


def _wind(vehicle: Vehicle, given: Values) -> Values:
    same_at_every_height = 1
    return {
        "SIM_WIND_SPD": given["speed"],
        "SIM_WIND_DIR": given["from"] % 360,
        "SIM_WIND_TURB": given["turbulence"],
        "SIM_WIND_T": same_at_every_height,
    }


def _sih_wind(vehicle: Vehicle, given: Values) -> Values:
    """SIH's two parts point to where the wind comes from."""
    if given["turbulence"]:
        raise vehicle.unsupported(msg("simulate turbulence"))
    velocity = proofs.wind_velocity(given)
    return {"SIH_WIND_N": round(-velocity.real, 4), "SIH_WIND_E": round(-velocity.imag, 4)}


def _heeding_stopped_motors(vehicle: Vehicle) -> Values:
    """PX4 stops a motor only if it handles motor failures at all. A mode that it does not know does nothing else."""
    return {"CA_FAILURE_MODE": vehicle.param("CA_FAILURE_MODE", 0) or 99}


def _px4_sensor(name: str, proof: Proof, unit: int) -> Mechanism:
    """`name` is `sensor_off` or `stuck`. PX4 has both since its failure injection manager came."""
    kind = mav.FAILURE_TYPE_STUCK if name == "stuck" else mav.FAILURE_TYPE_OFF
    doc = "MAV_CMD_INJECT_FAILURE " + (
        msg("repeats its last reading.") if name == "stuck" else msg("stops its readings.")
    )
    effects = [FailureCommand(unit, kind=kind)]
    return Mechanism(name, doc, proof, effects, autopilot=_PX4, needs=["SYS_FAIL_RC_SRC"])


def _satellites(vehicle: Vehicle, given: Values) -> Values:
    count = round(given["satellites"])
    return {"SIM_GPS_USED": count, "SIM_GPS1_NUMSATS": count, "SIM_GPS1_ACC": given["accuracy"]}


def _interference(vehicle: Vehicle, given: Values) -> Values:
    # ArduPilot subtracts its offsets, in milligauss. PX4 adds its own, in gauss.
    moves = {f"SIM_MAG{n}_OFS_Z": -given["by"] for n in (1, 2, 3)}
    return moves | {"SIM_MAG_OFFSET_Z": given["by"] / 1000}


def _baro_glitch(vehicle: Vehicle, given: Values) -> Values:
    pascals_per_metre = 12.01 * (1 - vehicle.home.alt / 44330) ** 4.256
    offsets = {f"SIM_BAR{n}_GLITCH": given["by"] for n in "O23"}
    return offsets | {"SIM_BARO_OFF_P": -given["by"] * pascals_per_metre}


def _imu_bias(vehicle: Vehicle, given: Values) -> Values:
    imu = round(given["imu"])
    return {
        f"SIM_ACC{imu}_BIAS_X": given["accel"],
        f"SIM_GYR{imu}_BIAS_X": math.radians(given["gyro"]),
    }


def _imu_off(vehicle: Vehicle, given: Values) -> Values:
    bit = 1 << round(given["imu"]) - 1
    masks = ("SIM_ACC_FAIL_MSK", "SIM_GYR_FAIL_MSK")
    return {name: int(vehicle.param(name, 0)) | bit for name in masks}


def _shaking(vehicle: Vehicle, given: Values) -> Values:
    amplitudes = {f"SIM_ACC{n}_RND": given["by"] for n in (1, 2, 3)}
    return amplitudes | {f"SIM_VIB_FREQ_{axis}": given["frequency"] for axis in "XYZ"}


def _stuck_servo(vehicle: Vehicle, given: Values) -> Values:
    ends = ("MIN", "TRIM", "MAX")
    return {f"SERVO{round(given['servo'])}_{end}": round(given["pwm"]) for end in ends}


def _has(capability: str) -> Callable[[Vehicle], bool]:
    return lambda vehicle: capability in vehicle.capabilities


_IMU = _number("imu", msg("Which one, from 1."), "", 1, 1, 3)
_PITCH_UP = 24
"""ArduPilot's number for that rotation."""
_AP, _PX4 = "ardupilot", "px4"
_NO_STICKS = ImpairLink(lambda given: Impairment(only=("RC_CHANNELS_OVERRIDE", "MANUAL_CONTROL")))

# fmt: off
fault("gps_loss", msg("The GPS loses its fix."),
    Mechanism("receiver_off", msg("The simulated receiver finds no satellites."), proofs.NO_FIX,
              [SetParameters({"SIM_GPS1_ENABLE": 0})], autopilot=_AP, needs=["SIM_GPS1_ENABLE"]),
    Mechanism("no_satellites", msg("SIM_GPS_USED is set to 0."), proofs.NO_FIX,
              [SetParameters({"SIM_GPS_USED": 0})], autopilot=_PX4, needs=["SIM_GPS_USED"]),
    Mechanism("failure_command", msg("MAV_CMD_INJECT_FAILURE, which SIH may ignore."), proofs.NO_FIX,
              [FailureCommand(mav.FAILURE_UNIT_SENSOR_GPS)], autopilot=_PX4, needs=["SYS_FAILURE_EN"],
              prepare={"SYS_FAILURE_EN": 1}),
    causes=BAD_SENSOR,
)
fault("gps_degradation", msg("The GPS sees fewer satellites, and reports a worse accuracy."),
    Mechanism("few_satellites", msg("The simulated receiver's count is lowered."), proofs.FEW_SATELLITES,
              [SetParameters(_satellites)], needs=["SIM_GPS1_NUMSATS", "SIM_GPS_USED"]),
    arguments=[_number("satellites", msg("How many remain."), "", 6, 0, 50),
               _number("accuracy", msg("The accuracy that it reports (ArduPilot)."), "m", 3, 0)],
    causes=BAD_SENSOR,
)
fault("gps_stuck", msg("The GPS goes on reporting its last position and velocity, with a good fix."),
    _px4_sensor("stuck", sensor_proofs.GPS_STILL, mav.FAILURE_UNIT_SENSOR_GPS),
    causes=BAD_SENSOR,
)
fault("gps_glitch", msg("The GPS position jumps."),
    Mechanism("offset", msg("An offset is added to the receiver's position."), proofs.GPS_OFFSET,
              [SetParameters(_glitch)], autopilot=_AP, needs=["SIM_GPS1_GLTCH_X"]),
    arguments=[_number("north", msg("The jump to the north."), "m", 30),
               _number("east", msg("The jump to the east."), "m", 0)],
    causes=BAD_SENSOR,
)
fault("gps_drift", msg("The GPS position creeps away. When the fault ends, it jumps back."),
    Mechanism("offset", msg("A growing offset is added to the receiver's position."), proofs.GPS_DRIFT,
              [RampParameters(_glitch)], autopilot=_AP, needs=["SIM_GPS1_GLTCH_X"]),
    arguments=[_number("north", msg("Its speed to the north."), "m/s", 0.5),
               _number("east", msg("Its speed to the east."), "m/s", 0)],
    causes=BAD_SENSOR,
)
fault("link_loss", msg("Nothing from the ground station or a program reaches the vehicle, sticks included."),
    Mechanism("withhold", msg("Every packet is withheld. Recording goes on."), proofs.HEARTBEATS_WITHHELD,
              [ImpairLink(lambda given: Impairment())]),
    causes=LOST_LINK,
)
fault("link_degradation", msg("Packets to the vehicle are lost or late."),
    Mechanism("withhold", msg("An even share is withheld, and the rest delayed."), proofs.HEARTBEATS_WITHHELD,
              [ImpairLink(lambda given: Impairment(given["loss"], given["delay"]))]),
    arguments=[_number("loss", msg("The share that is lost."), "", 0.5, 0, 1),
               _number("delay", msg("The delay of the rest."), "s", 0.3, 0)],
    causes=LOST_LINK,
)
fault("program_link_loss", msg("The link between the programs and the vehicle fails, both ways."),
    Mechanism("withhold", msg("An even share is withheld, and the rest delayed."), proofs.PROGRAM_WITHHELD,
              [ImpairLink(lambda given: Impairment(given["loss"], given["delay"]), lambda link: link.program_link)]),
    arguments=[_number("loss", msg("The share that is lost."), "", 1, 0, 1),
               _number("delay", msg("The delay of the rest."), "s", 0, 0)],
    causes=LOST_LINK,
)
fault("program_topic_loss", msg("One ROS 2 topic between the nodes and the autopilot fails."),
    Mechanism("withhold", msg("An even share is withheld, and the rest delayed."), proofs.TOPIC_WITHHELD,
              [CutTopic()], autopilot=_PX4),
    arguments=[Argument("topic", "text", msg("Such as /fmu/in/trajectory_setpoint."), required=True),
               _number("loss", msg("The share that is lost."), "", 1, 0, 1),
               _number("delay", msg("The delay of the rest."), "s", 0, 0)],
    causes=LOST_LINK,
)
fault("program_stall", msg("The programs get no processor time, as on a computer that is overloaded or hangs."),
    Mechanism("hold", msg("They are kept from running. Their timers and messages wait."), proofs.PROGRAM_STALLED,
              [ImpairLink(lambda given: Impairment(delay=given["pause"], every=given["every"]),
                          lambda link: link.program_stalls)]),
    arguments=[_number("every", msg("They stall once in so many seconds. 0 is for all the time."), "s", 0, 0, 5),
               _number("pause", msg("For how long each time, with `every`."), "s", 0.1, 0.01)],
    causes=LOST_LINK,
)
fault("rc_loss", msg("The pilot's transmitter is lost."),
    Mechanism("low_throttle", msg("The receiver falls back to 950 µs of throttle."), proofs.LOW_THROTTLE_PULSE,
              [_NO_STICKS, SetParameters({"SIM_RC_FAIL": 2, "RC_OVERRIDE_TIME": 0})],
              autopilot=_AP, needs=["SIM_RC_FAIL"],
              # SITL centres the mode switch as well, which would pass for a failsafe.
              prepare={"FLTMODE_CH": 0, "MODE_CH": 0}),
    Mechanism("no_pulses", msg("The receiver falls silent. Its health shows that only if the RC failsafe is on."),
              proofs.RECEIVER_UNHEALTHY, [_NO_STICKS, SetParameters({"SIM_RC_FAIL": 1, "RC_OVERRIDE_TIME": 0})],
              autopilot=_AP, needs=["SIM_RC_FAIL"]),
    Mechanism("withhold", msg("The stick packets are withheld."), proofs.STICKS_WITHHELD, [_NO_STICKS], autopilot=_PX4),
    causes=LOST_RADIO,
)
fault("battery_drain", msg("The battery runs low."),
    Mechanism("voltage", msg("The simulated voltage drops, 4.2 V a cell being full and 3.3 V empty."),
              proofs.LOW_VOLTAGE,
              [SetParameters(_drained)], autopilot=_AP, needs=["SIM_BATT_VOLTAGE"],
              fits=_has("battery")),
    Mechanism("charge", msg("The simulated charge runs down within seconds."), proofs.LOW_CHARGE,
              [SetParameters(_run_down)],
              autopilot=_PX4, needs=["SIM_BAT_MIN_PCT"]),
    Mechanism("failure_command", msg("MAV_CMD_INJECT_FAILURE empties it at once."), proofs.LOW_CHARGE,
              [FailureCommand(mav.FAILURE_UNIT_SYSTEM_BATTERY)], autopilot=_PX4, needs=["SYS_FAILURE_EN"]),
    arguments=[_number("to", msg("The charge that is left."), "%", 10, 0, 40)],
    causes=(Upset.BATTERY, Upset.SINKING),
)
fault("wind", msg("A steady wind, with turbulence if asked."),
    Mechanism("world", msg("Gazebo's air moves, without turbulence."), proofs.WORLD_WIND, [MoveAir()],
              fits=lambda vehicle: vehicle.air is not None),
    Mechanism("air", msg("The simulator's air moves. The drag on the aircraft shows that it does."), proofs.WIND,
              [SetParameters(_wind)], autopilot=_AP, needs=["SIM_WIND_SPD"],
              fits=lambda vehicle: vehicle.kind.can_hover and not vehicle.kind.winged),
    Mechanism("air", msg("The same on a plane, proven by airspeed against ground speed."), proofs.WIND_ON_WINGS,
              [SetParameters(_wind)], autopilot=_AP, needs=["SIM_WIND_SPD"],
              fits=lambda vehicle: vehicle.kind.winged and "airspeed" in vehicle.capabilities),
    Mechanism("air", msg("SIH's air moves, without turbulence."), proofs.WIND, [SetParameters(_sih_wind)],
              autopilot=_PX4, needs=["SIH_WIND_N"], fits=lambda vehicle: not vehicle.kind.winged),
    Mechanism("air", msg("The same on a plane."), proofs.WIND_ON_WINGS, [SetParameters(_sih_wind)],
              autopilot=_PX4, needs=["SIH_WIND_N"], fits=_has("airspeed")),
    arguments=[_number("speed", msg("Its speed."), "m/s", 8, 0, 100),
               _number("from", msg("Where it comes from."), "deg", 270),
               _number("turbulence", msg("The strength of its gusts."), "m/s", 0, 0)],
    causes=PUSHED,
)
fault("motor_failure", msg("One motor loses power."),
    Mechanism("output", msg("The motor's output is scaled down inside the simulator."), proofs.MOTOR_SLOWED,
              [StopMotor()], autopilot=_AP, needs=["SIM_ENGINE_FAIL"],
              # SITL reports a multicopter's rpm only when motor vibration is on, so that is scaled to nothing.
              prepare={"SIM_ESC_TELEM": 1, "SIM_VIB_MOT_MAX": 200, "SIM_VIB_MOT_MULT": 0},
              fits=lambda vehicle: vehicle.kind.flies),
    Mechanism("failure_command", msg("MAV_CMD_INJECT_FAILURE stops it altogether."), proofs.MOTOR_STOPPED,
              [FailureCommand(mav.FAILURE_UNIT_SYSTEM_MOTOR, proofs.px4_motor)], autopilot=_PX4,
              needs=["SYS_FAILURE_EN"], prepare=_heeding_stopped_motors, why_endless=proofs.idle_pusher),
    arguments=[_number("motor", msg("Its output channel; a plane's throttle is 3."), "", 1, 1, 8),
               _number("thrust", msg("The share of its output that is left."), "", 0, 0, 0.8)],
    causes=LOST_CONTROL,
)
fault("compass_failure", msg("Every compass stops."),
    Mechanism("sensor_off", msg("The simulated compasses stop updating."), proofs.COMPASS_UNHEALTHY,
              [SetParameters({f"SIM_MAG{n}_FAIL": 1 for n in (1, 2, 3)})], autopilot=_AP, needs=["SIM_MAG1_FAIL"]),
    _px4_sensor("sensor_off", sensor_proofs.COMPASS_STILL, mav.FAILURE_UNIT_SENSOR_MAG),
    _px4_sensor("stuck", sensor_proofs.COMPASS_STILL, mav.FAILURE_UNIT_SENSOR_MAG),
    causes=BAD_SENSOR,
)
fault("baro_failure", msg("Every barometer stops."),
    Mechanism("sensor_off", msg("The simulated barometers stop updating."), proofs.BARO_UNHEALTHY,
              [SetParameters({f"SIM_BAR{n}_DISABLE": 1 for n in "O23"})], autopilot=_AP, needs=["SIM_BARO_DISABLE"]),
    _px4_sensor("sensor_off", sensor_proofs.BARO_STILL, mav.FAILURE_UNIT_SENSOR_BARO),
    _px4_sensor("stuck", sensor_proofs.BARO_STILL, mav.FAILURE_UNIT_SENSOR_BARO),
    causes=BAD_SENSOR,
)
fault("compass_interference", msg("A magnetic field along the vehicle's vertical axis adds to every compass."),
    Mechanism("offset", msg("The simulated compasses' offsets are moved."), proofs.FIELD_OFFSET,
              [OffsetParameters(_interference)], needs=["SIM_MAG1_OFS_Z", "SIM_MAG_OFFSET_Z"]),
    arguments=[_number("by", msg("Its strength."), "mG", 300, 50, 2000)],
    causes=BAD_SENSOR,
)
fault("baro_glitch", msg("Every barometer's height jumps."),
    Mechanism("offset", msg("An offset is added to the simulated barometers."), proofs.BARO_OFFSET,
              [SetParameters(_baro_glitch)], needs=["SIM_BARO_GLITCH", "SIM_BARO_OFF_P"]),
    arguments=[_number("by", msg("The jump upwards."), "m", 10, -500, 500)],
    causes=BAD_SENSOR,
)
fault("rangefinder_failure", msg("The rangefinder stops measuring the height."),
    Mechanism("no_echo", msg("The simulated beam points up, and finds no ground."), sensor_proofs.RANGE_UNHEALTHY,
              [SetParameters({"SIM_SONAR_ROT": _PITCH_UP})], autopilot=_AP, needs=["SIM_SONAR_ROT"],
              fits=_has("rangefinder")),
    Mechanism("stuck", msg("SIH's distance is overridden."), proofs.RANGE_STUCK,
              [SetParameters(lambda vehicle, given: {"SIH_DISTSNSR_OVR": given["reads"]})],
              autopilot=_PX4, needs=["SIH_DISTSNSR_OVR"]),
    _px4_sensor("sensor_off", sensor_proofs.RANGE_SILENT, mav.FAILURE_UNIT_SENSOR_DISTANCE_SENSOR),
    arguments=[_number("reads", msg("The distance that PX4's then reads."), "m", 2, 0, 100)],
    causes=(*BAD_SENSOR, Upset.TERRAIN),
)
fault("rangefinder_glitch", msg("The rangefinder's distance jumps."),
    Mechanism("offset", msg("An offset is added to the simulated distance."), sensor_proofs.RANGE_OFFSET,
              [SetParameters(lambda vehicle, given: {"SIM_SONAR_OFFSET": given["by"]})],
              autopilot=_AP, needs=["SIM_SONAR_OFFSET"], fits=_has("rangefinder")),
    arguments=[_number("by", msg("The jump."), "m", 3, -100, 100)],
    causes=(*BAD_SENSOR, Upset.TERRAIN),
)
fault("optical_flow_failure", msg("The optical flow sensor stops."),
    Mechanism("sensor_off", msg("The simulated sensor stops updating."), sensor_proofs.FLOW_UNHEALTHY,
              [SetParameters({"SIM_FLOW_ENABLE": 0})], autopilot=_AP, needs=["SIM_FLOW_ENABLE"],
              fits=_has("optical_flow")),
    causes=BAD_SENSOR,
)
fault("imu_bias", msg("One IMU reads too much along its forward axis."),
    Mechanism("offset", msg("Offsets are added to the simulated IMU."), sensor_proofs.IMU_OFFSET,
              [SetParameters(_imu_bias)], autopilot=_AP, needs=["SIM_ACC1_BIAS_X"]),
    arguments=[_number("accel", msg("The accelerometer's bias."), "m/s²", 1, -50, 50),
               _number("gyro", msg("The gyro's bias."), "deg/s", 0, -200, 200), _IMU],
    causes=LOST_CONTROL,
)
fault("imu_noise", msg("One gyro gets noisy while the motors run."),
    Mechanism("noise", msg("White noise is added, which grows with the throttle."), sensor_proofs.GYRO_SCATTER,
              [SetParameters(lambda vehicle, given: {f"SIM_GYR{round(given['imu'])}_RND": given["by"]})],
              autopilot=_AP, needs=["SIM_GYR1_RND"]),
    arguments=[_number("by", msg("Its amplitude at full throttle, before filtering."), "deg/s", 100, 60, 2000), _IMU],
    causes=LOST_CONTROL,
)
fault("imu_failure", msg("One IMU stops."),
    Mechanism("sensor_off", msg("Its accelerometer and gyro give no more samples."), sensor_proofs.IMU_UNHEALTHY,
              [SetParameters(_imu_off)], autopilot=_AP, needs=["SIM_GYR_FAIL_MSK"]),
    arguments=[_IMU],
    causes=LOST_CONTROL,
)
fault("vibration", msg("The frame shakes while the motors run."),
    Mechanism("shake", msg("A sine is added to every simulated accelerometer."), sensor_proofs.SHAKING,
              [SetParameters(_shaking)], autopilot=_AP, needs=["SIM_VIB_FREQ_X"]),
    arguments=[_number("by", msg("Its amplitude."), "m/s²", 30, 1, 300),
               _number("frequency", msg("Of the sine."), "Hz", 80, 10, 400)],
    causes=LOST_CONTROL,
)
fault("servo_stuck", msg("One servo stays where it is put, whatever the controllers ask."),
    Mechanism("output", msg("Its output's range is narrowed to one pulse width."), sensor_proofs.SERVO_STILL,
              [SetParameters(_stuck_servo)], autopilot=_AP, needs=["SERVO1_TRIM"]),
    arguments=[_number("servo", msg("Its output channel; a plane's rudder is 4."), "", 4, 1, 16),
               _number("pwm", msg("Where it sticks."), "µs", 1600, 1000, 2000)],
    causes=LOST_CONTROL,
)
fault("airspeed_failure", msg("The pitot tube reads a fixed speed, or on PX4 nothing."),
    Mechanism("stuck", msg("The simulated sensor's pressure is fixed."), proofs.PITOT_STUCK,
              [SetParameters(lambda vehicle, given: {"SIM_ARSPD_FAIL": given["reads"]})],
              autopilot=_AP, needs=["SIM_ARSPD_FAIL"], fits=_has("airspeed")),
    evolve(_px4_sensor("sensor_off", sensor_proofs.PITOT_UNHEALTHY, mav.FAILURE_UNIT_SENSOR_AIRSPEED),
           fits=_has("airspeed"), why_endless=lambda *_: msg("it never trusts the sensor again in that flight")),
    arguments=[_number("reads", msg("The speed that ArduPilot's then reads."), "m/s", 5, 0.1)],
    causes=LOST_CONTROL,
)
# fmt: on
