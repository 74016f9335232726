"""Print the links from a run's intent to its verdict. Exit 1 on a dangling or duplicate id."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from attrs import asdict

from flightdeck.cli.common.options import add_run, run_of
from flightdeck.cli.common.output import say, say_json
from flightdeck.engine.evidence.trace import Trace
from flightdeck.engine.flight.rejudging import trace_of


def add_arguments(parser: ArgumentParser) -> None:
    add_run(parser)


def run(arguments: Namespace) -> int:
    trace = trace_of(run_of(arguments))
    problems = list(trace.problems())
    if arguments.json:
        say_json({"ok": not problems, "problems": problems, **asdict(trace)})
    else:
        _walk(trace, trace.nodes[0].id, "", 0, set())
        for each in problems:
            say(f"problem {each}")
        if not problems:
            say(f"ok {len(trace.links)} links between {len(trace.nodes)} ids")
    return 1 if problems else 0


def _walk(trace: Trace, id_: str, relation: str, depth: int, seen: set[str]) -> None:
    label = next((each.label for each in trace.nodes if each.id == id_), "?")
    # The verdict's reason would read as if it belonged to whichever criterion leads there first.
    is_verdict = id_.startswith("verdict:")
    told = relation != "ended in " if is_verdict else id_ in seen
    say(f"{'  ' * depth}{relation}{id_}" + ("" if told else f"  {label}"))
    if id_ not in seen:
        seen.add(id_)
        onward = [each for each in trace.links if each.source == id_]
        for link in sorted(onward, key=lambda each: each.target.startswith(("run:", "verdict:"))):
            _walk(trace, link.target, f"{link.relation} ", depth + 1, seen)
