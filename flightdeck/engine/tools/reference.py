"""The reference page of the docs, made from the catalogues that flightdeck itself runs on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from flightdeck.engine.faults import FAULTS
from flightdeck.engine.flight.startup import PRECONDITIONS
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.judge.metric import METRICS
from flightdeck.engine.settings import SETTINGS
from flightdeck.engine.signals import SIGNALS
from flightdeck.engine.spec.missions import LEGS
from flightdeck.engine.spec.vocabulary import Argument, StepKind
from flightdeck.engine.vehicles.kinds import KINDS
from flightdeck.engine.vehicles.vehicle import CAPABILITIES


def _table(columns: str, rows: Iterable[Sequence[object]]) -> str:
    head = columns.split(", ")
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (head, *rows)]
    return "\n".join([lines[0], "|---" * len(head) + "|", *lines[1:]])


def _arguments(arguments: Sequence[Argument]) -> str:
    def item(argument: Argument) -> str:
        default = "" if argument.default is None else f"default {str(argument.default).lower()}"
        choices = " or ".join(argument.choices) if len(argument.choices) < 5 else ""
        required = "required" if argument.required else ""
        facts = ", ".join(filter(None, [argument.unit, choices, required, default]))
        return f"\n  - `{argument.name}`{f' ({facts})' if facts else ''}: {argument.doc}"

    return "".join(map(item, arguments))


def _steps(kinds: Iterable[StepKind]) -> str:
    return "\n".join(
        f"- **`{kind.name}`**: {kind.doc}"
        + (f" Timeout {kind.timeout:g} s." if kind.timeout else "")
        + _arguments(kind.arguments)
        for kind in kinds
    )


def _faults() -> Iterator[str]:
    for fault in FAULTS.values():
        ways = (
            f"\n  - Mechanism `{mechanism.name}` ({mechanism.autopilot or 'both'}): "
            f"{mechanism.doc} Proof: {mechanism.proof.what}."
            for mechanism in fault.mechanisms
        )
        yield f"- **`{fault.name}`**: {fault.doc}{_arguments(fault.own_arguments)}{''.join(ways)}"


def _signals() -> Iterator[Sequence[str]]:
    for name, signal in SIGNALS.items():
        if not name.startswith("true."):
            truth = f"`true.{name}`" if f"true.{name}" in SIGNALS else ""
            yield f"`{name}`", signal.unit, signal.doc, truth
        elif name.removeprefix("true.") not in SIGNALS:
            yield "", signal.unit, signal.doc, f"`{name}`"


def _metrics() -> Iterator[Sequence[str]]:
    for name, metric in METRICS.items():
        suited = [kind for kind in KINDS.values() if metric.suits(kind)]
        names = ", ".join(dict.fromkeys(kind.name for kind in suited))
        only = f" Only {names}." if len(suited) < len(KINDS) else ""
        yield (
            f"`{name}`",
            metric.unit,
            metric.better or "unchanged",
            ", ".join(metric.over),
            metric.doc + only,
        )


def _modes() -> str:
    portable = list(dict.fromkeys(name for kind in KINDS.values() for name in kind.modes.portable))
    rows = (
        (key, *(kind.modes.portable.get(name, "") for name in portable))
        for key, kind in KINDS.items()
    )
    return _table(", ".join(["Vehicle", *portable]), rows)


def _meanings(docs: Mapping[str, str]) -> str:
    return _table("Name, Meaning", ((f"`{name}`", doc) for name, doc in docs.items()))


def _settings() -> Iterator[Sequence[object]]:
    in_words = {"speed": "max", "firmware_manifest": "ArduPilot's"}
    for name, attribute in SETTINGS.items():
        yield f"`{name}`", in_words.get(name, attribute.default or ""), attribute.metadata["doc"]


def reference() -> str:
    parts = {
        "Steps": [
            "The first argument is the main one, so `hold: 10s` is `hold: {for: 10s}`. "
            "The default timeout counts on top of the step's `for`.",
            _steps(vocabulary().steps.values()),
        ],
        "Mission items": [_steps(LEGS.values())],
        "Faults": [
            "The first mechanism that the firmware has is the default.",
            "\n".join(_faults()),
        ],
        "Signals": [_table("Signal, Unit, Meaning, Truth", _signals())],
        "Metrics": [_table("Metric, Unit, Better, Of, Meaning", _metrics())],
        "Portable modes": ["Each commands the first mode, and matches any.", _modes()],
        "Capabilities": [_meanings(CAPABILITIES)],
        "Preconditions": [_meanings(PRECONDITIONS)],
        "Settings": [_table("Name, Default, Meaning", _settings())],
    }
    paragraphs = ["# Reference", "`flightdeck schema --reference` prints this page."]
    for title, texts in parts.items():
        paragraphs += [f"## {title}", *texts]
    return "\n\n".join(paragraphs) + "\n"
