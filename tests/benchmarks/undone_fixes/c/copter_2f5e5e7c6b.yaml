# The shaping of a move feeds no braking forward while it is still moving away from its target.
requires: {autopilot: ardupilot, vehicle: copter}
steps: [{takeoff: 5}, {mode: ALT_HOLD}, {sticks: {roll: 1}, for: 0.3s}, {sticks: {roll: -1}, for: 2s}]
