"""What programs may rely on, one line each. Run it in a release's checkout to pin that release."""

import inspect
from argparse import ArgumentParser, _SubParsersAction
from importlib import import_module

import attrs

import flightdeck
from flightdeck.cli import COMMANDS
from flightdeck.engine import events
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.settings import SETTINGS
from flightdeck.engine.signals import SIGNALS


def flags(command, parser):
    for action in parser._actions:
        yield from (
            f"flag {command} {each}" for each in action.option_strings if action.dest != "help"
        )
        if isinstance(action, _SubParsersAction):
            for name, inner in action.choices.items():
                yield f"command {command} {name}"
                yield from flags(f"{command} {name}", inner)


def members(name, thing):
    yield f"api {name}"
    if inspect.isfunction(thing):
        for place, each in enumerate(inspect.signature(thing).parameters.values()):
            yield f"api {name}({each.name})" + f" at {place}" * (each.kind < each.KEYWORD_ONLY)
    elif inspect.isclass(thing):
        for inner, value in vars(thing).items():
            if not inner.startswith("_"):
                yield from members(f"{name}.{inner}", value)


def surface():
    for name in COMMANDS:
        import_module(f"flightdeck.cli.{name}").add_arguments(parser := ArgumentParser())
        yield f"command {name}"
        yield from flags(name, parser)
    for name in flightdeck.__all__:
        yield from members(name, getattr(flightdeck, name))
    for name, kind in vars(events).items():
        if inspect.isclass(kind) and issubclass(kind, events.Event):
            yield from (f"event {name} {each.name}" for each in attrs.fields(kind))
    for name, kind in vocabulary().steps.items():
        yield f"step {name}"
        yield from (f"step {name} {each.name}" for each in kind.arguments)
        yield from (f"metric {name} {each}" for each in vocabulary().step_metrics[name])
    for name, arguments in vocabulary().faults.items():
        yield from (f"fault {name} {each.name}" for each in arguments)
    for kind, names in (
        ("metric", vocabulary().metrics),
        ("signal", SIGNALS),
        ("setting", SETTINGS),
    ):
        yield from (f"{kind} {each}" for each in names)


if __name__ == "__main__":
    print("\n".join(sorted(set(surface()))))
