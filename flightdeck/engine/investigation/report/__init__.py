"""An investigation in words and pictures."""
