"""Criteria, metrics, advisories and the verdict: pure functions of a scenario and a recording."""
