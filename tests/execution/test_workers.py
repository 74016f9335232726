"""Workers take one flight after another, and there are as many as keep the cores busy."""

import multiprocessing
import os
import signal
from pathlib import Path

import pytest
from helpers import write

import flightdeck
from flightdeck.engine.events import Notice
from flightdeck.engine.execution import executor, places
from flightdeck.engine.execution.planning import plan_suite
from flightdeck.engine.settings import load_settings

pytestmark = pytest.mark.usefixtures("on_the_trainer")


@pytest.fixture
def holds():
    """Scenarios of 1, 2, 3 and 4 steps."""
    return [write(f"steps: {[{'hold': 0.2}] * n}", f"hold{n}.yaml") for n in range(1, 5)]


@pytest.fixture
def flown_by(monkeypatch):
    """Gives the scenarios of each worker, in the order in which it began them."""
    fly = executor.fly

    def noting(plan, *rest):
        with Path(f"worker{os.getpid()}").open("a") as file:
            print(plan.scenario.id, file=file)
        return fly(plan, *rest)

    monkeypatch.setattr(executor, "fly", noting)
    monkeypatch.setattr("threading.active_count", lambda: 1)  # so that workers are forks
    return lambda: [path.read_text().split() for path in Path().glob("worker*")]


def test_the_longest_start_first_and_fly_as_they_do_alone(holds, flown_by):
    together = flightdeck.run_suite(holds, jobs=2)
    assert sorted(names[0] for names in flown_by()) == ["hold3", "hold4"]
    alone = [flightdeck.run(path) for path in holds]
    assert [(run.scenario, run.digest) for run in together] == [
        (run.scenario, run.digest) for run in alone
    ]


def test_a_worker_in_which_something_broke_gets_no_further_flight(holds, flown_by, monkeypatch):
    monkeypatch.setattr("flightdeck.engine.flight.runner.Flight", None)
    results = executor.fly_all(plan_suite(holds, load_settings()), jobs=2)
    assert {result.code for result in results} == {"internal_error"}
    assert [len(names) for names in flown_by()] == [1] * 4


@pytest.mark.parametrize(("jobs", "wanted"), [(0, [2, 5, 2]), (3, [3, 3, 3])])
def test_more_flights_than_cores_start_only_while_cores_are_idle(holds, monkeypatch, jobs, wanted):
    idle = iter([2.0, 1.2, 0.1])
    monkeypatch.setattr(places, "cores", lambda: 2)
    monkeypatch.setattr(places, "idle_cores", lambda: next(idle))
    room, seen = places.Places(jobs, plan_suite(holds, load_settings()) * 2), []
    for _ in wanted:
        seen.append(room.now)
        if len(seen) < len(wanted):
            room.look()
    assert seen == wanted


def test_a_signal_that_comes_too_late_for_one_flight_spares_the_next(holds, flown_by, monkeypatch):
    fly = executor.fly

    def signalled_at_the_end(*arguments):
        result = fly(*arguments)
        signal.raise_signal(signal.SIGTERM)
        return result

    monkeypatch.setattr(executor, "fly", signalled_at_the_end)
    assert [run.verdict for run in flightdeck.run_suite(holds, jobs=2)] == ["pass"] * 4


def test_workers_that_are_no_longer_heard_still_end(holds, flown_by, monkeypatch):
    def talkative(plan, tell, *rest):
        for _ in range(10_000):
            tell(Notice(0.0, "more than a pipe holds"))

    class Deaf(executor.Watcher):
        def event(self, index, event):
            raise BrokenPipeError

    monkeypatch.setattr(executor, "fly", talkative)
    with pytest.raises(BrokenPipeError):
        executor.fly_all(plan_suite(holds, load_settings()), 2, Deaf())
    assert not multiprocessing.active_children()
