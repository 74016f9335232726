"""The things that a trial does, each as one or a few steps."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from random import Random
from typing import Any

from flightdeck.engine.exploration.generating.aim import RETIRED, Aim
from flightdeck.engine.exploration.generating.parameters import plain
from flightdeck.engine.exploration.generating.repertoire import (
    GUIDED_MESSAGES,
    Repertoire,
)
from flightdeck.engine.exploration.generating.values import Values
from flightdeck.engine.exploration.trial import AUX_COMMAND
from flightdeck.engine.faults import FAULTS
from flightdeck.engine.spec.scenario.writer import WrittenStep

Steps = list[WrittenStep]
AIMED = 0.65
"""The share of choices that follow the aim. The rest are there for what the aim misses."""
SWITCH_CHANNEL = 9
ACTIONS = ("mode", "command", "item", "message", "aux", "fault", "step")
_USUAL_ACTIONS = {
    "mode": 5, "item": 4, "command": 2.5, "aux": 2, "message": 1.5, "fault": 1.2,
    "step:sticks": 2.5, "step:goto": 1.5, "step:velocity": 0.7, "step:fence": 0.7,
    "step:disarm": 0.4, "step:reboot": 0.1, "step:transition": 0.3,
}  # fmt: skip
_SETTINGS = ("set:rally", "set:landing")
_LONG_MODES = re.compile("RTL|LAND|AUTOTUNE|AUTO$")
_IN_GUIDED = re.compile("GUIDED|CONDITION_YAW|SET_POSITION_TARGET|SET_ATTITUDE_TARGET|NAV_TAKEOFF")
_ENDS_A_MISSION = re.compile("LAND$|RETURN_TO_LAUNCH|UNLIM")


def optional(step: WrittenStep) -> WrittenStep:
    return {**step, "optional": True}


class Actions:
    """Draws steps for one trial. The parameters that they need gather in `params`."""

    def __init__(
        self, repertoire: Repertoire, model: str, aim: Aim, strikes: Mapping[str, int], rng: Random
    ) -> None:
        self.repertoire, self.aim, self.strikes, self.rng = repertoire, aim, strikes, rng
        self.kind = kind = repertoire.kind_of(model)
        self.values = Values(kind, rng, 0.05 + 0.5 * min(1, aim["set:terrain"]))
        self.params: dict[str, float] = {}
        self.choices = {
            "mode": repertoire.modes_of(kind),
            "command": repertoire.commands,
            "item": repertoire.items,
            "message": repertoire.messages,
            "aux": list(map(str, repertoire.switch_functions)),
            "fault": repertoire.faults,
            "step": [action[5:] for action in _USUAL_ACTIONS if action.startswith("step:")],
        }

    def chance(self, of: float) -> bool:
        return self.rng.random() < of

    def pick(self, weights: Mapping[str, float]) -> str:
        """One of these features, or none. What the firmware keeps refusing becomes rare."""
        strikes = {name: self.strikes.get(name, 0) for name in weights}
        left = {
            name: weight * self.aim.favour.get(name, 1) / (1 + strikes[name])
            for name, weight in weights.items()
            if weight and strikes[name] < RETIRED
        }
        return self.rng.choices(list(left), list(left.values()))[0] if left else ""

    def aimed(self, *kinds: str) -> str:
        """An aim that is weak is followed less often."""
        wanted = {
            feature: weight**3 * min(1, self.aim.favour.get(feature, 1))
            for feature, weight in self.aim.of(*kinds).items()
            if (parts := feature.partition(":"))[2] in self.choices.get(parts[0], parts[2:])
        }
        return self.pick(wanted) if self.chance(AIMED * min(1, 12 * sum(wanted.values()))) else ""

    def can_do(self, move: str) -> bool:
        """Whether this vehicle has steps for a recipe's move."""
        kind, _, name = move.partition(":")
        is_known = name in self.choices.get(kind, ()) or move in _SETTINGS or move == "mode:"
        return is_known and self.strikes.get(move, 0) < RETIRED

    def any_of(self, kind: str, names: Iterable[str] = ()) -> str:
        return self.pick({f"{kind}:{name}": 1 for name in names or self.choices[kind]})

    def action(self) -> Steps:
        feature = self.aimed(*ACTIONS) or self.pick(_USUAL_ACTIONS)
        held = self.held_sticks() if self.chance(0.04 + 0.4 * self.aim["step:sticks"] ** 2) else []
        if feature == "message" and self.chance(0.8):
            feature = self.any_of(feature, GUIDED_MESSAGES)
        elif feature == "item" and self.chance(0.5):
            return held + self.mission()
        elif feature in self.choices:
            feature = self.any_of(feature) or "step:sticks"
        return held + self.steps_for(feature)

    def steps_for(self, feature: str) -> Steps:
        kind, _, name = feature.partition(":")
        named: dict[str, Callable[[str], Steps]] = {
            "mode": self._mode,
            "command": self._command,
            "item": self.mission,
            "message": self._message,
            "aux": self._switch,
            "fault": self._fault,
        }
        plain_steps: dict[str, Callable[[], Steps]] = {
            "sticks": self._by_hand,
            "goto": self._goto,
            "velocity": self._velocity,
            "fence": lambda: self.breach() if "FENCE_TYPE" in self.params else self.fence(),
            "disarm": self._disarm,
            "reboot": lambda: [optional({"reboot": {}})],
            "transition": self._transition,
            "rally": self.rally,
            "landing": self._landing,
        }
        return named[kind](name) if kind in named else plain_steps.get(name, self._sticks)()

    def pause(self, legs: float = 1) -> Steps:
        """Time for the step before it to act. Sometimes the next action comes at once instead."""
        if self.chance(0.2):
            return []
        return [
            {"hold": round(self.values.seconds * legs * self.rng.choice((0.2, 0.3, 0.6, 1)) + 0.3)}
        ]

    def _mode(self, name: str) -> Steps:
        modes, steps = self.kind.modes, [optional({"mode": name})]
        for key, equipment in self.repertoire.equipment.items():
            if name in equipment.modes and self.chance(0.8):
                self._equip(f"equipment:{key}")
        # A copter enters some only from a pilot's mode.
        is_special = name not in " ".join([*modes.portable.values(), modes.piloted]).split()
        if is_special and self.kind.flies and not self.kind.winged and self.chance(0.6):
            steps.insert(0, optional({"mode": self.rng.choice(("position", "altitude"))}))
        if name == modes.portable["mission"] and self.chance(0.85):
            return self.mission()
        if name == modes.guided and self.chance(0.85):
            guided = [f"message:{message}" for message in GUIDED_MESSAGES]
            guided += ["step:goto", "step:velocity", "command:DO_REPOSITION"]
            return self.steps_for(
                self.pick({feature: 0.3 + self.aim[feature] for feature in guided})
            )
        if self.chance(
            0.8 if name in modes.piloted.split() else 0.15 + self.aim["step:sticks"] / 2
        ):
            return steps + self._sticks()
        if _LONG_MODES.search(name):
            away = self._goto() if self.chance(0.4) else []
            return away + steps + self.pause(5)
        return steps + self.pause()

    def _equip(self, feature: str) -> None:
        raise NotImplementedError

    def _guided_for(self, name: str) -> Steps:
        wanted = _IN_GUIDED.search(name) and self.chance(0.85)
        return [optional({"mode": self.kind.modes.guided})] if wanted else []

    def _command(self, name: str) -> Steps:
        step = optional({"command": name, **self.values.arguments(name)})
        again = [optional({"command": name, **self.values.arguments(name)})] * self.chance(0.4)
        return [*self._guided_for(name), step, *self.pause(0.3) * len(again), *again, *self.pause()]

    def _message(self, name: str) -> Steps:
        seconds = self.rng.choice((2, self.values.seconds))
        step = optional({"send": name, "fields": self.values.fields(name), "for": seconds})
        return [*self._guided_for(name), step, *self.pause(0.5)]

    def _switch(self, function: str) -> Steps:
        positions = self.rng.choice(((2,), (2,), (2,), (0,), (1,), (2, 0), (0, 2), (0, 2), (1, 2)))
        if self.chance(0.3) and (other := self.aimed("aux")[4:]) not in ("", function):
            self.params[f"RC{SWITCH_CHANNEL + 1}_OPTION"] = int(
                other
            )  # its mere presence may count
        if self.chance(0.35):  # some functions read the transmitter's channel itself
            self.params[f"RC{SWITCH_CHANNEL}_OPTION"] = int(function)
            moved = ({"channel": SWITCH_CHANNEL, "pwm": 1100 + 400 * place} for place in positions)
            return [step for to in moved for step in (optional({"switch": to}), *self.pause(0.6))]
        moves = (
            optional({"command": AUX_COMMAND, "params": [int(function), position]})
            for position in positions
        )
        return [step for move in moves for step in (move, *self.pause(1 / len(positions)))]

    def _fault(self, name: str) -> Steps:
        step: WrittenStep = {"fault": name, "background": True}
        for argument in FAULTS[name].own_arguments:
            value = float(argument.default or 0) * self.rng.choice((1, 1, 0.5, 2))
            if (
                value != argument.default
                and argument.fits(value)
                and (argument.unit or value.is_integer())
            ):
                step[argument.name] = plain(value)
        for sensor, equipment in self.repertoire.equipment.items():
            self.params |= equipment.params if name.startswith(sensor) else {}
        step |= {"for": self.rng.choice((3, 10))} if self.chance(0.4) else {}
        return [step, *self.pause(2)]

    def held_sticks(self) -> Steps:
        """They stay there through what follows."""
        axes = self.rng.sample(
            list(self.kind.sticks), min(len(self.kind.sticks), self.rng.choice((1, 2, 2, 3)))
        )
        held = {axis: self.rng.choice((-1, -0.6, -0.3, 0.3, 0.6, 1)) for axis in axes}
        if not self.kind.flies and self.chance(0.7):
            held["throttle"] = self.rng.choice((0.5, 1, 1))
        return [optional({"sticks": held})]

    def _sticks(self) -> Steps:
        seconds = self.rng.choice((2, 4, self.values.seconds))
        return [{**self.held_sticks()[0], "for": seconds}, *self.pause(0.4)]

    def _by_hand(self) -> Steps:
        """Mostly in a mode that obeys the sticks."""
        mode = optional(
            {"mode": self.rng.choice(("position", "altitude" if self.kind.flies else "position"))}
        )
        return [mode, *self._sticks()] if self.chance(0.65) else self._sticks()

    def _goto(self) -> Steps:
        place = {**self.values.point(), "alt": self.values.height()}
        patience = self.values.seconds * self.rng.choice((0.5, 1, 2))
        return [optional({"goto": place, "abandon_after": plain(patience)})]

    def _velocity(self) -> Steps:
        speed = {self.rng.choice(("north", "north", "east")): self.rng.choice(self.values.speeds)}
        speed |= {"up": self.rng.choice((-1, 2))} if self.chance(0.3) else {}
        seconds = self.rng.choice((3, self.values.seconds))
        return [optional({"velocity": speed, "for": seconds, "abandon_after": seconds + 1})]

    def _transition(self) -> Steps:
        if not (self.kind.winged and self.kind.can_hover):
            return self._sticks()
        to, seconds = self.rng.choice(("plane", "plane", "hover")), self.values.seconds
        return [optional({"transition": to, "abandon_after": self.rng.choice((3, seconds))})]

    def _landing(self) -> Steps:
        if self.kind.can_hover and self.chance(0.6):
            return [optional({"land": {}, "abandon_after": 3 * self.values.seconds})]
        return self.mission("NAV_LAND") if self.kind.flies else []

    def _disarm(self) -> Steps:
        steps = [optional({"disarm": {"force": self.chance(0.3)}, "abandon_after": 3})]
        return steps + self.pause(0.3) + ([self.arm()] if self.chance(0.6) else [])

    def arm(self) -> WrittenStep:
        return optional({"arm": {}, "abandon_after": 5})

    def fence(self) -> Steps:
        """One that ordinary legs and heights run into."""
        leg, heights, rng = self.values.leg, self.values.heights, self.rng
        corners = ((-1, -1), (1.5, -1), (1.5, 2), (-1, 2)), ((0.8, -0.3), (1.3, 0), (0.8, 0.3))
        field, island = (
            [[round(north * leg), round(east * leg)] for north, east in corner]
            for corner in corners
        )
        shapes: list[dict[str, Any]] = [
            {"radius": round(leg * 1.5)},
            {"polygon": field},
            {"radius": leg // 4, "north": leg, "exclude": True},
            {"polygon": island, "exclude": True},
        ]
        if self.kind.firmware.autopilot.name == "px4":
            self.params |= {"GF_ACTION": rng.choice((1, 2, 3, 5))}
            if self.chance(0.6):
                return [optional({"mission": [{"fence": rng.choice(shapes)}]})]
            px4 = {"GF_MAX_HOR_DIST": plain(leg * 1.5)}, {"GF_MAX_VER_DIST": heights[1] + 3}
            self.params |= rng.choice(px4)
            return []
        limits: list[dict[str, float]] = [{"FENCE_TYPE": 2, "FENCE_RADIUS": plain(leg * 1.5)}] * 2
        if self.kind.flies:
            limits += [
                {"FENCE_TYPE": 1, "FENCE_ALT_MAX": heights[1] + 3},
                {"FENCE_TYPE": 8, "FENCE_ALT_MIN": heights[0] + 1},
            ]
        index = rng.randrange(len(shapes) + len(limits))
        self.params |= {"FENCE_TYPE": 4} if index < len(shapes) else limits[index - len(shapes)]
        self.params |= {"FENCE_ENABLE": 1} if self.chance(0.85) else {}
        if self.chance(0.6):  # or it would stop short, and refuse to be sent there
            self.params |= {"AVOID_ENABLE": 0}
        return [optional({"mission": [{"fence": shapes[index]}]})] if index < len(shapes) else []

    def breach(self) -> Steps:
        """A pilot's way through the fence that was drawn, up to the autopilot's answer."""
        ahead = {"pitch": -1} if self.kind.can_hover else {"throttle": 1}
        held = {1: {"throttle": 1}, 8: {"throttle": -0.6}}.get(
            int(self.params["FENCE_TYPE"]), ahead
        )
        return [
            optional({"mode": "position"}),
            optional({"sticks": held}),
            {"wait": 'mode != "position"', "abandon_after": 2 * self.values.seconds},
            optional({"release": {}}),
        ]

    def rally(self) -> Steps:
        point = {**self.values.point(), "alt": self.values.heights[-1]}
        return [optional({"mission": [{"rally": point}]})]

    def item(self, name: str = "") -> WrittenStep:
        name = name or self.aimed("item")[5:]
        if not name and self.chance(0.55):
            name = self.any_of("item")[5:]
        if name in ("", "DO_JUMP", "NAV_WAYPOINT") and self.chance(0.7):
            return {"waypoint": {**self.values.point(), "alt": self.values.height()}}
        if name == "DO_JUMP":
            return {"jump": {"to": 1, "repeat": self.rng.choice((1, 2))}}
        name = name or "NAV_WAYPOINT"
        return {"command": {"name": name, **self.values.arguments(name)}}

    def mission(self, *names: str) -> Steps:
        """With these items in this order, among others."""
        items, at = [self.item() for _ in range(self.rng.choice((0, 0, 1, 1, 2)))], 0
        for wanted in names or [self.aimed("item")[5:]]:
            ends = _ENDS_A_MISSION.search(wanted)
            # The second meets what the first has left behind.
            for _ in range(1 if ends else self.rng.choice((1, 2))):
                at = len(items) if ends else self.rng.randint(at, len(items))
                items.insert(at, self.item(wanted))
                at += 1
        if self.chance(0.5):  # an item that is not a move acts only on the way to one
            items.append({"waypoint": {**self.values.point(), "alt": self.values.height()}})
        if self.kind.flies and self.chance(0.15 + self.aim["set:landing"] ** 2 / 2):
            items.append({"land": self.values.point()})
        if self.kind.flies:
            items.insert(0, {"takeoff": self.values.height()})
        legs = self.rng.choice((2, len(items) + 1, 2 * len(items), 2 * len(items)))
        return [optional({"mission": items, "abandon_after": round(legs * self.values.seconds)})]
