"""What a tuning leaves: its answer, its table of candidates, and the winner as a parameter file."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from flightdeck.engine.files import printable, writing
from flightdeck.engine.formatting import TRAINER_NOTE
from flightdeck.engine.judge.verdict import VALID_TESTS, exit_code_of
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import Tier
from flightdeck.engine.reports.document import Block, Document, Table, Text
from flightdeck.engine.spec.formats.paramfile import params_text
from flightdeck.engine.studies.report import Report
from flightdeck.engine.studies.search.report import unused_name
from flightdeck.engine.studies.search.tuning import Candidate, Tuning

SHOWN = 12


def _score(candidate: Candidate) -> str:
    return msg("not measured") if candidate.score is None else f"{candidate.score:.4g}"


def answer(tuning: Tuning) -> str:
    model = tuning.plan.model
    if model.aircraft and model.aircraft.inertia:
        return _finding(tuning)
    caveat = (
        msg(
            "{name} gives no `inertia`, so gains that were found here may not suit that aircraft.",
            name=model.name,
        )
        if model.aircraft
        else msg(
            "This is about the generic frame {name}, and not about your aircraft.", name=model.name
        )
    )
    return msg("{finding} {caveat}", finding=_finding(tuning), caveat=caveat)


def _finding(tuning: Tuning) -> str:
    winner, check, before = tuning.winner, tuning.check, tuning.before
    assert before
    if not (winner and check):
        why = (tuning.candidates or [before])[0].objection
        return msg(
            "No values were found at which the scenario passes. The first try gave {why}", why=why
        )
    values = ", ".join(f"{name} = {value:g}" for name, value in winner.values.items())
    seeds = msg(
        "the unseen seeds {unseen} to {unseen2}", unseen=tuning.unseen[0], unseen2=tuning.unseen[-1]
    )
    head = msg(
        "{values} gives {metric} {winner}, found in {count} flights.",
        values=values,
        metric=tuning.metric,
        winner=_score(winner),
        count=len(tuning.flown),
    )
    if check.objection:
        return msg(
            "{head} It does NOT hold on {seeds}: {objection}",
            head=head,
            seeds=seeds,
            objection=check.objection,
        )
    untuned = _score(before) + (msg(", and does not pass") if before.objection else "")
    return msg(
        "{head} On {seeds} it passes with {check}; untuned, it is {untuned}.",
        head=head,
        seeds=seeds,
        check=_score(check),
        untuned=untuned,
    )


def save_winner(tuning: Tuning, path: Path) -> Path | None:
    """Beside any file of that name, never over it."""
    if not (winner := tuning.winner):
        return None
    text = msg(
        "# {id}: {tuning}\n{values}",
        id=tuning.plan.scenario.id,
        tuning=printable(answer(tuning)),
        values=params_text(winner.values),
    )
    with writing(target := unused_name(path, text)):
        target.write_text(text, "utf-8")
    return target


def tuning_report(tuning: Tuning, saved: Path | None) -> Report:
    """`saved` is the winner's file."""
    return Report(_document(tuning), _facts(tuning) | {"param_file": saved}, _exit_code(tuning))


def _exit_code(tuning: Tuning) -> int:
    if tuning.check:
        return 1 if tuning.check.objection else 0
    tried = [run for candidate in tuning.candidates for run in candidate.results] or tuning.flown
    verdicts = [run.verdict for run in tried]
    return 1 if any(verdict in VALID_TESTS for verdict in verdicts) else exit_code_of(verdicts)


def _facts(tuning: Tuning) -> dict[str, Any]:
    def facts(candidate: Candidate | None) -> dict[str, Any] | None:
        if not candidate:
            return None
        return {
            "values": dict(candidate.values),
            "score": candidate.score,
            "holds": not candidate.objection,
            "run_ids": [run.run_id for run in candidate.results],
        }

    return {
        "answer": answer(tuning),
        "metric": tuning.metric,
        "flights": len(tuning.flown),
        "winner": facts(tuning.winner),
        "check": facts(tuning.check),
        "before": facts(tuning.before),
        "candidates": [*map(facts, tuning.candidates)],
    }


def _document(tuning: Tuning) -> Document:
    ranked = sorted(
        tuning.candidates,
        key=lambda candidate: (bool(candidate.objection), tuning.sign * (candidate.score or 0)),
    )
    rows = [
        (
            *(f"{value:g}" for value in candidate.values.values()),
            _score(candidate),
            candidate.objection[:80],
        )
        for candidate in ranked[:SHOWN]
    ]
    blocks: list[Block] = [Table(rows, (*tuning.ranges, tuning.metric, msg("Why not")))]
    if tuning.plan.tier == Tier.TRAINER:
        blocks.append(Text(TRAINER_NOTE))
    title = msg(
        "The best {count} of {count2} tries, each on {count3} seeds",
        count=len(rows),
        count2=len(ranked),
        count3=len(tuning.seeds),
    )
    sections = [(title, blocks)] if rows else []
    return Document(msg("Tuning of {metric}", metric=tuning.metric), "", answer(tuning), sections)
