"""What was never flown. Runs on the trainer cover nothing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import NamedTuple

from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence.index import Entry
from flightdeck.engine.faults import FAULTS
from flightdeck.engine.flight.run_plan import firmware_choices, load_library, offered, suits
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.outcomes import Tier
from flightdeck.engine.reports.document import Document, Section, Text
from flightdeck.engine.settings import Settings
from flightdeck.engine.spec.scenario.library import called_by
from flightdeck.engine.spec.scenario.model import Scenario
from flightdeck.engine.studies.campaigns.experiment import experiment_files, read_experiment
from flightdeck.engine.studies.campaigns.study import read_study, study_files
from flightdeck.engine.vehicles.kinds import KINDS

COVERABLE = ("model", "procedure", "criterion", "fault", "experiment", "arm")


class Coverable(NamedTuple):
    """A mode, fault, model or the like, with a flight that would cover it."""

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
            if f.tier != Tier.TRAINER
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
                wanted = autopilot in ("", firmware.autopilot.name) and only_model in (
                    "",
                    model.name,
                )
                if wanted and suits(scenario, firmware, model):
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
        called = {each.path: self._called_by(each) for each in simplest}
        for procedure in self.library.procedures.values():
            callers = [each for each in simplest if procedure.id in called[each.path]]
            autopilots = procedure.requires.autopilot
            only = autopilots[0] if len(autopilots) == 1 else ""
            yield self._way("procedure", procedure.id, callers, only)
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

    def _called_by(self, scenario: Scenario) -> set[str]:
        """The procedures that this scenario would fly, going by what it requires."""
        needs = scenario.requires
        fitting = (
            k for k in KINDS.values() if not needs.unmet(k.firmware.autopilot.name, [k.name])
        )
        if not (kind := next(fitting, None)):
            return set()
        autopilot, vehicle = kind.firmware.autopilot.name, kind.name
        capabilities = {*needs.capabilities, *kind.usual_capabilities}
        names = filter(None, (called_by(step, vocabulary()) for step in scenario.steps))
        picked = (self.library.pick(name, autopilot, vehicle, capabilities) for name in names)
        return {each.id for each in picked if each}

    def _faults(self, scenarios: Sequence[Scenario]) -> Iterator[Coverable]:
        injections = [
            (each, step.arguments)
            for each in scenarios
            for step in each.steps
            if step.kind == "fault"
        ]
        for fault, autopilot in product(FAULTS.values(), vocabulary().autopilots):
            names = [each.name for each in fault.mechanisms if each.autopilot in ("", autopilot)]
            for name in dict.fromkeys(names):
                using = [
                    each
                    for each, given in injections
                    if (given["name"], given.get("mechanism", names[0])) == (fault.name, name)
                ]
                yield self._way("fault", f"{fault.name} by {name} on {autopilot}", using, autopilot)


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
    sections: list[Section] = []
    for kind in COVERABLE:
        listed = [each for each in items if each.kind == kind]
        if never := [each.name for each in listed if each.id not in covered]:
            text = f"Never flown: {', '.join(never)}."
        else:
            text = "All were flown." if listed else "There are none."
        title = f"{kind.capitalize()}: {len(listed) - len(never)} of {len(listed)}"
        sections.append((title, [Text(text)]))
    count = sum(each.id in covered for each in items)
    answer = f"{count} of {len(items)} items were flown on real firmware."
    return Document("Coverage", "", answer, sections)
