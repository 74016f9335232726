"""The registry, the workspace and the lifecycle, with made models and a script in place of `gz`."""

import json
import subprocess
from pathlib import Path

import psutil
import pytest
from helpers import FLIGHTDECK, outcome, survivors, wait_for, write
from practice import Practice

import flightdeck
from flightdeck.engine.simulators.gazebo.wind import component_id, wind_in

WORLD = (
    "<sdf><world name='w'><!-- a -- b --><include><uri>model://kite</uri></include></world></sdf>"
)
MODEL = """<sdf xmlns:gz="x"><model name="kite"><link name="body" gz:note="kept">
<visual name="v"><geometry><mesh><uri>model://kite/meshes/look.dae</uri></mesh></geometry></visual>
<collision name="c"><geometry><mesh><uri>model://kite/meshes/hull.stl</uri></mesh></geometry></collision>
</link><plugin filename="ArduPilotPlugin"><fdm_port_in>9002</fdm_port_in></plugin></model></sdf>"""
GZ = """\
#!/bin/sh
case "$*" in
  "sim --versions") echo 8.10.0 ;;
  "topic -l") [ -e served ] && echo /world/w/clock ;;
  *) printf '%s\\n' "$@" > "$MARKS/words"; sleep 300 & echo $! > "$MARKS/child"
     [ -z "$BROKEN" ] || exit 0; touch served; wait ;;
esac
exit 0
"""
ENTRY = "models:\n  kite: {firmware: copter, vehicle: copter, world: 'sitl_models:Gazebo/worlds/kite.sdf'%s}\n"


@pytest.fixture(autouse=True)
def machine(monkeypatch):
    for name, text in {
        "models/Gazebo/worlds/kite.sdf": WORLD,
        "models/Gazebo/models/kite/model.sdf": MODEL,
        "models/Gazebo/models/kite/meshes/hull.stl": "",
        "plugin/build/libArduPilotPlugin.so": "",
        "gz/bin/gz": GZ,
        "arducopter": "#!/bin/sh\nexec sleep 300\n",
        "mine.yaml": ENTRY % "",
        "flightdeck.toml": "gazebo='gz'\nardupilot_gazebo='plugin'\nsitl_models='models'\n"
        "models_file='mine.yaml'\nfirmware='./arducopter'\nwatchdog=1\n",
    }.items():
        write(text, name).chmod(0o755)
    monkeypatch.setenv("MARKS", str(Path.cwd()))


def fly():
    return flightdeck.run("airframe_check", model="kite")


def gazebos_child():
    pid = int(wait_for(lambda: Path("child").exists() and Path("child").read_text()))
    return [each for each in psutil.process_iter() if each.pid == pid]


def test_preparing_patches_a_copy_and_records_the_dropped_visual(cli):
    code, out, _ = cli("run", "airframe_check", "--model", "kite", "--prepare", "--json")
    inputs = Path(json.loads(out)[0]["path"]) / "inputs"
    patched = (inputs / "gazebo/models/kite/model.sdf").read_text()
    assert (code, "<visual" in patched, "9002" in patched, 'gz:note="kept"' in patched) == (
        0,
        False,
        False,
        True,
    )
    assert "look.dae is missing" in (inputs / "environment.json").read_text()
    assert Path("models/Gazebo/models/kite/model.sdf").read_text() == MODEL
    assert not Path("words").exists()


@pytest.mark.parametrize(
    "gone",
    [
        "plugin/build/libArduPilotPlugin.so",
        "models/Gazebo/worlds/kite.sdf",
        "models/Gazebo/models/kite/meshes/hull.stl",
        "mix.lua",
    ],
)
def test_what_is_missing_is_named_and_the_model_stays_untested(cli, gone):
    write("", "mix.lua")
    write(ENTRY % ", scripts: mix.lua", "mine.yaml")
    Path(gone).unlink()
    result = fly()
    assert outcome(result) == ("error", "environment", "model_incomplete")
    assert Path(gone).name in result.reason
    assert Path(gone).name in cli("models")[1]
    kite = json.loads(cli("status", "--models", "--json")[1])[-1]
    assert (kite["status"], Path(gone).name in kite["why"]) == ("untested", True)


@pytest.mark.parametrize(("broken", "code"), [("1", "world_failed"), ("", "sitl_not_connected")])
def test_each_stage_has_its_own_code_and_no_process_is_left(monkeypatch, broken, code):
    monkeypatch.setenv("BROKEN", broken)
    assert outcome(fly()) == ("error", "environment", code)
    assert not survivors(gazebos_child())


def test_gazebo_ends_even_when_flightdeck_is_killed(monkeypatch):
    monkeypatch.setenv("FLIGHTDECK_WATCHDOG", "60")
    with subprocess.Popen([*FLIGHTDECK, "run", "airframe_check", "--model", "kite"]) as process:
        child = gazebos_child()
        wait_for(
            lambda: (
                list(Path("runs").glob("*/work/defaults.parm"))
                and list(Path("runs").glob("*/work/served"))
            )
        )
        process.kill()
    assert child
    assert not survivors(child)


def test_a_launch_command_reaches_no_shell(cli):
    write(ENTRY % ", launch: [gz, 'a; touch $MARKS/ran', 'world:={world}']", "mine.yaml")
    folder = fly().path
    assert Path("words").read_text().split("\n")[:2] == [
        "a; touch $MARKS/ran",
        f"world:={folder}/work/world.sdf",
    ]
    assert not Path("ran").exists()
    write(ENTRY % ", launch: ros2 launch x", "mine.yaml")
    assert "mine.yaml:2: launch is not run by a shell" in cli("models")[2]


def test_a_scan_keeps_the_users_entries_and_marks_what_it_cannot_classify(cli):
    for name, params in (("wing", "Q_ENABLE 1"), ("cart", "CRUISE_SPEED 2")):
        write(WORLD.replace("kite", name), f"models/Gazebo/worlds/{name}_runway.sdf")
        write(params, f"models/Gazebo/config/{name}.param")
    for _ in range(2):
        found = [
            (each["name"], each["status"])
            for each in json.loads(cli("models", "scan", "--json")[1])
        ]
        assert found == [("gz-cart", "unclassified"), ("kite", "known"), ("gz-wing", "added")]
    listed = {each["name"]: each for each in json.loads(cli("models", "--json")[1])}
    assert (listed["gz-wing"]["vehicle"], listed["kite"]["lacks"]) == ("quadplane", [])
    assert "a rover's" in listed["gz-cart"]["lacks"][0]
    assert Path("mine.yaml").read_text() == ENTRY % ""


def test_a_profile_refuses_what_moves_and_stops_a_flight_on_a_mismatch(cli, monkeypatch):
    Path("models").rename("upstream")
    models, plugin = Practice("models"), Practice("built")
    Path("upstream/Gazebo").rename("models/Gazebo")
    Path("plugin/build").rename("built/build")
    monkeypatch.setenv("FLIGHTDECK_ARDUPILOT_GAZEBO", str(plugin.path))
    models.commit("Add the kite")
    pinned = cli("doctor", "--pin")[1]
    prepare = (
        "run",
        "airframe_check",
        "--model",
        "kite",
        "--prepare",
        "--profile",
        write(pinned, "pins.yaml"),
    )
    assert cli(*prepare)[0] == 0
    write(WORLD + "\n", "models/Gazebo/worlds/kite.sdf")
    assert (
        "problem  profile sitl_models: sitl_models has uncommitted changes"
        in cli("doctor", "--profile", "pins.yaml")[1]
    )
    models.commit("Move on")
    monkeypatch.setenv("FLIGHTDECK_PROFILE", "pins.yaml")
    assert outcome(fly()) == ("error", "environment", "profile_mismatch")
    assert not Path("words").exists()
    for moving in ("sitl_models: main", "copter: Copter-4.6.2", "gazebo: 8"):
        write(moving, "pins.yaml")
        code, _, err = cli(*prepare)
        assert (code, "pins.yaml:1" in err, "can move" in err) == (2, True, True)


def test_the_wind_is_read_from_the_wind_entity_and_no_other():
    def entity(*parts):
        return "\n  entities {" + "".join(
            f'\n type: {component_id(name)}\n component: "{text}"' for name, text in parts
        )

    body, air = (
        entity(("WorldLinearVelocity", "9 9 9")),
        entity(("WorldLinearVelocity", "5 -1 0"), ("Wind", "-")),
    )
    assert wind_in(f"state {{{body}{air}") == complex(-1, 5)
    assert wind_in(f"state {{{body}") != wind_in(f"state {{{body}")


@pytest.mark.parametrize("address", ["tcp:example.invalid:5760", "serial:/dev/x", "tcp:127.0.0.1"])
def test_connect_takes_only_addresses_on_this_machine(cli, address):
    assert cli("run", "hover", "--connect", address, "--prepare")[0] == 2


def test_a_plugin_that_fails_after_the_world_is_served_is_named(monkeypatch):
    late = "touch served; sleep 1; echo 'Failed to load system plugin [ArduPilotPlugin] : no'"
    write(GZ.replace("touch served", late), "gz/bin/gz")
    monkeypatch.setenv("FLIGHTDECK_WATCHDOG", "20")
    result = fly()
    assert (result.code, "[ArduPilotPlugin]" in result.reason) == ("plugin_failed", True)
