"""The cockpit's named actions, and their usual keys."""

from __future__ import annotations

import re
from typing import NamedTuple

from textual.binding import Binding, BindingType
from textual.keys import Keys, _character_to_key

from flightdeck.engine.messages import msg, own_word


class Action(NamedTuple):
    """Something that a key does. Its id is the name that `keymap.toml` uses."""

    id: str
    keys: str
    does: str
    call: str = ""
    """Textual's action, if it is not the id."""


def _nudge(id_: str, keys: str, does: str, axis: str, direction: int) -> Action:
    return Action(
        id_,
        keys,
        msg("push the stick: {does}", does=own_word(does)),
        f"nudge('{axis}', {direction})",
    )


ACTIONS: dict[str, tuple[Action, ...]] = {
    "everywhere": (
        Action("fly", "1", msg("go to the flight"), "go('fly')"),
        Action("runs", "2", msg("go to the stored runs"), "go('runs')"),
        Action("manual", "3", msg("go to the manual"), "go('manual')"),
        Action("studies", "4", msg("go to campaigns and experiments"), "go('studies')"),
        Action("coverage", "5", msg("go to what was never flown"), "go('coverage')"),
        Action("investigations", "6", msg("go to investigations"), "go('investigations')"),
        Action("sweeps", "7", msg("go to sweeps"), "go('sweeps')"),
        Action("open_log", "O", msg("open a log file: dataflash, ULog or tlog")),
        Action("help", "?", msg("show the keys")),
        Action(
            "palette", ": ctrl+p", msg("search every action of every screen"), "command_palette"
        ),
        Action("choose_theme", "T", msg("choose a theme")),
        Action("quit", "q ctrl+q", "quit", "leave"),
    ),
    "launcher": (
        Action("find", "/", msg("find a scenario, firmware or model")),
        Action("edit", "e", msg("edit the scenario in $EDITOR; a bundled one is copied first")),
        Action("param_file", "p", msg("fly with a parameter file")),
        Action("add_firmware", "a", msg("add firmware that you have built")),
        Action("get_firmware", "g", msg("download an official ArduPilot build")),
    ),
    "flight": (
        Action("takeoff", "t", msg("take off, asking for the height")),
        Action("land", "l", "land", "order('land')"),
        Action("return", "r", msg("return home"), "order('return')"),
        Action("mode", "m", msg("change mode")),
        Action("arm", "a", msg("arm it"), "order('arm')"),
        Action("force_arm", "A", msg("arm whatever the checks say")),
        Action("disarm", "d", "disarm"),
        Action("goto", "g", msg("fly to a point")),
        Action("transition", "v", msg("change between hovering and the wing")),
        Action("fault", "f", msg("inject a fault")),
        _nudge("forward", "up", msg("forward, nose down"), "pitch", -1),
        _nudge("back", "down", msg("back, nose up"), "pitch", 1),
        _nudge("left", "left", msg("to the left"), "roll", -1),
        _nudge("right", "right", msg("to the right"), "roll", 1),
        _nudge("climb", "k", msg("more throttle"), "throttle", 1),
        _nudge("sink", "j", msg("less throttle"), "throttle", -1),
        _nudge("turn_left", ",", msg("turn left"), "yaw", -1),
        _nudge("turn_right", ".", msg("turn right"), "yaw", 1),
        Action("pause", "space", msg("pause the vehicle's clock")),
        Action("faster", "+ =", "faster", "speed(1)"),
        Action("slower", "-", "slower", "speed(-1)"),
        Action("stop", "x", msg("stop a hand flight, or cancel a scenario")),
        Action("new", "n", msg("start another flight")),
        Action("open", "o", msg("open the finished run")),
        Action("save_flight", "s", msg("save the flight as a scenario"), "save"),
        Action("plot", "p", msg("plot a signal by name")),
        Action("checklist", "c", msg("checklist or messages, if not both fit")),
        Action(
            "messages", "/ pageup", msg("scroll and filter the messages"), "details('messages')"
        ),
        Action("parameters", "P", msg("search and change parameters"), "details('parameters')"),
        Action("inspector", "I", msg("inspect MAVLink messages and rates"), "details('inspector')"),
        Action(
            "health", "H", msg("health of estimator, vibration and motors"), "details('health')"
        ),
        Action("flight_map", "w", msg("let the map fill the screen")),
        Action("mavproxy", "M", msg("MAVProxy pane"), "pane('mavproxy')"),
        Action("shell", "S", msg("shell pane"), "pane('shell')"),
        Action("console", "C", msg("simulator's console pane"), "pane('console')"),
        Action("script", "e", msg("run a script")),
        Action("zoom", "z", msg("zoom the pane")),
        Action("hide_pane", "escape", msg("hide the pane, or shrink the map")),
    ),
    "map": (
        Action("next_vehicle", "V", msg("show the next of several vehicles")),
        Action("map_in", "]", msg("zoom the map in, on the aircraft"), "zoom_map(1)"),
        Action("map_out", "[", msg("zoom the map out"), "zoom_map(-1)"),
    ),
    "details": (
        Action("find_detail", "/", msg("filter or search"), "filter"),
        Action("pause_in_details", "space", msg("pause the vehicle's clock"), "pause"),
    ),
    "parameters": (Action("only_changed", "d", msg("show only what differs from the default")),),
    "pane": (
        Action("leave_pane", "ctrl+] f12", msg("leave the pane")),
        Action("zoom_pane", "alt+z", "zoom"),
        Action("scroll_back", "shift+pageup alt+pageup", msg("scroll back")),
        Action("scroll_on", "shift+pagedown alt+pagedown", msg("scroll on")),
    ),
    "list": (
        Action("filter", "/", msg("filter or search")),
        Action("refresh", "ctrl+r", msg("read again"), "reload"),
    ),
    "runs": (
        Action("compare", "c", msg("mark a baseline, then compare with it")),
        Action("name_run", "n", msg("name the run")),
        Action("sort_runs", "s", msg("sort the runs")),
        Action("delete_run", "d delete", msg("delete the run")),
    ),
    "studies": (
        Action("campaign", "n", msg("start a campaign")),
        Action("experiment", "e", msg("start an experiment")),
        Action("worst_run", "w", msg("open the worst run")),
        Action("cancel_study", "x", msg("cancel it; starting it again resumes"), "app.cancel_job"),
    ),
    "sweeps": (
        Action("open_branch", "enter", msg("fly the branch again, and open it")),
        Action("next_finding", "f", msg("go to the next finding")),
        Action("new_sweep", "n", msg("start a sweep")),
        Action("choose_sweep", "s", msg("choose another sweep")),
        Action("cancel_sweep", "x", msg("cancel it; starting it again resumes"), "app.cancel_job"),
    ),
    "investigations": (
        Action("investigate", "n", msg("start an investigation")),
        Action("exploration", "e", msg("start an exploration"), "explore"),
        Action("resume", "r", msg("take it up again")),
        Action("cancel_investigation", "x", msg("cancel it"), "app.cancel_job"),
        Action("earlier_page", "left", msg("the page before"), "page(-1)"),
        Action("later_page", "right", msg("the next page"), "page(1)"),
        Action("overlay", "p", msg("lay another signal over")),
        Action("culprit_run", "o", msg("open the culprit's run")),
    ),
    "coverage": (
        Action("earlier_kind", "left", msg("the kind of item before"), "kind(-1)"),
        Action("later_kind", "right", msg("the next kind of item"), "kind(1)"),
    ),
    "viewer": (
        Action("earlier", "left", msg("move the time cursor back"), "move(-1)"),
        Action("later", "right", msg("move the time cursor on"), "move(1)"),
        Action("pan_back", "< shift+left", msg("pan back in time"), "pan(-1)"),
        Action("pan_on", "> shift+right", msg("pan on in time"), "pan(1)"),
        Action("zoom_in", "+ =", msg("zoom in on the cursor"), "zoom(2)"),
        Action("zoom_out", "-", msg("zoom out"), "zoom(0.5)"),
        Action("whole_flight", "0", msg("show the whole flight"), "zoom(0.000001)"),
        Action("views", "v", msg("ready views: attitude, estimator, vibration, motors, battery")),
        Action("new_plot", "p", msg("plot any field or expression"), "plot(False)"),
        Action("find_row", "/", msg("find a row in the table, such as a parameter")),
        Action("add_curve", "a", msg("add a field to the top plot"), "plot(True)"),
        Action("remove_curve", "x", msg("remove a curve"), "remove"),
        Action("second_log", "o", msg("lay a second run or log over this one")),
        Action("big_plots", "z", msg("let the plots fill the screen"), "enlarge('plots')"),
        Action("viewer_map", "m", msg("let the map fill the screen"), "enlarge('map')"),
        Action("next_table", "tab", msg("next table")),
        Action("worst", "w", msg("jump to the worst moment")),
        Action("play", "space", "play"),
    ),
    "run": (
        Action("rewind", "R", msg("rewind: fly to the cursor, and take the controls there")),
        Action("again", "f", msg("fly again")),
        Action("copy", "y", msg("copy the reproduce command")),
        Action("save", "s", msg("save as a scenario")),
        Action("trace", "t", msg("trace the verdict")),
        Action("report", "r", msg("read the report")),
        Action("explore", "e", msg("copy the command for MAVExplorer")),
        Action("baseline", "b", msg("mark as a baseline")),
    ),
}
TITLES = {
    "everywhere": msg("Everywhere"),
    "launcher": msg("Launcher"),
    "flight": msg("Flight"),
    "parameters": msg("Parameters"),
    "pane": msg("Pane"),
    "runs": msg("Runs"),
    "studies": msg("Studies"),
    "sweeps": msg("Sweeps"),
    "investigations": msg("Investigations"),
    "coverage": msg("Coverage"),
    "viewer": msg("Viewer"),
    "run": msg("Run"),
    "details": msg("This screen"),
    "list": msg("Lists"),
    "map": msg("Map and vehicles"),
}
TOGETHER = (
    {"flight", "map"},
    {"viewer", "run", "map"},
    {"list", "runs"},
    {"details", "parameters"},
)
"""The groups that share a screen, and so cannot share a key."""


_KEY = re.compile(r"((?:(?:ctrl|alt|shift)\+)*)(.+)")


_NAMED = {keys.value for keys in Keys if "+" not in keys.value} | {"space"}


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
            textual_keys(action.keys),
            action.call or action.id,
            action.does,
            show=False,
            id=action.id,
            priority=scope in ("viewer", "investigations"),
        )
        for scope in scopes
        for action in ACTIONS[scope]
    ]
