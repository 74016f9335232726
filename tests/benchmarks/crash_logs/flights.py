"""Draws a flight from a seed: the aircraft, the weather, the logging, what it flies, and what goes wrong."""

import random
from typing import NamedTuple

from hidden_airframes import draw as draw_airframe

from flightdeck.engine.judge.checks import CHECKS

RIGS = {
    "copter": ("copter", "ardupilot", 9),
    "plane": ("plane", "ardupilot", 4),
    "quadplane": ("plane", "ardupilot", 1),
    "px4": ("px4", "px4", 5),
    "px4_plane": ("px4", "px4", 1),
}
"""Each one's registered firmware, its autopilot, and how often it is drawn."""
_EVERYWHERE = "gps_loss battery_drain rc_loss link_loss baro_glitch compass_interference power_loss"
TROUBLES = {
    "copter": f"{_EVERYWHERE} gps_glitch gps_degradation compass_failure baro_failure imu_bias imu_failure "
    "imu_noise vibration oscillation low_thrust pilot pilot motor_failure motor_failure motor_failure",
    "plane": f"{_EVERYWHERE} gps_glitch airspeed_failure servo_stuck servo_stuck stall stall motor_failure "
    "oscillation pilot",
    "quadplane": "gps_loss battery_drain motor_failure motor_failure vibration rc_loss",
    "px4": f"{_EVERYWHERE} gps_degradation oscillation pilot pilot motor_failure motor_failure",
    "px4_plane": "gps_loss battery_drain link_loss rc_loss power_loss",
}
MOTORS = {"quad": 4, "X": 4, "hexa": 6, "hexax": 6, "octa": 8}


class Flight(NamedTuple):
    rig: str
    trouble: str
    """The code that a diagnosis should give first. Empty for a healthy flight."""
    scenario: dict
    airframe: dict | None
    motor: int | None


def draw(seed, healthy):
    return _Drawing(random.Random(f"{seed} {healthy}"), healthy).flight()


class _Drawing:
    def __init__(self, rng, healthy):
        self.rng = rng
        self.rig = rng.choices(list(RIGS), [weight for _, _, weight in RIGS.values()])[0]
        self.trouble = "" if healthy else rng.choice(TROUBLES[self.rig].split())
        self.is_px4, self.is_plane = self.rig.startswith("px4"), self.rig.endswith("plane")
        self.is_plane &= self.rig != "quadplane"
        self.airframe = draw_airframe(rng) if self.rig in ("copter", "px4") else None
        if self.rig == "px4":
            self.airframe["frame"] = rng.choice(["X", "X", "hexax"])
        self.height = rng.randint(50, 90) if self.is_plane else rng.randint(12, 40)
        self.params, self.motor = self.weather_and_logging(), None

    def flight(self):
        rng = self.rng
        by_hand = self.trouble in ("rc_loss", "pilot", "stall") or rng.random() < 0.4
        by_hand &= (
            self.trouble != "link_loss" and self.rig != "px4_plane"
        ) or self.trouble == "rc_loss"
        steps = self.by_hand() if by_hand else self.on_a_mission()
        models = {
            "plane": rng.choice(["plane", "plane", "plane-elevon", "plane-vtail"]),
            "quadplane": "quadplane",
            "px4_plane": "airplane",
        }
        if self.trouble == "servo_stuck":
            models["plane"] = "plane"
        scenario = {
            **({"aircraft": "aircraft.yaml"} if self.airframe else {"model": models[self.rig]}),
            "allow": [check for check in CHECKS if check != "collision"],
            "params": self.params,
            "steps": steps,
        }
        return Flight(self.rig, self.trouble, scenario, self.airframe, self.motor)

    def between(self, low, high, digits=1):
        return round(self.rng.uniform(low, high), digits)

    def weather_and_logging(self):
        rng = self.rng
        if self.is_px4:
            failsafes = {
                "NAV_DLL_ACT": 2,
                "COM_DL_LOSS_T": 5,
                "COM_LOW_BAT_ACT": rng.choice([0, 3]),
            }
            failsafes["MIS_TKO_LAND_REQ"] = 0
            return failsafes | {"SDLOG_PROFILE": rng.choice([1, 1, 17])}
        link = "FS_GCS_ENABLE" if self.rig == "copter" else "FS_GCS_ENABL"
        return {
            link: 1,
            "SIM_WIND_SPD": self.between(0, 7),
            "SIM_WIND_DIR": rng.randrange(360),
            "SIM_WIND_TURB": rng.choice([0, 0.3, 1]),
            "LOG_FILE_RATEMAX": rng.choice([0, 0, 25, 10, 5]),
        } | ({"LOG_BITMASK": rng.choice([65535, 176126])} if self.rig == "copter" else {})

    def on_a_mission(self):
        reach = 500 if self.is_plane else 90 if self.airframe else 350
        items = [{"takeoff": self.height}]
        for _ in range(3):
            place = {axis: self.between(-reach, reach, 0) for axis in ("north", "east")}
            items.append({"waypoint": place | {"alt": self.height + self.rng.randint(-4, 15)}})
        steps = [{"mission": items, "wait": False}, {"wait": f"alt > {self.height - 5}"}]
        if self.rig != "quadplane" or self.trouble != "motor_failure":
            steps.append({"hold": self.between(3, 20)})
        return steps + self.go_wrong() + [{"hold": self.between(20, 30)}] + self.come_down()

    def by_hand(self):
        rng, is_wild = self.rng, not self.trouble and self.rng.random() < 0.7
        modes = {"plane": ["FBWA", "CRUISE"], "quadplane": ["QLOITER", "QHOVER"]}
        mode = rng.choice(modes.get(self.rig, ["position", "position", "altitude"]))
        steps = [{"takeoff": self.height + 40 * is_wild}, {"mode": mode}]
        steps += self.moves(rng.randint(2, 4), is_wild)
        if is_wild:
            steps += self.stunts(mode)
        return steps + self.go_wrong() + self.moves(6, is_wild) + self.come_down()

    def moves(self, count, is_wild):
        most, steps = 1 if is_wild else 0.5, []
        for _ in range(count):
            sticks = {axis: self.between(-most, most, 2) for axis in ("roll", "pitch", "yaw")}
            if is_wild:
                sticks |= {"roll": self.rng.choice([-1, 1]), "throttle": self.between(-0.7, 1, 2)}
            if self.is_plane:
                sticks |= {
                    "pitch": self.between(-0.1, 0.3, 2),
                    "throttle": self.between(0.2, 1, 2),
                    "yaw": 0,
                }
            steps.append(
                {"sticks": sticks, "for": self.between(1, 3) if is_wild else self.between(2, 5)}
            )
        return [step | {"optional": True} for step in steps]

    def stunts(self, mode):
        if self.rig == "copter" and self.rng.random() < 0.5:
            return [
                {"mode": "ALT_HOLD"},
                {"release": {"for": 3}},
                {"mode": "FLIP", "optional": True},
                {"hold": 5},
            ]
        if self.rig == "quadplane" or self.rig == "px4_plane":
            return []
        roll = {
            "sticks": {"roll": 1, "throttle": 0.8 if self.is_plane else -0.1},
            "for": self.between(1, 2),
        }
        return [
            {"release": {"for": 2}},
            {"mode": "ACRO"},
            roll,
            {"mode": mode},
            {"release": {"for": 4}},
        ]

    def come_down(self):
        if self.trouble == "power_loss":
            return []
        return [
            {"release": {}, "optional": True},
            {"land": {}, "when": "armed", "optional": True, "abandon_after": 200},
        ]

    def fault(self, lasts=None, **arguments):
        step = {"fault": self.trouble, "background": True} | arguments
        return [step | ({"for": lasts} if lasts else {})]

    def go_wrong(self):
        rng, between, sign = self.rng, self.between, self.rng.choice([-1, 1])
        sometimes = rng.choice([None, between(8, 20)])
        match self.trouble:
            case "" | "power_loss":
                return []
            case "motor_failure":
                first = {"plane": 3, "quadplane": 5}.get(self.rig, 1)
                count = (
                    MOTORS[self.airframe["frame"]] if self.airframe else 1 if self.is_plane else 4
                )
                self.motor = first + rng.randrange(count)
                return self.fault(
                    motor=self.motor,
                    thrust=0 if self.is_px4 else rng.choice([0, 0, between(0.2, 0.6)]),
                )
            case "gps_glitch":
                return self.fault(sometimes, north=sign * between(15, 80), east=between(-50, 50))
            case "gps_degradation":
                return self.fault(sometimes, satellites=rng.randint(3, 5), accuracy=between(3, 10))
            case "baro_glitch":
                return self.fault(sometimes, by=sign * between(8, 40))
            case "compass_interference":
                return self.fault(sometimes, by=between(250, 900))
            case "battery_drain":
                return self.fault(to=rng.randint(0, 10))
            case "imu_bias":
                return self.fault(accel=between(2, 6), gyro=rng.choice([0, between(10, 40)]))
            case "imu_noise":
                return self.fault(by=between(300, 1500))
            case "vibration":
                return self.fault(by=between(60, 250), frequency=between(40, 200))
            case "servo_stuck":
                return self.fault(
                    servo=rng.choice([1, 2, 4]), pwm=1500 + sign * rng.randint(60, 300)
                )
            case "airspeed_failure":
                return self.fault(reads=rng.choice([between(1, 8), between(30, 40)]))
        return self.otherwise(sign, sometimes)

    def otherwise(self, sign, sometimes):
        rng, between = self.rng, self.between
        match self.trouble:
            case "rc_loss" | "link_loss":
                return [*self.fault(between(12, 20)), {"hold": 20}]
            case "oscillation":
                return [{"set_param": self.high_gains()}]
            case "low_thrust":
                every_motor = 2 ** MOTORS[self.airframe["frame"]] - 1
                left = round(self.airframe["hover"]["throttle"] ** 0.6 * between(0.9, 1.12, 2), 2)
                return [{"set_param": {"SIM_ENGINE_FAIL": every_motor, "SIM_ENGINE_MUL": left}}]
            case "stall":
                self.params |= {
                    "STALL_PREVENTION": 0,
                    "STAB_PITCH_DOWN": 0,
                    "PTCH_LIM_MAX_DEG": rng.randint(30, 60),
                }
                sticks = {"pitch": 1, "throttle": -1, "roll": sign * between(0, 1, 2)}
                return [{"mode": "FBWA"}, {"sticks": sticks, "for": 40}]
            case "pilot":
                return self.blunder()
        return self.fault(sometimes)

    def high_gains(self):
        axis = self.rng.randrange(2)
        if self.is_px4:
            return {f"MC_{('ROLL', 'PITCH')[axis]}_P": self.between(35, 60)}
        if self.is_plane:
            name = ("RLL", "PTCH")[axis]
            return {
                f"{name}_RATE_P": self.between(3, 8),
                f"{name}_RATE_I": 30,
                f"{name}_RATE_SMAX": 0,
            }
        return {
            f"ATC_RAT_{('RLL', 'PIT')[axis]}_I": self.between(8, 20),
            f"ATC_RAT_{('RLL', 'PIT')[axis]}_P": 0.04,
        }

    def blunder(self):
        if self.is_plane:
            return [{"mode": "FBWA"}, {"sticks": {"pitch": -1, "throttle": 0.5}, "for": 25}]
        if self.rng.random() < 0.4:
            return [{"disarm": {"force": True}}, {"hold": 8}]
        manual = "STABILIZED" if self.is_px4 else "STABILIZE"
        return [{"mode": manual}, {"sticks": {"throttle": self.between(-1, -0.85, 2)}, "for": 14}]
