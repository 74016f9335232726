"""What a fault is, and the effects by which its mechanism injects and undoes itself."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import reduce
from operator import or_

from attrs import Factory, define, evolve, field, frozen

from flightdeck.engine.catalogue import Catalogue
from flightdeck.engine.errors import Cause, FlightAborted
from flightdeck.engine.faults.proofs import Proof, Values, wind_velocity
from flightdeck.engine.faults.upsets import Upset
from flightdeck.engine.link.commands import long_command
from flightdeck.engine.link.dialect import mav
from flightdeck.engine.link.link import Link, Task
from flightdeck.engine.link.uplink import Impairment
from flightdeck.engine.messages import join, msg
from flightdeck.engine.outcomes import Code
from flightdeck.engine.signals import short_name
from flightdeck.engine.spec.vocabulary import Argument
from flightdeck.engine.vehicles.vehicle import Vehicle

CONTROL = "none"
"""The mechanism that does nothing: a control flight, in which the proof must fail."""
_OFFSETS = re.compile(
    r"SIM_(GPS\d?_GLI?TCH_.|BAR._GLITCH|BARO_OFF_P|MAG\d?_OF\w+|(ACC|GYR)\d_BIAS_.|SONAR_OFFSET)"
)
_MASKS = re.compile(r"SIM_(ENGINE_FAIL|\w+_FAIL_MSK)")


@define
class ActiveFaults:
    """What the faults of one flight hold at present, by step, so that they can overlap."""

    compose: bool = True
    """Whether offsets add up and masks unite. If not, the latest fault on a parameter has its way."""
    params: dict[str, dict[str, float]] = Factory(dict)
    """For each parameter the value that each step wants, after the original, whose key is empty."""
    winds: dict[str, complex] = Factory(dict)
    impairments: dict[str, Impairment] = Factory(dict)

    def original(self, vehicle: Vehicle, name: str) -> float:
        """A parameter's value without any fault. Zero if the firmware lacks it."""
        held = self.params.get(name) if self.compose else None
        return held[""] if held else vehicle.param(name, 0)

    def combined(self, name: str) -> float:
        """The value that serves all the faults on a parameter, or else the latest one."""
        original, *wanted = self.params[name].values()
        if wanted and self.compose and _OFFSETS.fullmatch(name):
            return wanted[0] + sum(value - original for value in wanted[1:])
        if wanted and self.compose and _MASKS.fullmatch(name):
            return reduce(or_, map(int, wanted))
        return [original, *wanted][-1]

    def overruled(self, step: str) -> Iterator[str]:
        """The parameters on which a later fault has its way instead of this step's."""
        for name, held in self.params.items():
            is_shared = _OFFSETS.fullmatch(name) or _MASKS.fullmatch(name)
            if (
                step in held
                and not (is_shared and self.compose)
                and held[step] != self.combined(name)
            ):
                yield name


@frozen
class Injection:
    """One use of a fault: on this vehicle, by this step, with these arguments."""

    vehicle: Vehicle
    step: str
    given: Values
    active: ActiveFaults
    texts: Mapping[str, str] = Factory(dict)
    """Those of its arguments that are no numbers."""


class Effect:
    """One thing that a mechanism does to the simulation, and how that is taken back."""

    def describe(self, injection: Injection) -> str:
        """For the run's record, just before `inject`."""
        return ""

    def parameters(self, injection: Injection) -> Collection[str]:
        """The names of those that it sets."""
        return ()

    def inject(self, injection: Injection) -> Task[None]:
        raise NotImplementedError

    def sustain(self, injection: Injection, seconds: float) -> None:
        """In each round while it lasts, given the time since its injection."""

    def undo(self, injection: Injection) -> Task[None]:
        raise NotImplementedError


@frozen
class SetParameters(Effect):
    """Holds parameters at other values, as far as the firmware has them."""

    values: Values | Callable[[Vehicle, Values], Values]
    """Or a function of the vehicle and the fault's arguments."""

    def _wanted(self, injection: Injection) -> Values:
        vehicle, values = injection.vehicle, self.values
        return vehicle.params.native(
            values(vehicle, injection.given) if callable(values) else values
        )

    def describe(self, injection: Injection) -> str:
        return " ".join(f"{name}={value:.6g}" for name, value in self._wanted(injection).items())

    def parameters(self, injection: Injection) -> Collection[str]:
        return list(self._wanted(injection))

    def inject(self, injection: Injection) -> Task[None]:
        params, active, wanted = injection.vehicle.params, injection.active, self._wanted(injection)
        for name, value in wanted.items():
            active.params.setdefault(name, {"": params.values[name]})[injection.step] = value
        return params.write({name: active.combined(name) for name in wanted})

    def undo(self, injection: Injection) -> Task[None]:
        stacks, restored = injection.active.params, {}
        for name in [name for name, stack in stacks.items() if injection.step in stack]:
            del stacks[name][injection.step]
            restored[name] = injection.active.combined(name)
            if len(stacks[name]) == 1:
                del stacks[name]
        return injection.vehicle.params.write(restored)


class OffsetParameters(SetParameters):
    """Moves parameters from where they are. Its `values` are by how much."""

    def _wanted(self, injection: Injection) -> Values:
        moves, original = super()._wanted(injection), injection.active.original
        return {name: original(injection.vehicle, name) + move for name, move in moves.items()}


class StopMotor(SetParameters):
    """Scales down one motor's output in ArduPilot's simulator, which has one scale for all of them."""

    def __init__(self) -> None:
        super().__init__({})

    def _wanted(self, injection: Injection) -> Values:
        vehicle, active, given = injection.vehicle, injection.active, injection.given
        # SIM_ENGINE_FAIL went from an index to a bitmask, and SIM_ENGINE_MUL's default from 1 to 0.
        index, is_mask = int(given["motor"]) - 1, active.original(vehicle, "SIM_ENGINE_MUL") == 0
        others = [
            step
            for step in active.params.get("SIM_ENGINE_MUL", ())
            if step not in ("", injection.step)
        ]
        if others and active.compose and not is_mask:
            raise vehicle.unsupported(msg("fail two motors at once on this version"))
        if others and active.compose and active.combined("SIM_ENGINE_MUL") != given["thrust"]:
            raise vehicle.unsupported(
                msg("leave two failed motors different shares of their thrust")
            )
        return {
            "SIM_ENGINE_FAIL": 1 << index if is_mask else index,
            "SIM_ENGINE_MUL": given["thrust"],
        }


class RampParameters(SetParameters):
    """Moves parameters away from zero. Its `values` are what they gain in a second."""

    def describe(self, injection: Injection) -> str:
        return msg("{injection} more each second", injection=super().describe(injection))

    def inject(self, injection: Injection) -> Task[None]:
        return SetParameters(dict.fromkeys(self._wanted(injection), 0.0)).inject(injection)

    def sustain(self, injection: Injection, seconds: float) -> None:
        for name, rate in self._wanted(injection).items():
            injection.active.params[name][injection.step] = rate * seconds
            is_added = injection.active.compose
            injection.vehicle.params.send(
                name, injection.active.combined(name) if is_added else rate * seconds
            )

    def undo(self, injection: Injection) -> Task[None]:
        yield from injection.vehicle.link.sleep(0.3)  # until the last value has been echoed
        yield from super().undo(injection)


@frozen
class ImpairLink(Effect):
    """Withholds or delays packets on their way to the vehicle."""

    impairment: Callable[[Values], Impairment]
    struck: Callable[[Link], list[Impairment]] = lambda link: link.uplink.impairments
    """Where it goes, if it strikes something else than the way to the vehicle."""

    def inject(self, injection: Injection) -> Task[None]:
        injection.active.impairments[injection.step] = own = self.impairment(injection.given)
        self.struck(injection.vehicle.link).append(own)
        yield from ()

    def undo(self, injection: Injection) -> Task[None]:
        own = injection.active.impairments.pop(injection.step)
        self.struck(injection.vehicle.link).remove(own)
        yield from ()


@frozen
class CutTopic(Effect):
    """Withholds or delays the samples of one ROS 2 topic."""

    def inject(self, injection: Injection) -> Task[None]:
        given, name = injection.given, short_name(injection.texts["topic"])
        own = Impairment(given["loss"], given["delay"], only=[name])
        injection.active.impairments[injection.step] = own
        injection.vehicle.link.topic_cuts.append(own)
        yield from ()

    def undo(self, injection: Injection) -> Task[None]:
        injection.vehicle.link.topic_cuts.remove(injection.active.impairments.pop(injection.step))
        yield from ()


@frozen
class FailureCommand(Effect):
    """Sends MAV_CMD_INJECT_FAILURE, which switches a unit off unless another `kind` is given."""

    unit: int
    instance: Callable[[Vehicle, Values], int] = lambda vehicle, given: 0
    """Which one, from 1, by the vehicle and the fault's arguments. Default: all."""
    kind: int = mav.FAILURE_TYPE_OFF

    def _send(self, injection: Injection, kind: int) -> Task[None]:
        link, instance = injection.vehicle.link, self.instance(injection.vehicle, injection.given)
        link.send(long_command(link, "INJECT_FAILURE", self.unit, kind, instance), harness=True)
        yield from ()

    def inject(self, injection: Injection) -> Task[None]:
        return self._send(injection, self.kind)

    def undo(self, injection: Injection) -> Task[None]:
        return self._send(injection, mav.FAILURE_TYPE_OK)


class MoveAir(Effect):
    """Moves a Gazebo world's air. Of several winds, the latest blows."""

    def inject(self, injection: Injection) -> Task[None]:
        injection.active.winds[injection.step] = wind_velocity(injection.given)
        return self._blow(injection)

    def undo(self, injection: Injection) -> Task[None]:
        del injection.active.winds[injection.step]
        return self._blow(injection)

    def _blow(self, injection: Injection) -> Task[None]:
        if air := injection.vehicle.air:
            air.blow([0j, *injection.active.winds.values()][-1])
        yield from ()


@frozen
class Mechanism:
    """One way to bring a fault about, and the proof that it did."""

    name: str
    doc: str
    proof: Proof
    effects: Sequence[Effect]
    autopilot: str = field(default="", kw_only=True)
    """The name of the only one on which it works."""
    needs: Collection[str] = field(default=(), kw_only=True)
    """Parameters of which the firmware must have one."""
    prepare: Values | Callable[[Vehicle], Values] = field(factory=dict, kw_only=True)
    """Parameters to set before the proof's first look, as far as the firmware has them."""
    fits: Callable[[Vehicle], bool] = field(default=lambda vehicle: True, kw_only=True)
    why_endless: Callable[[Vehicle, Values], str] = field(default=lambda *_: "", kw_only=True)
    """Empty unless the end of this fault could not be proven."""

    def works_on(self, vehicle: Vehicle) -> bool:
        return (
            self.autopilot in ("", vehicle.autopilot.name)
            and (not self.needs or any(map(vehicle.params.spelling, self.needs)))
            and self.fits(vehicle)
        )

    def preparation(self, vehicle: Vehicle) -> dict[str, float]:
        """The values of `prepare`, under this firmware's names."""
        return vehicle.params.native(
            self.prepare(vehicle) if callable(self.prepare) else self.prepare
        )

    def describe(self, injection: Injection) -> str:
        return join(
            " ", filter(None, [self.doc, *(effect.describe(injection) for effect in self.effects)])
        )

    def parameters(self, injection: Injection) -> list[str]:
        """The names of those that it sets, to prepare or to inject."""
        own = (name for effect in self.effects for name in effect.parameters(injection))
        return [*self.preparation(injection.vehicle), *own]

    def inject(self, injection: Injection) -> Task[None]:
        for effect in self.effects:
            yield from effect.inject(injection)

    def sustain(self, injection: Injection, seconds: float) -> None:
        for effect in self.effects:
            effect.sustain(injection, seconds)

    def undo(self, injection: Injection) -> Task[None]:
        for effect in self.effects:
            yield from effect.undo(injection)


@frozen
class Fault:
    """What goes wrong, such as `gps_loss`. The first mechanism that works on a vehicle is used."""

    name: str
    doc: str
    mechanisms: Sequence[Mechanism]
    own_arguments: Sequence[Argument] = ()
    causes: Collection[Upset] = tuple(Upset)
    """What it can do to a vehicle, and so explains in the account of a flight."""

    @property
    def arguments(self) -> tuple[Argument, ...]:
        names = tuple(dict.fromkeys([*(mechanism.name for mechanism in self.mechanisms), CONTROL]))
        return (
            *self.own_arguments,
            Argument("mechanism", "choice", msg("How to inject it."), choices=names),
        )

    def available(self, vehicle: Vehicle) -> list[Mechanism]:
        return [mechanism for mechanism in self.mechanisms if mechanism.works_on(vehicle)]

    def mechanism(self, vehicle: Vehicle, name: str | None) -> Mechanism:
        for offered in self.available(vehicle):
            if name == CONTROL:
                return evolve(offered, name=CONTROL, doc=msg("Nothing is injected."), effects=())
            if name in (None, offered.name):
                return offered
        how = msg(" by the mechanism {name}", name=name) if name else ""
        reason = msg(
            "this firmware and model have no way to inject {name}{how}", name=self.name, how=how
        )
        raise FlightAborted(Cause.UNMET, Code.NO_MECHANISM, reason)


FAULTS: Catalogue[Fault] = Catalogue("fault")


def fault(
    name: str,
    doc: str,
    *mechanisms: Mechanism,
    arguments: Sequence[Argument] = (),
    causes: Collection[Upset] = tuple(Upset),
) -> Fault:
    """Defines a fault. `arguments` are numbers, which its effects and its proof are given.

    `causes` lists what it can do to a vehicle. While it lasts, it explains those and nothing else.
    """
    return FAULTS.add(name, Fault(name, doc, mechanisms, arguments, causes))
