# Flies differently with ArduPilot's fix d6f64dac94 reverted on fd93c26ac0.
# Held out: do not tune the explorer on it.
allow: [crash]
params: {RNGFND1_TYPE: 100, RNGFND1_MAX: 40, GUID_OPTIONS: 0}
steps: [{takeoff: 10}, {command: DO_REPOSITION, params: [-1, 1], north: 10, alt: 10, above: terrain}, {hold: 10s, expect: [{always: abs(true.alt - 10) < 1}]}]
