"""What a search leaves: its table of margins, its facts, and the failing case as a scenario."""

from __future__ import annotations

import math
from itertools import count
from pathlib import Path
from typing import Any

from attrs import asdict, evolve

from flightdeck.engine.files import writing
from flightdeck.engine.formatting import TRAINER_NOTE
from flightdeck.engine.judge.verdict import exit_code_of
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import Tier
from flightdeck.engine.reports.document import Block, Document, Table, Text
from flightdeck.engine.spec.scenario.writer import with_defaults
from flightdeck.engine.studies.campaigns.campaign import HEADING
from flightdeck.engine.studies.report import Report
from flightdeck.engine.studies.search.boundary import BoundarySearch

BAR = 14


def save_failing(search: BoundarySearch, path: Path) -> Path | None:
    """Beside any file of that name, never over it."""
    if not (sample := search.failing):
        return None
    plan = search.plan_at(sample.value)
    where = msg(
        "{name} = {value:g} and seed {seed}", name=search.name, value=sample.value, seed=plan.seed
    )
    home = None
    if search.name == HEADING and plan.heading is not None:
        home = asdict(evolve(plan.scenario.launch_point, heading=plan.heading))
    text = with_defaults(
        plan.scenario,
        plan.params,
        plan.param_files,
        msg("Fails with {where}: {reason}", where=where, reason=sample.result.reason),
        home,
        **({"model": plan.model.word} if plan.model.aircraft else {}),
    )
    target = unused_name(path, text)
    with writing(target):
        given = {file.name: file.text.encode() for file in plan.param_files}
        for name, data in {**plan.scenario.files, **plan.model.own_files, **given}.items():
            if not target.with_name(name).exists():
                target.with_name(name).write_bytes(data)
        target.write_text(text, "utf-8")
    return target


def unused_name(path: Path, text: str) -> Path:
    """`path`, or with a number if another file is there."""
    names = (path.with_stem(f"{path.stem}-{n}") if n > 1 else path for n in count(1))
    return next(name for name in names if not name.exists() or name.read_bytes() == text.encode())


def search_report(search: BoundarySearch, saved: Path | None) -> Report:
    """`saved` is the failing case's file."""
    verdicts = [sample.result.verdict for sample in search.samples]
    exit_code = 0 if search.valid else exit_code_of(verdicts)
    return Report(_document(search), _facts(search) | {"failing_scenario": saved}, exit_code)


def _facts(search: BoundarySearch) -> dict[str, Any]:
    sides = search.turns[0] if search.turns else ()
    flights = [
        {
            "value": sample.value,
            "verdict": sample.result.verdict,
            "margin": sample.margin(search.guide),
            "run_id": sample.result.run_id,
        }
        for sample in search.samples
    ]
    return {
        "answer": search.answer,
        "name": search.name,
        "boundary": {sample.result.verdict: sample.value for sample in sides} or None,
        "clean": bool(sides) and not search.doubts,
        "doubts": search.doubts,
        "criterion": search.guide,
        "flights": flights,
    }


def _document(search: BoundarySearch) -> Document:
    guide = search.guide
    margins = [sample.margin(guide) for sample in search.samples]
    # Deep failures are cut off, or they would flatten the margins near the boundary.
    scale = max(filter(None, margins), default=1.0)
    scale = scale if scale > 0 else max(abs(margin or 0) for margin in margins)
    rows = []
    for sample, margin in zip(search.samples, margins, strict=True):
        shown, bar = "" if margin is None else f"{margin:+.3g}", _bar((margin or 0) / scale)
        rows.append(
            (sample.result.verdict, f"{sample.value:g}", shown, bar, sample.result.code or "")
        )
    blocks: list[Block] = [
        Table(rows, (msg("Verdict"), search.name, msg("Margin"), guide or "", msg("Code")))
    ]
    if search.plan.tier == Tier.TRAINER:
        blocks.append(Text(TRAINER_NOTE))
    sections = [(msg("Margin against the value"), blocks)]
    return Document(msg("Search of {name}", name=search.name), "", search.answer, sections)


def _bar(share: float) -> str:
    length = min(BAR, math.ceil(abs(share) * BAR))
    left, right = (length, 0) if share < 0 else (0, length)
    return "·" * (BAR - left) + "█" * left + "│" + "█" * right
