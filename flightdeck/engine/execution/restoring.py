"""Gives a thin run its logs back, by flying it again."""

from __future__ import annotations

import math
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from attrs import evolve

from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence import manifest
from flightdeck.engine.evidence.flight_json import is_thin
from flightdeck.engine.evidence.result import FILE_NAME, read_result
from flightdeck.engine.evidence.runs import flying
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import Verdict
from flightdeck.engine.settings import Settings, load_settings


def with_logs(folder: Path, settings: Settings | None = None, firmware: str | None = None) -> Path:
    """Returns the run's folder, once that holds its logs and reports. Raises InputError if it cannot."""
    if is_thin(folder):
        with flying(folder):
            if is_thin(folder):  # unless another process has just done it
                _restore(folder, settings or load_settings(), firmware)
    return folder


def _build_of(setup: Mapping[str, str | None]) -> list[str | None]:
    return [setup.get("firmware"), setup.get("firmware_files")]


def _restore(folder: Path, settings: Settings, firmware: str | None) -> None:
    # Imported late, as commands that only look at a run call `with_logs` too.
    from flightdeck.engine.flight.finishing import write_reports
    from flightdeck.engine.flight.runner import fly
    from flightdeck.engine.flight.setup import setup_of
    from flightdeck.engine.flight.stored_inputs import stored_plan
    from flightdeck.engine.reports.run_report import stored_report

    def refusal(why: str) -> InputError:
        return InputError(
            msg("keeps no logs, and they cannot be made again: {why}", why=why),
            msg("If you still have its build, use `flightdeck show RUN --logs --firmware PATH`."),
            folder,
        )

    for artefact, how in manifest.discrepancies(folder):
        if artefact.path.startswith(("inputs/", FILE_NAME, manifest.FILE_NAME)):
            raise refusal(msg("{path} {how}", path=artefact.path, how=how))
    result, artefacts = read_result(folder), manifest.read_manifest(folder).artefacts
    unseen = evolve(settings, connect="", connect_logs=None, gui=False, speed=math.inf)
    try:
        plan = stored_plan(folder, unseen, firmware)
        if _build_of(setup_of(plan)) != _build_of(result.setup):
            raise InputError(msg("its firmware is another build now"))
        scratch = TemporaryDirectory(prefix=".again-", dir=folder)
    except InputError as error:
        raise refusal(error.problem) from None
    except OSError as error:
        raise refusal(str(error.strerror)) from None
    with scratch as place:
        again = fly(evolve(plan, settings=evolve(plan.settings, runs_dir=Path(place))))
        if again.verdict == Verdict.ERROR:
            raise refusal(again.reason)
        if (again.digest, again.verdict) != (result.digest, result.verdict):
            raise refusal(msg("it flew differently this time"))
        reports = {report.path for report in manifest.REPORTS}
        left_out = {artefact.path for artefact in artefacts if artefact.is_left_out} - reports
        flown = manifest.read_manifest(Path(again.path)).artefacts
        logs = [artefact for artefact in flown if artefact.path in left_out]
        for log in logs:
            Path(again.path, log.path).replace(folder / log.path)
    kept = [artefact for artefact in artefacts if not artefact.is_left_out] + logs
    manifest.rewrite_manifest(folder, kept)  # from here on it is whole
    problems = write_reports(folder, lambda: stored_report(folder))
    manifest.rewrite_manifest(folder, kept + manifest.surveyed(folder, manifest.REPORTS, problems))
