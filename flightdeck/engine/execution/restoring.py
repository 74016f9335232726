"""Gives a thin run its logs back, by flying it again."""

from __future__ import annotations

import math
from pathlib import Path
from tempfile import TemporaryDirectory

from attrs import evolve

from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence import manifest
from flightdeck.engine.evidence.flight_json import is_thin
from flightdeck.engine.evidence.result import read_result
from flightdeck.engine.evidence.runs import flying
from flightdeck.engine.flight.finishing import write_reports
from flightdeck.engine.flight.runner import fly
from flightdeck.engine.flight.stored_inputs import stored_plan
from flightdeck.engine.flight.thinning import is_left_out
from flightdeck.engine.messages import msg
from flightdeck.engine.reports.run_report import stored_report
from flightdeck.engine.settings import Settings, load_settings


def with_logs(folder: Path, settings: Settings | None = None, firmware: str | None = None) -> Path:
    """Returns the run's folder, once that holds its logs and reports. Raises InputError if it cannot."""
    if is_thin(folder):
        with flying(folder):
            if is_thin(folder):  # unless another process has just done it
                _restore(folder, settings or load_settings(), firmware)
    return folder


def _restore(folder: Path, settings: Settings, firmware: str | None) -> None:
    def refusal(why: str) -> InputError:
        return InputError(
            msg("keeps no logs, and they cannot be made again: {why}", why=why),
            msg("If you still have its build, use `flightdeck show RUN --logs --firmware PATH`."),
            folder,
        )

    for artefact, how in manifest.discrepancies(folder):
        raise refusal(msg("{path} {how}", path=artefact.path, how=how))
    result, artefacts = read_result(folder), manifest.read_manifest(folder).artefacts
    try:
        plan = stored_plan(folder, settings, firmware)
        scratch = TemporaryDirectory(prefix=".again-", dir=folder)
    except InputError as error:
        raise refusal(error.problem) from None
    except OSError as error:
        raise refusal(str(error.strerror)) from None
    with scratch as place:
        own = evolve(plan.settings, runs_dir=Path(place), speed=math.inf)
        again = fly(evolve(plan, settings=own))
        if (again.digest, again.verdict) != (result.digest, result.verdict):
            is_same_build = again.setup.get("firmware") == result.setup.get("firmware")
            raise refusal(
                msg("it flew differently this time")
                if is_same_build
                else msg("its firmware is another build now, and flies differently")
            )
        reports = {report.path for report in manifest.REPORTS}
        left_out = {artefact.path for artefact in filter(is_left_out, artefacts)} - reports
        flown = manifest.read_manifest(Path(again.path)).artefacts
        logs = [artefact for artefact in flown if artefact.path in left_out]
        # The telemetry comes last, as a run that has it counts as whole.
        for log in sorted(logs, key=lambda artefact: artefact.path.endswith(".tlog")):
            Path(again.path, log.path).replace(folder / log.path)
    kept = [artefact for artefact in artefacts if not is_left_out(artefact)] + logs
    manifest.rewrite_manifest(folder, kept)
    problems = write_reports(folder, lambda: stored_report(folder))
    manifest.rewrite_manifest(folder, kept + manifest.surveyed(folder, manifest.REPORTS, problems))
