"""A report's document as plain lines."""

from __future__ import annotations

from flightdeck.cli.common.output import say, say_json, say_verbatim, table
from flightdeck.engine.language import term
from flightdeck.engine.reports.document import (
    Bullets,
    Command,
    Diff,
    Document,
    Heading,
    Table,
    Text,
)


def report(document: Document, facts: object, as_json: bool) -> None:
    if as_json:
        say_json(facts)
        return
    say_verbatim(term(document.title))
    say(document.answer)
    for title, blocks in document.sections:
        say()
        say_verbatim(term(title))
        for block in blocks:
            match block:
                case Text(text) | Heading(text):
                    say(f"  {text}")
                case Command(text):
                    say_verbatim(f"    {text}")
                case Bullets(items):
                    table(((each,) for each in items), "  ")
                case Diff(text):
                    for line in text.split("\n"):
                        say_verbatim(f"  {line.expandtabs()}")
                case Table(rows, columns, "") if rows:
                    table(rows, "  ", columns, statuses=not columns)
