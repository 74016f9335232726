"""Narrows a difference down to one commit."""
