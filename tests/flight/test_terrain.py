"""Flights over terrain, on the trainer, whose own ground is flat like that of PX4's simulator."""

import io
import zipfile
from pathlib import Path

import numpy as np
import pytest
import rasterio
from helpers import finding, fly, outcome, write
from rasterio.transform import from_origin
from rasterio.warp import transform

import flightdeck
from flightdeck.engine.errors import InputError
from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.geo import METRES_PER_DEGREE
from flightdeck.engine.link.link import Link
from flightdeck.engine.link.terrain import TerrainServer
from flightdeck.engine.spec.formats.terrainfile import tile_cache
from flightdeck.engine.spec.scenario.reader import read_scenario
from flightdeck.engine.terrain import grid_place

HOME = "home: {lat: 46.5, lon: 7.5}\n"
SITE = f"terrain: N46E007.hgt\n{HOME}"
NORTH = "steps: [{takeoff: 20}, {goto: {north: 170, alt: 20}, speed: 10}]\n"
ROW = METRES_PER_DEGREE / 1200
"""Metres between two rows of a tile."""


def tile(beyond=600, name="N46E007.hgt"):
    """Level at 600 m up to one row north of home, and at `beyond` from the second row on."""
    heights = np.full((1201, 1201), 600, ">i2")
    heights[:599] = beyond
    data = heights.tobytes()
    if name.endswith(".zip"):
        with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("N46E007.hgt", data)
        data = packed.getvalue()
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(data)
    return data


def test_a_hill_is_a_crash_at_its_place_though_the_simulator_flies_through_it():
    tile(beyond=640)
    result = fly(SITE + NORTH)
    assert outcome(result) == ("fail", "acceptance", "crashed")
    assert "flew into the terrain" in result.reason
    away = float(result.reason.partition(" m from home")[0].rpartition(" ")[2])
    assert away == pytest.approx(ROW * 1.5, abs=3)


def test_clearance_is_judged_against_the_real_ground_also_in_a_stored_run():
    tile(beyond=615)
    result = fly(SITE + NORTH + "expect: [{id: clear, always: true.agl > 10 or true.north < 50}]")
    assert result.code == "criterion_failed"
    assert finding(result, "clear").outcome == "failed"
    Path("N46E007.hgt").unlink()
    assert flightdeck.judge(result).reason == result.reason
    assert "Height above the ground" in Path(result.path, "report.html").read_text()


def test_a_return_that_has_only_begun_is_flown_over_the_terrain():
    heights = np.full((1201, 1201), 600, ">i2")
    heights[599, 601] = 680
    Path("N46E007.hgt").write_bytes(heights.tobytes())
    around = "{goto: {north: 200, alt: 9}, speed: 10}, {goto: {north: 200, east: 140, alt: 9}, speed: 10}"
    assert fly(SITE + f"steps: [{{takeoff: 9}}, {around}]").passed
    assert fly(SITE + f"steps: [{{takeoff: 9}}, {around}, {{mode: RTL}}]").code == "crashed"


def test_a_landing_on_higher_ground_passes_and_is_measured_there():
    tile(beyond=610)
    result = fly(SITE + "steps: [{takeoff: 20}, {goto: {north: 200, alt: 20}, speed: 10}, land]")
    assert result.passed, result.reason


def test_a_landing_on_the_simulators_flat_ground_above_a_valley_is_no_pass():
    tile(beyond=500)
    result = fly(SITE + "steps: [{takeoff: 8}, {goto: {north: 200, alt: 8}, speed: 10}, land]")
    assert outcome(result) == ("invalid", "environment", "no_terrain")
    assert "100 m above the real one" in result.reason


def test_a_void_is_refused_on_the_route_and_spoils_a_flight_that_strays_over_it():
    tile(beyond=-32768)
    with pytest.raises(InputError, match=r"case.yaml:1: the terrain has a void at 46\.50"):
        fly(SITE + NORTH)
    result = fly(SITE + "steps: [{takeoff: 5}, {velocity: {north: 8}, for: 15}, {hold: 3s}]")
    assert outcome(result) == ("invalid", "environment", "no_terrain")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (SITE + "steps: [{goto: {east: 50000}}]", "tile N46E008"),
        ("terrain: srtm\n" + HOME + NORTH, "tile N46E007"),
        ("terrain: hills.tif\n" + NORTH, "there is no file 'hills.tif'"),
        ("terrain: case.yaml\n" + NORTH, "is not a file of terrain"),
        (SITE.replace("7.5}", "7.5, alt: 1969}") + NORTH, "home is 1969 m above the sea"),
        (NORTH + "expect: [{always: true.agl > 5}]", "true.agl needs `terrain`"),
        (NORTH + "expect: [{metric: min(true.agl) > 5}]", "true.agl needs `terrain`"),
    ],
)
def test_what_is_wrong_with_the_terrain_is_named_before_the_flight(text, words):
    tile()
    with pytest.raises(InputError, match=words):
        fly(text)


def test_a_cut_off_tile_is_refused():
    Path("N46E007.hgt.zip").write_bytes(tile(name="N46E007.hgt.zip")[:-30])
    with pytest.raises(InputError, match="not a whole zip"):
        fly(SITE.replace(".hgt", ".hgt.zip") + NORTH)


def test_an_input_that_moves_the_route_moves_the_ground_that_is_kept():
    tile()
    path = write(SITE + "inputs: {far: 10}\nsteps: [{goto: {north: far}}]")
    near, far = (read_scenario(path, vocabulary(), inputs={"far": n}) for n in (10.0, 30_000.0))
    assert np.isnan(near.terrain.height(46.77, 7.5))
    assert far.terrain.height(46.77, 7.5) == 600


def test_a_mission_without_terrain_says_that_its_ground_was_flat():
    mission = "steps: [{mission: [{takeoff: 3}, {waypoint: {north: 5}}, land]}]"
    tile()
    assert "the ground was flat" in fly(mission).reason
    assert "flat" not in fly(SITE + mission).reason


def geotiff(unit=None):
    """In UTM. It rises by a tenth to the east, and is 600 m high at home."""
    (east,), (north,) = transform("EPSG:4326", "EPSG:32632", [7.5], [46.5])
    heights = np.tile(600 + np.arange(-50, 51.0), (101, 1)).astype("float32")
    heights[:10] = -9999
    corner = from_origin(east - 505, north + 505, 10, 10)
    profile = {"width": 101, "height": 101, "count": 1, "dtype": "float32", "nodata": -9999}
    with rasterio.open("site.tif", "w", crs="EPSG:32632", transform=corner, **profile) as image:
        image.write(heights, 1)
        image.units = [unit or ""]
    return read_scenario(write("terrain: site.tif\n" + HOME + NORTH), vocabulary())


def test_a_projected_geotiff_gives_its_heights_and_its_voids():
    scenario = geotiff()
    home = scenario.launch_point
    assert home.alt == pytest.approx(600, abs=0.2)
    assert scenario.terrain.height(*home.coordinates(0, 300)) == pytest.approx(630, abs=0.3)
    assert np.isnan(scenario.terrain.height(*home.coordinates(470, 0)))


def test_a_geotiff_in_feet_is_refused():
    assert "heights in feet" in str(geotiff("US survey foot").unusable_terrain)


def test_the_autopilot_is_served_the_ground_that_the_judge_takes_it_to_have():
    tile(beyond=700)
    server = TerrainServer(Link(lambda at, frames: None, lambda event: None))
    server.map = read_scenario(write(SITE + NORTH), vocabulary()).terrain
    grid = server._heights(*grid_place(46.5, 7.5, 55_200, 36_400), 100)
    places = grid_place(46.5, 7.5, 55_200 + 100 * np.arange(28), np.full(28, 36_700))
    assert set(grid[:, 3]) > {600, 700}
    assert grid[:, 3] == pytest.approx(server.map.as_served(*places, 100), abs=1e-3)


def test_terrain_get_fetches_a_scenarios_tiles_once(cli, server, monkeypatch, tmp_path):
    root, files = server
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    files["/N46E007.hgt.zip"] = tile(name="elsewhere/N46E007.hgt.zip")
    path = write("terrain: srtm\n" + HOME + NORTH)
    assert "fetched" in cli("terrain", "get", path, "--server", root)[1]
    assert "cached" in cli("terrain", "get", path, "--server", root)[1]
    assert cli("check", path)[0] == 0
    files["/N46E007.hgt.zip"] = b"<html>Sign in</html>"
    (tile_cache() / "N46E007.hgt.zip").write_bytes(b"broken")
    assert "not a whole zip" in cli("terrain", "get", path, "--server", root)[2]
