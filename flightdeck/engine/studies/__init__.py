"""Many flights: suites, campaigns, experiments, comparisons, the gate and searches."""
