"""The model that flies an aircraft file on one firmware, and what its simulator cannot honour."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from attrs import evolve

from flightdeck.engine.errors import InputError, nearest
from flightdeck.engine.firmware.aircraft import sih, sitl
from flightdeck.engine.firmware.aircraft.design import Design, design_of
from flightdeck.engine.firmware.aircraft.layouts import LAYOUTS, Layout, layout_named
from flightdeck.engine.firmware.discovery import Firmware
from flightdeck.engine.firmware.models import FRAME_FILE, Model, frames_of
from flightdeck.engine.messages import msg
from flightdeck.engine.spec.aircraft import MOST_SAG, AircraftFile, sitl_frame_text
from flightdeck.engine.spec.formats.paramfile import ParamFile
from flightdeck.engine.vehicles.families import Runtime, family_of

_BASES = {"copter": "quad", "quadplane": "quadplane", "plane": "plane"}
"""The model of ArduPilot's whose parameters each kind of aircraft starts from."""
_TRICOPTERS_TAIL = {"SERVO7_MIN": 1000.0, "SERVO7_MAX": 2000.0, "SERVO7_TRIM": 1500.0}
USUAL_SPIN_ARM = 0.1
_MOTOR_KEYS = {"propExpo": "THST_EXPO", "spin_min": "SPIN_MIN", "spin_max": "SPIN_MAX"}


def layout_of(file: AircraftFile) -> Layout:
    """A model such as `quadplane-tilttri` is a variant of the layout that its name begins with."""
    kind = file.frame.partition("-")[0]
    variant_of = LAYOUTS[kind] if kind in ("plane", "quadplane") else None
    if layout := layout_named(file.frame) or variant_of:
        return layout
    problem = msg("unknown frame '{frame}'", frame=file.frame)
    raise InputError(problem, nearest(file.frame, LAYOUTS), file.frame_where)


def params_for(file: AircraftFile, firmware: Firmware) -> tuple[ParamFile, ...]:
    """Those of its parameter files that are not another autopilot's."""
    families = ((params, family_of(params.values)) for params in file.param_files)
    return tuple(
        params
        for params, family in families
        if not family or family.autopilot is firmware.autopilot
    )


def model_of(file: AircraftFile, firmware: Firmware) -> Model | None:
    """None if this firmware's simulator has nothing of its kind."""
    design, frames = design_of(file, layout_of(file)), frames_of(firmware)
    if design.hover_current * design.pack.resistance > MOST_SAG * design.pack.full_volts:
        problem = msg(
            "this battery is too weak for a typical aircraft of {mass:g} kg", mass=file.mass
        )
        raise InputError(problem, msg("Check the mass, and give hover.current."), file.path)
    own_params = params_for(file, firmware)
    if firmware.family.runtime is Runtime.PX4_SITL:
        model = _on_sih(file, design, frames)
    else:
        own = {name: value for params in own_params for name, value in params.values.items()}
        model = _on_sitl(file, design, frames, own)
    if not model:
        return None
    notes = [*model.unhonoured]
    if design.assumed and design.layout.vehicle != "plane":
        notes.append(
            msg(
                "{name} gives no {keys}, so a typical aircraft stood in",
                name=file.name,
                keys=", ".join(design.assumed),
            )
        )
    if not design.pack.capacity and design.layout.vehicle != "plane":
        notes.append(
            msg("{name} gives no battery.capacity, so its pack never empties", name=file.name)
        )
    if others := [params.name for params in file.param_files if params not in own_params]:
        notes.append(
            msg("{names} is for another autopilot, and was left out", names=", ".join(others))
        )
    has_energy = design.pack.capacity and design.layout.vehicle != "plane"
    return evolve(
        model,
        name=file.name,
        doc=msg("Your own aircraft."),
        aircraft=file,
        param_files=own_params,
        pack=design.pack if has_energy else None,
        unhonoured=tuple(notes),
    )


def _on_sitl(
    file: AircraftFile, design: Design, frames: Mapping[str, Model], own: Mapping[str, float]
) -> Model | None:
    layout = design.layout
    is_variant = layout_named(file.frame) is None
    base = frames.get(file.frame if is_variant else _BASES[layout.vehicle])
    if not base or (layout.vehicle == "copter" and base.vehicle != "copter"):
        return None
    physics, params = base.physics.partition(":")[0], base.defaults()
    if layout.vehicle == "copter":
        physics = layout.physics
        params |= {"FRAME_CLASS": layout.frame_class, "FRAME_TYPE": layout.frame_type}
        params |= _TRICOPTERS_TAIL if layout.motors == 3 else {}
    frame = dict(file.sitl_frame)
    if layout.vehicle == "plane":
        params |= sitl.battery_params(design.pack) if file.battery and not frame else {}
    elif frame:
        params |= sitl.motor_params(design) | _as_its_frame_says(frame, design)
    else:
        frame, fitted = sitl.for_sitl(design, own)
        params |= fitted
    return Model(
        base.name,
        base.vehicle,
        f"{physics}:{FRAME_FILE}" if frame else physics,
        params,
        frame=sitl_frame_text(frame) if frame else "",
        unhonoured=tuple(_beyond_sitl(file, design)),
    )


def _as_its_frame_says(frame: Mapping[str, object], design: Design) -> dict[str, float]:
    """The parameters that go with ArduPilot's own frame JSON."""
    numbers = {key: value for key, value in frame.items() if isinstance(value, float)}
    params = {f"MOT_{name}": numbers[key] for key, name in _MOTOR_KEYS.items() if key in numbers}
    params["MOT_SPIN_ARM"] = min(USUAL_SPIN_ARM, params.get("MOT_SPIN_MIN", 1))
    volts = {"SIM_BATT_VOLTAGE": numbers.get("maxVoltage", design.pack.full_volts)}
    return params | sitl.battery_params(design.pack) | volts


def _beyond_sitl(file: AircraftFile, design: Design) -> Iterator[str]:
    if design.layout.vehicle == "quadplane":
        yield _only_the_hover(file)
        yield from _payload_stays(design)
    elif file.sitl_frame and design.layout.vehicle == "plane":
        yield msg("the simulator fixes a plane's mass and motor, and its battery never empties")
    elif design.layout.vehicle == "plane":
        yield _only_the_parameters(file)


def _on_sih(file: AircraftFile, design: Design, frames: Mapping[str, Model]) -> Model | None:
    layout = design.layout
    name = layout.px4_model if layout.px4_model in frames or layout.vehicle != "copter" else "quadx"
    if not (base := frames.get(name)):
        return None
    params, notes = base.defaults(), []
    if layout.vehicle == "plane":
        return evolve(base, unhonoured=(_only_the_parameters(file),))
    if layout.vehicle == "quadplane":
        params |= sih.vtol_params(design)
        notes.append(_only_the_hover(file))
    else:
        motors = 6 if name == "hex" else 4
        params |= sih.multicopter_params(design, file.cruise, motors)
        if (motors, motors) != (layout.motors, layout.arms):
            notes.append(
                msg(
                    "SIH has no {frame}, and flew it with {motors} motors",
                    frame=file.frame,
                    motors=motors,
                )
            )
        if file.cruise and file.cruise.linear != 1:
            notes.append(
                msg("SIH's drag is right only near {speed:g} m/s", speed=file.cruise.speed)
            )
    if design.pack.capacity:
        notes.append(msg("SIH's battery drains as in a hover whatever the load, and does not sag"))
    notes += _payload_stays(design)
    return evolve(base, params=params | sih.battery_params(design), unhonoured=tuple(notes))


def _only_the_hover(file: AircraftFile) -> str:
    return msg(
        "{name} shaped only the hover: the wing and its motor are the simulator's own",
        name=file.name,
    )


def _only_the_parameters(file: AircraftFile) -> str:
    return msg(
        "the plane's mass, wing, motor and battery are the simulator's own, not those of {name}",
        name=file.name,
    )


def _payload_stays(design: Design) -> Iterator[str]:
    if design.payload:
        yield msg("this simulator cannot drop the payload, which stayed aboard")
