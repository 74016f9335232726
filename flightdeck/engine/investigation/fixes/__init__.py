"""Candidate fixes for a culprit, and the upstream fixes that a fork lacks."""
