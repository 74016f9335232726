"""Many flights: suites, the executor, replays."""
