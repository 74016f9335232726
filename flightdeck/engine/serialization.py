"""Stored documents as attrs values. Each has a `schema` number.

A document holds its messages in English. Under `messages` it also says how each was made, so that
it can be shown in another language.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from attrs import AttrsInstance, asdict

from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.errors import InputError
from flightdeck.engine.files import read_json, write_json
from flightdeck.engine.messages import Phrase, msg
from flightdeck.engine.upgrades import upgrade

if TYPE_CHECKING:
    from cattrs import Converter

T = TypeVar("T")
MESSAGES = "messages"


def write_record(path: Path, record: AttrsInstance) -> None:
    write_json(path, with_messages(asdict(record)))


def read_record(path: Path, kind: type[T], schema: int) -> T:
    return as_record(read_json(path, schema), kind, path)


def as_record(document: dict[str, Any], kind: type[T], where: Path | str) -> T:
    from cattrs import BaseValidationError

    try:
        return _converter().structure(upgrade(kind.__name__, with_phrases(document)), kind)
    except (BaseValidationError, AttributeError, TypeError):
        raise InputError(
            msg("is damaged"), msg("Restore it from a copy, or remove it."), where
        ) from None


@cache
def _converter() -> Converter:
    from cattrs.preconf.json import make_converter

    return make_converter()


def with_messages(document: Mapping[str, Any]) -> dict[str, Any]:
    """The document, and how each of its phrases was made. That is one line, as nobody reads it."""
    made = {phrase: _making_of(phrase) for phrase in _phrases_in(dict(document))}
    return (
        {**document, MESSAGES: json.dumps(made, separators=(",", ":"))} if made else dict(document)
    )


def with_phrases(document: dict[str, Any]) -> dict[str, Any]:
    """Undoes `with_messages`. If its messages are damaged, the document is still whole in English."""
    with passing_over(ValueError, TypeError, AttributeError, RecursionError):
        if made := json.loads(document.pop(MESSAGES, "{}")):
            phrases = {english: _phrase(making, english) for english, making in made.items()}
            return dict(_replaced(document, phrases))
    return document


def _phrases_in(value: object) -> Iterator[Phrase]:
    if isinstance(value, Phrase):
        yield value
    elif isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _phrases_in(inner)


def _replaced(value: Any, phrases: dict[str, Phrase]) -> Any:
    if isinstance(value, dict):
        return {key: _replaced(inner, phrases) for key, inner in value.items()}
    if isinstance(value, list):
        return [_replaced(inner, phrases) for inner in value]
    return phrases.get(value, value) if isinstance(value, str) else value


def _making_of(value: object) -> object:
    """A phrase as a list of its template, values, parts and edit. Anything else stays as it is."""
    if not isinstance(value, Phrase):
        return value
    values = value.values and {name: _making_of(inner) for name, inner in value.values.items()}
    return [value.template, values, [*map(_making_of, value.parts)], value.edit]


def _phrase(making: Any, english: str = "") -> Phrase:
    """A phrase inside another needs no English, as that is only ever shown as part of the whole."""

    def inner(value: Any) -> Any:
        return _phrase(value) if isinstance(value, list) else value

    template, values, parts, edit = making
    values = values and {name: inner(value) for name, value in values.items()}
    parts = tuple(str(inner(part)) for part in parts)
    return Phrase(english, str(template), values, parts, tuple(map(str, edit if parts else ())))
