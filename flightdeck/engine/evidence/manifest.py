"""`manifest.json`: every artefact that a run should have, and the check that it still does."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from attrs import asdict, evolve, frozen

from flightdeck.engine.errors import InputError
from flightdeck.engine.files import sha256_of, write_atomically
from flightdeck.engine.messages import msg
from flightdeck.engine.serialization import read_record

SCHEMA = 1
FILE_NAME = "manifest.json"
A_REPLAY = "replay"
"""The producer of what a thin run leaves out."""


@frozen
class Artefact:
    """One file of a run, with its hash, or why it is missing."""

    path: str
    producer: str
    schema: str
    required: bool = True
    sha256: str | None = None
    size: int | None = None
    problem: str | None = None
    """Why it is absent, or how it is truncated."""

    @property
    def is_left_out(self) -> bool:
        """Whether it is a log or a report of a thin run, which flying the run again would give."""
        return self.producer == A_REPLAY

    @property
    def is_a_log(self) -> bool:
        """Whether it is a log that was there when the manifest was written."""
        return bool(self.sha256) and self.schema in ("MAVLink tlog", "dataflash", "ULog")


@frozen
class Manifest:
    """The list of a run's files, sealed with a hash of its own."""

    schema: int
    artefacts: list[Artefact]
    sha256: str = ""
    """Of this file as it reads with this field empty."""

    def text(self) -> str:
        return json.dumps(asdict(self), indent=2) + "\n"

    def sealed(self) -> Manifest:
        return evolve(
            self, sha256=hashlib.sha256(evolve(self, sha256="").text().encode()).hexdigest()
        )


def inputs_of(folder: Path) -> list[Artefact]:
    inputs = sorted(path for path in (folder / "inputs").rglob("*") if path.is_file())
    producer = msg("the user, or the planner")
    return [
        Artefact(path.relative_to(folder).as_posix(), producer, msg("input 1")) for path in inputs
    ]


def expected(log_names: Sequence[str], logs: bool) -> list[Artefact]:
    """What each vehicle leaves before the flight is judged."""
    return [
        Artefact("telemetry.tlog", msg("the link"), "MAVLink tlog"),
        Artefact("flight.json", msg("the runner"), msg("flight 1")),
        Artefact("console.log", msg("the simulator"), "text"),
        *(
            Artefact(
                name, msg("the autopilot"), "ULog" if name.endswith("ulg") else "dataflash", logs
            )
            for name in log_names
        ),
        Artefact("params.parm", msg("the autopilot"), "parameters"),
        Artefact("params_changed.parm", msg("the runner"), "parameters", required=False),
        Artefact("params_account.json", msg("the runner"), msg("account 1"), required=False),
        Artefact("fingerprint.json", msg("the runner"), msg("fingerprint 1")),
    ]


EVENTS = Artefact("events.jsonl", msg("the runner"), msg("events 1"))
REPORTS = [
    Artefact("report.md", msg("the reporter"), "Markdown", required=False),
    Artefact("report.html", msg("the reporter"), "HTML", required=False),
]


def surveyed(
    folder: Path, artefacts: list[Artefact], problems: Mapping[str, str]
) -> list[Artefact]:
    """With hashes. `problems` says what is known to be wrong with any of them."""
    found = []
    for artefact in artefacts:
        path, problem = folder / artefact.path, problems.get(artefact.path)
        if path.is_file():
            found.append(
                evolve(artefact, sha256=sha256_of(path), size=path.stat().st_size, problem=problem)
            )
        else:
            found.append(evolve(artefact, problem=problem or msg("is missing")))
    return found


def lacking(artefacts: list[Artefact]) -> list[str]:
    return [
        msg("{path} {problem}", path=artefact.path, problem=artefact.problem)
        for artefact in artefacts
        if artefact.required and artefact.problem
    ]


def write_manifest(folder: Path, artefacts: list[Artefact], result_text: str) -> None:
    """The result is written after the manifest, so it is hashed before it is a file."""
    data = result_text.encode()
    result = Artefact(
        "result.json",
        msg("the judge"),
        msg("result 1"),
        True,
        hashlib.sha256(data).hexdigest(),
        len(data),
    )
    rewrite_manifest(folder, [*artefacts, result])


def rewrite_manifest(folder: Path, artefacts: list[Artefact]) -> None:
    write_atomically(folder / FILE_NAME, Manifest(SCHEMA, artefacts).sealed().text())


def read_manifest(folder: Path) -> Manifest:
    return read_record(folder / FILE_NAME, Manifest, SCHEMA)


def discrepancies(folder: Path) -> Iterator[tuple[Artefact, str]]:
    """Each artefact that is not as the manifest says, and how."""
    own = Artefact(FILE_NAME, msg("the runner"), msg("manifest 1"))
    try:
        manifest = read_manifest(folder)
    except InputError as error:
        yield own, error.problem if (folder / FILE_NAME).exists() else msg("is missing")
        return
    if manifest.sealed().text().encode() != (folder / FILE_NAME).read_bytes():
        yield own, msg("was changed")
    for artefact in manifest.artefacts:
        path = folder / artefact.path
        if artefact.required and artefact.problem:
            yield artefact, artefact.problem
        elif artefact.sha256 and not path.is_file():
            yield artefact, msg("is missing")
        elif artefact.sha256 and sha256_of(path) != artefact.sha256:
            size = path.stat().st_size
            shorter = size < (artefact.size or 0)
            yield (
                artefact,
                msg("is truncated: {size} of {artefact} bytes", size=size, artefact=artefact.size)
                if shorter
                else msg("was changed"),
            )
