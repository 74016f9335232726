"""What the downloads of all firmware share: fetching an address, and refusing another processor's program."""

from __future__ import annotations

import http.client
import platform
import sys
import urllib.error
import urllib.request
from collections.abc import Callable

from flightdeck.engine.errors import FlightdeckError, InputError
from flightdeck.engine.messages import msg

TIMEOUT = 30.0
MOST_BYTES = 512 * 2**20
RETRY_HINT = msg("Check the connection and try again. Nothing was changed.")
BUILD_INSTEAD = msg("Build it from your clone with `flightdeck firmware build --repo PATH`.")
_PROCESSORS = {0x3E: "x86_64", 0xB7: "aarch64", 0x28: "armv7l"}
"""By the number in an ELF file's header."""

Received = Callable[[int, int | None], None]
"""Hears how many bytes have come, of how many."""


class NotOnTheServer(FlightdeckError):  # noqa: N818 - it reads as the condition that it is
    """The server answered, and has no such file."""


def fetch(url: str, progress: Received = lambda done, total: None) -> bytes:
    if not url.startswith(("https://", "http://")):
        raise InputError(
            msg("is not an http or https address"),
            msg("Correct the option or the setting that gives it."),
            url,
        )
    data = bytearray()
    try:
        with urllib.request.urlopen(url, timeout=TIMEOUT) as response:
            total = int(response.headers.get("Content-Length") or 0) or None
            while chunk := response.read(1 << 16):
                data += chunk
                progress(len(data), total)
                if len(data) > MOST_BYTES:
                    raise FlightdeckError(msg("is larger than any firmware"), RETRY_HINT, url)
    except (OSError, ValueError, http.client.HTTPException) as error:
        is_absent = (
            isinstance(error, urllib.error.HTTPError) and error.code == http.client.NOT_FOUND
        )
        raise (NotOnTheServer if is_absent else FlightdeckError)(
            msg("cannot be downloaded: {error}", error=error), RETRY_HINT, url
        ) from None
    if total and len(data) != total:
        raise FlightdeckError(
            msg("broke off after {count} of {total} bytes", count=len(data), total=total),
            RETRY_HINT,
            url,
        )
    return bytes(data)


def this_processor() -> str:
    """Such as `x86_64`. On another system than Linux, that system's name comes first."""
    return platform.machine() if sys.platform == "linux" else f"{sys.platform} {platform.machine()}"


def require_runnable(program: bytes, url: str) -> None:
    if not program.startswith(b"\x7fELF"):
        raise FlightdeckError(msg("is not a Linux program"), RETRY_HINT, url)
    made_for = _PROCESSORS.get(int.from_bytes(program[18:20], "little"), msg("another processor"))
    if made_for != this_processor():
        raise InputError(
            msg(
                "is built for {made_for}, and this is {this_processor}",
                made_for=made_for,
                this_processor=this_processor(),
            ),
            BUILD_INSTEAD,
            url,
        )
