import gc
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from flightdeck.engine.flight.vocabulary import vocabulary
from flightdeck.engine.spec.scenario.reader import read_scenario

TEXT = b"steps: [{wait: '15 * cos((alt - 10) * 45 + climb - 23) > max(1, 2 * (roll + 3))'}]"


def test_scenarios_can_be_read_by_several_threads_at_once():
    def read(depth):
        return read(depth - 1) if depth else read_scenario(Path("a.yaml"), vocabulary(), TEXT).hash

    def switch(*_):
        time.sleep(0)

    # A collection in the middle of a parse is what lets another thread in.
    usual, _ = gc.get_threshold(), read(0)
    gc.callbacks.append(switch)
    gc.set_threshold(5, 10**6, 10**6)
    try:
        with ThreadPoolExecutor(3) as pool:
            assert len(set(pool.map(read, range(60)))) == 1
    finally:
        gc.set_threshold(*usual)
        gc.callbacks.remove(switch)
