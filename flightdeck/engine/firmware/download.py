"""Downloads ArduPilot's official SITL builds."""

from __future__ import annotations

import gzip
import http.client
import json
import re
import urllib.request
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from flightdeck.engine.errors import FlightdeckError, InputError, nearest
from flightdeck.engine.firmware import registry
from flightdeck.engine.folders import data_dir
from flightdeck.engine.vehicles.families import FAMILIES, FirmwareFamily, official_families

PLATFORM = "SITL_x86_64_linux_gnu"
CHANNELS = {"stable": "OFFICIAL", "beta": "BETA", "latest": "DEV"}
TIMEOUT = 30.0
RETRY_HINT = "Check the connection and try again. Nothing was changed."

Received = Callable[[int, int | None], None]
"""Hears how many bytes have come, of how many."""


def get(vehicle: str, version: str, manifest_url: str, progress: Received, name: str = "") -> str:
    """Download one build, and register it once it is whole. Returns its name."""
    if vehicle not in (known := official_families()):
        raise InputError(f"there is no official build of '{vehicle}'", nearest(vehicle, known))
    name = name or (vehicle if version == "stable" else f"{vehicle}-{version}")
    registry.check_name(name)
    entry = _choose(_manifest(manifest_url), vehicle, version)
    label = f"{vehicle}-{entry.get('mav-firmware-version')}-{str(entry.get('git-sha'))[:8]}"
    folder = data_dir() / "firmware"
    folder.mkdir(parents=True, exist_ok=True)
    target = folder / re.sub(r"[^\w.-]", "_", label) / Path(FAMILIES[vehicle].binary).name
    with NamedTemporaryFile(dir=folder, prefix=".part-") as draft:
        for chunk in _fetch(entry["url"], progress):
            draft.write(chunk)
        draft.seek(0)
        if draft.read(4) != b"\x7fELF":
            raise FlightdeckError("is not a Linux program", RETRY_HINT, entry["url"])
        Path(draft.name).chmod(0o755)
        target.parent.mkdir(exist_ok=True)
        whole = Path(f"{draft.name}.whole")
        whole.hardlink_to(draft.name)
        whole.replace(target)
    return registry.add(target, name)


def _fetch(url: str, progress: Received) -> Iterator[bytes]:
    if not url.startswith(("https://", "http://")):
        raise InputError("is not an http or https address", "Correct `firmware_manifest`.", url)
    done = 0
    try:
        with urllib.request.urlopen(url, timeout=TIMEOUT) as response:
            total = int(response.headers.get("Content-Length") or 0) or None
            while chunk := response.read(1 << 16):
                done += len(chunk)
                progress(done, total)
                yield chunk
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise FlightdeckError(f"cannot be downloaded: {error}", RETRY_HINT, url) from None
    if total and done != total:
        raise FlightdeckError(f"broke off after {done} of {total} bytes", RETRY_HINT, url)


def _manifest(url: str) -> list[dict[str, Any]]:
    data = b"".join(_fetch(url, lambda done, total: None))
    try:
        entries = json.loads(gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data)["firmware"]
        return [each for each in entries if each.get("platform") == PLATFORM and "url" in each]
    except (OSError, EOFError, zlib.error, ValueError, KeyError, TypeError, AttributeError):
        raise FlightdeckError("is not ArduPilot's firmware manifest", RETRY_HINT, url) from None


def _family_of(entry: dict[str, Any]) -> FirmwareFamily | None:
    """A variant is listed under the name of its base."""
    named = [f for f in FAMILIES.values() if f.official_name == entry.get("vehicletype")]
    variants = (
        each
        for each in named[1:]
        if entry.get("mav-type") == each.official_type or entry["url"].endswith(f"-{each.name}")
    )
    return next(variants, named[0]) if named else None


def _choose(entries: list[dict[str, Any]], vehicle: str, version: str) -> dict[str, Any]:
    offered: dict[str, dict[str, Any]] = {}
    family = FAMILIES[vehicle]
    for entry in entries:
        file = entry["url"].rpartition("/")[2]
        is_program = file.startswith(Path(family.base.binary).name) and "." not in file
        if _family_of(entry) is family and is_program:
            kind = str(entry.get("mav-firmware-version-type"))
            offered |= {channel: entry for channel, each in CHANNELS.items() if each == kind}
            if kind.startswith(("STABLE", "OFFICIAL")):
                offered[str(entry.get("mav-firmware-version"))] = entry
    if (word := version.lower().removeprefix("v")) not in offered:
        remedy = f"On offer: {', '.join(sorted(offered, reverse=True)) or 'nothing'}."
        raise InputError(f"there is no official SITL build of {vehicle} {version}", remedy)
    return offered[word]
