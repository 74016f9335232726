"""What was never flown, and the support table. Runs on the trainer claim nothing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from flightdeck.engine.autopilots.faults import FAULTS
from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence.index import Entry
from flightdeck.engine.flight.plan import firmware_choices, load_library, offered
from flightdeck.engine.flight.vocabulary import VOCABULARY
from flightdeck.engine.reports.document import Block, Document, Table, Text
from flightdeck.engine.settings import Settings
from flightdeck.engine.spec.library import called_by
from flightdeck.engine.spec.model import Scenario
from flightdeck.engine.studies.experiment import experiment_files, read_experiment
from flightdeck.engine.studies.models import Verified
from flightdeck.engine.studies.study import read_study, study_files

KINDS = ("model", "procedure", "criterion", "fault", "experiment", "arm")


class Coverable(NamedTuple):
    kind: str
    name: str
    scenario: Path | None = None
    """A scenario or experiment that would cover it, on this firmware and model."""
    firmware: str = ""
    model: str = ""

    @property
    def id(self) -> str:
        return f"{self.kind}:{self.name}"


class Inventory:
    """Everything that could be flown with these scenarios and this firmware."""

    def __init__(self, scenarios: Sequence[Scenario], settings: Settings) -> None:
        self.scenarios, self.library = scenarios, load_library(settings)
        self.offers = [
            (f, model)
            for f, model in offered(firmware_choices(settings), settings)
            if f.tier != "trainer"
        ]
        self.items = list({each.id: each for each in self._items()}.values())

    def _way(
        self,
        kind: str,
        name: str,
        scenarios: Sequence[Scenario],
        autopilot: str = "",
        only_model: str = "",
    ) -> Coverable:
        for scenario in scenarios:
            for firmware, model in self.offers:
                wanted = autopilot in ("", firmware.autopilot) and only_model in ("", model.name)
                if (
                    wanted
                    and scenario.model in ("", model.name)
                    and not scenario.requires.unmet(firmware.autopilot, [model.vehicle])
                ):
                    return Coverable(kind, name, scenario.path, firmware.name, model.name)
        return Coverable(kind, name)

    def _items(self) -> Iterator[Coverable]:
        simplest = sorted(
            self.scenarios,
            key=lambda each: (len(each.params) + len(each.preconditions), each.id != "hover"),
        )
        yield from (
            self._way("model", model.name, simplest, only_model=model.name)
            for _, model in self.offers
        )
        for procedure in self.library.procedures.values():
            needs = procedure.requires
            callers = [
                each for each in simplest
                if any(self._picks(each, called_by(step, VOCABULARY)) is procedure for step in each.steps)
            ]  # fmt: skip
            yield self._way(
                "procedure",
                procedure.id,
                callers,
                needs.autopilot[0] if len(needs.autopilot) == 1 else "",
            )
        for scenario in self.scenarios:
            way = self._way("criterion", "", [scenario])
            yield from (way._replace(name=f"{scenario.id}/{each.id}") for each in scenario.criteria)
        yield from self._faults(simplest)
        for name, path in experiment_files().items():
            yield Coverable("experiment", name, path)
            with suppress(InputError):  # `experiment` says what is wrong with it
                yield from [
                    Coverable("arm", f"{name}/{arm}", path) for arm in read_experiment(path).arms
                ]

    def _picks(self, scenario: Scenario, called: str) -> object:
        """The procedure that this scenario would fly, going by what it requires."""
        needs = scenario.requires
        vehicle = (*needs.vehicle, "copter")[0]
        capabilities = {*needs.capabilities, *(["takeoff_mode"] if vehicle == "plane" else [])}
        return called and self.library.pick(
            called, (*needs.autopilot, "ardupilot")[0], vehicle, capabilities
        )

    def _faults(self, scenarios: Sequence[Scenario]) -> Iterator[Coverable]:
        for fault in FAULTS.values():
            for autopilot in VOCABULARY.autopilots:
                names = list(
                    dict.fromkeys(
                        each.name for each in fault.mechanisms if each.autopilot in ("", autopilot)
                    )
                )
                for name in names:
                    using = [
                        each for each in scenarios for step in each.steps
                        if step.kind == "fault" and step.arguments["name"] == fault.name
                        and step.arguments.get("mechanism", names[0]) == name
                    ]  # fmt: skip
                    yield self._way(
                        "fault", f"{fault.name} by {name} on {autopilot}", using, autopilot
                    )


def covering_runs(entries: Sequence[Entry], runs_dir: Path) -> dict[str, str]:
    """By an item's id, the newest run that covers it."""
    distinct = {each.covers: each.run_id for each in reversed(entries)}
    covered = {
        id_: run
        for covers, run in sorted(distinct.items(), key=lambda pair: pair[1])
        for id_ in covers.split("\n")
    }
    valid = {each.key: each.run_id for each in entries if each.covers}
    for path in study_files(runs_dir):
        with suppress(InputError):
            study = read_study(path)
            arms = {
                arm: valid.get(trials[0].key)
                for arm, trials in study.arms.items()
                if study.question and all(t.key in valid for t in trials)
            }
            covered |= {f"arm:{study.name}/{arm}": run for arm, run in arms.items() if run}
            if arms and len(arms) == len(study.arms):
                covered[f"experiment:{study.name}"] = study.id
    return covered


def coverage_document(items: Sequence[Coverable], covered: dict[str, str]) -> Document:
    sections: list[tuple[str, Sequence[Block]]] = []
    for kind in KINDS:
        listed = [each for each in items if each.kind == kind]
        never = [each.name for each in listed if each.id not in covered]
        text = (
            f"Never flown: {', '.join(never)}."
            if never
            else "All were flown."
            if listed
            else "There are none."
        )
        sections.append(
            (f"{kind.capitalize()}: {len(listed) - len(never)} of {len(listed)}", [Text(text)])
        )
    count = sum(each.id in covered for each in items)
    return Document(
        "Coverage", "", f"{count} of {len(items)} items were flown on real firmware.", sections
    )


class Claim(NamedTuple):
    status: str
    scenario: str
    tier: str = ""
    firmware: str = ""
    model: str = ""
    runs: tuple[str, ...] = ()
    """What proves it. For `flaky`, a pass and a failure."""


def claims(entries: Sequence[Entry], scenarios: Sequence[Scenario]) -> list[Claim]:
    """Of each scenario, firmware and model, only runs like the newest count."""
    groups: dict[tuple[str, str, str, str], list[Entry]] = {}
    for each in entries:
        if each.tier != "trainer" and each.verdict in ("pass", "fail") and each.subject:
            groups.setdefault(
                (each.scenario, each.tier, each.version or each.firmware, each.model), []
            ).append(each)
    found = []
    for key, runs in groups.items():
        proofs = {
            each.verdict: each.run_id for each in reversed(runs) if each.subject == runs[0].subject
        }
        status = "flaky" if len(proofs) > 1 else "passed" if "pass" in proofs else "failed"
        found.append(Claim(status, *key, tuple(proofs.values())))
    tested = {each.scenario for each in found}
    return sorted(found, key=lambda each: each[1:5]) + [
        Claim("untested", each.id) for each in scenarios if each.id not in tested
    ]


def status_document(found: Sequence[Claim], models: Sequence[Verified]) -> Document:
    columns = ("Status", "Scenario", "Firmware", "Model", "Run")
    sections: list[tuple[str, Sequence[Block]]] = [
        (
            f"Tier {tier}",
            [
                Table(
                    [
                        (c.status, c.scenario, c.firmware, c.model, ", ".join(c.runs))
                        for c in found
                        if c.tier == tier
                    ],
                    columns,
                )
            ],
        )
        for tier in sorted({each.tier for each in found if each.tier})
    ]
    heads = ("Status", "Model", "Takeoff", "Mode change", "Landing", "Firmware", "Run", "Why")
    sections.insert(0, ("Models in Gazebo", [Table(models, heads)]))
    if untested := [each.scenario for each in found if not each.tier]:
        sections.append(("Untested", [Text(", ".join(untested))]))
    statuses = [each.status for each in found]
    answer = ", ".join(
        f"{statuses.count(each)} {each}" for each in ("passed", "failed", "flaky", "untested")
    )
    return Document("Status", "", f"{answer}. Runs on the trainer claim nothing.", sections)
