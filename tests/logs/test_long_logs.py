"""A long log stays on the disk, and reads as it would in memory."""

import random
import struct
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from flightdeck.engine.geo import DEFAULT_HOME
from flightdeck.engine.logs import record_index
from flightdeck.engine.logs.reading import read_log
from flightdeck.engine.logs.recording import Span
from flightdeck.engine.logs.ulog_index import MOST_BYTES

RATE = 400


def dataflash(seconds):
    head = b"\xa3\x95\x80" + bytes([1, 47])
    labels = struct.pack("4s16s64s", b"SIM2", b"Qfdddd", b"TimeUS,VD,A,B,C,D")
    records = (
        b"\xa3\x95\x01" + struct.pack("<Qf32x", tick * 10**6 // RATE, tick)
        for tick in range(seconds * RATE)
    )
    return head + labels + b"".join(records)


def ulog(seconds):
    def message(kind, body):
        return struct.pack("<Hc", len(body), kind) + body

    parts = [b"ULog\x01\x12\x35\x01" + bytes(8)]
    for number, suffix in enumerate((b"", b"_groundtruth")):
        topic = b"vehicle_local_position" + suffix
        parts.insert(1, message(b"F", topic + b":uint64_t timestamp;float vz;uint8_t[32] more;"))
        parts.append(message(b"A", struct.pack("<BH", 0, number) + topic))
    for tick in range(seconds * RATE):
        parts.append(message(b"D", struct.pack("<HQf32x", 1, tick * 10**6 // RATE, tick)))
        if tick == 7 * RATE:
            parts.append(message(b"P", b"\x0bfloat MPC_X" + struct.pack("<f", 2)))
    return b"".join(parts)


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(record_index, "CHUNK", 50_001)
    monkeypatch.setattr(record_index, "MOST_HELD", 0)
    monkeypatch.setattr(record_index, "MOST_TICKS", 500)


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize("written", [dataflash, ulog])
def test_no_record_is_lost_between_chunks_or_around_a_moment(written):
    Path("log").write_bytes(written(60))
    log = read_log(Path("log"), DEFAULT_HOME)
    assert log.lost_bytes == 0
    assert log.span == pytest.approx((0, 60), abs=0.01)
    np.testing.assert_array_equal(-log.series("true.climb").v, np.arange(60 * RATE))
    for start in (0, 17.3, 59.5):
        near = log.around(Span(start, start + 0.4)).series("true.climb")
        assert len(near) < 20 * RATE
        wanted = log.series("true.climb").between(start, start + 0.4)
        np.testing.assert_array_equal(near.between(start, start + 0.4).v, wanted.v)


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize("written", [dataflash, ulog])
def test_a_moment_is_read_in_a_small_part_of_the_logs_size(written):
    Path("short").write_bytes(written(1))
    read_log(Path("short"))  # which imports its reader
    size = Path("log").write_bytes(written(200))
    tracemalloc.start()
    read_log(Path("log"), DEFAULT_HOME).around(Span(100, 101)).series("true.climb")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < size / 2


def test_noise_in_a_ulog_invents_no_text_and_costs_only_the_samples_near_it():
    whole = ulog(10)
    for seed in range(20):
        noise = random.Random(seed).randbytes(30_000)
        Path("log").write_bytes(whole[:20_000] + noise + whole[50_000:])
        log = read_log(Path("log"))
        assert not log.said
        assert len(log.param_changes) == 1
        assert len(log.series("true.climb")) > 10 * RATE - (30_000 + MOST_BYTES) / 49


def test_a_damaged_format_costs_only_its_own_topic(samples):
    whole = (samples / "ulog/px4-1.15beta-failsafe.ulg").read_bytes()
    Path("log").write_bytes(whole.replace(b"float[3] gyro_rad", b"float[4] gyro_rad"))
    assert read_log(Path("log")).spans_of("armed")


def test_a_ulogs_parameter_changes_at_the_time_of_the_sample_before_it():
    Path("log").write_bytes(ulog(10))
    assert read_log(Path("log")).param_changes == [(7.0, "MPC_X", 2.0)]
