"""The files that a script names, kept byte for byte so that a run can store them."""

from __future__ import annotations

import glob
import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from attrs import evolve

from flightdeck.engine.errors import InputError, nearest
from flightdeck.engine.files import read_input, to_text
from flightdeck.engine.messages import msg
from flightdeck.engine.spec.formats.paramfile import ParamFile
from flightdeck.engine.spec.yaml_nodes import Node

RESERVED = ("launch.json", "model.parm", "procedures")
"""Names that a run uses beside its copy of the scenario."""

SCRIPTS = "scripts/"
_SIMULATORS_OWN = (
    "defaults.parm",
    "eeprom.bin",
    "fibers.so",
    "frame.json",
    "logs",
    "scripts",
    "terrain",
)
"""What the simulator keeps at the top of the card."""
_NOT_DATA = re.compile(r"(?i)(^|/)(\.|readme|licen[cs]e)|\.(md|rst|png|jpe?g|ya?ml)$")
"""Files of a scripts folder that are for people, or for flightdeck."""
MOST_CARD_FILES = 500


class CardFile(NamedTuple):
    """A Lua script or one of its data files, with its place on the autopilot's memory card."""

    node: Node
    place: str
    data: bytes

    @property
    def is_script(self) -> bool:
        return self.place.endswith(".lua")

    @property
    def meaning(self) -> tuple[str, str]:
        """A key and a value for the scenario's hash. A script counts by its text, however it was saved."""
        if self.is_script:
            return self.place.removeprefix(SCRIPTS), to_text(self.data)
        return f"/{self.place}", hashlib.sha256(self.data).hexdigest()


def stored_name(name: str) -> str:
    """That of a file beside a stored copy of the scenario, which lies in no subfolder."""
    return f"%{ord(name[0]):02X}{name[1:]}" if name in RESERVED else quote(name, safe=" ")


class Attachments:
    """Reads the missions and scripts that a scenario names, and remembers their bytes."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files: dict[str, bytes] = {}
        """By the name that each has beside a stored copy of the script."""

    def _find(self, node: Node) -> tuple[Path, str]:
        """The file, and its name beside a stored copy of the script."""
        name = node.text(msg("a file's name")).replace("\\", "/")
        stored = stored_name(name)
        path = next(filter(Path.is_file, (self.folder / stored, self.folder / name)), None)
        if path is None:
            beside = [other.name for other in (self.folder / name).parent.glob("*")]
            hint = nearest(Path(name).name, beside) if beside else ""
            raise node.error(
                msg("there is no file '{name}'", name=name),
                msg("Paths are relative to this file. {hint}", hint=hint),
            )
        return path, stored

    def read(self, node: Node) -> tuple[Path, bytes]:
        path, stored = self._find(node)
        self.files[stored] = read_input(path)
        return path, self.files[stored]

    def params(self, node: Node, read: Callable[[Path, int], ParamFile]) -> ParamFile:
        path, stored = self._find(node)
        file = read(path, 0)
        self.files[stored] = file.text.encode() if file.is_of_a_log else read_input(path)
        return file

    def card_files(self, node: Node) -> Iterator[CardFile]:
        """For one entry of `lua`: a script, a data file, or a folder of both."""
        name = node.text(msg("a file's or folder's name")).replace("\\", "/").rstrip("/")
        if not (inside := self._files_in(node, name)):
            yield CardFile(node, _place_on_card(name), self.read(node)[1])
        # ArduPilot looks for modules in a folder of that name.
        folder = f"{SCRIPTS}modules/" if Path(name).name == "modules" else SCRIPTS
        for path in inside:
            yield CardFile(node, folder + path, self.read(evolve(node, value=f"{name}/{path}"))[1])

    def _files_in(self, node: Node, name: str) -> list[str]:
        """Their paths below the folder. Empty if `name` is no folder."""
        prefix = quote(f"{name}/", safe=" ")
        stored = (path.name for path in self.folder.glob(f"{glob.escape(prefix)}*"))
        inside = [unquote(path.removeprefix(prefix)) for path in stored]
        if not inside and (folder := self.folder / name).is_dir():
            # Beside the scenario lie its runs and all else of the project, which is no data for scripts.
            is_ours = self.folder.resolve().is_relative_to(folder.resolve())
            found = filter(Path.is_file, folder.rglob("*.lua" if is_ours else "*"))
            inside = [path.relative_to(folder).as_posix() for path in found]
            inside = [
                path for path in inside if path.endswith(".lua") or not _NOT_DATA.search(path)
            ]
            if not any(path.endswith(".lua") for path in inside):
                raise node.error(
                    msg("the folder '{name}' holds no .lua file", name=name), msg("Name a script.")
                )
        if len(inside) > MOST_CARD_FILES:
            problem = msg(
                "the folder '{name}' holds more than {most_card_files} files",
                name=name,
                most_card_files=MOST_CARD_FILES,
            )
            raise node.error(problem, msg("Name the scripts and their data files one by one."))
        return sorted(path for path in inside if ".." not in Path(path).parts and path[0] != "/")


def _place_on_card(name: str) -> str:
    """A data file lies at the top of the card, unless its own path leads through a `scripts` folder."""
    if name.endswith(".lua"):
        return SCRIPTS + Path(name).name
    _, scripts, below = f"/{name}".rpartition(f"/{SCRIPTS}")
    return SCRIPTS + below if scripts and ".." not in Path(below).parts else Path(name).name


def unloadable(card: Sequence[CardFile]) -> Iterator[InputError]:
    """Why ArduPilot would leave out a script, or not find a data file as it was given."""
    seen: dict[str, bytes] = {}
    for file in card:
        node, name = file.node, file.place.removeprefix(SCRIPTS)
        if seen.setdefault(file.place, file.data) != file.data:
            yield node.error(
                msg(
                    "two scripts are called {name}, and the autopilot would load only one",
                    name=name,
                ),
                msg("Rename one of them."),
            )
        if file.place in _SIMULATORS_OWN or file.place.startswith("."):
            yield node.error(
                msg("the simulator needs the name {name} for itself", name=name),
                msg("Rename the file."),
            )
        if name.startswith("modules/") or not file.is_script:
            continue
        if "/" in name:
            yield node.error(
                msg(
                    "the autopilot would not load {name}, as it reads no subfolder but `modules`",
                    name=name,
                ),
                msg("List that script by itself, or name only the files that are to run."),
            )
        if name.startswith("."):
            yield node.error(
                msg(
                    "the autopilot would not load {name}, as its name begins with a dot", name=name
                ),
                msg("Rename it, or name only the files that are to run."),
            )
    runs = (file.is_script and not file.place.startswith(f"{SCRIPTS}modules/") for file in card)
    if card and not any(runs):
        yield card[0].node.error(
            msg("`lua` has only modules or data, and no script"),
            msg("Add a .lua file that uses them."),
        )
