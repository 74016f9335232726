"""PX4's scenarios on fibers against the same on its own threads. Give it scenarios, or it flies all."""

import sys
import tempfile

from common import FLIGHTDECK, command, report, timed


def main(scenarios):
    with tempfile.TemporaryDirectory() as folder:
        words = [FLIGHTDECK, "run", *scenarios, "--firmware", "px4", "--runs-dir", folder]
        seconds = {}
        for link in ("fibers", "gate"):
            seconds[link], said = timed(lambda link=link: command(*words, "--link", link))
            print(f"{link}: {seconds[link]:.0f} s; {said.splitlines()[-1]}", flush=True)
    report("speed on fibers / on threads", [seconds["gate"] / seconds["fibers"]], "at least 2")


if __name__ == "__main__":
    main(sys.argv[1:] or ["all"])
