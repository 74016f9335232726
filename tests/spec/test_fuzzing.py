"""Whatever is in a user's file, a reader gives a value or a message, and never a traceback."""

from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from flightdeck.engine.errors import InputError
from flightdeck.engine.firmware.gazebo_airframes import read_airframes
from flightdeck.engine.firmware.pins import read_profile
from flightdeck.engine.folders import bundled
from flightdeck.engine.investigation.fixes.audit import read_fixes
from flightdeck.engine.settings import Settings
from flightdeck.engine.tomlfile import read_toml
from flightdeck.engine.tools.checking import check_file

SCENARIOS = bundled("scenarios")
READERS = {
    "scenario": (SCENARIOS / "faults/rc_loss.yaml", lambda path: check_file(path, Settings())),
    "inline mission": (
        SCENARIOS / "copter/mission_spline.yaml",
        lambda path: check_file(path, Settings()),
    ),
    "experiment": (
        SCENARIOS / "experiments/landing_speed.yaml",
        lambda path: check_file(path, Settings()),
    ),
    "plan": (SCENARIOS / "gazebo/triangle.plan", lambda path: check_file(path, Settings())),
    "waypoints": (
        SCENARIOS / "copter/triangle.waypoints",
        lambda path: check_file(path, Settings()),
    ),
    "models": (SCENARIOS / "models/gazebo.yaml", lambda path: list(read_airframes(path))),
    "settings": (bundled("examples") / "team/flightdeck.toml", lambda path: list(read_toml(path))),
    "parameters": (
        b"LAND_SPEED,50\nRTL_ALT 1500 # cm\n",
        lambda path: check_file(path, Settings()),
    ),
    "profile": (
        b"schema: 1\ngazebo: 8.10.0\nmay_be_dirty: [copter]\ncopter: " + b"a" * 40,
        read_profile,
    ),
    "fixes": (b"commit,note\nae6f41f414,takeoff\n", read_fixes),
}
PIECES = st.sampled_from(
    [
        b"",
        b"null",
        b"[]",
        b"{}",
        b"-1",
        b"1e999",
        b"nan",
        b"\0",
        b'"',
        b"\n",
        b": ",
        b"*a",
        b"\xff",
        b"~x",
    ]
)
EDITS = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 12), PIECES | st.binary(max_size=3)),
    min_size=1,
    max_size=3,
)
SAME_FOLDER = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.mark.parametrize("kind", READERS)
@SAME_FOLDER
@given(edits=EDITS)
def test_a_mangled_file_is_read_or_refused_by_name(kind, edits):
    sample, read = READERS[kind]
    data = sample if isinstance(sample, bytes) else sample.read_bytes()
    for share, length, piece in edits:
        place = int(share * len(data))
        data = data[:place] + piece + data[place + length :]
    path = Path("mangled").with_suffix(".txt" if isinstance(sample, bytes) else sample.suffix)
    path.write_bytes(data)
    try:
        assert read(path) is not None
    except InputError as error:
        assert "mangled" in str(error)
