"""Compares flights with a baseline: `compare`, and `gate` for CI."""
