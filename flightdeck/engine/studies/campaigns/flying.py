"""Flies a campaign or an experiment, and reports on it."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from attrs import evolve

from flightdeck.engine.evidence.result import Result
from flightdeck.engine.flight.run_plan import RunPlan
from flightdeck.engine.studies.campaigns.campaign import Campaign
from flightdeck.engine.studies.campaigns.conclusions import Conclusions
from flightdeck.engine.studies.campaigns.report import campaign_report
from flightdeck.engine.studies.record import StudyOutcome
from flightdeck.engine.studies.report import Report, write_report
from flightdeck.engine.studies.session import Session


def fly_campaign(
    session: Session[Campaign], plans: Sequence[RunPlan]
) -> tuple[list[Result], Report, Path]:
    """Returns the runs of these plans, the report on all that the campaign has, and that one's file.

    A campaign that is cancelled is reported as far as it has come.
    """
    campaign, runs_dir, results = session.record, session.settings.runs_dir, []
    with suppress(KeyboardInterrupt), session.recorded():
        keeps_logs = session.settings.keep_logs
        results = session.fly([evolve(plan, keeps_logs=keeps_logs) for plan in plans])
        campaign.outcome = StudyOutcome.FLOWN
    report = campaign_report(Conclusions(campaign, runs_dir))
    return results, report, write_report(report.document, campaign, runs_dir)
