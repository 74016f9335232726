# The same behaviour as autotest's Copter.DO_CHANGE_SPEED_in_guided.
schema: 1
intent: In GUIDED a change of speed takes effect on the way, as COMMAND_LONG and as COMMAND_INT.
requires: {autopilot: ardupilot, vehicle: copter}
steps:
  - takeoff: 20
  - {command: DO_REPOSITION, params: [-1, 0, 0, nan], north: 2000}
  - repeat: [2, 10, 4]
    as: wanted
    steps:
      - {command: DO_CHANGE_SPEED, params: [SPEED_TYPE_GROUNDSPEED, wanted, -1]}
      - &holds {wait: abs(groundspeed - wanted) < 0.2, steady: 10s, timeout: 20s}
  - {command: DO_REPOSITION, params: [-1, 0, 0, nan], north: -1000}
  - repeat: [2, 10, 4]
    as: wanted
    steps:
      - {command: DO_CHANGE_SPEED, params: [SPEED_TYPE_GROUNDSPEED, wanted, -1], int: true}
      - *holds
