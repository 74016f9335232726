"""What the manual shows is run. What needs a network, a checkout or real firmware is only parsed."""

import importlib
import re
import shlex
import shutil
import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path

import pytest
from helpers import write

import flightdeck
from flightdeck.cli.common.catalogue import EXAMPLES
from flightdeck.engine.firmware.gazebo_airframes import read_airframes
from flightdeck.engine.firmware.pins import read_profile
from flightdeck.engine.folders import bundled
from flightdeck.engine.tools.terrain_download import tiles_for

PAGES = [bundled("docs").parent / "README.md", *sorted(bundled("docs").glob("*.md"))]
TURKISH = [PAGES[0].with_name("README.tr.md"), *sorted(bundled("docs").glob("tr/*.md"))]
ELSEWHERE = re.compile(
    r"~/|firmware get|gz-|wind_hold|roll_steps|copter faults|rover_|--gdb|fix latest"
    r"|flightdeck status|--firmware|firmware (add|build)"
)


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [each for each in PAGES if blocks(each, language)], ids=lambda p: p.stem
    )


@pages_with("sh")
@pytest.mark.usefixtures("on_the_trainer")
def test_its_commands_run(page, cli):
    write(bundled("scenarios").joinpath("gazebo/triangle.plan").read_text(), "survey.plan")
    if page.stem == "ci":
        cli("init")
    for name, text in re.findall(r'(?ms)^```\w+ title="(.*?)"\n(.*?)^```', page.read_text()):
        assert flightdeck.check(write(text, name)) if name.endswith(".yaml") else write(text, name)
    for line in "".join(blocks(page, "sh")).split("\n"):
        program, name, *words = [*shlex.split(line, comments=True), "", ""]
        words = [each for each in words if each]
        if program != "flightdeck" or not name:
            continue
        shows_own_run = (page.stem, name) == ("your-parameters", "show")  # of the reader's file
        if ELSEWHERE.search(line) or shows_own_run:
            importlib.import_module(f"flightdeck.cli.{name}").add_arguments(
                parser := ArgumentParser()
            )
            assert parser.parse_args(words)
        else:
            code, _, err = cli(name, *words)
            assert code == (1 if "# exit 1" in line else 0), (line, err)


@pages_with("yaml")
@pytest.mark.usefixtures("on_the_trainer")
def test_its_files_are_valid_and_its_scenarios_pass(page):
    write(bundled("scenarios").joinpath("gazebo/triangle.plan").read_text(), "survey.plan")
    shutil.copytree(bundled("scenarios") / "lua", ".", dirs_exist_ok=True)
    write("frame: hexa\nmass: 9", "hexa.yaml")
    write("ATC_RAT_RLL_P 0.1", "ours.param")
    if "terrain: srtm" in "".join(blocks(page, "yaml")):
        for name in tiles_for(Path("survey.plan")):
            write("\0" * 2 * 1201**2, f"srtm/{name}.hgt")
    for text in blocks(page, "yaml"):
        is_steps = text.startswith("- ")
        path = write(f"steps:\n{text}" if is_steps else text)
        if "\nmodels:" in text:
            assert list(read_airframes(path))
        elif "\ngazebo:" in text:
            assert read_profile(path).pins
        elif is_steps or not re.search(r"(?m)^intent:", text) or re.search(r"(?m)^role:", text):
            assert flightdeck.check(path)
        else:
            assert (result := flightdeck.run(path)).passed, result.reason


@pages_with("python")
@pytest.mark.usefixtures("on_the_trainer")
def test_its_programs_run(page):
    for text in blocks(page, "python"):
        runner = ["-m", "pytest"] if "def test_" in text else []
        assert (
            subprocess.run(
                [sys.executable, *runner, write(text, "test_it.py")], check=False
            ).returncode
            == 0
        )


@pytest.mark.parametrize("page", ["commands", "python"])
def test_a_generated_page_is_current(cli, page):
    name = {"commands": "command-reference.md", "python": "python-reference.md"}[page]
    assert cli("schema", "--page", page)[1] == (bundled("docs") / name).read_text()


def test_each_commands_example_is_one_that_it_takes():
    for name, example in EXAMPLES.items():
        importlib.import_module(f"flightdeck.cli.{name}").add_arguments(parser := ArgumentParser())
        assert parser.parse_args(shlex.split(example)[2:])


@pytest.mark.parametrize("page", TURKISH, ids=lambda path: path.name)
def test_a_turkish_page_shows_the_examples_of_the_english_one(page):
    def examples(path):
        found = re.findall(r"(?ms)^```(?:sh|yaml).*?^```", path.read_text())
        return [re.sub(r" *#.*|intent:.*", "", each) for each in found]

    english = PAGES[0] if page.name.startswith("README") else bundled("docs") / page.name
    assert examples(page) == examples(english)


def test_every_link_leads_somewhere_and_every_page_is_listed():
    for page in (*PAGES, *TURKISH):
        for name, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else []
            slugs = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            assert not anchor or anchor in slugs, (page.name, anchor)
    index = Path(bundled("docs"), "index.md").read_text()
    assert [each.name for each in PAGES[1:] if f"({each.name})" not in index] == ["index.md"]
    menu = (PAGES[0].parent / "mkdocs.yml").read_text()
    assert [each.name for each in PAGES[1:] if f" {each.name}" not in menu] == []
