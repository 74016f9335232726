"""The cockpit's keys that act on the flight. Each becomes a scenario's step."""

from __future__ import annotations

from pathlib import Path

from flightdeck.engine.errors import InputError
from flightdeck.engine.faults import FAULTS
from flightdeck.engine.language import term
from flightdeck.engine.live.session import LiveSession
from flightdeck.engine.messages import msg, own_word
from flightdeck.engine.spec.scenario.writer import WrittenStep
from flightdeck.screens import Page
from flightdeck.screens.dialogs import Ask, Confirm, Pick
from flightdeck.screens.run import ask_to_save, open_flight
from flightdeck.widgets.line_view import Line


class FlightActions(Page):
    """The part of the cockpit's screen that turns keys into steps."""

    @property
    def session(self) -> LiveSession:
        assert self.app.state
        assert self.app.state.session
        return self.app.state.session

    def tell(self, line: Line) -> None:
        raise NotImplementedError

    def _can_order(self) -> bool:
        if why := self.session.why_no_orders:
            self.tell([(why, "odd")])
        return not why

    def give(self, order: WrittenStep) -> None:
        if self._can_order():
            try:
                self.session.order(order)
            except InputError as error:
                self.tell(
                    [
                        (
                            msg("{problem}. {remedy}", problem=error.problem, remedy=error.remedy),
                            "bad",
                        )
                    ]
                )
            else:
                fate = (
                    msg("waits, as the clock is paused")
                    if self.session.controls.paused
                    else term("sent")
                )
                self.tell([(msg("{order}: {fate}", order=next(iter(order)), fate=fate), "soft")])

    def _confirm(self, heading: str, question: str, order: WrittenStep) -> None:
        if self._can_order():
            self.app.push_screen(Confirm(heading, question, lambda: self.give(order)))

    def action_order(self, step: str) -> None:
        self.give({step: {}})

    def action_force_arm(self) -> None:
        self._confirm(
            msg("Forced arm"), msg("Arm whatever the pre-arm checks say?"), {"arm": {"force": True}}
        )

    def action_disarm(self) -> None:
        session = self.session
        if not session.snapshot.kind.flies or session.instruments.reading["airborne"] == 0:
            self.give({"disarm": {}})
        else:
            self._confirm(
                "Disarm",
                msg("The aircraft is flying, and will fall. Stop its motors?"),
                {"disarm": {"force": True}},
            )

    def action_takeoff(self) -> None:
        def use(text: str) -> None:
            self.session.order({"takeoff": _number(text)})

        if not self._can_order():
            return
        if (usual := self.session.snapshot.takeoff_height) is None:
            self.tell(
                [(msg("No takeoff procedure fits this vehicle. Arm it, and choose a mode."), "odd")]
            )
        else:
            self.app.push_screen(Ask(msg("Takeoff"), msg("Height in metres"), f"{usual:g}", use))

    def action_goto(self) -> None:
        def use(text: str) -> None:
            words = text.replace(",", " ").split()
            if len(words) not in (2, 3):
                raise InputError(
                    msg("that is not two or three numbers"), msg("Write it like 40 -10 15.")
                )
            self.session.order(
                {"goto": dict(zip(("north", "east", "alt"), map(_number, words), strict=False))}
            )

        if self._can_order():
            self.app.push_screen(
                Ask(
                    msg("Go to"),
                    msg("Metres north and east of home, and perhaps the height"),
                    "",
                    use,
                )
            )

    def action_mode(self) -> None:
        if self._can_order():
            modes = self.session.snapshot.modes
            usual = {own.split()[0]: portable for portable, own in modes.portable.items()}
            choices = usual | {name: usual.get(name, "") for name in sorted(modes.numbers)}
            self.app.push_screen(Pick(msg("Mode"), choices, lambda name: self.give({"mode": name})))

    def action_transition(self) -> None:
        identity = self.session.identity
        if identity and "vtol" not in identity.capabilities:
            self.tell(
                [(msg("A {vehicle} has no transition.", vehicle=own_word(identity.vehicle)), "odd")]
            )
        else:
            self.give({"transition": "plane" if self.session.snapshot.hovers else "hover"})

    def action_nudge(self, axis: str, direction: int) -> None:
        def push() -> None:
            self.session.nudge(axis, direction)
            self.tell(
                [
                    (
                        (
                            msg("{axis} stick +", axis=own_word(axis))
                            if direction > 0
                            else msg("{axis} stick -", axis=own_word(axis))
                        ),
                        "soft",
                    )
                ]
            )

        if not self._can_order():
            return
        vehicle = self.session.snapshot
        if vehicle.follows_sticks:
            push()
        else:
            piloted = vehicle.modes.portable["position"].split()[0]
            question = msg(
                "{mode} does not follow the sticks. Switch to {piloted}?",
                mode=vehicle.mode,
                piloted=piloted,
            )
            self.app.push_screen(Confirm(msg("Leave {mode}", mode=vehicle.mode), question, push))

    def action_fault(self) -> None:
        def details(name: str) -> None:
            def use(text: str) -> None:
                given = {
                    key: _number(value)
                    for key, _, value in (word.partition("=") for word in text.split())
                }
                self.session.order({"fault": name, **given, "background": True})

            defaults = (
                f"{argument.name}=" + ("" if argument.default is None else f"{argument.default:g}")
                for argument in FAULTS[name].own_arguments
            )
            usual = " ".join(["for=20", *defaults])
            self.app.push_screen(
                Ask(
                    msg("Inject {name}", name=name),
                    msg("{doc} Without `for` it stays.", doc=FAULTS[name].doc),
                    usual,
                    use,
                )
            )

        if self._can_order() and (identity := self.session.identity):
            self.app.push_screen(
                Pick(msg("Fault"), {name: FAULTS[name].doc for name in identity.faults}, details)
            )

    def action_stop(self) -> None:
        session = self.session
        if session.flying and (session.instruments.reading.armed or not session.by_hand):
            question = (
                msg("The aircraft is armed. End the flight here?")
                if session.by_hand
                else msg("Cancel the scenario? Its run is kept.")
            )
            self.app.push_screen(Confirm(msg("Stop"), question, session.stop))
        elif session.flying:
            session.stop()

    def _finished(self) -> Path | None:
        if not (result := self.session.result):
            self.tell(
                [
                    (
                        msg(
                            "Stop the flight first, with {value}.",
                            value=self.app.keys.label("stop"),
                        ),
                        "odd",
                    )
                ]
            )
        return Path(result.path) if result else None

    def action_new(self) -> None:
        if not self.session.flying or self._finished():
            self.app.switch_mode("start")

    def action_open(self) -> None:
        if folder := self._finished():
            open_flight(self.app, folder)

    def action_save(self) -> None:
        if folder := self._finished():
            ask_to_save(self.app, folder)


def _number(text: str) -> float | str:
    """Anything else is left for the scenario reader, which knows units and says what is wrong."""
    try:
        return int(text) if text.lstrip("-").isdecimal() else float(text)
    except ValueError:
        return text
