"""Where the settings files are. It imports little, as `--help` needs the language."""

from __future__ import annotations

from pathlib import Path

from flightdeck.engine.folders import config_dir

FILE_NAME = "flightdeck.toml"


def project_dir() -> Path:
    """The nearest folder with a settings file, from the current one up. Or else the current one."""
    here = Path.cwd()
    found = next((each for each in (here, *here.parents) if (each / FILE_NAME).is_file()), here)
    return Path() if found == here else found


def settings_files() -> list[Path]:
    """The files that exist, weakest first."""
    paths = (config_dir() / FILE_NAME, project_dir().absolute() / FILE_NAME)
    return [each for each in paths if each.is_file()]
