"""Builds in which only some source files count their lines and branches for gcov.

Every build calls its compiler through one script. The build system then sees the same command each
time, and compiles only the objects that were removed.
"""

from __future__ import annotations

import re
import shlex
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath

_SCRIPT = """\
case " $* " in *" ccache "*) unread=--ccache-skip;; *) unread=;; esac
case " $* " in
{rules}esac
exec "$@"
"""
"""ccache keeps nothing that was compiled with an option which it does not know, unless it is to skip that."""
_DUMPING = "-Wl,-u,__gcov_dump,--export-dynamic-symbol=__gcov_dump"


def compiler_prefix(tree: Path, counted: Collection[str], *, exits: bool = True) -> list[str]:
    """Prepares the tree for a build that counts in these files, which may be none.

    A header among them counts only where one of the others includes it. A firmware that never
    `exits` in order gets a function by which its counts can be asked for.
    """
    build, script = tree / "build", tree.with_name(f"{tree.name}.sh")
    text = _SCRIPT.format(rules="".join(f"{rule}\n" for rule in _rules(counted, exits)))
    if not script.exists() and any(build.glob("*/CMakeCache.txt")):
        shutil.rmtree(build)  # CMake asks for a launcher only once
    if not (script.exists() and script.read_text() == text):
        names = {PurePosixPath(path).name for path in counted}
        for built in list(build.rglob("*.o")):
            notes = built.with_suffix(".gcno")
            if notes.exists() or re.sub(r"(\.\d+)?\.o$", "", built.name) in names:
                built.unlink()
                notes.unlink(missing_ok=True)
        script.write_text(text)
    return ["sh", str(script)]


def _rules(counted: Collection[str], exits: bool) -> Iterator[str]:
    headers = [path for path in counted if path.endswith((".h", ".hpp"))]
    for path in (path for path in counted if path not in headers):
        # What it includes from elsewhere would only slow the flight and the reading.
        own = shlex.quote(";".join(PurePosixPath(file).name for file in (path, *headers)))
        flags = f"--coverage -O0 -w $unread -fprofile-filter-files={own}"
        yield f'*{shlex.quote(f"/{path} ")}*) exec "$@" {flags};;'
    if counted:
        yield '*" -c "*|*" -E "*) ;;'
        yield f'*) exec "$@" --coverage {"" if exits else _DUMPING};;'
