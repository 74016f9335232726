"""Real firmware in Gazebo, and one that someone else has started."""

import socket
import subprocess
from contextlib import closing

import pytest
from helpers import FLIGHTDECK, outcome

import flightdeck
from flightdeck.engine.firmware import registry
from flightdeck.engine.firmware.models import models_of
from flightdeck.engine.process import spawn, supervised
from flightdeck.engine.settings import Settings
from flightdeck.engine.simulators.network import Network
from flightdeck.engine.spec.formats.paramfile import params_text

pytestmark = pytest.mark.firmware


def test_the_iris_is_verified_in_gazebo(real, gazebo, cli):
    result = flightdeck.run("airframe_check", firmware=real("copter"), model="gz-iris")
    assert (result.verdict, result.tier, result.deterministic) == ("pass", "gazebo", False), (
        result.reason
    )
    assert "| passed | gz-iris | passed | passed | passed |" in cli("status")[1]


def test_a_running_simulator_is_attached_to(real, tmp_path):
    firmware = registry.resolve(real("copter"))["copter"]
    (theirs := tmp_path / "theirs").mkdir()
    (theirs / "a.parm").write_text(params_text(models_of(firmware, Settings())["quad"].defaults()))
    words = [
        str(firmware.binary),
        "--model",
        "+",
        "--speedup",
        "8",
        "--defaults",
        "a.parm",
        "--home",
        "47,8,400,90",
    ]
    with (
        closing(Network(socket.SOCK_STREAM)) as network,
        supervised(words, theirs, {}, network.namespaces, stdout=subprocess.DEVNULL),
    ):
        if not network.private:
            pytest.skip("SITL would listen on every interface")
        attach = ["run", "hover", "--firmware", str(firmware.binary), "--param", "LAND_SPEED=40"]
        attach += ["--connect", "tcp:127.0.0.1:5760", "--connect-logs", theirs]
        assert spawn([*FLIGHTDECK, *attach], tmp_path, {}, network.namespaces).wait() == 0
    result = flightdeck.load_run()
    assert (outcome(result)[0], result.link, result.deterministic) == ("pass", "tcp", False)
    assert result.metrics["touchdown_speed"].value == pytest.approx(0.4, abs=0.05)
