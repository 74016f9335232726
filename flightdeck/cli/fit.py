"""Write an aircraft file from flight logs, and fly it against a part of them that was not fitted."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from flightdeck.cli.common.flying import watched
from flightdeck.cli.common.options import add_file, add_json, add_settings, settings_of
from flightdeck.cli.common.output import say, say_json, table
from flightdeck.engine.errors import InputError
from flightdeck.engine.evidence.result import Result
from flightdeck.engine.execution.executor import fly_all
from flightdeck.engine.files import write_atomically, writing
from flightdeck.engine.fitting.fit import aircraft_text, fit_logs
from flightdeck.engine.fitting.report import fit_document, fit_facts, trial_sentence, value_rows
from flightdeck.engine.fitting.trial import Trial, fly_unfitted
from flightdeck.engine.flight.run_plan import RunPlan
from flightdeck.engine.messages import msg
from flightdeck.engine.reports.document import html
from flightdeck.engine.spec.formats.paramfile import params_text
from flightdeck.engine.spec.scenario.library import is_yaml


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "logs", nargs="+", type=Path, metavar="LOG", help=msg("Of one aircraft, with one load.")
    )
    parser.add_argument(
        "--mass", type=float, metavar="KG", help=msg("As it flew. No log tells it.")
    )
    parser.add_argument("--diagonal", type=float, metavar="M", help=msg("Between opposite motors."))
    add_file(
        parser,
        "--out",
        msg("Its parameters and a report are written beside it."),
        Path("aircraft.yaml"),
    )
    parser.add_argument("--force", action="store_true", help=msg("Replace the file if it exists."))
    parser.add_argument(
        "--no-check", action="store_true", help=msg("Do not fly it against the log.")
    )
    add_settings(parser, "firmware")
    add_json(parser)


def run(arguments: Namespace) -> int:
    out, settings = arguments.out, settings_of(arguments)
    if not is_yaml(out):
        raise InputError(msg("cannot hold an aircraft"), msg("Name a .yaml file."), out)
    params, page = out.with_suffix(".param"), out.with_suffix(".html")
    for path in (out, params, page):
        if path.exists() and not arguments.force:
            raise InputError(
                msg("exists already"),
                msg("Choose another with --out, or replace it with --force."),
                path,
            )
    fit = fit_logs(arguments.logs, arguments.mass, arguments.diagonal)
    written = {params: params_text(fit.params)} if fit.params else {}
    written[out] = aircraft_text(fit.estimates, fit.logs, params.name if fit.params else "")
    for path, text in written.items():
        with writing(path):
            write_atomically(path, text)

    def fly(plans: Sequence[RunPlan]) -> list[Result]:
        with watched(settings, steps=False) as (_, controls):
            return fly_all(plans, settings.jobs, controls=controls)

    trial = Trial(why_not="--no-check") if arguments.no_check else fly_unfitted(fit, settings, fly)
    with writing(page):
        write_atomically(page, html(fit_document(fit, trial, out)))
    if arguments.json:
        say_json({"aircraft": str(out), "report": str(page)} | fit_facts(fit, trial))
        return 0
    table(value_rows(fit))
    say(trial_sentence(trial))
    say(msg("Wrote {listed}.", listed=", ".join(map(str, [*reversed(written), page]))))
    return 0
