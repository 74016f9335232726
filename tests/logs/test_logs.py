import json
import random
from pathlib import Path

import numpy as np
import pytest
from helpers import Made
from pymavlink import DFReader, mavutil
from pyulog import ULog

from flightdeck.engine.link.dialect import mav
from flightdeck.engine.logs.joined import Joined
from flightdeck.engine.logs.reading import read_log
from flightdeck.engine.logs.tlog import Tlog

FACTS = {
    "dataflash/copter-3.3dev-flight.bin": ("dataflash", 243, ["LOITER", "ACRO"]),
    "dataflash/plane-3.8.2dev-64k.BIN": ("dataflash", 1, ["MANUAL"]),
    "dataflash/plane-4.2.3-ground.bin": ("dataflash", 49, ["MANUAL"]),
    "dataflash/copter-3.1.1-text-nan.log": ("dataflash", 29, ["STABILIZE"]),
    "ulog/px4-1.6dev-appended.ulg": ("ulog", 10, ["MANUAL"]),
    "ulog/px4-1.11dev-vtol-hop.ulg": ("ulog", 6.5, ["MANUAL"]),
    "ulog/px4-1.15dev-sitl-events.ulg": (
        "ulog",
        31,
        ["LOITER", "TAKEOFF", "LOITER", "RTL", "LOITER"],
    ),
    "ulog/px4-1.15beta-failsafe.ulg": ("ulog", 80, ["MANUAL", "POSCTL"]),
    "tlog/quadplane-3.10dev-sitl.tlog": ("tlog", 208, ["QLOITER", "CIRCLE", "GUIDED", "QLAND"]),
    "tlog/copter-3.4dev-tlog-named.log": ("tlog", 20, ["DRIFT"]),
    "tlog/one-packet.tlog": ("tlog", 0, []),
}


def of_kind(kind):
    return [name for name in FACTS if name.startswith(kind)]


def reported(cli, path):
    code, out, err = cli("report", path, "--json", "--out", "out")
    assert code == 0, err
    return json.loads(out, parse_constant=pytest.fail)


@pytest.mark.parametrize("name", FACTS)
def test_every_public_log_gives_a_report(cli, samples, name):
    report, (kind, seconds, modes) = reported(cli, samples / name), FACTS[name]
    assert (report["format"], [each["mode"] for each in report["modes"]]) == (kind, modes)
    assert report["duration"] == pytest.approx(seconds, abs=0.6)
    assert Path("out/report.html").read_text().count("<h2") == 10


@pytest.mark.parametrize("name", of_kind("dataflash"))
def test_every_dataflash_number_agrees_with_pymavlink(samples, name):
    log = read_log(samples / name)
    reader = (DFReader.DFReader_text if name.endswith("log") else DFReader.DFReader_binary)(
        str(samples / name)
    )
    theirs = {}
    for message in iter(reader.recv_msg, None):
        theirs.setdefault(message.get_type(), []).append(message)
    assert {n: len(each) for n, each in theirs.items() if n != "FMT"} == {
        n: count for n, count in log.counts.items() if n != "FMT"
    }
    for kind in theirs.keys() - {"FMT", "MODE"}:
        records = log.records(kind)
        for field in records.fields:
            if (column := records.column(field)).dtype.kind != "S" and column.ndim == 1:
                np.testing.assert_allclose(
                    column,
                    [getattr(each, field) for each in theirs[kind]],
                    rtol=1e-9,
                    err_msg=f"{kind}.{field}",
                )


@pytest.mark.parametrize("name", of_kind("tlog")[:2])
def test_tlog_signals_agree_with_pymavlink(samples, name):
    log, reader = read_log(samples / name), mavutil.mavlogfile(str(samples / name))
    messages = list(iter(lambda: reader.recv_match(type="GLOBAL_POSITION_INT"), None))
    np.testing.assert_allclose(log.series("alt").v, [each.relative_alt / 1000 for each in messages])
    np.testing.assert_allclose(
        np.diff(log.series("alt").t), np.diff([each._timestamp for each in messages]), atol=1e-5
    )


@pytest.mark.parametrize("name", of_kind("ulog"))
def test_ulog_signals_agree_with_pyulog(samples, name):
    log, theirs = read_log(samples / name), ULog(str(samples / name))
    np.testing.assert_allclose(
        log.series("climb").v, -theirs.get_dataset("vehicle_local_position").data["vz"]
    )
    assert log.params == pytest.approx(theirs.initial_parameters)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "is empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "git lfs pull"),
        (random.Random(1).randbytes(50_000), "not a flight log"),
        (b"ULog\x01\x12", "cannot be read"),
        (b"time,alt\n1,2\n", "not a flight log"),
    ],
    ids=["empty", "pointer", "noise", "header", "table"],
)
def test_what_is_not_a_log_gets_a_plain_message(cli, data, words):
    Path("flight.bin").write_bytes(data)
    code, out, err = cli("report", "flight.bin")
    assert (code, out, words in err) == (2, "", True)


@pytest.mark.parametrize("name", ["flight.bin", "telemetry.tlog"])
def test_a_damaged_log_gives_the_rest_and_says_how_much_was_lost(cli, hover, name):
    data = bytearray(Path(hover.path, name).read_bytes())
    data[30_000:32_000] = random.Random(2).randbytes(2000)
    Path("damaged").write_bytes(data[:-5])
    report = reported(cli, "damaged")
    assert 2000 <= report["lost_bytes"] < 2300
    assert report["duration"] == pytest.approx(hover.sim_seconds, abs=1.1)
    assert [each["mode"] for each in report["modes"]] == ["STABILIZE", "GUIDED", "LAND"]


@pytest.mark.parametrize(
    "name", [*of_kind("dataflash")[1:], *of_kind("ulog")[1:3], of_kind("tlog")[1]]
)
def test_no_damage_gives_a_traceback_or_stretches_the_duration(cli, samples, name):
    for seed in range(4):
        data, noise = bytearray((samples / name).read_bytes()), random.Random(seed)
        for _ in range(300):
            data[noise.randrange(len(data) // 2 * (seed % 2), len(data))] = noise.randrange(256)
        Path("damaged").write_bytes(data[: noise.randrange(len(data) // 2, len(data))])
        code, out, _ = cli("report", "damaged", "--json")
        assert code == 2 or json.loads(out)["duration"] < FACTS[name][1] + 30, seed


def test_a_clock_being_set_a_reboot_and_other_senders_distort_nothing():
    vehicle, station, data = mav.MAVLink(None, 1, 1), mav.MAVLink(None, 255, 190), b""
    for second in range(20):
        stamp = ((second + (1_700_000_000 if second >= 5 else 0)) * 10**6).to_bytes(8, "big")
        own = [
            vehicle.heartbeat_encode(2, 3, 0, 5, 3),
            vehicle.attitude_encode(second % 10 * 1000, 0, 0, 0, 0, 0, 0),
        ]
        data += b"".join(stamp + each.pack(vehicle) for each in own)
        data += (stamp + station.heartbeat_encode(6, 8, 0, 0, 3).pack(station)) * 3
    log = Tlog(data)
    assert (log.span, log.modes) == ((0, 18), [(0, "LOITER")])


def test_the_logs_of_a_flight_with_a_reboot_share_one_clock():
    before, after = Made(alt=[1] * 601), Made(alt=[2] * 301)
    joined = Joined([before, after], [60.2])
    assert joined.span == pytest.approx((0, 90.2))
    assert joined.series("alt").at(np.array([59, 61])).tolist() == [1, 2]
    assert Joined([after], [60.2]).span == pytest.approx((60.2, 90.2))
