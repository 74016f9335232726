"""Opens the cockpit."""

from __future__ import annotations

import os
import signal
import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from flightdeck.cli.common.options import settings_for_looking
from flightdeck.cli.common.startup import importing
from flightdeck.engine.errors import InputError
from flightdeck.engine.formatting import command_line
from flightdeck.engine.messages import msg
from flightdeck.engine.plugin_loader import load_plugins

if TYPE_CHECKING:  # without a file, the engine is imported after the first paint
    from flightdeck.engine.viewing.review import Review

FRAMES = 250
"""A second, at most. Textual's 60 would keep the answer to a key waiting for up to 17 ms."""


def run(arguments: Namespace) -> int:
    settings = settings_for_looking(arguments)
    path = Path(arguments.file) if arguments.file else None
    if path and path.suffix.lower() in (".yaml", ".yml"):
        raise InputError(
            msg("is not a flight log"),
            msg("To fly it: {value}", value=command_line("run", str(path))),
            path,
        )
    if not all(
        stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr)
    ):  # Textual draws on stderr
        instead = command_line("report", str(path)) if path else "flightdeck --headless"
        raise InputError(
            msg("the cockpit needs a terminal"),
            msg("Use `{instead}`, or `ssh -t`.", instead=instead),
        )
    if not path:  # the viewer only looks, and the launcher loads them when it is opened
        load_plugins(settings.plugins)
    if settings.firmware and not path:
        from flightdeck.engine.firmware.registry import resolve

        resolve(settings.firmware)
    os.environ.setdefault("TEXTUAL_FPS", str(FRAMES))
    with importing():
        from flightdeck.app import Flightdeck

        app = Flightdeck(settings, _review(path) if path else None)

    def hang_up(number: int, frame: object) -> None:
        # The terminal has gone, and Textual would wait on it for ever.
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        app.shut_down()
        os._exit(128 + number)

    signal.signal(signal.SIGHUP, hang_up)
    for sent in (signal.SIGTERM, signal.SIGINT):
        signal.signal(sent, lambda number, frame: app.exit(return_code=128 + number))
    try:
        app.run()
    finally:
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        app.shut_down()
    return app.return_code or 0


def _review(path: Path) -> Review:
    from flightdeck.engine.viewing.review import Review

    return Review(path)
