schema: 1
intent: A parameter and a mission survive a reboot between two flights.
requires: {autopilot: ardupilot, vehicle: copter}
steps:
  - takeoff: 5
  - land
  - mission: [{takeoff: 8}, {waypoint: {north: 20, east: 0}}, land]
    run: false
  - set_param: {LAND_SPEED: 40}
  - reboot
  - mode: GUIDED
  - arm
  - command: MISSION_START
  - wait: not armed
    expect:
      - {id: flies-the-old-mission, eventually: true.north > 19}
expect:
  - {id: upright, never: true.tilt > 35}
  - {id: lands-at-the-new-speed, metric: abs(touchdown_speed - 0.4) < 0.05}
