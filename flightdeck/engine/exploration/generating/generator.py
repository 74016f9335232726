"""Whole trials: new ones, and variations of those that came near."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from copy import deepcopy
from itertools import groupby
from random import Random

from attrs import evolve

from flightdeck.engine.exploration.generating.actions import Actions, Steps, optional
from flightdeck.engine.exploration.generating.aim import RETIRED, Aim
from flightdeck.engine.exploration.generating.equipment import Equipment
from flightdeck.engine.exploration.generating.parameters import plain
from flightdeck.engine.exploration.generating.recipe import ON_THE_GROUND, Recipe
from flightdeck.engine.exploration.generating.repertoire import Repertoire
from flightdeck.engine.exploration.trial import (
    Trial,
    features_of,
    kind_of,
    seconds_of,
)
from flightdeck.engine.params.hardware import FRAME
from flightdeck.engine.vehicles.kinds import VehicleKind

OUTPUTS = "SERVO_OUTPUT_RAW"
"""Payloads and control surfaces show nowhere else."""
MOST_STEPS = 16
MOST_LEGS = 7
"""The length of a trial, in the time that one leg takes."""


def ordinary(kind: VehicleKind, model: str) -> Trial:
    """Everyday flying. If two builds agree on it bit for bit, their arithmetic is the same."""
    leg, height = (300, 30) if kind.winged else (12, 5 * kind.flies)
    items = [{"waypoint": {"north": leg, "east": leg, "alt": height}}, {"return": {}}]
    steps: Steps = [
        *([{"takeoff": height}] if kind.flies else [{"mode": kind.modes.guided}, {"arm": {}}]),
        optional({"goto": {"north": leg}, "abandon_after": 8}),
        optional({"mode": "position"}),
        optional({"sticks": {"roll": 0.3, "throttle": 0.3}, "for": 2}),
        optional({"mission": items, "abandon_after": 60 if kind.winged else 45}),
    ]
    return Trial(kind.name, model, steps, record=[OUTPUTS], autopilot=kind.firmware.autopilot.name)


def can_follow(repertoire: Repertoire, model: str, recipe: Recipe) -> bool:
    """Whether a model has the frame and the modes that a recipe needs."""
    modes = {move[5:] for move in recipe.moves if move.startswith("mode:")} - {""}
    switches = {switch for name in recipe.params for switch in repertoire.parameters.switches(name)}
    kind, params = repertoire.kind_of(model), repertoire.models[model].params
    return (
        all(map(params.get, filter(FRAME.fullmatch, switches)))
        and modes.issubset(repertoire.modes_of(kind))
        and ((kind.winged and kind.can_hover) or "step:transition" not in recipe.moves)
    )


def choose_model(
    repertoire: Repertoire, aim: Aim, recipe: Recipe, strikes: Mapping[str, int], rng: Random
) -> str:
    """Mostly the usual model of a kind, unless the aim names another or the recipe needs one."""
    firsts = {model.vehicle: name for name, model in reversed(repertoire.models.items())}
    usual = next(iter(repertoire.models))
    weights = {
        name: 1.0
        if name == usual
        else 0.2
        if name in firsts.values()
        else 0.15 / len(repertoire.models)
        for name in repertoire.models
    }
    for name in weights:
        count = strikes.get(f"model:{name}", 0)
        weights[name] = (weights[name] + 8 * aim[f"model:{name}"] ** 4) / (1 + count)
        weights[name] *= aim.favour.get(f"model:{name}", 1) ** 2
        weights[name] *= count < RETIRED or name == usual
        weights[name] *= 1 if can_follow(repertoire, name, recipe) else 0.02
    return rng.choices(list(weights), list(weights.values()))[0]


class Generator(Actions):
    """Draws one trial for one model."""

    def __init__(
        self,
        repertoire: Repertoire,
        model: str,
        aim: Aim,
        strikes: Mapping[str, int],
        rng: Random,
        documented_only: bool = False,
    ) -> None:
        super().__init__(repertoire, model, aim, strikes, rng)
        self.model, self.documented_only = repertoire.models[model], documented_only
        self._feeds: Steps = []
        self._uses: Steps = []
        self._own_start: Steps = []
        self._driver: Equipment | None = None

    def bare(self, recipe: Recipe) -> Trial:
        """The recipe after a plain takeoff, with nothing else that could get in its way."""
        moves = self._adopt(recipe)
        for name, weight in self.aim.of("equipment").items():
            if weight >= 1 and self.chance(0.6):
                self._equip(name)
        steps = self.fence() if "step:fence" in moves else []
        steps += self.rally() if "set:rally" in moves else []
        actions = self._actions_for([move for move in moves if move != "set:rally"])
        if ON_THE_GROUND in recipe.moves and self.chance(0.7):
            steps += [step for action in actions for step in action]
            actions = []
        if not (actions and "mission" in actions[0][0]):
            steps += self._own_start or self._plain_start()
        if not any(move.startswith(("mode:", "item:", "step:sticks")) for move in moves):
            actions.append(self.steps_for("step:sticks"))  # much shows only in motion
        steps += [*self._uses, *(step for action in actions for step in action)]
        if recipe.params and self.chance(0.25):
            self._change_in_flight(steps, self.rng.randint(len(steps) // 2, len(steps)))
        return self._finished(Trial(self.kind.name, self.model.name, steps, {}, self._recorded))

    @property
    def _recorded(self) -> list[str]:
        return [OUTPUTS, *(name[7:] for name in self.aim.of("record"))]

    def _plain_start(self) -> Steps:
        if not self.kind.flies:
            return [optional({"mode": self.kind.modes.guided}), self.arm()]
        return [
            optional({"takeoff": self.values.heights[1], "abandon_after": 3 * self.values.seconds})
        ]

    def new(self, recipe: Recipe | None = None) -> Trial:
        """With a recipe, less else is drawn."""
        recorded = self._recorded
        for _ in range(self.rng.choice((0, 0, 1) if recipe else (0, 1, 1, 2, 3))):
            self._parameter()
        self._related_parameters()
        moves = self._adopt(recipe) if recipe else []
        for name, weight in self.aim.of("equipment").items():
            if self.chance(0.8 * weight**4):
                self._equip(name)
        if self.chance(0.08):
            listed = self.repertoire.equipment.items()
            self._equip(
                self.pick(
                    {f"equipment:{n}": 0.2 if equipment.device else 1 for n, equipment in listed}
                )
            )
        before = self.fence() if self.chance(0.04 + 0.8 * self.aim["step:fence"] ** 2) else []
        self._uses += self.breach() if "FENCE_TYPE" in self.params and self.chance(0.5) else []
        before += self.rally() if self.chance(0.03 + 0.6 * self.aim["set:rally"]) else []
        grounded = self.chance(0.1 + 0.4 * self.aim[ON_THE_GROUND] ** 2)
        if recipe and ON_THE_GROUND in recipe.moves:
            grounded = self.chance(0.8)
        wanted = self._actions_for(moves)
        if grounded and wanted:
            early = self.rng.randint(1, len(wanted))
            before += [step for action in wanted[:early] for step in action]
            wanted = wanted[early - self.chance(0.3) :]
        elif grounded:
            before += [step for _ in range(self.rng.choice((1, 2, 3))) for step in self.action()]
        steps = list(before)
        if grounded and self.chance(0.3):
            steps += [step for action in wanted for step in action]
            return self._finished(Trial(self.kind.name, self.model.name, steps, {}, recorded))
        if grounded and any("sticks" in step and "for" not in step for step in before):
            steps.append(optional({"release": {}}))  # or it would not arm
        begins_with_a_mission = wanted and "mission" in wanted[0][0] and self.chance(0.7)
        steps += self._own_start or ([] if begins_with_a_mission else self._start())
        count = self.rng.choice((0, 1, 1, 2) if wanted else (1, 2, 2, 3))
        actions = [self.action() for _ in range(count - grounded)]
        # A change inside a mode's own class is met only in that mode.
        own = [name[5:] for name, weight in self.aim.of("mode").items() if weight >= 1]
        if (own := [mode for mode in own if mode in self.choices["mode"]]) and self.chance(0.5):
            actions[:1] = [self.steps_for(self.any_of("mode", own) or "step:sticks")]
        at = 0 if begins_with_a_mission else self.rng.randint(0, len(actions))
        actions[at:at] = wanted
        actions.insert(
            self.rng.randint(int(bool(begins_with_a_mission)), len(actions) // 2 + 1), self._uses
        )
        steps += [step for action in actions for step in action]
        if self.chance(0.25):
            self._change_in_flight(steps, self.rng.randint(len(steps) // 2, len(steps)))
        return self._finished(Trial(self.kind.name, self.model.name, steps, {}, recorded))

    def _related_parameters(self) -> None:
        """Sometimes several at once of those that the aim thinks of only faintly, as one flight tries them all."""
        related = {name: weight**1.5 for name, weight in self.aim.of("param").items()}
        for _ in range(self.rng.choice((2, 4, 7)) if related and self.chance(0.3) else 0):
            self._parameter(self.pick(related)[6:])

    def _change_in_flight(self, steps: Steps, at: int) -> None:
        """A parameter gets another value there, or its usual one back."""
        parameters = self.repertoire.parameters
        names = [name for name in self.params if name in parameters.declared] or list(
            self._parameter()
        )
        if names and not parameters.needs_boot(name := self.rng.choice(names)):
            usual = self.model.params.get(name, parameters.reported.get(name, 0))
            value = self.rng.choice(
                (
                    plain(usual),
                    parameters.draw(name, self.params[name], self.rng, self.aim.interest),
                )
            )
            if self.chance(0.5):
                value = self.params.pop(name)
            steps[at:at] = [optional({"set_param": {name: value}}), *self.pause(0.5)]
        elif names and parameters.is_a_switch(name):  # what was set up at boot is switched off
            steps[at:at] = [optional({"set_param": {name: 0}}), *self.pause(0.5)]

    def _adopt(self, recipe: Recipe) -> list[str]:
        """Sets its parameters and fits its equipment. Returns the moves that take steps."""
        self.values.numbers = recipe.numbers
        for move in recipe.moves:
            if move.startswith("equipment:"):
                self._equip(move)
        for name, value in recipe.params.items():
            if self._parameter(name) and value is not None:
                self.params[name] = value
        if "set:terrain" in recipe.moves:
            self.values.terrain = 0.7
        moves = [move for move in recipe.moves if self.can_do(move)]
        if self.chance(0.35):  # a state may be one that only this mode sets
            moves.sort(key=lambda move: not move.startswith("mode:"))
        return moves

    def _actions_for(self, moves: Sequence[str]) -> list[Steps]:
        """Items that follow each other make one mission, which stands for its mode."""
        if any(move.startswith("item:") for move in moves):
            moves = [move for move in moves if move[5:] != self.kind.modes.portable["mission"]]
        actions = []
        for are_items, group in groupby(moves, lambda move: move.startswith("item:")):
            if are_items:
                actions.append(self.mission(*(move[5:] for move in group)))
            else:
                actions += [self.steps_for(self._named(move)) for move in group]
        return list(filter(None, actions))

    def _named(self, move: str) -> str:
        """`mode:` stands for any mode."""
        return self.any_of("mode") if move == "mode:" else move

    def _start(self) -> Steps:
        if self.chance(0.15 + 0.4 * max(self.aim.of("item").values(), default=0)):
            return self.mission()
        if not self.kind.flies:
            mode = self.rng.choice([self.kind.modes.guided, *self.kind.modes.piloted.split()])
            return [optional({"mode": mode}), self.arm()]
        if self.chance(0.08):
            mode = self.any_of(
                "mode",
                [word for word in self.kind.modes.piloted.split() if word in self.choices["mode"]],
            )
            lift = optional({"sticks": {"throttle": 0.5}, "for": self.values.seconds})
            return [optional({"mode": mode[5:]}), self.arm(), lift]
        early = self.chance(0.1 + 0.5 * self.aim["step:takeoff"])
        seconds = round(self.values.seconds * (self.rng.uniform(0.15, 0.7) if early else 3))
        steps = [optional({"takeoff": self.values.height(), "abandon_after": seconds})]
        if not early and self.kind.winged and self.kind.can_hover and self.chance(0.5):
            steps.append(optional({"transition": "plane", "abandon_after": self.values.seconds}))
        return steps

    def _equip(self, feature: str) -> None:
        equipment = self.repertoire.equipment.get(feature.partition(":")[2])
        if equipment and self.strikes.get(feature, 0) < RETIRED:
            if equipment.device:
                self._driver = equipment if self.chance(0.5) else self._driver or equipment
                return
            self.params |= equipment.params
            self._feeds += [feed for feed in equipment.feed if feed not in self._feeds]
            self._uses += [optional(step) for step in equipment.steps]
            self._own_start = [optional(step) for step in equipment.start] or self._own_start

    def _any_parameter(self) -> str:
        """Most parameters lie behind a switch that is off, and most flying does not."""
        parameters = self.repertoire.parameters
        is_on = self.model.params.get
        weights = {
            f"param:{name}": 1 if all(map(is_on, parameters.switches(name))) else 0.3
            for name in parameters.of_flying
        }
        return self.pick(weights)[6:]

    def _parameter(self, name: str = "") -> dict[str, float]:
        """Sets this one or any, with the switches that it needs."""
        parameters = self.repertoire.parameters
        name = name or self.aimed("param")[6:] or self._any_parameter()
        frames = [switch for switch in parameters.switches(name) if FRAME.fullmatch(switch)]
        undocumented = self.documented_only and not parameters.is_documented(name)
        if not name or undocumented or not all(map(self.model.params.get, frames)):
            return {}
        for switch in (*parameters.switches(name), name):
            if switch != name and (self.params.get(switch) or self.model.params.get(switch)):
                continue
            fitted = [
                key
                for key, equipment in self.repertoire.equipment.items()
                if switch == equipment.switch and not equipment.device
            ]
            if fitted and not parameters.reported.get(switch):
                self._equip(f"equipment:{self.rng.choice(fitted)}")
            else:
                usual = self.model.params.get(switch)
                self.params[switch] = parameters.draw(switch, usual, self.rng, self.aim.interest)
        return {name: self.params[name]} if name in self.params else {}

    def varied(self, parent: Trial, recipe: Recipe | None = None) -> Trial:
        """With what the recipe asks for, and mostly with other changes too."""
        attempts = (self._varied(parent, recipe or Recipe()) for _ in range(4))
        same = parent.steps[kind_of(parent.steps[0]) == "set_param" :], parent.all_params
        return next(
            (
                trial
                for trial in attempts
                if (trial.steps[-len(same[0]) :], trial.all_params) != same
            ),
            parent,
        )

    def _varied(self, parent: Trial, recipe: Recipe) -> Trial:
        self.params = dict(parent.params)
        steps = deepcopy(parent.steps)
        if steps and kind_of(steps[0]) == "set_param":
            self.params |= steps.pop(0)["set_param"]
        at = 0 if ON_THE_GROUND in recipe.moves else min(1, len(steps))
        for action in self._actions_for(self._adopt(recipe)):
            # The later it comes, the more of the parent's flight need not be flown again.
            at = self.rng.choice((self.rng.randint(at, len(steps)), max(at, len(steps) - 1)))
            steps[at:at] = action
            at += len(action)
        for _ in range(self.rng.choice((0, 1) if recipe.key else (1, 1, 2, 3))):
            self._change(steps)
        at = self.rng.randint(len(steps) // 2, len(steps))
        steps[at:at] = self._uses
        return self._finished(evolve(parent, steps=steps, params={}))

    def _change(self, steps: Steps) -> None:
        rng = self.rng
        # Mostly beside the steps that the aim is about.
        wanted = (
            max((self.aim[feature] for feature in features_of(step)), default=0) for step in steps
        )
        at = rng.choices(range(len(steps) or 1), [0.1 + worth**2 for worth in wanted] or None)[0]
        change = rng.choices(
            (
                "parameter",
                "in flight",
                "forget",
                "insert",
                "append",
                "redraw",
                "drop",
                "time",
                "move",
            ),
            (6, 2, 1, 4, 3, 3, 1.5, 1, 1.5),
        )[0]
        if change == "parameter" or not steps:
            self._parameter()
            self._related_parameters()
        elif change == "in flight":
            self._change_in_flight(steps, at + 1)
        elif change == "forget" and self.params:
            del self.params[rng.choice(list(self.params))]
        elif change in ("insert", "append"):
            at = at + rng.randrange(2) if change == "insert" else len(steps)
            at -= change == "append" and kind_of(steps[-1]) == "hold"  # while its effect lasts
            steps[at:at] = self.action()
        elif change == "drop":
            del steps[at]
        elif change == "move":
            steps.insert(rng.randrange(len(steps)), steps.pop(at))
        elif change == "time":
            for key in ("hold", "for", "abandon_after"):
                if key in steps[at]:
                    steps[at][key] = min(120, max(1, round(steps[at][key] * rng.choice((0.4, 2)))))
        else:
            self._redraw(steps, at)

    def _redraw(self, steps: Steps, at: int) -> None:
        """The same thing with other values. A mission gets one other item."""
        step = steps[at]
        items = step.get("mission", [])
        if items and kind_of(items[0]) not in ("fence", "rally"):
            index = self.rng.randrange(len(items))
            name = items[index].get("command", {}).get("name", "")
            keeps = kind_of(items[index]) == "takeoff" or self.chance(0.4)
            items[index + keeps : index + 1] = [self.item("" if keeps else name)]
        elif items:
            steps[at : at + 1] = self.fence()
        elif kind_of(step) == "mode":
            step["mode"] = (self.aimed("mode") or self.any_of("mode"))[5:]
        else:
            drawn = (like for feature in features_of(step) for like in self._steps_like(feature))
            steps[at] = next((other for other in drawn if kind_of(other) == kind_of(step)), step)

    def _steps_like(self, feature: str) -> Steps:
        kind, _, name = feature.partition(":")
        return self.steps_for(feature) if name in self.choices.get(kind, ()) else []

    def _shortened(self, steps: Steps) -> Steps:
        steps = list(steps)
        while len(steps) > MOST_STEPS:
            del steps[self.rng.randrange(len(steps) // 3, len(steps))]
        share = MOST_LEGS * self.values.seconds / (sum(map(seconds_of, steps)) or 1)
        for index, step in enumerate(steps if share < 1 else ()):
            if kind_of(step) != "takeoff":
                for key in step.keys() & {"hold", "abandon_after"}:
                    steps[index] = {**step, key: math.ceil(step[key] * share)}
        return steps

    def _is_read_at_boot(self, name: str) -> bool:
        """It may be, whatever its documentation says. That is worth a boot only near the change."""
        return self.chance(0.15 * self.aim[f"param:{name}"])

    def _finished(self, trial: Trial) -> Trial:
        """Parameters that can be set after boot mostly are, so that trials share a checkpoint."""
        parameters, steps = self.repertoire.parameters, self._shortened(trial.steps)
        steps[:0] = [feed for feed in self._feeds if feed not in steps]
        if driver := self._driver:  # last, so that SITL's plain sensor does not take its place
            self.params |= driver.params
            recorded = list(dict.fromkeys((*trial.record, *driver.record)))
            trial = evolve(trial, device=driver.device, record=recorded)
        has = self.repertoire.family.renames.among
        kept = {
            name: value
            for name, value in sorted(self.params.items())
            if self.strikes.get(f"param:{name}", 0) < RETIRED
            and (has(name, parameters.reported) or parameters.switches(name) or name[:4] == "SIM_")
        }
        fitted = {
            name for equipment in self.repertoire.equipment.values() for name in equipment.params
        }
        at_boot = {
            name: value
            for name, value in kept.items()
            # A fence cannot be on before its points are uploaded.
            if not name.startswith("FENCE_")
            and (parameters.needs_boot(name) or name in fitted or self._is_read_at_boot(name))
        }
        if later := {name: value for name, value in kept.items() if name not in at_boot}:
            steps.insert(0, {"set_param": later})
        if not steps or steps[-1].keys().isdisjoint(("hold", "for", "mission", "goto")):
            steps.append({"hold": min(self.values.seconds, 8)})
        return evolve(
            trial, steps=steps, params=at_boot, autopilot=self.repertoire.family.autopilot.name
        )
