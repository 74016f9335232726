# Disabling the fence ends the pilot's time to recover, so that it acts at once when enabled again.
requires: {autopilot: ardupilot, vehicle: copter}
allow: [failsafe]
params: {FENCE_ENABLE: 1, FENCE_TYPE: 2, FENCE_RADIUS: 30, AVOID_ENABLE: 0}
steps:
  - takeoff: 5
  - mode: LOITER
  - sticks: {pitch: -1}
  - wait: mode == "RTL"
  - release: 0.2s
  - mode: BRAKE
  - {command: DO_FENCE_ENABLE, params: [0]}
  - {command: DO_FENCE_ENABLE, params: [1]}
  - {hold: 4s, expect: [{eventually: mode != "BRAKE"}]}
