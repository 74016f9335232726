"""Gathers the catalogues of steps, faults, modes, metrics and messages for the scenario reader."""

from __future__ import annotations

from flightdeck.engine.autopilots.faults import FAULTS
from flightdeck.engine.autopilots.modes import MODES
from flightdeck.engine.autopilots.vehicle import CAPABILITIES
from flightdeck.engine.flight.startup import PRECONDITIONS, VEHICLES
from flightdeck.engine.flight.steps.define import STEPS
from flightdeck.engine.judge.checks import CHECKS
from flightdeck.engine.judge.metric import FLIGHT
from flightdeck.engine.judge.metrics import names_over
from flightdeck.engine.link.dialect import COMMANDS, MESSAGE_IDS, number_fields
from flightdeck.engine.spec.vocabulary import Vocabulary

VOCABULARY = Vocabulary(
    steps={name: definition.kind for name, definition in STEPS.items()},
    metrics=names_over(FLIGHT),
    step_metrics={name: names_over(name) for name in STEPS},
    modes={key: table.names for key, table in MODES.items()},
    capabilities=list(CAPABILITIES),
    preconditions=list(PRECONDITIONS),
    checks=list(CHECKS),
    commands=COMMANDS,
    messages=MESSAGE_IDS.keys(),
    fields_of=number_fields,
    faults={name: fault.arguments for name, fault in FAULTS.items()},
    streamed={name for kind in VEHICLES.values() for name in kind.streams},
)
