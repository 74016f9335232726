import pytest
from attrs import evolve
from helpers import fly

from flightdeck.engine.investigation.exploration.judging.behaviour import Measure
from flightdeck.engine.investigation.exploration.judging.differences import (
    Difference,
    Wording,
    on_every_seed,
)
from flightdeck.engine.investigation.exploration.judging.shrinking import shrunk
from flightdeck.engine.investigation.exploration.judging.troubles import told_to_stay, trouble_of
from flightdeck.engine.investigation.exploration.trial import Trial
from flightdeck.engine.vehicles.kinds import KINDS

HEIGHT = Measure("max", "true.alt", 0)


def test_shrinking_ends_where_no_step_item_or_parameter_can_go():
    mission = {"mission": [{"takeoff": 4}, {"speed": 3}, {"land": {}}]}
    steps = [{"set_param": {"C": 1, "D": 2}}, {"hold": 2}, mission, {"mode": "LAND"}, {"hold": 3}]
    needed = {"param:B", "param:D", "item:speed", "mode:LAND"}
    whole = Trial("copter", "quad", steps, {"A": 1, "B": 2}, ["WIND"])
    *_, least = shrunk(whole, lambda each: needed <= each.features)
    wanted = [{"set_param": {"D": 2}}, {"mission": [{"speed": 3}]}, {"mode": "LAND"}]
    assert least == Trial("copter", "quad", wanted, {"B": 2})


@pytest.mark.parametrize(
    ("key", "goods", "bads", "stands"),
    [
        (HEIGHT, [10.0, 10.4, 10.2], [14.0, 14.3, 13.9], True),
        (HEIGHT, [10.0, 13.0, 7.0], [14.0, 17.0, 15.0], False),
        (HEIGHT, [10.0, 14.0, 10.0], [14.0, 10.0, 14.0], False),
        ("mode", ["RTL", "RTL", "RTL"], ["LAND", "BRAKE", "LAND"], True),
        ("mode", ["RTL", "LAND", "RTL"], ["LAND", "RTL", "LAND"], False),
    ],
)
def test_a_difference_stands_only_beyond_the_spread_between_seeds(key, goods, bads, stands):
    seeds = [[Difference(key, "", "", 2, *pair)] for pair in zip(goods, bads, strict=True)]
    assert bool(on_every_seed(seeds)) == stands
    assert not on_every_seed([*seeds, []])


def test_a_text_counts_only_if_both_builds_can_say_it():
    wording = Wording(b"Fence Breached\0%s is low\0", b"Fence was crossed\0%s is low\0")
    assert wording.is_shared("Battery is low")
    assert not wording.is_shared("Fence Breached")
    assert not wording.is_shared("Fence was crossed")


def test_a_vehicle_that_does_not_stop_when_told_to_is_a_flyaway():
    steps = [{"takeoff": 5}, {"mode": "LOITER"}, {"sticks": {"pitch": -1}, "for": 4}]
    trial = told_to_stay(Trial("copter", "", steps), KINDS["ardupilot copter"])
    assert trouble_of(fly(trial.text())) is None
    blown = fly(evolve(trial, params={"SIM_WIND_SPD": 60}).text())
    assert trouble_of(blown).kind == "flyaway"
    blinded = Trial("copter", "", [*steps, {"fault": "gps_loss"}])
    assert told_to_stay(blinded, KINDS["ardupilot copter"]) == blinded


@pytest.mark.parametrize(
    ("code", "reason", "kind"),
    [
        ("firmware_crashed", 'the firmware exited, saying "Floating point exception"', "floating-point exception"),
        ("link_failed", "stage link: the firmware ended on signal 11; console.log has", "firmware crash"),
        ("simulator_frozen", "the thread 'main' runs without ever waiting", "hang"),
        ("simulator_frozen", "the thread 'net' is blocked in a system call", None),
        ("simulator_killed", "the simulator ended on signal 9", None),
        ("process_failed", 'the firmware exited with 1, saying "PANIC: unknown simulated device: x"', None),
    ],
)  # fmt: skip
def test_only_what_the_firmware_did_is_a_trouble(hover, code, reason, kind):
    trouble = trouble_of(evolve(hover, code=code, reason=reason))
    assert (trouble and trouble.kind) == kind
