"""How each firmware is built, and which files of its tree can change the result."""

from __future__ import annotations

import fnmatch
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from functools import cache
from typing import Literal

from attrs import Factory, frozen

from flightdeck.engine.errors import InputError
from flightdeck.engine.firmware.git import Repo
from flightdeck.engine.messages import msg
from flightdeck.engine.settings import Settings
from flightdeck.engine.vehicles.families import FAMILIES, Runtime

_PROSE = "*.md *.rst *.png *.jpg *.jpeg *.svg *.pdf .github/* .vscode/* docs/* LICENSE* COPYING*"
_VEHICLES = "ArduCopter ArduPlane ArduSub Rover AntennaTracker Blimp"
_ARDUPILOT_IDLE = (
    "Tools/* tests/* benchmarks/* Dockerfile */examples/* */tests/* */benchmarks/* */ReleaseNotes.txt "
    "libraries/AP_HAL_ChibiOS/* libraries/AP_HAL_Linux/* libraries/AP_HAL_ESP32/* libraries/AP_HAL_QURT/* "
    "libraries/AP_Scripting/applets/* libraries/AP_Scripting/drivers/* libraries/AP_Scripting/docs/* "
    "modules/ChibiOS modules/CrashDebug modules/gtest modules/gbenchmark modules/gsoap"
)
_FRAMES = ("Tools/autotest/default_params", "Tools/autotest/models", "Tools/autotest/pysim")
_ARDUPILOT_NEEDED = (
    "Tools/ardupilotwaf/* Tools/scripts/build_options.py Tools/autotest/default_params/* "
    "Tools/autotest/models/* Tools/autotest/pysim/vehicleinfo.* Tools/autotest/locations.txt"
)
_OTHER_BOARDS = (
    "Tools/ardupilotwaf/chibios.py Tools/ardupilotwaf/esp32.py Tools/ardupilotwaf/qurt.py"
)
_PX4_IDLE = (
    "boards/* platforms/nuttx/* platforms/qurt/* platforms/ros2/* Documentation/* test/* "
    "integrationtests/* Tools/simulation/* Tools/setup/* .ci/* ROMFS/cannode/*"
)
_TRAINER_BUILD = "import ast; ast.parse(open('trainer.py').read(), 'trainer.py')"


@frozen
class Recipe:
    """The command that builds a target, and what it needs and reads."""

    target: str
    """A family of firmware."""
    command: str
    rules: Sequence[tuple[str, bool]]
    """Patterns, and whether such a file can change the build. The last to match decides."""
    kept: Sequence[str] = ()
    """What a flight needs beside the binary."""
    submodules: Sequence[str] = ()
    tools: Sequence[str] = ()
    modules: Mapping[str, str] = Factory(dict)
    """Python modules that the build imports, and how pip names them."""
    build_system: Literal["waf", "cmake", ""] = ""
    """It decides how single source files are built for gcov. Empty where nothing is compiled."""

    @property
    def binary(self) -> str:
        return FAMILIES[self.target].binary

    def matters(self, further: Sequence[str] = ()) -> Callable[[str], bool]:
        rules = [*self.rules, (_PROSE, False), (" ".join(further), True)]
        compiled = [
            (re.compile("|".join(map(fnmatch.translate, patterns.split()))), counts)
            for patterns, counts in reversed(rules)
            if patterns
        ]
        return cache(lambda path: next((yes for rule, yes in compiled if rule.match(path)), True))

    def lacking(self) -> Iterator[tuple[str, str]]:
        """What this machine lacks for the usual command, each with its remedy."""
        absent = [tool for tool in self.tools if not shutil.which(tool)]
        yield from (
            (msg("{tool} is not on PATH", tool=tool), msg("Install {tool}.", tool=tool))
            for tool in absent
        )
        if self.modules and "python3" not in absent:
            ask = "import importlib.util as u, sys; print(*(m for m in sys.argv[1:] if not u.find_spec(m)))"
            command = ["python3", "-c", ask, *self.modules]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if names := done.stdout.split():
                install = ["python3", "-m", "pip", "install", *map(self.modules.__getitem__, names)]
                yield (
                    msg("the python3 on PATH lacks {names}", names=", ".join(names)),
                    shlex.join(install),
                )


def _ardupilot(target: str, folder: str) -> Recipe:
    others = " ".join(f"{word}/*" for word in _VEHICLES.split() if word != folder)
    return Recipe(
        target,
        # After a checkout waf may refuse to build until it is configured again.
        f"./waf configure --board sitl --no-submodule-update && ./waf {target}",
        [(f"{others} {_ARDUPILOT_IDLE}", False), (_ARDUPILOT_NEEDED, True), (_OTHER_BOARDS, False)],
        _FRAMES,
        ("modules/waf", "modules/mavlink", "modules/mavlink/pymavlink"),
        ("python3", "g++"),
        {"em": "empy==3.3.4", "pexpect": "pexpect", "future": "future"},
        build_system="waf",
    )


_PX4 = Recipe(
    "px4",
    "make px4_sitl_default",
    [(_PX4_IDLE, False), ("boards/px4/sitl/*", True)],
    ("build/px4_sitl_default/bin", "build/px4_sitl_default/etc"),
    ("src/modules/mavlink/mavlink",),
    ("python3", "g++", "make", "cmake"),
    {
        "em": "empy==3.3.4",
        "kconfiglib": "kconfiglib",
        "jinja2": "jinja2",
        "genmsg": "pyros-genmsg",
    },
    build_system="cmake",
)
_TRAINER = Recipe(
    "trainer",
    f"{shlex.join([sys.executable, '-c', _TRAINER_BUILD])} && mkdir -p build && cp trainer.py build",
    [],
)


def recipe_of(target: str) -> Recipe:
    family = FAMILIES[target]
    fixed = {Runtime.PX4_SITL: _PX4, Runtime.TRAINER: _TRAINER}
    return fixed.get(family.runtime) or _ardupilot(family.name, family.source)


def buildable() -> list[str]:
    """The families that flightdeck can build."""
    return [name for name, family in FAMILIES.items() if family.source]


def targets_of(
    repo: Repo, commit: str, wanted: str | None = None, also: Container[str] = ()
) -> list[str]:
    """What to build from this commit: the one that is wanted, or the usual ones and `also`."""
    found = [
        n for n in buildable() if repo.stdout_or_none("rev-parse", f"{commit}:{FAMILIES[n].source}")
    ]
    if not found:
        problem = msg("holds neither ArduPilot nor PX4 at {commit}", commit=commit[:10])
        raise InputError(problem, msg("Name your clone of one of them."), repo.path)
    if wanted and wanted not in found:
        raise InputError(
            msg("cannot build '{wanted}'", wanted=wanted),
            msg("Use one of: {found}.", found=", ".join(found)),
            repo.path,
        )
    return (
        [wanted]
        if wanted
        else [n for n in found if FAMILIES[n].built_by_default or n in also] or found
    )


def command_words(settings: Settings) -> list[str]:
    """The words of a fork's own build command that may be paths."""
    return [word.removeprefix("./") for word in re.findall(r"[\w.+@~/-]+", settings.build_command)]


def further_inputs(settings: Settings) -> list[str]:
    """`build_inputs`, and the folder of each script that `build_command` names, as it may call others."""
    named = [
        word.rstrip("/") for word in command_words(settings) if not word.startswith(("/", "-"))
    ]
    folders = [f"{word.rpartition('/')[0]}/*" for word in named if "/" in word]
    return [*settings.build_inputs, *named, *(f"{word}/*" for word in named), *folders]


def changed_inputs(
    repo: Repo, old: str, new: str, target: str, further: Sequence[str]
) -> list[str]:
    """The files that differ between two commits, and can change this target's build."""
    return list(filter(recipe_of(target).matters(further), repo.changed(old, new)))
