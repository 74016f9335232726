"""Turns a logged flight into a scenario, and finds out whether flying that shows the same."""
