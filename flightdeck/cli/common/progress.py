"""Progress while flying: a live display on a terminal, plain lines elsewhere."""

from __future__ import annotations

import math
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from flightdeck.cli.common.output import note
from flightdeck.engine.events import Event, FaultChanged, Notice, StageReached, StepStarted
from flightdeck.engine.evidence.result import Result
from flightdeck.engine.execution.progress import Progress
from flightdeck.engine.files import printable
from flightdeck.engine.language import translated
from flightdeck.engine.messages import msg, own_word
from flightdeck.engine.spec.scenario.model import in_procedure

MOST_FOLLOWED = 8
"""In a log, more flights than this get a line each, and not one for each step."""
FIRST_QUIET, QUIET_SECONDS = 2, 30
"""In a log, how often a build or a sweep shows that it is alive: at first, and in the long run."""


class Lines(Progress):
    """Progress as plain lines, for a pipe or a CI log."""

    def __init__(self, steps: bool) -> None:
        super().__init__()
        self.steps, self._quiet, self._quiet_until = steps, FIRST_QUIET, -math.inf

    def remark(self, text: str) -> None:
        self.keep(text)

    def working(self, text: str) -> None:
        if time.monotonic() >= self._quiet_until:
            self._quiet_until = time.monotonic() + self._quiet
            self._quiet = min(2 * self._quiet, QUIET_SECONDS)
            note(text)

    def planned(self, names: Sequence[str], there: int) -> None:
        super().planned(names, there)
        self._counts = Counter(names)
        if there and self.steps:
            self.keep(
                msg("{there} of {count} flights are stored already.", there=there, count=len(names))
            )

    def event(self, index: int, event: Event) -> None:
        nested = isinstance(event, StepStarted) and in_procedure(event.id)
        if isinstance(event, StageReached | StepStarted | FaultChanged | Notice) and not nested:
            name = self.names[index]
            name += f" #{index + 1}" if self._counts[name] > 1 else ""
            self.show(
                index, msg("{name} {at:6.1f} s  {told}", name=name, at=event.at, told=event.told)
            )

    def retried(self, index: int, why: str) -> None:
        super().retried(index, why)
        self.keep(
            msg(
                "retry of flight {index}, {names}: {why}",
                index=index + 1,
                names=self.names[index],
                why=why,
            )
        )

    def finished(self, index: int, result: Result) -> None:
        super().finished(index, result)
        self.landed(index, result)

    def keep(self, line: str) -> None:
        note(line)

    def show(self, index: int, line: str) -> None:
        if self.steps and len(self.names) <= MOST_FOLLOWED:
            note(line)

    def landed(self, index: int, result: Result) -> None:
        line = msg(
            "[{done}/{count}] {scenario}, seed {seed}: {verdict}",
            done=self.done,
            count=len(self.names),
            scenario=result.scenario,
            seed=result.seed,
            verdict=own_word(result.verdict),
        )
        note(msg("{line}  {estimate}", line=line, estimate=self.estimate).rstrip())


class Display(Lines):
    """Progress as a table that redraws itself, for a terminal."""

    def __init__(self, steps: bool) -> None:
        from rich.console import Console
        from rich.live import Live

        super().__init__(steps)
        self.flying: dict[int, str] = {}
        # No refresh thread: flights are forked, and a fork inherits no thread's lock safely.
        self.live = Live(
            console=Console(stderr=True),
            transient=True,
            auto_refresh=False,
            redirect_stdout=False,
            redirect_stderr=False,
        )

    def keep(self, line: str) -> None:
        self.live.console.out(printable(translated(line)), highlight=False)

    def working(self, text: str) -> None:
        from rich.text import Text

        self.live.update(Text(printable(translated(text)), no_wrap=True), refresh=True)

    def show(self, index: int, line: str) -> None:
        self.flying[index] = translated(line)
        self._draw()

    def landed(self, index: int, result: Result) -> None:
        self.flying.pop(index, None)
        self._draw()

    def _draw(self) -> None:
        from rich.text import Text

        total = len(self.names)
        bar = f"{'━' * (24 * self.done // total):─<24} {translated(str(self))}"
        lines = [*map(printable, self.flying.values()), *([bar] if total > 1 else [])]
        self.live.update(Text("\n".join(lines), no_wrap=True, overflow="ellipsis"), refresh=True)


@contextmanager
def progress(names: Sequence[str] = (), *, steps: bool = True) -> Iterator[Progress]:
    watcher = Display(steps) if sys.stderr.isatty() else Lines(steps)
    watcher.planned(names, 0)
    if isinstance(watcher, Display):
        with watcher.live:
            yield watcher
    else:
        yield watcher


@contextmanager
def building(what: str) -> Iterator[Callable[[str], None]]:
    with progress() as watcher:
        yield lambda step: watcher.working(msg("{what} {step}", what=what, step=step))
