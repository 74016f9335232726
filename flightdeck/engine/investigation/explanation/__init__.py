"""Asks a language model about an investigation."""
