# The hover throttle is not learned while the copter is pitched by more than 5 degrees.
requires: {autopilot: ardupilot, vehicle: copter}
steps: [{takeoff: 5}, {mode: ALT_HOLD}, {sticks: {pitch: -1}, for: 15s}]
