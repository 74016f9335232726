"""The language in which text is shown.

Everything is composed in English, and results are stored so. Text is translated last, where it is
printed, drawn or written into a report, by the gettext catalogues beside this file.
"""

from __future__ import annotations

import gettext
import os
from functools import cache

TYPE_CHECKING = False  # importing `typing` would slow `flightdeck --help`
if TYPE_CHECKING:
    from flightdeck.engine.language.phrasebook import Phrasebook

LANGUAGES = ("en", "tr")
_DOMAIN, _FOLDER = "flightdeck", os.path.dirname(__file__)  # noqa: PTH120 - pathlib would too
_ANY_I = str.maketrans("İIı", "iii")
_chosen = ["en"]


def use_language(code: str) -> None:
    """With an empty code, that of the locale."""
    if not code and (found := gettext.find(_DOMAIN, _FOLDER)):
        code = found.split(os.sep)[-3]  # noqa: PTH206
    _chosen[0] = code or "en"


def language() -> str:
    return _chosen[0]


@cache
def _phrasebook(code: str) -> Phrasebook:
    from flightdeck.engine.language.phrasebook import Phrasebook

    return Phrasebook(vars(gettext.translation(_DOMAIN, _FOLDER, [code]))["_catalog"], code)


class Quoted(str):
    """Text in which no message is sought: someone's own words, or what is already translated."""

    __slots__ = ()


def translated(text: str) -> str:
    """A message, or several in a row. Names, quotations and whatever is unknown stay as they are."""
    if language() == "en" or isinstance(text, Quoted):
        return text
    return _phrasebook(language()).message(text)


def term(word: str) -> str:
    """A label or a status. Unlike `translated` it also takes a single word, so give it no name."""
    if language() == "en" or isinstance(word, Quoted):
        return word
    return _phrasebook(language()).term(word)


def quoted(text: str) -> Quoted:
    """Such as a scenario's intent. It is translated only if it is a whole sentence of flightdeck's own."""
    is_own = language() != "en" and " " in text and text in _phrasebook(language())
    return Quoted(translated(text) if is_own else text)


def folded(text: str) -> str:
    """For searching. Every i is the same, as a text may mix English and Turkish words."""
    return text.translate(_ANY_I).lower()
