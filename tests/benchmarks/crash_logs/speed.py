"""What the diagnosis adds to the report of a log of about 100 MB. Needs `copter` and `px4`."""

import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))

from common import command, report, timed

import flightdeck

SECONDS = {"copter": 2000, "px4": 430}
REPORT = "import sys, flightdeck.cli; flightdeck.cli.main(['report', sys.argv[1]])"
NO_DIAGNOSIS = """
from flightdeck.engine.judge.diagnosis.diagnose import Diagnosis, Ending, Outcome
from flightdeck.engine.reports import log_report
log_report.diagnose = lambda log, is_whole: Diagnosis(Ending(Outcome.NORMAL, 0, ""))
import sys
if sys.argv[1].endswith("ulg"):
    from flightdeck.engine.logs import ulog
    signals = {source.message for sources in ulog.SOURCES.values() for source in sources}
    ulog.TOPICS = sorted(signals | {"sensor_combined", "event", "failsafe_flags"})
"""
"""A ULog is then read without the topics that only the diagnosis needs."""


def reported(path, before=""):
    return timed(lambda: command(sys.executable, "-c", before + REPORT, path))[0]


for firmware, seconds in SECONDS.items():
    with tempfile.TemporaryDirectory() as folder:
        scenario = Path(folder, "long.yaml")
        battery = "params: {px4: {SIM_BAT_MIN_PCT: 80}}"
        scenario.write_text(f"{battery}\nsteps: [{{takeoff: 20}}, {{hold: {seconds}}}, land]")
        run = flightdeck.run(scenario, firmware=firmware, runs_dir=folder)
        log = next(Path(run.path).glob("flight.[bu]*"))
        ratios = [reported(log) / reported(log, NO_DIAGNOSIS) for _ in range(7)]
        report(
            f"{log.name} of {log.stat().st_size / 1e6:.0f} MB, with / without",
            ratios,
            "1.5 or less",
        )
        print(f"  the report takes {reported(log):.1f} s")
