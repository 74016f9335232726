"""Steps that give the user's own software a link to the vehicle."""

from __future__ import annotations

import math

from flightdeck.engine.errors import Cause, FlightAborted
from flightdeck.engine.events import Notice
from flightdeck.engine.files import printable
from flightdeck.engine.flight.context import Context, StepHost
from flightdeck.engine.flight.peers.hub import Peer
from flightdeck.engine.flight.peers.ports import Port
from flightdeck.engine.flight.peers.programs import Terms
from flightdeck.engine.flight.peers.ros.topics import Topics
from flightdeck.engine.flight.piloting import FIRST_PILOTING
from flightdeck.engine.flight.steps.define import step
from flightdeck.engine.judge.record import ProgramRecord
from flightdeck.engine.link.link import Task
from flightdeck.engine.messages import msg
from flightdeck.engine.outcomes import Code, ProgramClock
from flightdeck.engine.spec.expressions.evaluate import has_parts
from flightdeck.engine.spec.vocabulary import Argument

PROGRAM_SECONDS = 600
CONNECT_SECONDS = 10.0
"""For which the end of a flight waits for a program in the background to connect."""
AGENT_SECONDS = 60.0
_SPEED = msg("How many times real time the flight may go meanwhile.")


@step(
    Argument("args", "words", msg("The command, as a list of words."), required=True),
    Argument("background", "flag", msg("Go on to the next step while it runs."), default=False),
    Argument("ready", "text", msg("Go on only once it has printed this. Implies `background`.")),
    Argument(
        "exit",
        "numbers",
        msg(
            "The exit codes that pass. Default: 0. In the background, the flight also waits for it."
        ),
        high=256,
    ),
    Argument(
        "mavlink",
        "flag",
        msg("False for a helper that is not meant to connect to the vehicle."),
        default=True,
    ),
    Argument(
        "address",
        "address",
        msg("Where it listens or calls, if that is no usual port: `udp:14560` or `tcp:5770`."),
    ),
    Argument(
        "clock",
        "choice",
        msg("`wall` keeps it on the machine's own time, and the flight at real time."),
        default="vehicle",
        choices=tuple(map(str, ProgramClock)),
    ),
    Argument(
        "patience",
        "number",
        msg("For how long it may compute without once waiting, in processor time."),
        unit="s",
        default=60,
        low=0.1,
    ),
    Argument("ros2", "flag", msg("It gets the autopilot's DDS topics, and /clock."), default=False),
    Argument("speed", "number", _SPEED, low=0.01),
    Argument(
        "network",
        "choice",
        msg("`host` lets it reach this machine's ports and beyond."),
        default="private",
        choices=("private", "host"),
    ),
    timeout=PROGRAM_SECONDS,
)
def program(context: Context) -> Task[None]:
    """Run a program with a MAVLink endpoint of its own, and wait for it to exit."""
    pilot, ready = context.pilot, context.get("ready")
    codes = [context.evaluate(code) for code in context.get("exit") or () if code != "nan"] or [0]
    if context.get("ros2") and not pilot.programs.topics:
        yield from start_agent(pilot)
    peer = pilot.programs.start(
        context.record.id, context.get("args"), context.scope.inputs, _terms(context)
    )
    record = peer.program
    assert record
    context.vehicle.setpoint = None
    if topics := pilot.programs.topics if context.get("ros2") else None:
        discoveries = topics.discoveries
        pilot.background.append(_discover(pilot, record, topics, len(topics.announced)))
    if not (context.get("background") or ready):
        try:
            yield from context.until(lambda: record.ended_at is not None)
        finally:
            pilot.programs.hub.leave(peer)
        _require_exit(record, codes)
        if context.get("mavlink") and not record.connected and pilot.piloting > FIRST_PILOTING:
            record.must_connect = bool(record.ports)  # one that has not even tried may be a helper
            note = msg("the program of {step} never connected to the vehicle", step=record.step)
            pilot.record.uncovered.append(note)
        context.record.detail = msg("it exited with {exit_code}", exit_code=record.exit_code)
        return
    record.must_connect = context.get("mavlink")
    pilot.background.append(_beside(context, peer, codes))
    while ready and not any(has_parts(line.text, [ready]) for line in record.printed):
        if record.ended_at is not None:
            raise _failure(
                record,
                msg(
                    "exited with {exit_code} before it printed '{ready}'",
                    exit_code=record.exit_code,
                    ready=ready,
                ),
            )
        yield
    if topics and record.must_connect:
        yield from context.link.until(lambda: topics.discoveries > discoveries, CONNECT_SECONDS)


def start_agent(pilot: StepHost) -> Task[None]:
    """Returns once the autopilot has made all its topics."""
    peer = pilot.programs.start_agent()
    topics = peer.topics
    assert topics
    pilot.background.append(_attend_agent(pilot, peer))
    if not (yield from pilot.vehicle.link.until(lambda: topics.is_flowing, AGENT_SECONDS)):
        reason = msg(
            "the autopilot's DDS client and MicroXRCEAgent did not come together in {seconds:g} s",
            seconds=AGENT_SECONDS,
        )
        raise FlightAborted(Cause.SETUP, Code.NO_ROS2, reason)


def _attend_agent(pilot: StepHost, peer: Peer) -> Task[None]:
    """It stays until the flight is over, as programs in the background may."""
    topics, record = peer.topics, peer.program
    assert topics and record
    while not (pilot.aborting or (pilot.closing and len(pilot.background) == 1)):
        if topics.mismatch:
            raise FlightAborted(Cause.STEP, Code.TOPIC_MISMATCH, topics.mismatch)
        if record.ended_at is not None:
            raise _failure(record, msg("exited with {exit_code}", exit_code=record.exit_code))
        while topics.lacking:
            note = msg("a node uses {topic}, which the firmware lacks", topic=topics.lacking.pop(0))
            pilot.record.uncovered.append(note)
            pilot.vehicle.link.emit(Notice(pilot.vehicle.link.now, note))
        yield


def _discover(pilot: StepHost, record: ProgramRecord, topics: Topics, earlier: int) -> Task[None]:
    """Ends once a sample has passed on one of a node's topics, and it announces no more of them.

    `earlier` is the number of announcements before it started.
    """
    discoveries, before = topics.discoveries, topics.samples.copy()
    while topics.discoveries == discoveries or not record.connected:
        record.connected |= any(
            topics.samples[name] > before[name] for name in topics.announced[earlier:]
        )
        if pilot.aborting or (pilot.closing and not record.connected):
            return
        yield


def _terms(context: Context) -> Terms:
    return Terms(
        speed=context.number("speed") if context.has("speed") else math.inf,
        clock=ProgramClock(context.get("clock")),
        patience=context.number("patience"),
        private=context.get("network") == "private",
        mavlink=context.get("mavlink"),
        ros2=context.get("ros2"),
        address=Port(*context.get("address")) if context.has("address") else None,
    )


def _beside(context: Context, peer: Peer, codes: list[float]) -> Task[None]:
    pilot, link, record = context.pilot, context.link, peer.program
    assert record
    seconds = context.evaluate(context.step.timeout) if context.step.timeout else PROGRAM_SECONDS
    deadline = link.now + seconds if context.has("exit") else math.inf
    try:
        while record.ended_at is None:
            is_starting = (
                link.now < record.started_at + CONNECT_SECONDS and pilot.piloting > FIRST_PILOTING
            )
            is_awaited = context.has("exit") or (
                is_starting and record.must_connect and not record.connected
            )
            if pilot.aborting or (pilot.closing and not is_awaited):
                return
            if link.now > deadline:
                raise _failure(record, msg("did not exit within {seconds:g} s", seconds=seconds))
            yield
    finally:
        pilot.programs.hub.leave(peer)
    link.emit(
        Notice(
            link.now,
            msg("{step} exited with {exit_code}", step=record.step, exit_code=record.exit_code),
        )
    )
    _require_exit(record, codes)


def _require_exit(record: ProgramRecord, codes: list[float]) -> None:
    if record.exit_code not in codes:
        wanted = "" if codes == [0] else f", not {' or '.join(f'{code:g}' for code in codes)}"
        raise _failure(
            record,
            msg("exited with {exit_code}{wanted}", exit_code=record.exit_code, wanted=wanted),
        )


def _failure(record: ProgramRecord, how: str) -> FlightAborted:
    last = next((line.text for line in reversed(record.printed) if line.text.strip()), "")
    words = (
        msg(
            '. Its last line, in {output}: "{last}"',
            output=record.output,
            last=printable(last)[:300],
        )
        if last
        else ""
    )
    failure = FlightAborted(
        Cause.STEP,
        Code.PROGRAM_FAILED,
        msg(
            "{step}: the program {how}{words}{advice}",
            step=record.step,
            how=how,
            words=words,
            advice=record.port_advice,
        ),
    )
    failure.names_its_step = True
    return failure


@step(
    Argument(
        "port", "number", msg("On 127.0.0.1. Default: a free one."), default=0, low=0, high=65535
    ),
    Argument("speed", "number", _SPEED, default=1, low=0.01),
)
def listen(context: Context) -> Task[None]:
    """Open a TCP endpoint for the rest of the flight, for software that you start yourself."""
    programs = context.pilot.programs
    programs.listen(context.record.id, round(context.number("port")), context.number("speed"))
    if programs.address:
        context.record.detail = f"at {programs.address.mavlink}"
    yield from ()
