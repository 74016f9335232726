# Flies differently with ArduPilot's fix a9ad30dbf9 reverted on fd93c26ac0.
# Held out: do not tune the explorer on it.
allow: [crash, failsafe]
params: {OA_TYPE: 1, OA_MARGIN_MAX: 5, FENCE_TYPE: 4}
steps: [{mission: [{takeoff: 10}, {waypoint: {north: 70}}, {fence: {radius: 8, north: 35, exclude: true}}], wait: false}, {set_param: {FENCE_ENABLE: 1}}, {wait: waypoint >= 2}, {hold: 25s, expect: [{always: true.alt > 8}]}]
