"""Turns an aircraft file into a model, with the physics that each simulator has of its own."""
