"""The programs that the cockpit offers to run against a flight."""

from __future__ import annotations

import sys
from pathlib import Path

from flightdeck.engine.folders import bundled, config_dir
from flightdeck.engine.settings import Settings

INTERPRETERS = {".py": [sys.executable], ".sh": ["sh"]}


def scripts_folder(settings: Settings) -> Path:
    return settings.scripts_dir or config_dir() / "scripts"


def scripts(settings: Settings) -> list[Path]:
    """The user's, then the examples."""
    folders = (scripts_folder(settings), bundled("examples"))
    files = (each for folder in folders for each in sorted(folder.glob("[!._]*")) if each.is_file())
    return [each for each in files if each.suffix in INTERPRETERS or each.stat().st_mode & 0o111]


def script_command(path: Path) -> list[str]:
    return [*INTERPRETERS.get(path.suffix, []), str(path.absolute())]
