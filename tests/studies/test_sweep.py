"""Sweeps on the trainer, whose branches fly from the start. Forks are in `real_firmware`."""

import json
import os
import signal
import subprocess
from pathlib import Path

import psutil
import pytest
from helpers import FLIGHTDECK, fly, outcome, survivors, wait_for, write
from pyulog import ULog

import flightdeck
from flightdeck.engine.outcomes import Verdict
from flightdeck.engine.studies.sweep.findings import (
    at_near_misses,
    between_edges,
    findings_of,
    passing_times,
    shade_of,
)
from flightdeck.engine.studies.sweep.record import FlownBranch, Margin, Phase, Strike, Sweep
from flightdeck.engine.studies.sweep.thinning import ThinnedLog

pytestmark = pytest.mark.usefixtures("on_the_trainer")
CROSSING = """
steps: [{takeoff: 3}, {hold: 2s}, {goto: {north: 20}}, land]
expect: [{id: off-the-road, never: true.alt < 1 and true.north > 6 and true.north < 15}]
"""


@pytest.fixture
def no_events(monkeypatch):
    monkeypatch.setattr("flightdeck.engine.studies.sweep.moments.AROUND", ())


def sweep_of(**fields):
    usual = {
        "scenario": "case",
        "scenario_file": "case.yaml",
        "firmware": "copter",
        "model": "quad",
    }
    return Sweep(id="case", seed=0, every=2, **usual, **fields)


def branch(at, verdict=Verdict.PASS, fence=50.0, cause=""):
    return FlownBranch(
        strikes=(Strike("gps_loss", at),),
        may_end_calm=False,
        verdict=verdict,
        reason="",
        cause=cause,
        margins=(Margin("fence", fence, "m", held=fence >= 0),),
    )


def test_a_sweep_finds_the_edges_of_a_failure_and_each_branch_flies_alone(ask, no_events):
    words = ("sweep", write(CROSSING), "--fault", "gps_loss", "--every", 1.1)
    code, found = ask(*words)
    (finding,) = found["findings"]
    verdicts = {each["at"]: each["verdict"] for each in found["branches"]}
    assert (code, finding["cause"]) == (1, "off-the-road")
    assert finding["summary"].startswith(f"gps_loss between {finding['from']:.1f} and")
    assert verdicts[round(finding["from"] - 0.1, 1)] == "pass"
    assert verdicts[round(finding["to"] + 0.1, 1)] == "pass"
    for each in found["branches"][::7]:
        alone = flightdeck.run(each["scenario"])
        assert (alone.digest, alone.verdict) == (each["digest"], each["verdict"])
    assert flightdeck.run(finding["scenario"]).code == "criterion_failed"
    (lines,) = Path("runs/sweeps").glob("*/branches.jsonl")
    before = lines.read_bytes()
    assert (ask(*words)[1]["branches"], lines.read_bytes()) == (found["branches"], before)


def test_a_fault_that_is_not_proven_is_no_pass(ask, no_events):
    code, found = ask("sweep", write(CROSSING), "--fault", "wind speed=0.001", "--every", 30)
    assert code == 3
    assert "pass" not in {each["verdict"] for each in found["branches"]}


def test_a_scenario_that_fails_without_a_fault_is_not_swept(ask):
    code, found = ask("sweep", write("steps: [{takeoff: 3}, land]\nexpect: [{never: alt > 1}]"))
    assert (code, found["branches"]) == (1, [])
    assert "without a fault it does not pass" in found["answer"]


@pytest.mark.parametrize(
    ("words", "told"),
    [
        (["--fault", "gps_los"], "gps_loss"),
        (["--fault", "wind sped=3"], "speed"),
        (["--every", "0"], "0.1 or more"),
        (["--minutes", "0"], "more than 0"),
    ],
)
def test_what_cannot_be_swept_is_refused_before_a_flight(cli, hop, words, told):
    code, _, err = cli("sweep", hop, *words)
    assert (code, told in err, Path("runs/sweeps").exists()) == (2, True, False)


def test_a_second_fault_strikes_during_the_response_to_the_first(ask, no_events):
    path = write("params: {FS_GCS_ENABLE: 1}\nsteps: [{takeoff: 3}, {hold: 8s}, land]")
    faults = ("--fault", "link_loss", "--fault", "gps_loss")
    branches = ask("sweep", path, *faults, "--every", 40, "--pairs")[1]["branches"]
    pair = next(each for each in branches if each["fault"] == "link_loss + gps_loss")
    assert pair["second_at"] > pair["at"] + 5
    assert pair["response"] == ["RTL", "LAND"]
    assert flightdeck.run(pair["scenario"]).digest == pair["digest"]


def test_a_killed_sweep_leaves_no_process_and_goes_on(ask):
    words = ["sweep", str(write("steps: [arm, {hold: 2s}, disarm]")), "--fault", "link_loss"]
    process = psutil.Popen([*FLIGHTDECK, *words], stderr=subprocess.DEVNULL)
    lines = wait_for(lambda: next(Path().glob("runs/sweeps/*/branches.jsonl"), None))
    family = wait_for(
        lambda: lines.read_text().count("\n") > 3 and process.children(recursive=True)
    )
    os.kill(process.pid, signal.SIGKILL)
    process.wait()
    assert not survivors(family)
    kept = lines.read_text()
    code, found = ask(*words)
    flown = [
        json.loads(line)["strikes"][0]["at"] for line in lines.read_text().splitlines() if line
    ]
    assert (code, lines.read_text().startswith(kept)) == (0, True)
    assert sorted(flown) == [each["at"] for each in found["branches"]]


def test_the_gate_catches_a_failsafe_that_was_switched_off(cli, no_events):
    text = "params: {{FS_GCS_ENABLE: {}}}\nsteps: [{{takeoff: 3}}, {{hold: 8s}}, land]"
    path = write(text.format(1))
    assert cli("gate", path, "--update", "--sweep", "--fault", "link_loss")[0] == 0
    assert cli("gate", path)[0] == 0
    code, out, _ = cli("gate", path, "--param", "FS_GCS_ENABLE=0")
    assert code == 1
    assert "now brings no response, and brought RTL" in " ".join(out.split())


def test_giving_up_is_no_failure_but_a_limit_still_holds():
    steps = "steps: [{takeoff: 3}, {goto: {north: 200}}]\nbranch: {steps: [{fault: gps_loss, clock: 25}]}"
    result = fly(steps)
    assert (result.verdict, result.steps[-1].status != "failed") == ("pass", True)
    limit = "\nexpect: [{never: true.alt < 1 and true.north > 5}]"
    assert outcome(fly(steps + limit))[::2] == ("fail", "criterion_failed")


def test_a_landing_that_is_broken_off_too_late_explains_the_ground():
    steps = "steps: [{takeoff: 3}, land]"
    met = next(each.at for each in fly(steps).account if each.check == "ground_contact")
    result = fly(f"{steps}\nbranch: {{steps: [{{take_over: {met - 0.2:.1f}}}]}}")
    contact = next(each for each in result.account if each.check == "ground_contact")
    assert (result.verdict, contact.cause) == (
        "pass",
        "a landing that was broken off at the last moment",
    )


def test_failures_of_one_cause_are_one_finding_whatever_was_not_proven_between():
    row = [
        branch(39.0),
        branch(41.2, Verdict.FAIL, -20, "fence_exit"),
        branch(50.0, Verdict.INVALID),
        branch(58.0, Verdict.FAIL, -119, "fence_exit"),
        branch(60.0),
    ]
    ((finding, worst),) = findings_of(sweep_of(phases=[Phase(0, "3", "on the leg to item 3")]), row)
    assert (worst, finding.summary) == (
        row[3],
        "gps_loss between 41.2 and 58.0 s, on the leg to item 3: it goes up to 119 m outside the fence",
    )
    assert list(
        passing_times([branch(37.0), branch(38.0, Verdict.INVALID), *row, branch(62.0)])
    ) == [
        "gps_loss passed at the moments tried at 37.0 s and at 39.0 s and between 60.0 and 62.0 s."
    ]
    assert [each.at for each in between_edges(row[3:])] == [58.5, 59.0, 59.5]


def test_a_margin_that_dips_steeply_between_two_passes_is_looked_into():
    def tried(*margins):
        row = [branch(2 * index, fence=margin) for index, margin in enumerate(margins)]
        return [strike.at for strike in at_near_misses(row)]

    assert tried(9, 2, 1, 8) == [3.0]
    assert tried(39, 32, 31, 38) == []
    assert tried(2, 2, 2, 2) == []


def test_a_branch_is_shaded_by_what_is_left_of_its_margin():
    sweep = sweep_of(margins=(Margin("fence", 60, "m"),))
    shades = [shade_of(sweep, branch(1, fence=metres)) for metres in (55, 30, 10)]
    assert shades == ["ample", "less", "narrow"]
    assert shade_of(sweep, branch(1, Verdict.INVALID)) == "unproven"


def test_a_thinned_log_keeps_slow_topics_and_all_that_follows(tmp_path):
    def record(kind, body):
        return len(body).to_bytes(2, "little") + kind + body

    def samples(seconds):
        times = range(seconds.start * 10**6, seconds.stop * 10**6, 10_000)
        return b"".join(
            record(b"D", topic.to_bytes(2, "little") + at.to_bytes(8, "little"))
            for at in times
            for topic in ((0, 1) if at % 500_000 == 0 else (0,))
        )

    formats = record(b"F", b"fast:uint64_t timestamp;") + record(b"F", b"slow:uint64_t timestamp;")
    topics = record(b"A", b"\0\0\0fast") + record(b"A", b"\0\1\0slow")
    whole = b"ULog\x01\x12\x35\x01" + bytes(8) + formats + topics + samples(range(20))
    log, thinned = tmp_path / "a.ulg", ThinnedLog()
    for part in (whole[:1003], whole):
        log.write_bytes(part)
        thinned.follow(log)
    log.write_bytes(whole + samples(range(20, 22)))
    thinned.apply_to(log)
    fast, slow = (each.data["timestamp"] for each in ULog(str(log)).data_list)
    assert (len(slow), (fast >= 20e6).sum()) == (44, 200)
    assert (fast < 20e6).sum() < 150


def test_a_branch_ends_a_minute_after_it_broke_a_criterion():
    result = fly("""
        steps: [{takeoff: 3}, {velocity: {north: 5}, for: 600}]
        expect: [{always: true.north < 50}]
        branch: {steps: [{fault: link_degradation, clock: 25}]}
    """)
    assert result.code == "criterion_failed"
    assert result.sim_seconds < 120
