"""The runner: from a plan, through start-up, steps and faults, to a finished run directory."""
