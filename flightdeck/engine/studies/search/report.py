"""What a search leaves: its table of margins, its facts, and the failing case as a scenario."""

from __future__ import annotations

import math
from itertools import count
from pathlib import Path
from typing import Any

from attrs import asdict, evolve

from flightdeck.engine.files import writing
from flightdeck.engine.formatting import TRAINER_NOTE
from flightdeck.engine.outcomes import Tier
from flightdeck.engine.reports.document import Block, Document, Table, Text
from flightdeck.engine.spec.scenario.writer import with_defaults
from flightdeck.engine.studies.campaigns.study import HEADING
from flightdeck.engine.studies.search.boundary import Search

BAR = 14


def save_failing(search: Search, path: Path) -> Path | None:
    """Beside any file of that name, never over it."""
    if not (sample := search.failing):
        return None
    plan = search.plan_at(sample.value)
    where = f"{search.name} = {sample.value:g} and seed {plan.seed}"
    home = None
    if search.name == HEADING and plan.heading is not None:
        home = asdict(evolve(plan.scenario.launch_point, heading=plan.heading))
    text = with_defaults(
        plan.scenario,
        plan.params,
        plan.param_files,
        f"Fails with {where}: {sample.result.reason}",
        home,
    )
    target = unused_name(path, text)
    with writing(target):
        given = {each.name: each.text.encode() for each in plan.param_files}
        for name, data in {**plan.scenario.files, **given}.items():
            if not target.with_name(name).exists():
                target.with_name(name).write_bytes(data)
        target.write_text(text, "utf-8")
    return target


def unused_name(path: Path, text: str) -> Path:
    """`path`, or with a number if another file is there."""
    names = (path.with_stem(f"{path.stem}-{n}") if n > 1 else path for n in count(1))
    return next(each for each in names if not each.exists() or each.read_bytes() == text.encode())


def search_facts(search: Search) -> dict[str, Any]:
    sides = search.turns[0] if search.turns else ()
    flights = [
        {
            "value": each.value,
            "verdict": each.result.verdict,
            "margin": each.margin(search.guide),
            "run_id": each.result.run_id,
        }
        for each in search.samples
    ]
    return {
        "answer": search.answer,
        "name": search.name,
        "boundary": {each.result.verdict: each.value for each in sides} or None,
        "clean": bool(sides) and not search.doubts,
        "doubts": search.doubts,
        "criterion": search.guide,
        "flights": flights,
    }


def search_document(search: Search) -> Document:
    guide = search.guide
    margins = [each.margin(guide) for each in search.samples]
    # Deep failures are cut off, or they would flatten the margins near the boundary.
    scale = max(filter(None, margins), default=1.0)
    scale = scale if scale > 0 else max(abs(each or 0) for each in margins)
    rows = []
    for each, margin in zip(search.samples, margins, strict=True):
        shown, bar = "" if margin is None else f"{margin:+.3g}", _bar((margin or 0) / scale)
        rows.append((each.result.verdict, f"{each.value:g}", shown, bar, each.result.code or ""))
    blocks: list[Block] = [Table(rows, ("Verdict", search.name, "Margin", guide or "", "Code"))]
    if search.plan.tier == Tier.TRAINER:
        blocks.append(Text(TRAINER_NOTE))
    sections = [("Margin against the value", blocks)]
    return Document(f"Search of {search.name}", "", search.answer, sections)


def _bar(share: float) -> str:
    length = min(BAR, math.ceil(abs(share) * BAR))
    left, right = (length, 0) if share < 0 else (0, length)
    return "·" * (BAR - left) + "█" * left + "│" + "█" * right
