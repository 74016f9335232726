"""Jobs beside flying: checking files and the machine, `fromlog`, and the reference page."""
