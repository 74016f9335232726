import json
import subprocess
from pathlib import Path

import psutil
import pytest
from helpers import FLIGHTDECK, finished, survivors, wait_for, write

from flightdeck.engine.evidence.index import read_index


@pytest.mark.usefixtures("on_the_trainer")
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


@pytest.mark.usefixtures("on_the_trainer")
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


@pytest.mark.usefixtures("on_the_trainer")
def test_a_damaged_run_is_listed_and_left_out(ask, hop):
    ask("campaign", hop, "-n", 2)
    finished()[0].write_text("{")
    _, found = ask("campaign", hop, "-n", 2, "--shard", "3/3")
    assert (found["n"], found["verdict"], found["damaged"]) == (
        1,
        "invalid",
        [finished()[0].parent.name],
    )


@pytest.mark.usefixtures("on_the_trainer")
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


@pytest.mark.usefixtures("on_the_trainer")
def test_showing_a_campaign_as_a_run_names_its_report(cli, ask, hop):
    found = ask("campaign", hop, "-n", 1)[1]
    code, _, said = cli("show", found["id"])
    assert code == 2
    assert f"{found['id']}.html" in said
