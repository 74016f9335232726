"""Scenario and procedure files: their model, reader, writer and JSON Schema."""
