# Flies differently with ArduPilot's fix 4c38e36356 reverted on fd93c26ac0.
# Held out: do not tune the explorer on it.
requires: {vehicle: plane}
params: {FENCE_ENABLE: 1, FENCE_TYPE: 2, FENCE_RADIUS: 600}
steps: [{takeoff: 40}, {command: DO_REPOSITION, params: [-1, 1], north: 900, alt: 50, refused: FAILED}]
