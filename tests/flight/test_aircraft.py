"""Aircraft files, up to the point at which a simulator would take them."""

import json
import math
import re
from pathlib import Path

import numpy as np
import pytest
from attrs import evolve
from helpers import HEXA, Made, write

from flightdeck.engine.errors import InputError
from flightdeck.engine.firmware.discovery import Firmware
from flightdeck.engine.flight import stored_inputs
from flightdeck.engine.flight.run_plan import make_plan, why_skipped
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.judge.metric import METRICS, View
from flightdeck.engine.judge.pack import emptied_at, why_unknown
from flightdeck.engine.judge.record import FlightRecord
from flightdeck.engine.link.parameters import decoded, same
from flightdeck.engine.live.choices import Choices
from flightdeck.engine.params.boot import defaults_of
from flightdeck.engine.settings import load_settings
from flightdeck.engine.spec.aircraft import Pack, read_aircraft
from flightdeck.engine.spec.scenario.reader import read_scenario

DUMP = (
    "FRAME_CLASS 1\nSTAT_BOOTCNT 3\nBATT_MONITOR 4\nMOT_BAT_VOLT_MAX 25.2\nMOT_THST_EXPO 0.7\nATC_RAT_RLL_P 0.2\n"
    + "SIM_BATT_VOLTAGE 12.6\n"
)


@pytest.fixture(autouse=True)
def bare_binaries(monkeypatch):
    """Each name stands for a binary of that family, without a checkout."""

    def resolve(name):
        return {name: Firmware(name, name, write("", f"bin/{name}").absolute())}

    monkeypatch.setattr("flightdeck.engine.firmware.registry.resolve", resolve)


def plan_of(aircraft=HEXA, firmware="copter", name="fleet/hexa.yaml"):
    write(aircraft, name)
    scenario = read_scenario(write(f"aircraft: {name}\nsteps: [{{takeoff: 5}}]"), vocabulary())
    return make_plan(scenario, load_settings(firmware=firmware))


def boot_params(plan):
    return defaults_of(plan.boot_params(), plan.renames)


def test_one_file_gives_both_simulators_its_mass_drag_and_battery():
    sitl, sih = plan_of(), plan_of(firmware="px4")
    frame, params = json.loads(sitl.model.frame), boot_params(sih)
    assert (why_skipped(sitl), sitl.model.physics) == (None, "hexa:frame.json")
    assert (frame["mass"], frame["battCapacityAh"], frame["refCurrent"]) == (9, 22, 52)
    assert params["SIH_T_MAX"] * 6 * 0.36 == pytest.approx(9 * 9.80665)
    assert params["SIH_KDV"] * 15 == pytest.approx(9 * 9.80665 * math.tan(math.radians(20)))
    assert params["SIM_BAT_DRAIN"] == pytest.approx(22 / 59 * 3600, rel=0.02)
    assert not sitl.model.unhonoured
    assert "does not sag" in " ".join(sih.model.unhonoured)


def test_a_payload_becomes_the_grippers_kilogram_and_the_monitor_still_reads_true():
    plan = plan_of(HEXA + "payload: 2")
    frame, params = json.loads(plan.model.frame), boot_params(plan)
    assert frame["mass"] == 4.5
    assert frame["refCurrent"] * params["BATT_AMP_PERVLT"] / 17 == pytest.approx(52)
    assert params["SIM_BATT_CAP_AH"] / frame["refCurrent"] == pytest.approx(22 / 52)
    assert "stayed aboard" in " ".join(plan_of(HEXA + "payload: 2", "px4").model.unhonoured)


def test_its_dump_describes_its_motors_and_neither_rescales_nor_replaces_its_battery():
    write(DUMP, "fleet/ours.param")
    plan = plan_of(HEXA + "param_files: [ours.param]")
    params = boot_params(plan)
    assert json.loads(plan.model.frame)["propExpo"] == 0.7
    assert params["SIM_BATT_VOLTAGE"] == pytest.approx(25.2)
    assert (params["FRAME_CLASS"], params["ATC_RAT_RLL_P"]) == (2, 0.2)
    assert "BATT_VOLT_MULT" not in params
    on_px4 = plan_of(HEXA + "param_files: [ours.param]", "px4")
    assert why_skipped(on_px4) is None
    assert "ours.param is for another autopilot" in " ".join(on_px4.model.unhonoured)


def test_ardupilots_frame_json_flies_as_it_is_and_on_px4():
    text = '# ours\n{\n "mass": 32.5, # kg\n "num_motors": 8, "maxVoltage": 50.4, "battCapacityAh": 44\n}'
    plan = plan_of(text, name="big.json")
    assert json.loads(plan.model.frame)["mass"] == 32.5
    assert (plan.model.physics, plan.model.pack.cells) == ("octa:frame.json", 12)
    assert boot_params(plan_of(text, "px4", "big.json"))["SIH_MASS"] == 32.5


def test_what_a_file_leaves_out_is_said():
    typical, pack = plan_of("frame: X\nmass: 2").model.unhonoured
    assert "gives no hover.throttle, hover.current, cruise" in typical
    assert "never empties" in pack


def test_a_file_without_a_gripper_keeps_the_payload_and_an_override_is_named():
    write("GRIP_ENABLE 0", "fleet/ours.param")
    plan = plan_of(HEXA + "payload: 2\nparam_files: [ours.param]")
    assert boot_params(plan)["GRIP_ENABLE"] == 1
    assert not list(plan.overridden_physics(plan.boot_params()))
    plan = evolve(plan, params={"GRIP_ENABLE": 0})
    assert "GRIP_ENABLE changed the physics" in next(plan.overridden_physics(plan.boot_params()))


def test_every_value_and_parameter_of_it_is_in_the_flights_key():
    write(DUMP, "fleet/ours.param")
    text = HEXA + "param_files: [ours.param]"
    keys = {plan_of(text).key(), plan_of(text.replace("lean: 20", "lean: 21")).key()}
    write(DUMP.replace("0.2", "0.25"), "fleet/ours.param")
    assert len(keys | {plan_of(text).key()}) == 3


@pytest.mark.parametrize("is_given", [False, True])
def test_a_run_keeps_the_aircraft_and_its_parameters(is_given):
    dump = write(DUMP, "fleet/ours.param")
    plan = plan_of(HEXA + "param_files: [ours.param]")
    if is_given:
        scenario = read_scenario(write("steps: [{takeoff: 5}]"), vocabulary())
        plan = make_plan(scenario, evolve(plan.settings, model="fleet/hexa.yaml"))
    stored_inputs.store(plan, Path("run"))
    dump.unlink()
    Path("fleet/hexa.yaml").unlink()
    again = stored_inputs.stored_plan(Path("run"), load_settings(), "copter")
    assert boot_params(again) == pytest.approx(boot_params(plan))
    assert (again.model.name, again.model.pack) == ("hexa.yaml", plan.model.pack)
    assert again.model.frame == plan.model.frame


def test_the_cockpit_offers_it_as_a_model():
    write(HEXA, "hexa.yaml")
    choices = Choices(load_settings(firmware="copter"))
    assert "hexa.yaml" in [model.name for _, model in choices.models["copter"]]
    assert choices.plan("copter", "hexa.yaml", None).model.pack.cells == 6


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ("mass: 9", "mass: 9000", "yaml:2: mass cannot be 9000.*grams"),
        ("mass: 9", "mass: 90", "no aircraft hovers on 14 W"),
        ("mass: 9", "", "`mass` is missing"),
        ("0.86", "860", "millimetres"),
        ("0.36", "36", "per cent"),
        ("22000", "22", "Is that in Ah"),
        ("0.015", "15", "milliohms"),
        ("0.015", "0.5", "would sag by 26 V"),
        ("cells: 6", "cells: 22.2", "volts"),
        ("lean: 20", "lean: 0.35", "radians"),
        ("speed: 15", "speed: 54", "km/h"),
        ("frame: hexa", "frame: hexxa", "yaml:1: unknown frame.*hexa"),
    ],
)
def test_a_wrong_unit_is_named(right, wrong, words):
    with pytest.raises(InputError) as caught:
        plan_of(HEXA.replace(right, wrong))
    assert re.search(words, f"{caught.value} {caught.value.remedy}", re.DOTALL)


def test_a_vtol_whose_parameters_switch_the_monitor_off_is_refused():
    vtol = HEXA.replace("hexa", "quadplane")
    assert plan_of(vtol, "plane").model.pack
    write("BATT_MONITOR 0", "fleet/ours.param")
    with pytest.raises(InputError, match="without a monitor of its current"):
        plan_of(vtol + "param_files: [ours.param]", "plane")


def test_the_trainer_does_not_stand_in_for_an_aircraft():
    with pytest.raises(InputError, match="cannot simulate the frame"):
        plan_of(firmware="trainer")


def test_check_tells_an_aircraft(cli):
    assert "hexa, 9 kg" in cli("check", write(HEXA, "hexa.yaml"))[1]
    assert read_aircraft(Path("hexa.yaml")).battery == Pack(6, 22000, 0.015)


def test_a_parameter_with_more_digits_than_the_autopilot_keeps_has_taken():
    for value in (0.222244846, 1400.76031, *np.random.default_rng(0).uniform(0, 99, 2000)):
        assert same(decoded(np.float32(value).tobytes(), 9, True), value)


def energy(name, **record):
    """Of 100 s at 36 A and 20 V, over a kilometre."""
    steady = np.ones(1001)
    signals = {"SYS_STATUS.current_battery": 3600 * steady}
    flight = Made(
        battery_voltage=20 * steady,
        armed=steady,
        true_north=np.arange(1001),
        true_east=0 * steady,
        **signals,
    )
    flown = FlightRecord(autopilot="ardupilot", pack=Pack(6, 10_000, 0.1), **record)
    return METRICS[name].measure(View(flight, None, flown, flight.span))


def test_energy_counts_what_the_pack_loses_in_itself():
    assert energy("energy_used").value == pytest.approx(20 + 3.6)
    assert energy("energy_per_km").value == pytest.approx(23.6)
    assert energy("energy_left").value == pytest.approx(6 * 3.74 * 10 - 23.6)


def test_a_pack_that_is_empty_in_the_air_is_found_though_the_simulator_flies_on():
    steady = np.ones(1001)
    current = {"SYS_STATUS.current_battery": 3600 * steady}
    flight = Made(battery_voltage=20 * steady, armed=steady, true_alt=9 * steady, **current)
    assert emptied_at(flight, FlightRecord(pack=Pack(6, 500, 0.1))) == pytest.approx(48.8, abs=0.2)
    assert emptied_at(flight, FlightRecord(pack=Pack(6, 1100, 0.1))) is None
    changed = FlightRecord(pack=Pack(6, 500, 0.1), pack_params=["SIM_BAT_MIN_PCT"])
    assert "SIM_BAT_MIN_PCT" in why_unknown(flight, changed)


def test_a_pack_that_did_not_begin_full_has_no_reserve_to_count():
    assert "SIM_BATT_VOLTAGE" in energy("energy_left", pack_params=["SIM_BATT_VOLTAGE"]).reason
