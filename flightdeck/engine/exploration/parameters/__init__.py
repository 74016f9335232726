"""Finds a flight that shows what each changed parameter does."""
