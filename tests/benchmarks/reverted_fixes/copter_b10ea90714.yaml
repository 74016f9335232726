# Flies differently with ArduPilot's fix b10ea90714 reverted on fd93c26ac0.
# The explorer was developed on this one.
steps: [{sticks: {roll: 0.2}}, {command: DO_AUX_FUNCTION, params: [5, 2]}, {release: 3s}, {hold: 3s, expect: [{always: abs(roll) < 7}]}]
