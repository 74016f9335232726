import json
from pathlib import Path

import pytest
from helpers import write

from flightdeck import InputError
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.link.dialect import COMMANDS
from flightdeck.engine.spec.formats.missionfile import parse_mission
from flightdeck.engine.spec.formats.paramfile import read_defaults, read_params
from flightdeck.engine.spec.scenario.reader import read_scenario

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
                        "items": [{"type": "ComplexItem", "complexItemType": "StructureScan"}]
                    },
                }
            ),
            "StructureScan",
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
        "RTL_ALT\t1500\nWP_RADIUS\t2,5",
        "param set RTL_ALT 1500\nparam set-default WP_RADIUS 2.5",
        "1 1 RTL_ALT 1500 4\n1 154 RTL_ALT 7 4\n1 1 WP_RADIUS 2.5 9",
    ],
)
def test_every_usual_parameter_file_reads_the_same(text):
    assert read_params(write(text, "any.txt")) == {"RTL_ALT": 1500, "WP_RADIUS": 2.5}


def test_an_ambiguous_parameter_line_is_refused():
    with pytest.raises(InputError, match=r"p\.parm:2"):
        read_params(write("RTL_ALT,1500\nWP_RADIUS,2,5", "p.parm"))


@pytest.mark.parametrize(
    "text",
    ["A_P;0,135\nSIZE;5.200", "A_P;1\nSIZE;5.200", "A_P;0.135\nSIZE;5,200", "A_P 1\nSIZE 5,200"],
)
def test_a_number_that_may_have_a_thousands_separator_is_refused(text):
    with pytest.raises(InputError, match=r"p\.parm:2: SIZE is ambiguous: .* 5200 or 5\.2"):
        read_params(write(text, "p.parm"))


@pytest.mark.parametrize("text", ["A_P;0,135\nSIZE;5,200", "A_P;0.135\nSIZE;5.200", "SIZE,5.200"])
def test_it_is_a_decimal_where_the_file_agrees(text):
    assert read_params(write(text, "p.parm"))["SIZE"] == 5.2


@pytest.mark.parametrize(
    ("first_row", "commands", "start"),
    [
        ("0 1 0 0 0 0 0 0 0 0 0 1", [22, 16], (46.6, 0)),
        ("0 1 0 16 0 0 0 0 0 0 0 1", [22, 16], (46.6, 0)),
        ("0 0 3 16 0 0 0 0 46.5 7.5 600 1", [22, 16], (46.5, 600)),
        ("", [22, 16], (46.6, 0)),
        ("0 1 3 22 0 0 0 0 46.4 7.5 15 1", [22, 22, 16], (46.4, 0)),
    ],
)
def test_every_shape_of_home_row_gives_a_start_near_the_mission(first_row, commands, start):
    write(
        f"QGC WPL 110\n{first_row}\n1 0 3 22 0 0 0 0 0 0 15 1\n2 0 3 16 0 0 0 0 46.6 7.5 15 1", "m"
    )
    scenario = read_scenario(write("steps: [{mission: m}]"), vocabulary())
    assert [each.command for each in scenario.missions[0].items] == commands
    assert (scenario.launch_point.lat, scenario.launch_point.alt) == start


def test_old_fence_and_rally_files_are_read():
    fence = parsed("46.5002\t7.5002\n46.49 7.49\n46.51 7.49\n46.51 7.51\n46.49 7.49\n").fence
    assert [(each.command, each.params[0]) for each in fence] == [(5000, 0), *[(5001, 3)] * 3]
    (rally,) = parsed("RALLY 46.5002\t7.5002\t40.0\t30.0\t0.0\t0").rally
    assert (rally.command, rally.lat, rally.alt) == (5100, 46.5002, 40)
    with pytest.raises(InputError, match="m:2: cannot read"):
        parsed("46.5 7.5\n46.5 north")


@pytest.mark.parametrize(
    "item",
    [
        {"type": "SimpleItem", "params": [0, 0, 0, 0]},
        {"type": "missionItem", "id": 1, **{f"param{n}": 0 for n in (1, 2, 3, 4)}},
    ],
)
def test_a_mission_from_before_plans_is_read(item):
    item |= {"command": 22, "frame": 3, "coordinate": [46.5, 7.5, 15]}
    home = [46.5, 7.5, 600] if "params" in item else {"coordinate": [46.5, 7.5, 600]}
    mission = parsed(
        json.dumps({"groundStation": "QGC", "items": [item], "plannedHomePosition": home})
    )
    assert ([each.alt for each in mission.items], mission.home.alt) == ([15], 600)


def test_a_landing_pattern_becomes_its_items():
    pattern = {
        "type": "ComplexItem",
        "complexItemType": "fwLandingPattern",
        "landCoordinate": [46.5, 7.5, 0],
        "landingApproachCoordinate": [46.495, 7.5, 40],
        "loiterClockwise": False,
        "loiterRadius": 75,
    }
    items = parsed(json.dumps({"fileType": "Plan", "mission": {"items": [pattern]}})).items
    assert [(each.command, each.params[1], each.lat, each.alt) for each in items] == [
        (189, 0, 0, 0),
        (31, -75, 46.495, 40),
        (21, 0, 46.5, 0),
    ]


def test_check_warns_of_a_far_first_place_and_a_goto_below_ground(cli):
    write(WPL, "m.waypoints")
    steps = "steps: [{mission: m.waypoints}, {goto: {alt: -10}}]"
    _, _, err = cli("check", write(f"home: {{lat: -35.0, lon: 149.25}}\n{steps}"))
    assert "m.waypoints:4: the first place is 56 km from home" in err
    assert "case.yaml:2: this goto lies 10 m below the ground" in err
    assert cli("check", write(steps.replace("-10", "10")))[2] == ""


def test_check_tells_the_kinds_apart_by_content(samples, cli):
    for folder, kind in (("params", "parameters"), ("missions", "mission")):
        for path in (samples / folder).iterdir():
            Path("misleading.yaml").write_bytes(path.read_bytes())
            (report,) = json.loads(cli("check", "misleading.yaml", "--json")[1])
            assert report.get("kind") == kind or "StructureScan" in report["problem"], path


def test_a_checkouts_frame_file_may_have_a_line_that_its_simulator_passes_over():
    path = write("FRAME_CLASS 2\nSIM_TIDE_0.5\nSIM_WIND_SPD 3", "boat.parm")
    assert read_defaults(path) == {"FRAME_CLASS": 2, "SIM_WIND_SPD": 3}
    with pytest.raises(InputError, match=r"boat\.parm:2"):
        read_params(path)
