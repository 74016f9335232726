"""Campaigns, which fly many seeds, and experiments, which compare campaigns."""
