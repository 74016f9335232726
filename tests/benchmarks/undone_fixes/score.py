"""Say which of a range's undone fixes an exploration blamed.

python ranges.py --repo ~/ardupilot --base fd93c26ac0 --range a > range.json
flightdeck explore --repo ~/ardupilot --good fd93c26ac0 --bad range-a --minutes 20 --json > found.json
python score.py range.json found.json
"""

import json
import sys
from pathlib import Path


def main(range_file, found_file):
    made, found = (json.loads(Path(file).read_text()) for file in (range_file, found_file))
    culprits = [finding["culprit"] for finding in found["findings"]]
    named = [commit["id"] for shift in found.get("shifts", ()) for commit in shift["commits"]]
    for commit, fix in made["fixes"].items():
        own = [finding for finding in found["findings"] if finding["culprit"] == commit]
        told = [
            f"{'clear' if finding['clear'] else 'slight'} after {finding['found_at']} flights"
            for finding in own
        ]
        print(fix, "; ".join(told) or ("changes ordinary flights" if commit in named else "MISSED"))
    fixes = made["fixes"].keys()
    print(f"{len(fixes & set(culprits))} of {len(fixes)} have a finding,", end=" ")
    print(
        f"and {len(fixes & set(named) - set(culprits))} more are named as changing ordinary flights."
    )
    print(f"Findings of other commits: {sum(culprit not in fixes for culprit in culprits)}.")
    print(
        f"The commit that changes every flight is named {named.count(made['every_flight'])} times."
    )
    print(f"{found['flights']} flights in {found['seconds'] / 60:.1f} minutes, without the builds.")


if __name__ == "__main__":
    main(*sys.argv[1:])
