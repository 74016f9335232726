"""Show how a run's verdict follows from its steps, criteria and files. Exit 1 if a link is broken."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from attrs import asdict

from flightdeck.cli.common.options import add_run, run_of
from flightdeck.cli.common.output import say, say_json, say_status
from flightdeck.engine.evidence.trace import Trace
from flightdeck.engine.execution.restoring import with_logs
from flightdeck.engine.flight.rejudging import trace_of
from flightdeck.engine.language import term
from flightdeck.engine.messages import msg


def add_arguments(parser: ArgumentParser) -> None:
    add_run(parser)


def run(arguments: Namespace) -> int:
    trace = trace_of(with_logs(run_of(arguments)))
    problems = list(trace.problems())
    if arguments.json:
        say_json({"ok": not problems, "problems": problems, **asdict(trace)})
    else:
        _walk(trace, trace.nodes[0].id, "", 0, set())
        for problem in problems:
            say_status("problem", problem)
        if not problems:
            say_status(
                "ok",
                msg(
                    "{count} links between {count2} ids",
                    count=len(trace.links),
                    count2=len(trace.nodes),
                ),
            )
    return 1 if problems else 0


def _walk(trace: Trace, id_: str, relation: str, depth: int, seen: set[str]) -> None:
    label = next((node.shown for node in trace.nodes if node.id == id_), "?")
    # The verdict's reason would read as if it belonged to whichever criterion leads there first.
    is_verdict = id_.startswith("verdict:")
    told = relation != "ended in" if is_verdict else id_ in seen
    say("  " * depth + f"{term(relation)} {id_}".lstrip() + ("" if told else f"  {label}"))
    if id_ not in seen:
        seen.add(id_)
        onward = [link for link in trace.links if link.source == id_]
        for link in sorted(
            onward, key=lambda trace_link: trace_link.target.startswith(("run:", "verdict:"))
        ):
            _walk(trace, link.target, link.relation, depth + 1, seen)
