"""Leaves out of a run what flying it again would give back."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from flightdeck.engine.compare.behaviour import keep_behaviour, read_behaviour
from flightdeck.engine.evidence import manifest
from flightdeck.engine.evidence.manifest import Artefact
from flightdeck.engine.evidence.result import Result
from flightdeck.engine.judge.fleet import Participant
from flightdeck.engine.logs.run import BEHAVIOUR, vehicle_folder
from flightdeck.engine.logs.topics import FILE_NAME as TOPICS
from flightdeck.engine.messages import msg


def thin_out(
    run: Path, result: Result, participants: Sequence[Participant], artefacts: Sequence[Artefact]
) -> list[Artefact]:
    """Removes the logs, and keeps what a comparison would read of them. Returns the run's artefacts."""
    kept = []
    for name, _, record, logs in participants:
        folder = vehicle_folder(run, name)
        keep_behaviour(folder, read_behaviour(record, logs, bool(result.external)))
        path = (folder / BEHAVIOUR).relative_to(run).as_posix()
        kept.append(Artefact(path, msg("the judge"), msg("behaviour 1")))
    logs_flown = (artefact for artefact in artefacts if artefact.is_a_log)
    # What its ROS 2 nodes saw is kept, as those are not started again.
    logged = [artefact for artefact in logs_flown if not artefact.path.endswith(TOPICS)]
    for artefact in logged:
        (run / artefact.path).unlink()
    absent = msg("is left out until it is asked for")
    return [
        *(artefact for artefact in artefacts if artefact not in logged),
        *manifest.surveyed(run, kept, {}),
        *(
            Artefact(artefact.path, manifest.A_REPLAY, artefact.schema, False, problem=absent)
            for artefact in (*logged, *manifest.REPORTS)
        ),
    ]
