# Flies differently with ArduPilot's fix 61bcd318e8 reverted on fd93c26ac0.
# Held out: do not tune the explorer on it.
steps: [{mission: [{takeoff: 10}, {command: {name: NAV_PAYLOAD_PLACE, params: [2], north: 1, alt: 10}}, {waypoint: {north: 5}}], wait: false}, {wait: waypoint >= 2}, {hold: 25s, expect: [{always: true.alt > 6}]}]
