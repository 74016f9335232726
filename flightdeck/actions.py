"""The cockpit's named actions, and their usual keys."""

from __future__ import annotations

import re
from typing import NamedTuple

from textual.binding import Binding, BindingType
from textual.keys import Keys, _character_to_key


class Action(NamedTuple):
    """Something that a key does. Its id is the name that `keymap.toml` uses."""

    id: str
    keys: str
    does: str
    call: str = ""
    """Textual's action, if it is not the id."""


def _nudge(id_: str, keys: str, does: str, axis: str, direction: int) -> Action:
    return Action(id_, keys, f"nudge: {does}", f"nudge('{axis}', {direction})")


ACTIONS: dict[str, tuple[Action, ...]] = {
    "everywhere": (
        Action("fly", "1", "the flight", "go('fly')"),
        Action("runs", "2", "the stored runs", "go('runs')"),
        Action("manual", "3", "the manual", "go('manual')"),
        Action("studies", "4", "campaigns and experiments", "go('studies')"),
        Action("coverage", "5", "what was never flown", "go('coverage')"),
        Action("investigations", "6", "investigations", "go('investigations')"),
        Action("help", "?", "these keys"),
        Action("palette", ": ctrl+p", "the command palette", "command_palette"),
        Action("choose_theme", "T", "choose a theme"),
        Action("quit", "q ctrl+q", "quit", "leave"),
    ),
    "flight": (
        Action("takeoff", "t", "take off, asking for the height"),
        Action("land", "l", "land", "order('land')"),
        Action("return", "r", "return home", "order('return')"),
        Action("mode", "m", "change mode"),
        Action("arm", "a", "arm", "order('arm')"),
        Action("force_arm", "A", "arm whatever the checks say"),
        Action("disarm", "d", "disarm"),
        Action("goto", "g", "fly to a point"),
        Action("transition", "v", "change between hovering and the wing"),
        Action("fault", "f", "inject a fault"),
        _nudge("forward", "up", "forward, nose down", "pitch", -1),
        _nudge("back", "down", "back, nose up", "pitch", 1),
        _nudge("left", "left", "left", "roll", -1),
        _nudge("right", "right", "right", "roll", 1),
        _nudge("climb", "pageup k", "more throttle", "throttle", 1),
        _nudge("sink", "pagedown j", "less throttle", "throttle", -1),
        _nudge("turn_left", ",", "turn left", "yaw", -1),
        _nudge("turn_right", ".", "turn right", "yaw", 1),
        Action("pause", "space", "pause the vehicle's clock"),
        Action("faster", "+ =", "faster", "speed(1)"),
        Action("slower", "-", "slower", "speed(-1)"),
        Action("stop", "x", "stop a hand flight, or cancel a scenario"),
        Action("new", "n", "start another flight"),
        Action("open", "o", "open the finished run"),
        Action("save_flight", "s", "save the flight as a scenario", "save"),
        Action("plot", "p", "plot a signal by name"),
        Action("checklist", "c", "checklist or messages, if not both fit"),
        Action("mavproxy", "M", "MAVProxy pane", "pane('mavproxy')"),
        Action("shell", "S", "shell pane", "pane('shell')"),
        Action("console", "C", "simulator's console pane", "pane('console')"),
        Action("script", "e", "run a script"),
        Action("zoom", "z", "zoom the pane"),
        Action("hide_pane", "escape", "hide the pane"),
    ),
    "pane": (
        Action("leave_pane", "ctrl+] f12", "leave the pane"),
        Action("zoom_pane", "alt+z", "zoom"),
        Action("scroll_back", "shift+pageup alt+pageup", "scroll back"),
        Action("scroll_on", "shift+pagedown alt+pagedown", "scroll on"),
    ),
    "list": (
        Action("filter", "/", "filter or search"),
        Action("refresh", "ctrl+r", "read again", "reload"),
    ),
    "runs": (Action("compare", "c", "mark a baseline, then compare with it"),),
    "studies": (
        Action("campaign", "n", "start a campaign"),
        Action("experiment", "e", "start an experiment"),
        Action("worst_run", "w", "open the worst run"),
        Action("cancel_study", "x", "cancel it; starting it again resumes", "app.cancel_job"),
    ),
    "investigations": (
        Action("investigate", "n", "start an investigation"),
        Action("explore", "e", "start an exploration"),
        Action("resume", "r", "take it up again"),
        Action("cancel_investigation", "x", "cancel it", "app.cancel_job"),
        Action("earlier_page", "left", "the page before", "page(-1)"),
        Action("later_page", "right", "the next page", "page(1)"),
        Action("overlay", "p", "lay another signal over"),
        Action("culprit_run", "o", "open the culprit's run"),
    ),
    "run": (
        Action("earlier", "left", "move the time cursor back", "move(-1)"),
        Action("later", "right", "move it on", "move(1)"),
        Action("play", "space", "play"),
        Action("worst", "w", "jump to the worst moment"),
        Action("next_table", "tab", "next table"),
        Action("again", "f", "fly again"),
        Action("copy", "y", "copy the reproduce command"),
        Action("save", "s", "save as a scenario"),
        Action("trace", "t", "trace the verdict"),
        Action("report", "r", "read the report"),
        Action("explore", "e", "copy the command for MAVExplorer"),
        Action("baseline", "b", "mark as a baseline"),
    ),
}


_KEY = re.compile(r"((?:(?:ctrl|alt|shift)\+)*)(.+)")


_NAMED = {each.value for each in Keys if "+" not in each.value} | {"space"}


def textual_key(key: str) -> str | None:
    """Textual's name for a key as users write it, or None if there is no such key."""
    found = _KEY.fullmatch(key)
    if not found or (len(found[2]) > 1 and found[2] not in _NAMED):
        return None
    return found[1] + (_character_to_key(found[2]) if len(found[2]) == 1 else found[2])


def textual_keys(keys: str) -> str:
    return ",".join(filter(None, map(textual_key, keys.split())))


def bindings(*scopes: str) -> list[BindingType]:
    return [
        Binding(
            textual_keys(each.keys),
            each.call or each.id,
            each.does,
            show=False,
            id=each.id,
            priority=scope in ("run", "investigations"),
        )
        for scope in scopes
        for each in ACTIONS[scope]
    ]
