"""What the commands that work on a range of commits have in common."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from flightdeck.cli.common.flying import add_batch_options, add_variations, pairs, params_of
from flightdeck.cli.common.options import add_repo, add_settings
from flightdeck.cli.compare import add_tolerance
from flightdeck.engine.settings import Settings
from flightdeck.engine.triage.calibrate import read_floors
from flightdeck.engine.triage.record import SEEDS, Request


def add_ends(parser: ArgumentParser, *, required: bool = True, builds: bool = True) -> None:
    add_repo(parser, required=required, builds=builds)
    parser.add_argument(
        "--good", required=required, metavar="REV", help="A commit that flies well."
    )
    parser.add_argument("--bad", required=required, metavar="REV", help="A later one.")


def add_scenarios(parser: ArgumentParser) -> None:
    parser.add_argument(
        "scenarios", nargs="*", metavar="SCENARIO", help="Default: the bundled ones that fit."
    )


def add_investigation(parser: ArgumentParser) -> None:
    parser.add_argument(
        "investigation", nargs="?", default="latest", metavar="INVESTIGATION",
        help="Its folder, its id or part of that, or `latest`.",
    )  # fmt: skip


def add_request(parser: ArgumentParser) -> None:
    add_scenarios(parser)
    parser.add_argument(
        "--seeds", type=int, default=SEEDS, metavar="N",
        help=f"The most paired seeds where digests differ. Default: {SEEDS}.",
    )  # fmt: skip
    parser.add_argument(
        "--exact", action="store_true", help="Find the first commit that changes a flight at all."
    )
    parser.add_argument("--floors", type=Path, metavar="FILE", help="As `calibrate` wrote them.")
    parser.add_argument(
        "--suite", choices=["scenarios", "autotest"], default="scenarios",
        help="With autotest, SCENARIO names ArduPilot's own tests, such as Copter.ModeLoiter.",
    )  # fmt: skip
    parser.add_argument(
        "--targeted", action="store_true", help="Also fly what `impact --plan` lists."
    )
    parser.add_argument(
        "--coverage", action="store_true", help="Also find which changed lines ran."
    )
    add_tolerance(parser)
    add_settings(parser, "model")
    add_variations(parser)
    add_batch_options(parser, resumes=True, shards=False, firmware=False)


def request_of(arguments: Namespace, settings: Settings) -> Request:
    return Request(
        str(arguments.repo),
        arguments.good,
        arguments.bad,
        arguments.scenarios,
        arguments.vehicle,
        settings.model,
        pairs(arguments.set, "--set"),
        params_of(arguments),
        arguments.seeds,
        arguments.exact,
        pairs(arguments.tolerance, "--tolerance"),
        read_floors(arguments.floors) if arguments.floors else {},
        arguments.suite,
        arguments.targeted,
        arguments.coverage,
    )
