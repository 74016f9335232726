"""Scenario files as tests, and a live vehicle as a fixture. The engine is imported on first use."""

from __future__ import annotations

import inspect
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

import flightdeck
from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.messages import plain
from flightdeck.engine.outcomes import Category, Verdict

if TYPE_CHECKING:
    from flightdeck import LiveVehicle, Result

NOT_COVERED = "not_covered"
_RUN = pytest.StashKey[str]()
_CHECKPOINTS = pytest.StashKey[Path]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("flightdeck")
    group.addoption("--scenarios", action="store_true", help="Collect scenario files as tests.")
    group.addoption("--flightdeck-firmware", metavar="NAME|PATH", help="The firmware to fly.")
    group.addoption(
        "--allow-skips",
        action="store_true",
        help="Skip a scenario whose fault cannot be injected, instead of failing it.",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "vehicle(**options): arguments of flightdeck.launch for the fixture"
    )


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if not parent.config.getoption("--scenarios"):
        return None
    from flightdeck.engine.execution.suite import belongs
    from flightdeck.engine.files import to_text
    from flightdeck.engine.spec.scenario.library import is_yaml
    from flightdeck.engine.tools.checking import yaml_kind

    if not is_yaml(file_path) or yaml_kind(to_text(file_path.read_bytes())) != "scenario":
        return None

    named = [path for path in file_path.parents if parent.session.isinitpath(path)]
    if parent.session.isinitpath(file_path) or belongs(file_path, (named or file_path.parents)[0]):
        return ScenarioFile.from_parent(parent, path=file_path)
    return None


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    reports = (report for group in terminalreporter.stats.values() for report in group)
    notes = {
        f"{report.nodeid}: {value}": None
        for report in reports
        for name, value in getattr(report, "user_properties", ())
        if name == NOT_COVERED
    }
    if notes:
        terminalreporter.section("not covered by flightdeck's verdicts")
        terminalreporter.line("\n".join(notes))


def _note(item: pytest.Item, result: Result) -> None:
    from flightdeck.engine.files import printable

    # pytest-xdist sends these between processes, and takes no subclass of str.
    item.user_properties += [("run", result.path), ("tier", plain(result.tier))]
    notes = filter(None, [*result.uncovered, result.note])
    item.user_properties += [(NOT_COVERED, plain(printable(note))) for note in notes]


def _settle(result: Result, config: pytest.Config) -> None:
    if result.lacked_a_fault and not config.getoption("--allow-skips"):
        pytest.fail(
            f"its fault was not tested: {result.reason}. --allow-skips accepts that.", pytrace=False
        )
    if result.verdict == Verdict.SKIPPED:
        pytest.skip(plain(result.reason))
    if not result.passed:
        lines = [
            f"{result.verdict} ({result.code}): {result.reason}",
            *map(str, result.story),
            result.path,
            result.reproduce,
        ]
        pytest.fail("\n".join(lines), pytrace=False)


class ScenarioFile(pytest.File):
    """A scenario file that pytest has found."""

    def collect(self) -> Iterator[pytest.Item]:
        from flightdeck.engine.execution.suite import load_scenarios
        from flightdeck.engine.settings import load_settings
        from flightdeck.engine.spec.scenario.matrix import MODEL, cell_id, cells_of

        cells: list[Any] = [{}]
        with passing_over(flightdeck.FlightdeckError):  # its test then fails with the same error
            pinned = [MODEL] if load_settings().model else []
            cells = cells_of(load_scenarios([self.path])[0], pinned)
        for place, cell in enumerate(cells):
            yield ScenarioItem.from_parent(self, name=cell_id(self.path.stem, cell), place=place)


class ScenarioItem(pytest.Item):
    """One flight of it, as a test."""

    def __init__(self, *, place: int, **named: Any) -> None:
        super().__init__(**named)
        self.place = place
        """Among the cells of the scenario's matrix."""

    def runtest(self) -> None:
        from flightdeck.engine.execution.executor import fly_all
        from flightdeck.engine.execution.planning import plan_suite
        from flightdeck.engine.settings import load_settings

        settings = load_settings(firmware=self.config.getoption("--flightdeck-firmware"))
        plan = plan_suite([self.path], settings)[self.place]
        (result,) = fly_all([plan], checkpoints=_checkpoints(self.config))
        _note(self, result)
        _settle(result, self.config)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, flightdeck.FlightdeckError | pytest.fail.Exception):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item,
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.failed and report.when == "call" and (run := item.stash.get(_RUN, None)):
        report.sections.append(("flightdeck run", run))
    return report


def _checkpoints(config: pytest.Config) -> Path:
    """The folder in which the session's flights share their boots."""
    from flightdeck.engine.simulators.fibers.checkpoints import checkpoint_folder

    if _CHECKPOINTS not in config.stash:
        at_the_end = ExitStack()
        config.add_cleanup(at_the_end.close)
        config.stash[_CHECKPOINTS] = at_the_end.enter_context(checkpoint_folder())
    return config.stash[_CHECKPOINTS]


@pytest.fixture
def vehicle(request: pytest.FixtureRequest) -> Iterator[LiveVehicle]:
    """A vehicle that is ready to fly. A criterion under one of its steps fails the test at its end."""
    from flightdeck.engine.live.scripted import sharing_boots

    marker = request.node.get_closest_marker("vehicle")
    options = {
        "name": request.node.name,
        "firmware": request.config.getoption("--flightdeck-firmware"),
        **(marker.kwargs if marker else {}),
    }
    known = inspect.signature(flightdeck.launch).parameters
    if (marker and marker.args) or not options.keys() <= known.keys():
        pytest.fail(f"The vehicle marker takes only {'=, '.join(known)}=.", pytrace=False)
    try:
        with sharing_boots(_checkpoints(request.config)):
            live = flightdeck.launch(**options)
    except flightdeck.FlightEnded as ended:
        _settle(ended.result, request.config)
        raise
    request.node.stash[_RUN] = live.path
    with live:
        yield live
    result = live.close()
    _note(request.node, result)
    if result.category not in (
        Category.PROCEDURE,
        Category.VEHICLE_READINESS,
    ):  # those were raised by `do`
        _settle(result, request.config)
