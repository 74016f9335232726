# Flies differently with ArduPilot's fix 62ef39b241 reverted on fd93c26ac0.
# The explorer was developed on this one.
steps: [{mission: [{takeoff: 5}, {loiter: {turns: 0.25, radius: 10, north: 5}}, {loiter: {turns: 1, radius: 0, north: 5}}], wait: false}, {wait: waypoint >= 3}, {hold: 10s}, {hold: 10s, expect: [{always: true.home_distance < 7}]}]
