"""A campaign's runs that pass keep no logs, and get them back when they are asked for."""

import json
from pathlib import Path

import pytest
from helpers import finished

import flightdeck
from flightdeck.engine.compare.behaviour import behaviour_of
from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence import manifest
from flightdeck.engine.evidence.flight_json import telemetry_of
from flightdeck.engine.files import sha256_of
from flightdeck.engine.simulators import attached
from flightdeck.engine.viewing.flight_log import FlightLog

pytestmark = pytest.mark.usefixtures("on_the_trainer")
BULKY = {"telemetry.tlog", "flight.bin", "report.html", "report.md"}


def bulky_files(run):
    return BULKY & {path.name for path in run.iterdir()}


@pytest.fixture
def thin(ask, hop):
    ask("campaign", hop, "-n", 1)
    (result,) = finished()
    return result.parent


def test_only_the_runs_that_pass_are_thin(ask, hop):
    ask("campaign", hop, "-n", 4, "--vary", "height=2..9")
    kept = {
        json.loads(path.read_text())["verdict"]: bulky_files(path.parent) for path in finished()
    }
    assert kept == {"pass": set(), "fail": BULKY}


def test_the_logs_come_back_as_they_were(ask, hop, thin):
    (whole,) = ask("run", hop, "--runs-dir", "other")[1]
    result = (thin / "result.json").read_bytes()
    assert ask("verify", thin)[0] == 0
    assert behaviour_of(flightdeck.load_run(thin)) == behaviour_of(
        flightdeck.load_run(whole["path"])
    )
    logs = ask("show", thin, "--logs")[1]
    assert [Path(log).name for log in logs] == ["telemetry.tlog", "flight.bin"]
    assert sha256_of(Path(logs[0])) == sha256_of(Path(whole["path"], "telemetry.tlog"))
    assert bulky_files(thin) == BULKY
    assert ask("verify", thin)[0] == 0
    assert (thin / "result.json").read_bytes() == result
    assert len(finished()) == 1
    (thin / "flight.bin").unlink()
    assert ask("verify", thin)[0] == 1


@pytest.mark.parametrize("command", ["report", "judge", "trace", "the viewer"])
def test_what_needs_the_logs_asks_for_them(ask, thin, command):
    if command == "the viewer":
        assert FlightLog.open(thin).span.end > 1
    else:
        assert ask(command, thin)[0] == 0
    assert bulky_files(thin) == BULKY


def test_a_thin_run_is_never_read_as_an_empty_flight(thin):
    with pytest.raises(InputError, match="keeps no logs"):
        telemetry_of(thin)


def test_a_thin_run_serves_only_a_campaign_that_wants_no_logs(ask, hop, thin):
    ask("campaign", hop, "-n", 1)
    assert len(finished()) == 1
    ask("campaign", hop, "-n", 1, "--keep-logs")
    assert [bulky_files(path.parent) for path in finished() if path.parent != thin] == [BULKY]


def test_the_logs_are_made_on_a_simulator_of_its_own_and_before_it_is_a_baseline(
    cli, thin, monkeypatch
):
    monkeypatch.setattr(attached.Attached, "start", lambda self: pytest.fail("it connected"))
    monkeypatch.setenv("FLIGHTDECK_CONNECT", "tcp:127.0.0.1:9")
    (thin / "console.log").unlink()
    assert cli("runs", "baseline", thin)[0] == 0
    assert bulky_files(thin) == BULKY


def test_an_interrupted_return_of_the_logs_is_done_again(cli, thin, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(manifest, "rewrite_manifest", interrupting(manifest.rewrite_manifest, thin))
        assert cli("show", thin, "--logs")[0] == 130
    assert "flight.bin" in cli("show", thin, "--logs")[1]
    (thin / "flight.bin").write_text("")
    assert cli("verify", thin)[0] == 1


def interrupting(rewrite, run):
    def rewriting(folder, artefacts):
        if folder == run or folder == run.absolute():
            raise KeyboardInterrupt
        rewrite(folder, artefacts)

    return rewriting


def test_a_comparison_refuses_a_thin_run_whose_behaviour_is_gone(cli, thin):
    (thin / "behaviour.json").unlink()
    code, _, said = cli("compare", thin, "--baseline", thin)
    assert code == 2
    assert "behaviour.json" in said


def test_a_flight_that_does_not_repeat_gives_no_logs(cli, thin):
    text = (thin / "result.json").read_text()
    text = text.replace(json.loads(text)["digest"], "0" * 64)
    (thin / "result.json").write_text(text)
    assert "result.json was changed" in cli("show", thin, "--logs")[2]
    others = [a for a in manifest.read_manifest(thin).artefacts if a.path != "result.json"]
    manifest.write_manifest(thin, others, text)
    code, _, said = cli("show", thin, "--logs")
    assert code == 2
    assert "it flew differently" in said
    assert not bulky_files(thin)
    assert not list(thin.glob(".*"))


def test_another_build_or_a_broken_flight_gives_no_logs(cli, thin, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("flightdeck.engine.flight.setup.setup_of", lambda plan: {"firmware": "new"})
        assert "another build now" in cli("show", thin, "--logs")[2]
    monkeypatch.setattr("flightdeck.engine.flight.runner.Flight", None)
    assert "cannot be made again: flightdeck broke" in cli("show", thin, "--logs")[2]
    assert not bulky_files(thin)
