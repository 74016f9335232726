# The same behaviour as autotest's Copter.AutoContinueOnRCFailsafe.
schema: 1
intent: A mission goes on without the radio, and LOITER then ignores where the sticks last were.
requires: {autopilot: ardupilot, vehicle: copter}
params: {FS_OPTIONS: 1}
steps:
  - takeoff: 30
  - mode: LOITER
  - sticks: {roll: -0.6}
  - hold: 1s
  - mission: [{takeoff: 10}, {waypoint: {north: 20}}, {waypoint: {for: 1s}}, {waypoint: {north: 40}}, {waypoint: {north: 120}}]
    wait: false
  - wait: waypoint == 2 and north > 17
  - {fault: rc_loss, mechanism: no_pulses}
  - {wait: waypoint >= 4 and mode == "AUTO"}
  - mode: LOITER
  - {wait: groundspeed < 0.1, steady: 30s, timeout: 450s}
  - return
