"""The real cockpit on a real pty of 160x48: `cockpit_speed.py [FIRMWARE]`. The default is `copter`."""

import os
import select
import statistics
import sys
import tempfile
import time

import psutil
from common import FLIGHTDECK, report
from ptyprocess import PtyProcess

from flightdeck.terminal.emulator import Emulator

EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self): yield Static("scenario")
Empty().run()
"""


class Terminal:
    def __init__(self, *words):
        self.began, self.received = time.perf_counter(), 0
        self.process = PtyProcess.spawn(
            list(words), dimensions=(48, 160), env={**os.environ, "TERM": "xterm-256color"}
        )
        self.process.delaybeforesend = None
        self.unseen, self.screen = b"", Emulator(lambda reply: None, 160, 48)

    def read(self, seconds, until=None):
        deadline, seen = time.perf_counter() + seconds, b""
        while (left := deadline - time.perf_counter()) > 0:
            if select.select([self.process.fd], [], [], left)[0]:
                data = os.read(self.process.fd, 1 << 16)
                self.received, self.unseen, seen = (
                    self.received + len(data),
                    self.unseen + data,
                    seen[-40:] + data,
                )
                if until and until in seen:
                    return time.perf_counter()
        assert not until, f"{until} never appeared"

    def press(self, keys):
        os.write(self.process.fd, keys.encode())

    def minutes(self):
        self.screen.feed(self.unseen)
        self.unseen = b""
        return int(
            "".join(each.text for each in self.screen.rows(False)[1])
            .partition("T+")[2]
            .partition(":")[0]
        )

    def close(self):
        self.process.close(force=True)


def first_paint(*words):
    terminal = Terminal(*words)
    seconds = terminal.read(10, b"scenario") - terminal.began
    terminal.close()
    return seconds


def answer_time(terminal, index):
    """From a key to the line that answers it. Each of the two replaces the other's answer."""
    key, answer = (("o", b"Stop the flight first"), ("v", b"has no transition"))[index % 2]
    terminal.read(0.11)
    began = time.perf_counter()
    terminal.press(key)
    return (terminal.read(5, answer) - began) * 1000


def main(firmware="copter"):
    with tempfile.TemporaryDirectory() as runs:
        words = (FLIGHTDECK, "--runs-dir", runs)
        ratios = [
            first_paint(*words) / first_paint(sys.executable, "-c", EMPTY_APP) for _ in range(7)
        ]
        report("first paint / empty Textual app", ratios, "under 2")
        terminal = Terminal(*words, "--firmware", firmware)
        process = psutil.Process(terminal.process.pid)
        terminal.read(10, b"scenario")
        terminal.press("\r")
        terminal.read(30, b"ready to fly")
        terminal.press("t")
        terminal.read(5, b"Height")
        terminal.press("\r")
        terminal.read(12)
        terminal.press("m")
        terminal.read(5, b"narrow")
        terminal.press("circle\r")
        terminal.read(3)
        process.cpu_percent()
        before = terminal.received
        terminal.read(30)
        report("processor at real time", [process.cpu_percent()], "under 20", "% of a core")
        report("terminal output", [(terminal.received - before) / 30e3], "under 50", " kB/s")
        terminal.press("+" * 8)
        times = [answer_time(terminal, index) for index in range(200)]
        report(
            "key answered, 95th percentile, at full speed",
            [statistics.quantiles(times, n=20)[-1]],
            "under 25",
            " ms",
        )
        first, memory = terminal.minutes(), process.memory_info().rss / 1e6
        while terminal.minutes() < first + 60:
            terminal.read(2)
        print(
            f"memory: {memory:.1f} MB, and {process.memory_info().rss / 1e6:.1f} MB a simulated hour later"
        )
        terminal.press("q")
        terminal.read(5, b"Quit")
        terminal.press("y")
        while terminal.process.isalive():
            try:
                terminal.read(0.2)
            except OSError:
                terminal.process.wait()


if __name__ == "__main__":
    main(*sys.argv[1:])
