"""Flies many plans: finding a suite's scenarios, planning them, here or on a cluster."""
