"""The models on this machine, and which of Gazebo's have been verified."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from flightdeck.engine.evidence.index import Entry
from flightdeck.engine.evidence.result import Result, read_result
from flightdeck.engine.firmware.airframes import airframes, installations
from flightdeck.engine.flight.plan import firmware_choices, offered
from flightdeck.engine.settings import Settings
from flightdeck.engine.simulators.gazebo.install import lacking

CHECK = "airframe_check"
PHASES = {
    "takeoff": ("aloft", "truly-aloft"),
    "mode_change": ("in-mode", "keeps-mode", "stays-up", "under-control"),
    "landing": ("down", "at-rest", "soft-landing"),
}
"""The step of the check that ends each phase, and the criteria that judge it."""


class Listed(NamedTuple):
    name: str
    vehicle: str
    firmware: str
    tier: str
    about: str
    lacks: list[str]


class Verified(NamedTuple):
    status: str
    model: str
    takeoff: str = ""
    mode_change: str = ""
    landing: str = ""
    firmware: str = ""
    run: str = ""
    why: str = ""


def listing(settings: Settings) -> Iterator[Listed]:
    offers = offered(firmware_choices(settings), settings)
    for firmware, model in offers:
        if not model.airframe:
            yield Listed(model.name, model.vehicle, firmware.name, firmware.tier, model.doc, [])
    for each in airframes(settings).values():
        build = next((firmware for firmware, _ in offers if firmware.family == each.firmware), None)
        lacks = list(lacking(each, installations(settings, build), build))
        yield Listed(
            each.name, each.vehicle, build.name if build else "", "gazebo", each.doc, lacks
        )


def verified(entries: Sequence[Entry], settings: Settings) -> Iterator[Verified]:
    """Only the check, flown in Gazebo, may claim a model. Runs like its newest count."""
    for model in (each for each in listing(settings) if each.tier == "gazebo"):
        runs = [
            e for e in entries if (e.scenario, e.tier, e.model) == (CHECK, "gazebo", model.name)
        ]
        judged = [each for each in runs if each.verdict in ("pass", "fail")]
        alike = [each for each in judged if each.subject == judged[0].subject]
        if not alike:
            newest = (
                read_result(settings.runs_dir / runs[0].run_id).reason if runs else "never flown"
            )
            yield Verified(
                "untested",
                model.name,
                why=f"lacks {'; '.join(model.lacks)}" if model.lacks else newest,
            )
            continue
        failed = [each for each in alike if each.verdict == "fail"]
        status = "passed" if not failed else "failed" if failed == alike else "flaky"
        run = read_result(settings.runs_dir / (failed or alike)[0].run_id)
        takeoff, mode_change, landing = (_phase(run, *each) for each in PHASES.values())
        why = run.reason if failed else ""
        yield Verified(
            status, model.name, takeoff, mode_change, landing, run.firmware_version, run.run_id, why
        )


def _phase(run: Result, step: str, *criteria: str) -> str:
    outcomes = {each.outcome for each in run.criteria if each.id in criteria}
    done = any(each.id == step and each.status == "done" for each in run.steps)
    return (
        "failed"
        if "failed" in outcomes
        else "passed"
        if done and outcomes == {"passed"}
        else "not done"
    )
