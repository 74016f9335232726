"""A small git repository whose build is a variant of the trainer."""

import os
import subprocess
from pathlib import Path

PROGRAM = """\
import sys

from flightdeck.engine.simulators.trainer import autopilot, main

SEED = int(sys.argv[1])
{lines}
main.main(*sys.argv[1:])
"""
HOP = """\
inputs: {height: 4}
steps:
  - takeoff: {alt: height}
  - land
expect:
  - {id: soft-landing, metric: touchdown_speed < 1.0}
"""
SLOTS = ("note", "climb", "land", "broken", "other")
FAST_LANDING = "autopilot.PARAMS['LAND_SPEED'] = 70"
HARD_LANDING = "autopilot.PARAMS['LAND_SPEED'] = 150"
SLOW_CLIMB = "autopilot.PARAMS['WPNAV_SPEED_UP'] = 80"
ROUNDING = "autopilot.PARAMS['WPNAV_SPEED_UP'] = 250.01"
SINKING = (
    "steer = autopilot.Autopilot._steer; autopilot.Autopilot._steer = lambda self: (0j, -0.8, 0.0) "
    "if self.mode in ('ALT_HOLD', 'POSHOLD', 'CIRCLE', 'BRAKE', 'STABILIZE') else steer(self)"
)
DYING = SINKING.replace("(0j, -0.8, 0.0)", "1 / 0")


class Practice:
    def __init__(self, path="fork"):
        self.path = Path(path).absolute()
        self.path.mkdir()
        self.count = 0
        (self.path.parent / "hop.yaml").write_text(HOP)
        self.git("init", "-q", "-b", "main")
        # Far enough apart for git to merge changes to different ones.
        lines = "\n".join(f"pass  # {slot}\n\n\n" for slot in SLOTS)
        (self.path / "trainer.py").write_text(PROGRAM.format(lines=lines))
        self.start = self.commit("Start")

    def git(self, *words, day=1):
        who = {"NAME": "Tester", "EMAIL": "tester@localhost", "DATE": f"2025-01-{day:02}T12:00:00Z"}
        environment = {
            f"GIT_{role}_{key}": value
            for role in ("AUTHOR", "COMMITTER")
            for key, value in who.items()
        }
        environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "PATH": os.environ["PATH"]}
        return subprocess.check_output(
            ["git", "-C", self.path, *words], env=environment, text=True
        ).strip()

    def commit(self, subject, day=1, **slots):
        program = self.path / "trainer.py"
        lines = program.read_text().split("\n")
        for slot, code in slots.items():
            lines = [f"{code}  # {slot}" if each.endswith(f"# {slot}") else each for each in lines]
        program.write_text("\n".join(lines))
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", subject, day=day)
        return self.git("rev-parse", "HEAD")

    def harmless(self, count=1):
        """Each changes the build and no flight, and is followed by one that changes only prose."""
        for _ in range(count):
            self.count += 1
            self.commit(f"Note {self.count}", note=f"NOTE = {self.count}")
            last = self.prose()
        return last

    def prose(self):
        self.count += 1
        (self.path / f"{self.count}.md").write_text("Words.\n")
        return self.commit(f"Write page {self.count}")

    def ends(self, good=None, bad="HEAD"):
        return ["--repo", self.path, "--good", good or self.start, "--bad", bad]
