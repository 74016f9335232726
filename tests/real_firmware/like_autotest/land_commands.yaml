# The same behaviour as autotest's Copter.MAV_CMD_NAV_VTOL_LAND.
schema: 1
intent: Both landing commands select LAND, as COMMAND_LONG and as COMMAND_INT.
requires: {autopilot: ardupilot, vehicle: copter}
steps:
  - repeat: [NAV_VTOL_LAND, NAV_LAND]
    as: order
    steps:
      - mode: STABILIZE
      - command: order
      - wait: mode == "LAND"
      - mode: STABILIZE
      - {command: order, int: true}
      - wait: mode == "LAND"
