import pytest
from attrs import evolve
from helpers import fly

from flightdeck.engine.errors import Breakdown, Cause
from flightdeck.engine.exploration.judging.differences import Wording
from flightdeck.engine.exploration.judging.shrinking import shrunk
from flightdeck.engine.exploration.judging.troubles import trouble_of, with_final_hold
from flightdeck.engine.exploration.trial import Trial
from flightdeck.engine.judge.record import Ending
from flightdeck.engine.vehicles.kinds import KINDS


def test_shrinking_ends_where_no_step_item_or_parameter_can_go():
    mission = {"mission": [{"takeoff": 4}, {"speed": 3}, {"land": {}}]}
    steps = [{"set_param": {"C": 1, "D": 2}}, {"hold": 2}, mission, {"mode": "LAND"}, {"hold": 3}]
    needed = {"param:B", "param:D", "item:speed", "mode:LAND"}
    whole = Trial("copter", "quad", steps, {"A": 1, "B": 2}, ["WIND"])
    *_, least = shrunk(whole, lambda each: needed <= each.features)
    wanted = [{"set_param": {"D": 2}}, {"mission": [{"speed": 3}]}, {"mode": "LAND"}]
    assert least == Trial("copter", "quad", wanted, {"B": 2})


def test_a_flyaway_is_never_shrunk_to_a_flight_that_was_not_told_to_hold():
    whole = with_final_hold(Trial("copter", "", [{"takeoff": 5}, {"hold": 1}]), KINDS["px4 copter"])
    *_, least = shrunk(whole, lambda trial: "wait" in trial.steps[-1])
    assert least.steps == whole.steps[2:]


def test_a_reposition_on_px4_is_no_flyaway(real):
    steps = [
        {"takeoff": 4},
        {"command": "DO_REPOSITION", "params": [8, 1], "north": 2000, "alt": 10},
    ]
    trial = with_final_hold(
        Trial("copter", "", [*steps, {"hold": 3}], autopilot="px4"), KINDS["px4 copter"]
    )
    run = fly(trial.text(), firmware=real("px4"))
    assert (run.steps[-1].status, trouble_of(run, None)) == ("done", None)


def test_a_text_counts_only_if_both_builds_can_say_it(tmp_path):
    (good := tmp_path / "good").write_bytes(b"Fence Breached\0%s is low\0")
    (bad := tmp_path / "bad").write_bytes(b"Fence was crossed\0%s is low\0")
    wording = Wording([good], [bad])
    assert wording.is_shared("Battery is low")
    assert not wording.is_shared("Fence Breached")
    assert not wording.is_shared("Fence was crossed")


def test_a_vehicle_that_does_not_stop_when_told_to_is_a_flyaway():
    steps = [{"takeoff": 5}, {"mode": "LOITER"}, {"sticks": {"pitch": -1}, "for": 4}]
    trial = with_final_hold(Trial("copter", "", steps), KINDS["ardupilot copter"])
    assert trouble_of(fly(trial.text()), None) is None
    blown = fly(evolve(trial, params={"SIM_WIND_SPD": 60}).text())
    assert trouble_of(blown, None).kind == "flyaway"
    blinded = Trial("copter", "", [*steps, {"fault": "gps_loss"}])
    assert with_final_hold(blinded, KINDS["ardupilot copter"]) == blinded


@pytest.mark.parametrize(
    ("breakdown", "words", "kind"),
    [
        (Breakdown.ARITHMETIC, "Floating point exception", "floating-point exception"),
        (Breakdown.CRASH, "", "firmware crash"),
        (Breakdown.HANG, "", "hang"),
        (None, "", None),
        (Breakdown.CRASH, "PANIC: unknown simulated device: x", None),
    ],
)
def test_only_what_the_firmware_did_is_a_trouble(hover, breakdown, words, kind):
    trouble = trouble_of(hover, Ending(Cause.CRASH, "firmware_crashed", "", breakdown, words))
    assert (trouble and trouble.kind) == kind
