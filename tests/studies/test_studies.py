"""Campaigns, experiments, comparisons, the gate and the search, on the trainer."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from helpers import FLIGHTDECK, survivors, wait_for, write

import flightdeck
from flightdeck.engine.evidence.index import read_index
from flightdeck.engine.simulators.trainer.simulator import Trainer

HOP = "inputs: {height: 3}\nsteps: [{takeoff: height}, land]\nexpect: [{id: low, never: alt > 6}]\n"


@pytest.fixture
def hop():
    return write(HOP, "scenarios/hop.yaml")


@pytest.fixture
def ask(cli):
    def run(*words):
        code, out, err = cli(*words, "--json")
        assert out, err
        return code, json.loads(out)

    return run


def finished(folder="runs"):
    return sorted(Path(folder).glob("*/result.json"))


def test_a_campaign_draws_its_ranges_and_names_the_worst_seed(ask, hop):
    code, found = ask("campaign", hop, "-n", 6, "--vary", "height=2..9", "--preset", "realistic")
    heights = {each["seed"]: each["drawn"]["height"] for each in found["runs"]}
    passes = sum(each < 5.9 for each in heights.values())
    assert (code, found["counts"]["pass"], found["clean_pass_rate"]) == (1, passes, passes / 6)
    assert found["metrics"]["max_altitude"]["mean"] == pytest.approx(
        sum(heights.values()) / 6, abs=0.2
    )
    assert found["worst"]["seed"] == max(heights, key=heights.get)
    (again,) = ask(*found["worst"]["reproduce"].split()[1:])[1]
    assert again["digest"] == found["runs"][found["worst"]["seed"]]["digest"]


def test_a_killed_campaign_resumes_to_the_document_that_its_shards_give(ask, hop):
    words = ["campaign", str(hop), "-n", "6"]
    process = psutil.Popen([*FLIGHTDECK, *words, "--jobs", "2"], stderr=subprocess.DEVNULL)
    wait_for(lambda: len(finished()) >= 2)
    children = process.children(recursive=True)
    process.kill()
    assert not survivors(children)
    kept = [each for each in finished() if json.loads(each.read_text())["verdict"] == "pass"]
    resumed = ask(*words)
    assert (
        len([each for each in read_index(Path("runs")) if each.verdict == "pass"]) == 6 > len(kept)
    )
    assert ask(*words, "--runs-dir", "other", "--shard", "1/2")[1]["missing_seeds"] == [1, 3, 5]
    assert ask(*words, "--runs-dir", "other", "--shard", "2/2") == resumed


def test_only_an_infrastructure_error_is_retried_and_the_retry_is_shown(cli, hop, monkeypatch):
    start, starts = Trainer.start, []

    def breaks_once(simulator):
        starts.append(simulator)
        return start(simulator) if len(starts) > 1 else 1 / 0

    monkeypatch.setattr(Trainer, "start", breaks_once)
    _, out, err = cli("campaign", hop, "-n", 2, "--jobs", 1, "--set", "height=8")
    assert (len(starts), err.count("retry of flight 1"), "need a retry: 0." in out) == (3, 1, True)


def test_a_damaged_run_is_listed_and_left_out(ask, hop):
    ask("campaign", hop, "-n", 2)
    finished()[0].write_text("{")
    _, found = ask("campaign", hop, "-n", 2, "--shard", "3/3")
    assert (found["n"], found["verdict"], found["damaged"]) == (
        1,
        "invalid",
        [finished()[0].parent.name],
    )


def in_flight(worker):
    with suppress(psutil.Error, OSError):
        return any(
            Path(each.cwd(), "flight.bin").stat().st_size > 20_000 for each in worker.children()
        )


def test_a_cluster_gives_the_same_digests_although_a_worker_is_killed(cli, ask, hop):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{free.getsockname()[1]}"
    worker = ["distributed.cli.dask_worker", address, "--nthreads", "1", "--no-nanny"]
    commands = [["distributed.cli.dask_scheduler", "--host", address], worker, worker]
    loopback = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    cluster = [
        psutil.Popen(
            [sys.executable, "-m", *each, *loopback, *(["--host", "127.0.0.1"] * (each is worker))],
            stderr=subprocess.DEVNULL,
        )
        for each in commands
    ]
    try:
        words = ["campaign", str(hop), "-n", "6", "--speed", "30"]
        client = subprocess.Popen(
            [*FLIGHTDECK, *words, "--cluster", address, "--json"],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        wait_for(lambda: in_flight(cluster[1]))
        os.kill(cluster[1].pid, signal.SIGKILL)
        out, err = client.communicate(timeout=120)
    finally:
        for each in cluster:
            each.kill()
    assert client.returncode == 0, err.decode()
    assert json.loads(out) == ask(*words, "--runs-dir", "here")[1]
    assert b"its worker was lost" in err
    assert cli("verify", "latest")[0] == 0


def test_an_experiment_reports_differences_and_keeps_the_standing_limits(ask, cli, hop):
    text = """
        question: Is it harder?
        scenario: scenarios/hop.yaml
        model: trainer
        runs: 2
        arms: {slow: {}, fast: {params: {LAND_SPEED: 90}}}
        compare: {metrics: [touchdown_speed]}
        expect: [{id: gentle, arm: fast, of: touchdown_speed, stat: difference, at_most: 0.2}]
        limits: {out_of_scope: [Slopes.]}
    """
    code, found = ask("experiment", write(text))
    (change,) = found["differences"]["fast"]
    assert (code, change["n"], change["outcome"], found["criteria"][0]["outcome"]) == (
        1,
        2,
        "degraded",
        "failed",
    )
    assert change["difference"] == pytest.approx(0.4, abs=0.03)
    assert [len(each) for each in found["limits"].values()] == [1, 1, 1, 2]
    assert (
        "case.yaml:7: unknown arm 'fats'"
        in cli("check", write(text.replace("arm: fast", "arm: fats")))[2]
    )
    assert cli("experiment")[1].count("?") == 2


@pytest.mark.parametrize("line", ["runs: 2.5", "schema: 2", "compare: {tolerances: {all: much}}"])
def test_a_mistake_in_an_experiment_names_its_line(cli, line):
    text = f"question: Why?\nscenario: hover\nmodel: quad\narms: {{a: , b: }}\n{line}"
    code, _, err = cli("check", write(text))
    assert (code, "case.yaml:5:" in err) == (2, True)


def test_a_preset_of_a_newer_schema_is_refused(cli):
    code, _, err = cli("campaign", "hover", "--preset", write("schema: 2\ntrainer: {}"))
    assert (code, "case.yaml:1: schema 2 is unknown" in err) == (2, True)


def test_compare_refuses_what_is_not_intended_and_finds_what_got_worse(ask, hover, run_copy):
    assert ask("compare", run_copy, "--baseline", hover.path)[1]["outcome"] == "identical"
    words = [
        "compare",
        flightdeck.run("hover", params={"LAND_SPEED": 60}).path,
        "--baseline",
        hover.path,
    ]
    assert ask(*words)[0] == 3
    code, found = ask(*words, "--intended", "params")
    outcomes = [
        found["metrics"][name]["outcome"]
        for name in ("touchdown_speed", "land-1.duration", "time_to_altitude")
    ]
    assert (code, outcomes, "first differ at 3" in found["first_divergence"]) == (
        1,
        ["degraded", "improved", "identical"],
        True,
    )
    assert (
        ask(
            *words,
            "--intended",
            "params",
            "--tolerance",
            "all=50%",
            "--tolerance",
            "landing_offset=1",
        )[0]
        == 0
    )
    result = json.loads((run_copy / "result.json").read_text())
    result["metrics"]["peak_rate"]["value"] = None
    (run_copy / "result.json").write_text(json.dumps(result))
    assert ask("compare", run_copy, "--baseline", hover.path)[1]["findings"] == [
        "peak_rate vanished"
    ]
    (run_copy / "fingerprint.json").unlink()
    assert "unknown" in ask("compare", run_copy, "--baseline", hover.path)[1]["refusals"][0]


def test_the_gate_keeps_its_outcomes_apart(ask, hop):
    def gate(*words):
        code, (found,) = ask("gate", *words)
        return code, found["outcome"], len(found["runs"])

    assert gate() == (3, "no_baseline", 1)
    assert gate("--update", "--seeds", 3) == (0, "updated", 3)
    assert gate() == (0, "identical", 1)
    assert gate("--param", "LAND_SPEED=50.05") == (0, "unchanged", 3)
    assert gate("--param", "LAND_SPEED=60", "--junit", "j.xml", "--summary", "s.md") == (
        1,
        "regression",
        3,
    )
    assert (
        "fail/regression" in Path("j.xml").read_text(),
        "touchdown_speed" in Path("s.md").read_text(),
    ) == (True, True)
    assert gate("--param", "MISSING=1") == (4, "error", 1)
    assert gate("plane_circuit") == (5, "skipped", 1)
    write(HOP.replace("> 6", "> 7"), hop)
    assert gate() == (3, "no_baseline", 3)


def test_the_gate_compares_a_change_of_parameters_and_shows_what_it_accepts(cli, hop):
    assert cli("gate", "--update", "--seeds", 2, "--param", "RTL_ALT=2000")[0] == 0
    write(f"{HOP}\nparams: {{LAND_SPEED: 60}}", hop)
    code, out, _ = cli("gate")
    assert (code, "touchdown_speed" in out, "--update" in out) == (1, True, False)
    assert "LAND_SPEED from the default to 60" in out
    assert "RTL_ALT from 2000 to the default" in out
    write(hop.read_text().replace("> 6", "> 7"), hop)
    for words, expected in ((["gate"], 3), (["gate", "--update", "--seeds", 1], 0)):
        code, out, _ = cli(*words)
        assert (code, "> 7" in out, "touchdown_speed" in out) == (expected, True, True)
    (path,) = Path("baselines").iterdir()
    path.write_text(json.dumps(json.loads(path.read_text()) | {"metrics": {}}))
    assert cli("gate", "--param", "LAND_SPEED=90")[0] == 3


def test_the_gate_misses_no_baseline_and_works_from_anywhere_in_the_project(cli, hop, monkeypatch):
    write("runs_dir = 'runs'", "flightdeck.toml")
    assert cli("gate", "--update", "--seeds", 1)[0] == 0
    write("{}", "baselines/gone.trainer.json")
    monkeypatch.chdir("scenarios")
    code, out, _ = cli("gate", "--resume")
    assert (code, "1 identical. Not checked: gone.trainer.json." in out) == (0, True)
    assert cli("gate", "--shard", "2/2")[0] == 0
    write("requires: {autopilot: px4}\nsteps: [land]", "hop.yaml")
    code, out, _ = cli("gate", "hop")
    assert (code, "no longer flies" in out) == (3, True)


def test_search_brackets_the_boundary_and_saves_a_case_that_fails(ask, hop):
    code, found = ask("search", hop, "--vary", "height=2..18", "--tolerance", 0.25)
    boundary = found["boundary"]
    assert (code, found["clean"], len(found["flights"]) <= 12) == (0, True, True)
    assert 5.7 < boundary["pass"] < boundary["fail"] <= boundary["pass"] + 0.2501 < 6.4
    assert flightdeck.run(found["failing_scenario"]).code == "criterion_failed"


def test_search_finds_a_failure_between_two_passes_and_says_that_it_is_not_clean(ask):
    path = write(
        "inputs: {height: 3}\nsteps: [{takeoff: height}]\nexpect: [{metric: abs(max_altitude - 7) > 1}]"
    )
    found = ask("search", path, "--vary", "height=2..18")[1]
    assert (found["clean"], "turns 2 times" in found["answer"]) == (False, True)


def test_status_and_coverage_come_from_real_runs_only(ask, run_copy):
    def stored(number, **changes):
        path = Path(
            shutil.copytree(run_copy, f"runs/2030010{number}T000000Z_hover_00000{number}"),
            "result.json",
        )
        path.write_text(json.dumps(json.loads(path.read_text()) | {"tier": "sitl"} | changes))

    def claim():
        code, claims = ask("status", "hover")
        return code, claims[0]["status"], len(claims[0]["runs"])

    assert (claim(), ask("coverage")[0]) == ((3, "untested", 0), 3)
    stored(1)
    assert claim() == (0, "passed", 1)
    flown = {each["name"] for each in ask("coverage")[1] if each["flown"]}
    assert flown == {
        "copter_takeoff",
        "copter_land",
        *(f"hover/{each.id}" for each in flightdeck.load_run(run_copy).criteria),
    }
    stored(2, verdict="fail")
    assert claim() == (1, "flaky", 2)
    stored(3, verdict="fail", setup={"firmware": "another", "params": ""})
    assert claim() == (1, "failed", 1)
