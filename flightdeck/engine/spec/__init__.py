"""Users' files as frozen values. The vocabulary to validate against is handed in."""
