import json
from pathlib import Path

import pytest
from helpers import write

from flightdeck import InputError
from flightdeck.engine.link.dialect import COMMANDS
from flightdeck.engine.spec.missionfile import parse_mission
from flightdeck.engine.spec.paramfile import read_params

WPL = """QGC WPL 110
0\t1\t0\t16\t0\t0\t0\t0\t-35.5\t149.25\t584\t1
1\t0\t3\t22\t0\t0\t0\t0\t0\t0\t15\t1
2\t0\t3\t16\t0\t0\t0\t0\t-35.501\t149.25\t15.5\t1
3\t0\t2\t177\t2\t1\t0\t0\t0\t0\t0\t1
"""


def parsed(data):
    return parse_mission(
        data if isinstance(data, bytes) else data.encode(), Path("m"), set(COMMANDS.values())
    )


def test_the_home_row_is_taken_out_and_jumps_follow_their_targets():
    mission = parsed(WPL)
    assert (mission.home.lat, mission.home.alt) == (-35.5, 584)
    assert [each.command for each in mission.items] == [22, 16, 177]
    assert mission.items[2].params[:2] == (1, 1)


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + WPL.replace("\n", "\r\n").encode(),
        WPL.encode("utf-16"),
        "# planned today\n\n" + WPL.replace("\n", "\n\n"),
        WPL.replace("\t", ","),
        WPL.replace("\t", "   "),
        WPL.replace("\t", ";").replace(".", ","),
    ],
)
def test_how_a_mission_was_saved_changes_nothing(saved):
    assert parsed(saved) == parsed(WPL)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (WPL.replace("\t22\t", "\t9999\t"), "m:3: command 9999"),
        (WPL.replace("177\t2", "177\t9"), "m:5: jumps to item 9"),
        (WPL.replace("15.5", "high"), "m:4: cannot read"),
        (WPL.replace("2\t0\t3", "2\t0\t1"), "m:4: frame 1"),
        (
            json.dumps(
                {
                    "fileType": "Plan",
                    "mission": {
                        "items": [{"type": "ComplexItem", "complexItemType": "fwLandingPattern"}]
                    },
                }
            ),
            "fwLandingPattern",
        ),
        (json.dumps({"fileType": "Plan", "corridors": [1]}), "section 'corridors'"),
        ('{"fileType": "Plan",\n oops', "m:2"),
    ],
)
def test_what_cannot_be_flown_is_refused_by_name(text, words):
    with pytest.raises(InputError, match=words):
        parsed(text)


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("copter-fence-rally.plan", (10, 6, 3)),
        ("survey.plan", (13, 0, 0)),
        ("px4-vtol-land-start.plan", (9, 0, 0)),
        ("quadplane-dalby.txt", (34, 0, 0)),
        ("plane-jump-tags.waypoints", (16, 0, 0)),
        ("fence-wpl110.txt", (0, 10, 0)),
        ("rally-wpl110.txt", (0, 0, 2)),
    ],
)
def test_public_missions_lose_no_item(samples, name, counts):
    mission = parsed((samples / "missions" / name).read_bytes())
    assert (len(mission.items), len(mission.fence), len(mission.rally)) == counts


@pytest.mark.parametrize(
    "text",
    [
        "RTL_ALT 1500\nWP_RADIUS 2.5",
        "# Mission Planner\r\nRTL_ALT,1500\r\nWP_RADIUS,2.5 # metres\r\n",
        "# Vehicle-Id Component-Id Name Value Type\n1\t1\tRTL_ALT\t1500\t4\n1\t1\tWP_RADIUS\t2.500000\t9",
        "RTL_ALT=0x5dc\nWP_RADIUS 2.5 @READONLY",
        "Name;Value\nRTL_ALT;1500\nWP_RADIUS;2,5",
    ],
)
def test_every_usual_parameter_file_reads_the_same(text):
    assert read_params(write(text, "any.txt")) == {"RTL_ALT": 1500, "WP_RADIUS": 2.5}


def test_an_ambiguous_parameter_line_is_refused():
    with pytest.raises(InputError, match=r"p\.parm:2"):
        read_params(write("RTL_ALT,1500\nWP_RADIUS,2,5", "p.parm"))


def test_check_tells_the_kinds_apart_by_content(samples, cli):
    for folder, kind in (("params", "parameters"), ("missions", "mission")):
        for path in (samples / folder).iterdir():
            Path("misleading.yaml").write_bytes(path.read_bytes())
            (report,) = json.loads(cli("check", "misleading.yaml", "--json")[1])
            assert report.get("kind") == kind or "StructureScan" in report["problem"], path
