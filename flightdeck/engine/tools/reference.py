"""The reference page of the docs, made from the catalogues that flightdeck itself runs on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from flightdeck.engine.autopilots.faults import FAULTS
from flightdeck.engine.autopilots.modes import MODES
from flightdeck.engine.autopilots.vehicle import CAPABILITIES
from flightdeck.engine.flight.startup import PRECONDITIONS
from flightdeck.engine.flight.vocabulary import VOCABULARY
from flightdeck.engine.judge.metric import METRICS
from flightdeck.engine.settings import SETTINGS
from flightdeck.engine.signals import SIGNALS
from flightdeck.engine.spec.missions import LEGS
from flightdeck.engine.spec.vocabulary import Argument, StepKind


def _table(columns: str, rows: Iterable[Sequence[object]]) -> str:
    head = columns.split(", ")
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (head, *rows)]
    return "\n".join([lines[0], "|---" * len(head) + "|", *lines[1:]])


def _arguments(arguments: Sequence[Argument]) -> str:
    def item(each: Argument) -> str:
        default = "" if each.default is None else f"default {str(each.default).lower()}"
        choices = " or ".join(each.choices) if len(each.choices) < 5 else ""
        facts = ", ".join(filter(None, [each.unit, choices, "required" * each.required, default]))
        return f"\n  - `{each.name}`{f' ({facts})' if facts else ''}: {each.doc}"

    return "".join(map(item, arguments))


def _steps(kinds: Iterable[StepKind]) -> str:
    return "\n".join(
        f"- **`{each.name}`**: {each.doc}"
        + (f" Timeout {each.timeout:g} s." if each.timeout else "")
        + _arguments(each.arguments)
        for each in kinds
    )


def _faults() -> Iterator[str]:
    for fault in FAULTS.values():
        ways = (
            f"\n  - Mechanism `{each.name}` ({each.autopilot or 'both'}): {each.doc} Proof: {each.proof.what}."
            for each in fault.mechanisms
        )
        yield f"- **`{fault.name}`**: {fault.doc}{_arguments(fault.own_arguments)}{''.join(ways)}"


def reference() -> str:
    portable = list(next(iter(MODES.values())).portable)
    signals = [each for name, each in SIGNALS.items() if not name.startswith("true.")]
    parts = {
        "Steps": "The first argument is the main one, so `hold: 10s` is `hold: {for: 10s}`. The default timeout counts "
        "on top of the step's `for`.\n\n" + _steps(VOCABULARY.steps.values()),
        "Mission items": _steps(LEGS.values()),
        "Faults": "The first mechanism that the firmware has is the default.\n\n"
        + "\n".join(_faults()),
        "Signals": _table(
            "Signal, Unit, Meaning, Truth",
            (
                (
                    f"`{s.name}`",
                    s.unit,
                    s.doc,
                    f"`true.{s.name}`" if f"true.{s.name}" in SIGNALS else "",
                )
                for s in signals
            ),
        ),
        "Metrics": _table(
            "Metric, Unit, Of, Meaning",
            (
                (
                    f"`{m.name}`",
                    m.unit,
                    ", ".join(m.over),
                    m.doc + (f" Only {', '.join(m.vehicles)}." if m.vehicles else ""),
                )
                for m in METRICS.values()
            ),
        ),
        "Portable modes": "Each commands the first mode, and matches any.\n\n"
        + _table(
            "Vehicle, " + ", ".join(portable),
            (
                (" ".join(key), *(table.portable[name] for name in portable))
                for key, table in MODES.items()
            ),
        ),
        "Capabilities": _table(
            "Name, Meaning", ((f"`{name}`", doc) for name, doc in CAPABILITIES.items())
        ),
        "Preconditions": _table(
            "Name, Meaning", ((f"`{name}`", doc) for name, doc in PRECONDITIONS.items())
        ),
        "Settings": _table(
            "Name, Default, Meaning",
            (
                (
                    f"`{name}`",
                    str(each.default or "")
                    .replace("inf", "max")
                    .partition("://")[0]
                    .replace("https", "ArduPilot's"),
                    each.metadata["doc"],
                )
                for name, each in SETTINGS.items()
            ),
        ),
    }
    head = "# Reference\n\n`flightdeck schema --reference` prints this page.\n"
    return head + "".join(f"\n## {title}\n\n{text}\n" for title, text in parts.items())
