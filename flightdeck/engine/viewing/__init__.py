"""Runs and log files, opened for looking at: their fields, their events and ready views."""
