"""The built-in practice copter. It speaks real MAVLink, and proves nothing about firmware."""
