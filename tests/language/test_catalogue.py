"""Every message has a translation that fits it."""

import re
from string import Formatter

import pytest
from language.catalogue import PO_FILES, compiled, read
from language.extraction import messages

from flightdeck.engine.language.phrasebook import Phrasebook

pytestmark = pytest.mark.parametrize("code", PO_FILES)
CODE = re.compile(r"`[^`]*`|(?<![\w-])--[a-z][a-z-]*")


def entries(code):
    return {each.id: each.string for each in read(code) if each.id}


def placeholders(text):
    return sorted(name for _, name, _, _ in Formatter().parse(text) if name is not None)


def test_it_has_the_sources_messages_and_is_compiled(code):
    wanted, catalogue = {text for _, text in messages()}, read(code)
    assert wanted == {each.id for each in catalogue if each.id}, "run `make translations`"
    assert [each.id for each in catalogue if each.id and (each.fuzzy or not each.string)] == []
    assert PO_FILES[code].with_suffix(".mo").read_bytes() == compiled(catalogue)


def test_placeholders_and_flags_are_kept(code):
    for english, translation in entries(code).items():
        assert placeholders(translation) == placeholders(english), english
        assert set(re.findall(r"\{\w+!(\w)", translation)) <= {"s", "t"}, english
        if "COMMAND" not in english:
            quoted = (sorted(CODE.findall(re.sub("!\\w}", "}", e))) for e in (english, translation))
            assert next(quoted) == next(quoted), english


def test_each_message_is_recognised_once_it_is_filled_in(code):
    catalogue = entries(code)
    phrasebook, lost = Phrasebook(catalogue, code), []
    for english, translation in catalogue.items():
        values = {name: f"7{at}" for at, name in enumerate(placeholders(english))}
        text, wanted = (re.sub("!\\w}", "}", e).format(**values) for e in (english, translation))
        if english != translation and phrasebook.term(text) != wanted:
            lost.append((text, phrasebook.term(text), wanted))
    assert not lost, "\n".join(map(str, lost))
