"""Every test gets its own folders and settings. Real firmware is found in the user's registry."""

import gzip
import json
import os
import re
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from helpers import HOP, write
from hypothesis import settings
from textual.events import Key
from textual.pilot import Pilot

import flightdeck
from flightdeck.cli import main
from flightdeck.engine.firmware import registry
from flightdeck.engine.language import use_language
from flightdeck.engine.process import cores
from flightdeck.engine.settings import load_settings

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")

REGISTERED = registry.registered()
OWN_SETTINGS = load_settings()
ELF_FOR_X86_64 = b"\x7fELF".ljust(18, b"\0") + b"\x3e\0"
SAMPLES = os.environ.get("FLIGHTDECK_TEST_SAMPLES")


@pytest.fixture(scope="session", autouse=True)
def clean_environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in [
            each for each in os.environ if each.startswith("FLIGHTDECK_") or each == "NO_COLOR"
        ]:
            patch.delenv(name)
        patch.setenv("LANGUAGE", "en")
        for port in ("GCS", "SCRIPT", "MAVPROXY", "PLOT"):
            patch.setenv(f"FLIGHTDECK_{port}_PORT", "0")
        for folder in ("CONFIG", "DATA", "CACHE"):
            patch.setenv(f"XDG_{folder}_HOME", str(tmp_path_factory.mktemp("session")))
        yield


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    use_language("en")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / ".config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / ".data"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))


@pytest.fixture(scope="session")
def compiled_libraries():
    return {}


@pytest.fixture(autouse=True)
def compiled_once(compiled_libraries, tmp_path):
    """A library's name holds a hash of all that went into it, so later tests may have it too."""
    cache = tmp_path / ".cache" / "flightdeck"
    for name, content in compiled_libraries.items():
        cache.mkdir(parents=True, exist_ok=True)
        (cache / name).write_bytes(content)
        (cache / name).chmod(0o755)
    yield
    for path in cache.glob("*.so"):
        if path.name not in compiled_libraries:
            compiled_libraries[path.name] = path.read_bytes()


@pytest.fixture(autouse=True)
def keys_that_have_acted(monkeypatch):
    """The cockpit holds a key back until the one before has acted, which Textual's pilot does not know."""
    press = Pilot.press

    async def press_and_wait(pilot, *keys):
        for index, key in enumerate(keys):
            around = keys[max(0, index - 1) : index + 2]
            if len(around) == 3 and all(len(e) == 1 and e.isalnum() for e in around):
                pilot.app.post_message(
                    Key(key, key)
                )  # inside a word, without the pilot's long wait
            else:
                await press(pilot, key)
        while getattr(pilot.app, "_typed", None) and pilot.app.is_running:
            await pilot.pause(0.005)

    monkeypatch.setattr(Pilot, "press", press_and_wait)


@pytest.fixture
def on_the_trainer(monkeypatch):
    """Names the trainer, on which a scenario of one's own flies only then."""
    monkeypatch.setenv("FLIGHTDECK_FIRMWARE", "trainer")


@pytest.fixture
def config(tmp_path):
    folder = tmp_path / ".config" / "flightdeck"
    folder.mkdir(parents=True)
    return folder


@pytest.fixture
def real(request):
    def path_of(name):
        if name not in REGISTERED or not REGISTERED[name].exists():
            pytest.skip(f"no firmware is registered as '{name}'")
        request.node.user_properties.append(("firmware", name))
        return str(REGISTERED[name])

    return path_of


@pytest.fixture
def gazebo(monkeypatch):
    for name in ("gazebo", "ardupilot_gazebo"):
        if not (path := getattr(OWN_SETTINGS, name)):
            pytest.skip(f"the setting {name} has no value")
        monkeypatch.setenv(f"FLIGHTDECK_{name.upper()}", str(path))


@pytest.fixture
def samples():
    if not SAMPLES:
        pytest.skip("FLIGHTDECK_TEST_SAMPLES names no folder of public sample files")
    return Path(SAMPLES)


@pytest.fixture
def cli(capsys):
    def run(*words):
        code = main([str(each) for each in words])
        captured = capsys.readouterr()
        return code, captured.out, captured.err

    return run


@pytest.fixture(scope="session")
def hover(tmp_path_factory, clean_environment):
    """One trainer flight, which no test may change."""
    return flightdeck.run("hover", firmware="trainer", runs_dir=tmp_path_factory.mktemp("runs"))


@pytest.fixture
def run_copy(hover, tmp_path):
    return Path(shutil.copytree(hover.path, tmp_path / "runs" / hover.run_id))


@pytest.fixture
def hop():
    return write(HOP, "scenarios/hop.yaml")


@pytest.fixture
def brief(monkeypatch):
    """Explorations with short flights and small rounds."""
    package = "flightdeck.engine.exploration"
    monkeypatch.setattr(f"{package}.generating.generator.MOST_LEGS", 1)
    monkeypatch.setattr(f"{package}.explore.ROUND", 4)
    monkeypatch.setattr(f"{package}.examining.SEEDS", 3)


@pytest.fixture
def ask(cli):
    def run(*words):
        code, out, err = cli(*words, "--json")
        assert out, err
        return code, json.loads(out)

    return run


@pytest.fixture
def server(monkeypatch):
    """Serves a manifest of firmware, and its builds. Gives its address, and its files by path."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = files[self.path]
            self.send_response(200)
            self.send_header("Content-Length", str(len(body) + 99 * ("short" in self.path)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *ignored):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        root = f"http://127.0.0.1:{http.server_port}"
        builds = {
            "/new/arducopter": ("4.6.2", "OFFICIAL"),
            "/new/arducopter-heli": ("4.6.2", "OFFICIAL"),
            "/old/arducopter": ("4.5.7", "STABLE-4.5.7"),
            "/short/arducopter": ("4.7.0", "BETA"),
            "/new/ardurover": ("4.6.2", "OFFICIAL"),
            "/arm/ardurover": ("4.7.0", "BETA"),
            "/new/ardusub": ("4.5.3", "OFFICIAL"),
            "/new/ardusub.elf": ("4.5.3", "OFFICIAL"),
        }
        entries = [
            {
                "vehicletype": re.search("copter|rover|sub", path)[0].title(),
                "platform": "SITL_x86_64_linux_gnu",
                "url": root + path,
                "git-sha": "abc",
                "mav-firmware-version": version,
                "mav-firmware-version-type": kind,
            }
            for path, (version, kind) in builds.items()
        ]
        files = {path: ELF_FOR_X86_64 + path.encode() for path in builds} | {
            "/arm/ardurover": ELF_FOR_X86_64[:18] + b"\x28\0",
            "/manifest": gzip.compress(json.dumps({"firmware": entries}).encode()),
        }
        monkeypatch.setenv("FLIGHTDECK_FIRMWARE_MANIFEST", f"{root}/manifest")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("platform.machine", lambda: "x86_64")
        threading.Thread(target=http.serve_forever, args=(0.01,)).start()
        yield root, files
        http.shutdown()


def pytest_sessionfinish(session):
    """Tests that were asked for by their marker must not all be skipped, as for want of firmware."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    is_worker = hasattr(session.config, "workerinput")
    if session.config.option.markexpr == "firmware" and reporter and not is_worker:
        unflown = (REGISTERED.keys() & {"copter", "plane", "rover", "sub", "px4"}) - _flown_by(
            reporter
        )
        is_whole = not (session.config.option.keyword or session.config.option.file_or_dir)
        if (
            is_whole
            and not session.config.option.collectonly
            and (unflown or not reporter.stats.get("passed"))
        ):
            reporter.write_line(
                f"No firmware test passed on: {', '.join(unflown) or 'any firmware'}"
            )
            session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


def _flown_by(reporter):
    passed = reporter.stats.get("passed", ())
    return {name for report in passed for key, name in report.user_properties if key == "firmware"}


def pytest_xdist_auto_num_workers():
    """Without firmware many tests wait, and one more worker fills those gaps."""
    return cores() + (not REGISTERED)
