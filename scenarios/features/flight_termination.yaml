# The same behaviour as autotest's Copter.MAV_CMD_DO_FLIGHTTERMINATION.
schema: 1
intent: Flight termination disarms, as COMMAND_LONG and as COMMAND_INT.
requires: {autopilot: ardupilot, vehicle: copter}
params: {DISARM_DELAY: 0}
steps:
  - arm
  - {command: DO_FLIGHTTERMINATION, params: [1]}
  - {wait: not armed, timeout: 5s}
  - reboot
  - arm
  - {command: DO_FLIGHTTERMINATION, params: [1], int: true}
  - {wait: not armed, timeout: 5s}
