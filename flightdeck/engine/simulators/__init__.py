"""Simulators as processes that carry MAVLink: SITL in lockstep or on TCP, SIH, the trainer."""
