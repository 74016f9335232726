"""The search on one vehicle's firmware: draws a round of trials, flies them, and keeps what came near."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from typing import NamedTuple

from attrs import evolve

from flightdeck.engine.errors import InputError, refuse_unknown
from flightdeck.engine.exploration import corpus
from flightdeck.engine.exploration.aiming.changes import Changes, CodeChange
from flightdeck.engine.exploration.aiming.tracing import (
    Tracer,
    entered,
    nearness,
    passed,
)
from flightdeck.engine.exploration.aiming.weights import Aiming
from flightdeck.engine.exploration.builds import Builds
from flightdeck.engine.exploration.generating.aim import Aim
from flightdeck.engine.exploration.generating.generator import (
    Generator,
    choose_model,
    ordinary,
)
from flightdeck.engine.exploration.generating.repertoire import Repertoire
from flightdeck.engine.exploration.judging.flown import TrialFlight
from flightdeck.engine.exploration.judging.troubles import SETTLES, with_final_hold
from flightdeck.engine.exploration.lessons import favours, learn, note_outcome
from flightdeck.engine.exploration.record import Kept, SearchState
from flightdeck.engine.exploration.rules.rules import rules_for
from flightdeck.engine.exploration.session import ExplorationSession
from flightdeck.engine.exploration.trial import Trial
from flightdeck.engine.firmware.git import Repo
from flightdeck.engine.firmware.models import Model, frames_of
from flightdeck.engine.formatting import command_line
from flightdeck.engine.messages import msg
from flightdeck.engine.process import cores
from flightdeck.engine.source.coverage import LineCoverage, Lines
from flightdeck.engine.source.modes import mode_classes
from flightdeck.engine.spec.formats.paramfile import read_params
from flightdeck.engine.vehicles.families import FAMILIES

SWITCH_HEADER = "libraries/RC_Channel/RC_Channel.h"
VARIED = 0.45
"""The share of trials that vary a kept one."""
TOLD_TO_STAY = 0.4
RULE_EVERY = 2
"""Of one build, every other trial tests a rule."""


class Traced(NamedTuple):
    """A trial's flight on the bad build."""

    flight: TrialFlight
    functions: list[str] | None
    """The changed ones that it ran. None is unknown."""
    may_differ: bool


class Search:
    """One vehicle's part of an exploration."""

    def __init__(self, session: ExplorationSession, target: str, paths: Sequence[str]) -> None:
        """`paths` are the changed files that go into its build."""
        self.session, self.target, self.subject = session, target, session.record.subject
        self.builds = Builds(session, target)
        self.changes: Changes | None = None
        self.tracer: Tracer | None = None
        self._aiming: Aiming | None = None
        self._aims: dict[str, Aim] = {}
        good, bad, repo = self.subject.good, self.subject.bad, Repo(Path(self.subject.repo))
        source = self.builds.source(bad)
        if self.subject.repo:
            session.working(msg("reading the source of {target}", target=target))
            self.changes = Changes(repo, good, bad, target, paths, source.parameters)
            if counting := self.builds.counting(self.changes.files_to_count()):
                self.tracer = Tracer(counting, self.changes)
        self.firmware = str(self.tracer.gcov.build) if self.tracer else self.builds.bad
        models = self._models()
        self.repertoire = Repertoire(FAMILIES[target], models, self._reported(models[0]), source)
        if self.changes:
            modes = mode_classes(repo, bad, target)
            self._aiming = Aiming(self.repertoire, modes, repo.read(bad, SWITCH_HEADER))
        vehicles = {model.vehicle for model in models}
        has_rules = not self.subject.compares and target != "trainer"
        self._rules = rules_for(FAMILIES[target].autopilot.name, vehicles) if has_rules else []
        known = session.record.progress
        self.progress = known[target] = known.get(target) or SearchState(
            inherited=self._inherited()
        )

    def _models(self) -> list[Model]:
        models, wanted = frames_of(self.builds.firmware(self.firmware)), self.subject.model
        refuse_unknown(
            filter(None, [wanted]), models, msg("this firmware has no model '{word}'", word="")
        )
        return [models[wanted]] if wanted else list(models.values())

    def _reported(self, model: Model) -> dict[str, float]:
        """The parameters of the usual model. They are kept, so that resuming costs no flight."""
        kept = self.session.folder / f"{self.target}.parm"
        if not kept.exists():
            autopilot = FAMILIES[self.target].autopilot.name
            trial = Trial(model.vehicle, model.name, [{"hold": 1}], autopilot=autopilot)
            (flight,) = self.session.fly_trials([(trial, side := self.firmware, 0)])
            if not flight.has_begun and self.subject.compares:  # which the first round will find
                (flight,) = self.session.fly_trials([(trial, side := self.builds.good, 0)])
            if not flight.has_begun:
                remedy = msg(
                    "See why with: {value}", value=command_line("run", "hover", firmware=side)
                )
                raise InputError(
                    msg("the firmware does not start: {reason}", reason=flight.run.reason), remedy
                )
            Path(flight.run.path, "params.parm").rename(kept)
        return read_params(kept)

    def _inherited(self) -> list[Trial]:
        if not self.session.batch.resume:
            return []
        names = [change.name for change in self.changes.all] if self.changes else []
        earlier = corpus.inheritance(self.session.settings.runs_dir, self.target, names)
        return [trial for trial in earlier if trial.model in self.repertoire.models]

    def round(self, size: int) -> list[Traced]:
        drawn = [self._draw(self.progress.trials + index) for index in range(size)]
        flights = self.session.fly_trials([(trial, self.firmware, 0) for trial, _ in drawn])
        counts = self._counts(flights, [change for _, change in drawn])
        self.progress.trials += size
        self.progress.unconfirmed = 0
        del self.progress.inherited[:size]
        found = []
        for flight, (_, change), ran in zip(flights, drawn, counts, strict=True):
            if not flight.trial.rule:
                learn(flight, self.progress.strikes)
            elif flight.is_judged:
                rules = self.progress.rules
                rules[flight.trial.rule] = rules.get(flight.trial.rule, 0) + 1
            if self.tracer and change and ran is not None:
                outcomes = self.progress.outcomes.setdefault(change.name, {})
                note_outcome(flight.trial, self.tracer.meets(change, ran), outcomes)
            self._keep(flight, change, ran)
            found.append(self._flown(flight, ran))
        return found

    def functions_run_by(self, trial: Trial) -> list[str] | None:
        if not self.tracer:
            return None
        (flight,) = self.session.fly_trials([(trial, self.firmware, 0)])
        ran = self.tracer.take(flight.run, None, list(self.tracer.changes.lines))
        return None if ran is None else self._entered(ran)

    def _entered(self, ran: Lines) -> list[str]:
        return [
            change.name
            for change in (self.changes.all if self.changes else ())
            if entered(change, ran)
        ]

    def _flown(self, flight: TrialFlight, ran: Lines | None) -> Traced:
        tracer = self.tracer
        if ran is None or not (tracer and tracer.reads_all):
            return Traced(flight, None, True)
        functions, changes = self._entered(ran), tracer.changes
        # A header's function may be compiled into files that do not count.
        unseen = any(change.path.endswith((".h", ".hpp")) for change in changes.all)
        meets = any(tracer.meets(change, ran) for change in changes.all)
        return Traced(flight, functions, meets or unseen or not changes.is_all_code)

    def _counts(
        self, flights: Sequence[TrialFlight], aims: Sequence[CodeChange | None]
    ) -> list[Lines | None]:
        if not (tracer := self.tracer):
            return [None] * len(flights)
        open_ = {change.path for change in tracer.changes.all if self._unreached(change)}
        with ThreadPoolExecutor(cores()) as pool:
            return list(
                pool.map(lambda flight, aim: tracer.take(flight.run, aim, open_), flights, aims)
            )

    def _unreached(self, change: CodeChange) -> set[int]:
        built = self.tracer.built(change) if self.tracer else set()
        return built.difference(self.progress.reached.get(change.path, ()))

    def _next_change(self, rng: Random) -> CodeChange | None:
        """Mostly one with lines that no flight has run, and that has not been tried for long."""

        def weight(candidate: CodeChange) -> float:
            if self.tracer and candidate.function and not self.tracer.sees(candidate):
                return 0.01  # probably not in this build
            tried = 1 + self.progress.attempts.get(candidate.name, 0) / 3
            return (0.1 + math.pow(len(self._unreached(candidate)), 0.8)) / tried

        if not (changes := self.changes.all if self.changes else []):
            return None
        change = rng.choices(changes, list(map(weight, changes)))[0]
        self.progress.attempts[change.name] = self.progress.attempts.get(change.name, 0) + 1
        return change

    def aim_at(self, change: CodeChange | None) -> Aim:
        if not (change and self._aiming):
            return Aim()
        if change.name not in self._aims:
            self._aims[change.name] = self._aiming.aim(change.hints)
        favour = favours(self.progress.outcomes.get(change.name, {}))
        return evolve(self._aims[change.name], favour=favour)

    def _draw(self, number: int) -> tuple[Trial, CodeChange | None]:
        progress, repertoire = self.progress, self.repertoire
        rng = Random(f"{self.subject.seed} {self.target} {number}")
        change = self._next_change(rng)
        if number - progress.trials < len(progress.inherited):
            return progress.inherited[number - progress.trials], change
        if not number:
            model = next(iter(repertoire.models))
            return ordinary(repertoire.kind_of(model), model), change
        if self._rules and not change and number % RULE_EVERY:
            return self._of_a_rule(number, rng), None
        aim, name = self.aim_at(change), change.name if change and self.tracer else ""
        parent = corpus.parent_among(progress.corpus, name, rng) if rng.random() < VARIED else None
        model = parent.model if parent else choose_model(repertoire, aim, progress.strikes, rng)
        alone = not self.subject.compares
        generator = Generator(repertoire, model, aim, progress.strikes, rng, alone)
        trial = generator.varied(parent) if parent else generator.new()
        if alone and rng.random() < TOLD_TO_STAY:
            trial = with_final_hold(trial, generator.kind)
        return trial, change

    def _of_a_rule(self, number: int, rng: Random) -> Trial:
        """Each rule in turn, and from then on by their weights. On the plainest model of its vehicle."""
        turn, rules = number // RULE_EVERY, self._rules
        rule = (
            rules[turn]
            if turn < len(rules)
            else rng.choices(rules, [rule.weight for rule in rules])[0]
        )
        model = next(
            name for name, model in self.repertoire.models.items() if model.vehicle == rule.vehicle
        )
        return rule.trial(model, rng)

    def _keep(self, flight: TrialFlight, aimed_at: CodeChange | None, ran: Lines | None) -> None:
        progress = self.progress
        news = flight.novelties.difference(progress.seen)
        progress.seen += sorted(news)
        near = dict(self._nearness(aimed_at, ran or {}))
        is_further = False
        for path, lines in (ran or {}).items():
            if not lines <= (reached := set(progress.reached.get(path, ()))):
                progress.reached[path], is_further = sorted(reached | lines), True
        is_nearest = any(
            score > max((kept.nearness.get(name, 0) for kept in progress.corpus), default=0)
            for name, score in near.items()
        )
        is_there = aimed_at and not aimed_at.lines.isdisjoint((ran or {}).get(aimed_at.path, ()))
        is_wanted = is_further or is_nearest or news or (is_there and len(flight.trial.steps) < 7)
        if is_wanted and flight.has_begun and not (flight.trouble or flight.trial.rule):
            steps = flight.trial.steps
            steps = steps[:-3] if steps[-1].get("id") == SETTLES else steps
            places = passed(aimed_at, ran or {}) if aimed_at else {}
            progress.corpus.append(Kept(evolve(flight.trial, steps=steps), near, places))
            del progress.corpus[: -corpus.MOST_KEPT]

    def _nearness(self, aimed_at: CodeChange | None, ran: Lines) -> Iterator[tuple[str, float]]:
        if self.changes and ran:
            for change in self.changes.all:
                few = self.tracer and self.tracer.reads_all
                is_open = self._unreached(change) and entered(change, ran)
                if (few or change is aimed_at or is_open) and (score := nearness(change, ran)):
                    yield change.name, score

    def coverage(self) -> LineCoverage | None:
        if not self.tracer:
            return None
        stretches = list(self.tracer.stretches(self.progress.reached))
        return LineCoverage(self.target, stretches, self.progress.trials, [])
