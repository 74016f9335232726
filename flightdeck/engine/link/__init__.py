"""MAVLink: framing, the receive loop's state, commands, parameters, missions and forwarding."""
