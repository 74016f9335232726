"""Where things are: the bundled files, and the user's own folders."""

from __future__ import annotations

import os
from pathlib import Path

import platformdirs


def cache_dir() -> Path:
    return platformdirs.user_cache_path("flightdeck")


def expanded(path: str | Path) -> Path:
    """With `~` resolved. Unlike pathlib's, it leaves an unknown `~user` as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def bundled(name: str) -> Path:
    """A data folder: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parent.parent
    installed = package / "bundled" / name
    return installed if installed.exists() else package.parent / name


def config_dir() -> Path:
    return platformdirs.user_config_path("flightdeck")


def data_dir() -> Path:
    return platformdirs.user_data_path("flightdeck")
