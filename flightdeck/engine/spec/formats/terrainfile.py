"""Reads the heights of an area from SRTM tiles and GeoTIFF files."""

from __future__ import annotations

import io
import math
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flightdeck.engine.errors import InputError
from flightdeck.engine.folders import cache_dir
from flightdeck.engine.messages import msg
from flightdeck.engine.terrain import Area, Sheet

TILE_SIDES = (1201, 3601)
"""Samples along a tile's edge, at three arc seconds and at one."""
LOWEST, HIGHEST = -500, 9000
"""Metres. No ground lies outside them, so any other value marks a void."""
MOST_SAMPLES = 25_000_000
_TILE = re.compile(r"(?i)([NS])(\d\d)([EW])(\d{3})[\w.]*\.hgt(\.zip)?")
_GEOTIFF = (".tif", ".tiff")
_FEET = re.compile(r"(?i)f(oo|ee)?t")


def tile_cache() -> Path:
    """Where `flightdeck terrain get` keeps its tiles."""
    return cache_dir() / "terrain"


def sheets_in(path: Path, area: Area) -> Iterator[Sheet]:
    """Of a file, or of the files in and below a folder, as far as they cover the area."""
    if path.is_dir():
        files = [file for file in sorted(path.rglob("*")) if _is_terrain(file) and file.is_file()]
    elif _is_terrain(path):
        files = [path]
    else:
        remedy = msg("Give a GeoTIFF, or an SRTM tile under its own name, such as N21W157.hgt.zip.")
        raise InputError(msg("is not a file of terrain"), remedy, path)
    for file in files:
        read = _read_geotiff if file.suffix.lower() in _GEOTIFF else _read_tile
        if sheet := read(file, area):
            yield sheet


def _is_terrain(path: Path) -> bool:
    is_named_so = bool(_TILE.fullmatch(path.name)) or path.suffix.lower() in _GEOTIFF
    return is_named_so and not path.name.startswith(".")


def _read_tile(path: Path, area: Area) -> Sheet | None:
    corner = _TILE.fullmatch(path.name.upper())
    assert corner
    south = int(corner[2]) * (1 if corner[1] == "N" else -1)
    west = int(corner[4]) * (1 if corner[3] == "E" else -1)
    if not (area.south - 1 < south < area.north and area.west - 1 < west < area.east):
        return None
    heights = _heights_of_tile(path, path.stat().st_mtime_ns)
    step = 1 / (len(heights) - 1)
    return Sheet(south + 1, west, step, step, heights).cut(area)


@lru_cache(maxsize=4)
def _heights_of_tile(path: Path, changed_at: int) -> NDArray[np.float32]:
    try:
        with path.open("rb") as file:
            data = file.read(2 * max(TILE_SIDES) ** 2 + 2**20)
    except OSError as error:
        problem = msg("cannot be read: {strerror}", strerror=error.strerror)
        raise InputError(problem, msg("Check the path."), path) from None
    return decode_tile(data, path.name, str(path))


def decode_tile(data: bytes, name: str, where: str) -> NDArray[np.float32]:
    """The heights in the bytes of a file of this name, which may be zipped."""
    sides = {2 * side**2: side for side in TILE_SIDES}
    remedy = msg("Download it again, as with `flightdeck terrain get`.")
    if name.lower().endswith(".zip"):
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                tiles = [member for member in archive.infolist() if member.file_size in sides]
                data = archive.read(tiles[0]) if len(tiles) == 1 else b""
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError):
            raise InputError(msg("is not a whole zip file"), remedy, where) from None
    if len(data) not in sides:
        problem = msg("is not an SRTM tile of 1201 or 3601 heights a side")
        raise InputError(problem, remedy, where)
    return _with_voids(np.frombuffer(data, ">i2").reshape(sides[len(data)], -1))


def _with_voids(samples: NDArray[Any]) -> NDArray[np.float32]:
    return np.where((samples > LOWEST) & (samples < HIGHEST), samples, np.nan).astype(np.float32)


def _read_geotiff(path: Path, area: Area) -> Sheet | None:
    try:
        import rasterio
    except ImportError:
        remedy = msg("Run `pip install 'flightdeck[geotiff]'`.")
        raise InputError(msg("is a GeoTIFF, which needs rasterio"), remedy, path) from None
    try:
        # Without a driver, GDAL would also open formats that name other files and addresses.
        with warnings.catch_warnings(action="ignore"), rasterio.open(path, driver="GTiff") as image:
            _require_heights_in_metres(image, path)
            return _in_degrees(image, area, path)
    except rasterio.errors.RasterioError as error:
        problem = msg("cannot be read as a GeoTIFF: {error}", error=error)
        raise InputError(problem, msg("Export it again."), path) from None


def _require_heights_in_metres(image: Any, path: Path) -> None:
    if not image.crs:
        remedy = msg("Export it with its coordinate system.")
        raise InputError(msg("does not say where on earth it lies"), remedy, path)
    if image.count > 2 or image.dtypes[0] == "uint8":
        remedy = msg("Export the elevation model, with one band of heights.")
        raise InputError(msg("is a picture, and holds no heights"), remedy, path)
    unit = image.units[0] or image.crs.to_dict().get("vunits") or image.crs.linear_units
    if _FEET.search(unit):
        remedy = msg("Export it in metres, with that unit on its band.")
        raise InputError(msg("has its heights in feet"), remedy, path)


def _in_degrees(image: Any, area: Area, path: Path) -> Sheet | None:
    """Resampled to latitude and longitude, unless it has those already."""
    from rasterio.enums import Resampling
    from rasterio.vrt import WarpedVRT

    with WarpedVRT(
        image, crs="EPSG:4326", resampling=Resampling.bilinear, dtype="float32", nodata=math.nan
    ) as warped:
        lon_step, lat_step = warped.res
        top, left = warped.index(area.west, area.north)
        bottom, right = warped.index(area.east, area.south)
        rows = max(0, top - 1), min(warped.height, bottom + 2)
        columns = max(0, left - 1), min(warped.width, right + 2)
        height, width = rows[1] - rows[0], columns[1] - columns[0]
        if min(height, width) < 2:
            return None
        if height * width > MOST_SAMPLES:
            problem = msg("has over {most} heights around the flight", most=f"{MOST_SAMPLES:,}")
            raise InputError(problem, msg("Crop it, or export it coarser."), path)
        heights = warped.read(1, window=(rows, columns)) * image.scales[0] + image.offsets[0]
        west, north = warped.xy(rows[0], columns[0])
    return Sheet(float(north), float(west), lat_step, lon_step, _with_voids(heights))
