from pathlib import Path
from random import Random

import pytest

from flightdeck.engine.exploration.generating.aim import RETIRED, Aim
from flightdeck.engine.exploration.generating.generator import Generator
from flightdeck.engine.exploration.generating.parameters import ParameterChoices
from flightdeck.engine.exploration.generating.repertoire import Repertoire, SourceFacts
from flightdeck.engine.exploration.judging.troubles import with_final_hold
from flightdeck.engine.exploration.lessons import favours, note_outcome
from flightdeck.engine.exploration.trial import Trial
from flightdeck.engine.firmware.discovery import Firmware
from flightdeck.engine.firmware.models import frames_of
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.link.dialect import MESSAGE_IDS
from flightdeck.engine.source.parameters import Declared, Parameter
from flightdeck.engine.spec.scenario.reader import read_scenario
from flightdeck.engine.spec.scenario.values import check_values
from flightdeck.engine.vehicles.families import FAMILIES


def declared(*parameters):
    return [Declared(p, "", "", "a.cpp", range(n, n + 1), True) for n, p in enumerate(parameters)]


def repertoire_of(target):
    family = FAMILIES[target]
    source = SourceFacts(
        declared(Parameter("RC1_OPTION", "", 0, {"4": "RTL"})), messages=list(MESSAGE_IDS)
    )
    reported = dict.fromkeys(family.autopilot.known_names, 0.0)
    return Repertoire(family, list(frames_of(Firmware("any", target)).values()), reported, source)


@pytest.mark.parametrize("target", ["copter", "plane", "rover"])
def test_every_trial_and_every_variation_is_a_valid_scenario(target):
    repertoire, used = repertoire_of(target), set()
    aim = Aim({f"equipment:{name}": 0.3 for name in repertoire.equipment} | {"step:fence": 0.5})
    for number in range(60):
        model = Random(number).choice(list(repertoire.models))
        first, second = (Generator(repertoire, model, aim, {}, Random(number)) for _ in range(2))
        trial = first.new()
        assert second.new() == trial
        for each in (trial, first.varied(trial), with_final_hold(trial, first.kind)):
            check_values(
                read_scenario(Path("a.yaml"), vocabulary(), each.text().encode()), vocabulary()
            )
            used |= {feature.partition(":")[0] for feature in each.features}
    assert used == {"mode", "command", "aux", "item", "message", "fault", "param", "step"}


def test_what_the_firmware_lacks_is_not_asked_for_again():
    repertoire, aim = repertoire_of("copter"), Aim({"fault:gps_loss": 1})

    def asked(strikes):
        trials = (Generator(repertoire, "quad", aim, strikes, Random(n)).new() for n in range(30))
        return sum("fault:gps_loss" in each.features for each in trials)

    assert asked({}) > 10
    assert asked({"fault:gps_loss": RETIRED}) == 0


def test_a_feature_that_keeps_flights_from_the_change_loses_favour():
    outcomes = {}
    for number in range(12):
        is_off = number % 2
        note_outcome(
            Trial("copter", "quad", [], {"GUARD": 0} if is_off else {}), not is_off, outcomes
        )
    assert favours(outcomes)["param:GUARD"] < 0.2
    assert favours(outcomes)["model:quad"] == 1


def test_parameters_get_documented_values_and_the_link_s_own_are_left_alone():
    about = [
        Parameter("A_SPEED", "", 5, range=[2, 20]),
        Parameter("A_ACTION", "", 1, {"0": "None", "1": "Land", "7": "Brake"}),
        Parameter("A_OPTIONS", "", 1, bits={"0": "One", "3": "Eight"}),
        Parameter("B_TYPE", "", 0, {"0": "None", "4": "A serial one", "100": "SITL"}),
        Parameter("B_MAX", "", 7, range=[0.5, 9]),
        Parameter("C_NOT_BUILT", "", 0, range=[0, 1]),
        Parameter("SERIAL0_BAUD", "", 57, range=[1, 900]),
    ]
    reported = {"A_SPEED": 5, "A_ACTION": 1, "A_OPTIONS": 1, "B_TYPE": 0, "SERIAL0_BAUD": 57}
    parameters = ParameterChoices(FAMILIES["copter"], reported, declared(*about))
    drawn = {
        name: {parameters.draw(name, None, Random(n), lambda _: 0) for n in range(80)}
        for name in parameters.names
    }
    assert list(drawn) == ["A_SPEED", "A_ACTION", "A_OPTIONS", "B_TYPE", "B_MAX"]
    assert {2, 20} < drawn["A_SPEED"] <= set(range(2, 21))
    assert (drawn["A_ACTION"], drawn["A_OPTIONS"], drawn["B_TYPE"]) == ({0, 7}, {0, 8, 9}, {100})
    assert parameters.switches("B_MAX") == ["B_TYPE"]
