"""Searches for the value at which a scenario starts to fail."""
