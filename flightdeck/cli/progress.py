"""Progress while flying: a live display on a terminal, plain lines elsewhere."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from flightdeck.cli.output import note
from flightdeck.engine.events import Event, FaultChanged, Notice, StageReached, StepStarted
from flightdeck.engine.evidence.result import Result
from flightdeck.engine.files import printable
from flightdeck.engine.studies.executor import Watcher


class Lines(Watcher):
    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.done = 0

    def event(self, index: int, event: Event) -> None:
        nested = isinstance(event, StepStarted) and "/" in event.id
        if isinstance(event, StageReached | StepStarted | FaultChanged | Notice) and not nested:
            self.show(index, f"{self.names[index]} {event.at:6.1f} s  {event.describe()}")

    def show(self, index: int, line: str) -> None:
        note(line)

    def finished(self, index: int, result: Result) -> None:
        self.done += 1
        note(f"[{self.done}/{len(self.names)}] {result.scenario}: {result.verdict}")


class Display(Lines):
    def __init__(self, names: Sequence[str]) -> None:
        from rich.console import Console
        from rich.live import Live

        super().__init__(names)
        self.flying: dict[int, str] = {}
        self.verdicts: list[str] = []
        # No refresh thread: flights are forked, and a fork inherits no thread's lock safely.
        self.live = Live(
            console=Console(stderr=True),
            transient=True,
            auto_refresh=False,
            redirect_stdout=False,
            redirect_stderr=False,
        )

    def show(self, index: int, line: str) -> None:
        self.flying[index] = line
        self._draw()

    def finished(self, index: int, result: Result) -> None:
        self.flying.pop(index, None)
        self.verdicts.append(result.verdict)
        self._draw()

    def _draw(self) -> None:
        from rich.text import Text

        done, total = len(self.verdicts), len(self.names)
        tally = ", ".join(
            f"{self.verdicts.count(each)} {each}" for each in dict.fromkeys(self.verdicts)
        )
        bar = f"{'━' * (24 * done // total):─<24} {done}/{total}  {tally}"
        lines = [*map(printable, self.flying.values()), *([bar] if total > 1 else [])]
        self.live.update(Text("\n".join(lines), no_wrap=True, overflow="ellipsis"), refresh=True)


@contextmanager
def progress(names: Sequence[str]) -> Iterator[Watcher]:
    if not sys.stderr.isatty():
        yield Lines(names)
        return
    display = Display(names)
    with display.live:
        yield display
