"""PX4 and the kinds of vehicle that it flies."""
