"""The files that a script names, kept byte for byte so that a run can store them."""

from __future__ import annotations

from pathlib import Path
from urllib.parse import quote

from flightdeck.engine.errors import nearest
from flightdeck.engine.files import read_input
from flightdeck.engine.spec.nodes import Node

RESERVED = ("launch.json", "model.parm", "procedures")
"""Names that a run uses beside its copy of the scenario."""


class Attachments:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files: dict[str, bytes] = {}
        """By the name that each has beside a stored copy of the script."""

    def read(self, node: Node) -> tuple[Path, bytes]:
        name = node.text("a file's name").replace("\\", "/")
        stored = f"%{ord(name[0]):02X}{name[1:]}" if name in RESERVED else quote(name, safe=" ")
        path = next(filter(Path.is_file, (self.folder / stored, self.folder / name)), None)
        if path is None:
            beside = [each.name for each in (self.folder / name).parent.glob("*")]
            hint = nearest(Path(name).name, beside) if beside else ""
            raise node.error(
                f"there is no file '{name}'", f"Paths are relative to this file. {hint}"
            )
        self.files[stored] = read_input(path)
        return path, self.files[stored]
