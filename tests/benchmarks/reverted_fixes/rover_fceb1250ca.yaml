# Flies differently with ArduPilot's fix fceb1250ca reverted on fd93c26ac0.
# Held out: do not tune the explorer on it.
params: {BATT_WATT_MAX: 50}
steps: [{mode: MANUAL}, arm, {hold: 10s}, {sticks: {throttle: 1}, for: 10s}]
