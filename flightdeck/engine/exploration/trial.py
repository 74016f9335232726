"""A generated flight, as the plain values of its scenario file."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from attrs import Factory, frozen

from flightdeck.engine.spec.scenario.writer import WrittenStep, scenario_text

WAIVED = ("crash", "failsafe")
"""Random flying provokes these, so they are compared and not judged."""
AUX_COMMAND = "DO_AUX_FUNCTION"
PROGRAM_STEP = "program"
"""The id of the step that starts a side's program."""
VARY_BY_BUILD = re.compile(
    r"MEMINFO|AUTOPILOT_VERSION|STATUSTEXT|EVENT|CURRENT_EVENT|LINK_NODE|TIMESYNC|COMPONENT_"
    r"|(PARAM|COMMAND|LOG|FILE)_"
)
"""Messages that two builds may send differently though they fly alike."""


@frozen
class Trial:
    """One scenario that the explorer wrote."""

    vehicle: str
    model: str
    steps: list[WrittenStep]
    params: dict[str, float] = Factory(dict)
    """Those set at boot."""
    record: list[str] = Factory(list)
    device: str = ""
    """The simulated one on serial 5."""
    autopilot: str = "ardupilot"
    rule: str = ""
    """The id of the promise that it tests. Its run must then pass."""
    allow: list[str] = Factory(lambda: list(WAIVED))
    param_files: list[str] = Factory(list)
    aim: str = ""
    """The key of the change that it was drawn for."""
    lua: list[str] = Factory(list)
    program: list[str] = Factory(list)
    """The command of one that runs beside the steps."""

    def text(self, comments: Sequence[str] = (), **further: object) -> str:
        starting = {"program": self.program, "background": True, "id": PROGRAM_STEP}
        waived = "position" if self.params.get("GPS1_TYPE") == 0 else "prearm"
        keys = {
            "intent": "",
            "requires": {"autopilot": self.autopilot, "vehicle": self.vehicle},
            "model": self.model,
            "allow": self.allow,
            # Parameters may keep it from arming for a while, which is then part of the flight.
            "preconditions": {waived: False} if self.params and not self.rule else {},
            "simulator": self.device and {"devices": {"serial5": self.device}},
            "param_files": self.param_files,
            "params": self.params,
            "record": self.record,
            "lua": self.lua,
            "steps": [starting, *self.steps] if self.program else self.steps,
        }
        return scenario_text(keys | further, comments)

    @property
    def all_params(self) -> dict[str, float]:
        later = (step.get("set_param", {}) for step in self.steps)
        return self.params | {name: value for params in later for name, value in params.items()}

    @property
    def seconds(self) -> float:
        """The longest that its steps can take, near enough."""
        return sum(map(seconds_of, self.steps))

    @property
    def features(self) -> set[str]:
        """What it uses, each like `mode:LOITER` or `param:FENCE_ENABLE`."""
        found = {feature for step in self.steps for feature in features_of(step)}
        return found | {f"param:{name}" for name in self.params}


def kind_of(step: Mapping[str, Any]) -> str:
    return next(iter(step))


def seconds_of(step: WrittenStep) -> float:
    if kind_of(step) == "takeoff":  # which seldom takes all the time that it is given
        return float(step.get("abandon_after", 20) / 3)
    lasting = 0 if step.get("background") else step.get("for", 0)
    return float(step.get("abandon_after") or step.get("hold") or lasting)


def features_of(step: WrittenStep) -> Iterator[str]:
    kind = kind_of(step)
    main = step[kind]
    if kind == "set_param":
        yield from (f"param:{name}" for name in main)
    elif kind == "command" and main == AUX_COMMAND:
        yield f"aux:{step['params'][0]}"
    elif kind in ("mode", "command", "fault"):
        yield f"{kind}:{main}"
    elif kind == "send":
        yield f"message:{main}"
    elif kind == "mission":
        for item in main:
            word = item if isinstance(item, str) else kind_of(item)
            yield f"item:{item[word]['name'] if word == 'command' else word}"
    elif kind != "hold":
        yield f"step:{kind}"
