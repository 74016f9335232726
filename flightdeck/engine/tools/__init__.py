"""Jobs beside flying: checking files and the machine, and the reference page."""
