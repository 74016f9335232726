"""The dataflash reader against pymavlink, and what the evidence adds to a flight. Needs `copter`."""

import tempfile
import tracemalloc
from pathlib import Path

from common import report, timed
from pymavlink.DFReader import DFReader_binary

import flightdeck
from flightdeck.engine.flight import runner
from flightdeck.engine.logs.reading import read_log

TIMES = 10


def all_columns(path):
    log = read_log(path)
    for name in log.counts:
        records = log.records(name)
        for field in records.fields:
            records.column(field)
    return sum(log.counts.values())


def with_pymavlink(path):
    reader = DFReader_binary(str(path))
    return sum(1 for _ in iter(reader.recv_msg, None))


def evidence_share(runs):
    """Judging, parameters, fingerprint, reports and manifest, over the rest of the flight."""
    finish, spent = runner.finish, []

    def timing(*arguments):
        seconds, result = timed(lambda: finish(*arguments))
        spent.append(seconds)
        return result

    runner.finish = timing
    try:
        wall, result = timed(lambda: flightdeck.run("square", firmware="copter", runs_dir=runs))
    finally:
        runner.finish = finish
    return 100 * spent[0] / (wall - spent[0]), Path(result.path) / "flight.bin"


def main():
    with tempfile.TemporaryDirectory() as runs:
        shares, logs = zip(*(evidence_share(runs) for _ in range(3)), strict=True)
        report("evidence / flight", shares, "under 15", "%")
        log, large = logs[0], Path(runs, "large.bin")
        print(
            f"log: {log.stat().st_size / 1e6:.1f} MB, {all_columns(log)} records (pymavlink: {with_pymavlink(log)})"
        )
        gains = [
            timed(lambda: with_pymavlink(log))[0] / timed(lambda: all_columns(log))[0]
            for _ in range(5)
        ]
        report("pymavlink / flightdeck", gains, "15 or more")
        large.write_bytes(log.read_bytes() * TIMES)
        growth = [
            timed(lambda: all_columns(large))[0] / timed(lambda: all_columns(log))[0]
            for _ in range(5)
        ]
        report(f"time at {TIMES} times the size", growth, f"about {TIMES}")
        tracemalloc.start()
        all_columns(large)
        report(
            "peak memory / file",
            [tracemalloc.get_traced_memory()[1] / large.stat().st_size],
            "under 3",
        )


if __name__ == "__main__":
    main()
