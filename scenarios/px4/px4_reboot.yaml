schema: 1
intent: A parameter and a mission survive a restart of PX4 between two flights.
requires: {autopilot: px4, vehicle: copter}
steps:
  - takeoff: 5
  - land
  - mission: [{takeoff: 8}, {waypoint: {north: 30, east: 0}}, land]
    run: false
  - set_param: {MPC_XY_CRUISE: 3}
  - reboot
  - arm
  - command: MISSION_START
  - wait: not armed
    expect:
      - {id: flies-the-old-mission, eventually: true.north > 29}
      - {id: at-the-new-speed, never: true.groundspeed > 3.6}
expect:
  - {id: upright, never: true.tilt > 35}
  - {id: soft-landing, metric: touchdown_speed < 1.0}
