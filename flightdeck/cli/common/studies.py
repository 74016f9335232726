"""What `campaign` and `experiment` have in common."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from flightdeck.cli.common.documents import conclude
from flightdeck.cli.common.flying import add_batch_options, batch_of
from flightdeck.cli.common.options import add_settings
from flightdeck.cli.common.output import note
from flightdeck.engine.evidence.flight_json import is_thin
from flightdeck.engine.execution.batch import shard_of
from flightdeck.engine.flight.run_plan import RunPlan
from flightdeck.engine.judge.verdict import CANCELLED_EXIT_CODE, exit_code_of
from flightdeck.engine.messages import msg
from flightdeck.engine.settings import Settings
from flightdeck.engine.studies.campaigns.campaign import Campaign
from flightdeck.engine.studies.campaigns.flying import fly_campaign
from flightdeck.engine.studies.session import Session


def add_study_options(parser: ArgumentParser) -> None:
    add_batch_options(parser, resumes=True)
    add_settings(parser, "keep_logs")


def fly_study(
    study: Campaign, plans: Sequence[RunPlan], arguments: Namespace, settings: Settings
) -> int:
    plans = shard_of(plans, arguments.shard)
    with batch_of(arguments, settings) as batch:
        results, report, path = fly_campaign(Session(study, settings, batch), plans)
    exit_code = conclude(report, arguments.json)
    note(msg("Wrote {path}", path=path))
    if results and is_thin(Path(results[-1].path)):
        note(
            msg(
                "Runs that passed keep no logs. To get those of one: flightdeck show {run} --logs",
                run=results[-1].run_id,
            )
        )
    if batch.controls.cancelled:
        return CANCELLED_EXIT_CODE
    # A shard answers for its own flights. The whole is judged once all of the runs are together.
    return exit_code_of(result.verdict for result in results) if arguments.shard else exit_code
