"""The headless engine. It prints nothing and reports through `events`."""
