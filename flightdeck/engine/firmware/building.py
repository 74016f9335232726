"""Builds commits of a user's checkout, and keeps each result under the hash of what went into it."""

from __future__ import annotations

import hashlib
import os
import re
import shlex
import shutil
import subprocess
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path

from attrs import frozen
from filelock import FileLock, Timeout

from flightdeck.engine.debug_log import passing_over
from flightdeck.engine.errors import FlightdeckError, InputError
from flightdeck.engine.files import printable, sha256_of, write_json
from flightdeck.engine.firmware.counting import compiler_prefix
from flightdeck.engine.firmware.discovery import BUILD_NOTE, BUILD_SCHEMA
from flightdeck.engine.firmware.git import Repo
from flightdeck.engine.firmware.optimising import GUIDED, PROFILING, Rehearsal, take_profile
from flightdeck.engine.firmware.recipes import command_words, further_inputs, recipe_of
from flightdeck.engine.firmware.worktree import Checkout, borrowing
from flightdeck.engine.folders import expanded
from flightdeck.engine.messages import msg
from flightdeck.engine.process import supervised
from flightdeck.engine.settings import Settings, builds_dir

COVERAGE_FLAGS = {
    **dict.fromkeys(("CFLAGS", "CXXFLAGS"), "--coverage -O0 -Wno-error"),
    **dict.fromkeys(("LDFLAGS", "LINKFLAGS"), "--coverage"),
}
HEADER_COST = 30
"""How many source files a changed header is taken to rebuild."""
_STEP = re.compile(rb"\[ *(\d+)/(\d+)\]")
_COMPLAINT = re.compile(r"error:|Error:|undefined reference|not found|No such file")

Progress = Callable[[str], None]
"""Hears how far a build is, several times a second. It raises to stop the build."""


@frozen
class Build:
    """One target of one commit: its binary, or why there is none."""

    target: str
    commit: str
    key: str
    path: str | None
    """A folder that `--firmware` takes. None if it is unbuildable."""
    seconds: float = 0.0
    """Zero if it was there already."""
    problem: str = ""
    log: str = ""

    def required(self, which: str) -> Path:
        if self.path is None:
            remedy = msg(
                "Read {log}. Then name a commit that builds, or set build_command.", log=self.log
            )
            raise InputError(
                msg(
                    "{which} {commit} does not build: {problem}",
                    which=which,
                    commit=self.commit[:10],
                    problem=self.problem,
                ),
                remedy,
            )
        return Path(self.path)


def _hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _compiler_version() -> bytes | None:
    if not (compiler := shutil.which("g++")):
        return None
    return subprocess.run([compiler, "-dumpfullversion"], capture_output=True, check=False).stdout


class Builder:
    """Builds commits in a worktree of its own, and reuses what it has built."""

    def __init__(
        self,
        source: Repo,
        target: str,
        settings: Settings,
        *,
        coverage: bool = False,
        counted: Collection[str] = (),
        rehearse: Rehearsal | None = None,
    ) -> None:
        """With `coverage` every file counts its lines for gcov. Otherwise only the `counted` do.

        If it can `rehearse` a flight, it optimises for that. Such a build flies faster, but it
        rounds differently.
        """
        self._rehearse = rehearse
        self.target, self.counted = target, sorted(counted)
        self.source, self.recipe, self.coverage = source, recipe_of(target), coverage
        self.command = settings.build_command or self.recipe.command
        self.matters = self.recipe.matters(further_inputs(settings))
        self.root, self._loose = builds_dir(settings), settings.loose_submodules
        name = _hash(source.path) + ("-gcov" if coverage else "-lto" if rehearse else "")
        self.tree = borrowing(source, self.root / "trees" / name)
        scripts = (
            expanded(word) for word in command_words(settings) if word.startswith(("/", "~"))
        )
        self._scripts = [sha256_of(path) for path in scripts if path.is_file()]
        """Of the files outside the repository that its command names."""
        self.key = cache(self._key)

    def _key(self, commit: str) -> str:
        """Commits with the same key give the same firmware, but for the hash in its banner."""
        files = [tuple(entry) for entry in self.tree.entries(commit) if self.matters(entry.path)]
        return _hash(self.recipe.target, self.coverage, self._outside, files, *self.counted)

    @cached_property
    def _outside(self) -> list[object]:
        """What goes into a build beside the commit."""
        loose = [
            Repo(self.source.path / submodule).stdout_or_none("rev-parse", "HEAD")
            for submodule in self._loose
        ]
        flags = [os.environ.get(variable) for variable in ("CC", "CXX", *COVERAGE_FLAGS)]
        if self._rehearse:
            flags.append(GUIDED)
        return [self.command, loose, flags, _compiler_version(), *self._scripts]

    def folder(self, commit: str) -> Path:
        return self.root / "builds" / f"{self.recipe.target}-{self.key(commit)}"

    def lacking(self) -> Iterator[tuple[str, str]]:
        """What a build would miss, each with its remedy. A fork's own command has its own tools."""
        for submodule in self.recipe.submodules:
            if not (self.source.path / submodule / ".git").exists():
                update = self.source.command("submodule update --init --recursive")
                yield (
                    msg("the checkout lacks the submodule {submodule}", submodule=submodule),
                    update,
                )
                break
        if self.command == self.recipe.command:
            yield from self.recipe.lacking()

    def cost(self, commit: str) -> int:
        """About how many files a build would compile, from where the tree is now."""
        if self.folder(commit).is_dir():
            return 0
        changed = self.tree.changed(head, commit) if (head := self.tree.find("HEAD")) else []
        return 1 + sum(
            HEADER_COST if path.endswith((".h", ".hpp")) else 1
            for path in filter(self.matters, changed)
        )

    def build(self, commit: str, progress: Progress) -> Build:
        folder, target, key = self.folder(commit), self.recipe.target, self.key(commit)
        if folder.is_dir():
            return Build(target, commit, key, str(folder))
        for problem, remedy in self.lacking():
            raise InputError(
                msg("{target} cannot be built: {problem}", target=target, problem=problem), remedy
            )
        log, began = self.root / "logs" / f"{folder.name}.log", time.monotonic()
        log.parent.mkdir(exist_ok=True)
        with self.holding(progress):
            problem = "" if folder.is_dir() else self._attempts(commit, log, progress)
        seconds = round(time.monotonic() - began, 2)
        return Build(
            target, commit, key, None if problem else str(folder), seconds, problem, str(log)
        )

    @contextmanager
    def holding(self, progress: Progress) -> Iterator[None]:
        lock = FileLock(f"{self.tree.path}.lock")
        while not lock.is_locked:
            with passing_over(Timeout):
                lock.acquire(0.2)
            progress("" if lock.is_locked else msg("waiting for another build in the same tree"))
        try:
            yield
        finally:
            lock.release()

    def _attempts(self, commit: str, log: Path, progress: Progress) -> str:
        checkout = Checkout(self.matters, self._loose)
        absent = checkout.set(self.source, self.tree.path, commit)
        if problem := self._attempt(log, progress):
            shutil.rmtree(self.tree.path / "build", ignore_errors=True)
            problem = self._attempt(
                log, lambda step: progress(msg("{step} (clean retry)", step=step))
            )
        if not problem:
            self._keep(commit)
        elif "No space left" in log.read_text(errors="replace"):
            raise FlightdeckError(
                msg("the disk is full"), msg("Free some space, or set builds_dir."), self.root
            )
        elif missed := [path for path in absent if Path(path).name in problem]:
            problem += msg(" (the clone does not hold {missed})", missed=missed[0])
        return problem

    def _attempt(self, log: Path, progress: Progress) -> str:
        """What went wrong, if anything."""
        if not self._rehearse:
            return self._compile(log, progress)
        tree = self.tree.path
        return (
            self._compile(
                log, lambda step: progress(msg("{step}, first of two", step=step)), PROFILING
            )
            or take_profile(tree, tree / self.recipe.binary, self._rehearse)
            or self._compile(log, progress, GUIDED)
        )

    def _compile(self, log: Path, progress: Progress, flags: str = "") -> str:
        binary = self.tree.path / self.recipe.binary
        binary.unlink(missing_ok=True)  # a build that refuses would leave the old one in place
        command, step = ["sh", "-c", self.command], "configuring"
        with (
            log.open("wb") as out,
            log.open("rb") as so_far,
            supervised(command, self.tree.path, self._environment(flags), stdout=out) as build,
        ):
            while build.returncode is None:
                if steps := _STEP.findall(so_far.read()):
                    step = "{}/{}".format(*map(int, steps[-1]))
                progress(step)
                with passing_over(subprocess.TimeoutExpired):
                    build.wait(0.3)
        if build.returncode:
            return _first_error(log) or msg("exit status {returncode}", returncode=build.returncode)
        return (
            "" if binary.is_file() else msg("the build left no {binary}", binary=self.recipe.binary)
        )

    def _environment(self, flags: str) -> Mapping[str, str]:
        environment = {
            "FLIGHTDECK_TARGET": self.recipe.target,
            "LANGUAGE": "en",  # the log is searched for the compiler's `error:`
            "GIT_SUBMODULES_ARE_EVIL": "1",  # PX4's switch for leaving submodules as they are
            "CCACHE_BASEDIR": str(self.tree.path),
            "CCACHE_NOHASHDIR": "1",
            "CCACHE_SLOPPINESS": "include_file_mtime,include_file_ctime",  # we have just written them
        }
        ccache = ["ccache"] if shutil.which("ccache") else []
        exits = self.recipe.build_system == "waf"
        can_count = self.recipe.build_system and not self.coverage
        script = compiler_prefix(self.tree.path, self.counted, exits=exits) if can_count else []
        if self.recipe.build_system == "waf":
            for name, usual in (("CC", "gcc"), ("CXX", "g++")):
                compiler = os.environ.get(name, usual).removeprefix("ccache ")
                environment[name] = shlex.join([*script, *ccache]) + f" {compiler}"
        elif self.recipe.build_system == "cmake" and script:
            # PX4 would put ccache before our script, and so hide from it what the script adds.
            environment["CCACHE_DISABLE"] = "1"
            for language in ("C", "CXX"):
                compiling = [*script, "env", "-u", "CCACHE_DISABLE", *ccache]
                environment[f"CMAKE_{language}_COMPILER_LAUNCHER"] = ";".join(compiling)
                environment[f"CMAKE_{language}_LINKER_LAUNCHER"] = ";".join(script)
        if flags:
            # Counters name their tree, and no two profiles are alike.
            environment["CCACHE_DISABLE"] = "1"
            for name in COVERAGE_FLAGS:
                environment[name] = f"{os.environ.get(name, '')} {flags}".strip()
        return environment | (COVERAGE_FLAGS if self.coverage else {})

    def _keep(self, commit: str) -> None:
        folder, tree = self.folder(commit), self.tree.path
        draft = folder.with_name(f".{tree.name}")
        shutil.rmtree(draft, ignore_errors=True)
        for kept in self.recipe.kept:
            if (tree / kept).is_dir():
                shutil.copytree(tree / kept, draft / kept, symlinks=True)
        notes = (tree / "build").rglob("*.gcno") if self.coverage or self.counted else ()
        for path in (tree / self.recipe.binary, *notes):
            (copy := draft / path.relative_to(tree)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)
        write_json(
            draft / BUILD_NOTE, {"schema": BUILD_SCHEMA, "commit": commit, "tree": str(tree)}
        )
        if not folder.is_dir():  # another checkout with the same content may have been first
            draft.rename(folder)


def _first_error(log: Path) -> str:
    """Or else the last thing that the build said."""
    lines = [printable(line).strip() for line in log.read_text(errors="replace").splitlines()]
    said = [*filter(_COMPLAINT.search, lines), *filter(None, reversed(lines))]
    return min(said, key=lambda line: "rror:" not in line, default="")[:300]
