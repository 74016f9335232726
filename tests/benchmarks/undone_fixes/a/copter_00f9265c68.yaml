# After placing a payload, a copter climbs back to its height, and does not aim below the ground.
requires: {autopilot: ardupilot, vehicle: copter}
allow: [crash, ground_contact]
steps:
  - mission: [{takeoff: 10}, {command: {name: NAV_PAYLOAD_PLACE, params: [2], north: 1, alt: 10}}, {waypoint: {north: 5}}]
    wait: false
  - wait: waypoint >= 2
  - {hold: 20s, expect: [{always: true.alt > 6}]}
