"""From a diff to weights and line counts, on a small firmware that is laid out like ArduCopter."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path
from random import Random
from types import SimpleNamespace

import pytest
from helpers import write

from flightdeck.engine.exploration.aiming.changes import Changes, Sources, own_files
from flightdeck.engine.exploration.aiming.hints import Hints
from flightdeck.engine.exploration.aiming.levers import Levers
from flightdeck.engine.exploration.aiming.routes import Routes
from flightdeck.engine.exploration.aiming.tracing import Tracer, builds_part, nearness, stopped_by
from flightdeck.engine.exploration.aiming.weights import Aiming
from flightdeck.engine.exploration.generating.aim import Aim
from flightdeck.engine.exploration.generating.generator import Generator
from flightdeck.engine.exploration.generating.recipe import Recipe
from flightdeck.engine.exploration.generating.repertoire import (
    Repertoire,
    SourceFacts,
    read_source,
)
from flightdeck.engine.files import write_json
from flightdeck.engine.firmware.counting import compiler_prefix
from flightdeck.engine.firmware.discovery import TRAINER
from flightdeck.engine.firmware.git import Repo
from flightdeck.engine.firmware.models import frames_of
from flightdeck.engine.source.cpp import definitions
from flightdeck.engine.source.diffs import bare
from flightdeck.engine.vehicles.families import FAMILIES

CABLE = "libraries/AP_Cable/AP_Cable.cpp"
FILES = {
    "ArduCopter/wscript": "ap_libraries=['AP_Cable']",
    "Rover/wscript": "ap_libraries=['AR_Wheels']",
    "ArduCopter/Parameters.cpp": """
        // @Param: BEEP
        // @Range: 0 9
        GSCALAR(beep, "BEEP", 1),
        // @Group: CABLE_
        // @Path: ../libraries/AP_Cable/AP_Cable_Params.cpp
        """,
    "libraries/AP_Cable/AP_Cable_Params.cpp": """
        // @Param: ENABLE
        // @Values: 0:Off,1:On
        AP_GROUPINFO_FLAGS("ENABLE", 0, AP_Cable, _enable, 0, AP_PARAM_FLAG_ENABLE),
        // @Param: OPTIONS
        // @Bitmask: 0:Blink
        // @Bitmask: 1:Keep slack
        // @Bitmask: 5:Lock
        AP_GROUPINFO("OPTIONS", 1, AP_Cable, _options, 0),
        """,
    "libraries/AP_Cable/AP_Cable.h": """
        struct AP_Cable {
            enum class Option { BLINK = (1U << 0), KEEP_SLACK = (1U << 1), LOCK = (1U << 5) };
            enum class State { IDLE, JAMMED };
            int _options, length;
            State state;
            bool has(Option option) const { return (_options & int(option)) != 0; }
            bool keeps_slack() { return _options & 2; }
            void jam() { state = State::JAMMED; }
            void pay_out(int by);
        };
        """,
    CABLE: """
        #include "AP_Cable.h"
        void AP_Cable::pay_out(int by)
        {
            if (keeps_slack()) {
                length += by * 2;
            }
            length += by;
        }
        """,
    "libraries/AP_Mission/AP_Mission.cpp": "case MAV_CMD_DO_WINCH: case MAV_CMD_DO_SPRAYER:",
    "ArduCopter/mode_auto.cpp": """
        #include "../libraries/AP_Cable/AP_Cable.h"
        enum { MAV_CMD_DO_SPRAYER, MAV_CMD_DO_WINCH };
        AP_Cable cable;
        void start_command(int id)
        {
            switch (id) {
            case MAV_CMD_DO_SPRAYER:
                cable.jam();
                break;
            case MAV_CMD_DO_WINCH:
                cable.pay_out(1);
                break;
            }
        }
        int main(int count, char **words)
        {
            cable._options = *words[2] - '0';
            start_command(*words[1] - '0');
        }
        """,
}


GUARD = "    if (has(Option::LOCK) && state == State::JAMMED) {\n        return;\n    }\n"


@pytest.fixture
def changed(fork):
    """Commits the cable as `before` makes it, and then as `after` does."""

    def commit(before, after):
        for path, text in FILES.items():
            write(text, fork.path / path)
        cable, ends = (fork.path / CABLE).read_text(), []
        for edit in (before, after):
            (fork.path / CABLE).write_text(edit(cable))
            ends.append(fork.commit("Change the cable"))
        repo = Repo(fork.path)
        source = read_source(repo, ends[1], FAMILIES["copter"])
        models = list(frames_of(TRAINER).values())[:1]
        repertoire = Repertoire(FAMILIES["copter"], models, {"BEEP": 1, "CABLE_ENABLE": 0}, source)
        changes = Changes(Sources(repo), tuple(ends), "copter", [CABLE], source.parameters)
        levers = Levers(repertoire, {}, "")
        return SimpleNamespace(
            repo=repo, ends=ends, repertoire=repertoire, changes=changes, levers=levers
        )

    return commit


@pytest.fixture
def change(changed):
    return changed(str, lambda cable: cable.replace("* 2", "* 3"))


@pytest.fixture
def lost_guard(changed):
    return changed(lambda cable: cable.replace("    if (keeps", f"{GUARD}    if (keeps"), str)


def test_a_condition_that_only_the_good_side_has_gives_the_option_the_state_and_their_order(
    lost_guard,
):
    (only,) = lost_guard.changes.all
    recipes = Routes(only, lost_guard.levers).in_order()
    assert ({"CABLE_OPTIONS": 32}, ["item:DO_SPRAYER", "item:DO_WINCH"]) in [
        ({name: value for name, value in recipe.params.items() if value}, recipe.moves)
        for recipe in recipes
    ]
    assert "item:DO_WINCH" in recipes[0].moves + recipes[1].moves


def test_overrides_that_have_gone_are_changes_though_no_caller_changed(changed):
    overrides = "void Reel::pay_out(int by) {}\nbool Reel::keeps_slack() { return true; }\n"
    names = [change.name for change in changed(lambda cable: cable + overrides, str).changes.all]
    assert names == ["Reel::pay_out", "Reel::keeps_slack"]


@pytest.mark.parametrize("condition", ['"NSEW"[by] == length', "by &&", "!", "(int)", "[](){}()"])
def test_odd_or_broken_conditions_still_give_recipes(changed, condition):
    change = changed(str, lambda cable: cable.replace("keeps_slack()", condition))
    assert all(Routes(one, change.levers).in_order() for one in change.changes.all)


def test_a_trial_follows_its_recipe(change):
    recipe = Recipe({"CABLE_OPTIONS": 32}, ["item:DO_SPRAYER", "item:DO_WINCH"])
    model = next(iter(change.repertoire.models))
    trials = [
        Generator(change.repertoire, model, Aim(), {}, Random(n)).new(recipe) for n in range(30)
    ]
    in_order = [trial for trial in trials if re.search("(?s)DO_SPRAYER.*DO_WINCH", trial.text())]
    assert len(in_order) == 30
    assert sum(trial.all_params.get("CABLE_OPTIONS") == 32 for trial in trials) > 20
    assert all(trial.params["CABLE_ENABLE"] == 1 for trial in trials)


@pytest.mark.parametrize(
    ("old", "new", "count"),
    [
        ("length += by", "length  +=  /* all of it */ by", 0),
        ('say("paid out")', 'say("it is paid out")', 0),
        ('say("paid out %d", by)', 'say("paid out %s", by)', 1),
        ('find("CABLE_A")', 'find("CABLE_B")', 1),
    ],
)
def test_only_layout_comments_and_wording_are_no_change(changed, old, new, count):
    edits = (
        lambda cable, line=line: cable.replace("length += by;", f"{line};") for line in (old, new)
    )
    assert len(changed(*edits).changes.all) == count


def test_the_aim_is_the_item_that_calls_the_change_and_the_option_that_guards_it(change):
    (only,) = change.changes.all
    aim = Aiming(change.levers).aim(only.hints)
    assert only.name == "AP_Cable::pay_out"
    assert aim["item:DO_WINCH"] > 0.8 > 0.2 > aim["item:DO_SPRAYER"]
    assert aim["param:CABLE_OPTIONS"] > 0.5 > 0.1 > aim["param:BEEP"]
    model = next(iter(change.repertoire.models))
    trials = [Generator(change.repertoire, model, aim, {}, Random(n)).new() for n in range(100)]
    optioned = [each for each in trials if "CABLE_OPTIONS" in each.all_params]
    assert all(each.params["CABLE_ENABLE"] == 1 for each in optioned)
    slack = [each for each in optioned if each.all_params["CABLE_OPTIONS"] & 2]
    assert sum("item:DO_WINCH" in each.features for each in slack) >= 15


def test_a_library_that_only_another_vehicle_lists_is_not_this_one_s(change):
    paths = [CABLE, "libraries/AR_Wheels/a.cpp", "libraries/AP_Math/b.cpp"]
    assert own_files(change.repo, change.ends[1], "copter", paths) == [CABLE, paths[2]]


needs_gcc = pytest.mark.skipif(
    not (shutil.which("g++") and shutil.which("gcov")), reason="it needs GCC"
)


def counting(fork, change, side):
    """Builds one side, and returns its tracer and a function that runs it for its counts."""
    counted, tree = change.changes.files_to_count(), fork.path.with_name(f"side{side}")
    fork.git("worktree", "add", "-q", "--detach", tree, change.ends[side])
    (tree / "build").mkdir()
    compiler = shlex.join([*compiler_prefix(tree, counted), "g++"])
    compiling = [f"{compiler} ../{path} -c -o {index}.o" for index, path in enumerate(counted)]
    script = " && ".join([*compiling, f"{compiler} 0.o 1.o -o firmware"])
    subprocess.run(["sh", "-c", script], cwd=tree / "build", check=True)
    write_json(tree / "build.json", {"schema": 1, "tree": str(tree)})
    tracer = Tracer(tree, change.changes.all, is_new=bool(side))

    def ran(*words):
        run = Path("".join(words)).absolute()
        subprocess.run(
            [tree / "build/firmware", *words], env={"GCOV_PREFIX": run / "gcov"}, check=True
        )
        return tracer.take(SimpleNamespace(path=run), counted)

    return tracer, ran


@needs_gcc
def test_counts_tell_how_near_a_flight_came_what_stopped_it_and_whether_it_can_differ(fork, change):
    assert change.changes.files_to_count() == ["ArduCopter/mode_auto.cpp", CABLE]
    (tracer, ran), (only,) = counting(fork, change, 1), change.changes.all
    flights = [ran("0", "2"), ran("1", "0"), ran("1", "2")]
    assert nearness(only, flights[0]) < nearness(only, flights[1]) < nearness(only, flights[2])
    assert [tracer.meets(only, counts) for counts in flights] == [False, False, True]
    told = [
        [str(obstacle.gate) for obstacle in stopped_by(only, counts)][:1] for counts in flights[:2]
    ]
    assert told == [["id == MAV_CMD_DO_WINCH"], ["keeps_slack()"]]
    compiler_prefix(tracer.gcov.build, ())
    assert not list(tracer.gcov.build.glob("build/*.o")), (
        "a plain build would link objects that count"
    )


@needs_gcc
def test_the_builds_part_only_where_a_condition_that_has_gone_would_have_held(fork, changed):
    guard = "    if (_options == 1) {\n        return;\n    }\n"
    change = changed(lambda cable: cable.replace("    if (keeps", f"{guard}    if (keeps"), str)
    (_, before), (tracer, after) = (counting(fork, change, side) for side in (0, 1))
    (only,) = change.changes.all
    assert [builds_part(only, before("1", option), after("1", option)) for option in "012"] == [
        False,
        True,
        False,
    ]
    assert tracer.meets(only, after("1", "1"))


def test_branches_of_an_if_that_each_open_a_block_hide_no_function():
    code = "#define A(x) { \\\n x;\nvoid a() {\n#if B\n if (b) {\n#else\n if (c) {\n#endif\n }\n}\nvoid d() {\n}\n"
    found = [(each.name, each.lines) for each in definitions(bare(code))]
    assert found == [("a", range(3, 11)), ("d", range(11, 13))]


def test_a_changed_driver_is_flown_with_its_simulated_device():
    family, hints = FAMILIES["copter"], Hints()
    models = list(frames_of(TRAINER).values())[:1]
    reported = dict.fromkeys(("RNGFND1_TYPE", "SERIAL5_PROTOCOL"), 0)
    repertoire = Repertoire(family, models, reported, SourceFacts())
    hints.hear("libraries/AP_RangeFinder/AP_RangeFinder_Wasp.cpp", "rangefinder", 1)
    aim = Aiming(Levers(repertoire, {}, "")).aim(hints)
    trials = [Generator(repertoire, models[0].name, aim, {}, Random(n)).new() for n in range(20)]
    fitted = [each.params for each in trials if each.device == "wasp"]
    assert len(fitted) > 10
    assert {(each["RNGFND1_TYPE"], each["SERIAL5_PROTOCOL"]) for each in fitted} == {(18, 9)}
