"""Fly a suite against committed baselines.

Exit: 1 a regression, 3 a baseline is missing or was not checked, 4 an error, 5 skipped.
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path

from flightdeck.cli.common.documents import report
from flightdeck.cli.common.flying import (
    add_allow_skips,
    add_batch_options,
    add_flight_options,
    batch_of,
    minding_skips,
    plans_of,
)
from flightdeck.cli.common.options import (
    add_file,
    add_scenarios,
    add_sweep_options,
    add_tolerance,
    pairs,
    settings_of,
)
from flightdeck.cli.common.outputs import JUNIT, MARKDOWN, prepare_output
from flightdeck.engine.compare.policies import Tolerances
from flightdeck.engine.errors import InputError
from flightdeck.engine.execution.batch import shard_of
from flightdeck.engine.exploration.parameters.gating import explore_unexercised
from flightdeck.engine.files import write_atomically
from flightdeck.engine.messages import msg
from flightdeck.engine.reports.document import markdown
from flightdeck.engine.reports.junit import junit_xml
from flightdeck.engine.settings_files import project_dir
from flightdeck.engine.studies.comparison import gate, swept
from flightdeck.engine.studies.comparison.baselines import baseline_path
from flightdeck.engine.studies.comparison.unchecked import unchecked_baselines
from flightdeck.engine.studies.sweep.sweep import Ask


def add_arguments(parser: ArgumentParser) -> None:
    add_scenarios(
        parser,
        [str(project_dir() / "scenarios")],
        msg("Default: the project's folder `scenarios`."),
    )
    parser.add_argument(
        "--baselines",
        type=Path,
        default=project_dir() / "baselines",
        metavar="DIR",
        help=msg("Default: the project's folder `baselines`."),
    )
    parser.add_argument("--update", action="store_true", help=msg("Write the baselines."))
    parser.add_argument(
        "--seeds",
        type=int,
        default=gate.SEEDS,
        metavar="N",
        help=msg("With --update. Default: {seeds}.", seeds=gate.SEEDS),
    )
    parser.add_argument(
        "--sweep",
        action="store_true",
        help=msg("With --update: also sweep each scenario, and hold that from now on."),
    )
    parser.add_argument(
        "--explore",
        action="store_true",
        help=msg(
            "For each changed parameter that no flight exercised, write a flight that shows its effect, and fail."
        ),
    )
    add_sweep_options(parser, swept.EVERY)
    add_file(parser, "--junit", msg("Write JUnit XML."))
    add_file(parser, "--summary", msg("Write a Markdown summary."))
    add_tolerance(parser)
    add_allow_skips(parser)
    add_flight_options(parser, seed=False)
    add_batch_options(parser, resumes=False)


def run(arguments: Namespace) -> int:
    settings = settings_of(arguments)
    tolerances = Tolerances(pairs(arguments.tolerance, "--tolerance"))
    plans = plans_of(arguments.scenarios, arguments, settings)
    tolerances.check_names(name for plan in plans for name in plan.scenario.metrics)
    paths = [baseline_path(arguments.baselines, plan) for plan in plans]
    if shared := [path for path, count in Counter(paths).items() if count > 1]:
        remedy = msg("Name each once, and no two alike.")
        raise InputError(msg("would be the baseline of two scenarios"), remedy, shared[0])
    if arguments.seeds < 1:
        raise InputError(
            msg("cannot be {seeds}", seeds=arguments.seeds), msg("Give 1 or more."), "--seeds"
        )
    if (arguments.sweep and not arguments.update) or (arguments.fault and not arguments.sweep):
        raise InputError(
            msg("--sweep needs --update, and --fault needs both"),
            msg("A sweep that is held is checked without them."),
        )
    if arguments.explore and arguments.update:
        raise InputError(msg("--explore checks, and --update accepts"), msg("Give one of them."))
    owed, unused = unchecked_baselines(arguments.baselines, plans, settings)
    plans, owed = shard_of(plans, arguments.shard), shard_of(owed, arguments.shard)
    prepare_output(arguments.junit, JUNIT)
    prepare_output(arguments.summary, MARKDOWN)
    with batch_of(arguments, settings) as batch:
        if arguments.update:
            outcomes = gate.update(plans, arguments.baselines, batch, tolerances, arguments.seeds)
        else:
            outcomes = gate.check(plans, arguments.baselines, batch, tolerances)
            if arguments.explore:
                outcomes += explore_unexercised(plans, outcomes, batch)
            outcomes += map(gate.not_checked, owed)
        ask = Ask(arguments.fault, arguments.every) if arguments.sweep else None
        outcomes += (
            swept.gate_sweep(plan, arguments.baselines, batch, updates=arguments.update, ask=ask)
            for plan in plans
            if ask or swept.swept_path(arguments.baselines, plan).exists()
        )
    if arguments.update:
        unused += [baseline.path for baseline in owed]
    document = gate.gate_document(outcomes, unused)
    if arguments.junit:
        write_atomically(arguments.junit, junit_xml([gated.as_result for gated in outcomes]))
    if arguments.summary:
        write_atomically(arguments.summary, markdown(document))
    report(document, [outcome.to_dict() for outcome in outcomes], arguments.json)
    runs = [outcome.runs[0] for outcome in outcomes]
    return minding_skips(gate.exit_code(outcomes), runs, arguments)
