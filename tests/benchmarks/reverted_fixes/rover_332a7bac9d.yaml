# Flies differently with ArduPilot's fix 332a7bac9d reverted on fd93c26ac0.
# The explorer was developed on this one.
params: {FENCE_ENABLE: 1, FENCE_TYPE: 2, FENCE_RADIUS: 30}
steps: [{do: rover_start}, {command: DO_REPOSITION, params: [-1, 1], north: 60, alt: 0, refused: FAILED}]
