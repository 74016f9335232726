"""Markdown, HTML and JUnit: the shared parts, and a run's report."""
