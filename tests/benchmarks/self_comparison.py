"""How often the oracle confirms a drift between a build and itself. Needs `px4`.

python self_comparison.py [SCENARIO [COMPARISONS]]
"""

import sys
import tempfile
from pathlib import Path

from flightdeck.engine.firmware import registry
from flightdeck.engine.firmware.building import Build
from flightdeck.engine.firmware.git import Commit
from flightdeck.engine.settings import Settings
from flightdeck.engine.studies.batch import Batch
from flightdeck.engine.triage.cases import Scenarios
from flightdeck.engine.triage.detect import by_statistics
from flightdeck.engine.triage.lab import Lab
from flightdeck.engine.triage.record import SCHEMA, Investigation, Request


class OneBuild(Lab):
    def build(self, target, commit, coverage=False):
        return Build(target, commit, "", str(registry.registered()["px4"]))


def compare(scenario):
    """On runs of its own, so that no two comparisons share a flight."""
    with tempfile.TemporaryDirectory() as runs:
        request, settings = Request("", "", "", [scenario]), Settings(runs_dir=Path(runs))
        end, suite = Commit("", "", "", "", ()), Scenarios(request, ["px4"], settings)
        lab = OneBuild(
            Investigation(SCHEMA, "self", request, end, end, 0), suite, settings, Batch(jobs=2)
        )
        return by_statistics(lab, suite.cases[0], "one", "other")


def main(scenario="px4_goto", count="20"):
    for number in range(int(count)):
        verdict = compare(scenario)
        print(
            number + 1, verdict.outcome, f"{len(verdict.runs)} flights:", verdict.reason, flush=True
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
