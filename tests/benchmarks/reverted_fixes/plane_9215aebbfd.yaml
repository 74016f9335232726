# Flies differently with ArduPilot's fix 9215aebbfd reverted on fd93c26ac0.
# The explorer was developed on this one.
requires: {vehicle: quadplane}
steps: [{takeoff: 20}, {transition: plane}, {hold: 15s}, {mode: QRTL}, {hold: 60s}]
