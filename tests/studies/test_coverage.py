import json
import shutil
from pathlib import Path

import flightdeck


def test_status_and_coverage_come_from_real_runs_only(ask, run_copy):
    def stored(number, **changes):
        path = Path(
            shutil.copytree(run_copy, f"runs/2030010{number}T000000Z_hover_00000{number}"),
            "result.json",
        )
        path.write_text(json.dumps(json.loads(path.read_text()) | {"tier": "sitl"} | changes))

    def claim():
        code, claims = ask("status", "hover")
        return code, claims[0]["status"], len(claims[0]["runs"])

    assert (claim(), ask("coverage")[0]) == ((3, "untested", 0), 3)
    stored(1)
    assert claim() == (0, "passed", 1)
    flown = {each["name"] for each in ask("coverage")[1] if each["flown"]}
    assert flown == {
        "copter_takeoff",
        "copter_land",
        *(f"hover/{each.id}" for each in flightdeck.load_run(run_copy).criteria),
    }
    stored(2, verdict="fail")
    assert claim() == (1, "flaky", 2)
    stored(3, verdict="fail", setup={"firmware": "another", "params": ""})
    assert claim() == (1, "failed", 1)
