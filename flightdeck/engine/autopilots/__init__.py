"""What differs between autopilots: modes, streams, capabilities, commands, fault mechanisms."""
