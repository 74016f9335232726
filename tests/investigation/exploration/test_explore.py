"""Whole explorations, on variants of the trainer."""

import json
import sys
from pathlib import Path

import pytest
from practice import DYING, ROUNDING, SINKING, SLOW_CLIMB

from flightdeck.engine.exploration.search import Search

pytestmark = pytest.mark.usefixtures("brief")
GUARD = """\
from pymavlink import mavutil
link = mavutil.mavlink_connection("udpin:127.0.0.1:14550")
link.wait_heartbeat()
while True:
    if link.recv_match(type="GLOBAL_POSITION_INT", blocking=True).relative_alt > {height} * 1000:
        link.set_mode("LAND")
"""
REWORDED = (
    "enter = autopilot.Autopilot.enter; autopilot.Autopilot.enter = lambda self, mode: "
    "(enter(self, mode), setattr(self, 'said', [s.replace('Mode change to', 'Cannot go to') for s in self.said]))[0]"
)


@pytest.fixture
def explore(ask, fork):
    return lambda *words, **ends: ask("explore", *fork.ends(**ends), *words)


def build(cli, fork, name, rev="HEAD"):
    assert cli("firmware", "build", "--repo", fork.path, "--rev", rev, "--name", name)[0] == 0


def test_a_regression_that_no_scenario_flies_is_found_shrunk_and_bisected(cli, fork, explore):
    fork.harmless()
    culprit = fork.commit("Sink <b>slowly</b>", other=SINKING)
    fork.harmless()
    code, found = explore("--first", "--flights", 120)
    (finding,) = found["findings"]
    assert (code, finding["culprit"], finding["shrunk"]) == (1, culprit, True)
    assert finding["steps"] <= 3
    assert not finding["params"]
    assert "good build" in finding["summary"]
    assert found["flights"] <= 120
    for name, rev, verdict in (("before", fork.start, 0), ("after", "HEAD", 1)):
        build(cli, fork, name, rev)
        assert cli("run", finding["scenario"], "--firmware", name)[0] == verdict
    assert "Sink &lt;b&gt;slowly" in (Path(found["path"]) / "report.html").read_text()
    assert not (Path(found["path"]) / "trials").exists()


def test_rounding_and_rewording_are_no_finding(fork, explore):
    fork.commit("Tidy up", climb=ROUNDING, other=REWORDED)
    code, found = explore("--flights", 32)
    assert (code, found["outcome"], found["findings"]) == (0, "clean", [])
    assert 16 <= found["flights"] <= 32
    assert "Ordinary flights change slightly at" in found["answer"]


def test_a_commit_that_changes_every_flight_is_named_once_and_hides_no_other(fork, explore):
    rounding = fork.commit("Round", climb=ROUNDING)
    fork.harmless()
    culprit = fork.commit(
        "Sink a little",
        other=SINKING.replace("(0j, -0.8, 0.0)", "(*steer(self)[:2], steer(self)[2] + 1e-4)"),
    )
    code, found = explore("--first", "--flights", 160)
    assert [commit["id"] for shift in found["shifts"] for commit in shift["commits"]] == [rounding]
    assert (code, [finding["culprit"] for finding in found["findings"]]) == (1, [culprit])
    assert {change["nearness"] for change in found["changes"]} == {"not_counted"}


def test_what_a_later_commit_takes_back_is_no_finding(fork, explore):
    fork.commit("Sink slowly", other=SINKING)
    fork.commit("Round", climb=ROUNDING)
    fork.commit("Take it back", other="pass")
    assert explore("--flights", 70)[1]["findings"] == []


def test_a_finding_in_a_merged_branch_does_not_close_its_other_commits(fork, explore):
    fork.git("checkout", "-qb", "side")
    culprits = {fork.commit("Climb slowly", climb=SLOW_CLIMB), fork.commit("Die", other=DYING)}
    fork.git("checkout", "-q", "main")
    fork.git("merge", "-q", "--no-ff", "side", "-m", "Merge")
    found = explore("--flights", 90)[1]
    assert found["findings"][0]["kind"] == "firmware crash"
    assert sorted(finding["culprit"] for finding in found["findings"]) == sorted(culprits)


def test_two_programs_are_told_apart_by_a_pair_of_scenarios(cli, ask):
    for name, height in (("old", 200), ("new", 2)):
        Path(f"{name}.py").write_text(GUARD.format(height=height))
    words = [
        "--program",
        f"{sys.executable} new.py",
        "--against-program",
        f"{sys.executable} old.py",
    ]
    code, found = ask("explore", "--firmware", "trainer", *words, "--first", "--flights", 44)
    (finding,) = found["findings"]
    twin = finding["scenario"].replace(".yaml", "_before.yaml")
    assert (
        code,
        *(cli("run", file, "--firmware", "trainer")[0] for file in (twin, finding["scenario"])),
    ) == (1, 0, 1)


def test_programs_that_never_connect_have_not_been_compared(ask):
    idle = f"{sys.executable} -c pass"
    words = ["--program", idle, "--against-program", f"{idle} old", "--flights", 20]
    code, found = ask("explore", "--firmware", "trainer", *words)
    assert (code, found["outcome"]) == (3, "inconclusive")


def test_it_ends_once_every_change_has_its_one_finding(fork, explore):
    culprit = fork.commit("Sink slowly", other=SINKING)
    found = explore("--flights", 400)[1]
    assert [finding["culprit"] for finding in found["findings"]] == [culprit]
    assert (found["flights"] < 120, found["changes"]) == (True, [])


def test_what_the_last_round_shows_is_not_lost_to_the_budget(fork, explore):
    fork.harmless(2)
    culprit = fork.commit("Die at once", broken="1 / 0")
    (finding,) = explore("--minutes", 0.001, "--first")[1]["findings"]
    assert (finding["kind"], finding["culprit"]) == ("firmware crash", culprit)
    code, found = explore("--flights", 20, "--fresh")
    assert (code, found["flights"] <= 20) == (3, True)
    assert "A larger budget would confirm" in found["answer"]
    assert Path(finding["scenario"]).exists()


def test_one_build_is_searched_for_crashes(cli, ask, fork):
    fork.commit("Divide by zero", other=DYING)
    build(cli, fork, "mine")
    code, found = ask("explore", "--firmware", "mine", "--first", "--flights", 60)
    (finding,) = found["findings"]
    assert (code, finding["kind"], finding["culprit"]) == (1, "firmware crash", None)
    assert finding["steps"] <= 2
    assert ask("run", finding["scenario"], "--firmware", "mine")[1][0]["code"] == "firmware_crashed"


def test_a_seed_fixes_it_and_an_interrupted_one_goes_on_to_the_same_end(cli, ask, monkeypatch):
    def state(runs):
        return json.loads(next(Path(runs).glob("explorations/*/exploration.json")).read_text())

    def interrupted(search, size):
        flown = whole(search, size)
        if search.progress.trials > 4:
            raise KeyboardInterrupt
        return flown

    words, whole = ["explore", "--firmware", "trainer", "--seed", 3, "--flights", 20], Search.round
    ask(*words, "--runs-dir", "whole", "-j", "2")
    with monkeypatch.context() as patch:
        patch.setattr(Search, "round", interrupted)
        assert cli(*words, "--runs-dir", "cut")[0] == 130
    assert state("cut")["progress"]["trainer"]["trials"] == 4
    ask(*words, "--runs-dir", "cut")
    assert state("cut")["progress"] == state("whole")["progress"]
    assert state("cut")["flights"] == state("whole")["flights"] <= 20


def test_the_next_exploration_starts_from_the_corpus_and_minutes_end_one(ask):
    words = ["explore", "--firmware", "trainer", "--minutes", 0.001]
    assert ask(*words)[1]["trials"] == 4
    kept = json.loads(Path("runs/explorations/corpus-trainer.json").read_text())["kept"]
    later = json.loads(Path(ask(*words, "--seed", 1)[1]["path"], "exploration.json").read_text())
    assert later["progress"]["trainer"]["corpus"][0]["trial"] == kept[-1]["trial"]


def test_investigate_and_nightly_explore_after_the_suite(cli, ask, fork, investigate):
    culprit = fork.commit("Sink slowly", other=SINKING)
    assert investigate()[0] == 0
    code, found = investigate("--explore", "--flights", 60)
    assert (code, [each["commit"] for each in found["culprits"]]) == (1, [culprit])
    assert ask("fix", "latest")[0] == 0
    words = ["hop.yaml", "--repo", fork.path, "--since", fork.start, "--explore", "--flights", 60]
    assert ask("nightly", *words)[1][0]["culprits"][0]["commit"] == culprit


def test_a_range_that_changes_only_prose_flies_nothing(fork, explore):
    fork.prose()
    code, found = explore()
    assert (code, found["outcome"], found["flights"]) == (0, "no_difference", 0)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("explore", "nothing to explore"),
        ("explore --good a --bad b", "need --repo"),
        ("explore --repo . --good a", "both ends"),
        ("explore --repo . --good a --bad b --firmware trainer", "its own firmware"),
        ("explore --firmware trainer --flights 3", "at least 20"),
        ("explore --firmware trainer --minutes nan", "above 0"),
        ("explore --firmware trainer --seed -1", "--seed"),
        ("explore --firmware trainer --vehicle plane", "Use one of: trainer"),
        ("explore --firmware trainer --against nothing", "no firmware is registered"),
        ("explore --firmware trainer --lua nothing.lua", "no such file"),
        ("explore --firmware trainer --program nothing", "not on PATH"),
        ("explore --firmware trainer --against-program sh", "--program and --against-program"),
        ("explore --firmware trainer --model glider", "no model 'glider'"),
        ("investigate --repo . --good a --bad b --flights 50", "Add --explore"),
    ],
)
def test_bad_usage_is_refused_with_a_remedy(cli, words, said):
    code, _, err = cli(*words.split())
    assert (code, said in err) == (2, True), err
