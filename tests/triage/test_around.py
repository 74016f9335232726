"""Impact, line coverage, fixes and audits."""

import json
import shutil
from pathlib import Path

import pytest
from practice import FAST_LANDING, HARD_LANDING, SLOW_CLIMB

PARAMETERS = """\
const AP_Param::Info Copter::var_info[] = {
    // @Param: LAND_SPEED
    // @DisplayName: Land speed
    // @Range: 30 200
    GSCALAR(land_speed, "LAND_SPEED", LAND_SPEED),
    // @Param: RTL_ALT
    GSCALAR(rtl_altitude, "RTL_ALT", 1500),
    // @Group: DRIFT_
    // @Path: ../libraries/Drift/Drift.cpp
    GOBJECT(drift, "DRIFT_", Drift),
};
#define LAND_SPEED 50
"""
LIBRARY = """\
const AP_Param::GroupInfo Drift::var_info[] = {
    // @Param: OPTIONS
    // @Bitmask: 0:Gently, 2:Backwards
    AP_GROUPINFO("OPTIONS", 1, Drift, _options, 1),
};
int Drift::update()
{
    return _options + 1;  // not rtl_altitude
}
"""
MODE = "void ModeDrift::run()\n{\n    descend(g.land_speed);\n    turn(1);\n}\n"
MODES = "\nclass ModeDrift : public Mode {\n    Number mode_number() const override { return Number::DRIFT; }\n};\n"
HELPER = """\
int main(int count, char **words)
{
    int height = 0;
    return height;
}
"""
CHANGED = """\
    int height = 0;
    // Only a comment.
    height += 0;
    if (count > 5) {
        height = 1;
    }
#ifdef NEVER
    height = 2;
#endif
"""


def put(fork, files):
    for name, text in files.items():
        (fork.path / name).parent.mkdir(parents=True, exist_ok=True)
        (fork.path / name).write_text(text)
    return fork.commit("Write sources")


def test_impact_names_modes_and_parameters_and_plans_what_the_suite_misses(fork, cli):
    files = {"ArduCopter/Parameters.cpp": PARAMETERS, "ArduCopter/mode.h": MODES}
    good = put(
        fork, files | {"ArduCopter/mode_drift.cpp": MODE, "libraries/Drift/Drift.cpp": LIBRARY}
    )
    put(
        fork,
        {
            "ArduCopter/mode_drift.cpp": MODE.replace("(1)", "(2)"),
            "libraries/Drift/Drift.cpp": LIBRARY.replace("+ 1", "+ 2"),
        },
    )
    words = [*fork.ends(good), "--vehicle", "copter", "--json"]
    (found,) = json.loads(cli("impact", "hop.yaml", *words)[1])
    assert (found["classes"], found["unflown_modes"]) == (["Drift", "ModeDrift"], ["DRIFT"])
    assert [(each["name"], each["bits"], each["default"]) for each in found["parameters"]] == [
        ("DRIFT_OPTIONS", {"0": "Gently", "2": "Backwards"}, 1),
        ("LAND_SPEED", {}, 50),
    ]
    assert [each["mode"] or each["params"] for each in found["plan"]] == [
        "DRIFT", {"DRIFT_OPTIONS": 0}, {"LAND_SPEED": 30}, {"DRIFT_OPTIONS": 5}, {"LAND_SPEED": 75},
    ]  # fmt: skip
    Path("drift.yaml").write_text(
        "params: {LAND_SPEED: {value: 60, why: w}}\nsteps: [takeoff, {mode: DRIFT}]"
    )
    (found,) = json.loads(cli("impact", "drift.yaml", *words)[1])
    assert (found["unflown_modes"], found["default_parameters"]) == ([], ["DRIFT_OPTIONS"])


@pytest.mark.skipif(
    not (shutil.which("gcc") and shutil.which("gcov")), reason="it needs gcc and gcov"
)
def test_changed_lines_are_split_into_run_not_run_and_not_built(fork, cli):
    good = put(fork, {"helper.c": HELPER})
    put(fork, {"helper.c": HELPER.replace("    int height = 0;\n", CHANGED), "elsewhere.c": HELPER})
    # The trainer's build keeps one file, so the helper is run from where it was linked.
    helper = Path("helper").absolute()
    fork.commit("Call it", other=f"import subprocess; subprocess.run([{str(helper)!r}])")
    build = "mkdir -p build && gcc $CFLAGS -c helper.c -o build/helper.o"
    build += f" && gcc $LDFLAGS build/helper.o -o '{helper}' && cp trainer.py build"
    code, out, err = cli(
        "coverage", "hop.yaml", *fork.ends(good), "--build-command", build, "--json"
    )
    assert code == 0, err
    assert [
        (s["file"], s["first"], s["last"], s["status"], s["scenarios"])
        for s in json.loads(out)[0]["stretches"]
    ] == [
        ("elsewhere.c", 3, 4, "not built", []),
        ("helper.c", 5, 6, "run", ["hop"]),
        ("helper.c", 7, 7, "not run", []),
        ("helper.c", 10, 10, "not built", []),
    ]
    assert not list(Path("runs").glob("*/gcov"))


def test_the_oracle_tells_each_kind_of_fix(fork, cli, investigate):
    fork.commit("Land faster", land=FAST_LANDING)
    bad = fork.harmless()
    _, found = investigate("--seeds", 2)
    slots = {
        "no effect": {"other": "pass  # only a comment"},
        "partial": {"land": FAST_LANDING.replace("70", "60")},
        "side effects": {"land": "pass", "climb": SLOW_CLIMB},
        "does not build": {"broken": "def"},
    }
    picks = []
    for name, lines in slots.items():
        fork.git("checkout", "-q", bad)
        picks += ["--pick", fork.commit(name, **lines)]
    patch = fork.git("diff", bad, f"{bad}~3", "--", "trainer.py") + "\n"
    Path("windows.patch").write_bytes(patch.replace("\n", "\r\n").encode("utf-16"))
    Path("stale.patch").write_text(patch.replace("= 70", "= 71").replace("index ", "x "))
    code, out, _ = cli(
        "fix", "--revert", *picks, "--patch", "windows.patch", "--patch", "stale.patch", "--json"
    )
    assert [(each["outcome"], each["identical"]) for each in json.loads(out)] == [
        ("fixes", True), *((name, False) for name in slots), ("fixes", True), ("does not apply", False),
    ]  # fmt: skip
    assert code == 0
    assert "side effects" in (Path(found["path"]) / "report.html").read_text()
    assert cli("fix", *picks[:2])[0] == 1


def test_an_audit_goes_by_the_code(fork, cli):
    fork.git("checkout", "-qb", "upstream")
    fixes = [
        fork.commit(slot, **{slot: f"FIXED = {n}"})
        for n, slot in enumerate(("note", "land", "other"))
    ]
    fork.git("checkout", "-q", "main")
    fork.commit("Mend it too, and go our own way", note="FIXED  =  0", other="OURS = 1")
    Path("fixes.csv").write_bytes(
        "\r\n".join(["Commit;Why", *(f"{each};x" for each in fixes), "abcdef12"]).encode(
            "utf-8-sig"
        )
    )
    code, out, _ = cli("audit", "--repo", fork.path, "--fixes", "fixes.csv", "--json")
    assert [each["status"] for each in json.loads(out)["fixes"]] == [
        "has_fix",
        "old_code",
        "diverged",
        "unknown",
    ]
    assert (code, "not the same as being affected" in out) == (1, True)
    fork.git("checkout", "-q", "upstream")
    fork.commit("Undo", land="pass")
    assert "was undone" in cli("audit", "--repo", fork.path, "--fixes", "fixes.csv")[1]


def test_an_unknown_investigation_and_a_clean_one_have_nothing_to_fix(fork, cli, investigate):
    assert "matches no investigations" in cli("fix")[2]
    fork.prose()
    investigate()
    code, _, err = cli("fix")
    assert (code, "nothing to fix" in err) == (2, True)
    fork.commit("Land hard", land=HARD_LANDING)
    assert cli("investigate", *fork.ends(), "--suite", "autotest")[0] == 2
