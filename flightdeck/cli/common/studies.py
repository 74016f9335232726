"""What `campaign` and `experiment` have in common."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence

from flightdeck.cli.common.documents import report
from flightdeck.cli.common.flying import batch_of
from flightdeck.cli.common.output import note
from flightdeck.engine.execution.batch import shard_of
from flightdeck.engine.flight.run_plan import RunPlan
from flightdeck.engine.judge.verdict import CANCELLED_EXIT_CODE, exit_code_of
from flightdeck.engine.settings import Settings
from flightdeck.engine.studies.campaigns.conclusions import Conclusions
from flightdeck.engine.studies.campaigns.report import study_document, write_study_report
from flightdeck.engine.studies.campaigns.study import Study


def fly_study(
    study: Study, plans: Sequence[RunPlan], arguments: Namespace, settings: Settings
) -> int:
    plans = shard_of(plans, arguments.shard)
    study.save(settings.runs_dir)
    with batch_of(arguments, settings) as batch:
        results = batch.fly(plans)
    found = Conclusions(study, settings.runs_dir)
    report(study_document(found), found.to_dict(), arguments.json)
    note(f"Wrote {write_study_report(found)}")
    if batch.controls.cancelled:
        return CANCELLED_EXIT_CODE
    # A shard answers for its own flights. The whole is judged once all of the runs are together.
    return exit_code_of(each.verdict for each in results) if arguments.shard else found.exit_code
