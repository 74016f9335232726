"""Scores the diagnosis on the logs that `make.py` made: `score.py FOLDER [--telemetry]`."""

import json
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from flightdeck.engine.judge.diagnosis.diagnose import diagnose
from flightdeck.engine.logs.reading import read_log


def diagnosed(path):
    label = json.loads(path.read_text())
    log = path.with_suffix(".tlog") if "--telemetry" in sys.argv else path.with_name(label["log"])
    label["cause"] = label["cause"].replace("power_loss", "brownout")
    return label, diagnose(read_log(log)).to_dict() if log.exists() else None


def main():
    right, counts = Counter(), Counter()

    def count(name, is_right):
        right[name] += is_right
        counts[name] += 1

    with ProcessPoolExecutor(2) as pool:
        scored = [
            pair
            for pair in pool.map(diagnosed, sorted(Path(sys.argv[1]).glob("*.json")))
            if pair[1]
        ]
    for label, found in scored:
        first = found["causes"][0] if found["causes"] else {"code": ""}
        is_right, is_crash = first["code"] == label["cause"], found["outcome"] == "crash"
        count(
            "the right cause first" if label["cause"] else "healthy, with no cause claimed",
            is_right,
        )
        count(f"  {label['cause'] or 'healthy'}", is_right)
        count("crashed or not, as in truth", is_crash == bool(label["crash"]))
        is_other_motor = is_right and label["motor"] and first["size"]["motor"] != label["motor"]
        if is_right and label["motor"]:
            count("the right motor", not is_other_motor)
        if not is_right or is_crash != bool(label["crash"]) or is_other_motor:
            named = [f"{cause['code']}@{cause['at']:.1f}" for cause in found["causes"]]
            following = [f"{cause['code']}@{cause['at']:.1f}" for cause in found["consequences"]]
            truth = f"{label['cause']}@{label['at']} motor {label['motor']} crash {label['crash']}"
            print(
                f"{label['log']} {label['rig']} {truth}: {found['outcome']}@{found['ending']['at']:.1f}",
                *named,
                ">",
                *following,
            )
    for name in sorted(counts):
        print(f"{name}: {right[name]} of {counts[name]}")


if __name__ == "__main__":
    main()
