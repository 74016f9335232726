"""What two flights must share to be comparable, and the key by which a finished one is found."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path

from flightdeck.engine import __version__
from flightdeck.engine.files import sha256_of
from flightdeck.engine.flight.plan import Plan
from flightdeck.engine.flight.vocabulary import VOCABULARY
from flightdeck.engine.spec.model import hash_of

Setup = dict[str, str | None]
ASPECTS = ("firmware", "scenario", "model", "params", "seed", "flightdeck")


def binary_hash(binary: Path) -> str | None:
    try:
        status = binary.stat()
        return _hash_while_unchanged(binary, status.st_mtime_ns, status.st_size)
    except OSError:
        return None


@lru_cache(maxsize=16)
def _hash_while_unchanged(binary: Path, *stamp: int) -> str:
    return sha256_of(binary)


def setup_of(plan: Plan) -> Setup:
    """By aspect. None is unknown."""
    procedures = plan.library.reachable(plan.scenario, VOCABULARY)
    # As they are stored, so that a replay has the same setup as its run.
    defaults = {name: f"{value:.10g}" for name, value in plan.model.params.items()}
    return {
        "firmware": binary_hash(plan.firmware.binary) if plan.firmware.binary else "trainer",
        "scenario": hash_of([plan.scenario, sorted(each.hash for each in procedures)]),
        "model": f"{plan.model.name} {hash_of([plan.model.physics, defaults])[:16]}",
        "params": " ".join(f"{name}={value:.10g}" for name, value in sorted(plan.params.items())),
        "seed": f"{plan.seed}" + ("" if plan.heading is None else f", heading {plan.heading:g}"),
        "flightdeck": __version__,
    }


def key_of(plan: Plan) -> str:
    return hash_of([setup_of(plan), plan.settings.link])[:24]
