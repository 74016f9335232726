"""The commands by the job that they do, each with what it is for and an example of its arguments."""

from __future__ import annotations

from flightdeck.engine.messages import msg

_RANGE = "--repo ~/ardupilot --good v1.2 --bad HEAD"

GROUPS = {
    msg("Set up"): {
        "firmware": (msg("add, list, remove, download or build firmware"), "add copter ~/ardupilot"),
        "models": (msg("list the airframes that the firmware can simulate"), "--firmware copter"),
        "fit": (msg("describe your aircraft from its flight logs"), "00000042.BIN --mass 9 --out hexa.yaml"),
        "terrain": (msg("download the terrain around a mission"), "get survey.plan"),
        "init": (msg("start a folder for your team's scenarios"), "flights"),
        "doctor": (msg("check that this machine can fly"), "--firmware copter"),
        "config": (msg("show the settings, and where each comes from"), "--json"),
        "completion": (msg("print a script for shell completion"), "bash"),
    },
    msg("Write and fly a test"): {
        "run": (msg("fly scenarios, and judge them"), "hover --param-file mav.parm"),
        "check": (msg("find mistakes in files, without flying"), "scenarios/survey.yaml"),
        "fromlog": (msg("turn a flight log into a scenario"), "00000042.BIN --out incident.yaml"),
        "schema": (msg("print the JSON Schema of scenario files, for an editor"), "--json"),
    },
    msg("Understand a flight"): {
        "runs": (msg("list the stored runs, or remove old ones"), "prune --older-than 30d"),
        "show": (msg("show one run"), "latest --params"),
        "report": (msg("report on a run, or on any flight log"), "00000042.BIN --out report.html"),
        "replay": (msg("fly a run again, and say whether it is the same"), "latest --firmware beta"),
        "judge": (msg("judge a run by other criteria, without flying"), "latest --scenario strict.yaml"),
        "trace": (msg("show how a run's verdict follows from its evidence"), "latest"),
        "verify": (msg("check that a run's files are unchanged"), "latest"),
    },
    msg("Fly many"): {
        "gate": (msg("fail CI when flights differ for the worse"), "scenarios --junit gate.xml"),
        "sweep": (msg("try every fault at every moment of a scenario"), "delivery.yaml --minutes 20"),
        "requirements": (msg("list each requirement with its tests and its verdict"), "--out requirements.html"),
        "campaign": (msg("fly a scenario many times, and sum it up"), "wind_hold -n 50 --vary wind=2..10"),
        "experiment": (msg("fly several variants many times, and compare them"), "two_tunes.yaml -n 10"),
        "compare": (msg("compare a run or a campaign with an earlier one"), "latest --baseline before"),
        "search": (msg("find where a scenario starts to fail, or tune"), "wind_hold --vary wind=2..20"),
        "coverage": (msg("name what was never flown, or which changed lines ran"), _RANGE),
        "status": (msg("print which scenarios have passed on real firmware"), "--out status.md"),
    },
    msg("Find a regression in firmware"): {
        "investigate": (msg("find the commit that changed a flight"), _RANGE),
        "explore": (msg("write scenarios that find a regression or a crash"), f"{_RANGE} --minutes 20"),
        "nightly": (msg("investigate what is new on a branch"), "--repo ~/fork --branch origin/main"),
        "impact": (msg("name what a range of commits touches"), _RANGE),
        "fix": (msg("build and fly candidate fixes"), "latest --revert --patch mine.patch"),
        "explain": (msg("ask a language model about an investigation"), "latest"),
        "audit": (msg("say which upstream fixes a fork has"), "--repo ~/fork --fixes fixes.txt"),
        "calibrate": (msg("measure how much each metric varies by chance"), "hover -n 20"),
    },
}  # fmt: skip
COMMANDS = {name: described[0] for group in GROUPS.values() for name, described in group.items()}
EXAMPLES = {
    name: f"flightdeck {name} {described[1]}"
    for group in GROUPS.values()
    for name, described in group.items()
}
