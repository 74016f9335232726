"""What is settled before a command's modules are imported."""

from __future__ import annotations

import gc
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from flightdeck.cli.common.catalogue import COMMANDS
from flightdeck.engine.language import LANGUAGES, use_language


def choose_language(words: list[str]) -> None:
    """As for any setting, but early enough for `--help`. A bad value is refused later, with the rest."""
    flags = re.findall(r"\0--lang[=\0]([^\0]*)", "\0".join(["", *words]))
    code = flags[-1] if flags else os.environ.get("FLIGHTDECK_LANG") or _language_in_files()
    use_language(code if code in LANGUAGES else "")


def command_first(words: list[str]) -> list[str]:
    """`--lang` may also stand before the command."""
    at = 2 if words[:1] == ["--lang"] else int(bool(words) and words[0].startswith("--lang="))
    is_command = len(words) > at and words[at] in COMMANDS
    return [words[at], *words[:at], *words[at + 1 :]] if is_command else words


def _language_in_files() -> str:
    from flightdeck.engine.errors import InputError
    from flightdeck.engine.settings_files import settings_files

    code = ""
    with suppress(InputError, OSError):
        for path in settings_files():
            from flightdeck.engine.tomlfile import read_toml

            code = next((str(value) for name, value, _ in read_toml(path) if name == "lang"), code)
    return code


@contextmanager
def importing() -> Iterator[None]:
    """Imports make no garbage, and looking for it is a tenth of their time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
