"""The language of conditions and numbers in a scenario."""
