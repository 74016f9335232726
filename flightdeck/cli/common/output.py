"""Printing. Results go to stdout; progress and errors go to stderr."""

from __future__ import annotations

import io
import json
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from flightdeck.engine.errors import FlightdeckError
from flightdeck.engine.files import printable
from flightdeck.engine.formatting import TONES

_COLOURS = {"good": "32", "bad": "31", "odd": "33"}


def guarded(command: Callable[[], int]) -> int:
    """Run a command, turning what goes wrong into a message and an exit code."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        code = command()
        sys.stdout.flush()
    except FlightdeckError as error:
        complain(error)
        return error.exit_code
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        remedy = "Check the path, its permissions and the free space."
        complain(FlightdeckError(error.strerror or str(error), remedy, error.filename or ""))
        return FlightdeckError.exit_code
    return code


def complain(error: FlightdeckError) -> None:
    for line in f"flightdeck: {error}".split("\n"):
        note(line)


def note(line: str) -> None:
    with suppress(OSError):  # a closed terminal must not cost a flight its record
        print(printable(line), file=sys.stderr, flush=True)


def say(line: str = "") -> None:
    """One line. A verdict or status that starts it is coloured on a terminal."""
    line = printable(line)
    word = line.lstrip().partition(" ")[0]
    colour = _COLOURS.get(TONES.get(word.lower() if word.isupper() else word, ""))
    if colour and sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        line = line.replace(word, f"\x1b[1;{colour}m{word}\x1b[0m", 1)
    print(line)


def say_json(document: object) -> None:
    print(json.dumps(document, indent=2, default=str))


def table(rows: Iterable[Sequence[object]], indent: str = "") -> None:
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        say(indent + "  ".join(map(str.ljust, row, widths)).rstrip())
