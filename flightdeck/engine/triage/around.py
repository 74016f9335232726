"""What an investigation records around its culprit, and how each part reads in a report."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from attrs import Factory, frozen

from flightdeck.engine.reports.document import Block, Bullets, Diff, Heading, Table, Text

MOST_ROWS = 40


@frozen
class Parameter:
    name: str
    title: str
    default: float | None
    values: dict[str, str] = Factory(dict)
    bits: dict[str, str] = Factory(dict)
    range: list[float] = Factory(list)
    how: str = ""
    """How the diff touches it."""

    @property
    def documented(self) -> str:
        listed = [f"{value}: {means}" for value, means in self.values.items()]
        listed += [f"bit {bit}: {means}" for bit, means in self.bits.items()]
        return "; ".join(listed or [" to ".join(f"{each:g}" for each in self.range)])


@frozen
class Extra:
    """A flight that the suite lacks."""

    name: str
    scenario: str = ""
    mode: str = ""
    params: dict[str, float] = Factory(dict)


@frozen
class Impact:
    target: str
    files: list[str]
    classes: list[str]
    modes: list[str]
    parameters: list[Parameter]
    unflown_modes: list[str]
    default_parameters: list[str]
    plan: list[Extra]
    left_out: int
    """Further flights that the plan has no room for."""

    @property
    def answer(self) -> str:
        return (
            f"{self.target}: {len(self.classes)} classes, {len(self.modes)} modes ({len(self.unflown_modes)} unflown), "
            f"{len(self.parameters)} parameters ({len(self.default_parameters)} left at default)."
        )

    def blocks(self, plan: bool = True) -> Iterator[Block]:
        yield Heading(self.answer)
        for title, names in (
            ("Classes", self.classes),
            ("Modes", self.modes),
            ("No scenario flies", self.unflown_modes),
        ):
            yield from [Text(f"{title}: {', '.join(names)}.")] * bool(names)
        rows = [
            (
                p.name,
                "at default" if p.name in self.default_parameters else "varied",
                p.how,
                p.documented[:200],
            )
            for p in self.parameters
        ]
        yield Table(rows, ("Parameter", "In the suite", "Touched", "Documented"))
        if plan:
            more = f", and {self.left_out} more that are left out" * bool(self.left_out)
            yield Text(f"{len(self.plan)} extra flights{more}.")
            yield Bullets([each.name for each in self.plan])


@frozen
class Stretch:
    """Changed lines of one file that share a fate."""

    file: str
    first: int
    last: int
    count: int
    status: str
    """`run`, `not run` or `not built`."""
    scenarios: list[str] = Factory(list)


@frozen
class LineCoverage:
    target: str
    stretches: list[Stretch]
    flown: int
    silent: list[str]
    """Scenarios that left no counts."""

    @property
    def counts(self) -> Counter[str]:
        counts = Counter[str](dict.fromkeys(("run", "not run", "not built"), 0))
        for each in self.stretches:
            counts[each.status] += each.count
        return counts

    @property
    def answer(self) -> str:
        run, idle, absent = self.counts.values()
        share = f" ({run / (run + idle):.0%})" if run + idle else ""
        return (
            f"{self.target}: {self.flown} scenarios ran {run} of the {run + idle} changed lines that are built{share}. "
            f"{absent} more are not built."
        )

    def blocks(self) -> Iterator[Block]:
        yield Heading(self.answer)
        yield from [Text(f"These left no counts: {', '.join(self.silent)}.")] * bool(self.silent)
        rows = []
        for file, group in groupby(self.stretches, key=lambda each: each.file):
            counts = LineCoverage("", stretches := list(group), 0, []).counts
            rows.append(
                (
                    file,
                    *counts.values(),
                    _some(sorted({name for s in stretches for name in s.scenarios})),
                )
            )
        rows.sort(key=lambda row: (-int(row[2]), -int(row[1])))
        columns = ("File", "Run", "Not run", "Not built", "Run by")
        yield Table(rows[:MOST_ROWS], columns)
        yield Table(rows[MOST_ROWS:], columns, f"{len(rows) - MOST_ROWS} more files")
        lines = [
            (s.status, f"{s.file}:{s.first}-{s.last}", _some(s.scenarios)) for s in self.stretches
        ]
        yield Table(lines, ("Status", "Lines", "Run by"), "Line by line")


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + f" and {len(names) - 3} more" * (len(names) > 3)


@frozen
class Fix:
    name: str
    outcome: str
    """`fixes`, `partial`, `no effect`, `side effects`, `does not build`, `does not apply` or `unjudged`."""
    why: str
    identical: bool = False
    """Whether every flight is again the good commit's, bit for bit."""
    patch: str = ""


def fix_blocks(fixes: Sequence[Fix]) -> Iterator[Block]:
    if fixes:
        yield Table(
            [(each.outcome, each.name, each.why) for each in fixes], ("Outcome", "Candidate", "Why")
        )
    for each in fixes:
        yield from (Heading(each.name), Diff(each.patch)) if each.outcome == "fixes" else ()


@frozen
class Explanation:
    model: str
    text: str
    """With each quotation that is not in the evidence marked."""
    unverified: list[str]
    cut_off: bool

    def blocks(self) -> Iterator[Block]:
        yield Text(
            f"Written by the language model {self.model} from the evidence alone. It decides nothing."
        )
        yield from (Text(each) for each in self.text.split("\n") if each.strip())
        yield from [Text("The reply was cut off.")] * self.cut_off
