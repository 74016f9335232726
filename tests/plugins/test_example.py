"""The manual's example package, installed outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import FLIGHTDECK

EXAMPLE = Path(__file__).parents[2] / "examples" / "flightdeck-survey"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    source = shutil.copytree(EXAMPLE, folder / "source")
    options = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation"]
    pip = [sys.executable, "-m", "pip", "install", *options, "--target", folder / "site", source]
    subprocess.run(pip, check=True)
    return folder / "site"


def command(site, *words):
    environment = {**os.environ, "PYTHONPATH": str(site)}
    done = subprocess.run(
        [*FLIGHTDECK, *words], env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_its_step_metric_and_fault_fly_and_the_run_names_the_plugin(site):
    command(site, "run", EXAMPLE / "survey.yaml", "--firmware", "trainer")
    [run] = Path("runs").glob("*/result.json")
    result = json.loads(run.read_text())
    assert result["metrics"]["sweep-1.path_length"]["value"] == pytest.approx(45, abs=3)
    assert [(each["kind"], each["activated"]) for each in result["faults"]] == [("dead_cell", True)]
    assert "survey" in (run.parent / "fingerprint.json").read_text()


def test_the_schema_and_the_reference_have_them(site):
    assert '"sweep"' in command(site, "schema")
    reference = command(site, "schema", "--reference")
    assert [word for word in ("sweep", "path_length", "dead_cell") if word not in reference] == []


def test_without_it_the_scenario_is_refused(cli):
    code, _, err = cli("check", EXAMPLE / "survey.yaml")
    assert (code, "survey.yaml:" in err, "sweep" in err) == (2, True, True)


def test_the_manual_quotes_it_as_it_is():
    page = (EXAMPLE.parents[1] / "docs" / "plugins.md").read_text()
    files = "".join(path.read_text() for path in EXAMPLE.rglob("*.*") if path.suffix != ".pyc")
    quoted = [block.partition("\n")[2] for block in page.split("```")[1::2] if "title=" in block]
    assert len(quoted) == 6
    assert [block for block in quoted if block not in files] == []
