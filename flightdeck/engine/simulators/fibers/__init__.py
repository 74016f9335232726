"""SITL with its threads run as fibers in a fixed order, so that it repeats and can be forked."""
