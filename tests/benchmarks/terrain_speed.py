"""A mission of 50 km over Molokai against the same over flat ground.

    terrain_speed.py N21W157.hgt.zip FIRMWARE...

It flies high enough to clear the island. The two flights of a pair run at once, on a core each.
"""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import FLIGHTDECK, command, report, timed

AIRCRAFT = "frame: X\nmass: 5\ncruise: {speed: 20, lean: 15}\n"
MISSION = """
aircraft: quad.yaml
home: {lat: 21.185, lon: -156.978, alt: 40}
params:
  ardupilot: {WPNAV_SPEED: 2000, WPNAV_SPEED_UP: 800}
  px4: {MPC_XY_CRUISE: 12, MPC_Z_VEL_MAX_UP: 8, MPC_Z_V_AUTO_UP: 8}
steps:
  - mission:
      - takeoff: 1700
      - waypoint: {north: -4000, east: 24700}
      - waypoint: {north: 0, east: 0}
    timeout: 6000
"""


def main(tile, firmwares):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "quad.yaml").write_text(AIRCRAFT)
        (flat := Path(folder, "flat.yaml")).write_text(MISSION)
        (hilly := Path(folder, "hilly.yaml")).write_text(f"terrain: {tile.absolute()}{MISSION}")
        for firmware in firmwares:
            words = ("--firmware", firmware, "--runs-dir", folder)

            def seconds(path, words=words):
                return timed(lambda: command(FLIGHTDECK, "run", path, *words))[0]

            with ThreadPoolExecutor(2) as pool:
                over_terrain, over_flat = pool.map(seconds, (hilly, flat))
            report(
                f"{firmware}: time over terrain / over flat ground",
                [over_terrain / over_flat],
                "1.2",
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
