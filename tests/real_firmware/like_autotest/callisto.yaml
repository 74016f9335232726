# The same behaviour as autotest's Copter.Callisto.
schema: 1
intent: The Callisto model takes off and returns.
requires: {autopilot: ardupilot, vehicle: copter}
model: Callisto
steps: [{takeoff: 10}, return]
