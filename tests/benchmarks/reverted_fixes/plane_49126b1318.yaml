# Flies differently with ArduPilot's fix 49126b1318 reverted on fd93c26ac0.
# The explorer was developed on this one.
allow: [crash]
requires: {vehicle: plane}
params: {TKOFF_ALT: 200, TKOFF_DIST: 1000}
steps: [{mode: TAKEOFF}, arm, {wait: alt > 60}, {command: DO_AUX_FUNCTION, params: [43, 2]}, {hold: 15s}]
