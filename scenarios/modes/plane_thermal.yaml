schema: 1
intent: A glider that meets a thermal circles in it in THERMAL, and climbs with its motor off.
requires: {autopilot: ardupilot, vehicle: plane}
model: plane-soaring
steps:
  - takeoff: 100
  - switch: {channel: 7, pwm: 2000}
  - mission:
      - waypoint: {north: -180, east: -260, alt: 150}
      - waypoint: {north: 200, east: -260}
      - jump: {to: 1, repeat: 10}
    wait: false
  - wait: mode == "THERMAL"
    timeout: 600s
  - hold: 40s
    expect:
      - {id: climbs-unpowered, eventually: mode == "THERMAL" and throttle < 1 and true.climb > 0.3}
