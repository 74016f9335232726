"""What is settled before a command's modules are imported."""

from __future__ import annotations

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from flightdeck.engine.language import LANGUAGES, use_language


def choose_language(words: list[str]) -> None:
    """As for any setting, but early enough for `--help`. A bad value is refused later, with the rest."""
    spaced = [
        part
        for word in words
        for part in (word.split("=", 1) if word.startswith("--lang=") else [word])
    ]
    flags = [value for flag, value in zip(spaced, spaced[1:], strict=False) if flag == "--lang"]  # noqa: RUF007
    code = flags[-1] if flags else os.environ.get("FLIGHTDECK_LANG") or _language_in_files()
    use_language(code if code in LANGUAGES else "")


def _language_in_files() -> str:
    from flightdeck.engine.settings_files import settings_files

    code = ""
    for path in settings_files():
        from flightdeck.engine.errors import InputError
        from flightdeck.engine.tomlfile import read_toml

        with suppress(InputError):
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
