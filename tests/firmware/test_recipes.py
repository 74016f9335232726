import json
import subprocess
from pathlib import Path

import pytest
from helpers import write

from flightdeck.engine.errors import InputError
from flightdeck.engine.firmware.git import Repo
from flightdeck.engine.firmware.recipes import recipe_of, targets_of


@pytest.fixture
def repo():
    for folder in ("ArduCopter", "ArduPlane", "Rover", "ArduSub"):
        write("", f"tree/{folder}/wscript")
    git = ["git", "-C", "tree", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run([*git, *words], check=True)
    return Repo(Path("tree").absolute())


def test_rover_and_sub_are_built_only_when_wanted(repo):
    assert targets_of(repo, "HEAD") == ["copter", "plane"]
    assert targets_of(repo, "HEAD", "sub") == ["sub"]
    assert targets_of(repo, "HEAD", also=["rover"]) == ["copter", "plane", "rover"]
    with pytest.raises(InputError, match="cannot build 'px4'"):
        targets_of(repo, "HEAD", "px4")


@pytest.fixture
def building(repo):
    """The words for a build whose binary holds its flags, and the profile that it found."""
    for submodule in recipe_of("copter").submodules:
        (repo.path / submodule / ".git").mkdir(parents=True)
    command = 'mkdir -p build/sitl/bin && echo "$CXXFLAGS" build/*.gcda > build/sitl/bin/arducopter'
    command += " && chmod +x build/sitl/bin/*"
    return [
        "firmware",
        "build",
        "--repo",
        repo.path,
        "--vehicle",
        "copter",
        "--build-command",
        command,
    ]


@pytest.mark.parametrize("words", [[], ["--optimise"]])
def test_a_build_is_optimised_only_on_request_and_by_its_own_flight(
    building, cli, monkeypatch, words
):
    def rehearse(target, settings, binary, runs_dir):
        assert "-fprofile-generate" in binary.read_text()
        write("", runs_dir / "gcov" / binary.parents[2].relative_to("/") / "flown.gcda")
        return runs_dir

    monkeypatch.setattr("flightdeck.cli.firmware._rehearse", rehearse)
    code, listed, said = cli(*building, *words, "--json")
    assert code == 0, said
    flags = Path(json.loads(listed)[0]["path"], "build/sitl/bin/arducopter").read_text()
    wanted = ("-flto", "-fprofile-use", "-fno-strict-aliasing", "flown.gcda")
    assert {each in flags for each in wanted} == {bool(words)}
    assert "-fprofile-generate" not in flags


def test_a_build_that_cannot_be_profiled_is_not_passed_off_as_optimised(building, cli):
    code, _, said = cli(*building, "--optimise")
    assert (code != 0, "left no profile" in said) == (True, True), said


def test_another_vehicles_source_does_not_change_a_build():
    paths = ["Rover/mode.cpp", "ArduSub/mode.cpp", "libraries/AR_WPNav/AR_WPNav.cpp"]
    assert list(map(recipe_of("rover").matters(), paths)) == [True, False, True]
