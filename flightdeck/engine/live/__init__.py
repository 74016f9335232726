"""Flights that someone watches or flies: instruments, forwarding, orders from a keyboard."""
