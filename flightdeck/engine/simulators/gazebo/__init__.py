"""Gazebo Harmonic as the physics of ArduPilot SITL and of PX4."""
