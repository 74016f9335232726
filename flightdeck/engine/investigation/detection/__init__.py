"""Decides whether two builds fly differently."""
