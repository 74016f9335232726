"""A report as plain values, and its two renderings. All text in it is text, never markup."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from attrs import frozen

from flightdeck.engine.files import printable
from flightdeck.engine.language import language, term, translated
from flightdeck.engine.language.tables import translated_table
from flightdeck.engine.messages import msg, plain

if TYPE_CHECKING:
    from jinja2 import Template


@frozen
class Text:
    """A paragraph."""

    text: str


@frozen
class Heading:
    """A heading inside a section."""

    text: str


@frozen
class Bullets:
    """A list."""

    items: Sequence[str]


@frozen
class Command:
    """A command line, to be copied."""

    text: str


@frozen
class Diff:
    """A patch."""

    text: str

    @property
    def lines(self) -> list[tuple[str, str]]:
        """Each with its kind: `added`, `removed`, `place` or none."""
        return [(printable(line.expandtabs()), _kind_of(line)) for line in self.text.split("\n")]


def _kind_of(line: str) -> str:
    if line.startswith(("+++", "---", "@@")):
        return "place"
    return {"+": "added", "-": "removed"}.get(line[:1], "")


@frozen
class Table:
    """Without `columns` it is a list of names and values. With a `folded` title it starts closed."""

    rows: Sequence[Sequence[object]]
    columns: Sequence[str] = ()
    folded: str = ""

    @property
    def shown(self) -> list[list[str]]:
        """Its cells in the user's language, after the headings if it has any."""
        return translated_table(self.columns, self.rows, not self.columns)


@frozen
class Figure:
    """A picture with its caption."""

    caption: str
    svg: str
    """Made by `charts`, which escapes what it is given."""


@frozen
class Fold:
    """Figures that start closed. Opening one fold of a page closes the other."""

    title: str
    figures: Sequence[Figure]


Block = Text | Heading | Bullets | Command | Diff | Table | Figure | Fold

Section = tuple[str, Sequence[Block]]


@frozen
class Document:
    """A report: its answer first, then sections."""

    title: str
    verdict: str
    answer: str
    sections: Sequence[Section]
    lead: Sequence[Block] = ()
    """What follows the answer at once."""


def _escaped(text: object) -> str:
    return _escaped_text(plain(str(text)))


@lru_cache(maxsize=4096)
def _escaped_text(text: str) -> str:
    words = printable(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    # An underscore inside a word is no emphasis, and parameter names read better without a slash.
    return re.sub(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[#+-](?!\d)|:(?=//)", r"\\\g<0>", words)


def _markdown_of(block: Block) -> Iterator[str]:
    match block:
        case Text(text):
            yield _escaped(translated(text))
        case Heading(text):
            yield f"### {_escaped(translated(text))}"
        case Bullets(items):
            yield from (f"- {_escaped(translated(item))}" for item in items)
        case Command(text):
            fence = "`" * (3 + text.count("`"))
            yield from (fence, printable(text), fence)
        case Diff(text):
            fence = "`" * (3 + text.count("```") * 3)
            yield from (f"{fence}diff", *(line for line, _ in block.lines), fence)
        case Figure(caption):
            yield _escaped(translated(msg("Plot, in the HTML report: {caption}", caption=caption)))
        case Fold(title):
            yield _escaped(translated(msg("Plots, in the HTML report: {title}", title=title)))
        case Table(rows, columns, folded) if rows:
            if folded:
                yield from (f"### {_escaped(term(folded))}", "")
            blank = [] if columns else [[""] * len(rows[0])]
            lines = ["| " + " | ".join(map(_escaped, row)) + " |" for row in (*blank, *block.shown)]
            yield from (lines[0], "|---" * len(rows[0]) + "|", *lines[1:])


def markdown(document: Document) -> str:
    parts = [f"# {_escaped(term(document.title))}", f"**{_escaped(translated(document.answer))}**"]
    parts += ("\n".join(_markdown_of(fold)) for fold in document.lead)
    for number, (title, blocks) in enumerate(document.sections, 1):
        parts += [
            f"## {number}. {term(title)}",
            *("\n".join(_markdown_of(fold)) for fold in blocks),
        ]
    return "\n\n".join(filter(None, parts)) + "\n"


def html(document: Document) -> str:
    return page_template().render(
        document=document, lang=language(), kind=lambda block: type(block).__name__
    )


@cache
def page_template() -> Template:
    """Slow the first time, so flights have it made while they boot, or before they are forked."""
    from jinja2 import Environment

    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {
        "text": lambda value: printable(translated(value)),
        "term": lambda value: printable(term(value)),
        "verbatim": printable,
    }
    return environment.from_string(Path(__file__).with_name("page.html").read_text("utf-8"))
