# Flies differently with ArduPilot's fix 9a72f32227 reverted on fd93c26ac0.
# Held out: do not tune the explorer on it.
requires: {vehicle: plane}
steps: [{takeoff: 60}, {mode: RTL}, {sticks: {pitch: 0.4}, for: 5s}]
