"""Where a binary came from."""

from pathlib import Path

from helpers import write

from flightdeck.engine.firmware.discovery import Firmware


def test_a_known_origin_holds_only_until_the_binary_is_rebuilt():
    binary = write("one", "arducopter")
    known = Firmware("a", "copter", binary).hash, ("abc", False)
    firmware = Firmware("a", "copter", binary, Path.cwd(), known_origin=known)
    assert firmware.origin() == ("abc", False)
    write("another", "arducopter")
    assert firmware.origin() == (None, None)
