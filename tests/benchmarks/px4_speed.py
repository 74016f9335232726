"""PX4's bundled scenarios, against the same flown in another way. Needs `px4`.

px4_speed.py                                      against PX4 on its own threads
px4_speed.py 'COMMAND OF ANOTHER FLIGHTDECK'      against that, such as the last release
"""

import json
import shlex
import subprocess
import sys
import tempfile

from common import FLIGHTDECK, report, timed


def suite(*words):
    """Its wall seconds, and the digest of each scenario that passed."""
    with tempfile.TemporaryDirectory() as folder:
        words = [*words, "--firmware", "px4", "--runs-dir", folder, "--json"]
        seconds, done = timed(lambda: subprocess.run(words, capture_output=True, check=False))
    passed = [run for run in json.loads(done.stdout) if run["verdict"] == "pass"]
    print(f"{shlex.join(words[:-5])}: {len(passed)} pass in {seconds:.0f} s", flush=True)
    return seconds, {run["scenario"]: run["digest"] for run in passed}


def main(other=""):
    ours, digests = suite(FLIGHTDECK, "run", "all")
    if other:
        theirs, their_digests = suite(*shlex.split(other), "run", "all")
        changed = [name for name, digest in their_digests.items() if digests.get(name) != digest]
        print("other digests:", *changed or ["none"])
    else:
        theirs, _ = suite(FLIGHTDECK, "run", "all", "--link", "gate")
    report("our time / the other's", [ours / theirs], "at most 0.5")


if __name__ == "__main__":
    main(*sys.argv[1:])
