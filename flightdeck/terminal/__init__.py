"""Programs on a pty, and the emulator that reads what they print."""
