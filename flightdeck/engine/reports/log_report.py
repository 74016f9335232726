"""The report of any log. Nothing was required of it, so it has findings and no verdict."""

from __future__ import annotations

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from attrs import asdict

from flightdeck.engine import __version__
from flightdeck.engine.evidence.runs import is_run
from flightdeck.engine.files import sha256_of
from flightdeck.engine.judge.advisories import advise
from flightdeck.engine.judge.diagnosis.diagnose import diagnose
from flightdeck.engine.judge.metrics import measure
from flightdeck.engine.logs.parameters import changed_params
from flightdeck.engine.logs.reading import read_log
from flightdeck.engine.logs.recording import Recording
from flightdeck.engine.messages import msg, own_word
from flightdeck.engine.reports import parts
from flightdeck.engine.reports.charts import Marks
from flightdeck.engine.reports.diagnosis import diagnosis_blocks
from flightdeck.engine.reports.document import Block, Bullets, Document, Heading, Table, Text

SCHEMA = 1

LIMITATIONS = (
    msg(
        "Nothing was judged. A log without causes or advisories does not show "
        "that the aircraft is healthy or safe to fly."
    ),
    msg(
        "Every value is the autopilot's own estimate or reading, at the rate at which it was logged."
    ),
    msg("Advisories need data. What the aircraft did not log could not raise one."),
)


class LogReport:
    """The diagnosis, metrics and advisories of one log."""

    def __init__(self, path: Path) -> None:
        self.path, self.log = path, read_log(path)
        log = self.log
        self.size, self.sha256, self.lost = path.stat().st_size, sha256_of(path), log.lost_bytes
        self.duration = log.span.end - log.span.start
        self.metrics, self.advisories = measure(log, log, None), list(advise(log))
        self.diagnosis = diagnose(log, is_whole=is_run(path.parent))
        self.notes = list(log.notes)
        if self.lost:
            self.notes.append(
                msg(
                    "{lost} of its {size} bytes ({lost2:.2%}) are damaged or cut off.",
                    lost=self.lost,
                    size=self.size,
                    lost2=self.lost / self.size,
                )
            )

    @property
    def answer(self) -> str:
        return self.diagnosis.summary

    @property
    def contents(self) -> str:
        _, vehicle, version = self.log.identity
        armed = self.log.spans_of("armed")
        flown = sum(end - start for start, end in armed)
        state = (
            msg("armed for {flown:.1f} s", flown=flown) if armed else msg("with no arming recorded")
        )
        count = len(self.advisories)
        raised = {0: msg("no advisory"), 1: msg("1 advisory")}.get(
            count, msg("{count} advisories", count=count)
        )
        damage = msg("; {lost} bytes could not be read", lost=self.lost) if self.lost else ""
        whose = msg("a {vehicle}", vehicle=own_word(vehicle or "vehicle")) + (
            msg(" on {version}", version=version) if version else ""
        )
        return msg(
            "{name} holds {duration:.1f} s of {whose}, {state}, and raises {raised}{damage}.",
            name=self.path.name,
            duration=self.duration,
            whose=whose,
            state=state,
            raised=raised,
            damage=damage,
        )

    def to_dict(self) -> dict[str, Any]:
        log = self.log
        autopilot, vehicle, version = log.identity
        changed = {name: value for name, (value, _) in changed_params(log).items()}
        return {
            "schema": SCHEMA,
            "path": str(self.path),
            "answer": self.answer,
            **self.diagnosis.to_dict(),
            "format": log.format,
            "autopilot": autopilot or None,
            "vehicle": vehicle or None,
            "firmware_version": version or None,
            "start": log.span.start,
            "duration": self.duration,
            "modes": mode_spans(log),
            "armed": [span._asdict() for span in log.spans_of("armed")],
            "metrics": {name: asdict(measurement) for name, measurement in self.metrics.items()},
            "advisories": [asdict(advisory) for advisory in self.advisories],
            "params": _finite(log.params),
            "params_changed": _finite(changed) if log.defaults else None,
            "messages": [said._asdict() for said in log.said],
            "size": self.size,
            "sha256": self.sha256,
            "lost_bytes": self.lost,
            "notes": self.notes,
        }

    def document(self) -> Document:
        log, name = self.log, self.path.name
        autopilot, vehicle, version = (
            part or msg("unknown: the log does not say") for part in log.identity
        )
        duration = msg(
            "{duration:.1f} s, from {start:.1f} s", duration=self.duration, start=log.span.start
        )
        scope = Table([("Log", name), (msg("Format"), log.format), (msg("Duration"), duration)])
        identity = Table(
            [(msg("Autopilot"), autopilot), (msg("Vehicle"), vehicle), ("Firmware", version)]
        )
        file = (name, self.size, self.lost, self.sha256)
        environment = [
            ("Firmware", version),
            (msg("Checkout and binary"), msg("unknown: a log does not identify them")),
            (msg("Read by"), f"flightdeck {__version__}"),
        ]
        sections = parts.sections(
            [scope, *map(Text, self.notes)],
            [identity, *parts.parameter_tables(log), self._all_parameters()],
            self._procedure(),
            [
                Text(msg("There is no verdict: a log has no criteria.")),
                *parts.advisories_table(self.advisories),
            ],
            [Text(msg("There are no criteria to fail."))],
            [
                *parts.flight_plots(log, log, log.span, Marks(log.modes)),
                *parts.metrics_table(self.metrics),
            ],
            [Table([file], (msg("File"), msg("Bytes"), msg("Unreadable"), "SHA-256"))],
            [Table(environment)],
            [Text(msg("This log was not compared with another."))],
            [Bullets([*LIMITATIONS, *self.notes])],
        )
        lead = [*diagnosis_blocks(self.diagnosis), Heading(msg("The log")), Text(self.contents)]
        return Document(name, "", self.answer, sections, lead)

    def _all_parameters(self) -> Table:
        rows = [(name, f"{value:.9g}") for name, value in sorted(self.log.params.items())]
        return Table(
            rows, (msg("Parameter"), msg("Value")), msg("All parameters ({count})", count=len(rows))
        )

    def _procedure(self) -> Iterator[Block]:
        log, seconds = self.log, parts.seconds
        modes = [
            (span["mode"], seconds(span["start"]), seconds(span["end"])) for span in mode_spans(log)
        ]
        armed = [(seconds(start), seconds(end)) for start, end in log.spans_of("armed")]
        yield Text(msg("The log does not say what was planned. This is what it recorded."))
        yield Table(modes, (msg("Mode"), msg("Start"), msg("End")))
        yield Table(armed, (msg("Armed from"), msg("End")))
        yield parts.messages_table(log)


def mode_spans(log: Recording) -> list[dict[str, Any]]:
    ends = [*(at for at, _ in log.modes[1:]), log.span.end]
    return [
        {"mode": name, "start": at, "end": max(at, end)}
        for (at, name), end in zip(log.modes, ends, strict=False)
    ]


def _finite(values: dict[str, float]) -> dict[str, float | None]:
    return {name: value if math.isfinite(value) else None for name, value in sorted(values.items())}
